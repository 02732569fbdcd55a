"""A bank and a lesson that b34dd64 stored still count."""

import shutil
from dataclasses import replace

import pytest
from commands import analyze, build, contents, redraw, refbank
from released import LESSON

from refbank.demo import SCENES, write_run

LOOK = SCENES["VISITOR-1"].look


def with_speck(picture):
    picture[225:228, 20:23] = 0xF800F8
    return picture


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    write_run(folder / "day", "VISITOR-1", LOOK)
    write_run(folder / "night", "VISITOR-1", replace(LOOK, night=True))  # the lesson's own run
    write_run(folder / "hole", "VISITOR-1", replace(LOOK, interval=24, night=True), "hole")
    write_run(folder / "speck", "VISITOR-1", replace(LOOK, night=True, lead_in=0))
    redraw(folder / "speck", with_speck)
    return folder


@pytest.fixture
def references(tmp_path):
    shutil.unpack_archive(LESSON, tmp_path)
    return tmp_path / "regtest-references"


def summary(run, references):
    return analyze(run, references, "--out", references.parent / "out").summary


def test_the_bank_judges_without_its_references(references, runs, tmp_path):
    (tmp_path / "ci").mkdir()
    bank = (references / ".refbank").rename(tmp_path / "ci" / "bank")
    shutil.rmtree(references)
    assert analyze(runs / "day", references, "--bank", bank, "--out", tmp_path / "out").exit_code in (0, 3)
    assert analyze(runs / "hole", references, "--bank", bank, "--out", tmp_path / "out").exit_code == 1


def assert_the_lesson_counts(references, runs):
    """It lacks what lies behind the waves, so that may be new. Its backdrop is not, and shows damage."""
    night = summary(runs / "night", references)
    assert night["dominant_failure_mode"] in ("none", "new_content")
    assert {thing["kind"] for thing in night["new"]} <= {"revealed", "outside"}
    assert summary(runs / "speck", references)["dominant_failure_mode"] == "content_extra"


def test_the_bank_judges_without_a_rebuild_and_stays_unchanged(references, runs):
    before = contents(references, skip=())
    assert summary(runs / "day", references)["verdict"] == "validated"
    assert summary(runs / "hole", references)["dominant_failure_mode"] == "content_missing"
    assert_the_lesson_counts(references, runs)
    assert contents(references, skip=()) == before


def test_the_lesson_counts_in_a_new_bank(references, runs):
    assert build(references).exit_code == 0
    assert_the_lesson_counts(references, runs)
    shutil.rmtree(references / "refbank-scenery")
    assert build(references).exit_code == 0
    assert "backdrop" in {thing["kind"] for thing in summary(runs / "night", references)["new"]}


def test_the_bank_learns_more_and_the_lesson_stays(references, tmp_path):
    lesson = contents(references / "refbank-scenery")
    write_run(run := tmp_path / "low-tide", "VISITOR-1", replace(LOOK, interval=24, low_tide=True))
    assert refbank("learn", run, "--yes", "--bank", references / ".refbank").exit_code == 0
    assert summary(run, references)["verdict"] == "validated"
    assert contents(references / "refbank-scenery") == lesson
