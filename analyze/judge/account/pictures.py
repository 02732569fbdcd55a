"""The pictures behind an analysis, in the dumps' own pixels."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from analyze.judge.account.frames import is_blank, shown_cue
from analyze.judge.account.nearest import nearest_known
from analyze.judge.diagnose.case import Case, Leads
from analyze.judge.diagnose.dumps import Diagnosis
from analyze.judge.diagnose.faults.missing import bared
from analyze.judge.register.framing import Framing
from analyze.judge.verdict.ruling import Playing, Ruling
from analyze.result import Difference, Layer, Match, Wrong
from refbank.bank.store import key_of
from refbank.imaging.pixels import Box, Bytes, Mask, Picture, Sprite, channels, from_channels
from refbank.parts.accepted import png_of


class Pictures:
    def __init__(self, ruling: Ruling) -> None:
        self._ruling, self._footage = ruling, ruling.timeline.scorer.registration.footage
        self._frames = {frame.index: frame for frame in self._footage.frames}
        self._dumps = {d.residual.place.frame.index: (own, d) for own in ruling.playings for d in own.dumps}

    def path(self, index: int) -> Path:
        return self._footage.dumps[index].file.path

    def key(self, index: int) -> str:
        return self._frames[index].shot.key if index in self._frames else f"unreadable-{index}"

    def dump(self, index: int) -> Picture | None:
        return self._footage.picture(self._frames[index].shot) if index in self._frames else None

    def reference(self, index: int, match: Match) -> list[Layer]:
        playing, dump = self._dumps[index]
        instead = dump.residual.place.instead
        scorer = (
            instead.scorer if instead and match.scene == instead.reference.scene else playing.segment.scorer
        )
        bank, framing = scorer.reference.bank, scorer.registration.framing
        number = int(bank.poses["take"][match.pose])
        capture, (x, y) = bank.captures[number], playing.compared.setting.scenery.at
        corner = (framing.screen[1] - capture.width) // 2, (framing.screen[0] - capture.height) // 2
        if capture.stage is not None and capture.stage == playing.segment.scorer.stage:
            corner = x - capture.offset[0], y - capture.offset[1]
        parts = {f"plate-{number}": Sprite.whole(bank.plate(number))}
        if bank.poses["area"][match.pose]:
            parts[f"pose-{match.pose}"] = bank.sprite(match.pose)
        return [Layer(f"{key}{corner}", _in_dump(part.moved(corner), framing)) for key, part in parts.items()]

    def difference(self, index: int) -> Difference | None:
        if not (case := self._case(index)) or self._dumps[index][1].is_motion or not case.pixels:
            return None
        area, is_whole = case.box.slices, case.segment.reference.record.whole
        kinds = np.where(case.on_pose[area] | is_whole, Wrong.CHANGED, Wrong.EXTRA)
        lacking = bared(case)[area] | is_blank(self._dumps[index][1])
        kinds = (np.where(lacking, Wrong.MISSING, kinds) * case.wrong[area]).astype(np.uint8)
        box = case.segment.scorer.registration.framing.in_dump(case.box)
        return Difference(box, _resized(kinds, box))

    def unchecked(self, index: int) -> Layer | None:
        if index not in self._frames:
            return None
        if index not in self._dumps:
            return _shade(np.ones(self._frames[index].shot.shape, bool), None)
        playing, dump = self._dumps[index]
        residual, registration = dump.residual, playing.segment.scorer.registration
        if not (residual.new or residual.excused or dump.new or dump.is_motion):
            return None
        drawing = playing.compared.drawing(residual.place, residual.cue, residual.outline)
        masks = [drawing.new, drawing.all_excused]
        masks += [playing.compared.wrong(residual.place, drawing)] if dump.new or dump.is_motion else []
        return _shade(np.any(masks, axis=0) & registration.visible, registration.framing)

    def new(self, id: str) -> bytes | None:
        return next((png_of(thing.picture) for thing in self._ruling.new if thing.id == id), None)

    def nearest(self, id: str) -> bytes | None:
        found = ((own, thing) for own in self._ruling.playings for thing in own.new if thing.id == id)
        part = next((nearest_known(thing, playing) for playing, thing in found), None)
        return png_of(part) if part else None

    def _case(self, index: int) -> Case | None:
        if index not in self._dumps or self._dumps[index][1].is_proved:
            return None
        playing, dump = self._dumps[index]
        return case_of(playing, dump, shown_cue(playing, dump))


def case_of(playing: Playing, dump: Diagnosis, cue: int | None) -> Case:
    """The dump beside that cue's picture; with None, beside the one that it was judged against."""
    residual = (
        dump.residual
        if cue is None or cue == dump.residual.cue
        else replace(dump.residual, cue=cue, outline=None)
    )
    drawing = playing.compared.drawing(residual.place, residual.cue, residual.outline)
    return Case(playing.compared, residual, drawing, playing.compared.wrong(residual.place, drawing), Leads())


def _shade(mask: Mask, framing: Framing | None) -> Layer:
    sprite = Sprite(0, 0, np.broadcast_to(np.uint32(0), mask.shape), mask)
    sprite = _in_dump(sprite, framing) if framing else sprite
    return Layer(key_of(sprite.box, np.packbits(sprite.mask).tobytes()), sprite)


def _in_dump(sprite: Sprite, framing: Framing) -> Sprite:
    box = framing.in_dump(sprite.box)
    if (box.width, box.height) == (sprite.box.width, sprite.box.height):
        return replace(sprite, x=box.x, y=box.y)
    pixels = from_channels(_resized(channels(sprite.pixels), box))
    return Sprite(box.x, box.y, pixels, _resized(sprite.mask.astype(np.uint8), box) > 0)


def _resized(values: Bytes, box: Box) -> Bytes:
    return np.asarray(cv2.resize(values, (box.width, box.height), interpolation=cv2.INTER_NEAREST), np.uint8)
