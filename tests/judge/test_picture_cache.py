"""The cache of a run's pictures gives back exactly what it was given, within its bounds."""

import tracemalloc

import numpy as np
import pytest

from analyze.judge import picture_cache
from analyze.judge.picture_cache import PictureCache
from refbank.runtime.memory import shared

SHAPE = 96, 128
BYTES = 4 * 96 * 128


@pytest.fixture
def cache(monkeypatch):
    monkeypatch.setattr(picture_cache, "LATEST_BYTES", 4 * BYTES)
    monkeypatch.setattr(picture_cache, "EARLIER_BYTES", 8 * BYTES)
    return PictureCache()


def picture(number, scene_length):
    """An actor walks before a backdrop that changes with each scene."""
    drawn = np.random.default_rng(number // scene_length).integers(0, 1 << 24, SHAPE, np.uint32)
    drawn[40:48, number % 120 :][:, :8] = number
    return drawn


@pytest.mark.parametrize("scene_length", [1, 2, 7, 500])
def test_every_picture_comes_back_as_it_was_and_memory_stays_bounded(cache, scene_length):
    rng = np.random.default_rng(scene_length)
    tracemalloc.start()
    try:
        for number in [*range(300), *rng.integers(300, size=600).tolist()]:
            found = cache.get(number, lambda number=number: picture(number, scene_length))
            assert np.array_equal(found, picture(number, scene_length))
            if rng.random() < 0.2:
                cache.spare(number)
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 16 * BYTES


def test_pictures_that_differ_little_are_made_once_though_they_dont_fit_whole(cache):
    made = []
    for number in [*range(100)] * 3:
        cache.get(number, lambda number=number: made.append(number) or picture(number, 50))
    assert made == list(range(100))


def test_pictures_that_were_spared_leave_the_others_in_place(cache):
    for number in range(40):
        cache.get(("noisy", number), lambda number=number: picture(number, 1))
        cache.spare(("noisy", number))
        cache.get(number, lambda number=number: picture(number, 50)[:90])
    for number in range(40):
        cache.get(number, lambda: pytest.fail("made again"))


def test_equal_arrays_are_kept_once_and_others_apart(monkeypatch):
    monkeypatch.setattr("zlib.crc32", lambda _: 0)  # as if all had one checksum
    first = shared(picture(1, 50))
    assert shared(picture(1, 50)) is first and not first.flags.writeable
    assert np.array_equal(shared(picture(2, 50)), picture(2, 50))
