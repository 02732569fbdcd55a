"""A user's project: the same runs and commands, once for the release and again for today's code."""

import json
import shutil

from commands import analyze, refbank

from refbank.demo import Variation, write_run
from released import RELEASE

SCENES = ("FISHING-1", "PLAY-2")
ARCHIVE = "project.tar.xz"
RUNS = {
    "healthy": ("FISHING-1", Variation(interval=24), None),
    "night": ("FISHING-1", Variation(interval=24, night=True, offset=(-20, 9)), None),
    "hole": ("FISHING-1", Variation(interval=24), "hole"),
    "short": ("FISHING-1", Variation(interval=24), "early_end"),
    "approved": ("PLAY-2", Variation(interval=24, raft=2), "recoloured"),
}


def draw_runs(folder):
    for name, (scene, variation, fault) in RUNS.items():
        write_run(folder / name, scene, variation, fault)
    return folder


def unpack(folder):
    """Adds `regtest-references` with its bank, `report` of a batch and `report-of-one`. Returns the first."""
    shutil.unpack_archive(RELEASE / ARCHIVE, folder)
    return folder / "regtest-references"


def json_outputs(references, runs, out):
    """One of each JSON document that the commands write or print. It trains the bank's classifier."""
    bank = ("--bank", references / ".refbank")
    return {
        "batch": analyze(runs, references, "--out", out, "--jobs", 1).summary,
        "summary": json.loads((out / "hole" / "vision-summary.json").read_text()),
        "analysis": json.loads((out / "hole" / "vision-analysis.json").read_text()),
        "search": json.loads(refbank("search", "fishing", "--json", *bank).stdout),
        "check": json.loads(refbank("check", "--queries", 6, "--jobs", 1, "--json", *bank).stdout),
        "train": json.loads(refbank("train", "--json", *bank).stdout),
    }
