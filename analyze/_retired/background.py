"""What should lie behind the actors in this run.

It is the reference's plate, except where the profile allows a difference and the run shows one.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from analyze._judge.register.plate import own_plate
from analyze._judge.register.registration import Registration
from analyze._retired import thresholds as limit
from analyze.model import Variation
from refbank.pixels import (
    Mask,
    Palette,
    Picture,
    Sprite,
    blobs,
    bounds,
    closed,
    count,
    differs,
    grown,
    is_black,
    opened,
    shifted,
)
from refbank.profile import Allowance, Profile, Prop
from refbank.scenery import boxes_of, has_backdrop, prop_region, solid, watery


@dataclass(eq=False)
class Background:
    picture: Picture
    visible: Mask  # where a pose's pixels can be checked
    judged: Mask  # where anything else would be extra
    ambient: list[tuple[Mask, Palette]]  # colours that may come and go in a region
    junk: Mask | None = None  # in the backdrop of every dump, and no part of any backdrop
    varied: bool = False  # the actors stand before other pixels than in the reference
    slid: bool = False  # the backdrop has moved along with the stage
    variations: list[Variation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def observed(self) -> Mask:
        """As a Setting has it. Here the whole picture is taken on trust."""
        return np.ones(self.picture.shape, bool)


def reference_background(registration: Registration, visible: Mask) -> Background:
    layers = registration.reference.layers
    visible = visible & registration.placed(layers.known)
    ambient = [(registration.placed(layers.ambient), layers.ambient_palette)] if layers.ambient.any() else []
    return Background(registration.plate, visible, visible, ambient)


def run_background(
    registration: Registration,
    visible: Mask,
    samples: list[tuple[Picture, Sprite]],
    bare: Picture | None,
    allowed: frozenset[Allowance],
) -> Background:
    """`samples` are dumps with the pose that each shows; `bare` is the backdrop alone, from the lead-in."""
    background = reference_background(registration, visible)
    reference, profile = registration.reference, registration.reference.bank.profile
    stageless = not reference.has_stage and not profile.water.empty
    backdrop_free = "backdrop" in allowed or (reference.has_stage and registration.moved != (0, 0))
    if not samples or stageless or reference.record.whole or not (backdrop_free or "props" in allowed):
        return background

    own, observed = own_plate(samples, registration.plate, bare)
    free = (
        _found_props(background, registration, own, observed)
        if "props" in allowed
        else np.zeros(own.shape, bool)
    )
    if backdrop_free:
        free |= _free_backdrop(background, registration, own, observed, free, bare, allowed)
    background.picture = np.where(free, own, background.picture)
    background.judged = background.judged & (observed | ~free)
    background.varied = bool((free & background.judged & differs(own, registration.plate)).any())
    if background.varied and background.ambient:  # the backdrop shows between the waves
        zone, _ = background.ambient[0]
        beside = own[grown(zone, 6) & ~zone & free & observed]
        background.ambient.append((zone, Palette(np.unique(beside).tolist())))
    return background


def _found_props(background: Background, registration: Registration, own: Picture, observed: Mask) -> Mask:
    """The regions of the props that this run has otherwise than the reference."""
    reference, profile = registration.reference, registration.reference.bank.profile
    props = [prop for prop in profile.props if prop.on == "stage"]
    found = np.zeros(own.shape, bool)
    changed = (
        differs(own, registration.plate) & background.visible & ~registration.placed(reference.layers.ambient)
    )
    if not props or not changed.any():
        return found
    zones = [prop_region(own.shape, [prop], registration.stage_at) for prop in props]
    area = bounds(np.any(zones, axis=0)).grown(4).slices
    scenery = registration.placed(reference.layers.stage)
    if not profile.water.empty:
        for picture in (own, registration.plate):
            scenery[area] |= opened(closed(solid(picture[area], profile), 1), 1)
    changed &= scenery if reference.has_stage else True
    shared = (
        np.sum(
            [zone for zone, prop in zip(zones, props, strict=True) if not prop.in_front],
            axis=0,
            dtype=np.uint8,
        )
        > 1
    )
    for prop, zone in zip(props, zones, strict=True):
        if prop.in_front:
            if not _stands_in_front(prop, changed & zone & ~found, registration, own, observed):
                continue
            zone = grown(closed(changed & zone, 2), 1) & zone
            background.visible, background.judged = background.visible & ~zone, background.judged & ~zone
        else:
            least = limit.MOVING_PROP_CHANGE * count(zone & background.visible) if prop.moving_colours else 0
            if count(changed & observed & zone & ~shared) < max(least, limit.PROP_CHANGE):
                continue
            if prop.moving_colours:
                background.ambient.append((zone, Palette(prop.moving_colours)))
        found |= zone
        background.variations.append(
            Variation("props", prop.name, f"the {prop.name} differs from the reference's")
        )
    return found


def _stands_in_front(
    prop: Prop, changed: Mask, registration: Registration, own: Picture, observed: Mask
) -> bool:
    """Something that fills its box from the corner, as against a hole or a ghost."""
    box, drawn = boxes_of(prop, registration.stage_at)[0], bounds(changed & observed)
    profile = registration.reference.bank.profile
    fills = count(changed & observed) >= limit.FRONT_PROP_FILL * box.width * box.height
    placed = max(drawn.x - box.x, drawn.y - box.y) <= 8 and drawn.width >= 0.6 * box.width
    return fills and placed and float(profile.water.holds(own[changed]).mean()) < 0.3


def _free_backdrop(
    background: Background,
    registration: Registration,
    own: Picture,
    observed: Mask,
    props: Mask,
    bare: Picture | None,
    allowed: frozenset[Allowance],
) -> Mask:
    """Where the run's own plate is taken for the backdrop. Elsewhere it is known, and is checked."""
    reference, profile = registration.reference, registration.reference.bank.profile
    layers, screen_at = reference.layers, registration.framing.screen_at
    behind = ~registration.placed(layers.stage)
    theirs = shifted(layers.plate, screen_at, own.shape)
    on_screen = registration.outside_overlay & observed & ~props
    open_view = on_screen & ~registration.placed(reference.footprint)
    open_in_both = open_view & shifted(layers.known & ~reference.footprint, screen_at, own.shape)
    changed = differs(own, theirs) & open_in_both
    clouds, cloud_name = _clouds(registration, own, theirs)
    same = _tile_share(changed & ~clouds) <= limit.SAME_BACKDROP_TILES
    if "backdrop" not in allowed and not same:
        background.junk = changed & ~clouds
    elif not same:
        background.variations.append(
            Variation("backdrop", "backdrop", "the backdrop differs from the reference's")
        )
    if count(changed & clouds) >= limit.PROP_CHANGE and same:
        background.variations.append(
            Variation("backdrop", cloud_name, f"the {cloud_name} differ from the reference's")
        )

    if not reference.has_stage:
        if not same:
            background.notes.append(
                "The references don't tell the stage from the backdrop, so only the actors were checked. "
                "List the backdrop's colours in a profile to have the stage checked too."
            )
        return behind if not same else np.zeros(own.shape, bool)
    if not same:
        telling = open_in_both & ~clouds & background.visible & differs(registration.plate, theirs)
        along = count(telling & ~differs(own, registration.plate))
        background.slid = along >= max(limit.SLID_SHARE * count(telling), limit.SLID_AREA * own.size)
    if profile.water.empty:
        return behind
    if same and registration.moved == (0, 0):
        return behind & (clouds | ~shifted(layers.known, screen_at, own.shape))
    stray = _stray(own, registration, open_view) | _seams(own, on_screen & behind, registration.plate, theirs)
    if bare is not None:
        unlike = differs(own, bare) & open_view & ~_clouds(registration, own, bare)[0]
        if _tile_share(unlike) <= limit.SAME_BACKDROP_TILES:
            stray |= unlike & registration.placed(layers.known)
    stray &= differs(own, registration.plate)
    stray |= _bands(own, on_screen & behind, theirs, profile)
    if stray.any():
        background.junk = stray if background.junk is None else background.junk | stray
    return behind


