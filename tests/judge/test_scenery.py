"""Backdrops, props, waves and overlays: known ones are compared exactly, and others are new."""

from dataclasses import replace

import numpy as np
import pytest
from judging import REGRESSION, is_regression, learned, new_kinds, numbered
from worlds import bank_of, changed, dumps_of, judge, judgement_of, studied

from refbank.building.build import BuildRequest, build_bank
from refbank.demo import SCENES, Variation, paint, screens, write_references
from refbank.demo.backdrop import backdrop
from refbank.demo.island import WAVE_PHASES
from refbank.demo.shots import Shot
from refbank.imaging.pictures import encode_png
from refbank.imaging.pixels import Sprite
from refbank.profile.model import find_profile

KNOWN, UNKNOWN = Variation(backdrop=2, interval=24), Variation(night=True, interval=24)
CLEAR = Variation(clouds=0)
SEAS = np.array([paint.SEA, paint.SEA_DEEP, paint.SEA_LIGHT], np.uint32)
PLAIN = dumps_of("PLAY-2", Variation(lead_in=0, interval=24))
RAFT, GIFT = np.s_[156:174, 264:294], np.s_[128:148, 130:150]


def filled(area, colours):
    def fill(picture):
        picture[area] = np.random.default_rng(0).choice(np.atleast_1d(colours), picture[area].shape)
        return picture

    return fill


def on_backdrop(look, change):
    """PLAY-2 before its backdrop, changed."""
    sea = backdrop(look.backdrop, look.night, look.clouds)
    spoilt, shots = change(sea.copy()), [Shot(SCENES["PLAY-2"], look, n, n) for n in range(0, 40, 2)]
    return {24 * n: paint.painted(spoilt, [*s.stage.values(), *s.actors]) for n, s in enumerate(shots)}


def shuffled(picture):
    tiles = picture.reshape(6, 40, 8, 40).swapaxes(1, 2).reshape(48, 40, 40)
    return np.random.default_rng(0).permutation(tiles).reshape(6, 8, 40, 40).swapaxes(1, 2).reshape(240, 320)


def speckled(picture):
    picture[np.random.default_rng(0).random(picture.shape) < 0.02] = paint.LAGOON
    return picture


def triangle(left, base, colour):
    def draw(picture):
        for row in range(14):
            picture[base - row, left + row : left + 30 - row] = colour
        return picture

    return draw


DAMAGE = {
    "flat": filled(np.s_[:], paint.SEA),
    "noise in the sea's colours": filled(np.s_[205:240], SEAS),
    "block in the sea's colours": filled(np.s_[205:230, 10:50], paint.SEA_LIGHT),
    "block in the clouds' colours": filled(np.s_[40:68, 170:200], paint.WHITE),
    "stripes": filled(np.s_[::12], paint.WHITE),
    "a thin solid thing": filled(np.s_[210:213, 20:45], paint.RED),
    "shuffled": shuffled,
    "speckled": speckled,
    "dashes in a colour that no backdrop has": filled(np.s_[215:230:5, 10:110:4], paint.RED),
}
DAMAGE_TO_THE_KNOWN = {
    "upside down": np.flipud,
    "mirrored": np.fliplr,
    "wrapped": lambda picture: np.roll(picture, 77, axis=1),
    "rolled": lambda picture: np.roll(picture, 50, axis=0),
    "interlaced": filled(np.s_[::2], paint.SEA_DEEP),
    "colours mixed up": lambda p: (
        p ^ np.isin(p, [paint.SEA, paint.LAGOON]) * np.uint32(paint.SEA ^ paint.LAGOON)
    ),
    "a hole in a cloud": filled(np.s_[31:37, 52:58], paint.SKY),
    "a small patch": filled(np.s_[220:226, 20:26], paint.SEA_DEEP),
    "a scatter of single pixels": filled(np.s_[210:235:8, 10:110:8], paint.SKY),
    "a cloud without shading": triangle(140, 72, paint.WHITE),
}
# These may as well be another backdrop or another cloud, and only a person can say.
FAR = (
    "flat",
    "colours mixed up",
    "a cloud without shading",
    "block in the clouds' colours",
)


