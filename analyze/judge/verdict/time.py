"""Whether the right pictures come at the right time."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analyze.judge.align.clock import DROPPED
from analyze.judge.align.segments import LATE_STEPS, TELLING_DUMPS, Segment
from analyze.judge.diagnose.case import Defect
from analyze.judge.diagnose.dumps import Diagnosis
from analyze.judge.diagnose.playings import no_actors
from analyze.judge.reference import Times
from refbank.parts.known import Known, Pace

ADVICE = "Check the game's timers."
SLOWEST = 2  # times as long as the reference holds it, at the run's pace, a picture may stand
TIMED_MARGIN = 10  # frames more, where the reference's numbers are frames
UNTIMED_MARGIN = 150  # where they are not: one update of an engine has been seen to last over 130
FADE = 0.2  # of the light, by which a fade or a flash differs from the pictures on both sides
SKIPPED = 1 / 3  # of a scene; no run without a clock gets so far between two dumps


def with_time(found: Sequence[Diagnosis], segment: Segment) -> list[Diagnosis]:
    """Adds the faults that no single dump shows. They hold whatever pace is allowed."""
    timed = {own.residual.place: own for own in found}
    for dumps, defect in (*_lost(found, segment), *_backwards(found, segment), *_hangs(found, segment)):
        for own in dumps:
            timed[own.residual.place] = replace(own, defects=(defect,), new=None, is_motion=False)
    return list(timed.values())


def new_pace(found: Sequence[Diagnosis], segment: Segment, known: Known) -> Pace | None:
    """None if the playing keeps the reference's pace or an accepted one, or may have any."""
    reference, rules = segment.reference, segment.scorer.rules
    cues, (start, end) = reference.cues, reference.span
    proved = [own.residual for own in found if own.is_proved and own.residual.place.opening is None]
    if len(proved) < 2 or rules.lockstep:
        return None
    numbers = np.array([own.place.frame.number - proved[0].place.frame.number for own in proved])
    shown, rounding = [own.cue for own in proved], reference.has_durations
    # The first picture and the last may be held for any time.
    lows = np.where(cues.starts[shown] > start, cues.starts[shown] - rounding, -np.inf)
    highs = np.where(cues.ends[shown] < end, cues.ends[shown] + rounding, np.inf)
    times = np.clip([own.place.time for own in proved], cues.starts[shown], cues.ends[shown])
    exact = Pace(1, reference.scene, tuple(zip(numbers.tolist(), times.tolist(), strict=True)))

    def keeps(pace: Pace, slack: float) -> bool:
        due = np.interp(numbers, *np.array(pace.points).T) if pace.points else pace.rate * numbers
        return _drift(lows - due - slack, highs - due + slack) <= DROPPED

    if "pace" in rules.allowed:
        skipped = _leaps(found, segment) > SKIPPED * (end - start)
        accepted = any(
            keeps(pace, LATE_STEPS * segment.step) for pace in known.paces(reference.scene) if pace.points
        )
        return exact if skipped and not accepted else None
    if keeps(Pace(), 0) or any(keeps(pace, 1 / 2) for pace in known.paces(reference.scene)):
        return None
    moving = np.isfinite(lows) & np.isfinite(highs)
    if len(set(lows[moving])) >= TELLING_DUMPS:
        rate = float(np.polyfit(numbers[moving], (lows + highs)[moving] / 2, 1)[0])
        if (
            abs(rate - 1) * numbers[-1] > DROPPED
            and rate > 0
            and keeps(steady := Pace(round(rate, 4)), 1 / 2)
        ):
            return steady
    return exact


