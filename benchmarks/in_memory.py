"""`refbank.judge` on frames in memory, beside hashing them: python benchmarks/in_memory.py

The frames are 256 x 224 pixels of the demo's scenes, and the references have every one. The bank is opened
anew for each measurement, so short runs mostly measure the loading of their references.
"""

import hashlib
import tempfile
from pathlib import Path
from time import perf_counter

import cv2

import refbank
from refbank.demo import SCENES
from refbank.demo.shots import Shot
from refbank.imaging.pictures import encode_png
from refbank.imaging.pixels import centred, to_rgb

SHAPE = 224, 256
LATE = 7  # frames, by which the runs' numbers differ from the references'


def measure(held: int) -> None:
    """The actors hold each pose for so many frames, while the waves move on."""
    with tempfile.TemporaryDirectory() as folder:
        captures = {}
        for name, scene in SCENES.items():
            shots = (Shot(scene, scene.look, n // held, wave=n) for n in range(held * len(scene.beats)))
            pictures = [centred(shot.picture(), SHAPE) for shot in shots]
            Path(folder, name).mkdir()
            for number, picture in enumerate(pictures):
                Path(folder, name, f"frame_{number:05}.png").write_bytes(encode_png(picture))
            captures[name] = list(map(to_rgb, pictures))
        black = 0 * to_rgb(pictures[0])
        for title, lead_in in (("as they are", {}), ("after a boot screen", {0: black})):
            bank = refbank.build(folder, profile="default", embedder="builtin")
            began = perf_counter()
            results = [
                refbank.judge(lead_in | dict(enumerate(own, LATE)), bank, name)
                for name, own in captures.items()
            ]
            judging, began = perf_counter() - began, perf_counter()
            hashes = [hashlib.sha256(frame).digest() for own in captures.values() for frame in own]
            hashing = perf_counter() - began
            print(
                f"Runs of {len(hashes) // len(results)} frames, {title}: {sum(map(bool, results))} validated"
            )
            print(f"  {len(hashes) / judging:,.0f} frames a second, {judging / hashing:.1f} times hashing")


def main() -> None:
    cv2.setNumThreads(1)
    for held in (1, 4):
        measure(held)


if __name__ == "__main__":
    main()
