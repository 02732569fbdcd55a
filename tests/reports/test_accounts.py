"""What a report says and shows of real runs, where the verdict alone would mislead."""

from dataclasses import replace

import numpy as np
import pytest
from fake_runs import entry_of
from worlds import changed, dumps_of, judge, judgement_of

from analyze.judge import judge as judge_run
from analyze.reports.accounts import unchecked_items
from analyze.reports.batch import assess_batch, read_baseline, write_batch_report
from analyze.reports.run import opening_index
from analyze.result import Variation as Allowed
from analyze.result import Wrong
from refbank.demo import Variation, write_run
from refbank.imaging.pixels import Box
from refbank.inputs.runs import load_run

LOOK = Variation(interval=24)


@pytest.mark.parametrize("fault", ["black", "title", "ocean"])
def test_a_stuck_screen_lacks_what_was_due_and_has_nothing_extra(demo_bank, fault):
    judged = judgement_of(demo_bank, dumps_of("FISHING-1", LOOK, fault), "FISHING-1")
    index = len(judged.analysis.frames) - 2
    frame, difference = judged.analysis.frames[index], judged.pictures.difference(index)
    assert set(np.unique(difference.kinds)) - {Wrong.NOTHING} == {Wrong.MISSING}
    assert frame.reference_match.pose == frame.due_match.pose


@pytest.mark.parametrize("fault", ["other_scene", "no_actors", "scrambled"])
def test_the_reference_plays_on_beside_a_run_that_is_wrong(demo_bank, fault):
    judged = judgement_of(demo_bank, dumps_of("FISHING-1", LOOK, fault), "FISHING-1")
    wrong = [frame for frame in judged.analysis.frames if frame.state == "mismatch"]
    assert len({frame.reference_match.frame_number for frame in wrong}) > 0.7 * len(wrong)
    if fault == "other_scene":
        opening = judged.analysis.frames[opening_index(judged.analysis)]
        assert opening.frame_number == judged.analysis.summary.findings[0].best_frame
        assert opening.best_global_match.scene == "FISHING-2"


def test_not_checked_names_a_moved_stage_and_unreadable_dumps_with_the_next_step(demo_bank, tmp_path):
    write_run(tmp_path, "FISHING-1", replace(LOOK, offset=(70, 0)))
    (tmp_path / "frames/frame_00240.png").write_bytes(b"cut")
    said = dict(unchecked_items(judge_run(load_run(tmp_path), demo_bank).analysis.summary))
    assert said["dumps that can't be read (frame 240)"] == "Capture the run again."
    assert any("moved stage" in phrase and advice for phrase, advice in said.items())


@pytest.mark.parametrize(
    ("look", "box"),
    [(replace(LOOK, backdrop=1), Box(200, 8, 48, 16)), (replace(LOOK, night=True), Box(10, 200, 90, 30))],
)
def test_an_ignored_box_is_ignored_on_any_backdrop(demo_bank, look, box):
    def with_clock(picture):
        picture[box.slices] = (
            np.random.default_rng(int(picture.sum())).integers(0, 2, (box.height, box.width)) * 0xFF00FF
        )
        return picture

    healthy = dumps_of("FISHING-1", look)
    clean, clocked = (
        judge(demo_bank, own, "FISHING-1", ignore=(box,))
        for own in (healthy, changed(healthy, with_clock, look.lead_in // 2))
    )
    assert (clocked.reason, clocked.segments, clocked.findings) == (clean.reason, clean.segments, ())


def test_renamed_runs_are_paired_with_the_baselines_by_what_they_show(tmp_path):
    night = {"variations": (Allowed("backdrop", "night", "the backdrop shows night"),)}
    write_batch_report(
        assess_batch([entry_of("frozen", run="a", **night), entry_of(run="b")], [], [], None), tmp_path
    )
    for day_name, night_name in ("xy", "ab"):
        now = [entry_of("frozen", run=day_name), entry_of(run=night_name, **night)]
        rows = assess_batch(now, [], [], read_baseline(tmp_path)).rows
        assert {row.entry.name: row.change for row in rows} == {day_name: "newly_broken", night_name: "fixed"}
