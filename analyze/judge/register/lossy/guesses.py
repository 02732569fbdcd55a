"""The picture, of known parts, that a noisy dump is nearest to. It only serves the later searches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import islice

import cv2
import numpy as np

from analyze.judge.reference import Reference
from analyze.judge.register.lossy.afloat import afloat
from analyze.judge.register.lossy.canvas import Canvas, Finder
from analyze.judge.register.lossy.path import MOST_LIMIT, REACH, bgr
from refbank.imaging.pixels import Box, Bytes, Offset, Picture, Sprite, count, grown, to_grey
from refbank.parts.floating import skies_of
from refbank.parts.known import Known
from refbank.parts.part import CLEAR, Part, merged

POSES_TRIED = 8  # of those that the probes put first
LOOKS_TRIED = 12  # frames of the best of them, which differ in what cycles behind


@dataclass(frozen=True, eq=False)
class Stagecraft:
    """What stays through a playing."""

    picture: Sprite
    at: Offset | None  # of the stage; None for a bare backdrop
    cycles: Sequence[dict[Sprite, Part]] = ()  # each phase as it is likeliest to show
    front: Sequence[Sprite] = ()
    _passed: dict[Sprite, Bytes] = field(default_factory=dict)

    def phases(self, canvas: Canvas) -> Iterator[Sprite]:
        for cycle in self.cycles:
            if (box := canvas.around(cycle)).width * box.height:
                yield min(cycle, key=lambda phase: canvas.distance(self._with(phase, canvas, box), box))

    def settled_phases(self, canvas: Canvas, at: Offset) -> Iterator[Sprite]:
        parts = {sprite: part for cycle in self.cycles for sprite, part in cycle.items()}
        return (canvas.settled(parts[phase], at, [self.picture]) for phase in self.phases(canvas))

    def _with(self, phase: Sprite, canvas: Canvas, box: Box) -> Bytes:
        if phase not in self._passed:
            self._passed[phase] = canvas.path.passed(canvas.painted([self.picture, phase, *self.front], box))
        return self._passed[phase]


class Guesser:
    def __init__(self, reference: Reference, known: Known) -> None:
        self._reference, self._known = reference, known

    def scenery(self, canvas: Canvas, with_floating: bool = True) -> Stagecraft:
        reference = self._reference
        if not reference.has_parts:
            return Stagecraft(Sprite.whole(reference.layers.plate), reference.record.offset)
        usual = reference.scenery[0]
        if not reference.has_stage:
            cycles = [_cycle(cycle.parts, usual.at) for cycle in usual.cycles]
            return Stagecraft(Sprite.whole(usual.picture), usual.at, cycles)
        behind, core = [self._backdrop(canvas)], self._parts("stage", "")[0]
        at = self._place(canvas, core, whole := _filled(behind[0]))
        stage = [] if at is None else [core.sprite.moved(at)]
        for sky in skies_of(reference.bank.profile, reference.shape) if with_floating else ():
            behind += afloat(canvas, sky, self._parts("floating", sky.name), [whole, *behind[1:]], stage)
        if at is None:
            return Stagecraft(_flattened(canvas, behind), None)
        behind.append(canvas.settled(core, at, behind))
        zones = reference.terms.zones
        for zone in (zone for zone in zones if zone.kind == "prop"):
            behind += _best(canvas, self._parts("prop", zone.name), at, behind)
        behind = [_flattened(canvas, behind)]
        phases = (self._parts("phase", zone.name) for zone in zones if zone.kind == "phase")
        cycles = [_cycle(parts, at) for parts in phases if parts]
        behind += Stagecraft(behind[0], at, cycles).phases(canvas)
        fronts = [part for zone in zones if zone.kind == "front" for part in self._parts("front", zone.name)]
        front = [own for own in _best(canvas, fronts, at, behind) if canvas.gain(own, behind) > 0]
        return Stagecraft(behind[0], at, cycles, front)

    def picture(self, canvas: Canvas, scenery: Stagecraft) -> Picture:
        behind = [scenery.picture, *scenery.phases(canvas)]
        if (at := scenery.at) is None:
            return canvas.painted(behind)
        reference, behind = self._reference, [Sprite.whole(canvas.painted(behind))]

        def gain(sprite: Sprite) -> float:
            return canvas.gain(sprite, behind, scenery.front)

        likely = self._likely_poses(canvas, behind[0].pixels, reference.shift(at))
        likely.sort(key=lambda pose: -gain(reference.sprite(pose).moved(reference.shift(at))))
        cues = [np.flatnonzero(reference.cues.poses == pose).tolist() for pose in likely[:2]]
        looks = [list({reference.look(cue): cue for cue in own}.values()) for own in cues]
        tried = [cue for own in looks for cue in own[: 1 if reference.has_parts else LOOKS_TRIED]]
        parts = (form or reference.pose(cue) for cue in tried for form in islice(reference.forms(cue), 2))
        pose = max(parts, key=lambda part: gain(canvas.settled(part, at, behind)))
        # A large actor may have been taken for a phase.
        covered = grown(pose.sprite.moved(at).mask_in(canvas.seen.shape), REACH)
        behind = [scenery.picture, *scenery.settled_phases(replace(canvas, seen=canvas.seen & ~covered), at)]
        return canvas.painted([*behind, canvas.settled(pose, at, behind), *scenery.front])

    def _likely_poses(self, canvas: Canvas, behind: Picture, shift: Offset) -> list[int]:
        probes = self._reference.probes
        found, inside = probes.of(to_grey(canvas.found), shift)
        scenery, seen = probes.of(to_grey(behind), shift)[0], probes.of(canvas.seen, shift)[0] & inside
        drawn = (probes.drawn.T & seen).view(np.uint8)
        own = cv2.absdiff(self._greys, np.broadcast_to(found, drawn.shape).copy()) * drawn
        hidden = cv2.absdiff(scenery, found).ravel() * drawn
        costs = own.sum(axis=1, dtype=np.int32) - hidden.sum(axis=1, dtype=np.int32)
        return list(np.argsort(costs, kind="stable")[:POSES_TRIED].tolist())

    @cached_property
    def _greys(self) -> Bytes:
        return to_grey(self._reference.probes.colours.T)

    def _parts(self, kind: str, name: str) -> list[Part]:
        stage = None if kind == "floating" else self._reference.record.stage
        return [part for part in self._all if (part.kind, part.name, part.stage) == (kind, name, stage)]

    @cached_property
    def _all(self) -> tuple[Part, ...]:
        unsettled = (part for part in self._reference.scenery[1] if part.kind != "backdrop")
        return self._known.plus(*unsettled, *self._reference.uncovered).scenery

    def _backdrop(self, canvas: Canvas) -> Sprite:
        def error(part: Part) -> float:
            ours, theirs = (cv2.pyrDown(cv2.pyrDown(bgr(own))) for own in (canvas.found, part.pixels))
            compared = (part.own & canvas.seen)[::4, ::4]
            return float(cv2.absdiff(ours, theirs)[compared].clip(max=MOST_LIMIT).sum()) / (
                count(compared) + 1
            )

        known = [
            self._reference.scenery[0].backdrop,
            *(part for part in self._all if part.kind == "backdrop"),
        ]
        known = [part for part in known if part.cover.shape == canvas.found.shape]
        best = min(known, key=error)
        whole = reduce(merged, (part for part in known if part.is_like(best)), best)
        return replace(whole.sprite, mask=whole.cover > CLEAR)

    def _place(self, canvas: Canvas, core: Part, backdrop: Sprite) -> Offset | None:
        gain, sprite = Finder(canvas, backdrop.pixels, backdrop.mask, backdrop.box).best(core.sprite)
        sprite = canvas.nudged(sprite, [backdrop])
        is_there = gain > 0 and 2 * sprite.clipped(canvas.seen.shape).area >= core.area
        return (sprite.x - core.x, sprite.y - core.y) if is_there else None


def _filled(backdrop: Sprite) -> Sprite:
    """It is unknown where a stage or a prop always stood. Each row's usual colour stands in."""
    rows = np.sort(np.where(backdrop.mask, backdrop.pixels, np.uint32(0xFFFFFF)), axis=1)
    usual = np.take_along_axis(rows, backdrop.mask.sum(axis=1, keepdims=True) // 2, axis=1)
    return Sprite.whole(np.where(backdrop.mask, backdrop.pixels, usual))


def _best(canvas: Canvas, parts: Sequence[Part], at: Offset, behind: list[Sprite]) -> list[Sprite]:
    sprites = [canvas.settled(part, at, behind) for part in parts]
    box = canvas.around(sprites)
    return sorted(sprites, key=lambda own: canvas.error([*behind, own], box))[:1]


def _cycle(phases: Sequence[Part], at: Offset) -> dict[Sprite, Part]:
    """What one phase is in doubt of, it has if another has."""
    sprites = {}
    for part in phases:
        of_any = np.any([other.own for other in phases if other.cycle == part.cycle], axis=0)
        sprites[replace(part.sprite, mask=part.own | part.edge | (part.doubtful & of_any)).moved(at)] = part
    return sprites


def _flattened(canvas: Canvas, layers: Sequence[Sprite]) -> Sprite:
    mask = np.zeros_like(canvas.seen)
    for layer in layers:
        layer.mark(mask)
    return Sprite(0, 0, canvas.painted(layers), mask)
