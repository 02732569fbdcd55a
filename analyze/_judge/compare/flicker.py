"""What sparse references never caught: a shot drawn on odd frames only, a sprite that flickers, a flash.

Such things are small beside the scene's own motion, look like the game, and come and go. A fault stays.
"""

import itertools
from collections.abc import Callable, Mapping

from analyze._judge import thresholds as limit
from analyze._judge.compare.claims import Moment
from analyze._judge.compare.rules.motion import unlike_reference
from analyze._judge.compare.sheet import Account, Line
from analyze._judge.match.evidence import Evidence
from analyze._judge.match.placing import Place
from analyze._judge.match.playing import Playing
from analyze._judge.read.footage import Frame
from analyze._judge.register.screens import BLANK_SCREENS
from analyze.model import Wrong
from refbank.pixels import shifted

WHY = "flicker that sparse references may have skipped"
DOUBT = "a dump differs briefly, in what the sparse reference may have skipped"
_Streak = list[tuple[Place, Line]]


def without_flicker(
    playing: Playing,
    accounts: Mapping[int, Account],
    moment_of: Callable[[Frame], Moment | None],
    evidence_of: Callable[[Frame], Evidence],
) -> dict[int, Account]:
    """The accounts that change."""
    reference, changed = playing.reference, dict[int, Account]()

    def streaks() -> list[_Streak]:
        lines = [(p, changed.get(p.frame.index, accounts[p.frame.index]).unexplained) for p in playing.places]
        groups = itertools.groupby(lines, lambda pair: pair[1] is not None and not pair[0].held)
        return [[(place, line) for place, line in group if line] for wrong, group in groups if wrong]

    def could_be(place: Place) -> bool:
        if not (moment := moment_of(place.frame)) or moment.screen in BLANK_SCREENS or moment.instead:
            return False
        found = evidence_of(place.frame)
        wrong = shifted(found.kinds > 0, (found.box.x, found.box.y), moment.view.shape)
        around = reference.slot_poses[
            max(place.slot - limit.MOTION_REACH, 0) : place.slot + limit.MOTION_REACH + 1
        ]
        is_empty = reference.has_actors and place.area < limit.NEARLY * reference.areas[around].min()
        return not is_empty and not unlike_reference(moment, wrong).any()

    def stays_away(streak: _Streak) -> bool:
        missing = [evidence_of(place.frame).share(Wrong.MISSING) >= limit.ONE_KIND for place, _ in streak]
        return sum(missing) >= limit.MIN_DUMPS

    def excuse(streak: _Streak, doubt: str | None = None) -> None:
        if all(could_be(place) for place, _ in streak):
            changed.update({p.frame.index: accounts[p.frame.index].excused(WHY, doubt) for p, _ in streak})

    if not playing.recognised or not streaks():
        return changed
    for streak in itertools.filterfalse(_stays_put, streaks()):
        excuse(
            [pair for pair in streak if pair[1].pixels <= min(reference.usual_change, limit.FLICKER_SPECK)]
        )
    blamed = sum(map(len, streaks()))
    for streak in streaks() if blamed <= limit.FLICKER_SHARE * len(playing.places) else ():
        if len(streak) <= limit.FLICKER_DUMPS and not _stays_put(streak):
            is_small = all(line.pixels <= limit.FLICKER_SIZE * reference.usual_change for _, line in streak)
            if reference.has_stage:  # and a script draws nothing far from where it ever draws
                area = reference.acting_area.moved(playing.examiner.registration.at).grown(limit.BETWEEN_TILE)
                is_small &= all(area.union(line.box) == area for _, line in streak)
            is_rare = blamed <= limit.FLICKER_DUMPS or not reference.has_stage  # a script does not flicker
            if is_small and (
                (len(streak) == 1 and is_rare) or (reference.flickers and not stays_away(streak))
            ):
                excuse(streak)
            elif blamed <= limit.FLICKER_DUMPS:
                excuse(streak, DOUBT)
    return changed


def _stays_put(streak: _Streak) -> bool:
    boxes = itertools.groupby(line.box for _, line in streak)
    return any(len(list(same)) >= limit.MIN_DUMPS for _, same in boxes)
