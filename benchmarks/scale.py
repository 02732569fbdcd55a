"""How time and memory grow at ten times the usual size, on the demo's world.

    python benchmarks/scale.py [--scenes 63] [--dumps 2000] [--jobs 2]

Needs the development extra, and about 2 GB of temporary disk space.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

from commands import Cost, cost_of

from refbank.demo import SCENES, TITLE_FRAMES, Variation, play, write_run
from refbank.demo.screens import title_card
from refbank.demo.shots import Shot
from refbank.imaging.pictures import encode_png

FACTOR = 10
RUN_SCENE = "FISHING-1"


def write_scenes(folder: Path, count: int) -> None:
    """The demo's scenes again and again, with the actors moved a little so that no two are alike."""
    title, shifts = encode_png(title_card()), itertools.product(range(12), range(12))
    copies = ((shift, scene) for shift in shifts for scene in SCENES.values())
    for number, (shift, scene) in enumerate(itertools.islice(copies, count)):
        frames = folder / (scene.name if shift == (0, 0) else f"{scene.family}-{100 + number}")
        frames.mkdir(parents=True)
        shots = (Shot(scene, scene.look, beat, wave=beat) for beat in range(len(scene.beats)))
        files = (encode_png(shot.picture([actor.moved(shift) for actor in shot.actors])) for shot in shots)
        for frame, data in enumerate(itertools.chain([title] * TITLE_FRAMES, files)):
            (frames / f"frame_{frame:05}.png").write_bytes(data)


def write_long_run(folder: Path, dumps: int) -> None:
    """The scene in a loop, with telemetry, so that no two dumps are the same file."""
    once = sum(1 for _ in play(RUN_SCENE, Variation(lead_in=0)))
    write_run(folder, RUN_SCENE, Variation(telemetry=True, loops=-(-dumps // once)))


def report(titles: list[str], costs: list[Cost]) -> None:
    for title, cost in zip(titles, costs, strict=True):
        print(f"{title:<30}{cost}   {cost.seconds / costs[0].seconds:.1f} times the first", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenes", type=int, default=63)
    parser.add_argument("--dumps", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work, scenes = Path(folder), (args.scenes, FACTOR * args.scenes)

        def build(count: int) -> Cost:
            write_scenes(work / str(count), count)
            options = ("--profile", "demo-island", "--embedder", "builtin", "--jobs", args.jobs)
            return cost_of("refbank", "build", work / str(count), *options)

        def analysis(run: str, count: int, exits: tuple[int, ...]) -> Cost:
            options = ("--bank", work / str(count) / ".refbank", "--no-explain", "--jobs", args.jobs)
            return cost_of("analyze-run", work / run, *options, exits=exits)

        report([f"build of {count} scenes" for count in scenes], [build(count) for count in scenes])
        write_run(work / "wrong", RUN_SCENE, fault="other_family")
        report([f"wrong scene among {n}" for n in scenes], [analysis("wrong", n, (1,)) for n in scenes])
        dumps = (args.dumps, FACTOR * args.dumps)
        write_run(work / "once", RUN_SCENE, Variation(telemetry=True))
        cost_of("refbank", "learn", work / "once", "--yes", "--bank", work / str(args.scenes) / ".refbank")
        for count in dumps:
            write_long_run(work / f"run-{count}", count)
        report(
            [f"run of {n:,} dumps" for n in dumps], [analysis(f"run-{n}", args.scenes, (0,)) for n in dumps]
        )


if __name__ == "__main__":
    main()
