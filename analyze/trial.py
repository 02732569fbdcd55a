"""Judging a run against one take of one scene."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from analyze import thresholds as limit
from analyze.bookends import interrupt, is_loop_gap, is_screen, mark_transitions
from analyze.continuity import Progress, mark_freezes, progress_of
from analyze.dumps import Footage, Shot
from analyze.examiners import Examiner, examiner_for
from analyze.matching import OUT_OF_ORDER, Matcher
from analyze.readings import Reading
from analyze.reference import Reference
from analyze.registration import frame_run, placed, recoloured
from analyze.triage import is_bare_backdrop, known_screens, mark_wiped_screens
from refbank.pixels import Mask
from refbank.profile import Allowance
from refbank.scenery import screen_type_of_scene


@dataclass(eq=False)
class Trial:
    reference: Reference
    examiner: Examiner
    readings: list[Reading]  # one for each dump
    recognised: bool  # some dump shows the reference's setting
    progress: Progress | None = None
    covered: Mask = field(default_factory=lambda: np.zeros(1, bool))  # for each slot

    @property
    def scene(self) -> str:
        return self.reference.record.scene

    @property
    def in_scene(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.in_scene]

    @property
    def blamed(self) -> list[Reading]:
        """The dumps whose pixels differ from their place in the reference."""
        return [r for r in self.readings if r.state == "mismatch" and r.slot is not None]

    @property
    def coverage(self) -> float:
        return float(self.covered.mean())

    def confirms(self, reading: Reading) -> bool:
        """Whether the dump is one of the scene's pictures, and one that says something."""
        is_own = reading.state in ("match", "frozen") or reading.doubt == OUT_OF_ORDER
        shows_actor = not self.reference.has_actors or (reading.area or 0) >= limit.SPRITE_AREA
        return (
            is_own and shows_actor and reading.pose is not None and bool(self.reference.telling[reading.pose])
        )


def look_at(
    footage: Footage, reference: Reference, allowed: frozenset[Allowance], recolour: bool = True
) -> tuple[Trial, set[Shot]]:
    """Register the reference and triage the dumps. Also returns the shots that show its setting."""
    framed = frame_run(footage, reference)
    screens = known_screens(framed)
    candidates = [shot for shot in footage.shots if screens[shot] == "unknown"]
    own_size = [shot for shot in candidates if shot.shape == framed.framing.shape]
    registration = placed(framed, own_size)
    screens.update({shot: "ocean" for shot in own_size if is_bare_backdrop(shot, registration)})
    if recolour:
        registration = recoloured(registration, [shot for shot in own_size if screens[shot] == "unknown"])
    examiner = examiner_for(registration, telemetry=any(shot.metrics.telemetry_present for shot in own_size))
    usable = registration.framing.fits and len(reference.frames) > 0
    candidates = [shot for shot in candidates if screens[shot] != "ocean" or not reference.has_stage]
    showing = [shot for shot in candidates if usable and examiner.shows_scene(shot)]
    screens.update(dict.fromkeys(showing, screen_type_of_scene(reference.bank.profile, reference.has_stage)))
    bare = [shot for shot in footage.shots if screens[shot] == "ocean"]
    examiner.settle(showing, registration.view(bare[-1]) if bare else None, allowed)
    readings = [
        Reading(dump, screens[dump.shot]) if dump.shot else Reading(dump, state="unreadable")
        for dump in footage.dumps
    ]
    mark_wiped_screens(readings, registration)
    return Trial(reference, examiner, readings, recognised=bool(showing)), set(showing)


def try_take(
    footage: Footage, reference: Reference, allowed: frozenset[Allowance], naming: bool = True
) -> Trial:
    trial, showing = look_at(footage, reference, allowed)
    readable = [reading for reading in trial.readings if reading.dump.shot]
    matcher = Matcher(trial.examiner, naming)
    if span := _span(readable, showing, trial):
        _follow(trial, matcher, readable, *span)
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


