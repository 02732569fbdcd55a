"""No report says that all is well unless this build was judged, and was."""

import json
import os
import shutil
import signal
import sys
from xml.etree import ElementTree

import pytest
from commands import analyze, build, contents, copy_of, finish, killed_at, start
from output_schemas import read_valid
from standins import FakeExplainer

import refbank
from analyze.batch import jobs
from analyze.reports.pins import pins_of
from analyze.reports.stored import summary_from
from refbank.imaging.pictures import encode_png, read_picture
from refbank.runtime.errors import RefbankError

pytest_plugins = ["builds"]


@pytest.fixture
def world(quick_world, tmp_path):
    return copy_of(quick_world, tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def judge(quick_world, out):
    def run(runs, *args, world=quick_world):
        return analyze(runs, world, "--out", out, "--junit", out.parent / "junit.xml", "--partial", *args)

    return run


def with_profile(world, head="", tail=""):
    profile = world.parent / "mine.toml"
    profile.write_text(f"{head}\n{tail}")
    result = build(world, "--profile", profile)
    assert result.exit_code == 0, result.stderr
    return result


def assert_no_verdict(out, why):
    assert not (out / "vision-batch.json").exists() and not (out / "index.html").exists()
    assert "no verdict" in (text := (out / "vision-summary.md").read_text()) and why in text
    (case,) = ElementTree.parse(out.parent / "junit.xml").iter("testcase")
    assert why in case.find("error").get("message")


def test_exit_status_2_takes_back_every_report_and_keeps_the_baseline(judge, capture, out, tmp_path):
    runs = capture(a="good", b="play")
    for flags, why in [
        (("--bank", tmp_path / "none"), "There is no bank"),
        (("--baseline", tmp_path / "none"), "holds no"),
    ]:
        assert judge(runs).exit_code == 0
        assert judge(runs, *flags).exit_code == 2
        assert_no_verdict(out, why)
        assert not list(out.rglob("vision-review.html"))
    shutil.rmtree(runs)
    assert judge(runs).exit_code == 2
    batch = judge(capture(a="hole", b="play"), "--baseline", out).summary
    assert [run["change"] for run in batch["runs"]] == ["newly_broken", "unchanged"]
    assert not list(out.glob(".*"))


def test_a_refused_command_line_takes_back_the_verdict(judge, capture, out):
    runs = capture(a="good", b="play")
    for flags, why in [(("--tolerance", 999), "999"), (("--tolrance", 9), "No such option")]:
        assert judge(runs).exit_code == 0
        assert judge(runs, *flags).exit_code == 2
        assert_no_verdict(out, why)


def test_a_single_run_that_is_refused_loses_its_report_and_is_still_the_baseline(judge, capture, out):
    assert judge(capture(a="good") / "a").exit_code == 0
    assert judge(capture(a="crashed") / "a", "--baseline", out).exit_code == 2
    assert_no_verdict(out, "has no frame dumps")
    assert not (out / "vision-summary.json").exists() and not (out / "vision-review.html").exists()
    assert "newly broken" in judge(capture(a="hole") / "a", "--baseline", out).stderr


def test_a_killed_analysis_leaves_nothing_of_the_last_build(judge, capture, quick_world, out):
    assert judge(capture(a="good", b="good")).exit_code == 0
    flags = ("--bank", quick_world / ".refbank", "--out", out, "--junit", out.parent / "junit.xml")
    killed = start(
        "analyze-run", capture(a="hole", b="hole"), *flags, prelude=killed_at("vision-review.html")
    )
    assert finish(killed).returncode == -signal.SIGKILL
    assert_no_verdict(out, "has not finished")
    assert not list(out.rglob("vision-summary.json"))


def test_the_users_files_outlive_an_error(judge, capture, out, tmp_path):
    out.mkdir()
    for path in (
        out / "index.html",
        out / "vision-summary.md",
        out / "vision-batch.json",
        tmp_path / "junit.xml",
    ):
        path.write_text("mine")
    runs = capture(a="good", b="good")
    before = contents(tmp_path)
    assert judge(runs).exit_code == 2
    assert contents(tmp_path) == before


def test_a_run_that_left_the_batch_loses_its_report_and_nothing_else_does(judge, capture, quick_world, out):
    judge(runs := capture(a="good", b="good", c="good", d="good"))
    analyze(runs / "a", quick_world, "--out", out / "kept")
    (out / "c/notes.txt").write_text("mine")
    judge(capture(a="good", d="crashed"))
    assert sorted(path.parent.name for path in out.rglob("vision-summary.json")) == ["a", "kept"]
    assert not (out / "b").exists() and list(contents(out / "c")) == ["notes.txt"]


def test_among_the_captures_an_emptied_run_is_unusable_and_a_departed_ones_report_is_no_run(
    capture, quick_world
):
    runs = capture(**{"a": "good", "play-1": "play", "night/c": "good", "night/fishing-1": "good"})
    assert analyze(runs, quick_world, "--partial").exit_code == 0
    for gone in ("play-1/frames", "night/fishing-1"):
        shutil.rmtree(runs / gone)
    (runs / "play-1/result.json").unlink()
    for _ in range(2):
        verdicts = {run["run"]: run["verdict"] for run in analyze(runs, quick_world).summary["runs"]}
        assert verdicts == {"play-1": "unusable", "a": "validated", "c": "validated"}


def test_scenes_without_a_run_are_in_the_headline_and_count_unless_partial(judge, capture, quick_world, out):
    result = judge(runs := capture(a="good", b="play"))
    assert result.exit_code == 0
    for text in (result.stderr, (out / "vision-summary.md").read_text(), (out / "index.html").read_text()):
        assert "2 of 2 runs validated; 2 of 4 scenes captured" in text and "✅" not in text
    result = analyze(runs, quick_world, "--out", out, "--junit", out.parent / "junit.xml")
    assert result.exit_code == read_valid(out / "vision-batch.json")["exit_status"] == 3
    assert "--partial" in result.stderr and "--partial" in (out / "vision-summary.md").read_text()
    assert ElementTree.parse(out.parent / "junit.xml").getroot().get("errors") == "2"
    assert analyze(runs / "a", quick_world, "--out", out).exit_code == 0
    alone = judge(runs / "a", "--require-all")
    assert alone.exit_code == 3 and "Not run (3 scenes)" in alone.stderr


def test_a_run_that_names_no_scene_is_not_judged_by_whatever_it_plays(judge, capture):
    runs = capture(**{"fishing-1": "good", "fishng-2": "good"})
    for result in runs.glob("*/result.json"):
        result.unlink()
    result = judge(runs)
    worst = result.summary["runs"][0]
    assert (result.exit_code, worst["run"], worst["verdict"]) == (3, "fishng-2", "unusable")
    assert "nearest name is FISHING-2" in worst["reason"]
    assert judge(runs, "--any-scene").exit_code == judge(runs / "fishng-2").exit_code == 0


def test_runs_of_two_builds_prove_neither(judge, capture, out):
    runs = capture("abc123", a="good", b="play")
    assert judge(runs).exit_code == 0
    (left := runs / "b/result.json").write_text(left.read_text().replace("abc123", "def456"))
    result = judge(runs)
    assert (result.exit_code, read_valid(out / "vision-batch.json")["builds"]) == (3, ["abc123", "def456"])
    reports = (out / "index.html", out / "vision-summary.md", out.parent / "junit.xml")
    for text in (result.stderr, *(path.read_text() for path in reports)):
        assert "2 builds: abc123, def456" in text


@pytest.mark.parametrize("ending", [{"exit_code": 139}, {"timed_out": True}, {"has_fatal_error": True}])
def test_how_a_run_ended_may_stand_at_the_top_of_its_record(judge, capture, ending):
    run = capture(a="good") / "a"
    (run / "result.json").write_text(json.dumps({"scene": "FISHING-1", "outcome": {"exit_code": 0}} | ending))
    result = judge(run)
    assert (result.exit_code, result.summary["dominant_failure_mode"]) == (3, "ended_early")


def test_the_references_are_no_capture(world, tmp_path):
    (tmp_path / "link").symlink_to(world / "PLAY-1")
    before = contents(world)
    for given in (world, world / "PLAY-1", world.parent, tmp_path / "link"):
        result = analyze(given, world)
        assert (result.exit_code, "the bank's own references" in result.stderr) == (2, True)
    with pytest.raises(RefbankError, match="own references"):
        refbank.judge(world / "PLAY-1", world / ".refbank")
    assert contents(world) == before


def test_a_known_failure_is_not_excused_when_it_crashes_or_is_bisected(judge, capture, world):
    with_profile(world, 'known_failures = ["FISHING-1"]')
    runs = capture(known="hole", dumpless="crashed", crashed="hole", short="good")
    (runs / "crashed/result.json").write_text(json.dumps({"scene": "FISHING-1", "exit_code": 139}))
    for dump in sorted((runs / "short/frames").iterdir())[-6:]:
        dump.unlink()
    for _ in ("judged", "reused"):
        batch = judge(runs, world=world).summary
        assert [run["run"] for run in batch["runs"] if run["known_failure"]] == ["known"]
    assert [judge(runs / "known", *flags, world=world).exit_code for flags in ((), ("--bisect",))] == [0, 1]


def test_settings_for_a_scene_that_is_not_there_stop_the_build(world):
    patterns = (
        '[[per_scene]]\nscenes = ["fishing-*"]\nlockstep = true\n[[ignore]]\nscenes = ["P*"]\nframes = [1, 2]'
    )
    assert "Warning" not in with_profile(world, tail=patterns).stderr
    (profile := world.parent / "mine.toml").write_text(profile.read_text().replace("fishing-*", "PLY-1"))
    result = build(world)
    assert (result.exit_code, '"PLY-1", which fits no scene. The nearest is PLAY-1' in result.stderr) == (
        2,
        True,
    )


def test_a_profile_that_is_gone_gets_a_notice(judge, capture, world):
    with_profile(world)
    (world.parent / "mine.toml").unlink()
    result = judge(capture(a="good") / "a", world=world)
    assert (result.exit_code, f"No profile {world.parent / 'mine.toml'}" in result.stderr) == (0, True)


def test_report_folders_have_names_that_any_system_takes(judge, capture, out):
    assert judge(capture(**{'a:"<>|*?': "good", "aux": "play", "b.": "play"})).exit_code == 0
    assert sorted(path.name for path in out.iterdir() if path.is_dir()) == ["a_______", "aux_", "b_"]


def test_a_scene_that_now_crashes_is_newly_broken(judge, capture, out):
    judge(capture(a="good", b="play", c="play"))
    runs = capture(renamed="crashed", c="play")
    (runs / "b").mkdir()
    (runs / "b/crash.log").write_text("bus error")
    (runs / "loop").symlink_to("loop")
    batch = judge(runs, "--baseline", out).summary
    changes = {run["run"]: (run["scene"], run["change"]) for run in batch["runs"] if not run["summary"]}
    assert changes == {"renamed": ("FISHING-1", "newly_broken"), "b": (None, "newly_broken")}


def test_what_is_skipped_is_named_in_every_report(judge, capture, out):
    runs = capture(a="good", b="good")
    for attempt in ("20260101-000000", "20260102-000000"):
        shutil.copytree(runs / "a/frames", runs / "b" / attempt / "frames")
    shutil.rmtree(runs / "b/frames")
    result = judge(runs)
    assert [own["path"] for own in read_valid(out / "vision-batch.json")["skipped"]] == ["b/20260101-000000"]
    for path in (out / "index.html", out / "vision-summary.md", out.parent / "junit.xml"):
        assert "b/20260101-000000" in path.read_text()
    assert "Skipped: b/20260101-000000: " in result.stderr
    assert "Skipped 20260101-000000: " in judge(runs / "b").summary["notes"][-1]


def test_reports_and_a_history_among_the_captures_are_no_runs(capture, quick_world):
    runs = capture("abc", a="good", b="play")
    flags = ("--out", runs / "report", "--history", runs / "past", "--junit", runs / "report/junit.xml")
    first, again = (analyze(runs, quick_world, *flags, "--partial").summary for _ in range(2))
    assert first == again and (first["exit_status"], len(first["runs"]), first["skipped"]) == (0, 2, [])


def test_a_pin_excuses_its_fault_alone_and_idle_entries_get_a_warning(judge, capture, world, out):
    summary = summary_from(judge(capture(a="hole") / "a").summary, out)
    tables = [
        "[[pinned_failures]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        for table in (
            pin.model_dump(exclude_defaults=True) | {"scene": "fishing 1"} for pin in pins_of(summary)
        )
    ]
    built = with_profile(world, 'known_failures = ["FISHING-1", "FISHNG-2"]', "".join(tables))
    result = judge(capture(a="hole", b="play"), world=world)
    assert result.exit_code == 0
    for text in (built.stderr, result.stderr, result.summary["warnings"][0]):
        assert 'known_failures has "FISHNG-2", which names no scene' in text
    for kind, status in (("frozen", 1), ("crashed", 3)):
        result = judge(capture(a="hole", b=kind), world=world)
        assert (result.exit_code, "not the pinned failure" in result.stderr) == (status, True)
    # The finding begins as it did, and only its last dump has more to it.
    last = sorted((capture(a="hole") / "a/frames").iterdir())[-1]
    picture = read_picture(last)
    picture[20:28, 20:28] = 0xF800F8
    last.write_bytes(encode_png(picture))
    assert judge(last.parent.parent, world=world).exit_code == 1