def assert_accepted(bank, pictures, scene="PLAY-2"):
    """Nothing in the run is blamed, and what is new in it can be learned. Returns the bank that has."""
    taught = learned(bank, (scene, pictures))
    summary = judge(taught, pictures, scene)
    assert summary.verdict == "validated", summary.reason
    return taught


@pytest.fixture(scope="module")
def night_bank(demo_bank):
    return assert_accepted(demo_bank, on_backdrop(UNKNOWN, np.copy))


def test_a_backdrop_that_any_reference_shows_is_known_to_every_scene(demo_bank):
    summary = judge(demo_bank, on_backdrop(KNOWN, np.copy), "PLAY-2")
    assert new_kinds(summary) == {"revealed"}  # what that reference's island hides
    assert summary.ledger.unchecked < 0.15


def test_a_backdrop_that_no_reference_shows_is_new_and_unchecked(demo_bank):
    summary = judge(demo_bank, on_backdrop(UNKNOWN, np.copy), "PLAY-2")
    assert "backdrop" in new_kinds(summary)
    assert summary.ledger.unchecked > 0.5 and summary.ledger.wrong == 0


def test_a_learned_backdrop_serves_another_scene(night_bank):
    summary = judge(night_bank, dumps_of("FISHING-2", replace(UNKNOWN, lead_in=0)), "FISHING-2")
    assert not is_regression(summary), summary.reason
    assert "backdrop" not in {thing.kind for thing in summary.new}


@pytest.mark.parametrize("damage", DAMAGE | DAMAGE_TO_THE_KNOWN)
def test_a_known_backdrop_with_damage_is_a_regression_or_if_nothing_of_it_is_left_new(demo_bank, damage):
    summary = judge(demo_bank, on_backdrop(KNOWN, (DAMAGE | DAMAGE_TO_THE_KNOWN)[damage]), "PLAY-2")
    assert summary.verdict in (REGRESSION, "inconclusive" if damage in FAR else REGRESSION), summary.reason
    assert "approve" not in summary.reason + (summary.advice or "")


@pytest.mark.parametrize("damage", ["flat", "stripes", "speckled", "a thin solid thing"])
def test_a_damaged_backdrop_that_is_unknown_is_not_validated(demo_bank, damage):
    assert judge(demo_bank, on_backdrop(UNKNOWN, DAMAGE[damage]), "PLAY-2").verdict != "validated"


@pytest.mark.parametrize("damage", ["stripes", "speckled", "a thin solid thing"])
def test_damage_to_a_learned_backdrop_is_a_regression(night_bank, damage):
    summary = judge(night_bank, on_backdrop(UNKNOWN, DAMAGE[damage]), "PLAY-2")
    assert (summary.verdict, summary.ledger.wrong > 0) == (REGRESSION, True), summary.reason


@pytest.mark.parametrize(
    ("look", "change"),
    [
        (Variation(raft=3), filled(RAFT, np.arange(0, 1 << 24, 99991))),
        (Variation(raft=3), lambda picture: np.where(picture == paint.LOG, np.uint32(paint.LEAF), picture)),
        (Variation(raft=1), filled(np.s_[156:158, 274:284], paint.BARK_DARK)),
        (Variation(low_tide=True), filled(np.s_[186:204, 140:190], paint.FOAM)),
        (Variation(raft=2), filled(np.s_[186:192, 150:170], paint.FOAM)),
    ],
    ids=["raft noise", "green raft", "known raft, damaged", "block at low tide", "foam"],
)
def test_damage_where_props_may_differ_fails(demo_bank, look, change):
    pictures = dumps_of("PLAY-2", replace(look, lead_in=0, interval=24))
    summary = judge(assert_accepted(demo_bank, pictures), changed(pictures, change), "PLAY-2")
    assert summary.verdict == REGRESSION, summary.reason


