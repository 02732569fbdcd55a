"""A picture that is right in itself is wrong at another time: held too long, blank, or another scene's."""

from collections.abc import Iterator

import numpy as np

from analyze._judge.compare.claims import Claim, Entry, Moment
from analyze._judge.register.screens import BLANK_SCREENS
from refbank.pixels import Mask, shifted

RANK = 90


def of_dump(moment: Moment, open_: Mask) -> Iterator[Claim]:
    place, pose = moment.place, moment.pose
    if not place:
        return
    is_blank = moment.screen in BLANK_SCREENS and not place.exact
    if (place.held or is_blank or (moment.instead and not place.exact)) and not open_.any():
        actors = shifted(pose.mask, (pose.x, pose.y), open_.shape)
        yield Claim(Entry("wrong"), actors if actors.any() else np.ones_like(actors), firm=True)
