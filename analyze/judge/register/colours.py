"""The one conversion by which the references' colours arrive in a run's dumps."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from refbank.imaging.pixels import Bytes, Offset, Picture, channels, count, differs, from_channels
from refbank.parts.known import ColourTable

DITHER = np.array([[-4, 0, -3, 1], [2, -2, 3, -1], [-3, 1, -4, 0], [3, -1, 2, -2]], np.int16)  # the PS1's
LEVELS = np.arange(256)
Pairwise = NDArray[np.uint16]
CONSISTENT = 0.99  # of the nearly equal pixels must follow one table; the rest are then found wrong
LEAST_SLOPE = 0.2  # a tone curve that is flatter over a quarter of the levels hides what is drawn in them
_WIDENINGS: tuple[Callable[[NDArray[np.intp], int], NDArray[np.intp]], ...] = (
    lambda level, bits: level << 8 - bits,
    lambda level, bits: level << 8 - bits | level >> 2 * bits - 8,
    lambda level, bits: level << 8 - bits | level & (1 << 8 - bits) - 1,
    lambda level, bits: (level * 255 + (1 << bits - 1) - 1) // ((1 << bits) - 1),
    lambda level, bits: level * 255 // ((1 << bits) - 1),
)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pixels of a dump beside those of the reference's nearest picture."""

    pose: int
    wanted: Picture
    found: Picture
    x: NDArray[np.intp]
    y: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Conversion:
    name: str = ""  # a phrase; empty for none
    levels: Bytes | None = None  # 256 rows of blue, green, red and a zero
    dither: Offset | None = None  # where its pattern starts, on the screen
    table: dict[int, int] = field(default_factory=dict)  # single colours, after all else
    same: tuple[tuple[int, int], ...] = ()  # from the profile
    palette: Picture = field(default_factory=lambda: np.zeros(0, np.uint32))  # of the references
    is_new: bool = False
    is_curve: bool = False

    def apply(self, pixels: Picture, at: Offset) -> Picture:
        if self.dither is None or not pixels.size:
            return self.unified(self._converted(pixels))
        y, x = np.ogrid[at[1] : at[1] + pixels.shape[0], at[0] : at[0] + pixels.shape[1]]
        return self.apply_at(pixels, x, y)

    def apply_at(self, pixels: Picture, x: NDArray[np.intp], y: NDArray[np.intp]) -> Picture:
        return self.unified(self._converted(self._dithered(pixels, x, y, 1)))

    def unified(self, pixels: Picture) -> Picture:
        """With one colour for those that the profile calls the same."""
        for alias, colour in self.aliases:
            if (aliased := pixels == alias).any():
                pixels = pixels ^ aliased * np.uint32(alias ^ colour)
        return pixels

    def undo(self, pixels: Picture, at: Offset) -> Picture:
        """Colours that would arrive so: those of the references wherever there are such."""
        if (self.levels is None and not self.table) or not pixels.size:
            return pixels
        y, x = np.ogrid[at[1] : at[1] + pixels.shape[0], at[0] : at[0] + pixels.shape[1]]
        undone = self._dithered(_looked_up(pixels, self._inverse), x, y, -1).copy()
        palette, step = (
            np.union1d(self.palette, np.array(list(self.table), np.uint32)),
            1 if self.dither is None else 4,
        )
        for down, across in itertools.product(range(step), repeat=2):
            arrived = self.apply_at(palette, np.array(at[0] + across), np.array(at[1] + down))
            order, cell = np.argsort(arrived, kind="stable"), pixels[down::step, across::step]
            nearest = order[np.searchsorted(arrived[order], cell).clip(max=len(order) - 1)]
            np.copyto(undone[down::step, across::step], palette[nearest], where=arrived[nearest] == cell)
        return undone

    def misses(self, pairs: Pairs, tolerance: int) -> int:
        return count(
            differs(self.apply_at(pairs.wanted, pairs.x, pairs.y), self.unified(pairs.found), tolerance)
        )

    @cached_property
    def aliases(self) -> tuple[tuple[int, int], ...]:
        return tuple((alias, int(self._converted(np.array([own], np.uint32))[0])) for own, alias in self.same)

    @cached_property
    def _forward(self) -> Pairwise | None:
        return _in_pairs(self.levels)

    @cached_property
    def _inverse(self) -> Pairwise | None:
        if self.levels is None:
            return None
        firsts = [np.searchsorted(own, LEVELS).clip(max=255) for own in self.levels.T[:3]]
        return _in_pairs(np.stack(firsts, axis=1).astype(np.uint8))

    def _dithered(self, pixels: Picture, x: NDArray[np.intp], y: NDArray[np.intp], sign: int) -> Picture:
        if self.dither is None:
            return pixels
        offsets = sign * DITHER[(y - self.dither[1]) % 4, (x - self.dither[0]) % 4][..., None]
        return from_channels((channels(pixels) + offsets).clip(0, 255).astype(np.uint8)) & np.uint32(0xFFFFFF)

    def _converted(self, pixels: Picture) -> Picture:
        pixels = _looked_up(pixels, self._forward)
        if self.table and pixels.size:
            before, after = np.array(sorted(self.table.items()), np.uint32).T
            at = np.searchsorted(before, pixels).clip(max=len(before) - 1)
            pixels = np.where(before[at] == pixels, after[at], pixels)
        return pixels


