"""The package as a newcomer installs it, with no checkout, torch or model hub, and its demo."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from output_schemas import read_valid

from refbank.demo import DEMO_RUNS

CHECKOUT = Path(__file__).parents[2]
USERS_TEST = """
from refbank.demo import play
from refbank.imaging.pixels import to_rgb

def test_fishing(refbank):
    refbank.assert_validated({d.number: to_rgb(d.picture) for d in play("FISHING-1")}, scene="FISHING-1")
"""


def run(*command, cwd, **settings):
    environment = {
        key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "REFBANK_BANK")
    }
    done = subprocess.run(command, cwd=cwd, env=environment | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_installed_wheel_runs_the_demo_and_the_fixture(tmp_path):
    uv = sys.executable, "-m", "uv"
    run(*uv, "build", "--wheel", "--python", sys.executable, "--out-dir", "dist", CHECKOUT, cwd=tmp_path)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    venv.create(tmp_path / "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    packages = Path(sysconfig.get_path("platlib", "venv", {"platbase": tmp_path / "env"}))
    for file in importlib.metadata.files("hnswlib"):  # or it would be compiled again, for half a minute
        (packages / file).parent.mkdir(exist_ok=True)
        shutil.copy(file.locate(), packages / file)
    run(*uv, "pip", "install", "--python", scripts / "python", wheel, "pytest", cwd=tmp_path)
    assert not list((tmp_path / "env").glob("**/site-packages/torch"))

    offline = {"HF_HUB_OFFLINE": "1", "REFBANK_CACHE": str(tmp_path / "cache")}
    printed = run(scripts / "refbank", "demo", "demo", cwd=tmp_path, **offline)

    first = read_valid(tmp_path / "demo/reports/vision-batch.json")["runs"]
    modes = {own["run"]: own["summary"]["dominant_failure_mode"] for own in first}
    assert modes == {own.name: own.mode for own in DEMO_RUNS}
    assert {"none", "new_content", "content_missing"} <= set(modes.values())
    assert all((tmp_path / "demo/reports" / name / "vision-review.html").is_file() for name in modes)
    again = read_valid(tmp_path / "demo/reports/after-learning/vision-summary.json")
    assert (modes[again["run"]], again["verdict"]) == ("new_content", "validated")
    assert all(words in printed for words in (".html", "the night backdrop", "Judged again, it is validated"))
    assert "--expected-scene" in run(scripts / "analyze-run", "--help", cwd=tmp_path)

    (tmp_path / "test_game.py").write_text(USERS_TEST)
    bank = next((tmp_path / "demo").rglob(".refbank"))
    flags = "--refbank-bank", bank, "--basetemp", tmp_path / "temp"
    assert "1 passed" in run(scripts / "pytest", "test_game.py", *flags, cwd=tmp_path, **offline)
    shutil.rmtree(tmp_path / "env")  # pytest keeps its last three runs, and this is half a gigabyte
