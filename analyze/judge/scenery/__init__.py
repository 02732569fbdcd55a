"""Which known parts each segment shows. The search itself is in refbank.parts, which the build shares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from analyze.judge.align.scores import WHOLE, PoseScorer
from analyze.judge.align.segments import Place, Segment
from analyze.judge.footage import Shot
from analyze.judge.reference import ACTOR_AREA, Reference
from analyze.judge.register.landmarks import shift_by_shape
from refbank.imaging.arrays import spread
from refbank.imaging.pixels import (
    Mask,
    Offset,
    Picture,
    Sprite,
    count,
    cropped,
    differs,
    grown,
    region,
    shifted,
)
from refbank.parts.known import Known
from refbank.parts.scenery import Scenery, find_scenery, plain_scenery
from refbank.parts.sights import STILL_SIGHTS, Sight, Terms
from refbank.parts.slots import Layer
from refbank.profile.props import shows_panels
from refbank.runtime.memory import shared

NEAR_POSE = 4  # pixels, within which what has the reference's colour may be the actor's
BEYOND = 128  # pixels, for which an actor may go on where the reference's view ends
BAND = 64  # rows are compared at a time, since the first mostly tell that a dump is not a frame


@dataclass(frozen=True, eq=False)
class Setting:
    """One segment's."""

    scenery: Scenery
    sights: dict[Place, Sight]
    overlays: list[tuple[str, Mask]]  # by name, those that it shows throughout
    # If all dumps are the reference's very frames: which, within the capture. Those are then drawn whole.
    own_frames: dict[Place, int] = field(default_factory=dict)
    _phases: dict[tuple[Shot, tuple[int, int]], list[Layer]] = field(default_factory=dict)

    def phases(self, segment: Segment, place: Place, cue: int) -> list[Layer]:
        """Those that the dump shows around the cue's pose."""
        if not self.scenery.cycles or place not in self.sights:
            return []
        look = segment.reference.look(cue)
        if look == segment.reference.look(place.cue):
            return self.scenery.phases(self.sights[place])
        if (key := (place.frame.shot, look)) not in self._phases:
            self._phases[key] = self.scenery.phases(_sight(segment, replace(place, cue=cue), self.scenery.at))
        return self._phases[key]


def setting_of(segment: Segment, known: Known) -> Setting:
    scorer, reference = segment.scorer, segment.reference
    registration, rules = scorer.registration, scorer.rules
    places = [place for place in segment.places if place.opening is None]
    staged = [place for place in places if scorer.shows_stage(place.frame.shot)] or places
    at = _stage_place(scorer, [place.frame.shot for place in staged])
    overlays, visible = _overlays(segment, staged), registration.visible & reference.layers.known
    for _, mask in (*overlays, *rules.ignored_in(visible.shape)):
        visible = visible & ~mask
    visible = shared(visible)
    terms = replace(
        reference.terms, visible=visible, at=at, allowed=rules.allowed, colours=registration.colours
    )
    terms = replace(terms, tolerance=rules.tolerance, trusting=rules.trusting)
    if not reference.has_parts and ("backdrop" not in rules.allowed or reference.record.whole):
        return Setting(plain_scenery(reference.layers.plate, reference.layers.known, terms), {}, overlays)

    distinct = {(place.frame.shot, reference.look(place.cue)): place for place in places}
    made = {key: _sight(segment, place, at) for key, place in distinct.items()}
    sights = {place: made[place.frame.shot, reference.look(place.cue)] for place in places}
    telling = list(
        dict.fromkeys(sights[p] for p in staged if scorer.at(p.frame.shot) == at and not p.instead)
    )
    if reference.has_parts:
        usual, shift = reference.scenery[0], reference.shift(at)
        if (unseen := ~shifted(reference.layers.known, shift) & visible).any():
            terms = replace(terms, reach=unseen & grown(shifted(reference.action, shift), BEYOND))
        known = _with_own_parts(known, reference)
    else:
        usual = plain_scenery(reference.layers.plate, reference.layers.known, reference.terms)
        terms = Terms(
            terms.profile,
            visible,
            None,
            None,
            (),
            at,
            rules.allowed,
            terms.colours,
            rules.tolerance,
            rules.trusting,
        )
    bare = [registration.view(shot) for shot in _bare_backdrops(segment)]
    scenery = find_scenery(telling or list(made.values()), known, terms, usual, bare)
    if own_frames := _own_frames(segment, places, visible):
        scenery = replace(scenery, learned=(), new=np.zeros_like(scenery.new))
    elif registration.lossy:  # the views are drawn from known parts, if in other ways than the search knows
        unknown = registration.lossy.unknown(place.frame.shot for place in places)
        learned = [own for own in scenery.learned if unknown[own.box.slices].any()]
        scenery = replace(scenery, learned=learned)
    return Setting(scenery, sights, overlays, own_frames)


@lru_cache(1)  # or each playing would keep copies of its own
def _with_own_parts(known: Known, reference: Reference) -> Known:
    unsettled = (part for part in reference.scenery[1] if part.kind != "backdrop")
    return known.plus(*unsettled, *reference.uncovered)