def _follow(trial: Trial, matcher: Matcher, readable: list[Reading], start: int, stop: int) -> None:
    reference = trial.reference
    has_blank_poses = not reference.telling.all()

    def is_blank(reading: Reading) -> bool:
        return is_screen(reading) or (reference.has_actors and matcher.area(reading.shot) < limit.SPRITE_AREA)

    def is_alignable(reading: Reading) -> bool:
        return not is_screen(reading) or (
            reading.screen == "black" and has_blank_poses and not reference.has_stage
        )

    core = [n for n in range(start, stop) if not is_blank(readable[n])] or range(start, stop)
    first, last = core[0], core[-1] + 1
    progress = _walk(trial, matcher, [r for r in readable[first:last] if is_alignable(r)])
    if (first, last) != (start, stop) and not any(
        trial.confirms(reading) for reading in readable[first:last]
    ):
        first, last = start, stop  # with no sure dump to time the scene by, all of it counts
        progress = _walk(trial, matcher, [r for r in readable[first:last] if is_alignable(r)])
    # Blank dumps around the core belong to the scene as far as the reference was still to start or finish.
    telling = np.flatnonzero(reference.telling[reference.slot_poses])
    opening, closing = (int(telling[0]), int(telling[-1])) if telling.size else (0, progress.length - 1)
    pace = max(progress.pace, 1e-9)
    early = progress.slots[0] - opening > progress.margin
    late = closing - progress.slots[-1] > progress.margin
    since = readable[first].number - (progress.slots[0] - opening - progress.margin / 2) / pace
    until = readable[last - 1].number + (closing - progress.slots[-1]) / pace
    before = [r for r in readable[start:first] if early and r.number >= since]
    after = [r for r in readable[last:] if late and (r.number <= until or r.screen == "black")]
    if any(is_alignable(reading) for reading in before + after):
        progress = _walk(
            trial, matcher, [r for r in before + readable[first:last] + after if is_alignable(r)]
        )
    for reading in readable[last:]:
        if reading.slot is None:
            reading.state = "tail"
    if progress.length - 1 - progress.slots[-1] > progress.margin:
        for reading in after:
            if reading.slot is None:
                interrupt(reading, " before the scene's end")
    _judge_gaps(readable[first:last], progress, is_blank)
    _judge_strangers(trial, matcher, readable, first, last)

    path = [reading for reading in readable if reading.slot is not None]
    if progress.slots[0] <= progress.margin or not early:
        mark_transitions(
            path, matcher, "lead_in", beside_black=first > 0 and readable[first - 1].screen == "black"
        )
    mark_transitions(
        path[::-1], matcher, "tail", beside_black=last < len(readable) and readable[last].screen == "black"
    )
    path = [reading for reading in path if reading.slot is not None]
    mark_freezes(path, matcher, progress.guess)
    moving = [reading for reading in path if reading.state != "frozen"]
    trial.progress = progress_of(moving, progress.length, progress.guess)
    if any(trial.confirms(reading) for reading in moving):
        trial.covered = trial.progress.covered()
        trial.covered[:opening] |= not early and first > 0
        trial.covered[closing:] |= not late and last < len(readable)
    _doubt_jumps(moving, trial.progress, reference)


def _walk(trial: Trial, matcher: Matcher, readings: list[Reading]) -> Progress:
    """Of paths that fit equally well, the one that claims least."""
    numbers, length = (
        np.array([reading.number for reading in readings], np.int64),
        len(trial.reference.slot_poses),
    )
    options = [Progress(numbers, path.slots, length, path.pace) for path in matcher.align(readings)]
    progress = min(options, key=lambda option: round(float(option.covered().mean()), 1))
    for reading, slot in zip(readings, progress.slots.tolist(), strict=True):
        reading.defect, reading.doubt, reading.exact, reading.wrong = None, None, False, 0
        matcher.confirm(reading, slot)
    return progress_of(readings, length, progress.guess)


def _judge_gaps(readings: list[Reading], progress: Progress, is_blank: Callable[[Reading], bool]) -> None:
    groups = [
        list(group) for _, group in itertools.groupby(readings, lambda r: r.state != "match" and is_blank(r))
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
