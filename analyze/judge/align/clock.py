"""When each dump of a playing is, in the reference's time. A clock is a property of the path."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from analyze.judge.align.path import Stretch
from analyze.judge.align.scores import NEAR
from analyze.judge.reference import Times
from refbank.imaging.pixels import Mask

DROPPED = 2  # frames may be dropped or doubled in a playing, as any emulator does now and then
IN_STEP = 0.8  # of the dumps keep one offset from the reference, where there is a clock
PROOF = 3  # distinct frames; fewer can keep step by chance


@dataclass(frozen=True, eq=False)
class Clock:
    numbers: Times  # of the dumps that tell the time
    times: Times
    rate: float  # the reference's time in one frame of the run
    in_step: bool  # the dumps' numbers count the reference's own frames
    slack: tuple[float, float] = (0, 0)  # by which all dumps may be earlier, or later
    is_exact: bool = False  # to the frame, even between sparse references

    def time(self, number: float) -> float:
        nearest = min(max(number, self.numbers[0]), self.numbers[-1])
        return float(np.interp(nearest, self.numbers, self.times) + (number - nearest) * self.rate)

    @cached_property
    def offset(self) -> float:
        return float(np.median(self.times - self.numbers))


def lockstep_clock() -> Clock:
    return Clock(np.zeros(1), np.zeros(1), 1, in_step=True, is_exact=True)


def clock_of(stretch: Stretch) -> Clock:
    scorer, reference = stretch.scorer, stretch.scorer.reference
    cues, path = reference.cues, np.array(stretch.cues)
    numbers = np.array([frame.number for frame in stretch.frames], float)
    scores = [scorer.score(frame.shot) for frame in stretch.frames]
    is_best = np.array(
        [s.costs[p] < s.costs[s.pose] + NEAR / 2 for s, p in zip(scores, cues.poses[path], strict=True)]
    )
    fits, sure = is_best & [s.fits for s in scores], is_best & [s.is_sure for s in scores]
    voters = (
        sure if len(set(cues.starts[path[sure]])) >= min(PROOF, len(set(cues.starts[path[fits]]))) else fits
    )
    if not voters.any():  # nothing tells the time, so the dumps are taken to start with the scene
        (start, end), length = reference.span, numbers[-1] - numbers[0]
        rate = (end - start) / length if length and end > start and "pace" in scorer.rules.allowed else 1
        return Clock(numbers[:1], np.array([start]), rate, in_step=False)
    starts, ends = cues.starts[path] - numbers, cues.ends[path] - numbers
    early, late = _commonest_offsets(starts[voters], ends[voters])
    # The first picture and the last may be held for any time.
    inner = voters & (cues.starts[path] > reference.span[0]) & (cues.ends[path] < reference.span[1])
    near = (starts[inner] - DROPPED <= late) & (early <= ends[inner] + DROPPED)
    is_proved = (
        "pace" not in scorer.rules.allowed
        or len(set(cues.starts[path[inner]])) >= PROOF
        or reference.record.pose_count == 1
    )
    if not (is_proved and near.sum() >= IN_STEP * len(near)):
        return _free_clock(stretch, fits, numbers)
    own, single = cues.times[path] - numbers, sure & (cues.poses[path] < reference.record.pose_count)
    single &= cues.ends[path] - cues.starts[path] < 2 * reference.gap
    commonest, votes = max(Counter(own[single].tolist()).items(), key=itemgetter(1), default=(0, 0))
    is_exact = reference.record.sparse and votes >= max(PROOF, IN_STEP * single.sum())
    offset = commonest if is_exact else np.median(own[voters]).round() if reference.record.sparse else 0
    offset = offset if early <= offset <= late else (early + late) // 2 if late - early >= 1 else early
    kept = voters & (inner | ((starts <= offset) & (offset <= ends)))
    kept = kept if kept.any() else voters
    times = np.maximum.accumulate(numbers[kept] + np.clip(offset, starts[kept], ends[kept]))
    slack = (
        (0.0, 0.0)
        if is_exact or (offset == 0 and not reference.record.sparse)
        else (offset - early, late - offset)
    )
    if reference.record.sparse and not is_exact:
        slack = (max(slack[0], reference.gap / 2), max(slack[1], reference.gap / 2))
    return Clock(numbers[kept], times, 1, True, slack, bool(is_exact))


def _commonest_offsets(starts: Times, ends: Times) -> tuple[float, float]:
    """The earliest range that lies within the most of these."""
    tried = np.sort(starts)
    votes = np.searchsorted(tried, tried, "right") - np.searchsorted(np.sort(ends), tried)
    early = float(tried[votes.argmax()])
    return early, float(ends[(starts <= early) & (early <= ends)].min())


def _free_clock(stretch: Stretch, telling: Mask, numbers: Times) -> Clock:
    """A dump that shows the pose of the one before says little: the game may hang."""
    reference, path = stretch.scorer.reference, np.array(stretch.cues)[telling]
    cues, numbers = reference.cues, numbers[telling]
    moves = np.diff(cues.starts[path], prepend=-np.inf) != 0
    moves &= np.diff(cues.poses[path], prepend=-1) != 0
    # Within a held pose, the path's frame is as good as any.
    times, at = cues.starts[path].clip(cues.times[path] - reference.gap), numbers
    if moves.sum() >= 2 and times[moves][-1] > times[moves][0]:
        rate = (times[moves][-1] - times[moves][0]) / (at[moves][-1] - at[moves][0])
        # One leap to a pose that comes again must not make all of the run seem fast.
        rate = min(rate, 2 * np.median(np.diff(times[moves]) / np.diff(at[moves]))) or rate
    else:
        whole = stretch.frames[-1].number - stretch.frames[0].number
        rate = (
            (reference.span[1] - reference.span[0]) / whole
            if whole and "pace" in stretch.scorer.rules.allowed
            else 1
        )
    return Clock(numbers, cues.times[path], float(rate) or 1.0, in_step=False)
