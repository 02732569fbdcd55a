"""Frames that a program holds as arrays."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from refbank.files.bmp import as_bmp
from refbank.imaging.pictures import read_bytes
from refbank.imaging.pixels import Bytes
from refbank.inputs.framefiles import FrameFile
from refbank.runtime import limits
from refbank.runtime.errors import RefbankError

_TO_BGRA = {(): cv2.COLOR_GRAY2BGRA, (3,): cv2.COLOR_RGB2BGRA, (4,): cv2.COLOR_RGBA2BGRA}


@dataclass(frozen=True)
class HeldFrame(FrameFile):
    """Its path is only a name. The array is fetched when it is needed, so the mapping may be a lazy one."""

    frames: Mapping[int, ArrayLike] = field(repr=False, compare=False)

    def read(self) -> bytes:
        return held_bytes(_checked(self.frames[self.number], self.number))


def held_bytes(pixels: Bytes) -> bytes:
    return as_bmp(np.asarray(cv2.cvtColor(pixels, _TO_BGRA[pixels.shape[2:]]), np.uint8))


def bytes_of(file: FrameFile) -> bytes:
    return file.read() if isinstance(file, HeldFrame) else read_bytes(file.path)


def held_frames(frames: Mapping[int, ArrayLike]) -> tuple[FrameFile, ...]:
    if not 0 < len(frames) <= limits.MAX_FRAMES_PER_RUN:
        raise RefbankError(
            f"The capture has {len(frames):,} frames. Pass 1 to {limits.MAX_FRAMES_PER_RUN:,}."
        )
    return tuple(HeldFrame(n, Path(f"frame_{n:05}"), frames) for n in sorted(map(_number, frames)))


def _number(key: Any) -> int:
    if not hasattr(key, "__index__") or not 0 <= key <= limits.MAX_FRAME_NUMBER:
        raise RefbankError(f"{key!r} is no frame number. Key the frames by whole numbers from 0.")
    return operator.index(key)


def _checked(frame: Any, number: int) -> Bytes:
    try:
        # As an array, a Pillow image with a palette would be its indexes. Converting clips wider values.
        is_of_bytes = hasattr(frame, "getpalette") and not frame.mode.startswith(("I", "F"))
        pixels = np.asarray(frame.convert("RGB") if is_of_bytes else frame)
    except ValueError as error:
        raise RefbankError(f"Frame {number} is not an array: {error}") from error
    if pixels.ndim < 2 or pixels.shape[2:] not in _TO_BGRA or not pixels.size:
        raise RefbankError(f"Frame {number} has the shape {pixels.shape}. Pass (height, width, 3), in RGB.")
    height, width = pixels.shape[:2]
    if max(height, width) > limits.MAX_PICTURE_SIDE or height * width > limits.MAX_PICTURE_PIXELS:
        raise RefbankError(f"Frame {number} has {width} x {height} pixels, which is over the limit.")
    if pixels.dtype != np.uint8 and (pixels.dtype.kind not in "iu" or pixels.min() < 0 or pixels.max() > 255):
        raise RefbankError(f"Frame {number} holds {pixels.dtype} values. Pass whole numbers from 0 to 255.")
    return np.ascontiguousarray(pixels, np.uint8)
