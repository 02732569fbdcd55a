"""What sparse references never caught: a shot drawn on odd frames only, a sprite that flickers, a flash.

Such things are small beside the scene's own motion, and they come and go. A fault stays.
"""

import itertools

from analyze._retired import thresholds as limit
from analyze._retired.readings import Reading
from analyze._retired.trial import Trial


def excuse_flicker(trial: Trial) -> None:
    change = trial.reference.usual_change
    for streak in _streaks(trial):
        if not _stays_put(streak):
            _excuse([reading for reading in streak if reading.wrong <= min(change, limit.FLICKER_SPECK)])
    blamed = len(trial.blamed)
    if blamed > limit.FLICKER_SHARE * len(trial.in_scene):
        return
    for streak in _streaks(trial):
        if len(streak) <= limit.FLICKER_DUMPS and not _stays_put(streak):
            small = all(reading.wrong <= limit.FLICKER_SIZE * change for reading in streak)
            if small and (len(streak) == 1 or (trial.reference.flickers and not _stays_away(streak))):
                _excuse(streak)
            elif blamed <= limit.FLICKER_DUMPS:
                for reading in streak:
                    reading.leave_open(
                        "a dump differs briefly, in what the sparse reference may have skipped"
                    )


def _streaks(trial: Trial) -> list[list[Reading]]:
    blamed = set(trial.blamed)
    return [list(group) for wrong, group in itertools.groupby(trial.in_scene, blamed.__contains__) if wrong]


def _stays_put(streak: list[Reading]) -> bool:
    boxes = [reading.defect.box if reading.defect else None for reading in streak]
    return any(len(list(same)) >= limit.PERSISTENT_DUMPS for _, same in itertools.groupby(boxes))


def _stays_away(streak: list[Reading]) -> bool:
    missing = [r for r in streak if r.defect and r.defect.mode == "content_missing"]
    return len(missing) >= limit.PERSISTENT_DUMPS


def _excuse(streak: list[Reading]) -> None:
    for reading in streak:
        reading.state, reading.defect, reading.wrong = "match", None, 0
