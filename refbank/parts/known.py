"""All that the bank knows beside its scenes' own frames."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from refbank.files.npy import packed_arrays, unpacked_arrays
from refbank.imaging.arrays import distinct
from refbank.imaging.pixels import Picture, count
from refbank.parts.part import UNSEEN, Kind, Part, clashes, merged

SAME_CYCLE = 0.3  # of a phase's pixels differ, at most, from the nearest other phase of its cycle


@dataclass(frozen=True, eq=False)
class Pose:
    """A picture of a scene that its reference lacks: a random branch, or a frame between sparse ones."""

    source: Part | Callable[[], Part]  # a bank's are decoded only when their scene plays
    scene: str
    variant: str
    start: float  # when it shows, in the reference's time
    end: float
    is_outline: bool = False  # it is the pose that shows then, with more of it known

    @cached_property
    def part(self) -> Part:
        return self.source if isinstance(self.source, Part) else self.source()


@dataclass(frozen=True)
class ColourTable:
    """A conversion of the whole picture: each colour of the references, and how it arrives."""

    pairs: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Pace:
    """A steady one serves every scene. Any other is one scene's, and is told dump by dump."""

    rate: float = 1  # the reference's frames in one of the run's
    scene: str | None = None
    points: tuple[tuple[int, float], ...] = ()  # frames since the scene's first dump, and the time then


@dataclass(frozen=True)
class Interlude:
    """Pictures outside the scenes that a person has seen, by their digests. They prove nothing."""

    keys: tuple[str, ...]


Fact = Part | Pose | ColourTable | Pace | Interlude


@dataclass(frozen=True, eq=False)
class Known:
    scenery: tuple[Part, ...] = ()
    accepted: tuple[Pose | ColourTable | Pace | Interlude, ...] = ()

    def all(self, kind: Kind, name: str = "", stage: int | None = None) -> list[Part]:
        return [part for part in self.scenery if (part.kind, part.name, part.stage) == (kind, name, stage)]

    def poses(self, scene: str, variant: str) -> list[Pose]:
        return [p for p in self.accepted if isinstance(p, Pose) and (p.scene, p.variant) == (scene, variant)]

    @property
    def tables(self) -> list[ColourTable]:
        return [fact for fact in self.accepted if isinstance(fact, ColourTable)]

    def paces(self, scene: str) -> list[Pace]:
        return [fact for fact in self.accepted if isinstance(fact, Pace) and fact.scene in (None, scene)]

    @cached_property
    def interludes(self) -> frozenset[str]:
        return frozenset(key for fact in self.accepted if isinstance(fact, Interlude) for key in fact.keys)

    @cached_property
    def colours(self) -> Picture:
        return distinct(np.concatenate([np.zeros(1, np.uint32), *(part.colours for part in self.scenery)]))

    def is_alike(self, other: "Known", scenes: Collection[str]) -> bool:
        """Whether the two draw and time these scenes in the same way."""

        def facts(known: Known) -> list[Fact]:
            own = (fact for fact in known.accepted if getattr(fact, "scene", None) in (None, *scenes))
            return [*known.scenery, *(fact for fact in own if not isinstance(fact, Interlude))]

        return facts(self) == facts(other)

    def plus(self, *facts: Fact) -> Self:
        if not facts:
            return self
        scenery, accepted = list(self.scenery), list(self.accepted)
        for fact in facts:
            if isinstance(fact, Part):
                _add(scenery, fact)
            elif isinstance(fact, Interlude):
                keys = [key for own in accepted if isinstance(own, Interlude) for key in own.keys]
                accepted = [own for own in accepted if not isinstance(own, Interlude)]
                accepted.append(Interlude(tuple(dict.fromkeys((*keys, *fact.keys)))))
            elif isinstance(fact, Pose) or fact not in accepted:
                accepted.append(fact)
        return replace(self, scenery=tuple(scenery), accepted=tuple(accepted))

    def packed_scenery(self) -> bytes:
        listing = [[p.kind, p.name, p.x, p.y, p.stage, p.cycle, p.turn] for p in self.scenery]
        arrays = {f"pixels{n}": part.pixels for n, part in enumerate(self.scenery)}
        covers = {f"cover{n}": part.cover for n, part in enumerate(self.scenery)}
        return packed_arrays({"listing": np.array(json.dumps(listing)), **arrays, **covers})


def unpacked_scenery(data: bytes) -> tuple[Part, ...]:
    stored = unpacked_arrays(data)
    return tuple(
        Part(kind, name, x, y, stored[f"pixels{n}"], stored[f"cover{n}"], *rest)
        for n, (kind, name, x, y, *rest) in enumerate(json.loads(str(stored["listing"])))
    )


def _add(scenery: list[Part], part: Part) -> None:
    """Another sighting of a known part adds to that part."""
    siblings = [other for other in scenery if other.is_sibling(part)]
    gaps = [clashes(other, part) for other in siblings]
    same = [other for other, gap in zip(siblings, gaps, strict=True) if not gap]
    if same:
        known = max(same, key=lambda other: count((other.pixels == part.pixels) & (other.cover != UNSEEN)))
        scenery[scenery.index(known)] = merged(known, part)
        if part.kind == "backdrop" and _would_be_lost(known, part, same):
            scenery.append(known)
    else:
        scenery.append(part)
    if part.kind == "phase":  # its cycle is that of its playing, and of all that it is like
        pairs = zip(siblings, gaps, strict=True)
        others = {other.cycle for other, gap in pairs if gap <= SAME_CYCLE * max(other.area, part.area)}
        others.discard(part.cycle)
        scenery[:] = [
            replace(own, cycle=part.cycle) if own.is_sibling(part) and own.cycle in others else own
            for own in scenery
        ]


def _would_be_lost(known: Part, part: Part, alike: list[Part]) -> bool:
    """Of two guesses at a pixel one is an actor's or a prop's. Both stay, or runs would undo each other."""
    displaced = known.doubtful & part.doubtful & (known.pixels != part.pixels)
    for other in alike:
        displaced &= other is known or (other.cover == UNSEEN) | (other.pixels != known.pixels)
    return bool(displaced.any())
