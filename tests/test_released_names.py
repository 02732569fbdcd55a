"""Every name and flag of the release can still be used as it was."""

import importlib.util
import json
import subprocess
import sys
from types import ModuleType

import pytest
from released import RELEASE, surface

NAMES = json.loads((RELEASE / "names.json").read_text())
FLAGS = json.loads((RELEASE / "flags.json").read_text())
EXPORTER = "refbank.embedders.dinov2_export"


def test_every_name_resolves_with_a_compatible_signature():
    faults = [
        fault for name in NAMES if name != EXPORTER for fault in surface.broken_names(name, NAMES[name])
    ]
    assert not faults, "\n".join(faults)


def test_the_exporters_names_resolve():
    """With stand-ins for torch and transformers, which take longer to import than all these tests to run."""
    program = f"""
import sys
from unittest.mock import MagicMock
sys.path.append({str(RELEASE.parent.parent)!r})
from released.surface import broken_names
sys.modules.update(torch=MagicMock(nn=MagicMock(Module=object)), transformers=MagicMock())
print(broken_names({EXPORTER!r}, {NAMES[EXPORTER]!r}))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_every_command_takes_its_flags():
    assert surface.broken_flags(FLAGS, surface.describe_commands(surface.installed_commands())) == []


SAMPLE = """
from dataclasses import dataclass
from pydantic import BaseModel
LIMIT = 3
def judge(run, bank, jobs=1, *, strict=False): ...
@dataclass
class Trial:
    scene: str
    pace: float = 1
    @property
    def coverage(self): ...
    def confirms(self, reading): ...
class Record(BaseModel):
    name: str = ""
"""


@pytest.fixture
def faults_after(tmp_path, monkeypatch):
    """What the checker says of the sample module, once a piece of its text is replaced."""
    (path := tmp_path / "sample.py").write_text(SAMPLE)
    spec = importlib.util.spec_from_file_location("sample", path)
    monkeypatch.setitem(sys.modules, "sample", released := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(released)
    names = surface.describe_module(released)

    def faults(old, new):
        assert old in SAMPLE
        sys.modules["sample"] = changed = ModuleType("sample")
        exec(SAMPLE.replace(old, new), vars(changed))
        return surface.broken_names("sample", names)

    return faults


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("LIMIT", "BOUND", "LIMIT: is gone"),
        ("def judge", "def weigh", "judge: is gone"),
        ("class Trial", "class Test", "Trial.confirms: is gone"),
        ("run, bank", "capture, bank", "judge: run is gone"),
        ("run, bank", "bank, run", "judge: run has moved"),
        ("jobs=1", "jobs", "judge: jobs has lost its default"),
        ("jobs=1, *", "*, jobs=1", "judge: jobs is now keyword-only"),
        ("strict=False", "strict=False, seed", "judge: seed is new and required"),
        ("pace: float", "speed: float", "Trial.pace: is gone"),
        ("pace: float", "take: int = 0; pace: float", "Trial: pace has moved"),
        ("@property", "", "Trial.coverage: has become a method"),
        ("self, reading", "self", "Trial.confirms: reading is gone"),
        ('name: str = ""', "name: str", "Record: name has lost its default"),
    ],
)
def test_the_checker_rejects(faults_after, old, new, fault):
    assert f"sample.{fault}" in faults_after(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 3", "LIMIT = BOUND = 4"),
        ("run, bank, jobs=1", "run: str, bank=None, jobs=2, seed=0"),
        ("pace: float = 1", "pace: float = 1; take: int = 0"),
        ('name: str = ""', 'tag: int = 0; name: str = ""'),
        ("class Record(BaseModel)", "class Record(BaseModel, frozen=True)"),
    ],
)
def test_the_checker_accepts(faults_after, old, new):
    assert faults_after(old, new) == []


def test_the_checker_rejects_a_removed_module():
    assert surface.broken_names("analyze.no_such_module", {})


def test_the_checker_rejects_only_flags_that_break_a_command_line():
    old = {"run": {"--allow": "value optional =a =b"}}
    assert not surface.broken_flags(
        old, {"run": {"--allow": "value optional =a =b =c", "-x": "flag optional"}}
    )
    assert surface.broken_flags(old, {})
    assert surface.broken_flags(old, {"run": {}})
    assert surface.broken_flags(old, {"run": {"--allow": "value optional =a"}})
    assert surface.broken_flags(old, {"run": {**old["run"], "--new": "value"}})
