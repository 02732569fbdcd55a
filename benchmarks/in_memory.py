"""`refbank.judge` on frames in memory, beside hashing them: python benchmarks/in_memory.py

The frames are 256 x 224 pixels of the demo's scenes, and the references have every one.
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
LATE = 7  # frames


def main() -> None:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        captures = {}
        for name, scene in SCENES.items():
            shots = (Shot(scene, scene.look, beat, wave=beat) for beat in range(len(scene.beats)))
            pictures = [centred(shot.picture(), SHAPE) for shot in shots]
            Path(folder, name).mkdir()
            for number, picture in enumerate(pictures):
                Path(folder, name, f"frame_{number:05}.png").write_bytes(encode_png(picture))
            captures[name] = list(map(to_rgb, pictures))
        for title, first in (("With the references' numbers", 0), (f"{LATE} frames later", LATE)):
            bank = refbank.build(folder, profile="default", embedder="builtin")
            began = perf_counter()
            results = [
                refbank.judge(dict(enumerate(own, first)), bank, name) for name, own in captures.items()
            ]
            judging, began = perf_counter() - began, perf_counter()
            hashes = [hashlib.sha256(frame).digest() for own in captures.values() for frame in own]
            hashing = perf_counter() - began
            print(f"{title}: {sum(map(bool, results))} of {len(results)} validated")
            print(f"  {len(hashes) / judging:,.0f} frames a second, {judging / hashing:.1f} times hashing")


if __name__ == "__main__":
    main()
