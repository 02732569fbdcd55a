"""What stands before the backdrop or on the stage, roughly, before the scenery is known."""

from collections.abc import Callable, MutableMapping
from functools import lru_cache

import numpy as np

from analyze.judge.footage import Shot
from refbank.bank.reader import Bank
from refbank.imaging.pixels import Box, Mask, Offset, Picture, Sprite, bounds, differs, grown, shifted
from refbank.profile.props import BODY_REACH, body_of
from refbank.runtime.memory import room_for

FOREGROUNDS_MB = 48  # a long run's are found again as they are needed


class Foregrounds:
    """Of the dumps that have a stage at one place. Only what has changed since the last is looked at."""

    def __init__(self, bank: Bank, stage: int, at: Offset, open_: Mask) -> None:
        self._bank, self._stage, self._at = bank, stage, at
        self._open, self._near = open_, grown(open_, BODY_REACH)
        self._last, self._mask = np.zeros((0, 0), np.uint32), np.zeros_like(open_)
        self._found: MutableMapping[Shot, Sprite] = room_for(FOREGROUNDS_MB)

    def of(self, shot: Shot, view: Callable[[Shot], Picture]) -> Sprite:
        if shot not in self._found:
            self._look_at(picture := view(shot))
            self._found[shot] = Sprite.cut(picture, self._mask)
        return self._found[shot]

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
