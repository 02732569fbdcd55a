"""With no flag, faint faults don't pass, and what the bank merely lacks is not blamed."""

from dataclasses import replace

import numpy as np
import pytest
from games import HEIGHT, HERO, INKS, TICKS, WIDTH, court, doors, dumps, room, scroller
from judging import REGRESSION, dithered, is_regression, learned, new_kinds, numbered, painted
from worlds import bank_of, changed, dumps_of, judge, judged, write_frames

from refbank.demo import SCENES, Variation
from refbank.demo.cast import pip
from refbank.demo.shots import Shot
from refbank.imaging.pixels import Box
from refbank.inputs.runs import load_run
from refbank.profile.model import find_profile

LOGO, LAMP, BOX, PANEL = np.s_[16:32, 40:88], np.s_[2:10, 100:120], np.s_[80:92, 30:80], np.s_[:12, :40]
RAMP = np.tile(np.linspace(60, 200, 48).astype(np.uint32) * 0x010101 + 0x001428, (16, 1))
GREY = 0x010101
SCENES_OF_GAMES = {"ROOM-1": room, "SCROLL-1": scroller}


def furnished(draw):
    """With a dithered logo and a white lamp."""

    def drawn(tick):
        picture = draw(tick)
        picture[LOGO], picture[LAMP] = dithered(RAMP), 0xFFFFFF
        return picture

    return drawn


def nibbles(tick):
    """Four bits a channel."""
    return (furnished(room)(tick) >> 4 & np.uint32(0x0F0F0F)) * np.uint32(17)


GAMES = {name: furnished(draw) for name, draw in SCENES_OF_GAMES.items()} | {"NIBBLE-1": nibbles}
every_game = pytest.mark.parametrize("scene", SCENES_OF_GAMES)
every_step = pytest.mark.parametrize("step", [1, 3])


@pytest.fixture(scope="module")
def banks(tmp_path_factory):
    return {name: bank_of(tmp_path_factory.mktemp("game"), {name: dumps(own)}) for name, own in GAMES.items()}


def raised(area, levels):
    def change(picture):
        picture[area] += np.uint32(levels * GREY)
        return picture

    return change


def dim_actor(levels):
    return lambda picture: picture - np.isin(picture, INKS[1:]) * np.uint32(levels * GREY)


def timed(scene, ticks, step=1):
    return {n: GAMES[scene](tick) for n, tick in enumerate(ticks) if n % step == 0}


@every_game
@every_step
@pytest.mark.parametrize(
    ("ticks", "capture"),
    [
        (range(TICKS), np.copy),
        ([*range(30), *range(31, TICKS)], np.copy),
        ([*range(TICKS)] * 2, np.copy),
        (range(TICKS), lambda picture: picture[4:-4]),
        (range(TICKS), lambda picture: picture & np.uint32(0xF8F8F8)),
        (range(TICKS), lambda picture: picture & np.uint32(0xF8F8F8) | picture >> 5 & np.uint32(0x070707)),
        (range(TICKS), dithered),
    ],
    ids=["copy", "one dropped", "looped", "overscan", "15 bits shifted", "15 bits repeated", "dithered"],
)
def test_what_may_differ_is_validated(banks, scene, step, ticks, capture):
    summary = judge(banks[scene], changed(timed(scene, ticks, step), capture), scene)
    assert summary.verdict == "validated", summary.reason


