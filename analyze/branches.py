"""Runs whose script took a random turn that the references lack. They are doubted, never passed."""

import numpy as np
from numpy.typing import NDArray

from analyze import thresholds as limit
from analyze.detectors.changed import UNNAMED
from analyze.dumps import spread
from analyze.examiners import Sprites
from analyze.readings import Reading
from analyze.retrieval import Retriever, corner_of
from analyze.trial import Trial
from refbank.pixels import Sprite, is_black, to_15_bits

_ANOTHER_BRANCH = "as if its script took a branch that the reference lacks"


def doubt_branches(trial: Trial, retriever: Retriever) -> None:
    examiner, blamed = trial.examiner, trial.blamed
    if not isinstance(examiner, Sprites):
        return
    rightly_drawn = sum(trial.confirms(reading) for reading in trial.readings) >= limit.MIN_DUMPS
    texture = None
    for reading in blamed:
        if not reading.defect or reading.defect.mode == "content_missing":
            continue
        if scene := _scene_with_picture(trial, examiner, reading, retriever):
            reading.leave_open(f"the run shows pictures of {scene}, {_ANOTHER_BRANCH}")
        elif rightly_drawn and UNNAMED in reading.defect.phrase:
            texture = _texture_of(trial) if texture is None else texture
            if _is_well_drawn(examiner.comparison.foreground_sprite(reading.shot), texture):
                reading.leave_open(
                    f"the run shows well-drawn poses that are not in the reference, {_ANOTHER_BRANCH}"
                )
    # Off the reference's way, a pose can also happen to be a part of a known one, or more than one.
    doubts = sum(reading.doubt is not None for reading in trial.readings)
    if doubts > len(trial.blamed):
        for reading in trial.blamed:
            reading.leave_open(f"the run shows what the reference does not, {_ANOTHER_BRANCH}")


def _scene_with_picture(
    trial: Trial, examiner: Sprites, reading: Reading, retriever: Retriever
) -> str | None:
    """A picture that another scene holds exactly is rightly drawn, whatever made the script show it."""
    bank = trial.reference.bank
    for proposal in retriever.proposals(reading.shot):
        scene = bank.take_of(proposal.pose).scene
        if proposal.confirmed and scene != trial.scene:
            sprite = bank.sprite(proposal.pose).moved(corner_of(examiner, proposal.pose))
            left = examiner.comparison.evidence_against(
                reading.shot, sprite.clipped(examiner.background.picture.shape)
            )
            if left.total < min(0.05 * sprite.area, reading.wrong / 4):
                return scene
    return None


def _texture_of(trial: Trial) -> NDArray[np.uint64]:
    poses = spread(range(len(trial.reference.areas)), 40)
    return np.unique(np.concatenate([_blocks(trial.reference.sprite(pose)) for pose in poses]))


def _is_well_drawn(sprite: Sprite, texture: NDArray[np.uint64]) -> bool:
    """Another pose of the same art is made of the same 2 x 2 blocks. Scrambled or foreign pixels are not."""
    blocks = _blocks(sprite)
    solid_enough = len(blocks) >= 0.4 * sprite.area > 0
    return solid_enough and float(np.isin(blocks, texture).mean()) >= limit.FAMILIAR_TEXTURE


def _blocks(sprite: Sprite) -> NDArray[np.uint64]:
    codes, mask = to_15_bits(sprite.pixels * ~is_black(sprite.pixels)).astype(np.uint64), sprite.mask
    whole = mask[:-1, :-1] & mask[1:, :-1] & mask[:-1, 1:] & mask[1:, 1:]
    blocks: NDArray[np.uint64] = (
        codes[:-1, :-1] | codes[1:, :-1] << 16 | codes[:-1, 1:] << 32 | codes[1:, 1:] << 48
    )[whole]
    return blocks