def _clouds(registration: Registration, a: Picture, b: Picture) -> tuple[Mask, str]:
    """Where either picture has what drifts across the backdrop, and its name."""
    profile = registration.reference.bank.profile
    drifting = [prop for prop in profile.props if prop.on == "screen"]
    if not drifting:
        return profile.sky.holds(a) | profile.sky.holds(b), "clouds"
    mask = np.zeros(a.shape, bool)
    for prop in drifting:
        colours = Palette(prop.colours)
        for box in boxes_of(prop, registration.stage_at, registration.framing.screen_at):
            mask[box.slices] |= colours.empty | colours.holds(a[box.slices]) | colours.holds(b[box.slices])
    return mask, drifting[0].name


def _tile_share(mask: Mask) -> float:
    size = (max(mask.shape[1] // 16, 1), max(mask.shape[0] // 16, 1))
    return float(
        (cv2.resize(mask.view(np.uint8) * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 2).mean()
    )


def _stray(own: Picture, registration: Registration, open_view: Mask) -> Mask:
    """Solid things in a backdrop that should be water and sky."""
    reference, profile = registration.reference, registration.reference.bank.profile
    stray = np.zeros(own.shape, bool)
    things = opened(~watery(own, profile) & ~profile.sky.holds(own), 2) & open_view
    if things.any() and has_backdrop(reference.layers.plate, profile):
        # The reference's backdrop may have solid things of its own, which stay where they are on the screen.
        theirs = shifted(reference.layers.plate, registration.framing.screen_at, own.shape)
        for box, piece in blobs(
            things & registration.placed(reference.layers.known) & differs(own, theirs), 2, limit.JUNK_AREA
        ):
            stray[box.slices] |= piece
    return stray


def _seams(own: Picture, within: Mask, *known: Picture) -> Mask:
    """Columns that stand out from both sides over most of their height, and do not in the reference."""

    def standing_out(picture: Picture) -> Mask:
        middle, out = picture[:, 2:-2], np.zeros(picture.shape, bool)
        out[:, 2:-2] = (middle != picture[:, :-4]) & (middle != picture[:, 4:])
        return out

    lines = standing_out(own) & within
    columns = lines.sum(axis=0) >= limit.SEAM_SHARE * np.maximum(within.sum(axis=0), own.shape[0] / 3)
    for picture in known if columns.any() else ():
        columns &= standing_out(picture).mean(axis=0) < limit.SEAM_SHARE / 2
    seams: Mask = lines & columns
    return seams


def _bands(own: Picture, within: Mask, theirs: Picture, profile: Profile) -> Mask:
    """Whole rows or columns gone black, as when the picture has slid and only seems to be a moved stage."""
    black, bands = is_black(own), np.zeros(own.shape, bool)
    for axis in (0, 1):
        if black.all(axis=axis).any():
            blank = black & ~profile.water.holds(own) & ~profile.sky.holds(own)
            bands |= blank.all(axis=axis, keepdims=True) & ~is_black(theirs).all(axis=axis, keepdims=True)
    return bands & within
