"""Small banks of the demo's world, for the tests of labels."""

import json
import shutil

import pytest
from click.testing import CliRunner

from analyze.cli.main import refbank
from refbank.bank.reader import open_bank
from refbank.demo.references import write_references
from refbank.labels.labels import Labels
from refbank.models.explainers import Caption

# Only FISHING-1 and REST-1 have frame-meta.
SCENES = ("FISHING-1", "PLAY-1", "PLAY-2", "REST-1")


def command(*arguments, status=0):
    result = CliRunner().invoke(refbank, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


class World:
    """References with their bank, used as a person would use them."""

    def __init__(self, references):
        self.references, self.folder = references, references / ".refbank"

    @property
    def bank(self):
        return open_bank(self.folder)

    def build(self, *flags, status=0):
        return command("build", self.references, "--embedder", "builtin", "--jobs", 1, *flags, status=status)

    def run(self, *arguments, status=0):
        return command(*arguments, "--bank", self.folder, status=status)

    def correct(self, *corrections, status=0):
        file = self.references.parent / "corrections.json"
        file.write_text(json.dumps({"format_version": 1, "corrections": corrections}))
        return self.run("label", file, status=status)

    def at(self, scene, frame, variant=""):
        return Labels(self.bank).at(scene, variant, frame)

    def actors(self, scene, frame):
        return {actor.name: (actor.present, actor.source) for actor in self.at(scene, frame).actors}

    def document(self, title):
        return json.loads((self.folder / title).read_bytes())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Shared, so only for tests that change nothing."""
    references = tmp_path_factory.getbasetemp() / "labelled" / "references"
    if not (references / ".refbank" / "index.json").exists():
        write_references(references, SCENES)
        World(references).build()
    return World(references)


@pytest.fixture
def world(built, tmp_path):
    return World(shutil.copytree(built.references, tmp_path / "references"))


def captions(world):
    return world.document("captions.json")["captions"]


def found(world, *query):
    return json.loads(world.run("search", *query, "--json").stdout)["results"]


class Parrot:
    """An explainer with one thing to say. After `patience` captions it raises `then`."""

    notes = ()

    def __init__(self, text="A man is flying a kite.", patience=None, then=KeyboardInterrupt):
        self.text, self.patience, self.then, self.pictures = text, patience, then, []

    def caption(self, picture):
        if len(self.pictures) == self.patience:
            raise self.then
        self.pictures.append(picture)
        return Caption(self.text, "parrot")
