"""Dumps that differ from the reference without being the renderer's fault, or not surely so."""

import itertools

from analyze._retired.branches import doubt_branches
from analyze._retired.flicker import excuse_flicker
from analyze._retired.retrieval import Retriever
from analyze._retired.trial import Trial


def reconsider(trial: Trial, retriever: Retriever) -> None:
    if not trial.blamed or not trial.recognised:
        return
    if trial.examiner.registration.framing.resampled:
        for reading in trial.blamed:
            reading.leave_open(
                "the dumps have a higher resolution than the reference, so their pixels can't be confirmed"
            )
        return
    if trial.reference.record.sparse:
        excuse_flicker(trial)
    if trial.reference.bank.profile.random_branches:
        doubt_branches(trial, retriever)
    _past_the_end(trial)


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
