"""Builds put together from a few quick runs. A test module gets them with `pytest_plugins = ["builds"]`."""

import json
import shutil

import pytest
from arcade import SCENES, frames_of
from commands import SMALL_WORLD, build
from worlds import write_frames, write_named_run

LENGTH = 15  # frames


def _frames(scene, *bugs):
    return frames_of(SCENES[SMALL_WORLD.index(scene)], *bugs, length=LENGTH)


@pytest.fixture(scope="session")
def quick_world(tmp_path_factory):
    """The names of `small_world`'s scenes with the arcade's pictures, which take far less time to judge."""
    references = tmp_path_factory.mktemp("quick-world") / "regtest-references"
    for scene in SMALL_WORLD:
        write_frames(references / scene / "frames", _frames(scene))
    assert build(references).exit_code == 0
    return references


@pytest.fixture(scope="session")
def quick_runs(tmp_path_factory):
    folder, good, later = tmp_path_factory.mktemp("quick"), _frames("FISHING-1"), range(5, LENGTH)
    legless = _frames("FISHING-1", "legs")
    for kind, scene, frames in (
        ("good", "FISHING-1", good),
        ("hole", "FISHING-1", good | {number: legless[number] for number in later}),
        ("frozen", "FISHING-1", good | dict.fromkeys(later, good[later.start])),
        ("play", "PLAY-1", _frames("PLAY-1")),
    ):
        write_named_run(folder / kind, scene, frames)
    shutil.copytree(folder / "good", folder / "crashed", ignore=shutil.ignore_patterns("frames"))
    return folder


@pytest.fixture
def capture(quick_runs, tmp_path):
    """capture(a="good", b="hole") makes the folder `runs` anew, with runs of those names and kinds."""

    def make(commit=None, **runs):
        shutil.rmtree(folder := tmp_path / "runs", ignore_errors=True)
        for name, kind in runs.items():
            result = shutil.copytree(quick_runs / kind, folder / name) / "result.json"
            provenance = {"build_provenance": {"git_head": commit}}
            result.write_text(json.dumps(json.loads(result.read_text()) | provenance))
        return folder

    return make
