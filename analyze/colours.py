"""A change of colours over the whole picture: an allowed tone curve, or a bug such as swapped channels."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from analyze import thresholds as limit
from analyze.reference import Reference
from refbank.pixels import Bytes, Mask, Offset, Picture, channels, differs, from_channels, shifted, thumbnail

_CHANNELS = ("blue", "green", "red")
_UNCHANGED = np.arange(256, dtype=np.uint8)
MAX_PAIRS = 20_000


@dataclass(frozen=True, eq=False)
class ColourMap:
    """Takes the run's colours back to the reference's."""

    description: str
    curves: Bytes  # 256 rows of blue, green, red and a zero
    order: tuple[int, ...] = (0, 1, 2)
    is_tone_curve: bool = False

    def apply(self, picture: Picture) -> Picture:
        ordered = channels(picture) if self.order == (0, 1, 2) else channels(picture)[..., [*self.order, 3]]
        flat = np.ascontiguousarray(ordered).reshape(1, -1, 4)
        return from_channels(cv2.LUT(flat, self.curves.reshape(1, 256, 4))).reshape(picture.shape)


def find_colour_map(
    views: list[Picture], reference: Reference, at: Offset, visible: Mask
) -> ColourMap | None:
    """The simplest map under which the run looks much more like the reference than it does as it is."""
    seen, wanted = _pairs(views, reference, at, visible)
    if not seen.size:
        return None
    error, wrong = _error(seen, wanted), float(differs(seen, wanted).mean())
    best, best_error = None, limit.COLOUR_MAP_GAIN * error
    for candidate in _candidates(seen, wanted):
        mapped = candidate.apply(seen)
        mends = float(differs(mapped, wanted).mean()) < limit.COLOUR_MAP_GAIN * wrong
        if mends and (left := _error(mapped, wanted)) < best_error:
            best, best_error = candidate, 0.7 * left  # a more general map must do clearly better
        elif (
            error > limit.MIN_COLOUR_ERROR
            and reference.record.whole
            and (left := _error(mapped, wanted)) < best_error
        ):
            best, best_error = candidate, 0.7 * left
    return best


def _pairs(views: list[Picture], reference: Reference, at: Offset, visible: Mask) -> tuple[Picture, Picture]:
    """Pixels of the run beside the reference's, from the frames that are nearest in light and shade."""
    poses, thumbnails = reference.key_thumbnails
    wanted_shapes = np.stack([_light_and_shade(small) for small in thumbnails])
    layers = reference.layers
    compared = (layers.stage if reference.has_stage else layers.known) & ~layers.ambient
    places = np.flatnonzero(shifted(compared, at, visible.shape) & visible)
    matches = []
    for view in views:
        likeness = wanted_shapes @ _light_and_shade(
            thumbnail(shifted(view, (-at[0], -at[1]), reference.shape))
        )
        matches.append((float(likeness.max()), poses[int(likeness.argmax())], view))
    seen, wanted = [], []
    for _, pose, view in sorted(matches, key=lambda match: -match[0])[:2]:
        here, there = view.ravel()[places], shifted(reference.picture(pose), at, view.shape).ravel()[places]
        lit = np.flatnonzero(here | there)
        lit = lit[:: max(len(lit) // MAX_PAIRS, 1) | 1]
        seen.append(here[lit])
        wanted.append(there[lit])
    return np.concatenate(seen), np.concatenate(wanted)


def _light_and_shade(small: Bytes) -> NDArray[np.float32]:
    grey = small.sum(axis=2, dtype=np.float32).ravel()
    grey -= grey.mean()
    unit: NDArray[np.float32] = grey / max(float(np.linalg.norm(grey)), 1e-6)
    return unit


def _error(a: Picture, b: Picture) -> float:
    return float(cv2.absdiff(channels(a), channels(b)).mean()) * 4 / 3


def _candidates(seen: Picture, wanted: Picture) -> Iterator[ColourMap]:
    for order in list(itertools.permutations(range(3)))[1:]:
        moved = [name for n, name in reversed(list(enumerate(_CHANNELS))) if order[n] != n]
        how = f"{' and '.join(moved)} are swapped" if len(moved) == 2 else "the colour channels are rotated"
        yield ColourMap(how, _table([_UNCHANGED] * 3), order)
    here, there = channels(seen)[:, :3], channels(wanted)[:, :3]
    ratio = float(here.sum()) / max(float(there.sum()), 1)
    how = f"the picture is {abs(ratio - 1):.0%} {'darker' if ratio < 1 else 'brighter'}"
    if (curve := _curve(here.ravel(), there.ravel(), smooth=True)) is not None:
        yield ColourMap(how, _table([curve] * 3), is_tone_curve=True)
    curves = [_curve(here[:, n], there[:, n], smooth=False) for n in range(3)]
    if all(curve is not None for curve in curves):
        yield ColourMap(
            "the whole picture's colours are changed", _table([c for c in curves if c is not None])
        )


def _curve(here: Bytes, there: Bytes, smooth: bool) -> Bytes | None:
    """Each level's median counterpart. A tone curve keeps black, rises steadily, and ignores levels that don't."""
    pairs = np.bincount(here.astype(np.intp) * 256 + there, minlength=1 << 16).reshape(256, 256)
    totals = pairs.sum(axis=1)
    medians = (pairs.cumsum(axis=1) * 2 >= totals[:, None]).argmax(axis=1)
    points = {0: 0} if smooth else {}
    for level in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals >= 8)].tolist():
        value = int(medians[level])
        if level not in points and (
            not smooth or all(_is_steady(level - x, value - y) for x, y in points.items())
        ):
            points[level] = value
    if len(points) < 2:
        return None
    if smooth and (top := max(points)) < 255:
        points[255] = min(points[top] + 255 - top, 255)
    levels = sorted(points)
    return np.rint(np.interp(_UNCHANGED, levels, [points[level] for level in levels])).astype(np.uint8)


def _is_steady(run: int, rise: int) -> bool:
    run, rise = (run, rise) if run > 0 else (-run, -rise)
    flattest, steepest = limit.TONE_SLOPES
    return flattest * run - 2 <= rise <= steepest * run + 2


def _table(curves: list[Bytes]) -> Bytes:
    return np.stack([*curves, np.zeros(256, np.uint8)], axis=1)
