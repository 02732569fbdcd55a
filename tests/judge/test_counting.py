"""The user decides what counts: ignored places and times, the tolerance, and lockstep."""

import numpy as np
import pytest
from games import HEIGHT, TICKS, WIDTH, court, dumps, room, scroller
from hypothesis import given
from hypothesis import strategies as st
from judging import seeded
from worlds import bank_of, changed, judge

from analyze.audit import audit_bank
from refbank.imaging.pictures import encode_png
from refbank.imaging.pixels import Box
from refbank.runtime.progress import Reporter

CLOCK = Box(100, 4, 20, 6)


def with_clock(draw, start=0):
    def drawn(tick):
        picture = draw(tick)
        picture[CLOCK.slices] = np.random.default_rng(start + tick // 2).choice([0x101010, 0xF8F8F8], 20)
        return picture

    return drawn


SCENES = {"ROOM-1": room, "SCROLL-1": scroller, "COURT-1": court}


def bank_with(folder, profile="", interval=1):
    (folder / "game.toml").write_text(profile)
    scenes = {name: dumps(with_clock(draw), interval, until=32) for name, draw in SCENES.items()}
    return bank_of(folder / "references", scenes, str(folder / "game.toml"))


@pytest.fixture(scope="module", params=[1, 4], ids=["dense", "sparse"])
def bank(request, tmp_path_factory):
    return bank_with(tmp_path_factory.mktemp("counting"), interval=request.param)


def run_of(scene, start=0, step=1):
    return dumps(with_clock(SCENES[scene], start), step, until=32)


def brighter(levels):
    def change(picture):
        picture[20:40, 20:40] += np.uint32(levels)
        return picture

    return change


@pytest.mark.parametrize("scene", SCENES)
def test_an_ignored_box_is_unchecked_and_the_rest_still_counts(bank, scene):
    pictures = run_of(scene, start=70, step=4)
    assert judge(bank, pictures, scene, lockstep=True).verdict != "validated"
    summary = judge(bank, pictures, scene, ignore=(CLOCK,))
    assert summary.verdict == "validated", summary.reason
    assert [part.box for part in summary.unchecked if "ignore" in part.why] == [CLOCK]
    assert summary.ledger.unchecked >= CLOCK.width * CLOCK.height / (WIDTH * HEIGHT) - 1e-6
    assert judge(bank, changed(pictures, brighter(80), 12), scene, ignore=(CLOCK,)).first_bad_frame == 12


def test_an_ignored_box_is_in_the_references_pixels(bank):
    large = changed(run_of("ROOM-1", 7, 4), lambda picture: np.pad(picture.repeat(2, 0).repeat(2, 1), 8))
    assert judge(bank, large, "ROOM-1", ignore=(CLOCK,)).verdict == "validated"


@pytest.mark.parametrize(
    ("scene", "box"),
    [("ROOM-1", Box(0, 55, 70, 25)), ("SCROLL-1", Box(0, 0, WIDTH, 80)), ("COURT-1", Box(0, 0, 999, 999))],
)
def test_ignoring_the_action_is_inconclusive(bank, scene, box):
    summary = judge(bank, run_of(scene), scene, ignore=(box,))
    assert (summary.verdict, "ignored" in summary.reason) == ("inconclusive", True), summary.reason


def test_a_clock_that_runs_on_does_not_hide_a_hang(bank):
    pictures = dumps(with_clock(lambda tick: room(min(tick, 12))), until=32)
    assert judge(bank, pictures, "ROOM-1", ignore=(CLOCK,)).dominant_failure_mode == "frozen"


def test_the_profile_ignores_by_mask_frames_and_scene(tmp_path):
    mask = np.zeros((HEIGHT, WIDTH), np.uint32)
    mask[CLOCK.slices] = 0xFFFFFF
    (tmp_path / "clock.png").write_bytes(encode_png(mask))
    profile = """
        [[ignore]]
        name = "clock"
        mask = "clock.png"
        scenes = ["room 1", "scr*", "MENU-9"]
        [[ignore]]
        frames = [10, 13]
    """
    bank = bank_with(tmp_path, profile)
    verdicts = {scene: judge(bank, run_of(scene, 7), scene).verdict == "validated" for scene in SCENES}
    assert verdicts == {"ROOM-1": True, "SCROLL-1": True, "COURT-1": False}
    black = np.zeros_like(mask)
    summary = judge(bank, run_of("ROOM-1") | {11: black, 12: room(0)[::-1]}, "ROOM-1")
    assert summary.verdict == "validated", summary.reason
    assert "the clock, which you ignore" in {part.why for part in summary.unchecked}
    assert any("MENU-9" in note for note in summary.notes)
    assert judge(bank, run_of("ROOM-1") | {14: black}, "ROOM-1").first_bad_frame == 14


def test_check_names_a_reference_that_fails_against_itself(tmp_path):
    bank = bank_with(tmp_path, '[[ignore]]\nboxes = [[0, 0, 128, 96]]\nscenes = ["COURT-1"]')
    audit = audit_bank(bank, 0, 0, 1, Reporter())
    problems = [(remark.kind, remark.scenes) for remark in audit.remarks if remark.level == "problem"]
    assert (problems, audit.exit_status) == ([("fails_against_itself", ("COURT-1",))], 1)


@seeded(8)
@given(st.sampled_from(list(SCENES)), st.integers(1, 60))
def test_the_tolerance_is_the_largest_difference_that_passes(bank, scene, levels):
    pictures = changed(run_of(scene, step=4), brighter(levels), 12)
    for tolerance in (0, levels - 1, levels, levels + 20):
        summary = judge(bank, pictures, scene, tolerance=tolerance)
        assert (summary.verdict == "validated") == (tolerance >= levels), (tolerance, summary.reason)


@pytest.mark.parametrize("scene", SCENES)
def test_motion_between_ticks_needs_no_tolerance(bank, scene):
    assert judge(bank, run_of(scene, step=3), scene, tolerance=0, allow=("motion",)).verdict == "validated"


@pytest.mark.parametrize("scene", SCENES)
def test_lockstep_fails_a_dropped_frame(bank, scene):
    draw = with_clock(SCENES[scene])
    dropped = dumps(lambda tick: draw(tick + (tick >= 20)), until=31)
    assert judge(bank, run_of(scene, step=4), scene, lockstep=True).verdict == "validated"
    assert judge(bank, dropped, scene, allow=("motion",)).verdict == "validated"
    summary = judge(bank, dropped, scene, lockstep=True)
    assert (summary.verdict, summary.first_bad_frame) == ("visually_close_semantically_wrong", 20)


def test_lockstep_needs_the_references_numbers(bank):
    later = {TICKS + number: picture for number, picture in run_of("ROOM-1").items()}
    summary = judge(bank, later, "ROOM-1", lockstep=True)
    assert (summary.verdict, "Lockstep" in summary.reason) == ("inconclusive", True)


def test_a_scenes_own_settings_outrank_the_profiles_and_a_flag_outranks_both(tmp_path):
    profile = (
        'tolerance = 0\nlockstep = true\n[[per_scene]]\nscenes = ["ROOM-1"]\ntolerance = 4\nlockstep = false'
    )
    bank = bank_with(tmp_path, profile)

    def passes(scene, levels=0, shift=0, **flags):
        pictures = {number + shift: p for number, p in changed(run_of(scene), brighter(levels)).items()}
        return judge(bank, pictures, scene, **flags).verdict == "validated"

    assert (
        passes("ROOM-1", 4, shift=2)
        and not passes("ROOM-1", 5)
        and not passes("ROOM-1", shift=2, lockstep=True)
    )
    assert not passes("COURT-1", 1) and not passes("COURT-1", shift=2) and passes("COURT-1", 9, tolerance=9)
