"""How well `--allow lossy` judges: python benchmarks/lossy.py CORPUS WORK [--runs N] [--seed N]

CORPUS holds references/, runs/ and a truth.json that says which runs are `ok`. A sample of those is learned
as it is, and kept where that validates it. Each then goes through three capture paths, once unchanged and
once with a square of 8 x 8 pixels that is 48 levels off, in one channel or in all, in three dumps.
Its dark pixels get lighter and its light ones darker. Where it has both, it is counted as off both ways.
"""

import argparse
import io
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from multiprocessing import Pool
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

import refbank
from refbank.imaging.pictures import read_picture
from refbank.imaging.pixels import Bytes, to_rgb
from refbank.inputs.runs import load_run

SIDE, LEVELS, DUMPS = 8, 48, 3
Frames = dict[int, Bytes]
Files = Iterator[tuple[str, bytes]]


def saved(picture: Image.Image, kind: str, **options: int) -> bytes:
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def bilinear(frames: Frames) -> Files:
    for number, rgb in frames.items():
        larger = cv2.resize(rgb, None, fx=2.5, fy=2.5, interpolation=cv2.INTER_LINEAR)
        yield f"frame_{number:05}.bmp", saved(Image.fromarray(larger), "BMP")


def jpeg(frames: Frames) -> Files:
    return (
        (f"frame_{n:05}.jpg", saved(Image.fromarray(rgb), "JPEG", quality=90)) for n, rgb in frames.items()
    )


def h264(frames: Frames) -> Files:
    """At 4:3 between bars. The frames are taken out again, so that they keep their numbers."""
    with av.open(buffer := io.BytesIO(), "w", "matroska") as video:
        stream = video.add_stream("libx264", 30, {"crf": "18", "preset": "veryfast", "threads": "1"})
        stream.width, stream.height, stream.pix_fmt = 1280, 720, "yuv420p"
        for rgb in frames.values():
            larger = cv2.resize(rgb, (960, 720), interpolation=cv2.INTER_CUBIC)
            barred = np.pad(larger, ((0, 0), (160, 160), (0, 0)))
            video.mux(stream.encode(av.VideoFrame.from_ndarray(barred, "rgb24")))
        video.mux(stream.encode())
    with av.open(io.BytesIO(buffer.getvalue()), "r") as video:
        for number, frame in zip(frames, video.decode(video=0), strict=True):
            yield f"frame_{number:05}.bmp", saved(frame.to_image(), "BMP")


PATHS: dict[str, Callable[[Frames], Files]] = {"bilinear": bilinear, "jpeg": jpeg, "h264": h264}


def with_square(frames: Frames, exact: refbank.Result, rng: random.Random) -> tuple[str, Frames]:
    """With its kind. It lies inside the scene, and outside what the exact run leaves unchecked."""
    playing = next(own for own in exact.summary.segments if own.scene == exact.scene)
    numbers = [n for n in frames if playing.first_frame <= n <= playing.last_frame]
    first, (height, width, _) = rng.randrange(max(len(numbers) - DUMPS, 0) + 1), frames[numbers[0]].shape
    free = np.ones((height - SIDE, width - SIDE), bool)
    for own in exact.summary.unchecked:
        if own.first_frame <= numbers[first] <= own.last_frame:
            free[own.box.grown(SIDE).slices] = False
    y, x = divmod(rng.choice(np.flatnonzero(free).tolist()), free.shape[1])
    area = np.s_[y : y + SIDE, x : x + SIDE, rng.choice([slice(3), 0, 1, 2])]
    faulty = dict(frames)
    for number in numbers[first : first + DUMPS]:
        own = faulty[number] = frames[number].copy()
        own[area] = np.where(own[area] < 128, own[area] + LEVELS, own[area] - LEVELS)
    is_dark = np.array([frames[number][area] < 128 for number in numbers[first : first + DUMPS]])
    is_one_way = (is_dark == is_dark[:, :1, :1]).all()
    return "off one way" if is_one_way else "off both ways", faulty


def tried(job: tuple[Path, Path, int, list[str]]) -> list[tuple[str, str, str]]:
    """For each path and state: the verdict, and its reason."""
    (run, bank, seed, paths), found = job, []
    if not (exact := refbank.judge(run, bank)):
        return [("exact", "not validated", "")]
    frames = {dump.number: to_rgb(read_picture(dump.path)) for dump in load_run(run).dumps}
    for name in paths:
        faulty = with_square(frames, exact, random.Random(f"{seed} {run.name} {name}"))
        for state, own in (("healthy", frames), faulty):
            with tempfile.TemporaryDirectory() as folder:
                for file, data in PATHS[name](own):
                    Path(folder, file).write_bytes(data)
                result = refbank.judge(folder, bank, exact.scene, allow=["lossy"])
            verdict = result.verdict if result.verdict in ("validated", "inconclusive") else "regression"
            is_right = (verdict == "validated") == (state == "healthy")
            found.append((f"{name}, {state}", verdict, "" if is_right else f"{run.name}: {result.reason}"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--path", action="append", choices=list(PATHS))
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    truth, work = json.loads((args.corpus / "truth.json").read_text()), args.work / f"{args.seed}-{args.runs}"
    healthy = sorted(name for name, facts in truth["runs"].items() if facts["ok"])
    if not (bank := work / "bank").exists():
        shutil.copytree(args.corpus / "references", work / "references", copy_function=os.link)
        for name in random.Random(args.seed).sample(healthy, min(args.runs, len(healthy))):
            shutil.copytree(args.corpus / "runs" / name, work / "runs" / name, copy_function=os.link)
        build = ["build", work / "references", "--embedder", "builtin", *truth["build"]]
        for words in (build, ["learn", work / "runs", "--yes"]):
            command = [Path(sys.executable).with_name("refbank"), *words, "--bank", bank]
            subprocess.run(command, capture_output=True, check=words is build)
    runs = sorted(run for run in (work / "runs").iterdir() if run.name in healthy)
    with Pool(args.jobs) as pool:
        jobs = [(run, bank, args.seed, args.path or list(PATHS)) for run in runs]
        results = [row for rows in pool.imap(tried, jobs) for row in rows]
    print(*(f"{kind}: {miss}" for kind, _, miss in sorted(results) if miss), sep="\n")
    print(
        *(f"{kind}: {n} {verdict}" for (kind, verdict), n in sorted(Counter(r[:2] for r in results).items())),
        sep="\n",
    )


if __name__ == "__main__":
    main()
