"""Counting, dump after dump, the probes that speak against each pose."""

import numpy as np
from numpy.typing import NDArray

from refbank.imaging.pixels import Mask, Picture, differs

_SEEN, _STANDS_OUT = np.uint32(1 << 24), np.uint32(1 << 25)  # above a probe's colour


class Tally:
    """Few probes change from one dump to the next."""

    def __init__(self, colours: Picture, drawn: Mask, tolerance: int) -> None:
        self._colours, self._drawn, self._tolerance = colours, drawn, tolerance
        self._last = np.zeros(len(drawn), np.uint32)
        self._totals = np.zeros(drawn.shape[1], np.int32)

    def of(self, found: Picture, seen: Mask, stands_out: Mask) -> NDArray[np.int32]:
        """A pose is wrong where the dump lacks it, and where it leaves over what stands out."""
        states = (found | _SEEN | stands_out * _STANDS_OUT) * seen
        changed = np.flatnonzero(states != self._last)
        if 2 * len(changed) < len(states):
            self._totals = self._totals + self._votes(states, changed) - self._votes(self._last, changed)
        else:
            self._totals = self._votes(states, slice(None))
        self._last = states
        return self._totals

    def _votes(self, states: Picture, places: NDArray[np.intp] | slice) -> NDArray[np.int32]:
        states, drawn = states[places, None], self._drawn[places]
        found = np.broadcast_to(states & np.uint32(0xFFFFFF), drawn.shape)
        lacking = drawn & differs(self._colours[places], found, self._tolerance) & (states >= _SEEN)
        against = (lacking | (~drawn & (states >= _STANDS_OUT))).view(np.uint8)
        return np.asarray(against.sum(axis=0, dtype=np.min_scalar_type(len(against))), np.int32)
