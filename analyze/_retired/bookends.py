"""Telling the scene from what surrounds it: lead-in, closing wipe, black tail, the gap before a loop.

A blank or strange dump is let go only where the reference's time says that the scene was not playing.
"""

import itertools

from analyze._judge.decide.case import Defect
from analyze._retired import thresholds as limit
from analyze._retired.continuity import Progress
from analyze._retired.matching import Matcher
from analyze._retired.readings import Reading
from analyze.model import Mode, ScreenType, State
from refbank.pixels import Mask, Picture, channels, count, is_black

_INTERRUPTIONS: dict[ScreenType, tuple[Mode, str]] = {
    "black": ("black_screen", "the screen is black"),
    "title": ("title_persistence", "the title is on screen"),
    "ocean": ("ocean_only", "only the backdrop is on screen"),
    "transition": ("content_changed", "a transition is on screen"),
}


def interrupt(reading: Reading, suffix: str = ", in the middle of the scene") -> None:
    mode, phrase = _INTERRUPTIONS[reading.screen]
    reading.blame(Defect(mode, None, None, 0, phrase + suffix))


def is_screen(reading: Reading) -> bool:
    return reading.screen in _INTERRUPTIONS


def mark_transitions(
    outermost_first: list[Reading], matcher: Matcher, state: State, beside_black: bool
) -> None:
    """A wipe or a fade at one end of the scene: each dump has more of the picture than the one outside it."""
    examiner, before = matcher.examiner, 1.0 if beside_black else 2.0
    if all(reading.state != "match" for reading in outermost_first) and len(outermost_first) < 10:
        return
    broken = itertools.takewhile(lambda reading: reading.state != "match", outermost_first)
    for reading in itertools.islice(broken, max(int(limit.WIPE_DUMPS * len(outermost_first)), 3)):
        view, visible = examiner.registration.view(reading.shot), examiner.background.judged
        expected = examiner.registration.sprite(reading.pose or 0).over(examiner.background.picture)
        found = examiner.evidence(reading.shot, reading.pose or 0)
        area, wrong = found.box.slices, found.kinds > 0
        dimmed = is_black(view[area]) | (channels(view[area]) <= channels(expected[area])).all(axis=2)
        lost = (_light(expected[area], wrong) - _light(view[area], wrong)) / max(_light(expected, visible), 1)
        # Only a wipe that has begun to show for what it is vouches for the dump before it.
        least = limit.WIPE_SHARE if before > 1 else limit.WIPE_SHARE / 10
        if count(dimmed & wrong) < 0.8 * found.total or not least <= lost < before:
            return
        before, reading.screen = lost, "transition"
        reading.set_aside(state)


def is_loop_gap(before: Reading, after: Reading, progress: Progress) -> bool:
    """Whether the scene ended at one dump and began again at the other."""
    if before.slot is None or after.slot is None:
        return False
    return after.slot <= progress.margin and progress.length - 1 - before.slot <= progress.margin


def _light(picture: Picture, visible: Mask) -> float:
    return float(channels(picture * (visible & ~is_black(picture))).sum())
