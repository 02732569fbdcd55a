"""Telling the scene from what surrounds it: lead-in, closing wipe, black tail, the gap before a loop.

A blank or strange dump is let go only where the reference's time says that the scene was not playing.
"""

import itertools

from analyze import thresholds as limit
from analyze.continuity import Progress
from analyze.detectors.case import Defect
from analyze.matching import Matcher
from analyze.model import Mode, ScreenType, State
from analyze.readings import Reading
from refbank.pixels import channels, count, differs, is_black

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


def mark_transitions(outermost_first: list[Reading], matcher: Matcher, state: State) -> None:
    """A wipe or a fade at one end of the scene: each dump has more of the picture than the one outside it."""
    examiner, before = matcher.examiner, 2.0
    broken = list(itertools.takewhile(lambda reading: reading.state != "match", outermost_first))
    if len(broken) == len(outermost_first) or len(broken) > max(limit.WIPE_DUMPS * len(outermost_first), 3):
        return
    for reading in broken:
        if reading.pose is None:
            continue
        view, visible = examiner.registration.view(reading.shot), examiner.background.visible
        expected = examiner.registration.sprite(reading.pose).over(examiner.background.picture)
        wrong = differs(view, expected) & visible
        dimmed = wrong & (is_black(view) | (channels(view) <= channels(expected)).all(axis=2))
        lit = max(count(visible & ~is_black(expected)), 1)
        lost = 1 - float(channels(view)[visible].sum()) / max(float(channels(expected)[visible].sum()), 1)
        if count(dimmed) < max(0.9 * count(wrong), limit.WIPE_SHARE * lit) or not 0 < lost < before:
            return
        before, reading.screen = lost, "transition"
        reading.set_aside(state)


def is_loop_gap(before: Reading, after: Reading, progress: Progress) -> bool:
    """Whether the scene ended at one dump and began again at the other."""
    if before.slot is None or after.slot is None:
        return False
    return after.slot <= progress.margin and progress.length - 1 - before.slot <= progress.margin