def test_an_internal_error_is_neither_a_regression_nor_excused(judge, capture, world, monkeypatch):
    with_profile(world, 'known_failures = ["FISHING-1"]')
    monkeypatch.setattr(jobs, "judge", lambda *_: 1 / 0)
    result = judge(runs := capture(a="good", b="good"), world=world)
    assert (result.exit_code, "refbank failed on this run" in result.stderr) == (3, True)
    assert judge(runs / "a", world=world).exit_code == 2


def test_a_worker_that_is_killed_loses_only_its_run(capture, quick_world, out):
    runs = capture(**{f"run-{n}": "good" for n in range(8)})  # enough for two processes
    flags = ("--bank", quick_world / ".refbank", "--out", out, "--jobs", "2", "--no-explain", "--json")
    # Every Python process imports sitecustomize, however it is started.
    (runs.parent / "sitecustomize.py").write_text(killed_at("run-5/vision-review.html"))
    path = os.pathsep.join([str(runs.parent), *sys.path])
    done = finish(start("analyze-run", runs, *flags, env=os.environ | {"PYTHONPATH": path}))
    batch = json.loads(done.stdout)
    assert (done.returncode, batch["counts"]["validated"]) == (3, 7)
    assert batch["runs"][0]["run"] == "run-5" and "was killed" in batch["runs"][0]["reason"]


