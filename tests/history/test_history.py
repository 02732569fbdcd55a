"""Which build broke a scene, whatever has happened to the captures and the writers since."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from commands import analyze, contents, finish, killed_at, refbank, start
from fake_runs import HOSTILE, HOSTILE_CAPTION, entry_of

from analyze.history import recording
from analyze.history.model import Result
from analyze.history.recording import record_build
from analyze.history.store import changing
from analyze.reports.batch import assess_batch, unusable_entry
from analyze.reports.entry import Stills
from analyze.result import Cause

pytest_plugins = ["builds", "browser"]
MODES = {".": "none", "x": "frozen", "b": "black_screen", "?": "ended_early"}


@pytest.fixture
def past(tmp_path):
    return tmp_path / "past"


def add(past, name, *entries, is_batch=True):
    record_build(past, name, assess_batch(entries, [], [], None), past.parent, is_batch)


def add_builds(past, **scenes):
    """A letter of MODES for each build, or "-" where the scene is not run. Builds are named from "1"."""
    for number, letters in enumerate(zip(*scenes.values(), strict=True), 1):
        pairs = zip(scenes, letters, strict=True)
        add(past, str(number), *(entry_of(MODES[letter], scene) for scene, letter in pairs if letter != "-"))


def scenes_of(past):
    result = refbank("history", past, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["scenes"]


def figures(page, scene):
    """The caption of each figure in the scene's card, and whether its picture shows."""
    found = []
    for figure in page.locator(f'section[data-scene="{scene}"]:visible figure').all():
        shows = figure.locator("img").count() and figure.locator("img").evaluate(
            "image => (image.loading = 'eager', image.decode().then(() => image.naturalWidth > 0))"
        )
        found.append((" ".join(figure.locator("figcaption").inner_text().split()[:3]), bool(shows)))
    return found


def test_the_breaking_build_is_found_after_the_captures_are_gone(capture, quick_world, past, tmp_path, visit):
    for commit, kind in (
        ("mon", "good"),
        ("tue", "good"),
        ("wed", "hole"),
        ("thu", "crashed"),
        ("fri", "hole"),
    ):
        analyze(capture(commit, a=kind, b="play"), quick_world, "--history", past)
    shutil.rmtree(tmp_path / "runs")
    assert scenes_of(past) == {
        "FISHING-1": {
            "verdict": "visually_close_semantically_wrong",
            "since": "fri",
            "last_good": "tue",
            "flaky": False,
        },
        "PLAY-1": {"verdict": "validated", "since": "mon", "last_good": "fri", "flaky": False},
    }
    assert refbank("history", past).stdout.splitlines()[1].split() == [
        "FISHING-1",
        "Content",
        "missing",
        "tue",
        "wed",
    ]
    assert len(contents(past / "vision-assets")) == 4  # each scene when good; the hole, and what was expected

    page = visit(shutil.move(past, tmp_path / "moved") / "history.html")
    assert figures(page, "FISHING-1")[:3] == [
        ("Last good tue", True),
        ("First bad wed", True),
        ("Expected at frame", True),
    ]
    assert (
        page.locator("section").count() == 1 and page.locator('[data-role="First bad"] .outline').is_visible()
    )
    page.locator('.row[data-scene="FISHING-1"] .cell.doubt').click()
    assert "has no frame dumps" in page.inner_text("#chosen") and page.url.endswith(
        "#scene=FISHING-1&build=thu"
    )
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Shift+ArrowLeft")
    assert page.inner_text("#pointed") == "PLAY-1 in mon: Validated"
    page.fill("#text", "play")
    assert page.locator(".row[data-scene]:visible").count() == 1


@pytest.mark.parametrize(
    ("letters", "since", "last_good", "flaky"),
    [
        ("..xx", "3", "2", False),
        ("xxb", "3", None, False),
        (".x-x-", "2", "1", False),
        (".x..", "3", "4", False),
        (".x.?.", "5", "5", False),
        (".x.x", "4", "3", True),
        (".?.?.", "5", "5", True),
        (".x.x" + "." * 19, "5", "23", False),
    ],
)
def test_streaks(past, letters, since, last_good, flaky):
    add_builds(past, A=letters, B="." * len(letters))
    own = scenes_of(past)["A"]
    assert (own["since"], own["last_good"], own["flaky"]) == (since, last_good, flaky)


