"""A dump with wrong pixels, as the faults look at it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from analyze.judge.align.segments import Segment
from analyze.judge.compare.drawing import Drawing
from analyze.judge.compare.residuals import Compared, Residual
from analyze.result import Mode, position_of
from refbank.imaging.pixels import Box, Mask, Offset, Picture, Sprite, bounds, count, differs

NEARLY_ALL = 0.9  # of the pixels, for a fault that one rule explains
MOST = 0.7  # of the pixels, for a fault that is told by where they lie
LIKELY_POSES = 4
FRUITLESS = 4  # searches of one kind in a row, after which only every so manyth dump is searched


@dataclass(frozen=True)
class Defect:
    mode: Mode
    phrase: str
    advice: str
    box: Box | None = None  # on the screen
    pixels: int = 0
    cause: object = None  # equal where one rule explains the pixels; None where none does
    cue: int | None = None  # the frame that shows it best, if not the one that was drawn


@dataclass
class Leads:
    """What the segment's earlier dumps have shown, so that a search is not made for each."""

    shifts: list[Offset] = field(default_factory=list)
    misses: Counter[str] = field(default_factory=Counter)

    def may_search(self, kind: str) -> bool:
        self.misses[kind] += 1
        return self.misses[kind] <= FRUITLESS or self.misses[kind] % FRUITLESS == 0

    def found(self, kind: str) -> None:
        self.misses[kind] = 0


@dataclass(frozen=True, eq=False)
class Case:
    compared: Compared
    residual: Residual
    drawing: Drawing
    wrong: Mask
    leads: Leads

    @property
    def segment(self) -> Segment:
        return self.compared.segment

    @cached_property
    def view(self) -> Picture:
        return self.segment.scorer.registration.view(self.residual.place.frame.shot)

    @cached_property
    def pixels(self) -> int:
        return count(self.wrong)

    @cached_property
    def box(self) -> Box:
        return bounds(self.wrong)

    @cached_property
    def on_pose(self) -> Mask:
        is_whole = self.segment.reference.record.whole
        return np.zeros_like(self.wrong) if is_whole else self.drawing.pose.mask_in(self.wrong.shape)

    @cached_property
    def foreground(self) -> Mask:
        return self.unlike(self.view, self.drawing.behind) & self.open

    @cached_property
    def open(self) -> Mask:
        return self.segment.scorer.registration.visible & ~self.drawing.all_excused

    def unlike(self, a: Picture, b: Picture) -> Mask:
        return differs(a, b, self.segment.scorer.rules.tolerance)

    def only(self, wrong: Mask) -> "Case":
        return replace(self, wrong=wrong)

    def sprite(self, pose: int, shift: Offset = (0, 0)) -> Sprite:
        """One of the scene's poses as it would show."""
        reference = self.segment.reference
        sprite = reference.sprite(pose).moved(reference.shift(self.compared.setting.scenery.at)).moved(shift)
        pixels = self.segment.scorer.registration.colours.apply(sprite.pixels, sprite.box.corner)
        return replace(sprite, pixels=pixels).clipped(self.wrong.shape)

    def cue_of(self, pose: int) -> int:
        return self.segment.reference.cue_with(pose, self.residual.cue)

    def likely_poses(self) -> list[int]:
        """The one that is due, then those of the foreground's size, in any place and any colours."""
        reference, box = self.segment.reference, bounds(self.foreground)
        table = reference.bank.poses[reference.record.first_pose :][: reference.record.pose_count]
        gaps = abs(table["area"] - count(self.foreground)) / (count(self.foreground) + 1)
        gaps = (
            gaps
            + abs(table["width"] - box.width) / (box.width + 1)
            + abs(table["height"] - box.height) / (box.height + 1)
        )
        ranked = np.argsort(gaps, kind="stable")[:LIKELY_POSES].tolist()
        return list(dict.fromkeys([int(reference.cues.poses[self.residual.cue]), *ranked]))

    def defect(
        self, mode: Mode, phrase: str, advice: str, cause: object = None, cue: int | None = None
    ) -> Defect:
        """`{what}` in the phrase is the wrong pixels, and `{place}` where they are."""
        place = "at " + position_of(self.box, *self.wrong.shape[::-1]).replace("-", " ").replace(
            "center", "the centre"
        )
        stage, reference = self.segment.reference.bank.profile.stage.name, self.segment.reference
        whose = " of the actor" if count(self.wrong & self.on_pose) >= MOST * self.pixels else ""
        on_stage = reference.has_stage and count(
            self.wrong & (self.drawing.behind != self.compared.setting.scenery.behind)
        )
        whose = (whose or f" of the {stage}" * (on_stage >= self.pixels / 2)) * (mode != "content_extra")
        what = f"{pixel_count(self.pixels)}{whose} {place}"
        text = phrase.replace("{what}", what).replace("{place}", place)
        for many, one in (("{are}", "is"), ("{have}", "has"), ("{differ}", "differs")):
            text = text.replace(many, one if self.pixels == 1 else many[1:-1])
        return Defect(mode, text, advice, self.box, self.pixels, cause, cue)


def pixel_count(pixels: int) -> str:
    return f"{pixels} pixel{'s' * (pixels != 1)}"


def in_words(shift: Offset) -> str:
    x, y = shift
    across = [f"{pixel_count(abs(x))} to the {'right' if x > 0 else 'left'}"] if x else []
    down = [f"{pixel_count(abs(y))} {'lower' if y > 0 else 'higher'}"] if y else []
    return " and ".join(across + down)
