"""Noticing that a run keeps the reference's time, as it does when one script captures both.

Then each dump's number says where the scene starts and ends, and which frame is due.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from analyze._judge import thresholds as limit
from analyze._judge.match.placing import Matcher
from analyze._judge.read.footage import Frame, spread
from analyze._judge.register.reference import Reference

Shown = dict[
    Frame, NDArray[np.int64]
]  # for some dumps, the numbers of the reference frames that each could be


@dataclass(frozen=True)
class Clock:
    offset: int  # of a dump's number from that of the reference's frame
    is_exact: bool = True  # else it only says where the scene lies
    is_sharp: bool = False  # it holds to the tick, so a dump at a frame's tick should be that frame
    span: range = range(0)  # the dumps from the first to the last that proves this
    is_steady: bool = False  # most between them do
    has_every_phase: bool = False  # so the dumps a tick earlier or later have been seen too
    untimely: frozenset[Frame] = frozenset()  # they are frames of the reference that were not due

    def spans(self, frame: Frame, reference: Reference) -> bool:
        return bool(reference.numbers[0] <= frame.number - self.offset <= reference.numbers[-1])

    def is_on_tick(self, frame: Frame, reference: Reference) -> bool:
        return bool(reference.numbers[self.due(frame, reference)] == frame.number - self.offset)

    def due(self, frame: Frame, reference: Reference) -> int:
        """The nearest of the reference's frames."""
        tick, numbers = frame.number - self.offset, reference.numbers
        after = min(int(numbers.searchsorted(tick)), len(numbers) - 1)
        return after - 1 if after and tick - numbers[after - 1] <= numbers[after] - tick else after


def lockstep(frames: Sequence[Frame]) -> Clock:
    return Clock(
        0, is_sharp=True, span=range(frames[-1].index + 1), is_steady=True, untimely=frozenset(frames)
    )


def find_clock(matcher: Matcher, frames: Sequence[Frame]) -> Clock | None:
    reference = matcher.reference
    exact = [
        f for f in frames if (pose := matcher.study(f.shot).exact) is not None and reference.telling[pose]
    ]
    shown = {frame: reference.numbers[matcher.equals(frame.shot)[reference.frame_poses]] for frame in exact}
    clock = _by_pictures(shown, frames, reference)
    if clock or not reference.record.sparse:
        return clock
    # A fault that is there from the start leaves no dump exact.
    for frame in spread([frame for frame in frames if frame not in shown], limit.CLOCK_DUMPS):
        if (pose := matcher.nearly(frame.shot)) is not None:
            shown[frame] = reference.numbers[reference.frame_poses == pose]
    clock = _by_pictures({frame: shown[frame] for frame in frames if frame in shown}, frames, reference)
    if clock and not clock.untimely:
        return clock if clock.has_every_phase else Clock(clock.offset)
    return _roughly(matcher, frames)


def _by_pictures(shown: Shown, frames: Sequence[Frame], reference: Reference) -> Clock | None:
    def misses(offset: int) -> float:
        return float(np.mean([f not in shown for f in frames if Clock(offset).is_on_tick(f, reference)]))

    votes = _votes(shown, 0)
    if not (ranked := sorted(votes, key=lambda offset: (-votes[offset], abs(offset)))):
        return None
    strong = [offset for offset in ranked if 2 * votes[offset] >= votes[ranked[0]]]
    earlier = [offset for offset in strong if offset < ranked[0] - np.ptp(reference.numbers)]
    for best in earlier[:1] + ranked[:1]:
        # Where a picture lasts several ticks, the offsets beside the true one get nearly as many votes.
        near = [offset for offset in strong if abs(offset - best) < reference.interval]
        clock = Clock(min(near, key=misses) if len(near) > 1 else best)
        if (untimely := _untimely(clock, shown, reference)) is not None:
            return _sharpened(replace(clock, untimely=frozenset(untimely)), shown, frames, reference)
    return None


def _votes(shown: Shown, slack: int) -> dict[int, float]:
    """For each offset. A picture that recurs or is held says a little less."""
    votes: dict[int, float] = defaultdict(float)
    for frame in spread(list(shown), limit.CLOCK_DUMPS):
        offsets = np.unique(frame.number - shown[frame][:, None] + np.arange(-slack, slack + 1)).tolist()
        for offset in offsets:
            votes[offset] += 1 + 1 / len(offsets)
    return votes