def test_builds_in_which_nothing_works_make_no_scene_flaky(past):
    add_builds(past, A=".b.b.", B=".b.b.")
    assert not any(scene["flaky"] for scene in scenes_of(past).values())
    add_builds(past, A=".b.b.", B="bbbbb")
    assert scenes_of(past)["A"]["flaky"]


def test_a_scene_that_is_no_longer_run_does_not_count_as_validated(past):
    add_builds(past, A="..-", B="...")
    text = refbank("history", past).stdout
    assert "last run in 2" in text and "1 of 2 scenes validated in 3" in text


def test_judging_a_build_again_replaces_it_in_its_place(past):
    add_builds(past, A=".xx", B="-x-")
    add(past, "2", entry_of("none", "A", run="day"), entry_of("none", "A", run="night"))
    assert [(name, own["since"], own["last_good"]) for name, own in scenes_of(past).items()] == [
        ("A", "3", "2")
    ]


def test_a_scenes_worst_run_counts_and_a_crash_is_known_by_its_name(past):
    add(
        past,
        "1",
        entry_of("none", "A", run="day"),
        entry_of("frozen", "A", run="night"),
        entry_of("none", "B"),
    )
    add(past, "2", unusable_entry("b", None, "It crashed."), unusable_entry("stray", None, "It is empty."))
    verdicts = {name: own["verdict"] for name, own in scenes_of(past).items()}
    assert verdicts == {"A": "visually_close_semantically_wrong", "B": "unusable"}


def test_single_runs_add_up_to_a_build_and_a_crash_is_recorded(capture, quick_world, past):
    runs = capture(a="crashed", b="play")
    statuses = [
        analyze(runs / name, quick_world, "--history", past, "--build", "v1").exit_code for name in "ab"
    ]
    verdicts = {name: own["verdict"] for name, own in scenes_of(past).items()}
    assert (statuses, verdicts) == ([2, 0], {"FISHING-1": "unusable", "PLAY-1": "validated"})


def test_a_build_without_one_name_is_refused_before_the_work(capture, quick_world, past):
    runs = capture(a="good", b="play")
    assert (
        "no result.json has one. Give it with --build" in analyze(runs, quick_world, "--history", past).stderr
    )
    for name in "ab":
        (runs / name / "result.json").write_text(json.dumps({"build_provenance": {"git_head": name}}))
    result = analyze(runs, quick_world, "--history", past)
    assert (result.exit_code, "several (a, b)" in result.stderr) == (2, True)
    assert not list(runs.rglob("vision-*")) and not past.exists()


def test_old_pictures_are_kept_only_where_a_verdict_changes(past, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "RECENT_BUILDS", 2)
    (tmp_path / "a").mkdir()
    for number, letter in enumerate("....xxxxxx"):
        (tmp_path / "a/still").write_text(str(number))
        add(past, str(number), replace(entry_of(MODES[letter], "A"), stills=Stills(60, "still", None, None)))
    assert sorted(path.read_text() for path in past.rglob("*.webp")) == ["0", "3", "4", "8", "9"]


def test_a_thousand_builds_of_63_scenes(past, visit):
    names = [f"SCENE-{number}" for number in range(63)]
    with changing(past) as store, store.transaction():
        for number in range(999):
            build = store.open_build(f"b{number}", "", replace=True)
            entries = (
                entry_of("frozen" if (name, number > 500) == ("SCENE-9", True) else "none", name)
                for name in names
            )
            store.put(
                Result(build, e.scene, e.name, e.verdict, e.mode, e.reason, False, *[None] * 4)
                for e in entries
            )
    add(past, "b999", *(entry_of("frozen" if name == "SCENE-9" else "none", name) for name in names))
    assert (past / "history.html").stat().st_size < 300_000
    page = visit(past / "history.html")
    assert page.inner_text("h1") == "62 of 63 scenes validated in b999, the latest of 1,000 builds"
    assert [caption for caption, _ in figures(page, "SCENE-9")][:2] == ["Last good b500", "First bad b501"]
    assert page.locator("#grid .cell").count() == 64


def test_the_page_shows_the_regression_behind_a_crash_and_counts_the_builds_without_a_run(past, visit):
    add_builds(past, A=".-?xx.", B="......")
    page = visit(past / "history.html")
    assert [caption for caption, _ in figures(page, "A")][:3] == [
        "Last good 1",
        "First bad 3",
        "This fault came",
    ]
    assert "Broke in 3, or in the build before, where it was not run. Validated in 6." in page.inner_text(
        "section"
    )


