"""The judge's four laws, on generated worlds.

Identity: any reference, however small, still or dark, is validated against itself.
Speck: with one pixel changed in one dump of the expected scene, outside what the user excuses, a validated
    run is no longer validated, unless that picture could be due too.
Acceptance: a run that had only new content is validated once it is learned. Learning it again changes
    nothing, and damage to a known part stays a regression.
Monotony: more dumps of a healthy run are no regression, and dropping an allowance never turns a failure
    into a pass.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from games import court, doors, dumps, room, scroller
from hypothesis import assume, given
from hypothesis import strategies as st
from judging import dithered, is_regression, learned, seeded
from worlds import bank_of, changed, dumps_of, judge, studied, taught

from analyze.accept import learning
from refbank.building.build import BuildRequest, build_bank
from refbank.demo import SCENES, Variation, write_references

STAGED = [name for name, scene in SCENES.items() if scene.has_stage]
DAMAGE = ["hole", "no_legs", "ghost", "displaced", "recoloured", "mirrored"]
GAMES = {"ROOM-1": room, "SCROLL-1": scroller, "COURT-1": court, "DOORS-1": doors}
seeds = st.integers(0, 2**16)


@st.composite
def worlds(draw):
    """A reference of any size and darkness: a backdrop, and a sprite that may stand, walk or blink."""
    rng = np.random.default_rng(draw(seeds))
    height, width = draw(st.sampled_from([(1, 1), (3, 2), (9, 14), (40, 56), (96, 128)]))
    brightest = draw(st.sampled_from([0, 40, 255]))
    tile = draw(st.sampled_from([1, 8, 200]))
    cells = rng.integers(0, brightest + 1, (height // tile + 1, width // tile + 1, 3)) @ [1, 1 << 8, 1 << 16]
    backdrop = cells.repeat(tile, 0).repeat(tile, 1)[:height, :width].astype(np.uint32)
    sprite = rng.integers(0x404040, 0xFFFFFF, (draw(st.integers(1, 9)),) * 2).astype(np.uint32)
    speed, scrolls = draw(st.integers(0, 3)), draw(st.booleans())
    step, pictures = draw(st.sampled_from([1, 1, 4])), {}
    for tick in range(draw(st.sampled_from([1, 2, 5, 24]))):
        picture = np.roll(backdrop, tick * scrolls, axis=1)
        place = picture[height // 3 :, speed * tick % width :][: len(sprite), : len(sprite)]
        place[:] = sprite[: place.shape[0], : place.shape[1]]
        pictures[tick * step] = picture
    return pictures


def look_of(seed):
    rng = np.random.default_rng(seed)
    return Variation(
        backdrop=int(rng.integers(3)),
        night=rng.random() < 0.5,
        clouds=int(rng.integers(6)),
        raft=int(rng.integers(4)),
        low_tide=rng.random() < 0.5,
        offset=(int(rng.integers(-40, 20)), int(rng.integers(-14, 14))),
        interval=24,
        phase=int(rng.integers(12)),
        crop=rng.random() < 0.5,
        colours_15_bit=rng.random() < 0.5,
    )


def with_speck(pictures, rng, since=0):
    """One pixel is a level off, or has the colour of a neighbour or of any other pixel.

    Two times in three it lies on or beside something that moves.
    """
    numbers = [number for number in pictures if number >= since]
    number, other = rng.choice(numbers, 2).tolist()
    picture = pictures[number].copy()
    places = np.argwhere(picture != pictures[other])
    if len(places) and rng.random() < 2 / 3:
        y, x = (rng.choice(places) + rng.integers(-1, 2, 2)) % picture.shape
    else:
        y, x = rng.integers(picture.shape)
    colours = [picture[y, x] ^ 1, picture[y, x - 1], rng.choice(picture.ravel())]
    picture[y, x] = rng.choice([colour for colour in colours if colour != picture[y, x]])
    return pictures | {number: picture}, f"frame {number}, x {x}, y {y}: {picture[y, x]:06x}"


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    """By the interval of the references."""
    return {
        interval: bank_of(
            tmp_path_factory.mktemp("games"), {name: dumps(draw, interval) for name, draw in GAMES.items()}
        )
        for interval in (1, 4)
    }


@seeded(30)
@given(worlds())
def test_identity_a_reference_is_validated_against_itself(pictures):
    with tempfile.TemporaryDirectory() as folder:
        bank = bank_of(Path(folder), {"ANY-1": pictures})
        summary = judge(bank, pictures, "ANY-1", is_thorough=True)
        assert judge(bank, pictures, "ANY-1") == summary
    assert summary.verdict == "validated", summary.reason
    assert (summary.ledger.same, summary.new) == (1, ())


@seeded(15)
@given(worlds(), seeds)
def test_speck_in_any_world(pictures, seed):
    specked, where = with_speck(pictures, np.random.default_rng(seed))
    assume(not all(any(np.array_equal(a, b) for b in pictures.values()) for a in specked.values()))
    assume(pictures[0].size > 6)  # where a speck is most of the picture, it may be a conversion of colours
    with tempfile.TemporaryDirectory() as folder:
        summary = judge(bank_of(Path(folder), {"ANY-1": pictures}), specked, "ANY-1")
    assert summary.verdict != "validated", where


@pytest.mark.parametrize("scene", GAMES)
@pytest.mark.parametrize(("interval", "capture"), [(1, np.copy), (1, dithered), (4, np.copy)])
def test_speck_in_a_game_without_a_stage(games, scene, interval, capture):
    pictures, rng = changed(dumps(GAMES[scene], 4), capture), np.random.default_rng(interval)
    assert judge(games[interval], pictures, scene).verdict == "validated"
    for specked, where in (with_speck(pictures, rng) for _ in range(4)):
        assert judge(games[interval], specked, scene).verdict != "validated", where


@pytest.mark.parametrize("seed", range(3))
def test_speck_on_learned_scenery(demo_bank, seed):
    scene, look, rng = STAGED[seed], look_of(seed), np.random.default_rng(seed)
    pictures = dumps_of(scene, look)
    bank = learned(demo_bank, (scene, pictures))
    assert judge(bank, pictures, scene).verdict == "validated"
    for specked, where in (with_speck(pictures, rng, look.lead_in) for _ in range(5)):
        assert judge(bank, specked, scene).verdict != "validated", where


@pytest.mark.parametrize("seed", range(3, 7))
def test_acceptance_of_scenery_validates_the_run_and_excuses_no_damage(demo_bank, seed):
    scene, look = STAGED[seed], look_of(seed)
    pictures, damaged = dumps_of(scene, look), dumps_of(scene, look, DAMAGE[seed % len(DAMAGE)])
    assert judge(demo_bank, pictures, scene).dominant_failure_mode == "new_content"
    assert is_regression(judge(demo_bank, damaged, scene))
    bank = learned(demo_bank, (scene, pictures))
    summary = judge(bank, pictures, scene)
    assert (summary.verdict, summary.new) == ("validated", ()), summary.reason
    assert is_regression(judge(bank, damaged, scene))


@pytest.mark.parametrize("scene", GAMES)
@pytest.mark.parametrize(
    ("interval", "timing"),
    [(4, {"step": 3, "phase": 1}), (1, {"step": 2, "speed": 0.6})],
    ids=["between", "slow"],
)
def test_acceptance_of_frames_and_of_a_pace(games, scene, interval, timing):
    pictures = dumps(GAMES[scene], **timing)
    assert judge(games[interval], pictures, scene).dominant_failure_mode == "new_content"
    summary = judge(learned(games[interval], (scene, pictures)), pictures, scene)
    assert (summary.verdict, summary.new) == ("validated", ()), summary.reason


def test_acceptance_a_second_time_finds_nothing(tmp_path):
    write_references(tmp_path, ["FISHING-1", "PLAY-2"])
    run = "PLAY-2", dumps_of("PLAY-2", replace(look_of(7), lead_in=0))
    bank = build_bank(BuildRequest(tmp_path, embedder="builtin")).bank
    assert judge(bank, run[1], run[0]).dominant_failure_mode == "new_content"
    again = studied(taught(bank, run), run)
    assert (again.groups, again.refused, again.unsettled) == ([], [], [])


def test_acceptance_for_one_scene_has_no_other_scenes_run_judged_again(games, monkeypatch):
    judged, judge_run = [], learning.judge
    monkeypatch.setattr(
        learning, "judge", lambda run, *rest: judged.append(run.name) or judge_run(run, *rest)
    )
    runs = [(scene, dumps(GAMES[scene], step=3, phase=1)) for scene in ("ROOM-1", "COURT-1", "ROOM-1")]
    found = studied(games[4], *runs)
    assert sorted(own.runs for own in found.groups if own.kind == "between") == [["0", "2"], ["1"]]
    assert not found.refused + found.unsettled
    assert sorted(judged) == ["0", "0", "1", "1", "2", "2"]  # before learning, and after


def test_acceptance_is_refused_to_a_regression(demo_bank):
    found = studied(demo_bank, ("PLAY-2", dumps_of("PLAY-2", look_of(8), "hole")))
    assert (len(found.refused), found.groups) == (1, [])


@pytest.mark.parametrize("seed", range(10, 14))
def test_monotony_more_dumps_of_a_healthy_run_are_no_regression(demo_bank, seed):
    scene = list(SCENES)[2 * seed % len(SCENES) + seed % 2]
    pictures = list(dumps_of(scene, replace(look_of(seed), interval=10)).items())
    for thinning in (4, 2, 1):
        summary = judge(demo_bank, dict(pictures[::thinning]), scene)
        assert not is_regression(summary), (thinning, summary.reason)


@pytest.mark.parametrize("scene", GAMES)
@pytest.mark.parametrize("interval", [1, 4])
def test_monotony_more_dumps_of_a_healthy_game_are_no_regression(games, scene, interval):
    for step in (8, 4, 2, 1):
        summary = judge(games[interval], dumps(GAMES[scene], step), scene)
        assert not is_regression(summary), (step, summary.reason)


@pytest.mark.parametrize("fault", [None, "hole", "freeze"])
def test_monotony_strictness_never_turns_a_failure_into_a_pass(demo_bank, fault):
    pictures = dumps_of("PLAY-2", look_of(14), fault)
    for options in ({"tolerance": 8, "allow": ("pace", "motion")}, {}, {"strict": True}):
        assert judge(demo_bank, pictures, "PLAY-2", **options).verdict != "validated", options


@seeded(12)
@given(st.sampled_from(list(GAMES)), st.sampled_from([1, 4]), st.sampled_from([1, 0.7]), st.booleans(), seeds)
def test_monotony_what_passes_still_passes_with_one_allowance_more(
    games, scene, interval, speed, speck, seed
):
    rng, options, passes = np.random.default_rng(seed), {}, []
    pictures = dumps(GAMES[scene], int(rng.integers(3, 5)), speed=speed)
    pictures = with_speck(pictures, rng)[0] if speck else pictures
    for more in ({}, {"allow": ("pace",)}, {"allow": ("pace", "motion")}, {"tolerance": 8}):
        options |= more
        passes.append(judge(games[interval], pictures, scene, **options).verdict == "validated")
    assert passes == sorted(passes)
