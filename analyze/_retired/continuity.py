"""What the path through the reference says: coverage, pace, freezes and jumps."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analyze._judge.decide.case import Defect
from analyze._retired import thresholds as limit
from analyze._retired.matching import Matcher
from analyze._retired.readings import Reading
from refbank.pixels import Mask


@dataclass(frozen=True, eq=False)
class Progress:
    """A run's way through a scene of `length` slots."""

    numbers: NDArray[np.int64]
    slots: NDArray[np.intp]
    length: int
    guess: float  # of the pace, for a run that never moves

    @property
    def gaps(self) -> NDArray[np.int64]:
        return np.diff(self.numbers)

    @property
    def advances(self) -> NDArray[np.intp]:
        return np.diff(self.slots) % self.length

    @property
    def pace(self) -> float:
        """Slots per emulator frame, leaving out jumps."""
        gaps, advances = self.gaps, self.advances
        onward = advances <= np.maximum(limit.SKIP_FACTOR * self.guess * gaps, 4)
        onward &= (np.diff(self.slots) >= 0) | (advances < self.length / 2)
        return float(advances[onward].sum() / gaps[onward].sum()) if advances[onward].any() else self.guess

    @property
    def step(self) -> float:
        """The slots that pass between two dumps."""
        return self.pace * float(np.median(self.gaps)) if len(self.gaps) else 0.0

    @property
    def is_onward(self) -> Mask:
        """For each pair of dumps, whether the scene played on between them, as against jumping."""
        usual = self.pace * np.minimum(self.gaps, 3 * np.median(self.gaps)) if len(self.gaps) else self.gaps
        reach = np.maximum(np.minimum(limit.SKIP_FACTOR * usual, usual + limit.MAX_SKIP * self.length), 4)
        onward: Mask = self.advances <= reach
        return onward

    @property
    def margin(self) -> float:
        """How far from an end of the scene a complete run's outermost dump can lie."""
        steps = self.advances[self.is_onward]
        return max(limit.END_STEPS * self.step, float(steps.max(initial=0)), 2)

    def covered(self) -> Mask:
        """The slots that the dumps span, allowing for one interval beyond the first and the last."""
        spanned = np.zeros(self.length, bool)
        spanned[self.slots] = True
        for start, advance in zip(
            self.slots[:-1][self.is_onward].tolist(), self.advances[self.is_onward].tolist(), strict=True
        ):
            spanned[start : start + advance] = spanned[: max(start + advance - self.length, 0)] = True
        steps = self.advances[
            self.is_onward
        ]  # frames of uneven length make some intervals longer than others
        longer = max(self.step, float(np.percentile(steps, 85)) if len(steps) >= 10 else 0)
        step = int(np.ceil(min(longer, self.length / limit.MIN_DUMPS)))
        spanned[max(self.slots[0] - step, 0) : self.slots[0]] = spanned[
            self.slots[-1] : self.slots[-1] + step + 1
        ] = True
        return spanned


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
        if _is_frozen(hold, alike, pace, matcher, is_last=stop == len(readings)):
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


def _is_frozen(hold: list[Reading], alike: Mask, pace: float, matcher: Matcher, is_last: bool) -> bool:
    reference, length = matcher.reference, len(alike)
    duration, walked = hold[-1].number - hold[0].number, progress_of(hold, length, pace)
    first, last = int(walked.slots[0]), int(walked.slots[-1])
    if reference.slot_length:
        pace = max(pace, limit.SLOWEST_SPEED / reference.slot_length)
    near_end = length - 1 - last <= limit.END_STEPS * pace * duration / (len(hold) - 1) + 1
    if is_last and near_end and alike[last:].all() and alike[first:].all():
        return False  # the scene is over, and its last picture stays up

    own = (_longest_stretch(alike) + 1) / max(pace, 1e-9)
    unfinished = is_last and last < limit.MIN_COVERAGE * length
    if reference.slot_length:
        longest = limit.TIMED_HOLD_FACTOR * (own + 2 * reference.slot_length)
    elif unfinished:  # the run fails either way, and only the name is in question
        longest = limit.TIMED_HOLD_FACTOR * own
    else:
        frame = limit.LONGEST_ANIMATED_FRAME if reference.layers.ambient.any() else limit.LONGEST_FRAME
        longest = limit.HOLD_FACTOR * own + frame
    if duration <= longest:
        return False
    # Dumps can also keep meeting one pose of a cycle. Then the path goes from one showing of it to the next.
    showing = (
        np.cumsum(np.diff(alike, prepend=False) & alike)[walked.slots]
        + np.cumsum(np.diff(walked.slots, prepend=0) < 0) * length
    )
    for stay in np.split(walked.numbers, np.flatnonzero(np.diff(showing)) + 1):
        if len(stay) >= limit.MIN_DUMPS and stay[-1] - stay[0] > longest:
            return True
    advances, expected = walked.advances, pace * walked.gaps
    in_step = np.mean(np.abs(advances - expected) <= np.maximum(0.25 * expected, 1)) >= 0.9
    passed = alike[np.arange(first, first + max(advances.sum(), int(0.5 * expected.sum())) + 1) % length]
    return float(passed.mean()) ** (len(hold) - 2) < limit.UNLIKELY_HOLD and not in_step


def _longest_stretch(alike: Mask) -> int:
    edges = np.flatnonzero(np.diff(np.concatenate([[0], alike, alike, [0]])))
    return min(int(np.diff(edges)[::2].max(initial=0)), len(alike))
