"""What to make of one dump that is not the picture that is due."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analyze.judge.align.scores import NEAR
from analyze.judge.compare.residuals import POSES_TRIED, Compared, Residual
from analyze.judge.diagnose.case import NEARLY_ALL, Case, Defect, Leads
from analyze.judge.diagnose.faults import OF_A_DUMP, OF_A_PLACE, blank, changed, recoloured
from analyze.judge.motion import Motion
from analyze.judge.reference import ACTOR_AREA
from refbank.imaging.arrays import distinct
from refbank.imaging.pixels import Mask, Offset, Picture, blobs, count, cropped, grown, shifted
from refbank.parts.part import UNSEEN
from refbank.runtime.names import family_of

APART = 12  # pixels around two faults don't touch, if they are two
MOST_FAULTS = 4  # in one dump; more places are one fault that is all over
REACH = 2  # frames of a sparse reference, either side, show where its actors are
ACTION = 40  # pixels from them, within which an actor may be between two frames

NewKind = Literal["outline", "revealed", "between", "branch"]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    residual: Residual
    defects: tuple[Defect, ...] = ()
    new: NewKind | None = None
    elsewhere: int | None = None  # the cue, at another time, whose picture it is
    is_motion: bool = False  # it is as the frames around predict, which the user allows
    suspicion: Defect | None = None  # a fault, unless it is a flash between two sparse frames

    @property
    def is_proved(self) -> bool:
        return not self.residual.wrong

    @property
    def timely_cue(self) -> int:
        """A dump that is no frame may be most like a distant one."""
        return self.residual.cue if self.is_proved else self.residual.place.cue


def diagnose_dump(compared: Compared, residual: Residual, leads: Leads, motion: Motion | None) -> Diagnosis:
    place, reference = residual.place, compared.segment.reference
    if not residual.wrong:
        return Diagnosis(residual)
    if place.instead:
        return Diagnosis(
            residual, (_wrong_scene(place.instead.reference.scene, reference.scene, residual.wrong),)
        )
    if not place.is_due:
        return Diagnosis(residual, new="branch")
    drawing = compared.drawing(place, residual.cue, residual.outline)
    case = Case(compared, residual, drawing, compared.wrong(place, drawing), leads)
    unknown, kind = _unknown_to_reference(case)
    if not (case := case.only(case.wrong & ~unknown)).pixels:
        return Diagnosis(residual, new=kind)
    elsewhere = _elsewhere(case)
    if place.is_between and not _is_stuck(case):
        if motion and not (case := case.only(motion.unpredicted(place, case.view, case.wrong))).pixels:
            return Diagnosis(residual, is_motion=True)
        whole = case
        if not motion and not (case := case.only(_beyond_motion(case))).pixels:
            return Diagnosis(residual, new="between", elsewhere=elsewhere, suspicion=_recoloured(whole))
    if elsewhere is not None and not blank.detect(case):
        phrase = (
            f"the picture is the reference's frame {reference.frame(elsewhere).number}, at the wrong time"
        )
        advice = "Check the game's timers, and which frame buffer is shown."
        return Diagnosis(
            residual, (Defect("content_changed", phrase, advice, case.box, case.pixels),), elsewhere=elsewhere
        )
    return Diagnosis(residual, tuple(_named(case)))


def _wrong_scene(shown: str, expected: str, pixels: int) -> Defect:
    advice = "Check the boot string, and how the build picks and ends a scene."
    phrase = f"{shown} is playing instead of {expected}"
    if family_of(shown) == family_of(expected):
        return Defect("wrong_scene", phrase, advice, None, pixels, shown)
    return Defect("wrong_family", phrase, advice, None, pixels, shown)


def _unknown_to_reference(case: Case) -> tuple[Mask, NewKind]:
    """What the reference had out of view, and where it could not tell an actor from its own scenery."""
    reference, registration = case.segment.reference, case.segment.scorer.registration
    if case.residual.place.opening is not None:
        return np.zeros_like(case.wrong), "outline"
    # A bank of an earlier release has not kept what cycles.
    unkept = np.zeros_like(case.wrong) if reference.layers.rest_of.size else reference.layers.ambient
    if not reference.has_parts:
        return case.wrong & unkept, "revealed"
    scenery, usual, water = case.compared.setting.scenery, reference.scenery[0], reference.bank.profile.water
    shift, own = (
        reference.shift(scenery.at),
        reference.frames.picture(int(reference.cues.frames[case.residual.cue])),
    )
    seen = reference.layers.known & ~unkept
    if usual.front:
        usual.front.sprite.mark(seen, False)
    blind = _within_reach(case, ~shifted(seen, shift) & registration.visible, shift)
    is_same = ~case.unlike(case.view, registration.colours.apply(shifted(own, shift), (0, 0)))
    is_backdrop = water.holds(case.view)
    moving = case.on_pose | (case.drawing.behind != scenery.picture)  # a phase has an outline too
    outline = is_same & ~case.on_pose & (grown(moving, ACTION) | ~is_backdrop)
    guessed = (scenery.guessed & case.drawing.new) | (
        scenery.backdrop.doubtful & (scenery.picture == scenery.behind)
    )
    outline |= guessed & ~case.unlike(case.drawing.due, scenery.picture) & is_backdrop
    outline = (
        (outline | _backdrop_in_both(case, own) | _unseen_of_new_phases(case))
        & case.wrong
        & registration.visible
    )
    outline &= case.unlike(case.view, case.drawing.due)  # else the dump is wrong beyond its view
    # Some of any damage has the reference's colours.
    if count(case.wrong & ~blind & ~outline) >= count(outline):
        outline[:] = False
    return blind | outline, "revealed" if blind.any() else "outline"


def _within_reach(case: Case, unseen: Mask, shift: Offset) -> Mask:
    """The wrong pixels in those unseen places into which one of the scene's actors goes."""
    reached = np.zeros_like(unseen)
    if (case.wrong & unseen).any():
        action = grown(shifted(case.segment.reference.action, shift), ACTION)
        for box, place in blobs(unseen, 0):
            reached[box.slices] |= place & (place & action[box.slices]).any()
    return case.wrong & reached


