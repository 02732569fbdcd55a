"""What the search for scenery is given: pictures of it with their actors, and the terms of the search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Protocol

import numpy as np

from refbank.bank.layers import StageLayers
from refbank.imaging.arrays import Places, spread
from refbank.imaging.pixels import (
    Box,
    Mask,
    Offset,
    Picture,
    Sprite,
    bounds,
    commonest,
    count,
    cropped,
    differs,
    shifted,
)
from refbank.parts.part import Part
from refbank.parts.zones import Zone
from refbank.profile.model import Allowance, Profile

STILL_SIGHTS = 5  # vote on the still picture, beside the first two; a fault in fewer than half is outvoted


class Colours(Protocol):
    """How the references' colours arrive in the dumps. Dither depends on where the pixels lie."""

    def apply(self, pixels: Picture, at: Offset) -> Picture: ...

    def apply_at(self, pixels: Picture, x: Places, y: Places) -> Picture: ...

    def undo(self, pixels: Picture, at: Offset) -> Picture: ...


class SameColours:
    def apply(self, pixels: Picture, at: Offset) -> Picture:
        return pixels

    def apply_at(self, pixels: Picture, x: Places, y: Places) -> Picture:
        return pixels

    def undo(self, pixels: Picture, at: Offset) -> Picture:
        return pixels


@dataclass(frozen=True, eq=False)
class Sight:
    view: Callable[[], Picture]
    actors: Sprite  # only its mask counts: what may hide the scenery
    surely: Sprite | None = None  # what does hide it, if that is less
    is_sure: bool = True  # that the actors are these, and no others
    may_add: bool = False  # if it is not sure, it still tells more of a known phase

    def crop(self, box: Box, visible: Mask) -> tuple[Picture, Mask]:
        """The pixels in a box of the screen, and which of them show scenery."""
        shape = box.height, box.width
        hidden = shifted(self.actors.mask, (self.actors.x - box.x, self.actors.y - box.y), shape)
        return cropped(self.view(), box), cropped(visible, box) & ~hidden


@dataclass(frozen=True, eq=False)
class Terms:
    profile: Profile
    visible: Mask
    stage: int | None = None
    layers: StageLayers | None = None
    zones: Sequence[Zone] = ()
    at: Offset = (0, 0)  # of the stage, from its home position
    allowed: frozenset[Allowance] = frozenset(("backdrop", "props"))
    colours: Colours = field(default_factory=SameColours)
    tolerance: int = 0
    trusting: bool = False  # whatever differs from a known part is new, and not that part damaged
    reach: Mask | None = None  # where actors may be of whom their reference shows nothing
    lingering: Mask | None = None  # where a plate may have kept some of an actor

    def unlike(self, a: Picture, b: Picture) -> Mask:
        return differs(a, b, self.tolerance)


@dataclass(frozen=True, eq=False)
class Learned:
    """What the bank would have to know for a picture to be drawn."""

    part: Part
    box: Box  # on the screen, around what is new
    adds_to: Part | None = None  # the known part of which it is a fuller sighting
    is_needed: bool = True  # if not, only other pictures would need it


@dataclass(frozen=True, eq=False)
class Still:
    """The picture without its actors."""

    picture: Picture
    seen: Mask
    glimpsed: Mask  # only where it may be an actor's


def still_of(sights: Sequence[Sight], visible: Mask) -> Still:
    """The earliest sight wins a tie."""
    sights = sorted(sights, key=lambda sight: not sight.is_sure)
    sure = [sight for sight in sights if sight.is_sure] or sights
    voters = dict.fromkeys([*sure[:2], *spread(sure, STILL_SIGHTS)])
    shown = [visible & ~sight.actors.mask_in(visible.shape) for sight in voters]
    first, *others = views = [sight.view() for sight in voters]
    still = first.copy()
    disputed = np.flatnonzero(
        reduce(np.logical_or, (view != first for view in others), np.zeros_like(visible))
    )
    samples, valid = [view.take(disputed) for view in views], [own.take(disputed) for own in shown]
    still.ravel()[disputed] = commonest(np.stack(samples), np.stack(valid))[0]
    seen = _filled(still, reduce(np.logical_or, shown), sights, visible)
    closer = [Sight(sight.view, sight.surely) for sight in sights if sight.surely]
    return Still(still, seen, _filled(still, seen.copy(), closer, visible) & ~seen)


def _filled(still: Picture, seen: Mask, sights: Sequence[Sight], visible: Mask) -> Mask:
    for sight in sights:
        if not (hidden := bounds(visible & ~seen)).width:
            break
        picture, open_ = sight.crop(hidden, visible)
        np.copyto(still[hidden.slices], picture, where=open_ & ~seen[hidden.slices])
        seen[hidden.slices] |= open_
    return seen


def is_blot(found: Picture, expected: Picture) -> bool:
    """Many colours have become one, so this is no other version of what was expected."""
    return bool(found.size) and not count(found != found[0]) and bool(count(expected != expected[0]))
