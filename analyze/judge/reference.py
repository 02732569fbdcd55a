"""One capture of a scene, as the judge needs it: what shows when, and the parts to draw it from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from refbank.bank.probes import Probes, probes_of
from refbank.bank.reader import Bank
from refbank.bank.records import FrameRecord
from refbank.imaging.arrays import distinct
from refbank.imaging.pixels import (
    Mask,
    Offset,
    Palette,
    Picture,
    Sprite,
    bounds,
    cropped,
    filled,
    grown,
    light_of,
    shifted,
)
from refbank.parts.floating import Sky, floating_pixels, skies_of
from refbank.parts.frames import Frames
from refbank.parts.gathering import has_parts, own_scenery, with_cycle_alone
from refbank.parts.known import Known
from refbank.parts.part import CLEAR, EITHER, OWN, UNTOLD, Part
from refbank.parts.scenery import Scenery
from refbank.parts.sights import Sight
from refbank.profile.model import Allowance
from refbank.profile.regions import LIT_PIXELS, watery
from refbank.runtime.memory import kept_in

ACTOR_AREA = 10  # pixels; a smaller foreground is no actor
SCENERY_ALLOWANCES: frozenset[Allowance] = frozenset(("backdrop", "stage-offset", "props"))
STANDING_REACH = 8  # pixels from what moves of an actor, within which the rest of him may stand
POSE_BYTES = 32 * 2**20  # of drawn poses are kept, for each reference
Times = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Cues:
    """A cue is a frame of the reference or an accepted pose. They are in order of time."""

    times: Times
    starts: Times  # from when, and until when, its pose may show
    ends: Times
    poses: NDArray[np.intp]  # the capture's own, then the accepted ones
    frames: NDArray[np.intp]  # within the capture; for an accepted pose, the nearest


@lru_cache(2)
def reference_of(bank: Bank, known: Known, capture: int, allowed: frozenset[Allowance]) -> "Reference":
    return Reference(bank, known, capture, allowed)


class Reference:
    def __init__(self, bank: Bank, known: Known, capture: int, allowed: frozenset[Allowance]) -> None:
        self.bank, self.capture, self.frames = bank, capture, Frames(bank, capture)
        self.record, self.layers = self.frames.record, self.frames.layers
        self.scene, self.shape = self.record.scene, self.layers.plate.shape
        profile, self.terms = bank.profile, self.frames.terms
        is_layered = has_parts(self.frames) and bool(allowed & SCENERY_ALLOWANCES or not profile.water.empty)
        self.has_stage = is_layered and bool(self.layers.stage.any())
        # What cycles by itself, in a game without a stage, is a difference of pace.
        self.has_parts = is_layered or ("pace" in allowed and self.frames.cycles)
        if self.has_parts and not is_layered:
            known, self.terms = with_cycle_alone(self.frames, known)
        accepted = known.poses(self.scene, self.record.variant)
        self.accepted = [pose for pose in accepted if not pose.is_outline]
        self._outlines = [pose for pose in accepted if pose.is_outline]
        self._known, self._phases = known, dict[int, list[Part]]()
        self._poses: LRUCache[tuple[int, int], Part] = LRUCache(POSE_BYTES, _weight_of)
        self._wider: LRUCache[tuple[int, int], Part | None] = LRUCache(POSE_BYTES, _weight_of)

    @cached_property
    def hidden(self) -> Mask | None:
        """What it does not show of its screen, if there is any."""
        return None if self.layers.known.all() else ~self.layers.known

    @cached_property
    def has_durations(self) -> bool:
        return not self.record.sparse and all(frame.meta and frame.meta.duration_ms for frame in self._played)

    @cached_property
    def cues(self) -> Cues:
        times = np.array([frame.number for frame in self._played], float)
        if self.has_durations:
            lasting = [frame.meta.duration_ms or 0 for frame in self._played if frame.meta]
            times = np.cumsum([0, *lasting]) * self.bank.profile.frames_per_second / 1000
        else:
            times = np.append(times, times[-1:] + 1)
        times, until = times[:-1], times[1:] - (not self.has_durations)
        frames = np.arange(self.record.prefix_length, self.record.frame_count)
        poses = np.array([frame.pose for frame in self._played], np.intp)
        holds = np.cumsum(np.diff(poses, prepend=-1) != 0)
        first, last = np.searchsorted(holds, holds), np.searchsorted(holds, holds, "right") - 1
        # Between sparse frames, either picture may have been held.
        starts = np.append(times[:1], times[:-1] + 1)[first] if self.record.sparse else times[first]
        more = np.array([((p.start + p.end) / 2, p.start, p.end) for p in self.accepted]).reshape(-1, 3).T
        nearest = frames[np.searchsorted(times, more[0], "right").clip(1) - 1] if len(times) else frames
        columns = (
            (times, more[0]),
            (starts, more[1]),
            (until[last], more[2]),
            (poses, self.record.pose_count + np.arange(len(self.accepted))),
            (frames, nearest),
        )
        order = np.argsort(np.concatenate(columns[0]), kind="stable")
        ordered: list[NDArray[Any]] = [np.concatenate(column)[order] for column in columns]
        return Cues(*ordered)

    @cached_property
    def own_cues(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.cues.poses < self.record.pose_count)

    @cached_property
    def span(self) -> tuple[float, float]:
        """When the scene starts and ends."""
        return float(self.cues.times[self.own_cues[0]]), float(self.cues.ends[self.own_cues[-1]])

    @cached_property
    def gap(self) -> float:
        """The usual time from one frame to the next."""
        return float(np.median(np.diff(self.cues.times[self.own_cues]))) if len(self.own_cues) > 1 else 1

    @cached_property
    def areas(self) -> NDArray[np.intp]:
        own = self.bank.poses["area"][self.record.first_pose :][: self.record.pose_count]
        return np.array([*own, *(pose.part.area for pose in self.accepted)], np.intp)

    @cached_property
    def telling(self) -> Mask:
        """For each pose, whether it says anything of its scene. An empty stage and a black screen don't."""
        if self.has_stage:
            return self.areas >= ACTOR_AREA
        telling = np.ones(len(self.areas), bool)
        dark = {frame.pose: n for n, frame in enumerate(self.frames.records) if frame.metrics.dark_ratio == 1}
        for pose, frame in dark.items():
            telling[pose] &= pose < 0 or np.count_nonzero(self.frames.picture(frame)) >= LIT_PIXELS
        return telling | ~telling.any()

    @cached_property
    def probes(self) -> Probes:
        if self.accepted:
            return probes_of(self.sprite, range(len(self.areas)), self.shape)
        return self.bank.probes(self.capture)

    @cached_property
    def lights(self) -> NDArray[np.float32]:
        """Of its own poses on its plate, at the probes."""
        probes, own = self.probes, np.s_[:, : self.record.pose_count]
        plate = probes.of(self.layers.plate, (0, 0))[0][:, None].repeat(self.record.pose_count, axis=1)
        return light_of(Sprite(0, 0, probes.colours[own], probes.drawn[own]).over(plate).T)

    @cached_property
    def scenery(self) -> tuple[Scenery, list[Part]]:
        return own_scenery(self.frames, self._known, self.terms)

    @cached_property
    def far(self) -> Palette:
        """The colours of its backdrop."""
        backdrop = self.scenery[0].backdrop
        return Palette(distinct(backdrop.pixels[backdrop.own]).tolist())

    @cached_property
    def afloat(self) -> list[tuple[Sky, Mask]]:
        """All of its plate that may float."""
        skies = skies_of(self.bank.profile, self.shape)
        return [(sky, floating_pixels(self.layers.plate, sky)) for sky in skies]

    @cached_property
    def uncovered(self) -> list[Part]:
        """The backdrop with all that some frame shows of it, as beside an actor who stands for long."""
        backdrop, water = self.scenery[0].backdrop, self.bank.profile.water
        if backdrop.own.all():
            return []
        picture = self.layers.plate.copy()
        shown = water.holds(picture) & self.layers.known
        for sprite in map(self.sprite, range(self.record.pose_count)):
            sprite = replace(sprite, mask=sprite.mask & water.holds(sprite.pixels))
            sprite.paint(picture)
            sprite.mark(shown)
        if not (shown := shown & ~backdrop.own).any():
            return []
        cover = np.where(shown, UNTOLD, backdrop.own * OWN).astype(np.uint8)
        return [replace(backdrop, pixels=np.where(shown, picture, backdrop.pixels), cover=cover)]

    @cached_property
    def action(self) -> Mask:
        """Where any of its poses is."""
        action = np.zeros(self.shape, bool)
        for sprite in map(self.sprite, range(self.record.pose_count)):
            sprite.mark(action)
        return action

    @cached_property
    def changing(self) -> Mask:
        """Where its poses differ, accepted ones too."""
        changing, first = np.zeros(self.shape, bool), self.sprite(0).over(self.layers.plate)
        for sprite in map(self.sprite, range(len(self.areas))):
            changing |= sprite.over(self.layers.plate) != first
        return changing

    @cached_property
    def changeable(self) -> Mask:
        """Where it shows what another run may lack: its backdrop, a prop, or one phase of a cycle."""
        scenery = self.scenery[0]
        open_ = scenery.picture == scenery.behind
        for part in (part for cycle in scenery.cycles for part in cycle.parts):
            part.sprite.moved(scenery.at).mark(open_, False)
        for part in scenery.props.values():
            part.sprite.moved(scenery.at).mark(open_)
        return np.asarray(open_ | self.layers.ambient)

    def shift(self, at: Offset) -> Offset:
        """From the reference's screen to one that has the stage at that place."""
        return at[0] - self.record.offset[0], at[1] - self.record.offset[1]

    def frame(self, cue: int) -> FrameRecord:
        return self.frames.records[int(self.cues.frames[cue])]

    def cue_at(self, time: float) -> int:
        """The reference's own frame that shows then or, between sparse ones, the nearest."""
        times = self.cues.times[self.own_cues]
        early = self.gap / 2 if self.record.sparse else 0
        return int(self.own_cues[max(int(np.searchsorted(times, time + early, "right")) - 1, 0)])

    def sprite(self, pose: int) -> Sprite:
        """Roughly: it lacks what an actor has in common with the waves. On the reference's screen."""
        if pose < self.record.pose_count:
            return self.bank.sprite(self.record.first_pose + pose)
        return self.accepted[pose - self.record.pose_count].part.sprite.moved(self.record.offset)

    def look(self, cue: int) -> tuple[int, int]:
        """Equal for cues with the same picture."""
        pose = int(self.cues.poses[cue])
        return pose, self.frames.rest(int(self.cues.frames[cue])) if pose < self.record.pose_count else 0

    def pose(self, cue: int) -> Part:
        """All in which the cue's picture differs from its scenery, with the stage at position 0 0."""
        if (extra := int(self.cues.poses[cue]) - self.record.pose_count) >= 0:
            return self.accepted[extra].part
        return kept_in(self._poses, lambda _: self._pose_of(int(self.cues.frames[cue])), self.look(cue))

    def forms(self, cue: int) -> Iterator[Part | None]:
        """None for the cue's pose as it is, then its fuller forms, as other scenery has shown them."""
        yield None
        poses = self.cues.poses
        yield from (own.part for own in self._outlines if poses[self.cue_of(own.start)] == poses[cue])
        if self._outlines and (widened := kept_in(self._wider, lambda _: self._widened(cue), self.look(cue))):
            yield widened

    def _widened(self, cue: int) -> Part | None:
        """In doubt is also what other poses' outlines show to be an actor's, in this frame's colour."""
        pose, (x, y) = self.pose(cue), self.record.offset
        picture, more = self.frames.picture(int(self.cues.frames[cue])), np.zeros(self.shape, bool)
        for sprite in self._additions:
            more[sprite.box.slices] |= sprite.mask & (picture[sprite.box.slices] == sprite.pixels)
        replace(pose.sprite, mask=pose.cover > CLEAR).moved((x, y)).mark(more, False)
        if not (added := Sprite.cut(picture, more).moved((-x, -y))).area:
            return None
        wider = pose.within(pose.box.union(added.box))
        added = added.moved((-wider.x, -wider.y))
        cover = np.where(added.mask_in(wider.cover.shape), EITHER, wider.cover)
        return replace(wider, pixels=added.over(wider.pixels), cover=cover)

    @cached_property
    def _additions(self) -> list[Sprite]:
        """What each accepted outline has beyond its pose, on the reference's screen."""
        additions = []
        for outline in self._outlines:
            part, usual = outline.part, self.pose(self.cue_of(outline.start)).within(outline.part.box)
            additions.append(
                replace(part.sprite, mask=part.own & ~usual.own).moved(self.record.offset).clipped(self.shape)
            )
        return additions

    def cue_of(self, time: float) -> int:
        return int(np.searchsorted(self.cues.times, time).clip(max=len(self.cues.times) - 1))

    def cue_with(self, pose: int, near: int) -> int:
        cues = np.flatnonzero(self.cues.poses == pose)
        return int(cues[abs(cues - near).argmin()])

    def phases(self, cue: int) -> list[Part]:
        """Those that the reference has at that frame."""
        frame = int(self.cues.frames[cue])
        if (rest := self.frames.rest(frame)) not in self._phases:
            self._phases[rest] = [layer.part for layer in self.scenery[0].phases(self.sight(frame))]
        return self._phases[rest]

    def sight(self, frame: int) -> Sight:
        sprite, picture = self.frames.sprite(frame), self.frames.picture(frame)
        return Sight(lambda: picture, sprite)

    @property
    def _played(self) -> tuple[FrameRecord, ...]:
        return self.frames.records[self.record.prefix_length :]

    def _pose_of(self, frame: int) -> Part:
        picture, behind, seen = self.frames.picture(frame), self.layers.plate, self.layers.known
        if not self.has_parts:
            return pose_part(
                picture, seen if self.record.whole else (picture != behind) & seen, None, self.record.offset
            )
        scenery, behind = self.scenery[0], self.scenery[0].picture.copy()
        # A rough sprite may hide just what tells two phases apart, and an actor speaks against all alike.
        sight = Sight(lambda: picture, Sprite.whole(picture[:0, :0]))
        maybe = np.zeros_like(seen)  # a part's or the pose's, since the part is in doubt there
        for layer in (*scenery.phases(sight), *filter(None, [scenery.front])):
            layer.sprite.paint(behind)
            is_same = layer.part.doubtful & (layer.sprite.pixels == cropped(picture, layer.sprite.box))
            replace(layer.sprite, mask=is_same).mark(maybe)
        differing = (picture != behind) & seen
        box = bounds(differing).grown(STANDING_REACH + 1).clipped(self.shape)
        near = box.slices
        picture, differing, maybe = picture[near], differing[near], maybe[near]
        # Where the backdrop is in doubt, what has its colours may be it.
        unsure = differing & ~scenery.backdrop.own[near]
        if unsure.any():
            is_strange = ~np.isin(picture[unsure], distinct(picture[differing & ~unsure]))
            area = bounds(unsure).grown(2).slices
            is_water = watery(picture[area], self.bank.profile)[unsure[area]]
            unsure[unsure] = is_water | (is_strange & scenery.backdrop.doubtful[near][unsure])
        unsure |= differing & maybe
        own = differing & ~unsure
        standing = (self._standing[near] | (maybe & (picture != scenery.picture[near]))) & ~differing
        if standing.any():
            unsure |= standing & grown(own, STANDING_REACH)
        at = self.record.offset[0] - box.x, self.record.offset[1] - box.y
        return pose_part(picture, own, seen[near], at, unsure, self._colours)

    @cached_property
    def _colours(self) -> Picture:
        """Of its actors, as far as the probes tell."""
        probes = self.bank.probes(self.capture)
        return distinct(probes.colours[probes.drawn])

    @cached_property
    def _standing(self) -> Mask:
        """What only this capture's plate has may be left of an actor who stands for long."""
        plate, stage = self.layers.plate, self.bank.stage(self.record.stage or 0)
        by = self.record.offset[0] - int(stage.offset[0]), self.record.offset[1] - int(stage.offset[1])
        is_shared: Mask = shifted(stage.agreed, by) & (plate == shifted(stage.plate, by))
        scenery = self.scenery[0]
        is_shared &= scenery.backdrop.own | (scenery.picture != scenery.behind)
        return ~is_shared & ~self.layers.ambient & self.layers.known & ~watery(plate, self.bank.profile)


def _weight_of(part: Part | None) -> int:
    return min(8 * part.cover.size, POSE_BYTES) if part else 1


def pose_part(
    picture: Picture,
    own: Mask,
    seen: Mask | None,
    at: Offset,
    unsure: Mask | None = None,
    colours: Picture | None = None,
) -> Part:
    """With `seen`, its holes are in doubt, and a rim of one pixel where that has its colours or these."""
    box = bounds(own if unsure is None else own | unsure).grown(1)
    pixels, own = cropped(picture, box), cropped(own, box)
    cover = np.where(own, OWN, CLEAR).astype(np.uint8)
    if seen is not None:
        rim = grown(own, 1) & ~own
        rim[rim] = np.isin(
            pixels[rim], distinct(pixels[own] if colours is None else np.append(pixels[own], colours))
        )
        rim = (rim | filled(own)) & ~own & cropped(seen, box)
        cover[rim if unsure is None else rim | cropped(unsure, box)] = EITHER
    return Part("pose", "", box.x - at[0], box.y - at[1], pixels * (cover > CLEAR), cover)
