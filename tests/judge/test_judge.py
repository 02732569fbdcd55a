"""Each failure mode and each allowed variation, on the demo's world."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from commands import brisk
from judging import REGRESSION, is_regression, learned, new_kinds, numbered, played
from worlds import bank_of, changed, dumps_of, judge, write_frames

from analyze.judge import picture_cache, reference
from analyze.result import VERDICT_OF
from refbank.building.build import BuildRequest, build_bank
from refbank.demo import FAULTS, SCENES, Variation, write_references
from refbank.demo.shots import Shot
from refbank.imaging.pixels import bounds, count, shifted

PS1 = Variation(crop=True, colours_15_bit=True, interval=24)
ELSEWHERE = replace(PS1, night=True, clouds=4, offset=(-40, 14), raft=3, telemetry=True)
ON_ACTORS = ("hole", "no_legs", "clipping", "mirrored", "displaced", "recoloured", "freeze", "no_actors")
LOCATED = ("content_missing", "content_extra", "content_changed", "displaced", "wrong_colours")


def summary_of(bank, scene, variation=None, fault=None, **options):
    return played(bank, scene, variation, fault, **options)[0]


@cache
def knowing(bank, scene, look, **options):
    return learned(bank, (scene, dumps_of(scene, look)), **options)


def test_the_faults_cover_every_failure_mode():
    assert {fault.mode for fault in FAULTS.values()} == set(VERDICT_OF) - {"none", "new_content"}


@pytest.mark.parametrize("look", [PS1, ELSEWHERE], ids=["as-referenced", "elsewhere"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_from_its_first_dump(demo_bank, fault, look):
    summary, first_bad = played(knowing(demo_bank, "FISHING-2", look), "FISHING-2", look, fault)
    mode = FAULTS[fault].mode
    assert (summary.verdict, summary.dominant_failure_mode) == (VERDICT_OF[mode], mode), summary.reason
    if mode in LOCATED:
        assert summary.first_bad_frame == first_bad
        assert summary.findings[0].pixels > 0
        assert summary.findings[0].box is not None


@pytest.mark.parametrize("fault", ON_ACTORS)
def test_damage_to_the_actors_is_named_on_new_scenery_too(demo_bank, fault):
    summary = summary_of(demo_bank, "FISHING-2", ELSEWHERE, fault)
    assert summary.dominant_failure_mode == FAULTS[fault].mode, summary.reason


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("look", [None, ELSEWHERE], ids=["as-referenced", "elsewhere"])
def test_a_correct_run_is_validated_once_its_scenery_is_known(demo_bank, scene, look):
    summary = summary_of(knowing(demo_bank, scene, look), scene, look)
    assert (summary.verdict, summary.best_global_match_scene) == ("validated", scene), summary.reason
    assert (summary.findings, summary.first_bad_frame) == ((), None)
    assert summary.coverage > 0.9


def test_the_sentence_says_what_is_right_what_is_new_and_what_to_type(demo_bank):
    summary = summary_of(demo_bank, "PLAY-2", Variation(night=True, raft=2))
    assert "backdrop" in new_kinds(summary)
    assert summary.reason.startswith("Scene, actors and timing are right. ")
    assert "night backdrop" in summary.reason and "`refbank learn`" in summary.reason


def test_a_finding_has_the_very_box_and_pixel_count(demo_bank):
    look = Variation(night=True)
    good, bad = dumps_of("FISHING-1", look), dumps_of("FISHING-1", look, "hole")
    finding = judge(demo_bank, bad, "FISHING-1").findings[0]
    wrong = good[finding.first_frame] != bad[finding.first_frame]
    assert (finding.box, finding.pixels) == (bounds(wrong), count(wrong))
    assert finding.last_frame == max(bad)
    assert finding.sentence.startswith(
        f"From frame {finding.first_frame}, {count(wrong)} pixels of the actor"
    )


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"backdrop": 2}, "backdrop"),
        ({"night": True}, "night"),
        ({"clouds": 5}, "clouds"),
        ({"raft": 3}, "raft"),
        ({"low_tide": True}, "tide"),
        ({"offset": (-30, 9)}, "stage offset"),
    ],
)
def test_an_allowed_variation_is_named_and_strict_fails_it(demo_bank, change, name):
    bank = knowing(demo_bank, "FISHING-1", look := Variation(interval=24, **change))
    summary = summary_of(bank, "FISHING-1", look)
    assert (summary.verdict, [variation.name for variation in summary.variations]) == ("validated", [name])
    strict = summary_of(bank, "FISHING-1", look, strict=True)
    assert strict.verdict == REGRESSION


def test_actors_that_stay_behind_when_the_stage_moves_are_displaced(demo_bank):
    scene, pictures = SCENES["FISHING-1"], {}
    for beat in range(len(scene.beats)):
        shot = Shot(scene, Variation(offset=(-20, 8)), beat, beat)
        pictures[12 * beat] = shot.picture([actor.moved((20, -8)) for actor in shot.actors])
    summary = judge(demo_bank, pictures, "FISHING-1")
    assert summary.dominant_failure_mode == "displaced"
    assert "20 pixels to the right and 8 pixels higher" in summary.reason


@pytest.mark.parametrize(
    ("boot", "change"),
    [
        ("night 1", {"night": True}),
        ("lowtide 1", {"low_tide": True}),
        ("raft-stage 3", {"raft": 3}),
        ("island-pos -30 9", {"offset": (-30, 9)}),
    ],
)
def test_a_variant_that_the_boot_string_asks_for_must_show(demo_bank, boot, change):
    look = replace(PS1, boot_string=f"story scene 0 {boot}")
    bank = knowing(demo_bank, "FISHING-1", replace(PS1, **change))
    assert summary_of(bank, "FISHING-1", replace(look, **change)).verdict == "validated"
    lacking = summary_of(demo_bank, "FISHING-1", look)
    assert lacking.verdict == REGRESSION
    assert "the boot string" in lacking.reason


@pytest.mark.parametrize("crash", [{"exit_code": 139}, {"timed_out": True}])
def test_a_crash_prevents_validation(demo_bank, crash):
    summary = summary_of(demo_bank, "FISHING-1", Variation(**crash))
    assert summary.verdict == "inconclusive"
    assert "result.json says" in summary.reason


@pytest.mark.parametrize("speed", [1.0, 0.63])
def test_speed_is_reported_where_the_reference_has_durations(demo_bank, speed):
    assert summary_of(demo_bank, "FISHING-1", Variation(speed=speed)).speed == pytest.approx(speed, abs=0.05)
    assert summary_of(demo_bank, "FISHING-2", Variation(speed=speed)).speed is None


def test_a_run_without_a_scene_name_is_judged_against_its_best_match(demo_bank):
    summary = judge(knowing(demo_bank, "VISITOR-1", ELSEWHERE), dumps_of("VISITOR-1", ELSEWHERE), None)
    assert (summary.verdict, summary.scene, summary.best_global_match_scene) == (
        "validated",
        None,
        "VISITOR-1",
    )
    assert any("No expected scene" in note for note in summary.notes)


def test_a_run_that_stops_before_its_scene_parts_from_a_look_alike_is_inconclusive(demo_bank):
    fish, boot = dumps_of("FISHING-1"), dumps_of("FISHING-2")
    parting = next(number for number in fish if (fish[number] != boot[number]).any())
    opening = {number: picture for number, picture in boot.items() if number < parting}
    summary = judge(demo_bank, opening, "FISHING-1")
    assert (summary.verdict, summary.tied_scenes) == ("inconclusive", ("FISHING-2",))


def test_two_dumps_are_too_few(demo_bank):
    pictures = dumps_of("PLAY-2", Variation(lead_in=0))
    ends = {number: pictures[number] for number in (min(pictures), max(pictures))}
    assert judge(demo_bank, ends, "PLAY-2").dominant_failure_mode == "too_little_evidence"


def test_a_run_that_skips_the_middle_is_inconclusive(demo_bank):
    pictures = list(dumps_of("PLAY-2", Variation(lead_in=0)).values())
    ends = pictures[: len(pictures) // 5] + pictures[-len(pictures) // 5 :]
    summary = judge(knowing(demo_bank, "PLAY-2", Variation(lead_in=0)), numbered(ends), "PLAY-2")
    assert summary.verdict == "inconclusive"


def test_a_scene_played_backwards_is_not_validated(demo_bank):
    pictures = dumps_of("VISITOR-1", Variation(lead_in=0))
    backwards = dict(zip(pictures, reversed(pictures.values()), strict=True))
    assert (
        judge(knowing(demo_bank, "VISITOR-1", Variation(lead_in=0)), backwards, "VISITOR-1").verdict
        != "validated"
    )


@pytest.mark.parametrize("scene", ["FISHING-1", "PLAY-2", "VISITOR-1"])
@pytest.mark.parametrize("share", [0.3, 0.7, 0.85])
def test_a_freeze_is_found_however_late(demo_bank, scene, share):
    pictures = dumps_of(scene, Variation(lead_in=0, interval=6))
    stop = list(pictures)[int(share * len(pictures))]
    pictures |= dict.fromkeys(range(stop, max(pictures) + 120, 6), pictures[stop])
    assert judge(demo_bank, pictures, scene).dominant_failure_mode == "frozen"


@pytest.mark.parametrize("step", [0, 1, 2], ids=["black", "title", "ocean"])
def test_another_screen_in_the_middle_of_the_scene_fails(demo_bank, step):
    pictures = dumps_of("PLAY-2", PS1)
    middle = list(pictures)[len(pictures) // 2]
    summary = judge(demo_bank, pictures | {middle: pictures[24 * (step + 1)]}, "PLAY-2")
    mode = ("black_screen", "title_persistence", "ocean_only")[step]
    assert (summary.dominant_failure_mode, summary.first_bad_frame) == (mode, middle)


def test_one_bad_dump_is_enough(demo_bank):
    good, bad = dumps_of("PLAY-2", ELSEWHERE), dumps_of("PLAY-2", ELSEWHERE, "no_legs")
    number = list(good)[-10]
    summary = judge(demo_bank, good | {number: bad[number]}, "PLAY-2")
    assert (summary.dominant_failure_mode, summary.first_bad_frame) == ("content_missing", number)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda picture: picture[:1, :1],
        lambda picture: picture[:120],
        lambda picture: picture[:, 100:],
        lambda picture: picture[::-1],
        lambda picture: picture[:, ::-1],
        lambda picture: picture[:, np.linspace(0, picture.shape[1] - 1, 280).astype(int)],
        lambda picture: picture * (np.arange(picture.shape[1]) < 0.8 * picture.shape[1]),
        lambda picture: picture * (np.arange(picture.shape[0]) % 2 == 0)[:, None],
    ],
    ids=["1x1", "top", "right", "upside-down", "mirrored", "squeezed", "black-side", "black-rows"],
)
def test_a_spoiled_picture_never_passes(demo_bank, spoil):
    look = brisk("PLAY-2")
    pictures = changed(dumps_of("PLAY-2", look), lambda picture: np.ascontiguousarray(spoil(picture)))
    assert judge(knowing(demo_bank, "PLAY-2", look), pictures, "PLAY-2").verdict != "validated"


def test_a_stage_that_jumps_in_the_middle_of_a_run_fails(demo_bank):
    pictures = dumps_of("PLAY-2", Variation(raft=2))
    moved = dumps_of("PLAY-2", Variation(raft=2, offset=(-9, 0)))
    late = {number: moved[number] for number in list(moved)[-12:]}
    assert judge(demo_bank, pictures | late, "PLAY-2").verdict == REGRESSION


@pytest.mark.parametrize("scene", ["FISHING-2", "REST-1", "REST-2"])
def test_a_bank_of_one_scene_tells_right_from_wrong(tmp_path, scene):
    write_references(tmp_path, [scene])
    bank = build_bank(BuildRequest(tmp_path, embedder="builtin")).bank
    look = brisk(scene, crop=True, colours_15_bit=True)
    for healthy in (look, replace(look, night=True)):
        summary = summary_of(bank, scene, healthy)
        assert not is_regression(summary), (healthy.night, summary.reason)
    bank = knowing(bank, scene, look)
    assert summary_of(bank, scene, look).verdict == "validated"
    for fault in ("no_actors", "hole", "no_legs", "ghost", "freeze", "title"):
        assert summary_of(bank, scene, look, fault).verdict not in ("validated", "inconclusive"), fault


@pytest.fixture(scope="module")
def sparse_bank(tmp_path_factory):
    """Flat folders of every 30th emulator frame, lead-in and all."""
    scenes = {name: dumps_of(name, replace(scene.look, interval=30)) for name, scene in SCENES.items()}
    return bank_of(tmp_path_factory.mktemp("sparse"), scenes, "demo-island")


@pytest.mark.parametrize("scene", list(SCENES)[::2])
def test_between_sparse_references_a_correct_run_is_new(sparse_bank, scene):
    summary = summary_of(sparse_bank, scene, replace(SCENES[scene].look, interval=13, phase=2, crop=True))
    assert "between" in new_kinds(summary)


def test_with_motion_allowed_a_scene_without_a_stage_passes_between_sparse_frames_and_says_how(sparse_bank):
    look = replace(SCENES["REST-2"].look, interval=13, phase=2, crop=True)
    summary = summary_of(sparse_bank, "REST-2", look, allow=("motion",))
    assert summary.verdict == "validated", summary.reason
    assert any("held to a prediction" in note for note in summary.notes)


@pytest.mark.parametrize("scene", ["FISHING-2", "PLAY-2"])
def test_poses_between_sparse_frames_are_new_even_with_motion_and_pass_once_learned(sparse_bank, scene):
    look = replace(SCENES[scene].look, interval=13, phase=2, crop=True)
    summary = summary_of(sparse_bank, scene, look, allow=("motion",))
    assert "between" in new_kinds(summary)
    assert "--allow motion" not in summary.reason
    summary = summary_of(knowing(sparse_bank, scene, look), scene, look)
    assert summary.verdict == "validated", summary.reason


def test_a_crowd_in_one_dump_between_sparse_frames_is_no_motion(sparse_bank):
    look = replace(SCENES["PLAY-2"].look, interval=20, phase=7)
    bank = knowing(sparse_bank, "PLAY-2", look, allow=("motion",))
    pictures, pip = dumps_of("PLAY-2", look), Shot(SCENES["PLAY-2"], look, 0, 0).actors[0]
    for across in (-130, -100, -70, -40, 110):
        pictures[427] = pip.moved((across, -40)).over(pictures[427])
    assert judge(bank, pictures, "PLAY-2", allow=("motion",)).verdict != "validated"


@pytest.mark.parametrize("fault", FAULTS)
def test_sparse_references_pass_no_fault_though_motion_is_allowed(sparse_bank, fault):
    look = Variation(interval=20, phase=7)
    bank = knowing(sparse_bank, "FISHING-2", look, allow=("motion",))
    assert summary_of(bank, "FISHING-2", look, fault, allow=("motion",)).verdict != "validated"


@pytest.fixture(scope="module")
def plain_bank(demo_bank, tmp_path_factory):
    """The same world, of which the profile knows nothing."""
    request = BuildRequest(demo_bank.references, tmp_path_factory.mktemp("plain"), "default", "builtin")
    return build_bank(request).bank


@pytest.mark.parametrize(
    ("change", "allowance"), [({"night": True}, "backdrop"), ({"offset": (-20, 6)}, "stage-offset")]
)
def test_the_default_profile_allows_only_what_is_asked(plain_bank, change, allowance):
    look, allow = replace(PS1, **change), (allowance, "pace")
    assert summary_of(plain_bank, "FISHING-1", look, allow=("pace",)).verdict == REGRESSION
    bank = knowing(plain_bank, "FISHING-1", look, allow=allow)
    assert summary_of(bank, "FISHING-1", look, allow=allow).verdict == "validated"
    assert summary_of(bank, "FISHING-1", look, allow=("pace",)).verdict == REGRESSION
    assert is_regression(summary_of(bank, "FISHING-1", look, "hole", allow=allow))


@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_the_default_profile_passes_no_fault(plain_bank, fault):
    """The demo's waves keep their own time, so its runs need `pace`."""
    summary = summary_of(plain_bank, "FISHING-2", PS1, fault, allow=("pace",))
    assert (summary.verdict == "validated") == (fault is None), summary.reason


