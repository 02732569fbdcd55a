"""Keeping memory in bounds, whatever the size of the pictures."""

from collections.abc import Callable
from threading import Lock
from typing import TypeVar

import numpy as np
from cachetools import LRUCache, cached

_Arrays = TypeVar("_Arrays")
LARGE_PICTURE = 1280 * 720  # pixels; past that, one job takes the memory of two


def recent(megabytes: int, load: Callable[[int], _Arrays]) -> Callable[[int], _Arrays]:
    """Keeps the latest results, each an array or an object that holds arrays, up to a size."""
    return cached(LRUCache(megabytes * 2**20, _size_of), lock=Lock())(load)


def jobs_for(jobs: int, pixels: int) -> int:
    return max(jobs // 2, 1) if pixels > LARGE_PICTURE else jobs


def _size_of(value: object) -> int:
    parts = [value] if isinstance(value, np.ndarray) else vars(value).values()
    return 1024 + sum(part.nbytes for part in parts if isinstance(part, np.ndarray))  # an empty one too
