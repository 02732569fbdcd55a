import json
import os
import pty
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
from arcade import frames_of
from commands import analyze, brisk, build, contents, finish, killed_at, redraw, refbank, start
from worlds import dumps_of, story_of, write_frames, write_named_run

from refbank.demo import Variation, play, write_run
from refbank.imaging.pictures import encode_png, read_picture

pytest_plugins = ["arcade"]


def approve(world, *args):
    return refbank("approve", *args, "--bank", world / ".refbank", "--jobs", 1)


def numbers(folder):
    return sorted(int(path.stem[6:]) for path in (folder / "frames").iterdir())


def upscaled(picture):
    return picture.repeat(2, axis=0).repeat(2, axis=1)


CAPTURES = {
    "console": ({"crop": True, "colours_15_bit": True}, None),
    "telemetry": ({"crop": True, "telemetry": True}, None),
    "upscaled": ({"crop": True}, upscaled),
    "bordered": ({}, lambda picture: np.pad(picture, 16)),
    "wiped": ({"wipe": 48, "black_tail": 36}, None),
    "night": ({"night": True, "offset": (-30, 12)}, None),
}


@pytest.fixture
def changed_run(tmp_path):
    """FISHING-1 with mirrored actors, which its author now wants."""
    write_run(run := tmp_path / "new-look", "FISHING-1", brisk("FISHING-1"), fault="mirrored")
    return run


@pytest.fixture
def toy_run(toy):
    """LEVEL-1 with a mirrored hero."""
    return toy.runs / "new-look"


@pytest.mark.parametrize(
    ("scene", "fault", "capture"),
    [("PLAY-2", None, name) for name in ("telemetry", "upscaled", "wiped", "night")]
    + [("FISHING-1", "mirrored", name) for name in ("console", "bordered", "wiped", "night")],
)
def test_an_approved_run_is_validated_and_has_lost_its_lead_in_and_tail(
    world, tmp_path, scene, fault, capture
):
    changes, redrawn = CAPTURES[capture]
    look, run = brisk(scene, **changes), tmp_path / "run"
    write_run(run, scene, look, fault)
    write_run(bare := tmp_path / "bare", scene, replace(look, wipe=0, black_tail=0))
    if redrawn:
        redraw(run, redrawn)
    assert analyze(run, world, "--out", tmp_path / "before").exit_code == (1 if fault else 2)

    result = approve(world, run)

    assert result.exit_code == 0, result.output
    assert analyze(run, world).summary["verdict"] == "validated"
    folder = world / scene / "variants" / "run" if fault else world / scene
    wanted = [number for number in numbers(bare) if number >= look.lead_in]
    assert numbers(folder)[: len(wanted)] == wanted
    assert len(numbers(folder)) <= len(wanted) + 1  # a wipe's first dump may show next to nothing of it
    assert read_picture(next((folder / "frames").iterdir())).shape == (224 if look.crop else 240, 320)


def test_a_scene_without_a_stage_can_be_approved(world, tmp_path):
    write_run(run := tmp_path / "run", "REST-2", brisk("REST-2", crop=True, colours_15_bit=True))
    assert approve(world, run).exit_code == 0
    assert numbers(world / "REST-2")[0] == Variation().lead_in
    assert analyze(run, world).summary["verdict"] == "validated"


def test_an_approved_scene_catches_bugs_and_its_neighbours_still_pass(world, tmp_path, healthy_run):
    write_run(tmp_path / "good", "PLAY-2", brisk("PLAY-2"))
    first_bad = write_run(tmp_path / "bad", "PLAY-2", brisk("PLAY-2"), fault="no_legs")
    approve(world, tmp_path / "good")
    bad = analyze(tmp_path / "bad", world)
    assert (bad.exit_code, bad.summary["first_bad_frame"]) == (1, first_bad)
    assert analyze(healthy_run, world, "--out", tmp_path / "out").exit_code == 0


def test_an_approved_variant_lets_no_fault_pass_for_motion_between_its_frames(world, tmp_path):
    write_run(run := tmp_path / "run", "FISHING-1", Variation(interval=24))
    assert "needs no approval" in approve(world, run).stderr
    between = "frames/frame_00132.png"  # a moment that the variant lacks
    picture = dumps_of("FISHING-1")[132].copy()
    empty = next(dump.picture for dump in play("FISHING-1", fault="no_actors") if dump.number == 132)
    feet = np.nonzero(picture != empty)[0].max() - 3
    picture[feet:] = empty[feet:]
    (run / between).write_bytes(encode_png(picture))
    summary = analyze(run, world).summary
    assert (summary["dominant_failure_mode"], summary["first_bad_frame"]) == ("content_missing", 132)


def test_a_sparse_run_as_a_scenes_only_reference_gets_a_warning(world, tmp_path):
    write_run(tmp_path / "run", "PLAY-2", brisk("PLAY-2"))
    assert "Its dumps are 24 frames apart" in approve(world, tmp_path / "run", "--dry-run").stderr


