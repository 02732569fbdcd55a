"""Keeping memory in bounds, whatever the size of the pictures."""

from collections.abc import Callable, MutableMapping
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache, cached

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
LARGE_PICTURE = 1280 * 720  # pixels; past that, one job takes the memory of two


def recent(megabytes: int, load: Callable[[int], _Value]) -> Callable[[int], _Value]:
    """Keeps the latest results, each an array or an object that holds arrays, up to a size."""
    return cached(LRUCache(megabytes * 2**20, _size_of), lock=Lock())(load)


def room_for(megabytes: int) -> MutableMapping[Any, Any]:
    """Likewise, as a cache for `kept_in`. It always holds the latest."""
    return LRUCache(room := megabytes * 2**20, lambda value: min(_size_of(value), room))


def kept_in(cache: MutableMapping[_Key, _Value], make: Callable[[_Key], _Value], key: _Key) -> _Value:
    """For an object's own cache. lru_cache on its method would tie it into a cycle, and keep it for long."""
    if key not in cache:
        cache[key] = make(key)
    return cache[key]


def jobs_for(jobs: int, pixels: int) -> int:
    return max(jobs // 2, 1) if pixels > LARGE_PICTURE else jobs


def _size_of(value: object) -> int:
    parts = [value] if isinstance(value, np.ndarray) else vars(value).values()
    return 1024 + sum(part.nbytes for part in parts if isinstance(part, np.ndarray))  # an empty one too
