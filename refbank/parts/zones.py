"""The places on a stage at which one of several parts is drawn, as the profile and the references tell."""

from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from refbank.bank.layers import StageLayers
from refbank.bank.reader import Bank
from refbank.imaging.arrays import distinct
from refbank.imaging.pixels import Box, Mask, Palette, bounds, cropped, grown, region, shifted
from refbank.parts.part import Kind
from refbank.profile.model import Prop

CYCLE = "what cycles"  # the name of waves that the profile does not mention
BORDER = 4  # pixels; enough to hold every colour of a dither
NO_COLOURS = Palette(())


@dataclass(frozen=True, eq=False)
class Zone:
    """On the stage at position 0 0."""

    kind: Kind
    name: str
    box: Box
    mask: Mask
    colours: Palette = NO_COLOURS  # the only ones that an unknown part may have; empty for any
    moving_colours: Palette = NO_COLOURS
    stage_colours: Palette = NO_COLOURS  # at its border, where the stage may reach into it

    def mask_in(self, box: Box) -> Mask:
        return shifted(self.mask, (self.box.x - box.x, self.box.y - box.y), (box.height, box.width))


@lru_cache(8)
def zones_of(bank: Bank, number: int) -> tuple[Zone, ...]:
    profile, stage = bank.profile, bank.stage(number)
    zones = [_zone(prop, stage) for prop in profile.props if prop.on == "stage" and stage.mask.any()]
    if stage.ambient.any() and not any(zone.kind == "phase" for zone in zones):
        box = bounds(stage.ambient)
        home = box.moved((-int(stage.offset[0]), -int(stage.offset[1])))
        zones.append(Zone("phase", CYCLE, home, stage.ambient[box.slices]))
    return tuple(zones)


def covered_by(zones: list[Zone], box: Box) -> Mask:
    nothing = np.zeros((box.height, box.width), bool)
    return reduce(np.logical_or, (zone.mask_in(box) for zone in zones), nothing)


def _zone(prop: Prop, stage: StageLayers) -> Zone:
    box = reduce(Box.union, prop.areas)
    mask = region((box.height, box.width), [area.moved((-box.x, -box.y)) for area in prop.areas])
    kind: Kind = "front" if prop.in_front else "phase" if prop.moving_colours else "prop"
    colours = (*prop.colours, *prop.moving_colours) if prop.colours else ()
    around = box.grown(BORDER).moved((int(stage.offset[0]), int(stage.offset[1])))
    border = grown(inside := np.pad(mask, BORDER), BORDER) & ~inside & cropped(stage.mask, around)
    staged = Palette(distinct(cropped(stage.plate, around)[border]).tolist())
    return Zone(kind, prop.name, box, mask, Palette(colours), Palette(prop.moving_colours), staged)