def _leaps(found: Sequence[Diagnosis], segment: Segment) -> float:
    """The time that passes in steps far longer than the usual one, as poses that come again invite."""
    cues, shown = segment.reference.cues, np.array([own.timely_cue for own in found])
    frames = np.diff([own.residual.place.frame.number for own in found])
    rates = np.diff(cues.times[shown]) / frames
    moving = np.sort(rates[(np.diff(cues.poses[shown]) != 0) & (rates > 0)])
    usual = min(segment.clock.rate, moving[(len(moving) - 1) // 2]) if moving.size else segment.clock.rate
    (start, end), lengths = segment.reference.span, cues.starts[shown[1:]] - cues.ends[shown[:-1]]
    usual = min(usual, (end - start) / frames.sum())
    return float(lengths[lengths > np.maximum(LATE_STEPS * frames * usual, segment.reference.gap)].sum())


def _drift(lows: Times, highs: Times) -> float:
    """The least by which an offset must move in all, to pass through each of these ranges in turn."""
    low, high, moved = -np.inf, np.inf, 0.0
    for earliest, latest in zip(lows.tolist(), highs.tolist(), strict=True):
        moved += max(earliest - high, low - latest, 0)
        low, high = min(max(low, earliest), latest), max(min(high, latest), earliest)
    return moved


def _is_timed(segment: Segment) -> bool:
    """Whether the reference's time is counted in the emulator's frames, as far as anyone can tell."""
    reference = segment.reference
    is_said = reference.has_durations or "pace" not in segment.scorer.rules.allowed
    return is_said or segment.clock.in_step or abs(segment.clock.rate - 1) < 1 / 3


def _hangs(found: Sequence[Diagnosis], segment: Segment) -> Iterator[tuple[list[Diagnosis], Defect]]:
    reference, cues, rate = segment.reference, segment.reference.cues, segment.clock.rate

    def picture(own: Diagnosis) -> object:
        if own.residual.place.opening is not None or any(
            defect.cause in ("black", "title", "ocean") for defect in own.defects
        ):
            return own
        shown = own.residual.cue if own.is_proved or own.new == "outline" else own.elsewhere
        return own.residual.place.frame.shot if shown is None else int(cues.poses[shown])

    groups = [(key, list(group)) for key, group in itertools.groupby(found, picture)]
    for n, (key, held) in enumerate(groups):
        frames = held[-1].residual.place.frame.number - held[0].residual.place.frame.number
        if (
            len(held) < TELLING_DUMPS
            or held[0].residual.place.instead
            or (not n and len(groups) == 1 and not isinstance(key, int))
        ):
            continue
        since = cues.starts[groups[n - 1][1][-1].residual.cue] if n else reference.span[0]
        until = cues.ends[groups[n + 1][1][0].residual.cue] if n + 1 < len(groups) else reference.span[1]
        # The dumps may not tell some poses apart, as where they differ out of view.
        costs = segment.scorer.score(held[0].residual.place.frame.shot).costs[cues.poses]
        alike = np.flatnonzero(
            (costs <= costs[cues.poses == (key if isinstance(key, int) else -1)].min(initial=np.inf))
            & (cues.ends >= since)
            & (cues.starts <= until)
        )
        holds = {
            cues.starts[run[0]]: cues.ends[run[-1]] - cues.starts[run[0]] + 1
            for run in np.split(alike, np.flatnonzero(np.diff(alike) > 1) + 1)
            if run.size
        }
        if not isinstance(key, int) or not holds:  # no picture of the reference's, or one of them damaged
            cue = held[0].residual.cue
            alike, holds = np.array([cue]), {cues.starts[cue]: cues.ends[cue] - cues.starts[cue] + 1}
        is_first = not n and min(holds) <= reference.span[0] and len(groups) > 1
        is_last = cues.ends[alike].max() >= reference.span[1] and max(holds) - since <= (
            LATE_STEPS + 1
        ) * segment.step + (cues.ends[groups[n - 1][1][-1].residual.cue] - since if n else 0)
        keeps_pace = "pace" not in segment.scorer.rules.allowed
        never_ends = keeps_pace and n + 1 == len(groups)
        slowest = 1 if never_ends or (keeps_pace and segment.clock.in_step) else SLOWEST
        usual = max(slowest * max(holds.values()), sum(holds.values())) / rate
        if n + 1 < len(groups):  # dumps may keep step with a short cycle of poses
            usual = max(
                usual, min(np.ptp(cues.times[alike]) * SLOWEST, len(holds) * SLOWEST * segment.step) / rate
            )
        margin = DROPPED if never_ends else TIMED_MARGIN if _is_timed(segment) else UNTIMED_MARGIN
        if not (is_first or is_last) and frames > usual + margin:
            advice = "Read the run's log from that frame on: the script or the whole machine has stopped."
            phrase = f"the picture stands still for {frames} frames, where the reference moves on"
            late = [
                d
                for d in held
                if d.residual.place.frame.number - held[0].residual.place.frame.number
                >= min(holds.values()) / rate / SLOWEST
            ]
            is_empty = reference.has_stage and len(groups) == 1 and not segment.telling
            defect = no_actors(reference) if is_empty else Defect("frozen", phrase, advice, cause="frozen")
            yield late or held[1:], defect


def _proved_pairs(found: Sequence[Diagnosis]) -> list[tuple[Diagnosis, Diagnosis]]:
    shown = [own for own in found if own.residual.place.opening is None]
    return [(a, b) for a, b in itertools.pairwise(shown) if a.is_proved and b.is_proved]


def _lost(found: Sequence[Diagnosis], segment: Segment) -> Iterator[tuple[list[Diagnosis], Defect]]:
    """A fade or a blink that lasts too long to have passed between two dumps."""
    reference, cues, is_timed = segment.reference, segment.reference.cues, _is_timed(segment)
    each = reference.gap if reference.record.sparse else 0
    times, blinks = cues.times[reference.own_cues], []
    is_whole = all(own.is_proved and own.residual.cue in reference.own_cues for own in found)
    passed = [own for own in found if own.residual.place.opening is None]
    for before, after in itertools.pairwise(passed):
        if not all(own.is_proved or own.is_motion for own in (before, after)):
            continue
        a, b = before.timely_cue, after.timely_cue
        skipped = reference.own_cues[(times > cues.ends[a]) & (times < cues.starts[b])]
        if not skipped.size:
            continue
        step = (after.residual.place.frame.number - before.residual.place.frame.number) * (
            1 if segment.clock.in_step else segment.clock.rate
        )
        step *= 1 if is_timed else LATE_STEPS
        step += each * (before.is_motion + after.is_motion) / 2  # such a dump is only near its frame
        light = np.array([sum(reference.frame(cue).metrics.mean_rgb) for cue in (a, b, *skipped)])
        faded = (light[2:] < (1 - FADE) * light[:2].min()) | ((1 - FADE) * light[2:] > light[:2].max())
        if faded.sum() * reference.gap > step + DROPPED * (not each) - (each > 0):
            number = reference.frame(skipped[faded][0]).number
            phrase = f"the fade or flash at the reference's frame {number} is missing"
            yield [after], Defect("content_missing", phrase, ADVICE, cause="fade")
        _, frames = np.unique(cues.starts[skipped], return_counts=True)
        if (
            is_timed
            and (frames * reference.gap > step - (each > 0)).any()
            and (is_whole if each else frames.max() > DROPPED)
        ):
            blinks.append(after)
    if len(blinks) >= TELLING_DUMPS and not reference.bank.profile.random_branches:
        yield (
            blinks,
            Defect("content_changed", "something that comes and goes in the reference does not", ADVICE),
        )


def _backwards(found: Sequence[Diagnosis], segment: Segment) -> Iterator[tuple[list[Diagnosis], Defect]]:
    """In a cycle, each step back looks like a long step ahead."""
    poses = segment.reference.cues.poses
    ahead = set(itertools.pairwise(poses.tolist()))
    steps = [(b, (int(poses[a.residual.cue]), int(poses[b.residual.cue]))) for a, b in _proved_pairs(found)]
    back = [own for own, (a, b) in steps if (b, a) in ahead and (a, b) not in ahead]
    changes = sum(a != b for _, (a, b) in steps)
    if len(back) < max(TELLING_DUMPS, changes / 2) or segment.clock.in_step:
        return
    # Long steps are borne out where they use up the dumps just as the scene ends.
    frames = segment.scorer.registration.footage.frames
    if _is_timed(segment) or sum(segment.scorer.score(frame.shot).is_sure for frame in frames) > len(found):
        yield back, Defect("content_changed", "the scene's pictures come in reverse order", ADVICE)
