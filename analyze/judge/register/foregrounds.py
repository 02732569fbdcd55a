"""What stands before the backdrop or on the stage, roughly, before the scenery is known."""

from functools import lru_cache

import numpy as np

from refbank.bank.reader import Bank
from refbank.imaging.pixels import Box, Mask, Offset, Picture, Sprite, bounds, differs, grown, shifted
from refbank.profile.props import BODY_REACH, body_of


class Foregrounds:
    """Of the dumps that have a stage at one place. Only what has changed since the last is looked at."""

    def __init__(self, bank: Bank, stage: int, at: Offset, open_: Mask) -> None:
        self._bank, self._stage, self._at = bank, stage, at
        self._open, self._near = open_, grown(open_, BODY_REACH)
        self._last, self._mask = np.zeros((0, 0), np.uint32), np.zeros_like(open_)

    def of(self, view: Picture) -> Sprite:
        self._look_at(view)
        return Sprite.cut(view, self._mask)

    def _look_at(self, view: Picture) -> None:
        changed = (
            bounds((view != self._last) & self._near) if self._last.size else Box(0, 0, *view.shape[::-1])
        )
        self._last, inner = view, changed.grown(BODY_REACH).clipped(view.shape)
        outer = inner.grown(BODY_REACH).clipped(view.shape)
        body = body_of(view[outer.slices], self._bank.profile)[inner.moved((-outer.x, -outer.y)).slices]
        (plate, on_stage, agreed), area = _moved(self._bank, self._stage, self._at), inner.slices
        unlike = differs(view[area], plate[area])
        off_stage = body & (unlike | ~agreed[area]) & ~on_stage[area]
        self._mask[area] = (off_stage | (on_stage[area] & unlike)) & self._open[area]


@lru_cache(2)
def _moved(bank: Bank, number: int, at: Offset) -> tuple[Picture, Mask, Mask]:
    stage = bank.stage(number)
    by = at[0] - int(stage.offset[0]), at[1] - int(stage.offset[1])
    return shifted(stage.plate, by), shifted(stage.mask, by), shifted(stage.agreed, by)
