"""Score the installed refbank on the quick corpus and ps1-suite, and fail on any miss.

The corpora show art that may not be redistributed, so they live beside the checkout, if at all.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CORPORA = Path(__file__).resolve().parents[2] / "shared" / "corpus"


def run(script: str, *arguments: object) -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run([sys.executable, CORPORA / script, *map(str, arguments)], env=environment, check=True)


def misses_on(corpus: Path, work: Path) -> list[str]:
    run("score.py", corpus, work)
    result = json.loads((work / "score.json").read_text())
    return result["misses"] if result["totals"] else [f"{corpus} has no runs"]


def main() -> None:
    if not (CORPORA / "score.py").exists():
        print(f"Not scored: there are no corpora in {CORPORA}.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        quick = Path(scratch, "quick")
        run("make_castaway.py", quick, "--quick")
        misses = misses_on(quick, Path(scratch, "quick-work"))
        misses += misses_on(CORPORA / "ps1-suite", Path(scratch, "ps1-work"))
    if misses:
        sys.exit("\n".join(["Misses:", *misses]))


if __name__ == "__main__":
    main()
