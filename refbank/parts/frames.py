"""A reference's frames, put together again from the bank."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from refbank.bank.layers import CaptureLayers
from refbank.bank.reader import Bank
from refbank.bank.records import NO_POSE
from refbank.bank.rest import Rest
from refbank.imaging.pictures import read_picture
from refbank.imaging.pixels import Picture, Sprite, centred, closed, grown
from refbank.inputs.references import NoScenes, find_references
from refbank.parts.cycles import MOST_PHASES
from refbank.parts.sights import Sight, Terms
from refbank.parts.zones import zones_of

NEAR_ACTOR = 2  # pixels, within which an actor may have the colours of what cycles behind him


class Frames:
    """Frames are counted within the capture."""

    def __init__(self, bank: Bank, capture: int) -> None:
        self.bank, self.record, self.records = bank, bank.captures[capture], bank.frames(capture)
        self.layers = _whole_layers(bank, capture)
        self._ambient = np.flatnonzero(self.layers.ambient)
        self._latest: tuple[int, Picture] | None = None

    def sprite(self, frame: int) -> Sprite:
        return self.bank.sprite(self.record.first_pose + self.records[frame].pose)

    def rest(self, frame: int) -> int:
        return int(self.layers.rest_of[frame]) if self.layers.rest_of.size else -1

    def picture(self, frame: int) -> Picture:
        """Read-only, since the latest is kept: several steps ask for it in turn."""
        if (latest := self._latest) and latest[0] == frame:
            return latest[1]
        picture = self._plate(frame)
        if self.records[frame].pose != NO_POSE:
            self.sprite(frame).paint(picture)
        picture.flags.writeable = False
        self._latest = frame, picture
        return picture

    def opening(self, frame: int) -> Picture | None:
        """A frame before the scene, if the bank has it."""
        if self.rest(frame) >= 0:
            return np.asarray(self.layers.openings[self.rest(frame)])
        return np.zeros_like(self.layers.plate) if self.records[frame].screen_type == "black" else None

    @cached_property
    def terms(self) -> Terms:
        record, profile = self.record, self.bank.profile
        if record.stage is None:
            return Terms(profile, self.layers.known)
        stage, zones = self.bank.stage(record.stage), zones_of(self.bank, record.stage)
        return Terms(profile, self.layers.known, record.stage, stage, zones, record.offset)

    @cached_property
    def recurring(self) -> list[int]:
        """A frame for each state of the ambient pixels that comes and goes, the most frequent first."""
        visits: dict[int, list[int]] = {}
        for frame in range(self.record.prefix_length, len(self.records)):
            if frame == self.record.prefix_length or self.rest(frame) != self.rest(frame - 1):
                visits.setdefault(self.rest(frame), []).append(frame)
        ranked = sorted(visits.values(), key=len, reverse=True)
        return [frames[0] for frames in [own for own in ranked if len(own) > 1] or ranked]

    @property
    def cycles(self) -> bool:
        """Whether a few states of the ambient pixels, which come and go, make up most of the scene."""
        states, played = (
            {self.rest(n) for n in self.recurring},
            range(self.record.prefix_length, len(self.records)),
        )
        is_few = len(states) <= min(MOST_PHASES, len(played) / 2)
        return (
            bool(self._ambient.size)
            and is_few
            and 2 * sum(self.rest(n) in states for n in played) >= len(played)
        )

    def sight(self, frame: int) -> Sight:
        """Of the plate, which the build has rid of the actors but for where something cycles."""
        sprite = self.sprite(frame).clipped(self.layers.known.shape)
        box = sprite.box.grown(2 * NEAR_ACTOR).clipped(self.layers.known.shape)
        near = sprite.moved((-box.x, -box.y)).mask_in((box.height, box.width))
        near = grown(closed(near, NEAR_ACTOR), NEAR_ACTOR) & self.layers.ambient[box.slices]
        plate = self._plate(frame)
        actors = Sprite(box.x, box.y, plate[box.slices], near)
        return Sight(lambda: plate, actors, is_sure=not near.any(), may_add=True)

    def _plate(self, frame: int) -> Picture:
        plate = self.layers.plate.copy()
        if self.records[frame].pose != NO_POSE and self.rest(frame) >= 0:
            plate.ravel()[self._ambient] = self.layers.cycling[self.rest(frame)]
        return plate


def _whole_layers(bank: Bank, capture: int) -> CaptureLayers:
    """What a bank of an earlier release lacks is read from its references, where they are at hand."""
    layers, record = bank.layers(capture), bank.captures[capture]
    if layers.rest_of.size or not (layers.ambient.any() or record.prefix_length):
        return layers
    try:
        captures = find_references(bank.references).captures if bank.references.exists() else ()
    except NoScenes:
        return layers
    for source in captures:
        if (source.scene, source.variant, len(source.frames)) == (
            record.scene,
            record.variant,
            record.frame_count,
        ):
            rest = Rest(layers.ambient)
            for n, frame in enumerate(source.frames):
                rest.add(centred(read_picture(frame.path), layers.plate.shape), n < record.prefix_length)
            cycling, openings, rest_of = rest.arrays()
            return replace(layers, cycling=cycling, openings=openings, rest_of=rest_of)
    return layers