def _unseen_of_new_phases(case: Case) -> Mask:
    """They were made out around the actors, and nobody knows what they have there."""
    unseen = np.zeros_like(case.wrong)
    for layer in case.compared.setting.phases(case.segment, case.residual.place, case.residual.cue):
        if layer.new is not None:
            replace(layer.sprite, mask=layer.new & (layer.part.cover == UNSEEN)).mark(unseen)
    return unseen & ~case.on_pose


def _backdrop_in_both(case: Case, own: Picture) -> Mask:
    """What was taken for a pose or the stage, and is each picture's own backdrop: as where a prop leaves."""
    reference, scenery = case.segment.reference, case.compared.setting.scenery
    usual, layers, shift = reference.scenery[0], reference.layers, reference.shift(scenery.at)
    is_far = reference.bank.profile.water.holds(own) | reference.far.holds(own)
    bare = (own == usual.behind) | (is_far & ~usual.backdrop.own)
    for sky, afloat in reference.afloat:  # one that the reference's search has missed
        bare |= afloat & sky.may_hold(own)
    has_left = shifted(grown((own != layers.plate) & ~layers.ambient, 1), shift)
    is_guessed = grown(case.drawing.new, 1)
    shows_backdrop = ~case.unlike(case.view, scenery.behind)
    shows_backdrop |= reference.bank.profile.water.holds(case.view) & (scenery.backdrop.cover == UNSEEN)
    both: Mask = shifted(bare, shift) & (case.on_pose | has_left | is_guessed) & shows_backdrop
    # So is the water of the reference's phase, and the waves of one that was taken for another.
    if (bared := case.on_pose & case.wrong & ~case.unlike(case.view, case.drawing.behind)).any():
        waves = reference.bank.profile.water.holds(own)
        waves &= shifted(case.drawing.behind != scenery.picture, (-shift[0], -shift[1]))
        for sprite in (part.sprite.moved(usual.at) for cycle in usual.cycles for part in cycle.parts):
            replace(sprite, mask=sprite.mask & (sprite.pixels == cropped(own, sprite.box))).mark(waves)
        both |= bared & shifted(waves, shift)
    if reference.bank.profile.water.empty and (any(shift) or not scenery.backdrop.is_like(usual.backdrop)):
        # No colours were declared by which the build could tell gaps in the stage from the stage.
        theirs, ours = (distinct(s.behind[s.backdrop.own]) for s in (usual, scenery))
        both |= shifted(np.isin(own, theirs), shift) & np.isin(case.view, ours) & ~case.on_pose
    return both


