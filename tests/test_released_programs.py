"""Programs as a user of the release would write them. Change the code to suit them, never the reverse."""

import json
from dataclasses import replace

import numpy as np
import pytest
from analyze.captures import load_run
from analyze.dumps import read_footage
from analyze.findings import conclude
from analyze.following import try_take
from analyze.frames import frame_results
from analyze.reference import reference_of
from analyze.retrieval import Retriever
from analyze.trial import Trial
from commands import analyze, refbank
from released import RELEASE, project, surface

from analyze.approve import Request as ApprovalRequest
from analyze.approve import plan_approval
from analyze.judge import Judgement, Options, judge_run
from analyze.lookup import find_picture
from analyze.model import Analysis, Finding, FrameResult, Summary, Wrong
from analyze.reports.run import write_run_report
from analyze.runner import Request, analyze_runs
from refbank.bank.reader import open_bank
from refbank.building.build import BuildRequest, build_bank
from refbank.demo import write_references
from refbank.errors import RefbankError
from refbank.pictures import read_picture
from refbank.pixels import Box
from refbank.progress import Reporter

FIRST_HOLE = 312


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return project.draw_runs(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    write_references(references := tmp_path_factory.mktemp("references"), (*project.SCENES, "REST-1"))
    return build_bank(BuildRequest(references, None, "demo-island", "builtin")).bank


def test_a_program_reads_the_judgement_of_a_healthy_run(bank, runs):
    judged = judge_run(load_run(runs / "healthy"), bank)
    summary, frames, trial = judged.analysis.summary, judged.analysis.frames, judged.trial
    assert (summary.verdict, summary.scene, summary.findings) == ("validated", "FISHING-1", ())
    assert isinstance(trial, Trial) and isinstance(judged.retriever, Retriever)
    assert trial.scene == "FISHING-1" and trial.coverage > 0.9 and not trial.blamed
    assert [reading.number for reading in trial.readings] == [frame.frame_number for frame in frames]
    assert {reading.state for reading in trial.in_scene} == {"match"}

    middle = len(frames) // 2
    vector = judged.vector_of(middle)
    assert vector.shape == (bank.index.dimensions,) and judged.vector_of(0) is None
    assert np.array_equal(vector, judged.retriever.vector(trial.readings[middle].shot))
    assert bank.take_of(bank.nearest(vector[None], 1)[0][0][0]).scene == "FISHING-1"
    assert Judgement(judged.analysis, judged.pictures, trial, judged.retriever).trial is trial


def test_a_program_draws_what_is_wrong(bank, runs):
    judged = judge_run(load_run(runs / "hole"), bank, Options("fishing 1"), Reporter())
    summary, pictures = judged.analysis.summary, judged.pictures
    assert (summary.dominant_failure_mode, summary.first_bad_frame) == ("content_missing", FIRST_HOLE)
    index, frame = next(pair for pair in enumerate(judged.analysis.frames) if pair[1].state == "mismatch")
    assert frame.frame_number == judged.trial.blamed[0].number == FIRST_HOLE
    assert np.array_equal(pictures.dump(index), read_picture(pictures.path(index)))
    assert pictures.reference(index, frame.reference_match)[0].sprite.box.width == 320
    assert (pictures.difference(index).kinds == Wrong.MISSING).sum() == summary.findings[0].pixels == 49


@pytest.mark.parametrize(("name", "mode"), [("night", "none"), ("hole", "content_missing")])
def test_a_program_takes_the_steps_of_the_judge_itself(bank, runs, name, mode):
    run, allowed = load_run(runs / name), Options().allowed(bank)
    footage = read_footage(run.dumps, bank.profile, 1, Reporter())
    trial = try_take(footage, reference_of(bank, bank.scenes["FISHING-1"][0]), allowed)
    outcome = conclude(trial, allowed, run.record)
    assert (outcome.mode, outcome.first_bad_frame) == (mode, None if mode == "none" else FIRST_HOLE)
    assert len(frame_results(outcome.trial, Retriever(trial.examiner), None)) == len(run.dumps)


def test_a_program_analyzes_a_run(bank, runs, tmp_path):
    done = analyze_runs(Request(runs / "hole", tmp_path, junit=tmp_path / "junit.xml"), bank)
    assert not done.is_batch and done.batch.exit_status == 1
    assert done.batch.rows[0].entry.summary.first_bad_frame == FIRST_HOLE
    assert done.page == tmp_path / "vision-review.html" and done.page.is_file()
    assert "<failure" in (tmp_path / "junit.xml").read_text()


def test_a_program_plans_an_approval(bank, runs):
    plan = plan_approval(ApprovalRequest(runs / "night", name="dusk"), bank, Reporter())
    assert (plan.place.scene, plan.place.variant, plan.done_before) == ("FISHING-1", "dusk", False)
    assert plan.excerpt.dumps[0].file.number == 96 and not plan.place.folder.exists()
    assert plan.excerpt.picture(plan.excerpt.dumps[0]).shape == (240, 320)


def test_a_program_finds_a_picture(bank):
    picture = read_picture(bank.references / "PLAY-2" / "frames" / "frame_00020.png")
    best = find_picture(bank, picture, 2)[0]
    assert best.scene == "PLAY-2" and best.confidence > 0.9


def test_a_program_catches_refbanks_errors(bank, runs, tmp_path):
    with pytest.raises(RefbankError):
        open_bank(tmp_path)
    with pytest.raises(RefbankError):
        judge_run(load_run(runs / "healthy"), bank, Options(expected_scene="SWIMMING-9"))


class OwnPictures:
    """All that the release asked of a RunPictures."""

    def __init__(self, paths):
        self.paths = paths

    def path(self, index):
        return self.paths[index]

    def key(self, index):
        return str(index)

    def dump(self, index):
        return read_picture(self.paths[index])

    def reference(self, index, match):
        return []

    def difference(self, index):
        return None


def test_a_program_reports_an_analysis_of_its_own(runs, tmp_path):
    paths, box = sorted((runs / "hole" / "frames").iterdir())[-2:], Box(10, 20, 7, 7)
    verdict = ("visually_close_semantically_wrong", "content_missing", "A hole.")
    summary = Summary("mine", "FISHING-1", "FISHING", *verdict, 1, 2, 0.5, "FISHING-1", 1.0, 1.0, 0.0, 0.0)
    summary = replace(summary, findings=(Finding("content_missing", 1, 1, box, 49, "A hole."),))
    frames = (
        FrameResult(paths[0].name, 0, "match"),
        FrameResult(paths[1].name, 1, "mismatch", mismatch_box=box),
    )
    entry = write_run_report(Analysis(summary, frames), OwnPictures(paths), tmp_path)
    written = json.loads((tmp_path / "vision-summary.json").read_text())
    assert entry.summary.run == written["run"] == "mine"
    assert written["findings"][0]["box"] == {"x": 10, "y": 20, "width": 7, "height": 7}
    assert (tmp_path / "vision-review.html").is_file()


@pytest.mark.parametrize(
    ("name", "flags", "status"),
    [
        ("healthy", (), 0),
        ("hole", (), 1),
        ("night", ("--strict",), 1),
        ("healthy", ("--expected-scene", "PLAY-2"), 1),
        ("absent", (), 2),
        ("healthy", ("--no-such-flag",), 2),
        ("short", (), 3),
    ],
)
def test_a_script_reads_the_exit_status(bank, runs, tmp_path, name, flags, status):
    assert analyze(runs / name, bank.references, "--out", tmp_path, *flags).exit_code == status


def test_a_script_is_told_of_a_missing_bank(tmp_path):
    assert refbank("check", "--bank", tmp_path).exit_code == 2


def test_a_script_finds_every_json_key(runs, tmp_path):
    outputs = project.json_outputs(project.unpack(tmp_path), runs, tmp_path / "out")
    for name, keys in json.loads((RELEASE / "keys.json").read_text()).items():
        assert sorted(set(keys) - surface.key_paths(outputs[name])) == [], name
    assert json.loads((tmp_path / "out" / "vision-batch.json").read_text()) == outputs["batch"]
    assert outputs["batch"]["exit_status"] == 1
