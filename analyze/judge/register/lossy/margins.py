"""The bars and borders around a lossy picture. One that is blank must stay so."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from analyze.judge.register.lossy.path import MOST_LIMIT, REACH, CapturePath, bgr
from refbank.imaging.pixels import Box, Mask, Picture

SPOT = 3  # pixels a side, over which a margin is averaged; a console's border may be only 8 deep


@dataclass(frozen=True)
class Margin:
    box: Box  # of the dump
    along: int  # the axis in which it follows the picture's edge
    spot: int  # in the dump's pixels

    def marks(self, dump: Picture) -> Mask:
        """In its box. A blank one is the same all along the edge, whatever lies side by side in it."""
        colours = cv2.blur(bgr(dump[self.box.slices]), (self.spot, self.spot))
        lines = colours.take(range(0, colours.shape[self.along], 4 * self.spot), self.along)
        usual = np.median(lines, self.along, keepdims=True).astype(np.uint8)
        gaps = cv2.absdiff(colours, np.broadcast_to(usual, colours.shape).copy())
        return np.asarray(np.maximum.reduce(cv2.split(gaps)) > MOST_LIMIT)

    def is_blank_in(self, dumps: Sequence[Picture]) -> bool:
        """In most of them. Overscan with picture in it is not."""
        return 2 * sum(bool(self.marks(dump).any()) for dump in dumps) < len(dumps)


def margins_of(path: CapturePath, shape: tuple[int, ...]) -> list[Margin]:
    (height, width), source = shape, path.source
    scale = max(source.width / path.window.width, source.height / path.window.height, 1)
    inner = source.grown(round(REACH * scale))
    right, bottom = inner.x + inner.width, inner.y + inner.height
    sides = (
        (Box(0, source.y, inner.x, source.height), 0),
        (Box(right, source.y, width - right, source.height), 0),
        (Box(source.x, 0, source.width, inner.y), 1),
        (Box(source.x, bottom, source.width, height - bottom), 1),
    )
    deep = ((box, along) for box, along in sides if min(box.width, box.height) >= SPOT * scale)
    return [Margin(box, along, round(SPOT * scale)) for box, along in deep]