def _elsewhere(case: Case) -> int | None:
    place, reference = case.residual.place, case.segment.reference
    score = case.segment.scorer.score(place.frame.shot)
    if not score.is_sure or place.opening is not None or not reference.telling[score.pose]:
        return None
    costs = score.costs[reference.cues.poses]
    near = sorted(
        np.flatnonzero(costs < score.costs.min() + NEAR / 2).tolist(), key=lambda cue: abs(cue - place.cue)
    )
    cues = list({reference.look(cue): cue for cue in near[::-1]}.values())[::-1][:POSES_TRIED]
    if reference.cues.poses[case.residual.cue] in reference.cues.poses[cues]:
        return None
    found = case.compared.best(place, iter(cues))
    return found.cue if found.wrong < ACTOR_AREA * reference.has_parts + 1 else None


def _recoloured(case: Case) -> Defect | None:
    """Where the reference does not fade."""
    reference = case.segment.reference
    light = [sum(reference.frame(cue).metrics.mean_rgb) for cue in _around(case)]
    found = recoloured.whole_picture(case) if min(light) >= NEARLY_ALL * max(light) else None
    return found[0] if found else None


def _around(case: Case) -> list[int]:
    cues = case.segment.reference.own_cues
    first, last = sorted(np.searchsorted(cues, [case.residual.cue, case.residual.place.cue]).tolist())
    return list(cues[max(first - REACH, 0) : last + REACH + 1])


def _is_stuck(case: Case) -> bool:
    """A cut between two sparse frames may be black for one dump, and no longer."""
    registration, places = case.segment.scorer.registration, case.segment.places
    n = places.index(case.residual.place)
    screens = [registration.screen(place.frame.shot) for place in places[max(n - 1, 0) : n + 2]]
    screen = registration.screen(places[n].frame.shot)
    return bool(blank.detect(case)) and (screens.count(screen) > 1 or screen != "black" or len(places) == 1)


def _beyond_motion(case: Case) -> Mask:
    """Between sparse frames a stage is known even where its actors are not, and so is that there are some."""
    reference = case.segment.reference
    if not reference.has_stage:
        return np.zeros_like(case.wrong)
    poses = reference.cues.poses[_around(case)].tolist()
    if count(case.foreground) < ACTOR_AREA <= min(reference.areas[poses]):
        return case.wrong
    action = grown(np.any([case.sprite(pose).mask_in(case.wrong.shape) for pose in poses], axis=0), ACTION)
    beyond = case.wrong & ~action
    return beyond if count(beyond) > max(reference.areas[poses]) / 4 else np.zeros_like(beyond)


def _named(case: Case) -> list[Defect]:
    defects = []
    if found := next(filter(None, (fault(case) for fault in OF_A_DUMP)), None):
        defects.append(found[0])
        case = case.only(case.wrong & ~found[1])
    places = blobs(case.wrong, APART)
    masks = [shifted(piece, box.corner, case.wrong.shape) for box, piece in places[: MOST_FAULTS + 1]]
    for mask in masks if len(masks) <= MOST_FAULTS else [case.wrong]:
        own = case.only(mask)
        defects.append(
            (next(filter(None, (fault(own) for fault in OF_A_PLACE)), None) or changed.detect(own))[0]
        )
    return defects
