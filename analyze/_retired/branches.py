"""Runs whose script took a random turn that the references lack. They are doubted, never passed."""

import itertools

from analyze._judge.decide.faults.changed import UNNAMED
from analyze._judge.register.texture import Pieces, blocks, familiarity
from analyze._retired import thresholds as limit
from analyze._retired.examiners import Sprites
from analyze._retired.readings import Reading
from analyze._retired.retrieval import Retriever, corner_of
from analyze._retired.trial import Trial
from refbank.pixels import Sprite


def doubt_branches(trial: Trial, retriever: Retriever) -> None:
    examiner = trial.examiner
    if not isinstance(examiner, Sprites):
        return
    signs = _signs_of_a_branch(trial, examiner, retriever)
    # Off the reference's way, a pose can also happen to be a part of a known one, or be held for longer.
    moving_again = itertools.dropwhile(lambda reading: reading.state == "frozen", reversed(trial.in_scene))
    suspects = trial.blamed + [reading for reading in moving_again if reading.state == "frozen"]
    if len(signs) + sum(reading.doubt is not None for reading in trial.readings) > len(suspects) - len(signs):
        for reading in suspects:
            sign = signs.get(reading, "what the reference does not")
            reading.leave_open(
                f"the run shows {sign}, as if its script took a branch that the reference lacks"
            )


def _signs_of_a_branch(trial: Trial, examiner: Sprites, retriever: Retriever) -> dict[Reading, str]:
    rightly_drawn = sum(trial.confirms(reading) for reading in trial.readings) >= limit.MIN_DUMPS
    signs = {}
    largest = limit.BETWEEN_SIZES[1] * int(trial.reference.areas.max(initial=0))
    for reading in trial.blamed:
        if not reading.defect or reading.defect.mode == "content_missing":
            continue
        if scene := _scene_with_picture(trial, examiner, reading, retriever):
            signs[reading] = f"pictures of {scene}"
        elif rightly_drawn and UNNAMED in reading.defect.phrase:
            sprite = examiner.comparison.foreground_sprite(reading.shot)
            if sprite.area <= largest and _is_well_drawn(sprite, trial.reference.texture):
                signs[reading] = "well-drawn poses that are not in the reference"
    return signs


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


def _is_well_drawn(sprite: Sprite, texture: Pieces) -> bool:
    own = blocks(sprite)
    return len(own) >= 0.4 * sprite.area > 0 and familiarity(own, texture) >= limit.FAMILIAR_TEXTURE