@every_game
@pytest.mark.parametrize(
    "change",
    [
        painted(LOGO, RAMP & np.uint32(0xF8F8F8)),
        raised(BOX, 1),
        raised(BOX, 15),
        raised(PANEL, 1),
        raised(PANEL, 12),
        dim_actor(1),
        dim_actor(15),
        lambda picture: picture[:, : WIDTH * 93 // 100],
        lambda picture: picture[:, -WIDTH * 93 // 100 :],
    ],
    ids=["dither", "box 1", "box 15", "panel 1", "panel 12", "actor 1", "actor 15", "right 7%", "left 7%"],
)
def test_a_faint_fault_of_the_picture_is_not_validated(banks, scene, change):
    assert judge(banks[scene], changed(dumps(GAMES[scene], 3), change), scene).verdict != "validated"


def test_white_drawn_as_grey_is_new(banks):
    grey = changed(dumps(nibbles, 3), lambda picture: picture & np.uint32(0xF0F0F0))
    assert new_kinds(judge(banks["NIBBLE-1"], grey, "NIBBLE-1")) == {"colours"}


@every_game
@every_step
@pytest.mark.parametrize(
    "ticks",
    [
        [tick // 2 for tick in range(2 * TICKS)],
        [min(max(tick + (0, 0, -1, -2, 2, 1, 0)[tick % 7], 0), TICKS - 1) for tick in range(TICKS)],
        [*range(25), *range(37, TICKS)],
        range(TICKS * 92 // 100),
    ],
    ids=["half speed", "judder", "dropped stretch", "last 8%"],
)
def test_a_fault_of_time_is_not_validated(banks, scene, step, ticks):
    assert judge(banks[scene], timed(scene, ticks, step), scene).verdict != "validated"


@pytest.mark.parametrize("lost", [1, 10])
def test_empty_dumps_inside_the_scene_are_a_gap_in_the_proof(banks, tmp_path, lost):
    write_frames(tmp_path / "run", dumps(GAMES["ROOM-1"]))
    for dump in (run := load_run(tmp_path / "run")).dumps[12 : 12 + lost]:
        dump.path.write_bytes(b"")
    summary = judged(banks["ROOM-1"], run, expected_scene="ROOM-1").analysis.summary
    assert (summary.verdict, len(summary.unreadable_frames)) == ("inconclusive", lost)


@every_step
def test_a_broken_second_playing_is_a_regression(banks, step):
    again = dumps(furnished(lambda tick: scroller(tick, HERO[:, ::-1])), step, boot=TICKS)
    summary = judge(banks["SCROLL-1"], dumps(GAMES["SCROLL-1"], step) | again, "SCROLL-1")
    assert (summary.verdict, summary.first_bad_frame) == (REGRESSION, TICKS), summary.reason


@pytest.mark.parametrize("options", [{}, {"lockstep": True, "tolerance": 0}], ids=["plain", "lockstep"])
def test_red_where_the_reference_opens_with_black_is_not_validated(tmp_path, options):
    def opening(colour):
        return {n: np.full_like(room(0), colour) for n in range(8)} | dumps(room, boot=8, until=32)

    bank = bank_of(tmp_path, {"ROOM-1": opening(0)})
    assert judge(bank, opening(0), "ROOM-1", **options).verdict == "validated"
    assert judge(bank, opening(0xFF0000), "ROOM-1", **options).verdict != "validated"


def test_waves_that_stand_still_or_run_backwards_are_not_validated(demo_bank):
    def with_waves(way):
        scene = SCENES["PLAY-2"]
        return {12 * n: Shot(scene, scene.look, n, way * n).picture() for n in range(len(scene.beats))}

    bank = learned(demo_bank, ("PLAY-2", with_waves(1)))
    assert judge(bank, with_waves(1), "PLAY-2").verdict == "validated"
    for way, said in ((0, "stands still"), (-1, "backwards")):
        summary = judge(bank, with_waves(way), "PLAY-2")
        assert (summary.verdict != "validated", said in summary.reason) == (True, True), summary.reason


@pytest.mark.parametrize("draw", [room, scroller, court])
def test_a_healthy_run_between_sparse_frames_is_new(tmp_path, draw):
    bank = bank_of(tmp_path, {"GAME-1": dumps(draw, 4)})
    for phase in (1, 2):
        assert new_kinds(judge(bank, dumps(draw, 4, phase), "GAME-1")) == {"between"}


def test_a_flash_between_two_sparse_frames_is_new_however_many_dumps_show_it(tmp_path):
    def flashing(tick):
        return room(tick) ^ np.uint32(0x808080 * (16 < tick < 24))

    bank = bank_of(tmp_path, {"GAME-1": dumps(flashing, 8)})
    assert new_kinds(judge(bank, dumps(flashing), "GAME-1")) == {"between"}


@pytest.mark.parametrize("scene", ["FISHING-1", "VISITOR-1"])
def test_an_actor_over_the_waves_at_night_is_new_and_then_validated(demo_bank, scene):
    pictures = dumps_of(scene, replace(SCENES[scene].look, night=True, interval=18))
    assert "backdrop" in new_kinds(judge(demo_bank, pictures, scene))
    assert judge(learned(demo_bank, (scene, pictures)), pictures, scene).verdict == "validated"


def on_island(name, actors=None):
    shots = [Shot(SCENES[name], Variation(), beat, beat) for beat in range(len(SCENES[name].beats))]
    return [shot.picture(actors and actors(shot.beat)) for shot in shots]


def stretching(beat):
    return [pip(150 + beat // 2, 170, hand=(7, beat % 3), stride=3).sprite]


@pytest.fixture(scope="module")
def branching_bank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("branching")
    (folder / "mine.toml").write_text("random_branches = true\n" + find_profile("demo-island").read_text())
    scenes = {name: dict(enumerate(on_island(name))) for name in ("FISHING-1", "PLAY-2", "VISITOR-2")}
    return bank_of(folder / "references", scenes, str(folder / "mine.toml"))


def test_a_random_branch_is_new_and_then_validated(branching_bank):
    played = on_island("PLAY-2")
    played[16:24] = on_island("PLAY-2", stretching)[16:24]
    pictures = numbered(played)
    assert "branch" in new_kinds(judge(branching_bank, pictures, "PLAY-2"))
    assert judge(learned(branching_bank, ("PLAY-2", pictures)), pictures, "PLAY-2").verdict == "validated"


def test_a_random_branch_in_a_looping_run_is_new(branching_bank):
    bank = learned(branching_bank, ("PLAY-2", numbered(plain := on_island("PLAY-2"))))
    turned = [*plain[:16], *on_island("PLAY-2", stretching)[16:24], *plain[24:]]
    assert "branch" in new_kinds(judge(bank, numbered([*plain, *turned, *plain]), "PLAY-2"))


@pytest.mark.parametrize("after", [("PLAY-2", stretching), ("VISITOR-1",)], ids=["branch", "unknown scene"])
def test_what_is_unknown_after_the_expected_scene_leaves_the_verdict_alone(branching_bank, after):
    bank = learned(branching_bank, ("PLAY-2", numbered(on_island("PLAY-2"))))
    summary = judge(bank, numbered([*on_island("PLAY-2"), *on_island(*after)[:24]]), "PLAY-2")
    assert summary.verdict == "validated", summary.reason
    assert [thing.counts for thing in summary.new] == [False]


def test_another_game_after_the_expected_scene_is_no_regression(banks):
    summary = judge(banks["ROOM-1"], dumps(GAMES["ROOM-1"], 2) | dumps(court, 2, boot=TICKS), "ROOM-1")
    assert not is_regression(summary), summary.reason


def test_the_conversion_is_found_however_much_follows_the_scene(tmp_path, demo_bank):
    def in_15_bits(pictures, interval):
        return changed(numbered(pictures, interval), lambda picture: picture & np.uint32(0xF8F8F8))

    noise = np.random.default_rng(0).integers(0, 1 << 24, (160, 240, 320), np.uint32)
    faded = [*dumps(doors, 2).values(), *noise[:, :HEIGHT, :WIDTH]]
    assert (
        judge(bank_of(tmp_path, {"DOORS-1": dumps(doors)}), in_15_bits(faded, 2), "DOORS-1").verdict
        == "validated"
    )
    played = [*dumps_of("FISHING-1", Variation(black_tail=60)).values(), *noise]
    assert not is_regression(judge(demo_bank, in_15_bits(played, 12), "FISHING-1"))


def test_one_dump_that_is_like_the_ending_does_not_end_a_scene_whose_stage_goes_on(branching_bank):
    pictures = numbered([on_island("PLAY-2")[-1], *on_island("PLAY-2", stretching)])
    assert "branch" in new_kinds(judge(branching_bank, pictures, "PLAY-2"))


@every_game
def test_a_white_square_is_so_many_extra_pixels(banks, scene):
    square = Box(100, 40, 8, 8)
    pictures = changed(dumps(GAMES[scene], 3), painted(square.slices, 0xFFFFFF), since=30)
    (finding,) = judge(banks[scene], pictures, scene).findings
    assert (finding.mode, finding.pixels, finding.box, finding.first_frame) == (
        "content_extra",
        64,
        square,
        30,
    )


def test_a_white_square_on_the_island_is_so_many_extra_pixels(demo_bank):
    square = Box(30, 210, 8, 8)
    pictures = changed(dumps_of("PLAY-2"), painted(square.slices, 0xFFFFFF), since=300)
    (finding,) = judge(demo_bank, pictures, "PLAY-2").findings
    assert (finding.mode, finding.pixels, finding.box) == ("content_extra", 64, square)


def test_two_faults_in_one_dump_are_two_findings(demo_bank):
    square, pictures = Box(30, 210, 8, 8), dumps_of("PLAY-2")
    pictures[420] = painted(square.slices, 0xFFFFFF)(dumps_of("PLAY-2", fault="hole")[420])
    findings = judge(demo_bank, pictures, "PLAY-2").findings
    assert sorted((own.mode, own.first_frame) for own in findings) == [
        ("content_extra", 420),
        ("content_missing", 420),
    ]
    assert square in [own.box for own in findings]
