"""Which of a scene's accepted captures may speak for a run.

A sparse capture, as most approved runs are, excuses small differences as motion between its frames. If
that could overrule a capture that knows better, every approval would let more bugs pass.
"""

from collections.abc import Sequence

from analyze._retired.findings import Outcome


def is_overruled(outcome: Outcome, outcomes: Sequence[Outcome]) -> bool:
    """Whether it rests on such guesses, where another capture has more of the dumps pixel for pixel."""
    trial = outcome.trial
    if not trial.reference.record.sparse or (trial.in_scene and _is_all_exact(outcome)):
        return False
    return any(
        _knowledge(other) > _knowledge(outcome) for other in outcomes if not _differs_as_a_whole(other)
    )


def _knowledge(outcome: Outcome) -> tuple[int, bool]:
    return sum(reading.exact for reading in outcome.trial.in_scene), not outcome.trial.reference.record.sparse


def _is_all_exact(outcome: Outcome) -> bool:
    return all(reading.exact for reading in outcome.trial.in_scene)


def _differs_as_a_whole(outcome: Outcome) -> bool:
    """Only in what holds for the whole run, such as the stage's place, which no capture guesses at."""
    return bool(outcome.differences.defects) and _is_all_exact(outcome)
