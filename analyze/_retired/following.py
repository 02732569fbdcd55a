"""Following a run through a take in time: where the scene starts and ends, and each dump's place."""

import itertools

import numpy as np

from analyze._judge.read.footage import Footage, Shot
from analyze._judge.register.reference import Reference
from analyze._retired import thresholds as limit
from analyze._retired.bookends import interrupt, is_loop_gap, is_screen, mark_transitions
from analyze._retired.continuity import Progress, mark_freezes, progress_of
from analyze._retired.matching import OUT_OF_ORDER, Matcher
from analyze._retired.readings import Reading
from analyze._retired.trial import Trial, glance_at, settle
from refbank.profile import Allowance


def try_take(footage: Footage, reference: Reference, allowed: frozenset[Allowance]) -> Trial:
    return follow(*glance_at(footage, reference), allowed, naming=True)


def follow(trial: Trial, showing: list[Shot], allowed: frozenset[Allowance], naming: bool) -> Trial:
    settle(trial, showing, allowed)
    readable = [reading for reading in trial.readings if reading.dump.shot]
    if span := _span(readable, set(showing), trial):
        _follow_span(trial, Matcher(trial.examiner, naming), readable, *span)
    return trial


def _span(readable: list[Reading], showing: set[Shot], trial: Trial) -> tuple[int, int] | None:
    """From the first dump of the scene to the last. With none, the strange dumps that the run ends in."""
    inside = [n for n, reading in enumerate(readable) if reading.shot in showing]
    framing = trial.examiner.registration.framing
    if not inside and framing.fits and trial.reference.frames:
        lit = list(
            itertools.dropwhile(lambda n: readable[n].screen == "black", reversed(range(len(readable))))
        )
        strange = itertools.takewhile(lambda n: _is_strange(readable[n], trial), lit)
        inside = sorted(strange)
        before_black = len(readable) - len(lit) > len(inside)
        inside = [] if before_black else inside
    return (inside[0], inside[-1] + 1) if inside else None


def _is_strange(reading: Reading, trial: Trial) -> bool:
    return reading.screen == "unknown" and reading.shot.shape == trial.examiner.registration.framing.shape


def _follow_span(trial: Trial, matcher: Matcher, readable: list[Reading], start: int, stop: int) -> None:
    first, last, progress = _walk_core(trial, matcher, readable, start, stop)
    # Blank dumps around the core belong to the scene as far as the reference was still to start or finish.
    telling = np.flatnonzero(trial.reference.telling[trial.reference.slot_poses])
    opening, closing = (int(telling[0]), int(telling[-1])) if telling.size else (0, progress.length - 1)
    pace = max(progress.pace, 1e-9)
    early = progress.slots[0] - opening > progress.margin
    late = closing - progress.slots[-1] > progress.margin
    since = readable[first].number - (progress.slots[0] - opening - progress.margin / 2) / pace
    until = readable[last - 1].number + (closing - progress.slots[-1]) / pace
    before = [r for r in readable[start:first] if early and r.number >= since]
    after = [r for r in readable[last:] if late and (r.number <= until or r.screen == "black")]
    if any(_is_alignable(reading, trial.reference) for reading in before + after):
        progress = _walk(trial, matcher, before + readable[first:last] + after)

    _judge_tail(readable[last:], after, progress)
    _judge_gaps(readable[first:last], progress, matcher)
    _judge_strangers(trial, matcher, readable, first, last)
    _judge_wipes(readable, matcher, first, last, opens=progress.slots[0] <= progress.margin or not early)
    path = [reading for reading in readable if reading.slot is not None]
    mark_freezes(path, matcher, progress.guess)

    moving = [reading for reading in path if reading.state != "frozen"]
    trial.progress = progress_of(moving, progress.length, progress.guess)
    if any(trial.confirms(reading) for reading in moving):
        trial.covered = trial.progress.covered()
        trial.covered[:opening] |= not early and first > 0
        trial.covered[closing:] |= not late and last < len(readable)
    _doubt_jumps(moving, trial.progress, trial.reference)


def _is_blank(reading: Reading, matcher: Matcher) -> bool:
    return is_screen(reading) or (
        matcher.reference.has_actors and matcher.area(reading.shot) < limit.SPRITE_AREA
    )


def _is_alignable(reading: Reading, reference: Reference) -> bool:
    """A black dump may be one of the scene's own pictures."""
    return not is_screen(reading) or (
        reading.screen == "black" and not reference.telling.all() and not reference.has_stage
    )


