"""Which pictures a run's page gets: each dump, its matches and its difference, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from analyze.model import Analysis, Difference, FrameResult, Layer, Match, RunPictures, Shading, Wrong
from analyze.reports.atlas import CLEAR, SHEET_COLUMNS, SHEET_TILES, TILE, Atlas
from analyze.reports.folder import remove_assets
from refbank.pixels import Sprite, count

MATCHES = ("reference_match", "best_expected_match", "best_global_match")
OUTSIDE_SCENE = ("lead_in", "tail")


@dataclass(frozen=True)
class Mark:
    """The wrong pixels of one kind, or the unchecked ones."""

    kind: str
    picture: int
    pixels: int


@dataclass(frozen=True)
class Shown:
    """The numbers of one dump's pictures in the atlas."""

    dump: int
    matches: list[list[int] | None]  # the layers of each of MATCHES
    marks: list[Mark]
    unchecked: Mark | None = None


class Gallery:
    def __init__(self, analysis: Analysis, pictures: RunPictures, out: Path) -> None:
        self.shown: list[Shown | None] = [None] * len(analysis.frames)
        self.thinned = False
        self.atlas = Atlas(out)
        self._frames, self._pictures = analysis.frames, pictures
        self._dumps: dict[str, int] = {}
        self._layers: dict[str, int] = {}
        self._shades: dict[tuple[str, int, int], Mark | None] = {}

    def add(self, index: int) -> None:
        key, frame = self._pictures.key(index), self._frames[index]
        if key not in self._dumps:
            if (dump := self._pictures.dump(index)) is None:
                return
            self._dumps[key] = self.atlas.add_whole(dump, "dumps")
        matches: list[Match | None] = [getattr(frame, name) for name in MATCHES]
        layers = {match: self._match(index, match) for match in dict.fromkeys(matches) if match}
        marks = self._marks(self._pictures.difference(index))
        number = self._dumps[key]
        self.shown[index] = Shown(
            number,
            [layers[match] if match else None for match in matches],
            marks,
            self._unchecked(index, number),
        )

    def page_data(self) -> dict[str, Any]:
        return {
            "tile": TILE,
            "sheet_columns": SHEET_COLUMNS,
            "sheet_tiles": SHEET_TILES,
            "sheets": self.atlas.sheets,
            "pictures": self.atlas.pictures,
            "shown": self.shown,
            "thinned": self.thinned,
        }

    def _match(self, index: int, match: Match) -> list[int]:
        return [
            self._layer(layer) for layer in self._pictures.reference(index, match) if layer.sprite.mask.size
        ]

    def _layer(self, layer: Layer) -> int:
        if layer.key not in self._layers:
            sprite = layer.sprite
            whole = (sprite.x, sprite.y) == (0, 0) and sprite.mask.all()
            number = (
                self.atlas.add_whole(sprite.pixels, "references") if whole else self.atlas.add_sprite(sprite)
            )
            self._layers[layer.key] = number
        return self._layers[layer.key]

    def _marks(self, difference: Difference | None) -> list[Mark]:
        if difference is None:
            return []
        marks = []
        for kind in (Wrong.MISSING, Wrong.EXTRA, Wrong.CHANGED):
            mask = difference.kinds == kind.value
            if pixels := count(mask):
                stencil = Sprite(difference.box.x, difference.box.y, np.zeros(mask.shape, np.uint32), mask)
                marks.append(Mark(kind.name.lower(), self.atlas.add_sprite(stencil), pixels))
        return marks

    def _unchecked(self, index: int, dump: int) -> Mark | None:
        layer = self._pictures.unchecked(index) if isinstance(self._pictures, Shading) else None
        if layer is None:
            return None
        tiled = self.atlas.pictures[dump]
        key = layer.key, tiled.height, tiled.width
        if key not in self._shades:
            self._shades[key] = self._shade(layer.sprite, (tiled.height, tiled.width))
        return self._shades[key]

    def _shade(self, sprite: Sprite, shape: tuple[int, int]) -> Mark | None:
        """Stored whole, so that a backdrop around a moving actor costs only the tiles that change."""
        stencil = Sprite(sprite.x, sprite.y, np.zeros(sprite.mask.shape, np.uint32), sprite.mask)
        picture = stencil.over(np.full(shape, CLEAR))
        if not (pixels := count(picture != CLEAR)):
            return None
        # Boxes, backdrops and whole pictures take turns, so each size has a series of its own.
        series = f"unchecked {4 * pixels // picture.size}"
        return Mark("unchecked", self.atlas.add_whole(picture, series), pixels)


def write_gallery(
    analysis: Analysis, pictures: RunPictures, out: Path, opening: int, budget: float
) -> Gallery:
    """Keep every dump if that fits in `budget` bytes, else an even sample that includes the opening one."""
    chosen = [index for index, frame in enumerate(analysis.frames) if frame.state != "unreadable"]
    thinned = False
    while True:
        gallery, done = Gallery(analysis, pictures, out), 0
        gallery.thinned = thinned
        while done < len(chosen) and gallery.atlas.size <= budget:
            gallery.add(chosen[done])
            done += 1
        gallery.atlas.flush()
        if gallery.atlas.size <= budget or len(chosen) <= 1:
            return gallery
        remove_assets(out)
        # A fifth fewer than seemed to fit, so that another attempt is seldom needed.
        fitting = int(0.8 * done * budget / gallery.atlas.size)
        chosen, thinned = _sample(analysis.frames, opening, max(fitting, 1)), True


def _sample(frames: Sequence[FrameResult], opening: int, most: int) -> list[int]:
    scene = [
        index
        for index, frame in enumerate(frames)
        if index == opening or frame.state not in (*OUTSIDE_SCENE, "unreadable")
    ]
    step = ceil(len(scene) / most)
    return scene[scene.index(opening) % step :: step]
