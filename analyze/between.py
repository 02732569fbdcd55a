"""Where references were dumped sparsely, a correct frame lies between two of them.

It is judged against how much its neighbours differ from each other.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from analyze import thresholds as limit
from analyze.dumps import Shot
from analyze.evidence import Comparison, Evidence
from analyze.registration import Registration
from refbank.pixels import Box, Mask, Palette, Picture, blobs, channels, count, differs


def neighbours(registration: Registration, slot: int, reach: int) -> list[int]:
    """The poses of the frames around a slot, in order."""
    reference = registration.reference
    frame = int(reference.slot_frames[slot])
    return [near.pose for near in reference.frames[max(frame - reach, 0) : frame + reach + 1]]


def beyond_motion(comparison: Comparison, shot: Shot, slot: int, found: Evidence) -> Evidence:
    """For a fixed camera: the evidence that the motion around this moment does not account for."""
    registration, background = comparison.registration, comparison.background.picture
    pictures = [
        registration.sprite(pose).over(background)
        for pose in neighbours(registration, slot, limit.MOTION_REACH)
    ]
    view = registration.view(shot)
    moving = (
        np.any([differs(pictures[0], picture) for picture in pictures[1:]], axis=0)
        if len(pictures) > 1
        else None
    )
    if moving is None:
        return found
    excused = np.zeros(view.shape, bool)
    margin = max(limit.MOTION_MARGIN, view.shape[1] // 40)
    for box, _ in blobs(moving, gap=margin):
        area = box.grown(margin).clipped(view.shape)
        if _is_plausible(area, view, pictures, background):
            excused[area.slices] = True
    return found.only(~excused[found.box.slices])


def _is_plausible(area: Box, view: Picture, pictures: list[Picture], background: Picture) -> bool:
    """Things move and turn between frames, but they keep their colours and most of their size."""
    here, behind = view[area.slices], background[area.slices]
    sizes = [count(differs(picture[area.slices], behind)) for picture in pictures]
    shown = differs(here, behind)
    colours = Palette(np.unique([picture[area.slices] for picture in pictures]).tolist())
    strange = count(shown & ~colours.holds(here))
    low, high = limit.BETWEEN_SIZES
    return low * min(sizes) - limit.SPRITE_AREA <= count(shown) <= high * max(
        sizes
    ) + 4 * limit.SPRITE_AREA and strange <= max(0.3 * count(shown), 3 * limit.SPRITE_AREA)


def beyond_camera_motion(view: Picture, pictures: list[Picture], at: int, visible: Mask) -> Mask:
    """For a moving camera: the tiles that are further from the frames around than those are from each other.

    `pictures[at]` is the nearest frame.
    """
    nearest = pictures[at]
    others = [pictures[n] for n in (at - 1, at + 1) if 0 <= n < len(pictures)]
    if not others or _is_this_frame(view, nearest, others, visible):
        return visible
    low, high = _range(pictures)
    soft = _softened(view)
    outside = np.maximum(cv2.subtract(low, soft), cv2.subtract(soft, high)).max(axis=2) * visible
    gap = np.min(
        [
            _tiles(cv2.absdiff(soft, _softened(picture)).max(axis=2) * visible)
            for picture in (nearest, *others)
        ],
        axis=0,
    )
    spread = np.max(
        [_tiles(cv2.absdiff(_softened(nearest), _softened(other)).max(axis=2)) for other in others], axis=0
    )
    far = (gap > limit.BETWEEN_FACTOR * cv2.dilate(spread, np.ones((3, 3))) + limit.BETWEEN_FLOOR) | (
        _tiles(outside) > limit.BETWEEN_FLOOR
    )
    tiles = cv2.resize(far.view(np.uint8), view.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return tiles.view(np.bool_) & visible


def _is_this_frame(view: Picture, nearest: Picture, others: list[Picture], visible: Mask) -> bool:
    """A dump that has nearly all the pixels peculiar to one frame is that frame, and gets no slack."""
    peculiar = np.all([differs(nearest, other) for other in others], axis=0) & visible
    return count(peculiar) > 0.03 * view.size and float(differs(view, nearest)[peculiar].mean()) < 0.1


def _softened(picture: Picture) -> NDArray[np.uint8]:
    return np.asarray(cv2.blur(channels(picture), (3, 3)), np.uint8)


def _range(pictures: list[Picture]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The darkest and lightest that each channel gets near each pixel."""
    soft, reach = (
        [_softened(picture) for picture in pictures],
        np.ones((limit.BETWEEN_TILE + 1,) * 2, np.uint8),
    )
    return np.asarray(cv2.erode(np.min(soft, axis=0), reach), np.uint8), np.asarray(
        cv2.dilate(np.max(soft, axis=0), reach), np.uint8
    )


def _tiles(values: NDArray[np.uint8]) -> NDArray[np.float32]:
    size = tuple(max(side // limit.BETWEEN_TILE, 1) for side in values.shape[::-1])
    return np.asarray(cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_AREA), np.float32)