def test_a_dry_run_says_what_would_be_added_and_changes_nothing(world, tmp_path, changed_run):
    before = contents(tmp_path, skip=())
    result = approve(world, changed_run, "--dry-run")
    assert f"the variant new-look of FISHING-1, in {world / 'FISHING-1/variants/new-look'}" in result.stdout
    assert "Frames 96 to" in result.stdout
    assert "Left out: 4 before, 0 after" in result.stdout
    assert "runs like it will pass" in result.stderr
    assert contents(tmp_path, skip=()) == before


def test_approving_only_adds_and_undoing_destroys_nothing(world, changed_run):
    before, capture = contents(world), contents(changed_run)
    approve(world, changed_run)
    after = contents(world)
    assert before.items() < after.items()
    assert contents(changed_run) == capture
    record = json.loads((world / "FISHING-1/variants/new-look/refbank-approval.json").read_text())
    assert (record["format_version"], record["run"], record["first_frame"]) == (1, "new-look", 96)
    assert "already approved" in approve(world, changed_run).stdout
    assert approve(world, changed_run, "--undo", "--dry-run").exit_code == 0
    assert contents(world) == after

    assert approve(world, changed_run, "--undo").exit_code == 0

    assert contents(world, skip=(".refbank", ".refbank-withdrawn")) == before
    assert sorted(contents(world).values()) == sorted(after.values())
    assert analyze(changed_run, world).exit_code == 1


def test_an_approval_outlives_the_bank(world, changed_run):
    approve(world, changed_run)
    shutil.rmtree(world / ".refbank")
    assert "demo-island" in build(world).stderr
    assert analyze(changed_run, world).exit_code == 0


def test_undo_takes_the_latest_approval_and_never_a_reference(toy_world, tmp_path):
    assert "Nothing in" in approve(toy_world, "--undo").stderr
    write_named_run(tmp_path / "day", "LEVEL-3", frames_of("LEVEL-3"))
    write_named_run(tmp_path / "night", "LEVEL-3", frames_of("LEVEL-3", "mirrored"))
    approve(toy_world, tmp_path / "day")
    approve(toy_world, tmp_path / "night")
    for target in (["--scene", "LEVEL-1"], [toy_world / "LEVEL-1"]):
        assert "No approval fits" in approve(toy_world, "--undo", *target).stderr
    assert "gained the variant night" in approve(toy_world, tmp_path / "day", "--undo").stderr
    assert "the variant night of LEVEL-3" in approve(toy_world, "--undo").stdout
    assert "the scene LEVEL-3" in approve(toy_world, toy_world / "LEVEL-3", "--undo").stdout
    assert not (toy_world / "LEVEL-3").exists()
    assert analyze(tmp_path / "day", toy_world).exit_code == 2


def test_a_variant_is_never_overwritten(toy_world, toy_run):
    (taken := toy_world / "LEVEL-1/variants/new-look").mkdir(parents=True)
    (taken / "notes.txt").write_text("mine")
    refused = approve(toy_world, toy_run, "--name", "new-look")
    assert (refused.exit_code, "will not be overwritten" in refused.stderr) == (2, True)
    assert "the variant new-look-2" in approve(toy_world, toy_run).stdout
    assert [path.name for path in taken.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("scene", ["FISHING-1", "PLAY-2"])
@pytest.mark.parametrize("fault", ["black", "title", "ocean"])
def test_a_run_with_no_scene_is_refused(world, tmp_path, scene, fault):
    write_run(tmp_path / "run", scene, brisk(scene), fault)
    before = contents(world)
    result = approve(world, tmp_path / "run")
    assert (result.exit_code, "no frames of a scene" in result.stderr) == (2, True)
    assert contents(world) == before


def test_in_a_folder_validated_runs_need_no_approval(world, tmp_path, healthy_run):
    for name in "ab":
        shutil.copytree(healthy_run, tmp_path / "runs" / name)
    before, result = contents(world), approve(world, tmp_path / "runs")
    assert (result.exit_code, "Validated already: 2 runs" in result.stdout, contents(world)) == (
        0,
        True,
        before,
    )
    assert "are for one" in approve(world, tmp_path / "runs", "--first", 3).stderr


@pytest.mark.parametrize("scene", ["PLAY-1", "PLAY-9"])
def test_a_run_of_another_scene_gets_a_warning(world, healthy_run, scene):
    result = approve(world, healthy_run, "--scene", scene, "--dry-run", "--force")
    assert f"Warning: This run shows FISHING-1, not {scene}." in result.stderr


@pytest.mark.parametrize(
    "name", ["../out", "/abs", "a/b", "a\\b", "..", ".hidden", "", "title", "frames", "x-fgonly", "n" * 300]
)
def test_a_name_cannot_leave_the_references_or_hide_in_them(toy_world, tmp_path, toy_run, name):
    before = sorted(tmp_path.rglob("*"))
    for flag in ("--scene", "--name"):
        result = approve(toy_world, toy_run, flag, name)
        assert (result.exit_code, "cannot name a folder" in result.stderr) == (2, True)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("folder", "scene"), [("level_03", "LEVEL-3"), ("a+b #1 50%&<i>", "a+b #1 50%&_i_"), ("海-1",) * 2]
)
def test_a_bare_run_is_named_by_its_folder(toy_world, tmp_path, folder, scene):
    write_frames(run := tmp_path / folder, frames_of("LEVEL-3"))
    assert approve(toy_world, run).exit_code == 0
    summary = analyze(run, toy_world).summary
    assert (summary["scene"], summary["verdict"]) == (scene, "validated")


