"""Giving turns their clocks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analyze._judge import thresholds as limit
from analyze._judge.match.clock import Clock, find_clock, lockstep
from analyze._judge.match.reel import Reel
from analyze._judge.match.sightings import Lookout
from analyze._judge.match.turns import Turn
from analyze._judge.read.footage import Frame


def clocked(reel: Reel, turn: Turn, room: range) -> Turn | None:
    """The turn as its clock bounds it within the room. None if it keeps no time."""
    lookout, reference, matcher, frames = (
        turn.lookout,
        turn.lookout.reference,
        reel.matcher(turn),
        reel.frames,
    )
    studied = room if reference.is_plain else range(turn.start, turn.stop)
    clock = find_clock(matcher, [frames[n] for n in studied if lookout.sighting(frames[n].shot)])
    own = [n for n in room if clock and clock.spans(frames[n], reference)]
    # Loading takes its own time, and no scene reaches back past its title.
    while (
        own
        and reel.screens[frames[own[0]].index] in ("black", "title")
        and not lookout.sighting(frames[own[0]].shot)
    ):
        own.pop(0)
    if not clock or not own or not (reference.is_plain or clock.is_sharp):
        return None
    start, stop = own[0], own[-1] + 1
    # A cycle at another pace may keep the clock for a part of it, and goes on outside.
    is_part = frames[stop - 1].number - frames[start].number < limit.MIN_COVERAGE * np.ptp(reference.numbers)
    if is_part and max(start - turn.start, turn.stop - stop) >= limit.MIN_DUMPS:
        return None
    while stop in room and matcher.equals(frames[stop].shot)[reference.frame_poses[-1]]:
        stop += 1
    return Turn(lookout, start, stop, clock=clock, is_bounded=True)


def in_lockstep(lookout: Lookout, frames: Sequence[Frame]) -> Turn | None:
    reference, clock = lookout.reference, lockstep(frames)
    own = [n for n, frame in enumerate(frames) if clock.spans(frame, reference)]
    has_ticks = any(clock.is_on_tick(frames[n], reference) for n in own)
    return Turn(lookout, own[0], own[-1] + 1, clock=clock, is_bounded=True) if has_ticks else None


def is_outdone(reel: Reel, turn: Turn, clock: Clock, rival: Lookout) -> bool:
    """Two scenes may begin alike. The rival is playing if it has the frames that the turn lacks."""
    matcher, frames = reel.matcher(turn), reel.frames[turn.start : turn.stop]
    own = [f for f in frames if not clock.is_exact or clock.is_on_tick(f, matcher.reference)]
    lacking = [frame.shot for frame in own if matcher.study(frame.shot).exact is None]
    if rival.reference.has_stage:
        theirs = [shot for shot in lacking if (seen := rival.sighting(shot)) and seen.is_sure]
    else:
        theirs = [shot for shot in lacking if rival.is_exact(shot)]
    return len(set(theirs)) >= limit.MIN_DUMPS and len(theirs) >= len(lacking) / (
        2 * rival.reference.interval
    )


def as_far_as_sure(reel: Reel, turn: Turn, room: range, is_before: bool) -> Turn | None:
    """Without a stage, any play looks much like a scene of the game. Only what keeps to one is it."""
    matcher, frames = reel.matcher(turn), reel.frames
    exact = [n for n in range(turn.start, turn.stop) if matcher.study(frames[n].shot).exact is not None]
    if not exact:
        return None if is_before else clocked(reel, turn, room)
    core, share = (
        replace(turn, start=exact[0], stop=exact[-1] + 1, is_bounded=True),
        len(exact) / (exact[-1] + 1 - exact[0]),
    )
    if is_before:
        return core if share == 1 else None
    timed = clocked(reel, turn, room)
    is_longer = not timed or core.stop - core.start > timed.stop - timed.start
    return core if share >= limit.MOSTLY and is_longer else timed