@pytest.mark.parametrize(
    "change",
    [filled(np.s_[:, -20:], paint.LEAF), filled(np.s_[190:230, 285:320], SEAS)],
    ids=["bar", "noise"],
)
def test_damage_in_a_revealed_strip_that_no_actor_enters_is_a_regression(demo_bank, change):
    pictures = dumps_of("PLAY-2", Variation(offset=(-40, 0), lead_in=0, interval=24))
    summary = judge(assert_accepted(demo_bank, pictures), changed(pictures, change, since=384), "PLAY-2")
    assert (summary.verdict, summary.first_bad_frame) == (REGRESSION, 384), summary.reason


def test_colours_that_the_profile_denies_a_prop_are_not_learned_with_a_new_one(demo_bank):
    pictures = changed(PLAIN, filled(RAFT, [paint.LOG, paint.BARK_DARK, paint.LEAF]))
    assert studied(demo_bank, ("PLAY-2", pictures)).refused


def test_a_bare_backdrop_in_the_lead_in_is_learned_though_the_run_does_not_need_it(night_bank):
    def reveals(bank):
        summary = judge(bank, dumps_of("PLAY-2", replace(UNKNOWN, lead_in=0, offset=(-40, 0))), "PLAY-2")
        return any("backdrop" in thing.name for thing in summary.new)

    pictures = {-24: backdrop(UNKNOWN.backdrop, True, UNKNOWN.clouds)} | on_backdrop(UNKNOWN, np.copy)
    pictures = numbered(pictures.values(), 24)
    assert judge(night_bank, pictures, "PLAY-2").verdict == "validated"
    assert reveals(night_bank)
    assert not reveals(
        learned(night_bank.bank, ("PLAY-2", on_backdrop(UNKNOWN, np.copy)), ("PLAY-2", pictures))
    )


def test_a_cloud_that_peeps_out_behind_another_is_no_damage(demo_bank):
    sky = backdrop(KNOWN.backdrop, False, 0)
    cloud = Sprite.cut(own := backdrop(KNOWN.backdrop, False, 1), own != sky)

    def with_clouds(picture):
        return paint.painted(sky, [cloud.moved((3, -1)), cloud])

    assert_accepted(demo_bank, on_backdrop(KNOWN, with_clouds))


