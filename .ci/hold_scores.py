"""Score the installed refbank on a quick cut of each corpus, and fail where it falls short.

The corpora show art that may not be redistributed, so they live beside the checkout, if at all.
Arguments name those to score, such as `castaway`, or `recorded` for all that need no generating.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CORPORA = Path(__file__).resolve().parents[2] / "shared" / "corpus"

# The least share of right answers. A cut has few runs, so one miss may be several percent.
EVERYWHERE = {
    "faulty_not_validated": 1.0,
    "healthy_not_blamed": 0.9,
    "dense_validated": 0.97,
    "taught_validated": 0.9,
}
NAMED = {"cause_named": 0.8, "scene_identified": 0.9}
CAUGHT = {"faulty_blamed": 0.9, "healthy_validated": 0.85}

# Each generator's arguments, the scorer's, and what else is asked. With no flag, a fault between sparse
# frames is only new, so the field corpus is asked for regressions with the allowances that it needs.
GENERATED = {
    "castaway": (["--quick"], ["--teach", "all"], NAMED),
    "damage": ([], [], {}),
    "field": ([], ["--allow", "motion", "--allow", "pace"], CAUGHT),
    "reports": ([], [], {}),
}
RECORDED = ["ps1-suite", "acid2", "mealybug", "mgba-cinema", "pngsuite-tiny"]
AT_ONCE = 2  # corpora, since a generator keeps only one core busy


def run(script: str, *arguments: object) -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, CORPORA / script, *map(str, arguments)]
    said = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    print(script, *said.splitlines()[-1:], flush=True)


def cut_down(corpus: Path) -> None:
    """Keeps one run of each kind of fault, and of each way of being healthy."""
    truth = json.loads((corpus / "truth.json").read_text())
    kept = {}
    for name, facts in sorted(truth["runs"].items()):
        kept.setdefault((facts["kind"], facts["ok"] and facts.get("variation")), name)
    for name in truth["runs"].keys() - kept.values():
        shutil.rmtree(corpus / "runs" / name)
    truth["runs"] = {name: truth["runs"][name] for name in kept.values()}
    (corpus / "truth.json").write_text(json.dumps(truth))


def shortfalls_on(corpus: Path, work: Path, asked_too: dict[str, float], *flags: str) -> list[str]:
    run("score.py", corpus, work, *flags)
    result = json.loads((work / "score.json").read_text())
    if not result["totals"]:
        return [f"{corpus} has no runs"]
    short = [
        f"{question}: {right} of {asked}"
        for question, (right, asked) in result["totals"].items()
        if right < (EVERYWHERE | asked_too).get(question, 0) * asked
    ]
    return [*short, *result["misses"]] if short else []


def generated(name: str) -> list[str]:
    flags, scoring, asked_too = GENERATED[name]
    with tempfile.TemporaryDirectory() as scratch:
        run(f"make_{name}.py", corpus := Path(scratch, "corpus"), *flags)
        cut_down(corpus)
        return shortfalls_on(corpus, Path(scratch, "work"), asked_too, *scoring)


def recorded(name: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        return shortfalls_on(CORPORA / name, Path(scratch), {})


def main() -> None:
    if not (CORPORA / "score.py").exists():
        print(f"Not scored: there are no corpora in {CORPORA}.")
        return
    asked = sys.argv[1:] or [*GENERATED, "recorded"]
    names = [own for name in asked for own in (RECORDED if name == "recorded" else [name])]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        found = pool.map(lambda name: recorded(name) if name in RECORDED else generated(name), names)
        misses = [miss for own in found for miss in own]
    if misses:
        sys.exit("\n".join(["Misses:", *misses]))


if __name__ == "__main__":
    main()