def test_first_and_last_choose_the_dumps_and_unreadable_ones_are_named(world, changed_run):
    (changed_run / "frames/frame_00168.png").write_bytes(b"")
    result = approve(world, changed_run, "--first", 120, "--last", 216)
    assert numbers(world / "FISHING-1/variants/new-look") == [120, 144, 192, 216]
    assert "frame_00168.png" in result.stderr
    assert "Take that back first" in approve(world, changed_run, "--first", 96).stderr


@pytest.mark.parametrize(("moment", "added"), [("frame_00003.png", False), ("index.json", True)])
def test_a_killed_approval_adds_all_or_nothing_and_can_be_repeated(toy_world, toy_run, moment, added):
    command = ("refbank", "approve", toy_run, "--bank", toy_world / ".refbank", "--jobs", "1")
    assert finish(start(*command, prelude=killed_at(moment))).returncode == -signal.SIGKILL
    assert (toy_world / "LEVEL-1/variants").exists() == added
    assert analyze(toy_run, toy_world).exit_code == (2 if added else 1)

    assert approve(toy_world, toy_run).exit_code == 0

    assert [path.name for path in (toy_world / "LEVEL-1/variants").iterdir()] == ["new-look"]
    assert not list(toy_world.rglob(".refbank-approving"))
    assert analyze(toy_run, toy_world).exit_code == 0


@pytest.mark.parametrize(
    ("flags", "typed", "added"), [((), "n", False), ((), "y", True), (["-y"], "n", True)]
)
def test_on_a_terminal_it_asks_first(toy_world, toy_run, flags, typed, added):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    done = finish(
        start("refbank", "approve", toy_run, "--bank", toy_world / ".refbank", *flags, stdin=terminal)
    )
    os.close(keyboard)
    os.close(terminal)
    assert ("Go ahead?" in done.stderr) == (not flags)
    assert (done.returncode == 0) == (toy_world / "LEVEL-1/variants").exists() == added


@pytest.mark.parametrize(
    ("record", "flags", "why"),
    [({"exit_code": 139}, (), "exited with status 139"), ({}, ("--scene", "LEVL-1"), "LEVL-1")],
)
def test_a_likely_slip_is_not_approved_unseen(toy_world, toy_run, record, flags, why):
    (toy_run / "result.json").write_text(json.dumps({"scene": "LEVEL-1", "outcome": record}))
    before = contents(toy_world)
    result = approve(toy_world, toy_run, *flags)
    assert (result.exit_code, why in result.stderr, "pass --yes" in result.stderr) == (2, True, True)
    assert contents(toy_world) == before
    assert approve(toy_world, toy_run, *flags, "--yes").exit_code == 0
    assert contents(toy_world) != before


def test_only_the_scenes_own_segment_is_approved(world, tmp_path):
    look = Variation(interval=18)
    write_frames(run := tmp_path / "fishing-1", story_of(["FISHING-1", "VISITOR-1"], look, ["mirrored"]))
    assert "goes on to VISITOR-1" in approve(world, run).stderr
    scene = [number for number in dumps_of("FISHING-1", look) if number >= look.lead_in]
    kept = numbers(world / "FISHING-1/variants/fishing-1")
    assert kept[0] == scene[0] and abs(kept[-1] - scene[-1]) <= look.interval
    write_frames(skipped := tmp_path / "skipped", story_of(["VISITOR-1", "PLAY-1"], look))
    assert analyze(skipped, world, "--expected-scene", "FISHING-1").exit_code == 1


@pytest.mark.parametrize(
    ("fault", "flags", "why"),
    [
        ("glimpse", (), "would be kept"),
        ("early_end", (), "runs that show no more would pass"),
        (None, ("--first", 120, "--last", 120), "would be kept"),
        ("other_family", (), "not FISHING-1"),
    ],
)
def test_what_would_let_broken_runs_pass_needs_force(world, tmp_path, fault, flags, why):
    write_run(run := tmp_path / "run", "FISHING-1", brisk("FISHING-1"), fault=fault)
    before, refused = contents(world), approve(world, run, *flags)
    assert (refused.exit_code, why in refused.stderr, contents(world)) == (2, True, before)
    forced = approve(world, run, *flags, "--force")
    assert (forced.exit_code, why in forced.stderr) == (0, True)


def test_garbage_is_refused(world, tmp_path, healthy_run):
    def with_noise(picture):
        picture[100:130, 20:60] = (
            np.random.default_rng(0).integers(0, 4, picture[100:130, 20:60].shape) * 0x3F1F3F
        )
        return picture

    redraw(run := shutil.copytree(healthy_run, tmp_path / "run"), with_noise)
    assert "shows garbage" in approve(world, run).stderr
    assert not (world / "FISHING-1/variants").exists()
