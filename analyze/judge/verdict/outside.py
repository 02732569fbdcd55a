"""The dumps outside the segments. They never vouch for a run, and fail it only by plain damage."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analyze.judge.align.scores import PoseScorer
from analyze.judge.compare.residuals import Compared
from analyze.judge.diagnose.case import MOST, Defect, pixel_count
from analyze.judge.diagnose.faults import mirrored, recoloured
from analyze.judge.footage import Frame, Shot
from analyze.judge.register.landmarks import shift_by_shape
from analyze.judge.register.registration import BLANK
from analyze.judge.verdict.news import Thing, outside
from analyze.result import Mode
from refbank.imaging.arrays import distinct
from refbank.imaging.pixels import COLOUR_TOLERANCE, Sprite, bounds, count, differs
from refbank.parts.floating import floating_pixels, skies_of
from refbank.parts.known import Known
from refbank.profile.regions import overlay_region

Kind = Literal["lead_in", "between", "tail"]
WHY: dict[Kind, str] = {
    "lead_in": "boot screens",
    "between": "what plays between scenes",
    "tail": "what follows the last scene",
}
DARK = 0.9  # of the picture is black, in a black screen with something on it
STANDING_DUMPS = 6  # with fewer, anything may seem to stand for good
LARGER_THAN_ACTOR = 1.5  # times the usual pose, since an actor of an unknown scene may stand still
ADVICE = "Check that nothing writes over the picture."
_SPOILT: tuple[tuple[str, tuple[slice, slice], Mode, str], ...] = (
    ("in the wrong colours", np.s_[:, :], "wrong_colours", recoloured.ADVICE),
    *((how, way, "content_changed", mirrored.ADVICE) for how, way in mirrored.WAYS),
)


@dataclass(frozen=True, eq=False)
class Outside:
    kind: Kind
    frames: Sequence[Frame]
    defects: dict[int, Defect]  # by the dump's index
    new: Thing | None


def outside_of(
    scorer: PoseScorer, taken: Collection[int], last: Compared | None, known: Known
) -> Iterator[Outside]:
    """`last` is the expected scene's last playing."""
    registration = scorer.registration
    frames, leftover = (
        registration.footage.frames,
        _leftover(scorer, last) if last and scorer.stage is not None else {},
    )
    for is_taken, group in itertools.groupby(frames, lambda frame: frame.index in taken):
        if not is_taken:
            own = list(group)
            kind: Kind = "lead_in" if own[0] is frames[0] else "tail" if own[-1] is frames[-1] else "between"
            unseen = [frame for frame in own if frame.shot.key not in known.interludes]
            screens = {shot: _damaged_screen(scorer, shot) for shot in {f.shot for f in unseen if taken}}
            defects = {f.index: defect for f in unseen if (defect := screens.get(f.shot))}
            defects |= {f.index: leftover[f.index] for f in unseen if f.index in leftover}
            defects |= _damaged_stage(scorer, unseen) if taken else {}
            unseen = [f for f in unseen if registration.screen(f.shot) not in BLANK or f.index in defects]
            yield Outside(
                kind, own, defects, outside(unseen, WHY[kind], registration) if unseen and taken else None
            )


def _damaged_screen(scorer: PoseScorer, shot: Shot) -> Defect | None:
    """A screen that is only darker in places is being wiped."""
    registration = scorer.registration
    if registration.screen(shot) != "title" or not (known := registration.known_screen(shot)):
        return None
    view = registration.view(shot)
    wrong = differs(view, known[1], max(scorer.rules.tolerance, COLOUR_TOLERANCE)) & scorer.seen & (view != 0)
    wrong &= ~overlay_region(wrong.shape, registration.profile.overlays)
    if not wrong.any():
        return None
    return Defect(
        "content_changed",
        f"the title has {pixel_count(count(wrong))} that the references' does not",
        ADVICE,
        bounds(wrong),
        count(wrong),
        "title",
    )


def _damaged_stage(scorer: PoseScorer, frames: Sequence[Frame]) -> dict[int, Defect]:
    """Turned over or in other colours, it is not found, and what plays on it would pass for unknown."""
    registration, layers = scorer.registration, scorer.reference.terms.layers
    if scorer.stage is None or not layers:
        return {}
    lit = (
        f for f in frames if registration.is_game_size(f.shot) and registration.screen(f.shot) not in BLANK
    )
    lost = [frame for frame in lit if not scorer.shows_stage(frame.shot)]
    if len(lost) < STANDING_DUMPS:
        return {}
    stage, view = Sprite.cut(layers.plate, layers.mask & ~layers.ambient), registration.view
    for how, way, mode, advice in _SPOILT if stage.area else ():
        if not (by := shift_by_shape(stage, middle := view(lost[len(lost) // 2].shot)[way].copy())):
            continue
        there = stage.moved(by).clipped(middle.shape)
        area, mask = there.box.slices, there.mask & scorer.seen[way][there.box.slices]
        wanted, found = there.pixels[mask], middle[area][mask]
        is_telling = 2 * len(wanted) > stage.area and len(distinct(wanted)) > 2
        if not is_telling or not recoloured.follows_a_map(wanted, found):
            continue
        steady = [f for f in lost if count(view(f.shot)[way][area][mask] == found) >= MOST * len(found)]
        if 2 * len(steady) > len(lost):  # or it is a step of a fade
            box, name = bounds(there.mask_in(middle.shape)[way]), registration.profile.stage.name
            defect = Defect(mode, f"the {name} is {how}", advice, box, len(found), how)
            return dict.fromkeys((frame.index for frame in steady), defect)
    return {}


def _leftover(scorer: PoseScorer, last: Compared) -> dict[int, Defect]:
    """What stands on the scene's scenery or on black, from its end to the capture's, is left over."""
    registration, scenery = scorer.registration, last.setting.scenery
    frames = [frame for frame in registration.footage.frames if frame.index > last.segment.last.index]
    if len(frames) < STANDING_DUMPS or not all(registration.is_game_size(frame.shot) for frame in frames):
        return {}
    view = registration.view(frames[-1].shot)
    standing = (view != 0) & scorer.seen
    is_dark = count(standing) <= (1 - DARK) * standing.size
    if not is_dark:
        behind = last.drawing(place := last.segment.places[-1], place.cue).behind
        standing &= view != behind
        for sky in skies_of(registration.profile, view.shape):
            standing &= ~floating_pixels(view, sky) & ~floating_pixels(scenery.picture, sky)
    for shot in dict.fromkeys(frame.shot for frame in frames):
        standing &= registration.view(shot) == view
    least = 1 if is_dark else LARGER_THAN_ACTOR * float(np.median(scorer.reference.bank.poses["area"]))
    if not least <= count(standing) <= (1 - DARK) * standing.size or (
        is_dark and len({f.shot for f in frames}) > STANDING_DUMPS
    ):
        return {}
    phrase = f"{pixel_count(count(standing))} that no scene has stay on the screen"
    return dict.fromkeys(
        (frame.index for frame in frames),
        Defect("content_extra", phrase, ADVICE, bounds(standing), count(standing), "leftover"),
    )
