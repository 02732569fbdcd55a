"""The scale, crop and borders that relate a run's dumps to a reference. Found once a run."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from analyze.judge.footage import Footage, Shot
from analyze.judge.reference import Reference
from analyze.judge.register.axes import Axis, Lines, edges_in, stretch_of
from analyze.judge.register.landmarks import Landmarks
from refbank.imaging.arrays import distinct, spread
from refbank.imaging.pixels import (
    Box,
    Mask,
    Offset,
    Picture,
    bounds,
    centred,
    count,
    differs,
    grown,
    region,
    shifted,
)

OVERSCAN = 1 / 12  # of the rows may be lost or added: 240 against 224, 480 against 448
IN_VIEW = 0.8  # of the reference's picture must be in the dumps, or they are not of this screen
LARGER = 1.25  # times the reference's size; a picture with more in it is not of this screen
SAME_SCALE = (0.7, 1.5)  # ratios of size between which a picture is cropped or bordered, and not scaled
MOST_SCALE = 16
CLEARLY_BETTER = 0.1  # of the landmarks more must agree, for a crop to be taken as off centre
SAMPLE_DUMPS = 5
BLENDED = 4  # times the reference's colours; a dither makes no more


@dataclass(frozen=True)
class Framing:
    """A view is a dump on the reference's screen. All judging is done in its pixels."""

    across: Axis
    down: Axis
    screen: tuple[int, ...]  # of the reference
    resampled: bool = False  # smoothed, or drawn at a higher resolution, so no pixel need match
    screen_at: Offset = (0, 0)  # the reference's corner, in the dump at the reference's scale
    bars: int = 0  # blank rows over the picture, at the top and at the bottom
    overscan: tuple[bool, bool] = (
        False,
        False,
    )  # picture that the reference lacks: at both sides, and in rows
    fits: bool = True

    @staticmethod
    def plain(shape: tuple[int, ...], screen: tuple[int, ...]) -> "Framing":
        return Framing(Axis(shape[1]), Axis(shape[0]), screen)

    @property
    def shape(self) -> tuple[int, int]:
        """Of the dumps."""
        return self.down.size, self.across.size

    @property
    def scale(self) -> tuple[float, float]:
        return self.across.scale, self.down.scale

    @property
    def scaled_shape(self) -> tuple[int, int]:
        return self.down.length, self.across.length

    def scaled(self, dump: Picture) -> Picture:
        return dump if self.scale == (1, 1) else dump[self.down.picks].take(self.across.picks, axis=1)

    @cached_property
    def window(self) -> Box:
        """The part of the screen that the dumps show."""
        height, width = self.scaled_shape
        return Box(-self.screen_at[0], self.bars - self.screen_at[1], width, height - 2 * self.bars).clipped(
            self.screen
        )

    def view(self, dump: Picture) -> Picture:
        if dump.shape != self.shape:  # a boot screen, or a change of resolution within the scene
            return centred(dump, self.screen)
        scaled = self.scaled(dump)
        if scaled.shape == self.screen and self.screen_at == (0, 0):
            return scaled
        return shifted(scaled, (-self.screen_at[0], -self.screen_at[1]), self.screen)

    def in_dump(self, box: Box) -> Box:
        x, y = box.moved(self.screen_at).corner
        (x, width), (y, height) = self.across.span(x, box.width), self.down.span(y, box.height)
        return Box(x, y, width, height)

    def on_screen(self, mask: Mask) -> Mask:
        """What a mask of the dump touches, or the nearest pixel of the screen."""
        y, x = np.nonzero(mask)
        x, y = self.across.pixels[x] - self.screen_at[0], self.down.pixels[y] - self.screen_at[1]
        touched = np.zeros(self.screen, bool)
        touched[y.clip(0, self.screen[0] - 1), x.clip(0, self.screen[1] - 1)] = True
        return touched

    def lost(self, crops_are_meant: bool) -> Mask:
        """What the dumps lack of the screen, beyond as many overscan rows at the top as at the bottom."""
        box, (height, width) = self.window, self.screen
        is_centred = abs(2 * box.x + box.width - width) <= 1, abs(2 * box.y + box.height - height) <= 1
        if is_centred[1] and (crops_are_meant or height - box.height <= OVERSCAN * height):
            box = replace(box, y=0, height=height)
        if is_centred[0] and crops_are_meant:
            box = replace(box, x=0, width=width)
        return ~region(self.screen, [box])

    def drops_pixels(self, shape: tuple[int, ...]) -> bool:
        is_whole = max(self.scale) <= 1 and self.in_dump(self.window).clipped(shape) == Box(
            0, 0, *shape[::-1]
        )
        return shape == self.shape and not (self.resampled or is_whole)

    def strays(self, dump: Picture, tolerance: int) -> Mask | None:
        """In the dump: what its view drops, and is neither a repeated pixel nor a blank border."""
        area = self.in_dump(self.window).clipped(self.shape)
        outside, strays = ~region(self.shape, [area]), np.zeros(self.shape, bool)
        outside[:, slice(None) if all(self.overscan) else area.slices[1]] &= not self.overscan[1]
        outside[area.slices[0]] &= not self.overscan[0]
        if outside.any():
            border = dump[outside]
            strays[outside] = differs(border, np.full_like(border, np.median(border)), tolerance)
        if max(self.scale) > 1:
            repeated = dump[self.down.originals(dump)].take(self.across.originals(dump.T), axis=1)
            unlike = differs(dump, repeated, tolerance)
            strays[area.slices] = unlike[area.slices]
        return strays if strays.any() else None


