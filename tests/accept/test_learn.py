"""`refbank learn`, from a run that is new to one that passes, and back."""

import json
import os
import pty
import re
import shutil
import signal
from pathlib import Path

import pytest
from arcade import frames_of
from commands import analyze, build, contents, copy_of, finish, killed_at, refbank, start
from PIL import Image
from worlds import write_frames

from refbank.bank.reader import open_bank
from refbank.demo import Variation, write_run

pytest_plugins = ["arcade"]

RUNS = {
    "night": ("FISHING-1", Variation(interval=24, night=True), None),
    "night-play": ("PLAY-1", Variation(interval=24, night=True), None),
    "low-tide": ("FISHING-1", Variation(interval=24, low_tide=True), None),
    "hole": ("FISHING-1", Variation(interval=24, night=True), "hole"),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learn") / "runs"
    for name, run in RUNS.items():
        write_run(folder / name, *run)
    return folder


@pytest.fixture(scope="module")
def untaught(small_world, tmp_path_factory):
    references = copy_of(small_world, tmp_path_factory.mktemp("untaught"))
    shutil.rmtree(references / "refbank-parts", ignore_errors=True)
    assert build(references).exit_code == 0
    return references


@pytest.fixture(scope="module")
def taught_night(untaught, runs, tmp_path_factory):
    references = copy_of(untaught, tmp_path_factory.mktemp("taught"))
    assert learn(references, runs / "night", "--yes").exit_code == 0
    return references


@pytest.fixture
def world(untaught, tmp_path):
    return copy_of(untaught, tmp_path)


@pytest.fixture
def taught(taught_night, tmp_path):
    return copy_of(taught_night, tmp_path)


@pytest.fixture
def slow(tmp_path):
    """Runs of `toy_world`, of which only the pace is new: half of the reference's, and a tenth."""
    runs = [tmp_path / name / "level-1" for name in ("half", "tenth")]
    for step, run in zip((2, 10), runs, strict=True):
        write_frames(run, {step * number: own for number, own in frames_of("LEVEL-1").items()})
    return runs


def learn(world, *args):
    return refbank("learn", *args, "--bank", world / ".refbank", "--jobs", 1)


def killed(world, moment, *args):
    command = ("refbank", "learn", *args, "--bank", world / ".refbank", "--jobs", "1")
    assert finish(start(*command, prelude=killed_at(moment))).returncode == -signal.SIGKILL


def summary(run, world, *args):
    return analyze(run, world, "--out", world.parent / "out", *args).summary


def folders(world):
    return sorted(world.glob("refbank-parts/[!.]*"))


def night_id(run, world):
    return next(thing["id"] for thing in summary(run, world)["new"] if thing["kind"] == "backdrop")


def test_a_new_run_is_learned_once_and_then_has_nothing_new(world, runs):
    before, captured = contents(world), contents(runs)
    assert summary(runs / "night", world)["dominant_failure_mode"] == "new_content"

    result = learn(world, runs / "night", "--yes")

    assert (result.exit_code, "Now validated: night." in result.stdout) == (0, True), result.output
    after = summary(runs / "night", world)
    assert (after["verdict"], after["new"]) == ("validated", [])
    (folder,) = folders(world)
    assert re.fullmatch(r"\d{8}-\d{6}-[0-9a-f]{8}", folder.name)
    assert (contents(world, skip=(".refbank", "refbank-parts")), contents(runs)) == (before, captured)
    learned = contents(world, skip=())
    assert "Nothing is new" in learn(world, runs / "night", "--yes").stdout
    assert contents(world, skip=()) == learned


def test_learning_redoes_no_other_step_of_the_build_and_gives_the_bank_of_a_new_one(world, runs, monkeypatch):
    with monkeypatch.context() as patch:
        for step in ("CaptureBuilder", "make_documents"):
            patch.setattr(f"refbank.building.build.{step}", None)
        assert learn(world, runs / "night", "--yes").exit_code == 0
    updated, surveys = open_bank(world / ".refbank").index, contents(world / ".refbank/work")
    shutil.rmtree(world / ".refbank")
    assert build(world).exit_code == 0
    assert (open_bank(world / ".refbank").index, contents(world / ".refbank/work")) == (updated, surveys)


def test_what_is_learned_outlives_the_bank_and_excuses_no_damage(taught, runs):
    shutil.rmtree(taught / ".refbank")
    assert build(taught).exit_code == 0
    assert summary(runs / "night", taught)["verdict"] == "validated"
    assert summary(runs / "hole", taught)["dominant_failure_mode"] == "content_missing"


def test_a_folder_lists_each_thing_once_and_a_regression_is_refused(world, runs):
    result = learn(world, runs, "--yes")
    assert result.exit_code == 2
    assert re.findall(r"the night backdrop \((.*)\)", result.stdout) == ["2 runs"]
    assert re.search(r"Refused: hole\. From frame \d+, .* missing", result.stdout)
    assert "Now validated: low-tide, night, night-play." in result.stdout
    assert len(folders(world)) == 1
    counts = summary(runs, world)["counts"]
    assert (counts["validated"], counts["visually_close_semantically_wrong"]) == (3, 1)


@pytest.mark.parametrize("flags", [("--dry-run",), ("--dry-run", "--yes")])
def test_a_dry_run_shows_a_contact_sheet_and_changes_nothing(world, runs, flags):
    before = contents(world, skip=())
    result = learn(world, runs / "night", *flags)
    assert (result.exit_code, "A dry run" in result.stdout, contents(world, skip=())) == (0, True, before)
    sheet = Path(re.search(r"Contact sheet: (.*)", result.stdout)[1])
    assert sheet.is_relative_to(os.environ["REFBANK_CACHE"])
    with Image.open(sheet) as picture, Image.open(runs / "night/frames/frame_00096.png") as dump:
        assert dump.convert("RGB").getpixel((2, 238)) in {colour for _, colour in picture.getcolors(1 << 16)}


@pytest.mark.parametrize("typed", ["n", "y"])
def test_on_a_terminal_it_asks_first(world, runs, typed):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    done = finish(start("refbank", "learn", runs / "night", "--bank", world / ".refbank", stdin=terminal))
    os.close(keyboard)
    os.close(terminal)
    assert "Contact sheet" in done.stdout and "Go ahead?" in done.stderr
    assert (done.returncode == 0) == bool(folders(world)) == (typed == "y")


def test_only_takes_the_id_that_any_run_has_for_a_thing(world, runs):
    wanted = night_id(runs / "night-play", world)
    result = learn(world, runs, "--yes", "--only", wanted)
    assert "Still not validated: low-tide." in result.stdout
    assert "backdrop" not in {thing["kind"] for thing in summary(runs / "night-play", world)["new"]}
    assert len(json.loads((folders(world)[0] / "parts.json").read_text())["things"]) == 1
    again = learn(world, runs / "night-play", "--yes", "--only", wanted)
    assert (again.exit_code, "accepted already" in again.stdout, len(folders(world))) == (0, True, 1)


def test_an_unknown_id_is_an_error_that_lists_the_ids(world, runs):
    result = learn(world, runs / "night", "--yes", "--only", "backdrop-0")
    assert (result.exit_code, folders(world)) == (2, [])
    assert night_id(runs / "night", world) in result.stderr


def test_it_judges_with_the_options_of_analyze_run(world, runs):
    result = learn(world, runs / "night", "--yes", "--strict")
    assert (result.exit_code, "Refused: night." in result.stdout, folders(world)) == (2, True, [])


def test_force_learns_a_failing_runs_scenery_and_not_its_fault(world, runs):
    result = learn(world, runs / "hole", "--yes", "--force")
    assert (result.exit_code, len(folders(world))) == (0, 1)
    assert re.search(r"Still not validated: hole\. .* missing", result.stdout)


def test_undo_takes_back_the_latest_and_destroys_nothing(taught, runs):
    (first,) = folders(taught)
    first = first.rename(first.with_name("29991231-235959-00000000"))  # by a clock that is far ahead
    learn(taught, runs / "low-tide", "--yes")
    latest = contents(folders(taught)[-1])
    assert learn(taught, "--undo", "--dry-run").exit_code == 0 and len(folders(taught)) == 2

    assert learn(taught, "--undo").exit_code == 0

    assert folders(taught) == [first]
    assert [contents(kept) for kept in taught.glob("refbank-parts/.refbank-withdrawn/*")] == [latest]
    assert summary(runs / "low-tide", taught)["dominant_failure_mode"] == "new_content"
    assert summary(runs / "night", taught)["verdict"] == "validated"
    assert learn(taught, "--undo").exit_code == 0
    nothing = learn(taught, "--undo")
    assert (nothing.exit_code, "nothing to take back" in nothing.stderr) == (2, True)


@pytest.mark.parametrize(("moment", "stored"), [("parts.json", 0), ("index.json", 1)])
def test_a_kill_stores_all_or_nothing_and_the_same_command_finishes(toy_world, slow, moment, stored):
    killed(toy_world, moment, slow[0], "--yes")
    assert len(folders(toy_world)) == stored
    assert analyze(slow[0], toy_world, "--out", toy_world.parent / "out").exit_code == (2 if stored else 3)

    assert learn(toy_world, slow[0], "--yes").exit_code == 0

    assert (
        list((toy_world / "refbank-parts").iterdir()) == folders(toy_world) and len(folders(toy_world)) == 1
    )
    assert summary(slow[0], toy_world)["verdict"] == "validated"


@pytest.mark.parametrize("moment", [".refbank-withdrawn", "index.json"])
def test_a_killed_undo_is_only_finished(toy_world, slow, moment):
    learn(toy_world, slow[0], "--yes")
    earlier = folders(toy_world)
    learn(toy_world, slow[1], "--yes")
    assert len(folders(toy_world)) == 2
    killed(toy_world, moment, "--undo")
    assert learn(toy_world, "--undo").exit_code == 0
    assert folders(toy_world) == earlier and len(open_bank(toy_world / ".refbank").accepted()) == 1


def test_a_killed_undo_of_a_killed_learn_takes_back_no_earlier_one(toy_world, slow):
    learn(toy_world, slow[0], "--yes")
    earlier = folders(toy_world)
    killed(toy_world, "index.json", slow[1], "--yes")
    killed(toy_world, "index.json", "--undo")
    assert learn(toy_world, "--undo").exit_code == 0
    assert folders(toy_world) == earlier and len(open_bank(toy_world / ".refbank").accepted()) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "parts.json").write_text("<<<<<<< HEAD"),
        lambda folder: (folder / "parts.json").write_text('{"format_version": 1}'),
        lambda folder: (folder / "parts.json").unlink(),
        lambda folder: next(folder.glob("*.png")).unlink(),
        lambda folder: next(folder.glob("*.png")).write_bytes(next(folder.glob("*.png")).read_bytes()[:80]),
    ],
    ids=["no JSON", "no parts", "no record", "no picture", "cut picture"],
)
def test_a_damaged_folder_is_named_and_gives_no_verdict(taught, runs, damage):
    damage(folder := folders(taught)[0])
    for result in (build(taught), learn(taught, runs / "night", "--yes")):
        assert (result.exit_code, folder.name in result.stderr) == (2, True), result.output
        assert "Traceback" not in result.stderr
    assert summary(runs / "night", taught) is None


def test_a_poses_picture_is_checked_by_the_build_though_it_is_decoded_only_when_it_plays(taught):
    record = json.loads((path := folders(taught)[0] / "parts.json").read_text())
    record["parts"].append({"kind": "pose", "file": "pose-99.png", "scene": "PLAY-1"})
    path.write_text(json.dumps(record))
    path.with_name("pose-99.png").write_bytes(next(path.parent.glob("*.png")).read_bytes()[:80])
    result = build(taught)
    assert (result.exit_code, "are damaged" in result.stderr) == (2, True), result.output


def test_a_bank_without_its_references_cannot_learn(world, runs, tmp_path):
    (tmp_path / "ci").mkdir()
    bank = (world / ".refbank").rename(tmp_path / "ci" / "bank")
    shutil.rmtree(world)
    assert refbank("learn", runs / "night", "--yes", "--bank", bank).exit_code == 2
    assert not list(tmp_path.rglob("refbank-parts"))


@pytest.mark.parametrize("args", [(), ("run", "--undo"), ("--undo", "--only", "backdrop-0")])
def test_it_takes_runs_or_undo(world, args):
    result = learn(world, *args)
    assert (result.exit_code, "Usage:" in result.stderr) == (2, True)
