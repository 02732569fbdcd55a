"""Shards, merged, give the report of one machine. Anything less is never green."""

import json
import re
import shutil

import pytest
from commands import analyze, contents, refbank
from output_schemas import read_valid

pytest_plugins = ["builds"]


@pytest.fixture(scope="module")
def green_shards(quick_runs, quick_world, tmp_path_factory):
    """Two healthy runs in three shards, so that the last is empty."""
    folder = tmp_path_factory.mktemp("shards")
    for kind in ("good", "play"):
        shutil.copytree(quick_runs / kind, folder / "runs" / kind)
    for n in (1, 2, 3):
        assert (
            analyze(folder / "runs", quick_world, "--shard", f"{n}/3", "--out", folder / str(n)).exit_code
            == 0
        )
    return folder


@pytest.fixture
def shards(green_shards, tmp_path):
    return [shutil.copytree(green_shards / name, tmp_path / name) for name in "123"]


def test_the_merged_report_is_that_of_one_machine(capture, quick_world, tmp_path):
    analyze(capture(w="good", x="hole", y="play"), quick_world, "--out", tmp_path / "before")
    runs = capture("abc", a="hole", b="crashed", c="good", d="play")

    def flags(name):
        return (
            "--out",
            tmp_path / name,
            "--junit",
            tmp_path / f"{name}.xml",
            "--history",
            tmp_path / f"{name}-past",
        )

    common = ("--baseline", tmp_path / "before", "--require-all")
    whole = analyze(runs, quick_world, *common, *flags("whole"))
    parts = [tmp_path / f"shard-{n}" for n in (1, 2, 3)]
    for n, part in enumerate(parts, 1):
        analyze(runs, quick_world, *common, "--shard", f"{n}/3", "--out", part)
    assert [len(read_valid(part / "vision-batch.json")["runs"]) for part in parts] == [2, 1, 1]
    shutil.rmtree(runs)

    merged = refbank("merge", *reversed(parts), *flags("merged"), "--json")

    assert (merged.exit_code, json.loads(merged.stdout)) == (1, whole.summary)
    assert contents(tmp_path / "merged") == contents(tmp_path / "whole", skip=["receipt.json"])
    one, other = (
        re.sub(r'time="[\d.]+"', "", (tmp_path / f"{n}.xml").read_text()) for n in ("whole", "merged")
    )
    assert one == other
    assert (
        contents(tmp_path / "merged-past/vision-assets")
        == contents(tmp_path / "whole-past/vision-assets")
        != {}
    )


LOSSES = {
    "never uploaded": shutil.rmtree,
    "ended with an error": lambda shard: (shard / "vision-batch.json").unlink(),
    "cut off": lambda shard: (shard / "vision-batch.json").write_text('{"format_version": 1, "exit_'),
    "without a run's page": lambda shard: (shard / "play/vision-review.html").unlink(),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_missing_shard_is_never_green(shards, tmp_path, loss):
    out, junit = tmp_path / "out", tmp_path / "junit.xml"
    assert refbank("merge", *shards, "--out", out).exit_code == 3  # two of the four scenes have no run
    assert refbank("merge", *shards, "--out", out, "--partial").exit_code == 0
    LOSSES[loss](shards[1])
    result = refbank("merge", *shards, "--out", out, "--junit", junit, "--partial")
    assert (result.exit_code, read_valid(out / "vision-batch.json")["counts"]["unusable"]) == (3, 1)
    assert "<error" in junit.read_text() and not (out / "play").exists()


def test_a_shard_that_is_not_named_is_missing_even_if_it_had_no_runs(shards, tmp_path):
    result = refbank("merge", *shards[:2], "--out", tmp_path / "out", "--partial")
    assert (result.exit_code, "shard 3 of 3: Its report is missing" in result.stdout) == (3, True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--shard", "3/4"), "not shards of one split"),
        (("--shard", "3/3", "--strict"), "different references, profiles, options"),
        (("--shard", "2/3"), "both shard 2 of 3"),
    ],
)
def test_shards_that_do_not_belong_together_are_refused(
    green_shards, shards, quick_world, tmp_path, flags, words
):
    assert refbank("merge", *shards, "--out", tmp_path / "out", "--partial").exit_code == 0
    analyze(green_shards / "runs", quick_world, "--out", shards[2], *flags)
    result = refbank("merge", *shards, "--out", tmp_path / "out")
    assert (result.exit_code, words in result.stderr) == (2, True)
    assert list(contents(tmp_path / "out", skip=[".vision-baseline.json"])) == ["vision-summary.md"]


def test_a_shard_of_another_build_is_refused(shards, capture, quick_world, tmp_path):
    analyze(capture("later", good="good", play="play"), quick_world, "--shard", "3/3", "--out", shards[2])
    assert "different captures" in refbank("merge", *shards, "--out", tmp_path / "out").stderr


def test_a_shard_is_never_merged_into(shards):
    before = contents(shards[0])
    for flags in ((), ("--no-such-flag",)):
        assert refbank("merge", *shards, "--out", shards[0], *flags).exit_code == 2
    assert contents(shards[0]) == before


def test_jobs_that_each_captured_their_own_scenes_merge_too(capture, quick_world, tmp_path):
    parts = [tmp_path / "one", tmp_path / "two"]
    analyze(capture(a="good", b="good"), quick_world, "--out", parts[0], "--partial")
    analyze(capture(c="play", d="play"), quick_world, "--out", parts[1], "--partial")
    result = refbank("merge", *parts, "--out", tmp_path / "out")
    assert (result.exit_code, "4 of 4 runs validated; 2 of 4 scenes" in result.stdout) == (3, True)


def test_jobs_that_captured_different_builds_are_not_one_build(capture, quick_world, tmp_path):
    parts = [tmp_path / "abc123", tmp_path / "def456"]
    for part in parts:
        analyze(capture(part.name, **{part.name: "good"}), quick_world, "--out", part)
    result = refbank("merge", *parts, "--out", tmp_path / "out", "--partial")
    assert (result.exit_code, "2 builds: abc123, def456" in result.stdout) == (3, True)


@pytest.mark.parametrize(
    "flags", ["--shard 0/2", "--shard 3/2", "--shard 2", "--shard 1/2 --history past", "--build b"]
)
def test_bad_flags_are_refused(green_shards, quick_world, tmp_path, flags):
    result = analyze(green_shards / "runs", quick_world, "--out", tmp_path, *flags.split())
    assert (result.exit_code, "Usage:" in result.stderr) == (2, True)
