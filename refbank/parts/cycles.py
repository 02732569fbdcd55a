"""What cycles on a stage, such as waves: the phase that each picture shows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from weakref import WeakKeyDictionary

import numpy as np

from refbank.imaging.pixels import Mask, Picture, Sprite, blobs, copy_where, count, shifted
from refbank.parts.known import SAME_CYCLE
from refbank.parts.part import UNSEEN, Part, clashes, merged
from refbank.parts.sights import Sight
from refbank.parts.slots import Layer, Slot

MOST_PHASES = 64  # what has more does not cycle
SMALLEST_CUT = 64  # pixels; a smaller gap is one of the many between a prop's
BESIDE_CUT = 24  # pixels, within which the same piece of the cycle goes on


class Cycle:
    def __init__(self, slot: Slot, visible: Mask) -> None:
        self._slot, self._visible, self.name = slot, visible, slot.zone.name
        self._layers = WeakKeyDictionary[Sight, Layer | None]()  # a sight holds a whole picture
        self._under = np.zeros(slot.zone.mask.shape, np.uint32)
        self._uncovered = np.zeros(slot.zone.mask.shape, bool)

    @property
    def parts(self) -> list[Part]:
        return self._slot.parts

    def follow(self, sights: Sequence[Sight], still: Picture, seen: Mask, may_differ: bool) -> None:
        """All phases of one playing are of one cycle, which is the one that has its still pixels."""
        slot = self._slot
        for sight in sights:
            pixels, open_ = sight.crop(slot.box, self._visible)
            slot.watch(pixels, open_ & seen)
        look = slot.look(still, seen & ~slot.moving)
        if nearest := slot.nearest(look):
            part, against = nearest
            is_related = count(against) <= SAME_CYCLE * count(look.own | (part.own & look.open))
            own = part if is_related or not may_differ else slot.blotted(look)
            slot.parts = [p for p in slot.parts if own and p.cycle == own.cycle]
        if len(phases := tuple(slot.parts)) > 1:
            slot.parts = list(_completed(phases, (_common(phases)[1] & ~slot.moving).tobytes()))
        none_is_sure = not any(sight.is_sure for sight in sights)
        for sight in sorted(sights, key=lambda sight: not sight.is_sure):
            pixels, open_ = sight.crop(slot.box, self._visible)
            look = slot.look(pixels, open_)
            # An unknown actor over the waves would pass for a new phase of them.
            is_trusted = sight.is_sure or all(part in slot.learned for part in slot.parts)
            may_learn = is_trusted and len(slot.parts) < MOST_PHASES
            layer = self._layers[sight] = slot.layer(
                look, may_learn or sight.may_add, may_differ and may_learn
            )
            if sight.is_sure or none_is_sure:
                bare = open_ & ~layer.sprite.mask if layer else open_
                copy_where(self._under, pixels, bare & (~self._uncovered | (pixels == still)))
                self._uncovered |= bare

    def layer(self, sight: Sight) -> Layer | None:
        if sight in self._layers:
            return self._layers[sight]
        pixels, open_ = sight.crop(self._slot.box, self._visible)
        return self._slot.layer(self._slot.look(pixels, open_), may_learn=False)

    def uncover(self, still: Picture, seen: Mask) -> None:
        """Takes the cycle out of a still picture, and leaves what it ever lets show. Once, after `follow`."""
        box = self._slot.box
        zone = self._slot.zone.mask & shifted(self._visible, (-box.x, -box.y), self._uncovered.shape)
        Sprite(box.x, box.y, self._under, zone & self._uncovered).paint(still)
        Sprite(box.x, box.y, self._under, zone & ~self._uncovered).mark(seen, False)
        del self._under, self._uncovered  # a long run keeps the cycle of each playing


@lru_cache(4)  # run after run has the same phases
def _common(phases: tuple[Part, ...]) -> tuple[Part, Mask]:
    """All that was seen of them, and where some were hidden and the others agree."""
    common = reduce(merged, phases)
    gaps = np.any([phase.unseen for phase in phases], axis=0) & (common.cover != UNSEEN)
    for phase in phases:
        gaps &= phase.unseen | (phase.pixels == common.pixels)
    return common, gaps


@lru_cache(4)
def _completed(phases: tuple[Part, ...], still_gaps: bytes) -> tuple[Part, ...]:
    """Where nothing moves, what has been seen of one phase holds for those that were hidden there."""
    common = _common(phases)[0]
    gaps = np.frombuffer(still_gaps, bool).reshape(common.cover.shape)
    unseen = (gaps & phase.unseen for phase in phases)
    whole = [
        merged(phase, replace(common, cover=common.cover * lacking)) if lacking.any() else phase
        for phase, lacking in zip(phases, unseen, strict=True)
    ]
    return *whole, *filter(None, (_continued(phase, whole) for phase in whole))


def _continued(phase: Part, phases: list[Part]) -> Part | None:
    """Where it was cut off, it may go on as those do that are the same up to there."""
    if not (unseen := phase.cut_off).any():
        return None
    for box, piece in blobs(unseen, 0, SMALLEST_CUT):
        near = box.grown(BESIDE_CUT).clipped(unseen.shape).moved(phase.box.corner)
        gap = shifted(piece, box.corner, unseen.shape)
        alike = (own for own in phases if not clashes(own.within(near), phase.within(near)))
        if fuller := next((own for own in alike if (own.cover[gap] != UNSEEN).all()), None):
            return merged(phase, replace(fuller, cover=fuller.cover * phase.unseen))
    return None