def find_framing(footage: Footage, reference: Reference) -> Framing:
    """Boot screens have sizes of their own, so the latest size that fits the reference is the game's."""
    latest_first = sorted(footage.shots, key=lambda shot: not shot.black)[::-1]
    framings = []
    for shape in list(dict.fromkeys(shot.shape for shot in latest_first))[:SAMPLE_DUMPS]:
        shots = [shot for shot in footage.shots if shot.shape == shape]
        shots = [shot for shot in shots if not shot.black] or shots
        framings.append(_frame(footage, spread(shots[len(shots) // 3 :], SAMPLE_DUMPS), reference))
        if framings[-1].fits or framings[-1].resampled:
            return framings[-1]
    return framings[0]


def _frame(footage: Footage, shots: list[Shot], reference: Reference) -> Framing:
    dumps, screen = [footage.picture(shot) for shot in shots], reference.shape
    if (shape := shots[0].shape) == screen:
        return _placed(Framing.plain(shape, screen), dumps, reference)
    lit = _lit(dumps)
    spans = (lit.x, lit.width), (lit.y, lit.height)
    edges = [edges_in(dumps, n) if shape[1 - n] > screen[1 - n] else np.zeros(0, np.intp) for n in (0, 1)]
    whole = [_upscaling(shape[1 - n], edges[n], screen[1 - n]) for n in (0, 1)]
    best = _placed(Framing(whole[0], whole[1], screen), dumps, reference)
    found = [stretch_of(shape[1 - n], edges[n], spans[n], screen[1 - n], bool(n)) for n in (0, 1)]
    # Few edges fit some stretch by chance, so then the reference decides.
    sure = [
        own if own and whole[n].scale == 1 and own.is_borne_out(edges[n]) else None
        for n, own in enumerate(found)
    ]
    for across, down in dict.fromkeys([tuple(sure), (sure[0], found[1]), (found[0], sure[1]), tuple(found)]):
        if across or down:
            other = _placed(Framing(across or whole[0], down or whole[1], screen), dumps, reference)
            gain = _likeness(other, dumps, reference) - _likeness(best, dumps, reference)
            if other.fits and (not best.fits or gain >= (0 if [across, down] == sure else CLEARLY_BETTER)):
                best = other
    lit = _lit([best.scaled(dump) for dump in dumps])
    is_other_size = not best.fits or max(lit.width / screen[1], lit.height / screen[0]) > 1 + OVERSCAN
    is_larger = min(lit.width / screen[1], lit.height / screen[0]) >= SAME_SCALE[1]
    if is_larger or (is_other_size and is_blended(dumps, reference)):
        return replace(best, resampled=True, fits=False)
    return best


def is_blended(dumps: list[Picture], reference: Reference) -> bool:
    """Smoothing and lossy compression make many colours out of few."""
    frames = spread(range(reference.record.prefix_length, reference.record.frame_count), SAMPLE_DUMPS)
    usual = max((len(distinct(reference.frames.picture(frame))) for frame in frames), default=np.inf)
    return 2 * sum(len(distinct(dump)) > BLENDED * usual for dump in dumps) > len(dumps)


def _likeness(framing: Framing, dumps: list[Picture], reference: Reference) -> float:
    marks = _marks(reference)
    return fmean(max(own.agreement(view, (0, 0)) for own in marks) for view in map(framing.view, dumps))


def _placed(framing: Framing, dumps: list[Picture], reference: Reference) -> Framing:
    screen = reference.shape
    scaled = [framing.scaled(dump) for dump in dumps]
    lit = _lit(scaled)
    framing = replace(framing, screen_at=_crop(scaled, lit, reference))
    height, top = framing.scaled_shape[0], framing.screen_at[1]
    has_bars = 2 * lit.y + lit.height == height and 0 < lit.y - max(top, 0) <= OVERSCAN / 2 * screen[0]
    # Bars hide picture only if the reference has some there. Otherwise they are compared.
    hidden = reference.frames.picture(-1)[: lit.y - top]
    if has_bars and not scaled[0][0, 0] and (len(np.unique(hidden)) > 1 or (top > 0 and hidden.any())):
        framing = replace(framing, bars=lit.y)
    extra = ~region(framing.scaled_shape, [Box(*framing.screen_at, *screen[::-1])])
    has_picture = sum(len(np.unique(picture[extra])) > 1 for picture in scaled) > len(scaled) / 2
    is_even = abs(2 * framing.screen_at[0] + screen[1] - (width := framing.scaled_shape[1])) <= 1
    overscan = (
        has_picture and is_even and width - screen[1] <= OVERSCAN * width,
        has_picture and height - screen[0] <= OVERSCAN * height,
    )
    window, too_large = framing.window, lit.width > LARGER * screen[1] or lit.height > LARGER * screen[0]
    fits = window.width * window.height >= IN_VIEW * screen[0] * screen[1] and not too_large
    return replace(framing, overscan=overscan, fits=fits)


def _lit(pictures: list[Picture]) -> Box:
    """Around all that is not of the border's colour."""
    lit, whole = Box(0, 0, 0, 0), Box(0, 0, *pictures[0].shape[::-1])
    for own in pictures:
        if lit != whole:
            lit = lit.union(bounds(differs(own, np.full_like(own, own[0, 0]))))
    return lit


def _upscaling(size: int, edges: Lines, wanted: int) -> Axis:
    """By a whole number, of the dump or of the reference."""
    if (ratio := size / wanted) < SAME_SCALE[0]:
        factor = round(1 / ratio)
        return Axis(size, 1 / factor if factor <= 4 and abs(factor * ratio - 1) < 1 - IN_VIEW else 1)
    if ratio < SAME_SCALE[1]:
        return Axis(size)
    repeat = int(np.gcd.reduce(np.diff(edges))) if len(edges) > 1 else 0
    factor = max((n for n in range(1, MOST_SCALE + 1) if repeat % n == 0 and ratio / n >= IN_VIEW), default=1)
    return Axis(size, factor, int(edges[0]) % factor if len(edges) else 0)


def _crop(pictures: list[Picture], lit: Box, reference: Reference) -> Offset:
    """Centred, unless the borders or the reference's landmarks clearly say otherwise."""
    slack = [pictures[0].shape[1 - axis] - reference.shape[1 - axis] for axis in (0, 1)]
    if slack == [0, 0]:
        return 0, 0
    xs, ys = (range(min(s, 0), max(s, 0) + 1) for s in slack)
    usual = (
        _covering(slack[0], lit.x, lit.width, reference.shape[1]),
        _covering(slack[1], lit.y, lit.height, reference.shape[0]),
    )
    shifts = [
        usual,
        (int(slack[0] / 2), int(slack[1] / 2)),
        *((x, usual[1]) for x in xs),
        *((usual[0], y) for y in ys),
    ]
    shifts += [
        (x, y)
        for x, y in itertools.product({xs[0], xs[-1], lit.x}, {ys[0], ys[-1], lit.y})
        if x in xs and y in ys
    ]
    marks = _marks(reference)
    each = [
        np.max([own.agreements(picture, np.array(shifts)) for own in marks], axis=0) for picture in pictures
    ]
    shares = np.max(each, axis=0) if reference.record.whole else np.median(each, axis=0)
    best = 1 if shares[1] + CLEARLY_BETTER > shares.max() else int(shares.argmax())
    is_better = shares[best] >= max(
        shares[0] + CLEARLY_BETTER * (best > 1), IN_VIEW if reference.has_stage else 1 / 2
    )
    return shifts[best] if is_better else usual


def _covering(slack: int, lit_start: int, lit_length: int, wanted: int) -> int:
    """The centred start if it leaves only border outside; else the one that the border tells."""
    centre = int(slack / 2)
    if slack <= 0 or lit_length > wanted or lit_start + lit_length - wanted <= centre <= lit_start:
        return centre
    return lit_start if lit_length == wanted else 0 if lit_start < centre else slack


def _marks(reference: Reference) -> list[Landmarks]:
    layers = reference.layers
    if reference.has_stage:  # a moved stage would pass for another crop
        return [Landmarks.of(layers.plate, layers.known & ~grown(layers.stage | layers.ambient, 8))]
    if not reference.record.whole and count(layers.plate[1:] != layers.plate[:-1]) > layers.plate.shape[1]:
        return [Landmarks.of(layers.plate, layers.known)]
    frames = spread(range(reference.record.prefix_length, reference.record.frame_count), 8 * SAMPLE_DUMPS)
    return [Landmarks.of(reference.frames.picture(frame), layers.known) for frame in frames or [-1]]
