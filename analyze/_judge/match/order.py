"""Time as evidence, at any pace: pictures that run backwards, and a fade or a blink that never shows."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from analyze._judge import thresholds as limit
from analyze._judge.match.placing import Matcher, Place
from analyze._judge.register.reference import Reference

Fault = tuple[Place, str]  # with a clause that says what is wrong


def out_of_turn(places: Sequence[Place], pace: float, matcher: Matcher) -> dict[Place, str]:
    """`pace` is in slots for each emulator frame."""
    reference = matcher.reference
    fastest = max(pace, 1 / (reference.slot_length or 1))
    found = dict(_lost_fades(places, fastest, reference))
    # Any order may be the script's choice, or be right between a sparse reference's frames.
    if reference.bank.profile.random_branches or reference.record.sparse:
        return found
    for faults in (list(_lost_blinks(places, fastest, matcher)), list(_steps_back(places, matcher))):
        found |= dict(faults) if len(faults) >= limit.MIN_DUMPS else {}
    return found


def _skips(places: Sequence[Place], pace: float) -> Iterator[tuple[Place, Place, float]]:
    """Two dumps in a row that are too far apart in the reference, with the slots that could have passed."""
    for one, other in pairwise(places):
        if other.slot - one.slot > (step := pace * (other.frame.number - one.frame.number)) + 1:
            yield one, other, step


def _lost_fades(places: Sequence[Place], pace: float, reference: Reference) -> Iterator[Fault]:
    for one, other, step in _skips(places, pace):
        light = np.array(
            [np.mean(reference.frame_at(n).metrics.mean_rgb) for n in range(one.slot, other.slot + 1)]
        )
        low, high = sorted((light[0], light[-1]))
        beyond = np.maximum(low - light, light - high) > limit.FADE_DEPTH * high + limit.MIN_COLOUR_ERROR
        if np.count_nonzero(beyond) >= step + 1:
            first = reference.frame_at(one.slot + int(beyond.argmax())).number
            yield other, f"the fade or flash that the reference has at its frame {first} is missing"


def _lost_blinks(places: Sequence[Place], pace: float, matcher: Matcher) -> Iterator[Fault]:
    """A picture that the reference holds for longer than a dump interval, and that no dump has."""
    reference, skips = matcher.reference, list(_skips(places, pace))
    if not skips or not all(place.exact for place in places):
        return
    seen = np.any([matcher.equals(shot) for shot in {place.frame.shot for place in places}], axis=0)
    for one, other, step in skips:
        poses, holds = np.unique(reference.slot_poses[one.slot : other.slot], return_counts=True)
        if (lost := poses[(holds >= step + 1) & ~seen[poses]]).size:
            number = reference.frame_at(reference.slot_of(int(lost[0]), one.slot)).number
            yield (
                other,
                f"what the reference shows at its frame {number} never comes, as if a blink were stuck",
            )


def _steps_back(places: Sequence[Place], matcher: Matcher) -> Iterator[Fault]:
    """Whatever the path says, the reference has a picture shortly before the last one, and not after."""
    reference, length = matcher.reference, len(matcher.reference.slot_poses)
    pairs = [(a, b) for a, b in pairwise(places) if a.exact and b.exact and a.pose != b.pose]
    suspects = []
    for one, other in pairs:
        reach = 2 * (other.frame.number - one.frame.number) / (reference.slot_length or 1) + 2
        if not (one.in_order and other.in_order and 0 <= other.slot - one.slot <= reach):
            here, there = (
                np.flatnonzero(matcher.equals(p.frame.shot)[reference.slot_poses]) for p in (one, other)
            )
            apart = (
                there[np.searchsorted(there, here) % len(there)] - here,
                here - there[np.searchsorted(there, here) - 1],
            )
            onward, back = (int((own % length).min()) for own in apart)
            if onward > max(reach, back):
                suspects.append(other)
    for place in suspects if len(suspects) >= limit.STEPS_BACK * len(pairs) else ():
        yield place, "the pictures come in the wrong order, as stale frames or a cycle that runs backwards do"
