"""A verdict is reused only if nothing that it came from has changed."""

import json
import os
import shutil

import pytest
from arcade import frames_of
from commands import analyze, build, contents, copy_of
from standins import FakeExplainer
from worlds import write_frames

from analyze.batch import jobs, reuse

pytest_plugins = ["builds"]


@pytest.fixture
def world(quick_world, tmp_path):
    return copy_of(quick_world, tmp_path)


@pytest.fixture
def judged(monkeypatch):
    """The names of the runs that the judge has seen."""
    names, judge = [], jobs.judge
    monkeypatch.setattr(jobs, "judge", lambda run, *rest: names.append(run.name) or judge(run, *rest))
    return names


@pytest.fixture
def again(world, tmp_path, judged):
    def run(*args):
        judged.clear()
        run.result = analyze(tmp_path / "runs", world, "--out", tmp_path / "out", *args)
        assert run.result.summary, run.result.stderr
        return sorted(judged)

    return run


def test_only_changed_runs_are_judged_and_the_report_is_that_of_a_fresh_analysis(
    again, capture, world, tmp_path
):
    capture(a="good", b="hole", c="play")
    assert again() == ["a", "b", "c"]
    runs = capture(a="frozen", b="hole", c="play")
    assert again("--jobs", 2) == ["a"] and "Keeping the verdicts on 2 of 3 runs" in again.result.stderr
    analyze(runs, world, "--out", tmp_path / "fresh")
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")


def test_any_change_to_a_run_or_its_report_has_it_judged_again(again, capture, tmp_path):
    runs, out = capture(a="good", b="crashed"), tmp_path / "out/a"
    dumps = sorted((runs / "a/frames").iterdir())

    def flip_a_bit():
        before, data = dumps[-1].stat(), dumps[-1].read_bytes()
        dumps[-1].write_bytes(data[:-20] + bytes([data[-20] ^ 1]) + data[-19:])
        os.utime(dumps[-1], ns=(before.st_atime_ns, before.st_mtime_ns))

    assert (again(), again()) == (["a"], [])
    for change in (
        flip_a_bit,
        dumps[3].unlink,
        lambda: dumps[4].rename(dumps[3]),
        lambda: (runs / "a/result.json").write_text(
            json.dumps({"scene": "FISHING-1", "outcome": {"exit_code": 9}})
        ),
        (out / "vision-review.html").unlink,
        lambda: next((out / "vision-assets").glob("tiles-*")).unlink(),
        lambda: (out / "vision-summary.json").write_text((out / "vision-summary.json").read_text() + " "),
        lambda: (out / "vision-assets/receipt.json").write_text("[]"),
    ):
        change()
        assert (again(), again()) == (["a"], [])


def test_another_option_bank_or_release_has_a_run_judged_again(again, capture, world, monkeypatch):
    capture(a="good", b="crashed")
    flags = []
    for more in ("", "--strict", "--allow props", "--ignore 0,0,4,4", "--tolerance 3", "--lockstep"):
        flags += more.split()
        assert again(*flags) == ["a"], more
    assert again(*flags, "--require-all", "--jobs", 1) == []
    write_frames(world / "PLAY-2", frames_of("LEVEL-9"))
    build(world)
    assert again(*flags) == ["a"]
    monkeypatch.setattr(reuse, "_release", lambda: "the next")
    assert again(*flags) == ["a"]


def test_a_verdict_on_dumps_that_changed_meanwhile_is_not_reused(again, capture, quick_runs, monkeypatch):
    runs, judge = capture(a="hole", b="crashed"), jobs.judge

    def overtaken(*args):
        shutil.copytree(quick_runs / "good/frames", runs / "a/frames", dirs_exist_ok=True)
        return judge(*args)

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "judge", overtaken)
        again()
    assert again.result.summary["counts"]["validated"] == 1
    capture(a="hole", b="crashed")
    assert again() == ["a"] and again.result.exit_code == 1


def test_captions_are_reused_with_their_report(again, capture, monkeypatch):
    monkeypatch.setattr(
        "refbank.models.explainers.open_explainer", lambda _: FakeExplainer("A man is fishing.")
    )
    capture(a="hole", b="crashed")
    again("--explain")
    assert again("--explain") == [] and again.result.summary["runs"][0]["summary"]["explanations"]
    assert again() == ["a"] and not again.result.summary["runs"][0]["summary"]["explanations"]


def test_a_captioned_page_has_its_links_while_the_next_is_captioned(again, capture, monkeypatch, tmp_path):
    pages = []

    def say(_):
        pages.append((tmp_path / "out" / "a" / "vision-review.html").read_text())
        return "A man is whistling."

    monkeypatch.setattr("refbank.models.explainers.open_explainer", lambda _: FakeExplainer(say))
    capture(a="hole", b="hole")
    again("--explain")
    assert "A man is whistling." in pages[-1]
    assert all('href="../index.html"' in page for page in pages)
