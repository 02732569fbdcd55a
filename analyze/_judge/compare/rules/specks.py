"""Before another backdrop, stray pixels remain at the edges of things, in pieces too small to see."""

from collections.abc import Iterator

from analyze._judge import thresholds as limit
from analyze._judge.compare.claims import Claim, Moment, unchecked
from analyze._judge.compare.rules.remnants import WHY
from refbank.pixels import Mask, blobs

RANK = 80


def of_dump(moment: Moment, open_: Mask) -> Iterator[Claim]:
    if moment.setting.varied and open_.any():
        specks = open_.copy()
        for box, piece in blobs(open_, 1, limit.SPECK_AREA):
            specks[box.slices] &= ~piece
        yield unchecked(specks, WHY)