def _walk_core(
    trial: Trial, matcher: Matcher, readable: list[Reading], start: int, stop: int
) -> tuple[int, int, Progress]:
    """The core runs from the first dump that shows an actor to the last."""
    core = [n for n in range(start, stop) if not _is_blank(readable[n], matcher)] or range(start, stop)
    first, last = core[0], core[-1] + 1
    progress = _walk(trial, matcher, readable[first:last])
    if (first, last) == (start, stop) or any(trial.confirms(reading) for reading in readable[first:last]):
        return first, last, progress
    # With no sure dump to time the scene by, all of it counts.
    return start, stop, _walk(trial, matcher, readable[start:stop])


def _walk(trial: Trial, matcher: Matcher, dumps: list[Reading]) -> Progress:
    """Of paths that fit equally well, the one that claims least."""
    readings = [reading for reading in dumps if _is_alignable(reading, trial.reference)]
    numbers = np.array([reading.number for reading in readings], np.int64)
    length = len(trial.reference.slot_poses)
    options = [Progress(numbers, path.slots, length, path.pace) for path in matcher.align(readings)]
    progress = min(options, key=lambda option: round(float(option.covered().mean()), 1))
    matcher.confirm_all(readings, progress.slots.tolist())
    return progress_of(readings, length, progress.guess)


def _judge_tail(tail: list[Reading], due: list[Reading], progress: Progress) -> None:
    """`due` are the dumps of the tail from when the scene should still have been playing."""
    for reading in tail:
        if reading.slot is None:
            reading.state = "tail"
    if progress.length - 1 - progress.slots[-1] > progress.margin:
        for reading in due:
            if reading.slot is None:
                interrupt(reading, " before the scene's end")


def _judge_wipes(readable: list[Reading], matcher: Matcher, first: int, last: int, opens: bool) -> None:
    path = [reading for reading in readable if reading.slot is not None]
    if opens:
        after_black = first > 0 and readable[first - 1].screen == "black"
        mark_transitions(path, matcher, "lead_in", beside_black=after_black)
    before_black = last < len(readable) and readable[last].screen == "black"
    mark_transitions(path[::-1], matcher, "tail", beside_black=before_black)


def _judge_gaps(readings: list[Reading], progress: Progress, matcher: Matcher) -> None:
    groups = [
        list(group)
        for _, group in itertools.groupby(readings, lambda r: r.state != "match" and _is_blank(r, matcher))
    ]
    for before, gap, after in zip(groups[::2], groups[1::2], groups[2::2], strict=False):
        looping = is_loop_gap(before[-1], after[0], progress)
        timeless = progress.length == 1
        for reading in gap:
            if (
                looping
                and not timeless
                and (is_screen(reading) or _lost_slots(before[-1], after[0], progress) <= 2.5 * progress.step)
            ):
                reading.set_aside("lead_in")
            elif reading.slot is None:
                interrupt(reading)


def _lost_slots(before: Reading, after: Reading, progress: Progress) -> int:
    return ((after.slot or 0) - (before.slot or 0)) % progress.length


def _judge_strangers(trial: Trial, matcher: Matcher, readable: list[Reading], first: int, last: int) -> None:
    """Unknown pictures next to the scene. Boot screens come before the backdrop, so none comes after it."""
    backdrop = next((n for n, reading in enumerate(readable[:first]) if reading.screen == "ocean"), first)
    after = list(itertools.takewhile(lambda reading: not is_screen(reading), readable[last:]))
    for slot, outside in ((0, readable[backdrop:first]), (len(trial.reference.slot_poses) - 1, after)):
        for reading in outside:
            if reading.slot is None and _is_strange(reading, trial):
                matcher.confirm(reading, slot)


def _doubt_jumps(readings: list[Reading], progress: Progress, reference: Reference) -> None:
    # Where sprites flicker between sparse references, the nearest picture can be one from a while ago.
    unsure = limit.MAX_SKIP * progress.length if reference.record.sparse and reference.flickers else 2
    backward = (np.diff(progress.slots) < -max(progress.step, unsure)) & ~progress.is_onward
    for n in np.flatnonzero(backward).tolist():
        before, after = readings[n : n + 2]
        if before.state == after.state == "match" and not is_loop_gap(before, after, progress):
            after.leave_open(OUT_OF_ORDER)
