"""refbank's time beside the floor and beside odiff, on any references and runs.

    python benchmarks/speed.py REFERENCES RUNS [--embedder builtin] [--jobs 2] [--odiff PATH]

The floor is reading every frame and decoding each distinct picture once, on as many threads as jobs.
It is measured with Pillow and with refbank's own decoder. The runs are judged, learned and judged again,
with a copy of the references. Needs the development extra.
"""

import argparse
import hashlib
import io
import itertools
import json
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

from commands import Cost, cost_of
from PIL import Image

from refbank.imaging.pictures import decode
from refbank.inputs.references import find_references
from refbank.inputs.runs import find_runs, load_run

SINGLE_RUNS, CHANGED_RUNS = 9, 5
DECODERS: dict[str, Callable[[bytes, Path], object]] = {
    "Pillow": lambda data, _: Image.open(io.BytesIO(data)).convert("RGB").tobytes(),
    "own decoder": decode,
}


def floor(paths: list[Path], decoder: Callable[[bytes, Path], object], jobs: int) -> float:
    seen: set[bytes] = set()

    def read(path: Path) -> None:
        data = path.read_bytes()
        if (key := hashlib.sha256(data).digest()) not in seen:
            seen.add(key)
            decoder(data, path)

    began = perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(read, paths))
    return perf_counter() - began


def odiff(program: str, dumps: list[Path]) -> float:
    """One server compares each dump with the one before it, which differs less than a reference does."""
    began, pipes = perf_counter(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen([program, "--server"], **pipes) as server:
        server.stdout.readline()
        for before, dump in itertools.pairwise(map(str, dumps)):
            request = {"requestId": 0, "base": before, "compare": dump, "output": f"{folder}/difference.png"}
            print(json.dumps(request), file=server.stdin, flush=True)
            if "match" not in (answer := json.loads(server.stdout.readline())):
                raise SystemExit(f"odiff answered {answer}")
        server.stdin.close()
    return perf_counter() - began


def report(title: str, cost: Cost, others: dict[str, float]) -> None:
    print(f"{title:<34}{cost}", flush=True)
    for name, seconds in others.items():
        print(f"  {name:<32}{seconds:8.2f} s   refbank takes {cost.seconds / seconds:.2f} times that")


def outcome(out: Path) -> str:
    batch = json.loads((out / "vision-batch.json").read_bytes())
    new = sum(thing["counts"] for thing in batch["new"])
    return f"exit status {batch['exit_status']}, {batch['counts']}, {new} new things"


def median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("references", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--embedder", default="builtin")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--odiff", default=shutil.which("odiff"))
    args = parser.parse_args()
    references = find_references(args.references)
    runs = [load_run(folder) for folder in find_runs(args.runs).folders]
    frames = [frame.path for capture in references.captures for frame in capture.frames]
    dumps = [dump.path for run in runs for dump in run.dumps]

    def floors(paths: list[Path]) -> dict[str, float]:
        floor(paths, lambda *_: None, args.jobs)  # so that every contender finds the files in memory
        return {f"floor, {name}": floor(paths, decoder, args.jobs) for name, decoder in DECODERS.items()}

    def rivals() -> dict[str, float]:
        return ({"odiff": odiff(args.odiff, dumps)} if args.odiff else {}) | floors(dumps)

    with tempfile.TemporaryDirectory() as work:
        common = ("--bank", Path(work, "bank"), "--jobs", args.jobs)
        copy = shutil.copytree(args.references, Path(work, "references"))
        build = ("refbank", "build", copy, "--embedder", args.embedder, *common)

        def analysis(folder: Path, out: Path | None = None) -> Cost:
            options = ("--out", out or tempfile.mkdtemp(dir=work), "--no-explain", *common)
            return cost_of("analyze-run", folder, *options)

        others = floors(frames)
        report(f"build of {len(frames):,} frames", cost_of(*build), others)
        report("rebuild, nothing changed", median([cost_of(*build) for _ in range(3)]), {})
        copies = analysis(args.references, out := Path(work, "copies"))
        report("the references' files as runs", copies, others)
        print(f"  {outcome(out)}")
        others = rivals()
        untaught = analysis(args.runs, out := Path(work, "untaught"))
        report(f"batch of {len(runs)} runs, {len(dumps):,} dumps", untaught, others)
        print(f"  {outcome(out)}")
        learning = cost_of("refbank", "learn", args.runs, "--yes", *common, exits=(0, 2))
        report("learning them", learning, {"judging them": untaught.seconds})
        others = rivals()  # again, since a machine's speed drifts
        report("the batch, once learned", batch := analysis(args.runs, out := Path(work, "taught")), others)
        print(f"  {outcome(out)}")
        for run in (anew := runs[:: -(-len(runs) // CHANGED_RUNS)]):
            shutil.rmtree(out / run.folder.relative_to(args.runs))  # it is judged again, as a changed run is
        report(f"again, {len(anew)} runs anew", analysis(args.runs, out), {"the first time": batch.seconds})
        sample = runs[:: max(len(runs) // SINGLE_RUNS, 1)][:SINGLE_RUNS]
        imports = median([cost_of("python", "-c", "import numpy, cv2") for _ in sample]).seconds
        one = median([analysis(run.folder) for run in sample])
        report(f"one run, median of {len(sample)}", one, {"importing NumPy and OpenCV": imports})
        report("--help", median([cost_of("analyze-run", "--help") for _ in range(5)]), {})


if __name__ == "__main__":
    main()
