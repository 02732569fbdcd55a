"""What a smoothed or lossy capture does to a picture, and whether a dump can have come from one."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from refbank.imaging.pixels import Box, Bytes, Mask, Picture, channels, from_channels, grown

FAULT_SIDE = 8  # pixels, of the square for which the smallest fault is told
PATCH = 6  # pixels a side, over which differences are averaged; the 2 x 2 cells of colour and dither cancel
REACH = 2  # pixels, over which a capture spreads what lies beside the compared ones
# The limits are in levels of a channel.
LEAST_LIMIT = 8  # rounding and another scaler's weights make less
MOST_LIMIT = 30  # a square that is 48 levels off still shows
MOST_LIMITS = (MOST_LIMIT, MOST_LIMIT, 2 * MOST_LIMIT)  # compression costs the grain of colours the most
HIDING = 0.5  # of the limit is as much as noise has been seen to take away from a fault


@dataclass(frozen=True, eq=False)
class CapturePath:
    """One for the whole run. It works on the reference's pixels, in blue, green and red."""

    source: Box  # of the dump
    window: Box  # of the screen, which that shows
    blur: float = 0.25  # square pixels, as a variance
    colour_blur: float = 0  # likewise
    early: float = 0.5  # of the blur comes before the colours are clipped
    levels: NDArray[np.float64] | None = None  # a matrix of 3 x 4
    limits: tuple[float, ...] = MOST_LIMITS  # for each of `gaps`

    def on_screen(self, dump: Picture, screen: tuple[int, ...]) -> Picture:
        size, picture = (self.window.width, self.window.height), np.zeros(screen, np.uint32)
        scaled = cv2.resize(channels(dump)[self.source.slices], size, interpolation=cv2.INTER_AREA)
        picture[self.window.slices] = from_channels(scaled)
        return picture

    def passed(self, picture: Picture) -> Bytes:
        colours, early = bgr(picture), self.early * self.blur * bool(self.colour_blur)
        if self.colour_blur:  # the brightness stays sharper, as far as a channel's range lets it
            soft = _bytes(cv2.GaussianBlur(colours, (0, 0), self.colour_blur**0.5))
            own, lost = (
                cv2.cvtColor(each, cv2.COLOR_GRAY2BGR)
                for each in (_blurred(grey(colours), early), grey(soft))
            )
            colours = _bytes(cv2.subtract(cv2.add(soft, cv2.subtract(own, lost)), cv2.subtract(lost, own)))
        colours = _blurred(colours, self.blur - early)
        return colours if self.levels is None else _bytes(cv2.transform(colours, self.levels))

    def gaps(self, found: Picture, meant: Picture, compared: Mask) -> list[Bytes]:
        """Around each pixel, how far off the mean colour is, and pixel by pixel the light and the colour."""
        ours, theirs = bgr(found), self.passed(meant)
        cv2.copyTo(ours, grown(~compared, REACH).view(np.uint8), theirs)
        means = _most(cv2.absdiff(_averaged(ours), _averaged(theirs)))
        return [means, grain(grey(ours), grey(theirs)), grain(ours, theirs)]

    def misfit(self, found: Picture, meant: Picture, compared: Mask) -> Mask:
        gaps = zip(self.gaps(found, meant, compared), self.limits, strict=True)
        return grown(np.any([gap > int(limit) for gap, limit in gaps], axis=0), REACH) & compared

    @property
    def smallest_fault(self) -> int:
        """The levels by which a square must be off in its hardest channel, to show."""
        plain, most = np.full((4 * FAULT_SIDE,) * 2, 0x606060, np.uint32), 0x9F
        everywhere = np.ones(plain.shape, bool)
        shown = []
        for channel in (0, 8, 16):
            (faulty := plain.copy())[FAULT_SIDE : 2 * FAULT_SIDE, FAULT_SIDE : 2 * FAULT_SIDE] += (
                most << channel
            )
            found = from_channels(cv2.cvtColor(self.passed(faulty), cv2.COLOR_BGR2BGRA))
            shown.append(int(self.gaps(found, plain, everywhere)[0].max()))
        return int(np.ceil((1 + HIDING) * self.limits[0] * most / max(min(shown), 1)))


def bgr(picture: Picture) -> Bytes:
    return _bytes(cv2.cvtColor(channels(picture), cv2.COLOR_BGRA2BGR))


def grey(colours: Bytes) -> Bytes:
    return _bytes(cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY))


def grain(ours: Bytes, theirs: Bytes) -> Bytes:
    """Around each pixel, the mean difference in the channel that has most."""
    return _most(_averaged(cv2.absdiff(ours, theirs)))


def _most(colours: NDArray[Any]) -> Bytes:
    return _bytes(np.maximum.reduce(cv2.split(colours)))


def _averaged(values: NDArray[Any]) -> Bytes:
    return _bytes(cv2.blur(values, (PATCH, PATCH)))


def _blurred(colours: Bytes, variance: float) -> Bytes:
    """By the discrete Gaussian, whose variances add up even where they are small."""
    kernel = np.roll(np.fft.irfft(np.exp(variance * (np.cos(np.linspace(0, np.pi, 9)) - 1))), 2)[:5]
    return _bytes(cv2.sepFilter2D(colours, -1, *[kernel / kernel.sum()] * 2)) if variance else colours


def _bytes(array: NDArray[Any]) -> Bytes:
    return np.asarray(array, np.uint8)
