"""A small build to decide about, and its decisions as a page would save them."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from commands import analyze, brisk, build
from worlds import dumps_of, taught

from analyze.cli.main import refbank
from refbank.bank.reader import open_bank
from refbank.demo import write_references, write_run

RUNS = {
    "healthy": ("FISHING-1", None),
    "new-look": ("FISHING-1", "mirrored"),
    "seam": ("PLAY-1", "seam"),
    "other": ("PLAY-1", "other_family"),
}


@dataclass
class Project:
    root: Path

    def __post_init__(self):
        self.references, self.runs, self.out = (self.root / name for name in ("references", "runs", "out"))

    def analyze(self, run=None, *flags):
        """The whole build, with pages in `out`, or one run."""
        return analyze(
            self.runs / (run or ""), self.references, "--out", self.root / (run or "out"), "--jobs", 1, *flags
        )

    def decision(self, action, run, **more):
        page = (self.out / run / "vision-review.html").read_text()
        subject = json.loads(page.partition('id="slot-data">')[2].partition("</script>")[0])["subject"]
        keys = ("run", "scene", "capture", "digest", *(["pins"] if action == "pin" else []))
        return {"action": action, **{key: subject[key] for key in keys}, **more}

    def file(self, *decisions):
        (path := self.root / "decisions.json").write_text(
            json.dumps({"format_version": 1, "decisions": decisions})
        )
        return path

    def apply(self, *args, answer="y\n", status=0):
        line = ["apply", *map(str, args), "--bank", str(self.references / ".refbank"), "--jobs", "1"]
        result = CliRunner().invoke(refbank, line, input=answer, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output


def saved(page, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save decisions").click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


@pytest.fixture(scope="session")
def analyzed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("analyzed"))
    write_references(project.references, ("FISHING-1", "PLAY-1"))
    assert build(project.references).exit_code == 0
    healthy = ((scene, dumps_of(scene, brisk(scene))) for scene in ("FISHING-1", "PLAY-1"))
    taught(open_bank(project.references / ".refbank"), *healthy)
    for name, (scene, fault) in RUNS.items():
        write_run(project.runs / name, scene, brisk(scene), fault)
    assert project.analyze().exit_code == 1
    return project


@pytest.fixture
def project(analyzed, tmp_path):
    """A copy in another place, as a second checkout would be."""
    return Project(shutil.copytree(analyzed.root, tmp_path / "project"))