def usual_conversions(
    plain: Conversion, corners: Sequence[Offset], tables: Sequence[ColourTable]
) -> Iterator[Conversion]:
    """The simplest first. `corners` are those at which a dither pattern may start."""
    yield plain
    for dither, green, widen in itertools.product((None, *corners), (5, 6), _WIDENINGS):
        columns = [widen(LEVELS >> 8 - bits, bits) for bits in (5, green, 5)]
        name = f"{10 + green}-bit colour" + " with dither" * (dither is not None)
        yield replace(
            plain, name=name, levels=np.stack([*columns, 0 * LEVELS], axis=1).astype(np.uint8), dither=dither
        )
    joined: list[dict[int, int]] = []
    for table in tables:
        fitting = (own for own in joined if all(own.get(a, b) == b for a, b in table.pairs))
        if (own := next(fitting, None)) is None:
            joined.append(own := {})
        own.update(table.pairs)
    yield from (replace(plain, name="an accepted table of colours", table=table) for table in joined)


def fitted_table(plain: Conversion, samples: Sequence[Pairs], still: bool) -> Conversion | None:
    """Each colour as it most often arrives. One that a single pose has, as in a fade, tells nothing."""
    seen = [
        np.unique(s.wanted.astype(np.int64) << 24 | plain.unified(s.found), return_counts=True)
        for s in samples
    ]
    pairs, kind = np.unique(np.concatenate([own for own, _ in seen]), return_inverse=True)
    times = np.bincount(kind, np.concatenate([own for _, own in seen]))
    usual = {int(pair >> 24): n for n in np.argsort(times, kind="stable") for pair in [pairs[n]]}
    table = {colour: int(pairs[n] & 0xFFFFFF) for colour, n in usual.items()}
    changed = np.array([colour for colour, arrives in table.items() if colour != arrives], np.int64)
    poses = {s.pose for s, (own, _) in zip(samples, seen, strict=True) if np.isin(own >> 24, changed).any()}
    everywhere = len(poses) == len({s.pose for s in samples}) and (still or len(poses) > 1)
    if not everywhere or times[list(usual.values())].sum() < CONSISTENT * times.sum():
        return None
    return replace(plain, name="a new table of colours", table=table, is_new=True)


def fitted_curve(plain: Conversion, samples: Sequence[Pairs]) -> Conversion | None:
    """One rising curve for all three channels."""
    votes = np.zeros(256 * 256)
    for sample in samples:
        wanted, found = (
            channels(own)[:, :3].ravel().astype(np.intp) for own in (sample.wanted, sample.found)
        )
        own = np.bincount(wanted * 256 + found, minlength=len(votes))
        # A dump that is its frame exactly outweighs those that lie between frames.
        votes += own / (1 + own.sum() - own.reshape(256, 256).max(axis=1).sum())
    running = votes.reshape(256, 256).cumsum(axis=1)
    if not (shown := np.flatnonzero(running[:, -1])).size:
        return None
    medians = (2 * running >= running[:, -1:]).argmax(axis=1)[shown]
    # Levels that few pixels have give way to those that many have.
    points = {0: 0, 255: 255}
    for level, median in sorted(
        zip(shown.tolist(), medians.tolist(), strict=True), key=lambda p: -running[p[0], -1]
    ):
        if all((level - other) * (median - value) >= 0 for other, value in points.items()):
            points[level] = median
    curve = np.interp(LEVELS, *np.array(sorted(points.items())).T).round()
    if (curve[64:] - curve[:-64])[shown[0] : max(shown[-1] - 63, shown[0])].min(
        initial=64
    ) < LEAST_SLOPE * 64:
        return None
    return replace(
        plain,
        name="a tone curve",
        is_curve=True,
        levels=np.stack([curve] * 3 + [0 * LEVELS], axis=1).astype(np.uint8),
    )


def _in_pairs(levels: Bytes | None) -> Pairwise | None:
    """Two channels are looked up at once. Red has blue's levels, and the zero beside it is put back."""
    if levels is None:
        return None
    return np.asarray(np.add.outer(levels[:, 1].astype(np.uint16) << 8, levels[:, 0])).ravel()


def _looked_up(pixels: Picture, table: Pairwise | None) -> Picture:
    if table is None or not pixels.size:
        return pixels
    found: Picture = cv2.LUT(np.ascontiguousarray(pixels).reshape(1, -1).view(np.uint16), table).view(
        np.uint32
    )
    found &= np.uint32(0xFFFFFF)
    return found.reshape(pixels.shape)
