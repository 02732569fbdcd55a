"""What the path through the reference says: coverage, pace, freezes and jumps."""

import itertools
from collections.abc import Iterator

import numpy as np

from analyze._judge.decide.case import Defect
from analyze._judge.match.holds import is_frozen
from analyze._judge.match.progress import Progress
from analyze._retired import thresholds as limit
from analyze._retired.matching import Matcher
from analyze._retired.readings import Reading

__all__ = ["Progress", "mark_freezes", "progress_of"]


def progress_of(readings: list[Reading], length: int, guess: float) -> Progress:
    numbers = np.array([reading.number for reading in readings], np.int64)
    return Progress(numbers, np.array([reading.slot for reading in readings], np.intp), length, guess)


def mark_freezes(readings: list[Reading], matcher: Matcher, guess: float) -> None:
    """`readings` are the dumps on the path. A hold is judged against the reference's own hold."""
    reference = matcher.reference
    length = len(reference.slot_poses)
    for start, stop in _holds(readings, matcher):
        hold, costs = readings[start:stop], matcher.costs(readings[start].shot)
        alike = costs[reference.slot_poses] <= limit.SAME_LOOK_COST
        if alike.all() or hold[0].state != "match":
            continue
        others = [
            progress_of(part, length, guess)
            for part in (readings[: start + 1], readings[stop - 1 :])
            if len(part) > 2
        ]
        pace = max(others, key=lambda part: len(part.slots)).pace if others else guess
        if is_frozen(progress_of(hold, length, pace), alike, reference, is_last=stop == len(readings)):
            frames = hold[-1].number - hold[0].number
            phrase = f"the picture stands still for {frames} frames, where the reference moves on"
            for reading in hold[1:]:
                reading.blame(Defect("frozen", hold[0].pose, None, 0, phrase))
                reading.state, reading.slot, reading.pose = "frozen", hold[0].slot, hold[0].pose


def _holds(readings: list[Reading], matcher: Matcher) -> Iterator[tuple[int, int]]:
    start = 0
    for _, group in itertools.groupby(readings, lambda r: r.pose if r.exact else matcher.look(r.shot)):
        stop = start + len(list(group))
        if stop - start >= limit.MIN_DUMPS:
            yield start, stop
        start = stop
