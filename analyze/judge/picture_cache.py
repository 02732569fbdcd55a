"""Keeping a run's pictures at hand, within bounds. What it drops is decoded again."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from refbank.imaging.pixels import Picture, Sprite, count
from refbank.runtime.memory import room_for, size_of

_Kept = TypeVar("_Kept", Picture, Sprite)
LATEST_BYTES, EARLIER_BYTES = 56 * 2**20, 64 * 2**20  # 48 dumps of 640 x 480, and 800 patches
ROOM_TO_SPARE = 0.25  # of the latter may be in use, while a picture that is seldom needed is kept
PATCHED_SHARE = 1 / 8  # of its pixels, at most; a patch takes twice their bytes, and is slow to lay


@dataclass(frozen=True, eq=False)
class _Patch:
    """What turns an earlier picture into a later one."""

    base: Hashable  # the key of the earlier one
    places: NDArray[np.int32]
    pixels: Picture


class PictureCache:
    """The latest pictures and foregrounds are kept whole, and earlier pictures as the pixels that change."""

    def __init__(self) -> None:
        self._latest, self._earlier = room_for(LATEST_BYTES), room_for(EARLIER_BYTES)
        self._bases: dict[tuple[int, ...], Hashable] = {}  # by shape
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], _Kept]) -> _Kept:
        with self._lock:
            kept: Any = self._latest[key] if key in self._latest else self._restored(key)
        made: _Kept = make() if kept is None else kept
        with self._lock:
            if key not in self._latest:
                while self._latest and self._latest.currsize + size_of(made) > LATEST_BYTES:
                    self._retire(*self._latest.popitem())
                self._latest[key] = made
        return made

    def spare(self, key: Hashable) -> None:
        """It is seldom needed again, so it goes once room is short, unless patches may lie on it."""
        with self._lock:
            picture = self._latest.pop(key, None)
            if self._earlier.currsize < ROOM_TO_SPARE * EARLIER_BYTES:
                self._retire(key, picture)
            elif isinstance(self._earlier.get(key), _Patch):
                del self._earlier[key]

    def clear(self) -> None:
        with self._lock:
            self._latest.clear()
            self._earlier.clear()

    def _restored(self, key: Hashable) -> Picture | None:
        kept: Picture | _Patch | None = self._earlier.get(key)
        if not isinstance(kept, _Patch):
            return kept
        if not isinstance(base := self._earlier.get(kept.base), np.ndarray):
            del self._earlier[key]
            return None
        picture = base.copy()
        picture.ravel()[kept.places] = kept.pixels
        return picture

    def _retire(self, key: Hashable, picture: Picture | Sprite | None) -> None:
        if not isinstance(picture, np.ndarray) or key in self._earlier:
            return
        base = self._earlier.get(self._bases.get(picture.shape))
        if isinstance(base, np.ndarray) and count(changed := picture != base) <= PATCHED_SHARE * picture.size:
            places = np.flatnonzero(changed)
            self._earlier[key] = _Patch(
                self._bases[picture.shape], places.astype(np.int32), picture.take(places)
            )
        else:
            self._earlier[key], self._bases[picture.shape] = picture, key
