"""Small scenes of one game, and builds of it with bugs. A test module gets them as a plug-in."""

import shutil

import numpy as np
import pytest
from commands import build
from deciding import Project
from worlds import write_frames, write_named_run

from refbank.imaging.pixels import channels, from_channels

SCENES = [f"LEVEL-{number}" for number in range(1, 21)]
TOY_RUNS = {"healthy": ["LEVEL-1"], "new-look": ["LEVEL-1", "mirrored"], "legless": ["LEVEL-2", "legs"]}
_COLOURS = np.random.default_rng(0).integers(40, 216, (16, 3)) @ [1 << 16, 1 << 8, 1]
_HERO = _COLOURS[np.random.default_rng(1).integers(12, 16, (16, 12))]
_MATRIX = np.array([[0.9, 0.1, 0], [0.05, 0.8, 0.1], [0, 0.25, 0.7]])


def frames_of(scene, *bugs, length=6):
    """The hero crosses a backdrop of the scene's own."""
    number, frames = SCENES.index(scene), {}
    tiles = np.random.default_rng(number).integers(0, 12, (8, 12))
    backdrop = _COLOURS[tiles].repeat(8, 0).repeat(8, 1).astype(np.uint32)
    for frame in range(length):
        picture, x, y = backdrop.copy(), 2 + 70 // (length - 1) * frame + number % 5, 24 + number
        rows = 11 if "legs" in bugs else 16
        picture[y : y + rows, x : x + 12] = _HERO[:rows]
        if "mirrored" in bugs:
            picture[y : y + 16, x : x + 12] = _HERO[:, ::-1]
        if "garbage" in bugs:
            picture[2:8, 70:80] = 0xFF00FF
        if "speck" in bugs and frame == 3:
            picture[10, 5] = 0x00FF00
        if "palette" in bugs:
            levels = channels(picture).copy()
            levels[..., :3] = (levels[..., :3] @ _MATRIX.T).round()
            picture = from_channels(levels)
        frames[frame] = picture
    return frames


def captured(project, bugs, *flags):
    """`bugs` are by scene. The batch's JSON."""
    shutil.rmtree(project.runs, ignore_errors=True)
    for scene, own in bugs.items():
        write_frames(project.runs / scene.lower(), frames_of(scene, *own))
    return project.analyze(None, "--partial", *flags).summary


def _built(folder, scenes):
    project = Project(folder)
    for scene in scenes:
        write_frames(project.references / scene, frames_of(scene))
    assert build(project.references).exit_code == 0
    return project


@pytest.fixture(scope="session")
def arcade_built(tmp_path_factory):
    return _built(tmp_path_factory.mktemp("arcade"), SCENES)


@pytest.fixture
def arcade(arcade_built, tmp_path):
    return Project(shutil.copytree(arcade_built.root, tmp_path / "arcade"))


@pytest.fixture(scope="session")
def toy_analyzed(tmp_path_factory):
    project = _built(tmp_path_factory.mktemp("toy"), SCENES[:2])
    for name, (scene, *bugs) in TOY_RUNS.items():
        write_named_run(project.runs / name, scene, frames_of(scene, *bugs))
    assert project.analyze().exit_code == 1
    return project


@pytest.fixture
def toy(toy_analyzed, tmp_path):
    """Two scenes and three runs, for tests of what a command does to files. Judging them is quick."""
    return Project(shutil.copytree(toy_analyzed.root, tmp_path / "toy"))


@pytest.fixture
def toy_world(toy):
    return toy.references