def test_a_reader_that_goes_away_is_no_regression(capture, quick_world):
    reading, writing = os.pipe()
    os.close(reading)
    flags = ("--bank", quick_world / ".refbank", "--no-explain")
    done = finish(start("analyze-run", capture(a="good") / "a", *flags, stdout=writing))
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("kind", "flags", "status"),
    [
        ("good", (), 0),
        ("hole", (), 1),
        ("crashed", (), 125),
        ("good", ("--require-all",), 125),
        ("good", ("--jobs", 0), 125),
    ],
)
def test_bisect_skips_a_build_that_cannot_be_judged(judge, capture, kind, flags, status):
    assert judge(capture(a=kind) / "a", *flags, "--bisect").exit_code == status


def test_every_report_is_out_before_a_model_loads(judge, capture, out, monkeypatch, tmp_path):
    runs, seen = capture(a="hole", b="frozen", c="good"), []

    def open_explainer(_):
        seen.append(read_valid(out / "vision-batch.json"))
        assert (out / "index.html").exists() and "<failure" in (tmp_path / "junit.xml").read_text()
        shutil.rmtree(runs / "b")  # the next build has begun
        return FakeExplainer("A man is fishing.")

    monkeypatch.setattr("refbank.models.explainers.open_explainer", open_explainer)
    result = judge(runs, "--explain")

    def captioned(batch):
        return {run["run"]: bool(run["summary"]["explanations"]) for run in batch["runs"]}

    assert result.exit_code == 1 and result.summary == read_valid(out / "vision-batch.json")
    assert (captioned(seen[0]), captioned(result.summary)) == (
        {"a": False, "b": False, "c": False},
        {"a": True, "b": False, "c": True},
    )
    assert result.stderr.index("1 of 3 runs validated") < result.stderr.index("Adding captions")
    assert read_valid(out / "b/vision-summary.json")["dominant_failure_mode"] == "frozen"
