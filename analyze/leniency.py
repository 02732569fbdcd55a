"""Dumps that differ from the reference without being blamed on the renderer. None of them is a pass."""

import itertools

from analyze import thresholds as limit
from analyze.readings import Reading
from analyze.retrieval import Retriever
from analyze.trial import Trial


def reconsider(trial: Trial, retriever: Retriever) -> None:
    blamed = [r for r in trial.in_scene if r.state == "mismatch" and r.slot is not None]
    if not blamed or not trial.recognised:
        return
    if trial.examiner.registration.framing.resampled:
        for reading in blamed:
            reading.leave_open(
                "the dumps are drawn at a higher resolution than the reference, so their pixels can't be confirmed"
            )
        return
    if trial.reference.record.sparse:
        _brief_differences(trial)
    if trial.reference.bank.profile.random_branches:
        _other_branches(trial, retriever, blamed)
    _past_the_end(trial)


def _brief_differences(trial: Trial) -> None:
    """Sparse references can miss something that shows for a moment."""
    scene = trial.in_scene
    blamed = [reading for reading in scene if reading.state == "mismatch" and reading.slot is not None]
    if len(blamed) < max(limit.PERSISTENT_DUMPS, limit.BRIEF_SHARE * len(scene)) and not any(
        r.exact for r in blamed
    ):
        for reading in blamed:
            reading.leave_open(
                "a dump differs briefly from the frames around it, in what sparse references may have skipped"
            )


def _other_branches(trial: Trial, retriever: Retriever, blamed: list[Reading]) -> None:
    """A picture that another scene holds exactly is rightly drawn, whatever made the script show it."""
    bank = trial.reference.bank
    for reading in blamed:
        if reading.defect and reading.defect.mode != "content_missing":
            best = next(iter(retriever.proposals(reading.shot)), None)
            if (
                best
                and best.confidence >= limit.SAME_PICTURE
                and (scene := bank.take_of(best.pose).scene) != trial.scene
            ):
                reading.leave_open(
                    f"the run shows pictures of {scene}, as if its script took a branch that the reference lacks"
                )
    # Once the script has left the reference's way, what it shows next can't be held against the reference.
    branched = next((n for n, reading in enumerate(trial.in_scene) if reading.doubt), None)
    if branched is None:
        return
    doubts = sum(reading.doubt is not None for reading in trial.in_scene)
    explained = [r for r in blamed if r.defect and r.defect.mode in ("displaced", "wrong_colours")]
    if len(explained) <= doubts and doubts >= limit.BRANCH_SHARE * len(blamed):
        for reading in blamed:
            if reading.defect:
                reading.leave_open(
                    "the run shows what the reference does not, as if its script took another branch"
                )


def _past_the_end(trial: Trial) -> None:
    progress, scene = trial.progress, [reading for reading in trial.in_scene if reading.slot is not None]
    beyond = list(itertools.takewhile(lambda reading: reading.state == "mismatch", reversed(scene)))
    if progress is None or progress.length == 1 or not 0 < len(beyond) < len(scene):
        return
    last = scene[-len(beyond) - 1]
    unnamed = (
        sum(r.defect is not None and r.defect.mode == "content_changed" for r in beyond) > len(beyond) / 2
    )
    if unnamed and last.state == "match" and progress.length - 1 - (last.slot or 0) <= progress.step:
        for reading in beyond:
            reading.leave_open("the run goes on past the end of the reference")
