"""What semantic-labels.json holds, and how it is read."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from pydantic import TypeAdapter

from refbank.bank.reader import Bank
from refbank.imaging.pixels import Box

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
    """Consecutive frames of a capture, with one pose and the same labels."""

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
class CaptureLabels:
    scene: str
    variant: str
    stretches: tuple[Stretch, ...]

    def at(self, frame_number: int) -> Stretch | None:
        after = bisect_right(self.stretches, frame_number, key=lambda stretch: stretch.first)
        return self.stretches[after - 1] if after and frame_number <= self.stretches[after - 1].last else None


@cache
def _adapter() -> TypeAdapter[CaptureLabels]:
    return TypeAdapter(CaptureLabels)


def packed_labels(
    captures: Iterable[CaptureLabels], clusters: Sequence[object], corrections_stamp: str
) -> bytes:
    """Plain JSON, but with each capture on a line of its own: a run parses only those that it shows."""
    head = {"format_version": FORMAT_VERSION, "corrections": corrections_stamp}
    lines = b",\n".join(_adapter().dump_json(capture, exclude_defaults=True) for capture in captures)
    listed = ",\n".join(json.dumps(cluster) for cluster in clusters)
    return b'%s, "takes": [\n%s\n], "clusters": [\n%s\n]}\n' % (
        json.dumps(head)[:-1].encode(),
        lines,
        listed.encode(),
    )


class Labels:
    """A bank's labels. A bank without the document has none."""

    def __init__(self, bank: Bank) -> None:
        head, *self._lines = (bank.document(LABELS) or b"").split(b"\n")[: len(bank.captures) + 1]
        self.corrections_stamp: str | None = json.loads(head + b"]}")["corrections"] if head else None
        self._numbers = {
            (capture.scene, capture.variant): number for number, capture in enumerate(bank.captures)
        }
        self.capture = lru_cache(32)(self._capture)

    def __iter__(self) -> Iterator[CaptureLabels]:
        return map(self._capture, range(len(self._lines)))

    def at(self, scene: str, variant: str, frame_number: int) -> Stretch | None:
        capture = self._numbers.get((scene, variant))
        return self.capture(capture).at(frame_number) if capture is not None and self._lines else None

    def _capture(self, capture: int) -> CaptureLabels:
        return _adapter().validate_json(self._lines[capture].removesuffix(b","))


@lru_cache(2)
def labels_of(bank: Bank) -> Labels:
    return Labels(bank)
