"""Telling the profile's props and overlays in a picture."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from refbank.imaging.pixels import (
    Box,
    Mask,
    Offset,
    Palette,
    Picture,
    bounds,
    closed,
    count,
    differs,
    opened,
    region,
    shifted,
)
from refbank.profile.model import Overlay, Profile, Prop
from refbank.profile.regions import boxes_of, prop_region, solid

FRONT_FILL = 0.12  # of its box is drawn, at least, by a prop in front
FRONT_WIDTH = 0.6  # of its box; a ghost or a hole is seldom so wide and so placed
FRONT_CORNER = 8  # pixels from the box's corner, within which its drawing starts
BODY_REACH = 6  # pixels, from which `body_of` is swayed: it closes twice and opens once
BAR_SHARE = 0.02  # of an overlay's boxes is not panel, at least; a blank area has less


class Stage(Protocol):
    """The part of the bank's record of a stage that is read here."""

    @property
    def plate(self) -> Picture: ...
    @property
    def mask(self) -> Mask: ...
    @property
    def offset(self) -> NDArray[np.integer]: ...


def body_of(picture: Picture, profile: Profile) -> Mask:
    """The things that stand before the backdrop. Without the backdrop's colours, none can be told."""
    if profile.water.empty:
        return np.zeros(picture.shape, bool)
    return opened(closed(solid(picture, profile), 1), 1)


def front_prop(foreign: Mask, profile: Profile, stage_at: Offset) -> Prop | None:
    """The prop in front that the foreign pixels fill from its corner. Of several, the one that holds most."""
    fitting = []
    for prop in (prop for prop in profile.props if prop.in_front):
        whole = boxes_of(prop, stage_at)[0]
        box = whole.clipped(foreign.shape)
        inside, area = foreign[box.slices], box.width * box.height
        drawn = bounds(inside)
        placed = max(drawn.x, drawn.y) <= FRONT_CORNER and drawn.width >= FRONT_WIDTH * box.width
        if area and placed and count(inside) >= FRONT_FILL * area:
            fitting.append((count(inside), -area, prop))
    return max(fitting, key=lambda fit: fit[:2])[2] if fitting else None


def unlike_stage(picture: Picture, stage: Stage, stage_at: Offset, profile: Profile) -> Mask:
    """Within the boxes of the props in front, what stands there that the usual stage lacks."""
    zone = prop_region(picture.shape, [prop for prop in profile.props if prop.in_front], stage_at)
    area, by = bounds(zone), (stage_at[0] - int(stage.offset[0]), stage_at[1] - int(stage.offset[1]))
    if area.width:
        part, to_area = picture[area.slices], (by[0] - area.x, by[1] - area.y)
        zone[area.slices] &= differs(part, shifted(stage.plate, to_area, part.shape))
        zone[area.slices] &= body_of(part, profile) | shifted(stage.mask, to_area, part.shape)
    return zone


def shows_panels(picture: Picture, overlay: Overlay, screen_at: Offset = (0, 0)) -> bool:
    """Whether the overlay's boxes hold panels with something on each."""
    boxes = overlay_boxes(overlay, screen_at)
    parts = [picture[box.slices] for box in boxes]
    size = panels = sum(part.size for part in parts)
    for part, box in zip(parts, boxes, strict=True):
        panel = count(overlay.palette.holds(part))
        panels -= part.size - panel
        if panel >= box.width * box.height or (size and panels / size < overlay.min_share):
            return False
    return size > 0 and panels / size <= 1 - BAR_SHARE


def overlay_boxes(overlay: Overlay, screen_at: Offset) -> list[Box]:
    return [box.moved(screen_at) for box in overlay.areas]


def under_overlays(picture: Picture, profile: Profile, screen_at: Offset = (0, 0)) -> Mask:
    """What the overlays that this picture shows may hide."""
    shown = [overlay for overlay in profile.overlays if shows_panels(picture, overlay, screen_at)]
    return region(picture.shape, [box for overlay in shown for box in overlay_boxes(overlay, screen_at)])


def open_sky(picture: Picture, profile: Profile) -> Mask:
    """The backdrop's colours, less those of what drifts before it."""
    clouds = Palette(colour for prop in profile.props if prop.on == "screen" for colour in prop.colours)
    return (profile.water.holds(picture) | profile.sky.holds(picture)) & ~clouds.holds(picture)
