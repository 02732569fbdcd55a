"""What stands still in a lossy playing must look the same in each of its dumps.

A path blurs a dither beyond what its model can tell, but it does so alike each time. So dumps are held to
each other far more closely than to a drawn picture.
"""

from collections.abc import Sequence

import numpy as np

from analyze.judge.register.lossy.path import FAULT_SIDE, PATCH, REACH, CapturePath, bgr, grain
from refbank.imaging.pixels import Mask, Picture, count, grown

BLOCK = 16  # pixels, over which a codec spreads a change
LEAST_STIR = 4  # levels; H.264 at crf 18 or 23 goes on refining a still picture by up to 3
REFINED = 1 / 4  # of the limit on the light's grain, by which a coarser codec may refine it
SPOT = 3 * (FAULT_SIDE + PATCH) ** 2  # pixels; what stirs in more is the dump's noise, as in a key frame
MARGIN = 2  # times that noise


class Stillness:
    def __init__(self, samples: Sequence[Picture], moving: Mask, path: CapturePath) -> None:
        """`samples` are a few of the playing's dumps, on the screen."""
        self._usual = np.median([bgr(own) for own in samples], axis=0).astype(np.uint8)
        self._still = ~grown(moving, BLOCK + 1)
        _, of_light, _ = path.limits
        self._least = max(LEAST_STIR, int(REFINED * of_light))

    def stirred(self, found: Picture) -> Mask:
        if count(self._still) <= 2 * SPOT:
            return np.zeros_like(self._still)
        gaps = grain(bgr(found), self._usual) * self._still
        if gaps.max() <= self._least:
            return np.zeros_like(self._still)
        noise = int(np.partition(gaps, -SPOT, axis=None)[-SPOT])
        return grown(gaps > self._least + MARGIN * noise, REACH) & self._still