@pytest.mark.parametrize("slide", [lambda p: shifted(p, (30, 0)), lambda p: np.roll(p, 30, axis=1)])
def test_a_whole_picture_that_has_slid_is_not_a_moved_stage(demo_bank, slide):
    summary = judge(demo_bank, changed(dumps_of("PLAY-2"), slide), "PLAY-2")
    assert summary.dominant_failure_mode == "displaced"
    assert "the whole picture has moved" in summary.reason


def test_a_black_band_beside_another_backdrop_fails(demo_bank):
    pictures = changed(dumps_of("PLAY-2", Variation(backdrop=2)), lambda picture: shifted(picture, (30, 0)))
    assert judge(demo_bank, pictures, "PLAY-2").dominant_failure_mode == "displaced"


def test_a_fault_of_the_whole_run_is_not_put_down_to_a_twin(tmp_path):
    write_references(tmp_path, ["FISHING-1", "PLAY-2", "VISITOR-1"])
    write_frames(tmp_path / "PLAY-9", dict(enumerate(dumps_of("PLAY-2", Variation(lead_in=0)).values())))
    bank = build_bank(BuildRequest(tmp_path, profile="demo-island", embedder="builtin")).bank
    summary = summary_of(bank, "PLAY-2", Variation(boot_string="night 1"))
    assert (summary.dominant_failure_mode, summary.best_global_match_scene) == ("content_changed", "PLAY-2")


@pytest.mark.parametrize(
    ("fault", "embeds"), [(None, False), ("title", False), ("black", False), ("hole", True)]
)
def test_only_dumps_that_triage_and_pixels_leave_open_are_embedded(demo_bank, monkeypatch, fault, embeds):
    seen, embed = [], demo_bank.embedder.embed
    monkeypatch.setattr(demo_bank.embedder, "embed", lambda sprites: seen.extend(sprites) or embed(sprites))
    summary_of(demo_bank, "PLAY-2", replace(PS1, raft=2), fault)
    assert bool(seen) == embeds


def test_a_run_too_long_for_memory_gets_the_same_summary(demo_bank, monkeypatch):
    whole = summary_of(demo_bank, "PLAY-2", ELSEWHERE, "ghost")
    monkeypatch.setattr(picture_cache, "LATEST_BYTES", 2**20)
    monkeypatch.setattr(picture_cache, "EARLIER_BYTES", 2**20)
    monkeypatch.setattr(reference, "POSE_BYTES", 2**20)
    assert summary_of(demo_bank, "PLAY-2", ELSEWHERE, "ghost") == whole
