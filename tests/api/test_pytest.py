"""The pytest fixture, in a project that starts with nothing."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import contents, refbank
from PIL import Image
from worked_examples import block, replay

CORE = """
import json, os
import numpy as np
import pytest

class Core:
    frame = 0
    def run_frame(self):
        self.frame += 1
    def screen(self):
        screen = np.full((48, 64, 3), (20, 60, 120), np.uint8)
        screen[20:30, self.frame : self.frame + 8] = (250, 200, 0) if self.frame else (0, 200, 0)
        if self.frame in json.loads(os.environ.get("BROKEN", "[]")):
            screen[5, 5] = 255
        return screen

@pytest.fixture
def core():
    return Core()
"""


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    """Runs pytest on the manual's example, in this process, and returns what it printed."""
    (tmp_path / "conftest.py").write_text(CORE)
    (tmp_path / "test_game.py").write_text(block("python.md", "In pytest", "python"))
    (tmp_path / "pytest.ini").write_text("[pytest]\nrefbank_out = reviews\n")
    monkeypatch.chdir(tmp_path)

    def run(*args, broken=()):
        monkeypatch.setenv("BROKEN", json.dumps(broken))
        loaded = dict(sys.modules)
        for name in ("conftest", "test_game"):
            sys.modules.pop(name, None)
        try:
            pytest.main([*OPTIONS, f"--basetemp={tmp_path / 'tmp'}", "--import-mode=importlib", *args])
        finally:
            sys.modules.pop("conftest", None)
            sys.modules.update(loaded)
        return capsys.readouterr().out

    return run


OPTIONS = ["-p", "refbank.pytest_plugin", "-p", "no:hypothesispytest", "--tb=short", "--assert=plain", "-s"]
OPTIONS += ["-p", "no:unraisableexception"]  # which collects all garbage five times
REFERENCES = Path("regtest-references")


def test_from_nothing_to_a_replaced_reference(project):
    printed = project()
    assert "2 failed" in printed
    assert "INTRO has no reference" in printed
    assert "`pytest --refbank-update`" in printed
    assert not REFERENCES.exists()

    replay("python.md", "In pytest", lambda _, *args: project(*args))
    assert Image.open(REFERENCES / "test_game.test_menu.png").getpixel((0, 20)) == (0, 200, 0)
    assert not list(Path("reviews").iterdir())
    first = contents(REFERENCES)

    shutil.rmtree(REFERENCES / ".refbank")  # as in a fresh clone
    assert "1 failed, 1 passed" in project(broken=[7])
    assert contents(REFERENCES) == first

    printed = project("--refbank-update", broken=[0])
    assert re.findall("(?:Created|Replaced): .*", printed) == ["Replaced: test_game.test_menu"]
    (shelf,) = (REFERENCES / ".refbank-replaced").iterdir()
    assert contents(shelf) == {"test_game.test_menu.png": first["test_game.test_menu.png"]}
    assert "2 passed" in project(broken=[0])


def test_a_failed_test_is_accepted_from_its_page(project):
    project("--refbank-update")
    printed = project(broken=[0, 7])
    assert "INTRO: visually_close_semantically_wrong (content_extra)" in printed
    decisions = []
    for page in set(re.findall(r"Review: (.*\.html)", printed)):
        subject = json.loads(re.search('id="slot-data">(.*?)</script>', Path(page).read_text("utf-8"))[1])[
            "subject"
        ]
        decisions.append(
            {"action": "replace", **{key: subject[key] for key in ("run", "scene", "capture", "digest")}}
        )
    Path("decisions.json").write_text(json.dumps({"format_version": 1, "decisions": decisions}))
    assert refbank("apply", "decisions.json", "--yes").exit_code == 0
    assert "2 passed" in project(broken=[0, 7])


RISKS = """
import pytest
from PIL import Image

@pytest.mark.parametrize("frame", [1, 2])
def test_one_scene_two_pictures(refbank, core, frame):
    core.frame = frame
    refbank.assert_validated(Image.fromarray(core.screen()), scene="shared")

@pytest.mark.parametrize("frame", [1, 2], ids=["a/b", "a:b"])
def test_names(refbank, core, frame):
    for core.frame in (frame, frame + 2):
        refbank.assert_validated(core.screen())

@pytest.mark.xfail(strict=True)
def test_known_bug(refbank, core):
    refbank.assert_validated(core.screen())
"""


def test_workers_share_the_references_and_never_overwrite_each_other(project):
    Path("test_game.py").write_text(RISKS)
    # Without --basetemp it would clear away the folders of earlier test runs, which can take half a minute.
    line = [sys.executable, "-m", "pytest", *OPTIONS, "--basetemp=tmp", "-n2", "--refbank-update"]
    printed = subprocess.run(line, capture_output=True, text=True).stdout
    assert "1 failed, 3 passed, 1 xfailed" in printed
    assert "has other pictures for shared" in printed
    assert (printed.count("Created: "), len(contents(REFERENCES))) == (5, 5)
    assert "1 failed, 3 passed, 1 xfailed" in project()


def test_another_tests_reference_vouches_for_nothing(project):
    example = Path("test_game.py").read_text()
    Path("test_game.py").write_text(nameless := example.replace('scene="INTRO", ', ""))
    project("--refbank-update")
    Path("test_game.py").write_text(nameless.replace("def test_", "def test_another_"))
    assert "2 failed" in project()

    Path("test_game.py").write_text(example)
    project("--refbank-update")
    for path in REFERENCES.glob("test_game.test_intro/*"):
        path.unlink()
    Path("test_game.py").write_text(nameless)
    assert "2 passed" in project()  # it plays INTRO
