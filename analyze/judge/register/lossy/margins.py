"""The bars and borders around a lossy picture. One that is blank must stay so."""

from collections.abc import Sequence

import cv2
import numpy as np

from analyze.judge.register.lossy.path import MOST_LIMIT, REACH, CapturePath, bgr
from refbank.imaging.pixels import Box, Mask, Picture

SPOT = 3  # pixels a side, over which a margin is averaged; a console's border may be only 8 deep


def blank_margins(path: CapturePath, dumps: Sequence[Picture]) -> list[Box]:
    """Those that are blank in most of the dumps. Overscan with picture in it is not."""
    (height, width), source = dumps[0].shape, path.source
    inner = source.grown(round(REACH * _scale(path)))
    right, bottom = inner.x + inner.width, inner.y + inner.height
    sides = (
        Box(0, source.y, inner.x, source.height),
        Box(right, source.y, width - right, source.height),
        Box(source.x, 0, source.width, inner.y),
        Box(source.x, bottom, source.width, height - bottom),
    )
    return [
        side
        for side in sides
        if min(side.width, side.height) >= SPOT * _scale(path)
        and 2 * sum(marks_on([side], path, dump).any() for dump in dumps) < len(dumps)
    ]


def marks_on(margins: Sequence[Box], path: CapturePath, dump: Picture) -> Mask:
    """A blank margin is the same all along the picture's edge, whatever lies side by side in it."""
    marks, spot = np.zeros(dump.shape, bool), round(SPOT * _scale(path))
    for box in margins:
        colours = cv2.blur(bgr(dump[box.slices]), (spot, spot))
        lines = colours if box.height == path.source.height else colours.swapaxes(0, 1)
        usual = np.median(lines[:: 4 * spot], axis=0).astype(np.uint8)
        usual = usual[None] if box.height == path.source.height else usual[:, None]
        gaps = cv2.absdiff(colours, np.broadcast_to(usual, colours.shape).copy())
        marks[box.slices] = np.maximum.reduce(cv2.split(gaps)) > MOST_LIMIT
    return marks


def _scale(path: CapturePath) -> float:
    return max(path.source.width / path.window.width, path.source.height / path.window.height, 1)
