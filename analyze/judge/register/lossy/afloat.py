"""The known floating props that a noisy dump shows."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

import cv2
import numpy as np

from analyze.judge.register.lossy.canvas import Canvas, Finder, Floats
from analyze.judge.register.lossy.path import MOST_LIMIT, grey
from refbank.imaging.pixels import Box, Bytes, Mask, Sprite, bounds, count, cropped, grown, shifted, to_grey
from refbank.parts.floating import LEAST_AREA, Sky
from refbank.parts.part import Part

MOST_AFLOAT = 12
WAYS_TRIED = 5  # props are looked at closely, in each round
AS_WELL = 1.5  # times the error of a round's best prop; one that is not there has ten times as much
DOUBT = LEAST_AREA * MOST_LIMIT**2  # squared levels are added to each error, since a glimpse fits by chance
LEAST_GAIN = DOUBT / 4  # less does not misfit
GLIMPSED = 48  # pixels around a glimpse, in which the rest of its prop must not show


def afloat(
    canvas: Canvas, sky: Sky, parts: Sequence[Part], behind: Sequence[Sprite], before: Sequence[Sprite]
) -> list[Sprite]:
    """From back to front. What lies in front is whole and so fits best, and is found first."""
    ways, found = [way.sprite for part in parts for way in (part, part.mirrored)], list[Sprite]()
    places = None
    while ways and len(found) < MOST_AFLOAT:
        ahead, open_ = [*found, *before], sky.mask & canvas.seen
        for sprite in ahead:
            sprite.mark(open_, False)
        picture = canvas.painted([*behind, *ahead])
        if not (left := canvas.path.misfit(canvas.found, picture, canvas.seen) & open_).any():
            break
        places = places or _Places(ways, bounds(sky.mask))
        likely = places.likely(grey(canvas.colours), open_, left)
        if not (more := _fitting(canvas, likely, behind, ahead, open_)):
            if count(left) > GLIMPSED**2:
                break
            # A glimpse may be all outline.
            finder = Finder(canvas, picture, open_, bounds(left).grown(GLIMPSED).clipped(left.shape))
            ranked = sorted(map(finder.best, ways), key=itemgetter(0), reverse=True)[:WAYS_TRIED]
            near = [canvas.nudged(own, behind, ahead) for _, own in ranked]
            gain, best = max(((canvas.gain(own, behind, ahead), own) for own in near), key=itemgetter(0))
            if gain < LEAST_GAIN:
                break
            more = [best]
        found = [*more, *found]
    for sprite in found[:]:  # two that hardly overlap both fit well, in either order
        others, box = [own for own in found if own is not sprite], canvas.around([sprite])
        orders = ([*others[:depth], sprite, *others[depth:]] for depth in range(len(found)))
        found = min(orders, key=lambda order: canvas.error([*behind, *order, *before], box))
    return found


class _Places:
    """Tries props at every place at once. Their spectra serve all rounds, as those of matchTemplate can't."""

    def __init__(self, ways: Sequence[Sprite], area: Box) -> None:
        self._area, self._margin = area, np.max([way.mask.shape for way in ways], axis=0)[::-1].tolist()
        self._shape = tuple(
            cv2.getOptimalDFTSize(side + more)
            for side, more in zip((area.height, area.width), self._margin[::-1], strict=True)
        )
        self._ways = {way: self._spectra(to_grey(way.pixels), _inner(way.mask), (0, 0)) for way in ways}

    def likely(self, light: Bytes, open_: Mask, left: Mask) -> list[Sprite]:
        """Each where what shows of it is most like the dump, among the places that touch what is left."""
        area, (across, down), ranked = self._area.slices, self._margin, []
        shown, lit, squared = self._spectra(light[area], open_[area], (across, down))
        wanted = self._spectra(light[area], left[area], (across, down))[0]
        for way, (mask, own, own_squared) in self._ways.items():
            errors = _summed(_times(squared, mask) - 2 * _times(lit, own) + _times(shown, own_squared))
            errors = (errors + DOUBT / 3) / np.maximum(_summed(_times(shown, mask)), 1)
            error, _, (x, y), _ = cv2.minMaxLoc(errors, (_summed(_times(wanted, mask)) > 1).view(np.uint8))
            ranked.append((error, replace(way, x=self._area.x + x - across, y=self._area.y + y - down)))
        return [sprite for _, sprite in sorted(ranked, key=itemgetter(0))[:WAYS_TRIED]]

    def _spectra(self, light: Bytes, mask: Mask, at: tuple[int, int]) -> list[Floats]:
        """Of the mask, the light under it and its square. Levels about zero keep the sums exact."""
        levels = (light.astype(np.float32) - 128) * mask
        powers = (mask.astype(np.float32), levels, levels**2)
        return [np.asarray(cv2.dft(shifted(own, at, self._shape)), np.float32) for own in powers]


def _times(picture: Floats, patch: Floats) -> Floats:
    return np.asarray(cv2.mulSpectrums(picture, patch, 0, conjB=True), np.float32)


def _summed(spectrum: Floats) -> Floats:
    return np.asarray(cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE), np.float32)


def _fitting(
    canvas: Canvas, likely: Sequence[Sprite], behind: Sequence[Sprite], ahead: Sequence[Sprite], open_: Mask
) -> list[Sprite]:
    errors = ((_unlikeness(canvas, own, behind, ahead, open_), own) for own in likely)
    found, limit = list[Sprite](), float(MOST_LIMIT**2)
    for unlikeness, sprite in sorted(errors, key=itemgetter(0)):
        if unlikeness > limit:
            break
        nudged = canvas.nudged(sprite, behind, ahead)  # only its outline places one that is flat inside
        if _unlikeness(canvas, nudged, behind, ahead, open_) <= AS_WELL * unlikeness:
            sprite = nudged
        if canvas.gain(sprite, behind, [*found, *ahead]) >= LEAST_GAIN:
            found, limit = [sprite, *found], min(limit, AS_WELL * unlikeness)
    return found


def _unlikeness(
    canvas: Canvas, sprite: Sprite, behind: Sequence[Sprite], ahead: Sequence[Sprite], open_: Mask
) -> float:
    """For each pixel."""
    box = canvas.around([sprite])
    inner = cropped(open_ & _inner(sprite.mask_in(open_.shape)), box)
    if not inner.any():
        return np.inf
    passed = canvas.path.passed(canvas.painted([*behind, sprite, *ahead], box))
    return (
        cv2.norm(canvas.colours[box.slices], passed, cv2.NORM_L2SQR, inner.view(np.uint8)) + DOUBT
    ) / count(inner)


def _inner(mask: Mask) -> Mask:
    """An outline is mixed with whatever lies behind."""
    return ~grown(~np.pad(mask, 1), 1)[1:-1, 1:-1]