def test_the_build_that_brought_the_present_fault_is_named_also_in_a_history_of_version_1(past, visit):
    def with_causes(*signs):
        causes = (Cause(sign, "content_missing", "", 0, 0, None, None, (sign,)) for sign in signs)
        return entry_of("content_missing", "A", causes=tuple(causes))

    add_builds(past, A=".xb")
    altered("ALTER TABLE results DROP COLUMN causes")(past / "history.sqlite")
    altered("PRAGMA user_version = 1")(past / "history.sqlite")
    assert scenes_of(past)["A"]["since"] == "3"
    for build, signs in enumerate((["hole"], ["legs"], ["legs", "hat"], ["legs"]), 4):
        add(past, str(build), with_causes(*signs))
    assert scenes_of(past)["A"]["since"] == "5"
    assert refbank("history", past).stdout.splitlines()[1].split()[3:] == [
        "1",
        "5",
        "another",
        "fault",
        "since",
        "2",
    ]
    assert "This fault came in 5. Broke in 2." in visit(past / "history.html").inner_text("section")


def test_names_and_reasons_stay_text_on_the_page(past, visit):
    add(past, HOSTILE_CAPTION, entry_of("frozen", f"{HOSTILE}\udce9", reason=HOSTILE_CAPTION))
    page = visit(past / "history.html")
    page.keyboard.press("ArrowDown")
    page.reload()
    assert page.inner_text("#chosen h2") == f"{HOSTILE}\\xe9" and HOSTILE_CAPTION in page.text_content(
        "#chosen p"
    )
    assert page.evaluate("window.pwned") is None


def test_a_killed_writer_leaves_whole_builds(capture, quick_world, past):
    analyze(capture("one", a="good", b="play"), quick_world, "--history", past)
    flags = ("--bank", quick_world / ".refbank", "--no-explain", "--history", past)
    runs = capture("two", a="hole", b="play")
    for step, since in (("history/", "one"), ("history.html", "two")):
        assert (
            finish(start("analyze-run", runs, *flags, prelude=killed_at(step))).returncode == -signal.SIGKILL
        )
        assert scenes_of(past)["FISHING-1"]["since"] == since
        assert f"validated in {since}" in (past / "history.html").read_text()
    assert analyze(runs, quick_world, "--history", past).exit_code == 1
    assert not list(past.rglob("*.partial"))


def test_two_writers_lose_nothing(past):
    program = f"""
import sys
sys.path.append({str(Path(__file__).parents[1] / "support")!r})
from pathlib import Path
from fake_runs import entry_of
from analyze.history.recording import record_build
from analyze.reports.batch import assess_batch
print(flush=True), input()
for number in range(15):
    batch = assess_batch([entry_of("none", sys.argv[1])], [], [], None)
    record_build(Path({str(past)!r}), f"{{sys.argv[1]}}{{number}}", batch, Path(), True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", program, name], **pipes) for name in "AB"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    assert [finish(writer).returncode for writer in writers] == [0, 0]
    assert "the latest of 30 builds" in (past / "history.html").read_text()
    assert [own["last_good"] for own in scenes_of(past).values()] == ["A14", "B14"]


def altered(statement):
    def alter(path):
        with closing(sqlite3.connect(path)) as database:
            database.execute(statement)

    return alter


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (altered("PRAGMA user_version = 3"), "newer refbank"),
        (altered("PRAGMA application_id = 0"), "is not refbank's"),
        (lambda path: path.write_text("not a database, " * 20), "is damaged"),
    ],
)
def test_a_store_that_cannot_be_used_is_named_and_left_alone(capture, quick_world, past, spoil, words):
    add_builds(past, A=".")
    spoil(past / "history.sqlite")
    before = contents(past)
    for result in (refbank("history", past), analyze(capture("c", a="good"), quick_world, "--history", past)):
        assert (result.exit_code, words in result.stderr) == (2, True)
    assert contents(past) == before


def test_a_folder_without_a_history_is_not_given_one(past):
    result = refbank("history", past)
    assert (result.exit_code, "There is no history" in result.stderr, past.exists()) == (2, True, False)
