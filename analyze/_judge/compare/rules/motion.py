"""A dump between two frames of a sparse reference may differ as much as they do from each other."""

from collections.abc import Iterator
from functools import lru_cache

from analyze._judge.compare.claims import Claim, Moment, unchecked
from analyze._judge.compare.motion import CameraMotion, SpriteMotion
from analyze._judge.register.looks import blocks, is_noisy_by_nature, noise
from analyze._judge.register.setting import Setting
from refbank.pixels import Mask, shifted

RANK = 70
WHY = "motion between sparse references"


def of_dump(moment: Moment, open_: Mask) -> Iterator[Claim]:
    examiner, place = moment.playing.examiner, moment.place
    if not place or place.exact or not moment.playing.reference.record.sparse or not open_.any():
        return
    found = examiner.evidence(place.frame.shot, place.pose)
    left = _motion(moment.setting).unexplained(moment.view, place.slot, found)
    differing, wrong = (shifted(own.kinds > 0, (own.box.x, own.box.y), open_.shape) for own in (found, left))
    moving = differing & ~wrong & open_
    # For a moving camera, each tile is held to the tiles around it, which no garbage passes.
    is_camera = moment.playing.reference.record.whole
    yield unchecked(moving if is_camera else moving & ~unlike_reference(moment, moving | wrong), WHY)


def unlike_reference(moment: Moment, within: Mask) -> Mask:
    """Garbage, in a game whose own picture has none there."""
    found, expected = noise(moment.view, within), moment.pose.over(moment.setting.registration.plate)
    if found.any() and is_noisy_by_nature(expected, found):
        found[:] = False
    if moment.playing.reference.has_stage and (drawn := blocks(moment.view, within)).any():
        found |= drawn & ~blocks(expected, within).any()
    return found


@lru_cache(1)
def _motion(setting: Setting) -> CameraMotion | SpriteMotion:
    registration = setting.registration
    if registration.reference.record.whole:
        return CameraMotion(registration, setting.visible)
    return SpriteMotion(registration, setting.picture)
