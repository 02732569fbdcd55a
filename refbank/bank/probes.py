"""A sample of places at which all of a reference's poses are compared with a dump at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from refbank.bank.layers import Arrays
from refbank.imaging.arrays import scattered
from refbank.imaging.pixels import Mask, Offset, Picture, Sprite, copy_where, count

_Scalar = TypeVar("_Scalar", bound=np.generic)
IN_EACH_POSE = 48  # places, at least; enough to see a third of an actor missing
BETWEEN_POSES = 3  # places, at least, at which a pose differs from the one before
CHANGED_A_PLACE = 30  # pixels that differ from the pose before earn one more place
ALL_OVER = 500  # places, for what no pose covers


@dataclass(frozen=True, eq=False)
class Probes(Arrays):
    x: NDArray[np.intp]
    y: NDArray[np.intp]
    colours: Picture  # a row for each place, and a column for each pose
    drawn: Mask  # likewise

    def of(self, picture: NDArray[_Scalar], shift: Offset) -> tuple[NDArray[_Scalar], Mask]:
        """The picture at the places, moved along, and which of them lie in it."""
        places, inside = self.places(picture.shape, shift)
        return picture.take(places), inside

    def places(self, shape: tuple[int, ...], shift: Offset) -> tuple[NDArray[np.intp], Mask]:
        x, y = self.x + shift[0], self.y + shift[1]
        inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
        return (y * shape[1] + x) * inside, inside


def probes_of(sprite: Callable[[int], Sprite], poses: range, shape: tuple[int, ...]) -> Probes:
    """The poses are gone through twice, since a long scene's don't fit in memory together."""
    chosen, canvas, before = (
        np.zeros(shape, bool),
        np.zeros(shape, np.uint32),
        Sprite.whole(np.zeros((0, 0), np.uint32)),
    )
    chosen.ravel()[scattered(np.arange(chosen.size), ALL_OVER)] = True
    for pose in (sprite(number).clipped(shape) for number in poses):
        area = before.box.union(pose.box).slices
        earlier = canvas[area].copy()
        canvas[area] = 0
        copy_where(canvas[pose.box.slices], pose.pixels + np.uint32(1), pose.mask)
        _choose(chosen[pose.box.slices], pose.mask, IN_EACH_POSE)
        _choose(
            chosen[area],
            changed := canvas[area] != earlier,
            min(max(count(changed) // CHANGED_A_PLACE, BETWEEN_POSES), IN_EACH_POSE // 2),
        )
        before = pose
    y, x = np.nonzero(chosen)
    colours, drawn = [], []
    for pose in map(sprite, poses):
        across, down = x - pose.x, y - pose.y
        inside = (across >= 0) & (across < pose.box.width) & (down >= 0) & (down < pose.box.height)
        colours.append(np.zeros(len(x), np.uint32))
        drawn.append(inside)
        colours[-1][inside] = pose.pixels[down[inside], across[inside]]
        inside[inside] = pose.mask[down[inside], across[inside]]
    by_pose = np.array(colours, np.uint32).reshape(-1, len(x)), np.array(drawn, bool).reshape(-1, len(x))
    return Probes(x, y, by_pose[0].T.copy(), by_pose[1].T.copy())


def _choose(chosen: Mask, among: Mask, wanted: int) -> None:
    if (lacking := wanted - count(chosen & among)) > 0:
        chosen[np.unravel_index(scattered(np.flatnonzero(among & ~chosen), lacking), chosen.shape)] = True
