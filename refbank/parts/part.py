"""A part of a picture, with what is known about each of its pixels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from refbank.imaging.arrays import distinct
from refbank.imaging.pixels import Box, Bytes, Mask, Picture, Sprite, blobs, count, grown, shifted

# What a part does at a pixel. These are also the alpha values of its PNG file.
UNSEEN = 0  # it was out of view, or hidden
CLEAR = 1  # what lies behind shows
UNTOLD = 64  # this colour was seen, before a backdrop that was not known
EITHER = 128  # this colour was seen, and what lay behind had it too
OWN = 255

GOES_ON = 48  # pixels, for which a part may go on where it was never seen

Kind = Literal["backdrop", "floating", "stage", "prop", "phase", "front", "pose"]


@dataclass(frozen=True, eq=False)
class Part:
    """A backdrop lies on the screen, a floating prop anywhere, and all else on its stage at position 0 0."""

    kind: Kind
    name: str  # of the profile's prop
    x: int
    y: int
    pixels: Picture
    cover: Bytes
    stage: int | None = None
    cycle: int = 0  # phases with the same number follow each other, as the waves of one tide do
    turn: float | None = None  # how far into its cycle a phase comes, where the references tell

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.cover.shape[1], self.cover.shape[0])

    @cached_property
    def own(self) -> Mask:
        return np.equal(self.cover, OWN)

    @cached_property
    def clear(self) -> Mask:
        return np.equal(self.cover, CLEAR)

    @cached_property
    def unseen(self) -> Mask:
        return np.equal(self.cover, UNSEEN)

    @cached_property
    def doubtful(self) -> Mask:
        """Where it may or may not have the colour that was seen."""
        return np.equal(self.cover, EITHER) | np.equal(self.cover, UNTOLD)

    @cached_property
    def rim(self) -> Mask:
        return grown(self.own, 1) & self.doubtful

    @cached_property
    def edge(self) -> Mask:
        """Its rim, where that has one of its own colours."""
        return self.rim & np.isin(self.pixels, self.pixels[self.own])

    @cached_property
    def cut_off(self) -> Mask:
        """What was never seen of its box, where it may go on."""
        unknown, near = np.zeros(self.cover.shape, bool), grown(self.own, 1)
        for box, piece in blobs(self.cover == UNSEEN, 0):
            if (piece & near[box.slices]).any():
                unknown[box.slices] |= piece
        return unknown & grown(self.own, GOES_ON) if unknown.any() else unknown

    @cached_property
    def colours(self) -> Picture:
        return distinct(self.pixels)

    @cached_property
    def area(self) -> int:
        return count(self.own)

    @property
    def sprite(self) -> Sprite:
        return Sprite(self.x, self.y, self.pixels, self.own)

    @cached_property
    def mirrored(self) -> Self:
        return replace(self, pixels=self.pixels[:, ::-1].copy(), cover=self.cover[:, ::-1].copy())

    def within(self, box: Box) -> Self:
        if box == self.box:
            return self
        by, shape = (self.x - box.x, self.y - box.y), (box.height, box.width)
        pixels, cover = shifted(self.pixels, by, shape), shifted(self.cover, by, shape)
        return replace(self, x=box.x, y=box.y, pixels=pixels, cover=cover)

    def is_sibling(self, other: "Part") -> bool:
        """Whether the two compete for one layer."""
        return (self.kind, self.name, self.stage, self.box) == (
            other.kind,
            other.name,
            other.stage,
            other.box,
        )

    def is_like(self, other: "Part") -> bool:
        return self is other or (self.is_sibling(other) and not clashes(self, other))


def clashes(a: Part, b: Part) -> int:
    """The pixels at which two siblings can't be the same thing."""
    unlike = a.pixels != b.pixels
    if a.kind == "backdrop":
        return count(unlike & a.own & b.own)
    ruled_out = [
        one.own & ((other.cover == CLEAR) | (unlike & (other.cover != UNSEEN)))
        for one, other in ((a, b), (b, a))
    ]
    return count(ruled_out[0] | ruled_out[1] | (unlike & (a.cover == UNTOLD) & (b.cover == UNTOLD)))


def merged(known: Part, more: Part) -> Part:
    """All that two sightings of one part tell. Another colour at a doubtful pixel may be an actor's."""
    if known.kind == "backdrop":
        pixels = np.where(~known.own & (more.cover >= known.cover), more.pixels, known.pixels)
        return replace(known, pixels=pixels, cover=np.maximum(known.cover, more.cover))
    is_news = (known.cover == UNSEEN) | (known.doubtful & (more.cover > known.cover))
    cover = np.where(is_news, more.cover, known.cover)
    is_behind = (more.cover == EITHER) & (known.pixels != more.pixels)
    cover[known.doubtful & ((more.cover == CLEAR) | is_behind)] = CLEAR
    pixels = np.where(is_news, more.pixels, known.pixels) * (cover > CLEAR)
    return replace(known, pixels=pixels, cover=cover)


def backdrop_of(picture: Picture, seen: Mask) -> Part:
    return Part("backdrop", "", 0, 0, picture * seen, seen * np.uint8(OWN))
