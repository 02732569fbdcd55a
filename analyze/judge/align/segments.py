"""A playing of one scene, and the place of each of its dumps in the reference."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from analyze.judge.align.clock import DROPPED, Clock, clock_of, lockstep_clock
from analyze.judge.align.path import Stretch
from analyze.judge.align.scores import PoseScorer
from analyze.judge.footage import Footage, Frame
from analyze.judge.reference import Reference
from refbank.imaging.pixels import count

# Without a clock nobody knows how long a frame lasts. These are the mean steps from dump to dump by which a
# whole playing may miss its start and its end: over twice and three times the most that was seen.
LATE_STEPS, EARLY_STEPS = 4, 2.5
TELLING_DUMPS = 3  # fewer prove nothing of a scene that moves

# expected: must be proved. other: a scene that can only fail the run. perhaps: may be a broken playing.
Role = Literal["expected", "other", "perhaps"]


@dataclass(frozen=True)
class Place:
    frame: Frame
    cue: int
    time: float
    is_between: bool = False  # the reference may have no frame for its moment
    is_due: bool = True  # if not, it may as well lie outside the scene
    opening: int | None = None  # the frame before the reference's scene that it must equal
    instead: "Segment | None" = None  # another scene's playing, which it is of


@dataclass(frozen=True, eq=False)
class Segment:
    scorer: PoseScorer
    places: tuple[Place, ...]
    clock: Clock
    role: Role
    interval: float  # frames from one dump to the next

    @property
    def reference(self) -> Reference:
        return self.scorer.reference

    @property
    def first(self) -> Frame:
        return self.places[0].frame

    @property
    def last(self) -> Frame:
        return self.places[-1].frame

    @property
    def step(self) -> float:
        return self.interval * self.clock.rate

    @cached_property
    def telling(self) -> list[Place]:
        """The dumps that seem to be pictures of its own, and ones that say something."""
        scores = ((place, self.scorer.score(place.frame.shot)) for place in self.places)
        return [place for place, score in scores if score.is_sure and self.reference.telling[score.pose]]

    @property
    def is_substantial(self) -> bool:
        poses = {self.scorer.score(place.frame.shot).pose for place in self.telling}
        return len(poses) >= min(TELLING_DUMPS - 1, count(self.reference.telling)) > 0

    @property
    def unshown(self) -> tuple[float, float]:
        """How much of the scene's start and end it lacks, beyond what may pass between two dumps."""
        cues, (start, end), clock = self.reference.cues, self.reference.span, self.clock
        first, last = (places := [p for p in self.places if p.opening is None] or self.places)[0], places[-1]
        if clock.in_step:
            is_still = self.reference.record.pose_count == 1
            head, tail = first.time - clock.slack[0] - start, end - last.time - clock.slack[1]
            tail = end - cues.ends[last.cue] if self.scorer.rules.lockstep else tail
            steps = (
                (self.step + DROPPED + (self.reference.gap - 1) * (not clock.is_exact),) * 2
                if not is_still
                else (np.inf,) * 2
            )
        else:
            head, tail = cues.starts[first.cue] - start, end - cues.ends[last.cue]
            steps = (
                LATE_STEPS * max(self.step, self.reference.gap),
                EARLY_STEPS * max(self.step, self.reference.gap),
            )
        return max(head - steps[0], 0), max(tail - steps[1], 0)


def interval_of(frames: Sequence[Frame], footage: Footage) -> float:
    numbers = [dump.file.number for dump in footage.dumps[max(frames[0].index - 1, 0) : frames[-1].index + 2]]
    return float(np.median(np.diff(numbers))) if len(numbers) > 1 else 1


def segment_of(stretch: Stretch, role: Role, interval: float) -> Segment:
    scorer = stretch.scorer
    clock, places = clock_of(stretch), []
    for frame, cue in zip(stretch.frames, stretch.cues, strict=True):
        score, place = scorer.score(frame.shot), place_of(scorer.reference, clock, frame)
        is_shown = score.costs[scorer.reference.cues.poses[cue]] == score.costs[score.pose]
        follows_path = (score.is_sure and is_shown) or (score.fits and not clock.in_step)
        places.append(replace(place, cue=cue) if follows_path else place)
    return Segment(scorer, tuple(places), clock, role, interval)


def in_lockstep(scorer: PoseScorer, frames: Sequence[Frame], interval: float) -> Segment | None:
    """Dump N is the reference's frame N."""
    reference, clock = scorer.reference, lockstep_clock()
    own = reference.own_cues
    numbers = np.array([reference.frame(cue).number for cue in own], float)
    clock = replace(clock, numbers=numbers, times=reference.cues.times[own])
    places = [place_of(reference, clock, f) for f in frames if numbers[0] <= f.number <= numbers[-1]]
    if not places:
        return None
    segment = Segment(scorer, tuple(places), clock, "expected", interval)
    return replace(
        segment, places=(*openings(segment, [f for f in frames if f.number < numbers[0]]), *places)
    )


def place_of(reference: Reference, clock: Clock, frame: Frame) -> Place:
    time = clock.time(frame.number)
    cue = reference.cue_at(time)
    is_on_frame = clock.is_exact and time == reference.cues.times[cue]
    return Place(frame, cue, time, reference.record.sparse and not is_on_frame)


def openings(segment: Segment, before: Sequence[Frame]) -> list[Place]:
    """The black frames with which the reference opens are the scene's. In lockstep, so is its title."""
    reference, clock, scorer = segment.reference, segment.clock, segment.scorer
    records = reference.frames.records[: reference.record.prefix_length]
    held = itertools.takewhile(
        lambda n: scorer.rules.lockstep or records[n].screen_type == "black", range(len(records))[::-1]
    )
    frame_at = {records[n].number: n for n in held if reference.frames.opening(n) is not None}
    shift = reference.frame(int(reference.own_cues[0])).number - reference.span[0]
    places = []
    for frame in before if clock.in_step and frame_at else ():
        time = clock.time(frame.number)
        earliest, latest = (
            frame_at.get(round(time + shift + by)) for by in (-clock.slack[0], clock.slack[1])
        )
        if earliest is not None and latest is not None and scorer.registration.is_game_size(frame.shot):
            places.append(Place(frame, 0, time, opening=earliest))
    return places
