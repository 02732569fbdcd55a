"""Taking a standing actor out of a take's plate, with what other takes show behind him.

This only moves pixels from the plate to the foreground: together they stay the reference's picture.
"""

from dataclasses import dataclass

import numpy as np

from refbank.bank.layers import StageLayers
from refbank.building import thresholds as limit
from refbank.building.stages import Member
from refbank.building.survey import Survey
from refbank.pixels import Mask, Offset, Picture, blobs, commonest, count, differs, grown, shifted
from refbank.profile import Profile
from refbank.scenery import prop_region, solid


@dataclass(frozen=True, eq=False)
class Plate:
    picture: Picture
    known: Mask
    stage: Mask
    ambient: Mask
    ambient_colours: Picture


def bare_plate(survey: Survey) -> Plate:
    nothing = np.zeros(survey.plate.shape, bool)
    return Plate(survey.plate, survey.known, nothing, nothing, np.zeros(0, np.uint32))


def corrected_plate(take: Member, stage: StageLayers, pool: list[Member], profile: Profile) -> Plate:
    own = take.survey
    at = (take.offset[0] + int(stage.offset[0]), take.offset[1] + int(stage.offset[1]))
    outline = shifted(stage.mask, take.offset) & own.known
    ambient, colours = _ambient(take, stage, profile, at)

    behind = _backdrop_behind(take, stage, pool, ambient)
    stage_zone = shifted(grown(stage.mask | stage.ambient, 3) & stage.agreed, take.offset)
    np.copyto(behind, shifted(stage.plate, take.offset), where=stage_zone)
    foreign = differs(own.plate, behind) & own.known & ~ambient
    for prop in profile.props:
        zone = prop_region(foreign.shape, [prop], at)
        if prop.on == "screen":
            foreign &= ~(zone & profile.sky.holds(own.plate) & ~outline)
        elif not prop.in_front and count(foreign & zone) > limit.SAME_PROP_SHARE * count(outline & zone):
            foreign &= ~zone | own.changing  # this take has another raft or tide

    picture = np.where(_actors(foreign, own, outline, profile), behind, own.plate)
    if own.on_backdrop:
        outline &= ~differs(picture, shifted(stage.plate, take.offset)) | solid(picture, profile)
    return Plate(picture, own.known, outline, ambient, colours)


def _ambient(take: Member, stage: StageLayers, profile: Profile, at: Offset) -> tuple[Mask, Picture]:
    """The stage's own, unless this take shows other waves or is too alone to tell: then the profile's."""
    learned, changing = shifted(stage.ambient, take.offset), take.survey.changing
    moving = [prop for prop in profile.props if prop.moving_colours]
    if (
        not moving
        or count(learned & changing) > 0.2 * count(learned)
        or (learned.any() and not changing.any())
    ):
        return learned, stage.ambient_colours
    colours = sorted({colour for prop in moving for colour in prop.moving_colours})
    return grown(changing, 2) & prop_region(changing.shape, moving, at), np.array(colours, np.uint32)


def _backdrop_behind(take: Member, stage: StageLayers, pool: list[Member], ambient: Mask) -> Picture:
    """The vote of the takes that have this one's backdrop, around its actors."""
    own, footprint = take.survey, grown(stage.mask | stage.ambient, 5)
    own_footprint = shifted(footprint, take.offset)
    around = grown(own.changing & ~ambient, 24) & ~own_footprint
    places = np.flatnonzero(around if count(around) > 500 else ~own_footprint)
    places = places[:: max(len(places) // 3000, 1) | 1]
    usable: dict[Offset, Mask] = {take.offset: np.ones(around.shape, bool)}
    agreement = []
    for donor in pool:
        if donor.offset not in usable:
            usable[donor.offset] = ~shifted(footprint, donor.offset) & ~own_footprint
        shared = places[usable[donor.offset].ravel()[places]]
        same = ~differs(own.plate.ravel()[shared], donor.survey.plate.ravel()[shared])
        agreement.append(float(same.mean()) if same.size else 0.0)
    enough = max(limit.DONOR_AGREEMENT, max(agreement, default=0) - limit.DONOR_SLACK)
    donors = [donor for donor, share in zip(pool, agreement, strict=True) if share >= enough]
    voters = [take, *donors[: limit.DONOR_TAKES]]
    plates = np.stack([voter.survey.plate for voter in voters])
    return commonest(plates, np.stack([usable[voter.offset] & voter.survey.known for voter in voters]))[0]


def _actors(foreign: Mask, own: Survey, outline: Mask, profile: Profile) -> Mask:
    """Of what only this take's plate has, the pieces that are not its clouds or its sea."""
    if not outline.any():
        return foreign
    is_solid = solid(own.plate, profile) if own.on_backdrop else None
    actors = np.zeros(foreign.shape, bool)
    for box, piece in blobs(foreign, gap=2):
        area = count(piece)
        covers_stage = count(piece & outline[box.slices]) >= min(limit.ACTOR_AREA, area)
        leaves = count(piece & own.changing[box.slices]) >= limit.ACTOR_CHANGING_SHARE * area
        if is_solid is None:
            is_actor = covers_stage or leaves
        else:
            is_actor = covers_stage or count(piece & is_solid[box.slices]) >= limit.ACTOR_SOLID_SHARE * area
            is_actor &= covers_stage or leaves or area >= limit.ACTOR_AREA
        actors[box.slices] |= piece & is_actor
    return actors
