"""Where a playing begins and ends. Dumps that stand where its opening or ending is due belong to it."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from analyze.judge.align.clock import DROPPED
from analyze.judge.align.segments import TELLING_DUMPS, Place, Segment, openings, place_of
from analyze.judge.footage import Frame
from analyze.judge.reference import ACTOR_AREA
from analyze.judge.register.registration import BLANK
from refbank.imaging.arrays import spread
from refbank.imaging.pixels import Mask, count

LARGER = 4  # times the foreground of the dump beside it is no actor who walks on or off
WIPED_EDGE = 0.1  # of the picture's edge has turned black, in a wipe
A_WALKER = 1.5  # times the usual foreground, at most, is one who has only begun to
IN_ITS_PLACE = 0.8  # of a pose is covered by what may be that pose, damaged; a step away covers less


def within_span(segment: Segment) -> Segment:
    """What is only like the scene, and by its clock comes before or after it, is not of it."""
    places, (start, end), clock = list(segment.places), segment.reference.span, segment.clock

    def is_outside(place: Place) -> bool:
        return not start - clock.slack[1] <= place.time <= end + clock.slack[0]

    def is_held(place: Place) -> bool:
        return segment.scorer.score(place.frame.shot).is_sure and is_outside(place)

    if not clock.in_step or segment.reference.record.pose_count == 1:
        return segment
    for side, way in ((0, 1), (-1, -1)):
        outer = list(itertools.takewhile(is_outside, places[::way]))
        # A first or last picture that is held stays the scene's, with a damaged dump of it beyond.
        held = [n for n, place in enumerate(outer) if is_held(place)]
        cut = min(max(held[0] - (len(held) > 1), 0) if held else len(outer), len(places) - 1)
        places = places[cut:] if side == 0 else places[: len(places) - cut]
    return replace(segment, places=tuple(places))


def without_wipe(segment: Segment, after: Sequence[Frame]) -> Segment:
    """Unless its time says otherwise, a playing is over once its picture turns black from the edge."""
    frames, kept = [*(place.frame for place in segment.places), *after], len(segment.places)
    screen = segment.scorer.registration.screen  # black may have an overlay on it
    pairs = itertools.pairwise(frames[kept - 1 :])
    dark = next((b for a, b in pairs if screen(b.shot) == "black" or not _is_wiped(segment, a, b)), None)
    if dark is None or screen(dark.shot) != "black" or segment.clock.in_step:
        return segment
    while kept > 1 and _is_wiped(segment, frames[kept - 2], frames[kept - 1]):
        kept -= 1
    return replace(segment, places=segment.places[:kept])


def with_ends(
    segment: Segment, before: Sequence[Frame], after: Sequence[Frame], theirs: Collection[int] = ()
) -> Segment:
    """`before` and `after` are the dumps beside it that it may claim, and `theirs` other scenes' indices."""
    head = list(_claimed(segment, before[::-1], 0, theirs))[::-1]
    segment = replace(segment, places=(*head, *segment.places, *_claimed(segment, after, 1, theirs)))
    return replace(segment, places=(*openings(segment, before[: len(before) - len(head)]), *segment.places))


def _claimed(
    segment: Segment, frames: Sequence[Frame], side: int, theirs: Collection[int]
) -> Iterator[Place]:
    """Outwards, from the start if `side` is 0 and from the end if it is 1."""
    reference, clock, registration = segment.reference, segment.clock, segment.scorer.registration
    way, edge, inner = 2 * side - 1, reference.span[side], segment.places[-side]
    is_lacking, has_room = segment.unshown[side] > 0, (edge - inner.time) * way > 0
    for frame in frames:
        place, is_blank = place_of(reference, clock, frame), registration.screen(frame.shot) in BLANK
        room = (edge - place.time) * way
        if clock.in_step:
            is_due = room >= clock.slack[side] + DROPPED * is_blank
        elif is_lacking:
            is_due = room >= 0 and (side == 1 or (not is_blank and registration.is_game_size(frame.shot)))
        else:
            is_foreign = not is_blank and _is_foreign(segment, inner.frame, frame, side)
            is_deserted = bool(side) and _is_deserted(segment, frame, side)
            is_due = (is_foreign and room >= 0) or (is_deserted and room >= segment.step * has_room)
            # Between sparse frames a dump of the scene may fit no pose.
            is_unfit = reference.record.sparse and segment.scorer.shows_stage(frame.shot)
            is_due = is_due or (is_unfit and room >= segment.step)
        if not is_due:
            if frame is frames[0] and not clock.in_step and _may_be_its(segment, frame, side, theirs):
                yield replace(place, time=edge, is_due=False)
            return
        has_room = False
        yield place