def _untimely(clock: Clock, shown: Shown, reference: Reference) -> list[Frame] | None:
    """The dumps that break the clock by a fault. None if the run does not keep it."""
    on_tick = [frame for frame in shown if clock.is_on_tick(frame, reference)]
    late = {frame: int(np.abs(frame.number - clock.offset - shown[frame]).min()) for frame in on_tick}
    hits, off = [f for f in on_tick if not late[f]], [f for f in on_tick if late[f]]
    if _pictures(hits, shown) < limit.MIN_DUMPS:
        return None
    # A run that lags stays behind, and shows the rest of the scene later. One that hangs shows one picture.
    first, last = hits[0].index, hits[-1].index
    before, after = [f for f in off if f.index < first], [f for f in off if f.index > last]
    later = [
        f for f in shown if f.index > last and clock.spans(f, reference) and shown[f][0] != shown[hits[-1]][0]
    ]
    seen = {int(shown[frame][0]) for frame in shown if frame.index <= on_tick[-1].index}
    goes_on = any(f.index > on_tick[-1].index and int(shown[f][0]) not in seen for f in shown)
    strays = [frame for frame in off if first < frame.index < last]
    if max(_pictures(own, shown) for own in (before, after, [] if strays else later)) > 1 or (
        after and goes_on
    ):
        return None
    if strays:
        # A run that is merely slower or uneven never leaps.
        leaps = any(_leaps(a, b, shown, reference) for a, b in pairwise(on_tick))
        is_jitter = max(late[frame] for frame in strays) <= limit.JITTER
        # Beside a sparse reference's ticks a quick cycle may be in another phase, but none is lost.
        everything = np.concatenate(list(shown.values()))
        lost = sum(frame.number - clock.offset not in everything for frame in strays)
        is_cycle = reference.record.sparse and lost < limit.MOSTLY * len(strays)
        if is_jitter or is_cycle or not leaps or len(hits) < limit.ON_TIME * (len(hits) + len(strays)):
            return None
    return strays + (after if len(after) >= limit.MIN_DUMPS else [])


def _sharpened(clock: Clock, shown: Shown, frames: Sequence[Frame], reference: Reference) -> Clock:
    """Only a frame that differs from those beside it proves a tick. Even that may, by chance, for a while."""
    poses = np.pad(reference.frame_poses, 1, mode="edge")
    is_fleeting = (poses[1:-1] != poses[:-2]) & (poses[1:-1] != poses[2:])
    on_tick = [frame for frame in frames if clock.is_on_tick(frame, reference)]
    hits = [frame for frame in on_tick if frame.number - clock.offset in shown.get(frame, ())]
    tests, passed = ([f for f in own if is_fleeting[clock.due(f, reference)]] for own in (on_tick, hits))
    has_every_phase = len({frame.number % reference.interval for frame in frames}) == reference.interval
    if _pictures(passed, shown) < limit.MIN_DUMPS * (1 if reference.is_plain else 2):
        return clock
    span = range(passed[0].index, passed[-1].index + 1)
    is_steady = len(passed) >= limit.MOSTLY * sum(frame.index in span for frame in tests)
    is_whole = has_every_phase or hits[0].index <= tests[0].index or 2 * len(passed) >= len(tests)
    is_sharp = is_whole and (is_steady or reference.is_plain)
    span = span if reference.is_plain else range(0)  # a slow port keeps the clock only roughly
    return replace(clock, is_sharp=is_sharp, span=span, is_steady=is_steady, has_every_phase=has_every_phase)


def _pictures(frames: Sequence[Frame], shown: Shown) -> int:
    return len({int(shown[frame][0]) for frame in frames})


def _leaps(one: Frame, other: Frame, shown: Shown, reference: Reference) -> bool:
    """Whether the reference can't get from one's picture to the other's in the time between them."""
    onward = shown[other] - shown[one][:, None]
    return not ((onward >= 0) & (onward < other.number - one.number + max(reference.interval, 2))).any()


def _roughly(matcher: Matcher, frames: Sequence[Frame]) -> Clock | None:
    """Where no dump falls on a sparse reference's ticks, most must look like a frame beside theirs."""
    reference = matcher.reference
    costs = {f: matcher.study(f.shot).costs[reference.frame_poses] for f in frames if not f.shot.black}
    shown = {frame: reference.numbers[own <= limit.SAME_LOOK_COST] for frame, own in costs.items()}
    if not (votes := _votes(shown, reference.interval // 2)):
        return None
    clock = Clock(max(votes, key=votes.__getitem__), is_exact=False)
    own = [frame for frame in shown if clock.spans(frame, reference)]
    near = [f for f in own if (np.abs(f.number - clock.offset - shown[f]) <= reference.interval).any()]
    is_kept = len(near) >= limit.MOSTLY * len(own) and _pictures(near, shown) >= 2 * limit.MIN_DUMPS
    return clock if is_kept else None
