"""A mask as one bit a pixel, which is an eighth of the memory, and of the work to combine with another."""

import math

import numpy as np
from numpy.typing import NDArray

from refbank.pixels import Mask

Bits = NDArray[np.uint64]


def as_bits(mask: Mask) -> Bits:
    packed = np.packbits(mask)
    if spare := -len(packed) % 8:
        packed = np.concatenate([packed, np.zeros(spare, np.uint8)])
    return packed.view(np.uint64)


def as_mask(bits: Bits, shape: tuple[int, ...]) -> Mask:
    return np.unpackbits(bits.view(np.uint8), count=math.prod(shape)).view(np.bool_).reshape(shape)