def own_setting(segment: Segment, frames: Sequence[int]) -> Setting:
    """For dumps that are known to be these frames of the reference."""
    reference, places = segment.reference, list(segment.places)
    if reference.has_parts:
        scenery = replace(reference.scenery[0], learned=(), new=np.zeros(reference.shape, bool))
    else:
        scenery = plain_scenery(reference.layers.plate, reference.layers.known, reference.terms)
    return Setting(scenery, {}, _overlays(segment, places), dict(zip(places, frames, strict=True)))


def _stage_place(scorer: PoseScorer, shots: list[Shot]) -> Offset:
    stage, shot = scorer.reference.terms.layers, shots[len(shots) // 2]
    is_lost = scorer.stage is not None and not scorer.shows_stage(shot)
    if stage and is_lost and "stage-offset" in scorer.rules.allowed:
        patch = Sprite.cut(stage.plate, stage.mask).moved((-int(stage.offset[0]), -int(stage.offset[1])))
        if at := shift_by_shape(patch, scorer.registration.view(shot)):
            return at
    return Counter(map(scorer.at, shots)).most_common(1)[0][0]


def _own_frames(segment: Segment, places: list[Place], visible: Mask) -> dict[Place, int]:
    """For all dumps or for none, since a playing has one scenery."""
    reference, cues, found = segment.reference, segment.reference.cues, {}
    for place in places:
        view, pose = segment.scorer.registration.view(place.frame.shot), cues.poses[place.cue]
        alike = (cue for cue in (place.cue, *reference.own_cues.tolist()) if cues.poses[cue] == pose)
        frames = {
            reference.look(cue): int(cues.frames[cue]) for cue in alike if pose < reference.record.pose_count
        }
        own = (frame for frame in frames.values() if _is_frame(segment.scorer, view, frame, visible))
        if (frame := next(own, None)) is None:
            return {}
        found[place] = frame
    return found


def _is_frame(scorer: PoseScorer, view: Picture, frame: int, visible: Mask) -> bool:
    picture, colours = scorer.reference.frames.picture(frame), scorer.registration.colours

    def is_equal(rows: slice) -> bool:
        drawn = colours.apply(picture[rows], (0, rows.start))
        return not (differs(view[rows], drawn, scorer.rules.tolerance) & visible[rows]).any()

    return all(is_equal(np.s_[top : top + BAND]) for top in range(0, len(view), BAND))


def _sight(segment: Segment, place: Place, at: Offset) -> Sight:
    reference, registration = segment.reference, segment.scorer.registration
    view, pose = partial(registration.view, place.frame.shot), reference.pose(place.cue)
    pose = pose.within(pose.box.grown(NEAR_POSE))
    box, own = pose.box.moved(at), pose.own
    found, in_view = cropped(view(), box), own & cropped(segment.scorer.seen, box)
    unlike = differs(found, pose.pixels)
    x, y = reference.shift(at)
    there, hiding = box.moved((-x, -y)), own.copy()
    if reference.has_parts:
        picture = reference.frames.picture(int(reference.cues.frames[place.cue]))
        may_be_his = grown(own, NEAR_POSE) & (cropped(reference.changeable, there) | pose.doubtful)
        hiding |= may_be_his & ~differs(found, cropped(picture, there))
        own = own | (hiding & pose.doubtful)  # either way, it needs no scenery
    if fronts := [zone.box.moved(at) for zone in reference.terms.zones if zone.kind == "front"]:
        in_front = region(own.shape, [front.moved((-box.x, -box.y)) for front in fronts])
        hiding &= ~(own & in_front & unlike)
    # What is left over beside a whole pose is likelier to be scenery than another actor.
    shown = count(in_view & ~unlike)
    is_sure = segment.scorer.score(place.frame.shot).is_sure or shown >= max(
        WHOLE * count(in_view), ACTOR_AREA
    )
    unused = np.broadcast_to(np.uint32(0), own.shape)
    maybe, surely = (Sprite(box.x, box.y, unused, shared(mask)) for mask in (hiding, hiding & own))
    return Sight(view, maybe, surely, is_sure and not registration.lossy)


def _overlays(segment: Segment, places: list[Place]) -> list[tuple[str, Mask]]:
    """Panels are no overlay where the reference has the same."""
    reference, registration = segment.reference, segment.scorer.registration
    shown, window = [], registration.framing.window
    for overlay in registration.profile.overlays:
        mask = region(reference.shape, overlay.areas) & registration.visible
        if all(
            shows_panels(
                (view := registration.view(p.frame.shot))[window.slices], overlay, (-window.x, -window.y)
            )
            and differs(view, reference.frames.picture(int(reference.cues.frames[p.cue])))[mask].any()
            for p in spread(places, STILL_SIGHTS)
        ):
            shown.append((overlay.name, shared(mask)))
    return shown


def _bare_backdrops(segment: Segment) -> list[Shot]:
    registration = segment.scorer.registration
    before = (frame.shot for frame in registration.footage.frames if frame.index < segment.first.index)
    return [shot for shot in dict.fromkeys(before) if registration.screen(shot) == "ocean"][-1:]
