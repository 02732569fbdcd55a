"""Running the real commands on a small copy of the demo's world."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

from click.testing import CliRunner

from analyze.cli.analyze_run import analyze_run
from analyze.cli.main import refbank as refbank_command
from refbank.demo import SCENES, Variation

BRISK = Variation(interval=24)  # every other pose
QUICK = Variation(interval=36, lead_in=36)
SMALL_WORLD = ("FISHING-1", "FISHING-2", "PLAY-1", "VISITOR-1")
PROGRAMS = {
    "refbank": "from analyze.cli.main import refbank; refbank()",
    "analyze-run": "from analyze.cli.analyze_run import analyze_run; analyze_run()",
}


def brisk(scene, **changes):
    """As its reference looks."""
    return replace(SCENES[scene].look, interval=BRISK.interval, **changes)


def _invoke(command, args):
    return CliRunner().invoke(command, [*map(str, args)], catch_exceptions=False)


def refbank(*args):
    return _invoke(refbank_command, args)


def build(references, *args):
    return refbank("build", references, "--embedder", "builtin", "--jobs", 1, *args)


def analyze(run, references, *args):
    """The result has the summary as `summary`, or None if the input was refused."""
    bank = () if "--bank" in args else ("--bank", references / ".refbank")
    result = _invoke(analyze_run, [run, *bank, "--no-explain", "--json", "--jobs", 1, *args])
    result.summary = json.loads(result.stdout) if result.stdout else None
    return result


def start(program, *args, prelude="", wrapper=(), **options):
    """The command in a process of its own. `prelude` is Python that runs there first."""
    line = [*wrapper, sys.executable, "-c", f"{prelude}\n{PROGRAMS[program]}", *map(os.fspath, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(line, text=True, errors="replace", **pipes | options)


def finish(process):
    stdout, stderr = process.communicate(timeout=300)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def killed_at(ending, nth=1):
    """A prelude: SIGKILL just before the nth rename to a path that has this text in it."""
    return f"""
import itertools, os, signal, sys
renames = itertools.count(1)
def watch(event, args):
    if event == "os.rename" and {ending!r} in os.fspath(args[1]) and next(renames) == {nth}:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
"""


def copy_of(references, parent):
    return shutil.copytree(references, parent / "regtest-references")


def contents(folder, skip=(".refbank",)):
    """Every file beneath the folder, with a hash of its bytes."""
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file() and not set(skip) & set(path.relative_to(folder).parts)
    }


def redraw(run, change):
    """Pass each dump of a run through a function."""
    from refbank.imaging.pictures import encode_png, read_picture

    for path in (run / "frames").iterdir():
        path.write_bytes(encode_png(change(read_picture(path))))