def _may_be_its(segment: Segment, frame: Frame, side: int, theirs: Collection[int]) -> bool:
    """Without a clock, the next dump is outside a scene with a stage only if nothing speaks for the scene."""
    reference, scorer, inner = segment.reference, segment.scorer, segment.places[-side]
    cues, edge = reference.cues, reference.span[side]
    if not reference.has_stage or scorer.registration.screen(frame.shot) in BLANK:
        return False
    # The outermost pose that was seen may be held for all of its time, or for none of it.
    least, most = sorted(abs(edge - own[inner.cue]) for own in (cues.starts, cues.ends))
    if _is_foreign(segment, inner.frame, frame, side):
        held = sum(cues.starts[place.cue] == cues.starts[inner.cue] for place in segment.places)
        return bool(least > 0 or most >= (held - 1 / 2) * segment.step)
    if not scorer.shows_stage(frame.shot):
        return False
    if least >= segment.step and (side or frame.index not in theirs):
        return True
    if frame.index in theirs or (side and _is_wiped(segment, inner.frame, frame)):
        return False
    if _is_deserted(segment, frame, side):
        return bool(most >= segment.step)
    actors, at = _actors(segment, frame), scorer.at(frame.shot)
    usual = max(count(_actors(segment, inner.frame)), float(np.median(reference.bank.poses["area"])))
    due = {
        cues.poses[cue]: cue for cue in (range(inner.cue, len(cues.poses)) if side else range(inner.cue + 1))
    }
    places = (
        reference.pose(cue).sprite.moved(at).mask_in(reference.shape) & scorer.seen for cue in due.values()
    )
    foreground = scorer.foreground(frame.shot).mask_in(reference.shape)
    is_covered = (count(own & foreground) >= max(IN_ITS_PLACE * count(own), ACTOR_AREA) for own in places)
    return count(actors) > A_WALKER * usual or any(is_covered)


def _is_foreign(segment: Segment, inner: Frame, frame: Frame, side: int) -> bool:
    """Neither a walk on the same stage, nor a wipe, nor a screen of the console's."""
    scorer = segment.scorer
    if not scorer.registration.is_game_size(frame.shot) or (side and _is_wiped(segment, inner, frame)):
        return False
    if scorer.stage is None or not scorer.shows_stage(frame.shot):
        return True
    usual = max(scorer.foreground(inner.shot).area, float(np.median(segment.reference.areas)))
    return scorer.foreground(frame.shot).area > LARGER * usual


def _is_deserted(segment: Segment, frame: Frame, side: int) -> bool:
    """An empty stage, where the scene has an actor up to that end."""
    reference, scorer = segment.reference, segment.scorer
    has_actor = reference.telling[reference.cues.poses[reference.own_cues[-side]]]
    if not (has_actor and scorer.shows_stage(frame.shot)):
        return False
    return count(_actors(segment, frame)) < ACTOR_AREA and not scorer.score(frame.shot).fits


def _actors(segment: Segment, frame: Frame) -> Mask:
    """Props that the reference lacks stand out from its stage too, but they do so in all of the playing."""
    frames = (frame, *(place.frame for place in spread(segment.places, TELLING_DUMPS)))
    own, *others = (segment.scorer.foreground(f.shot).mask_in(segment.reference.shape) for f in frames)
    return np.asarray(own & ~np.all(others, axis=0))


def _is_wiped(segment: Segment, before: Frame, frame: Frame) -> bool:
    registration = segment.scorer.registration
    window = registration.framing.window.slices
    views = (registration.view(own.shot)[window] for own in (before, frame))
    old, new = (np.concatenate([view[0], view[-1], view[:, 0], view[:, -1]]) for view in views)
    return bool(((new == 0) & (old != 0)).mean() >= WIPED_EDGE)
