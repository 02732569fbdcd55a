"""What semantic-labels.json holds, and how it is read. docs/labels.md describes the format."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from pydantic import TypeAdapter

from refbank.bank.reader import Bank
from refbank.pixels import Box

LABELS = "semantic-labels.json"
FORMAT_VERSION = 1

Source = Literal["correction", "frame-meta", "twin", "pixels", "name", "caption", "neighbour", "zero-shot"]


@dataclass(frozen=True)
class Label:
    value: str
    source: Source
    confidence: float
    model: str | None = None  # that wrote the words


@dataclass(frozen=True)
class Sighting:
    """That an actor or an object is in a frame, or that it is not."""

    name: str
    present: bool
    source: Source
    confidence: float
    box: Box | None = None  # in the reference's pixels
    scenery: bool = False  # part of the stage, which a correct run may show otherwise


@dataclass(frozen=True)
class Stretch:
    """Consecutive frames of a take, with one pose and the same labels."""

    first: int  # frame numbers
    last: int
    screen_type: Label
    sprite_density: Label
    family: Label
    pose: int | None = None  # in the whole bank; None in the title prefix
    cluster: int | None = None
    actors: tuple[Sighting, ...] = ()
    objects: tuple[Sighting, ...] = ()
    action: Label | None = None
    caption: Label | None = None


@dataclass(frozen=True)
class TakeLabels:
    scene: str
    variant: str
    stretches: tuple[Stretch, ...]

    def at(self, frame_number: int) -> Stretch | None:
        after = bisect_right(self.stretches, frame_number, key=lambda stretch: stretch.first)
        return self.stretches[after - 1] if after and frame_number <= self.stretches[after - 1].last else None


@cache
def _adapter() -> TypeAdapter[TakeLabels]:
    return TypeAdapter(TakeLabels)


def packed_labels(takes: Iterable[TakeLabels], clusters: Sequence[object], corrections_stamp: str) -> bytes:
    """Plain JSON, but with each take on a line of its own, so that a run parses only the takes it shows."""
    head = {"format_version": FORMAT_VERSION, "corrections": corrections_stamp}
    lines = b",\n".join(_adapter().dump_json(take, exclude_defaults=True) for take in takes)
    listed = ",\n".join(json.dumps(cluster) for cluster in clusters)
    return b'%s, "takes": [\n%s\n], "clusters": [\n%s\n]}\n' % (
        json.dumps(head)[:-1].encode(),
        lines,
        listed.encode(),
    )


class Labels:
    """A bank's labels. A bank without the document has none."""

    def __init__(self, bank: Bank) -> None:
        head, *self._lines = (bank.document(LABELS) or b"").split(b"\n")[: len(bank.takes) + 1]
        self.corrections_stamp: str | None = json.loads(head + b"]}")["corrections"] if head else None
        self._numbers = {(take.scene, take.variant): number for number, take in enumerate(bank.takes)}
        self.take = lru_cache(32)(self._take)

    def __iter__(self) -> Iterator[TakeLabels]:
        return map(self._take, range(len(self._lines)))

    def at(self, scene: str, variant: str, frame_number: int) -> Stretch | None:
        take = self._numbers.get((scene, variant))
        return self.take(take).at(frame_number) if take is not None and self._lines else None

    def _take(self, take: int) -> TakeLabels:
        return _adapter().validate_json(self._lines[take].removesuffix(b","))


@lru_cache(2)
def labels_of(bank: Bank) -> Labels:
    return Labels(bank)