def test_what_only_looks_like_an_overlay_later_on_is_wrong(demo_bank):
    pictures = dumps_of("PLAY-2", Variation(lead_in=0))
    late = changed(pictures, screens.telemetry(0).over, since=max(pictures) // 2)
    assert judge(demo_bank, late, "PLAY-2").verdict == REGRESSION


def test_the_shading_is_what_the_ledger_calls_unchecked(demo_bank):
    pictures = dumps_of("FISHING-1", Variation(telemetry=True))
    judged = judgement_of(demo_bank, pictures, "FISHING-1")
    mask, summary = judged.pictures.unchecked(20).sprite.mask, judged.analysis.summary
    assert mask[:60, :48].all() and mask.sum() == 60 * 48
    assert summary.ledger.unchecked == pytest.approx(mask.mean())


def with_profile(folder, extra_tables):
    (profile := folder / "mine.toml").write_text(find_profile("demo-island").read_text() + extra_tables)
    write_references(folder / "references", ["FISHING-1", "PLAY-2", "VISITOR-1"])
    return build_bank(BuildRequest(folder / "references", profile=str(profile), embedder="builtin")).bank


def with_gift(picture):
    y, x = np.mgrid[-10:10, -10:10]
    picture[GIFT] = np.where(
        abs(x) + abs(y) < 11, np.where(x * y > 0, paint.RED, paint.YELLOW), picture[GIFT]
    )
    return picture


@pytest.fixture(scope="module")
def festive_bank(tmp_path_factory):
    gift = '[[props]]\nname = "gift"\nboxes = [[130, 128, 20, 20]]\nin_front = true\n'
    bank = with_profile(
        tmp_path_factory.mktemp("festive"), gift + 'boot_word = "feast"\nboot_values = [2, 5]\n'
    )
    return learned(bank, ("PLAY-2", PLAIN), ("PLAY-2", changed(PLAIN, with_gift)))


@pytest.mark.parametrize(
    ("boot", "change", "mode"),
    [
        ("feast 3", with_gift, "none"),
        ("", with_gift, "none"),
        ("feast 0", np.copy, "none"),
        ("feast 3", np.copy, "content_missing"),
        ("feast 0", with_gift, "content_extra"),
        ("feast 6", with_gift, "content_extra"),
    ],
)
def test_a_prop_is_asked_for_or_ruled_out_by_the_boot_string(festive_bank, boot, change, mode):
    pictures = changed(PLAIN, change)
    summary = judge(festive_bank, pictures, "PLAY-2", boot=boot)
    assert summary.dominant_failure_mode == mode, summary.reason


def test_a_learned_prop_in_front_hides_no_actor_who_passes_beside_it(festive_bank):
    summary = judge(
        festive_bank, changed(dumps_of("FISHING-1", Variation(lead_in=0)), with_gift), "FISHING-1"
    )
    assert summary.verdict == "validated", summary.reason


def test_a_block_in_a_props_place_is_not_that_prop(festive_bank):
    summary = judge(festive_bank, changed(PLAIN, filled(GIFT, paint.RED)), "PLAY-2", boot="feast 3")
    assert summary.verdict != "validated"


@pytest.mark.parametrize("rows", [np.s_[:], np.s_[8:-8]], ids=["whole", "a dump"])
def test_a_supplied_title_is_named_where_the_references_have_none(tmp_path, rows):
    (tmp_path / "title").mkdir()
    (tmp_path / "title" / "screenshot.png").write_bytes(encode_png(screens.title_card()[rows]))
    bank = bank_of(tmp_path, {"PLAY-2": dumps_of("PLAY-2", Variation(lead_in=0))}, "demo-island")
    stuck = dumps_of("PLAY-2", Variation(crop=True, colours_15_bit=True), "title")
    assert judge(bank, stuck, "PLAY-2").dominant_failure_mode == "title_persistence"


def test_a_pose_that_a_thinned_reference_holds_is_not_frozen(tmp_path):
    """Its frames are numbered by engine update, and one of them lasts long."""
    shots = [Shot(SCENES["PLAY-2"], Variation(), beat, beat).picture() for beat in range(40)]
    bank = bank_of(tmp_path, {"PLAY-2": dict(list(enumerate(shots))[::2])}, "demo-island")
    played = [*shots[:20:2], *[shots[20]] * 4, *shots[22::2]]
    assert_accepted(bank, numbered(played, 24))


def bank_with(folder, pictures, profile="demo-island"):
    """PLAY-2 as given, and other scenes under a clear sky."""
    scenes = {
        name: {n: Shot(SCENES[name], CLEAR, n, n).picture() for n in range(30)}
        for name in ("FISHING-1", "FISHING-2", "PLAY-1", "REST-1")
    }
    return bank_of(folder / "references", scenes | {"PLAY-2": dict(enumerate(pictures))}, profile)


def verdict_on(bank, pictures, interval=12):
    return judge(bank, numbered(pictures, interval), "PLAY-2").verdict


def play_2(look=CLEAR):
    return [Shot(SCENES["PLAY-2"], look, beat, beat) for beat in range(40)]


def test_a_frame_may_last_long_where_the_waves_have_no_frames_of_their_own(tmp_path):
    shots = [shot.picture([shot.actors[0].moved((shot.beat, 0))]) for shot in play_2()]
    played = [*shots[:20:2], *[shots[20]] * 6, *shots[22::2]]
    assert verdict_on(bank_with(tmp_path, shots), played, interval=30) == "validated"


def test_a_cloud_that_an_actor_mostly_hides_is_no_actor(tmp_path):
    def with_flag(look, beats=range(6, 34)):
        flag = filled(np.s_[27:37, 52:68], paint.RED)
        return [flag(shot.picture()) if shot.beat in beats else shot.picture() for shot in play_2(look)]

    bank = bank_with(tmp_path, with_flag(Variation(clouds=1)))
    bank = assert_accepted(bank, numbered(with_flag(CLEAR)))
    assert verdict_on(bank, with_flag(CLEAR, beats=())) != "validated"


@pytest.mark.parametrize("beside", [(22, -12), (8, -16)])
def test_an_actor_may_stand_at_a_prop_in_front_and_leave(tmp_path, beside):
    gift = '[[props]]\nname = "gift"\nboxes = [[126, 124, 28, 28]]\nin_front = true\n'
    (profile := tmp_path / "mine.toml").write_text(find_profile("demo-island").read_text() + gift)
    pip = play_2()[0].actors[0]
    shots = [s.picture([pip.moved(beside if s.beat > 2 else (-10, 0)), *s.actors[1:]]) for s in play_2()]
    assert_accepted(bank_with(tmp_path, shots, str(profile)), numbered(map(with_gift, shots)))


def test_what_is_uncovered_after_the_scene_may_have_the_colours_of_the_runs_backdrop(tmp_path):
    def at_dusk(picture):
        dusk = np.where(np.indices(picture.shape).sum(axis=0) % 2, 0x802080, 0x401060).astype(np.uint32)
        return np.where(np.isin(picture, np.unique(backdrop(0, False, 0))), dusk, picture)

    scene = [shot.picture() for shot in play_2()]
    without_raft = [shot.picture([]) for shot in play_2(replace(CLEAR, raft=0))[:2]]
    assert_accepted(bank_with(tmp_path, scene), numbered(map(at_dusk, [*scene, *without_raft])))


def test_the_references_backdrop_may_not_come_back_in_a_part_of_another(night_bank):
    pictures, look = on_backdrop(UNKNOWN, np.copy), SCENES["PLAY-2"].look
    area = np.s_[210:235, 10:60]

    def patched(picture):
        picture[area] = backdrop(look.backdrop, look.night, look.clouds)[area]
        return picture

    summary = judge(night_bank, changed(pictures, patched, since=384), "PLAY-2")
    assert (summary.verdict, summary.first_bad_frame) == (REGRESSION, 384)


def test_specks_that_come_later_on_another_backdrop_are_wrong(demo_bank):
    specks = filled(np.s_[210:235:8, 10:110:8], paint.WHITE)
    summary = judge(demo_bank, changed(on_backdrop(UNKNOWN, np.copy), specks, since=312), "PLAY-2")
    assert (summary.verdict, summary.first_bad_frame) == (REGRESSION, 312)


@pytest.fixture(scope="module")
def patient_bank(tmp_path_factory):
    """Each pose of PLAY-2 is held for six steps of the waves."""
    shots = [Shot(SCENES["PLAY-2"], CLEAR, step // 6, step).picture() for step in range(240)]
    return bank_with(tmp_path_factory.mktemp("patient"), shots)


@pytest.mark.parametrize(
    ("stride", "waves_stop_at", "verdict"),
    [
        (1, 240, "validated"),
        (1, 0, "inconclusive"),
        (1, 120, "inconclusive"),
        (WAVE_PHASES, 240, "inconclusive"),
    ],
    ids=["rolling", "standing", "stopping", "dumped in step with them"],
)
def test_waves_must_move_where_the_dumps_are_dense_enough_to_show_it(
    patient_bank, stride, waves_stop_at, verdict
):
    shots = [
        Shot(SCENES["PLAY-2"], CLEAR, step // 6, min(step, waves_stop_at)) for step in range(0, 240, stride)
    ]
    summary = judge(patient_bank, {10 * stride * n: s.picture() for n, s in enumerate(shots)}, "PLAY-2")
    assert (summary.verdict, "stands still" in summary.reason) == (verdict, verdict == "inconclusive")
