"""A run's dumps as views of one screen, each with its stage's place and the kind of screen that it is."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from analyze.judge.footage import Footage, Shot
from analyze.judge.options import Rules
from analyze.judge.reference import Reference
from analyze.judge.register.colours import Conversion, Pairs, fitted_curve, fitted_table, usual_conversions
from analyze.judge.register.foregrounds import Foregrounds
from analyze.judge.register.framing import Framing, find_framing, is_blended
from analyze.judge.register.landmarks import Landmarks
from analyze.judge.register.lossy import Lossy
from analyze.result import ScreenType
from refbank.bank.reader import Bank
from refbank.imaging.arrays import spread
from refbank.imaging.pixels import (
    Box,
    Mask,
    Offset,
    Picture,
    Sprite,
    centred,
    count,
    differs,
    light_of,
    region,
    shifted,
)
from refbank.parts.known import Known
from refbank.parts.zones import covered_by, zones_of
from refbank.profile.props import body_of, under_overlays
from refbank.profile.regions import has_backdrop, is_black_screen

BLANK: tuple[ScreenType, ...] = ("black", "title", "ocean")
STAGE_SHOWN = 0.5  # of its landmarks; actors and damage hide the rest, and another place has under 0.3
STAGE_SURE = 0.7  # at a place that an earlier dump had, so that no other need be sought
BARE = 0.002  # of the picture is solid, at most, in a backdrop without its stage
SAME_SCREEN = 0.9  # of what either has lit is the same in a picture of a known screen, whole or damaged
ALL_OF_A_SCREEN = 0.97  # likewise, in one that must not be taken for a scene
SAMPLE_DUMPS, SAMPLE_STEP = 6, 3  # and pixels; an odd step meets all cells of a dither pattern


class Registration:
    """Serves all references with the screen of the one that it was found by."""

    def __init__(
        self, footage: Footage, reference: Reference, known: Known, rules: Rules, exact: Framing | None = None
    ) -> None:
        """`exact` is the framing of dumps that are known to have the reference's very pixels."""
        self.footage, self.bank, self.profile = footage, reference.bank, reference.bank.profile
        self.framing, self.lossy = exact or find_framing(footage, reference), None
        self.loss = "" if exact else self._loss(reference, rules)  # how it has lost the exact pixels
        masks = [np.zeros(reference.shape, bool), *(own for _, own in rules.ignored_in(reference.shape))]
        ignored: Mask = np.asarray(np.any(masks, axis=0))
        if self.loss and "lossy" in rules.allowed and reference.record.pose_count:
            samples = self.samples or [shot for shot in footage.shots if self.is_game_size(shot)][:1]
            self.lossy = Lossy(footage, samples, reference, known, ignored)
            self.framing = self.lossy.framing
        elif self.loss:
            self.framing = replace(self.framing, fits=False)
        self.visible = region(self.framing.screen, [self.framing.window])
        self.lost = self.framing.lost(self.profile.screen is not None)
        self._ignored = ignored
        self._places: dict[tuple[Shot, int], Offset | None] = {}
        self._found_at: dict[int, list[Offset]] = {}  # by stage
        self._unlike: dict[tuple[int, Offset], Foregrounds] = {}
        self._off_zones: dict[tuple[int, Offset], Mask] = {}
        self._screens: dict[Shot, ScreenType] = {}
        self._stage = reference.record.stage if reference.has_stage else None
        self._has_backdrops = any(part.kind == "stage" for part in known.scenery)
        self.colours = Conversion(same=self.profile.same_colours, palette=known.colours)
        self.colours = self.colours if exact or self.loss else self._conversion(reference, known, rules)
        vars(self).pop("_known_screens", None)

    def view(self, shot: Shot) -> Picture:
        framing = self.framing
        is_in_place = shot.shape == framing.screen == framing.scaled_shape and not any(framing.screen_at)
        if is_in_place and not (self.lossy or self.colours.same):
            return self.footage.picture(shot)

        def make() -> Picture:
            view = self.lossy.view(shot) if self.lossy else self.framing.view(self.footage.picture(shot))
            self.footage.cache.spare(shot.key)
            return self.colours.unified(view)

        key = shot.key, framing, self.lossy and self.lossy.path, self.colours.aliases
        return self.footage.cache.get(key, make)

    def is_game_size(self, shot: Shot) -> bool:
        return shot.shape == self.framing.shape

    def place(self, shot: Shot, stage: int | None) -> Offset | None:
        """Of the stage, from its home position. None where it does not show."""
        if stage is None or shot.black or not self.is_game_size(shot):
            return None
        if (shot, stage) not in self._places:
            self._places[shot, stage] = self._sought(shot, stage)
        return self._places[shot, stage]

    def unlike_stage(self, shot: Shot, number: int, at: Offset) -> Sprite:
        """What stands before the backdrop or on the stage, outside the zones of its props."""
        if (number, at) not in self._unlike:
            open_ = self.off_zones(number, at) & self._open
            self._unlike[number, at] = Foregrounds(self.bank, number, at, open_)
        finder = self._unlike[number, at]
        return self.footage.cache.get((shot.key, finder), lambda: finder.of(self.view(shot)))

    def off_zones(self, number: int, at: Offset) -> Mask:
        if (number, at) not in self._off_zones:
            zones = [zone for zone in zones_of(self.bank, number) if zone.kind != "front"]
            self._off_zones[number, at] = ~covered_by(zones, Box(-at[0], -at[1], *self.visible.shape[::-1]))
        return self._off_zones[number, at]

    def screen(self, shot: Shot) -> ScreenType:
        if shot not in self._screens:
            self._screens[shot] = self._screen_of(shot)
        return self._screens[shot]

    def known_screen(self, shot: Shot, least: float = SAME_SCREEN) -> tuple[ScreenType, Picture] | None:
        """The nearest of the bank's screens, if the dump is that one, whole or damaged."""
        view, seen, best = _sampled(self.view(shot)), _sampled(self._open), None
        for kind, picture, sample in self._known_screens:
            lit = seen & ((view | sample) != 0)
            share = count(lit & ~differs(view, sample)) / max(count(lit), 1)
            if share >= least and (not best or share > best[0]):
                best = share, kind, picture
        return best and best[1:]

    @cached_property
    def overlays(self) -> Mask:
        """What is ignored, or the overlays of the run's later dumps may hide. Only searches go by this."""
        shots = self.samples if self.profile.overlays else []
        (x, y), window = self.framing.window.corner, self.framing.window.slices
        views = (self.view(shot)[window] for shot in shots)
        shown = [
            shifted(under_overlays(view, self.profile, (-x, -y)), (x, y), self.visible.shape)
            for view in views
        ]
        times = np.sum([np.zeros_like(self.visible), *shown], axis=0)
        return np.asarray((2 * times > len(shown)) | self._ignored)

    @cached_property
    def _open(self) -> Mask:
        return self.visible & ~self.overlays

    @cached_property
    def _known_screens(self) -> list[tuple[ScreenType, Picture, Picture]]:
        """Each with a sample of it."""
        shape, kinds = self.framing.screen, (cast(ScreenType, kind) for kind, _ in self.bank.screens)
        pictures = [self.colours.apply(centred(own, shape), (0, 0)) for _, own in self.bank.screens]
        return list(zip(kinds, pictures, map(_sampled, pictures), strict=True))

    def _loss(self, reference: Reference, rules: Rules) -> str:
        if self.footage.loss:
            return self.footage.loss
        if self.framing.resampled:
            return "scaled with smoothing, or drawn at another resolution"
        # At the reference's size, a blur may as well be the fault that is looked for.
        dumps = [self.footage.picture(shot) for shot in self.samples] if "lossy" in rules.allowed else []
        return "smoothed or compressed" if dumps and is_blended(dumps, reference) else ""

    def _screen_of(self, shot: Shot) -> ScreenType:
        view = self.view(shot)
        if shot.black or (self.is_game_size(shot) and is_black_screen(view, self._open)):
            return "black"
        if self.place(shot, self._stage) is not None or not self.is_game_size(shot):
            return "unknown"
        if known := self.known_screen(shot):
            return known[0]
        is_bare = has_backdrop(view[self.framing.window.slices], self.profile)
        solid = is_bare and count(body_of(view, self.profile) & self._open)
        return "ocean" if is_bare and self._has_backdrops and solid <= BARE * view.size else "unknown"

    def _sought(self, shot: Shot, stage: int) -> Offset | None:
        if (known := self.known_screen(shot, ALL_OF_A_SCREEN)) and known[0] == "title":
            return None  # it may have a picture of the stage
        marks, view = _landmarks(self.bank, stage), self.view(shot)
        if self.colours.name:
            marks = replace(marks, colours=self.colours.apply_at(marks.colours, marks.x, marks.y))
        earlier = self._found_at.setdefault(stage, [])
        if earlier and (shares := marks.agreements(view, np.array(earlier))).max() >= STAGE_SURE:
            return earlier[int(shares.argmax())]
        at, share = marks.search(view)
        if share < STAGE_SHOWN:
            return None
        earlier += [at] * (at not in earlier)
        return at

    @cached_property
    def _lit(self) -> list[Shot]:
        return [shot for shot in self.footage.shots if self.is_game_size(shot) and not shot.black]

    @cached_property
    def samples(self) -> list[Shot]:
        """A few of the later dumps, which are likeliest to be of a scene."""
        return spread(self._lit[len(self._lit) // 3 :], SAMPLE_DUMPS)

    def _conversion(self, reference: Reference, known: Known, rules: Rules) -> Conversion:
        plain, tolerance, samples, lit = self.colours, rules.tolerance, self.samples, self._lit
        if not samples or not reference.record.pose_count:
            return plain
        if reference.record.sparse:  # the later dumps may all lie between the frames of a fade
            samples = [*spread(lit[: len(lit) // 3], SAMPLE_DUMPS // 2), *samples]
        corners = dict.fromkeys([(0, 0), (-self.framing.screen_at[0] % 4, -self.framing.screen_at[1] % 4)])
        for shots in (samples, spread(lit, 5 * SAMPLE_DUMPS)):  # or of something that follows the scene
            near = _nearly_equal(pairs := self._pairs(shots, reference, rules, SAMPLE_STEP), plain)
            if any(reference.has_stage or 2 * a.x.size >= b.x.size for a, b in zip(near, pairs, strict=True)):
                break
        best, least = plain, None
        for conversion in usual_conversions(plain, list(corners), known.tables):
            each = [conversion.misses(own, 0) for own in near]
            # Between sparse frames of a fade, a wrong conversion may come nearer than the right one.
            misses = (sum(map(bool, each)) * reference.record.sparse, sum(each))
            best, least = (conversion, misses) if least is None or misses < least else (best, least)
            if not any(least):
                break

        def misses_of(conversion: Conversion, among: list[Pairs]) -> int:
            return sum(conversion.misses(own, tolerance) for own in among)

        if "tone-curve" in rules.allowed and misses_of(best, pairs):
            curve = fitted_curve(
                plain, self._pairs(spread(lit[len(lit) // 3 :], 10 * SAMPLE_DUMPS), reference, rules, 1)
            )
            if curve and misses_of(curve, pairs) < misses_of(best, pairs):
                # The earlier dumps may have levels of their own.
                everywhere = self._pairs(spread(lit, 20 * SAMPLE_DUMPS), reference, rules, 1)
                self._places.clear()
                self._found_at.clear()
                return fitted_curve(plain, _nearly_equal(everywhere, curve)) or curve
        is_still = reference.record.pose_count == 1 or len({own.pose for own in near}) == len(lit) == 1
        if best.table or (misses_of(best, near) and fitted_table(plain, near, is_still)):
            near = _nearly_equal(self._pairs(lit, reference, rules, 1), plain)
            table = fitted_table(plain, near, is_still)
            if table and 2 * misses_of(table, near) < misses_of(best, near):
                return table
        return best

    def _pairs(self, shots: Iterable[Shot], reference: Reference, rules: Rules, step: int) -> list[Pairs]:
        """Each dump beside the pose that it correlates with, whatever its colours."""
        probes, found = reference.probes, []
        seen = self._open
        for _, ignored in rules.ignored_in(seen.shape):
            seen = seen & ~ignored
        lattice = np.zeros_like(seen)
        lattice[::step, ::step] = seen[::step, ::step]
        for shot in shots:
            view, at = self.view(shot), self.place(shot, self._stage)
            shift = reference.shift(at) if at is not None else (0, 0)
            (colours, inside), shown = probes.of(view, shift), probes.of(seen, shift)[0]
            a, b = reference.lights.compress(inside & shown, axis=1), light_of(colours[inside & shown])
            if not b.size or (self._stage is not None and at is None and "tone-curve" not in rules.allowed):
                continue
            if "tone-curve" in rules.allowed:
                a, b = ((x - x.mean(-1, keepdims=True)) / (x.std(-1, keepdims=True) + 1) for x in (a, b))
            pose = int(np.abs(a - b).sum(axis=1).argmin())
            picture = reference.frames.picture(
                int(self.bank.poses["frame"][reference.record.first_pose + pose])
            )
            usable = reference.layers.known
            if reference.has_stage and "tone-curve" in rules.allowed:  # the backdrop may be another
                usable = reference.layers.stage | reference.sprite(pose).mask_in(usable.shape)
            places = np.flatnonzero(shifted(usable, shift) & lattice)
            wanted, there = shifted(picture, shift).take(places), view.take(places)
            kept = _unrepeated(wanted, there)
            y, x = np.divmod(places[kept], view.shape[1])
            found.append(Pairs(pose, wanted[kept], there[kept], x, y))
        return found


def _sampled(array: NDArray[Any]) -> NDArray[Any]:
    return array[::SAMPLE_STEP, ::SAMPLE_STEP].copy()


def _unrepeated(wanted: Picture, found: Picture) -> Mask:
    """Most of a flat area only repeats the fourth pixel before it."""
    kept = np.ones(len(found), bool)
    kept[4:] = (wanted[4:] != wanted[:-4]) | (found[4:] != found[:-4])
    return kept


def _nearly_equal(samples: list[Pairs], by: Conversion) -> list[Pairs]:
    return [_only(own, ~differs(by.apply_at(own.wanted, own.x, own.y), own.found)) for own in samples]


def _only(pairs: Pairs, kept: Mask) -> Pairs:
    return Pairs(pairs.pose, pairs.wanted[kept], pairs.found[kept], pairs.x[kept], pairs.y[kept])


@lru_cache(8)
def _landmarks(bank: Bank, number: int) -> Landmarks:
    """With the stage at position 0 0."""
    stage = bank.stage(number)
    marks = Landmarks.of(stage.plate, stage.mask & ~stage.ambient)
    return replace(marks, x=marks.x - int(stage.offset[0]), y=marks.y - int(stage.offset[1]))
