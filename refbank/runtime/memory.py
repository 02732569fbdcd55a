"""Keeping memory in bounds, whatever the size of the pictures."""

import zlib
from collections.abc import Callable, MutableMapping
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_Scalar = TypeVar("_Scalar", bound=np.generic)
LARGE_PICTURE = 1280 * 720  # pixels; past that, one job takes the memory of two
_shared, _sharing = WeakValueDictionary[object, NDArray[Any]](), Lock()


def recent(megabytes: int, load: Callable[[int], _Value]) -> Callable[[int], _Value]:
    """Keeps the latest results, each an array or an object that holds arrays, up to a size."""
    return cached(LRUCache(megabytes * 2**20, size_of), lock=Lock())(load)


def room_for(size: int) -> LRUCache[Any, Any]:
    """Likewise, in bytes, as a mapping. It always holds the latest."""
    return LRUCache(size, lambda value: min(size_of(value), size))


def shared(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """It, or an equal one that is in use, read-only. A scene may play hundreds of times in one run."""
    content = np.packbits(array.view(np.bool_)) if array.dtype == bool else np.ascontiguousarray(array)
    with _sharing:
        other = _shared.setdefault((array.shape, array.dtype, zlib.crc32(content.data)), array)
    kept = other if other is array or np.array_equal(other, array) else array
    kept.flags.writeable = False
    return kept


def kept_in(cache: MutableMapping[_Key, _Value], make: Callable[[_Key], _Value], key: _Key) -> _Value:
    """For an object's own cache. lru_cache on its method would tie it into a cycle, and keep it for long."""
    if key not in cache:
        cache[key] = make(key)
    return cache[key]


def jobs_for(jobs: int, pixels: int) -> int:
    return max(jobs // 2, 1) if pixels > LARGE_PICTURE else jobs


def size_of(value: object) -> int:
    parts = [value] if isinstance(value, np.ndarray) else vars(value).values()
    return 1024 + sum(part.nbytes for part in parts if isinstance(part, np.ndarray))  # an empty one too
