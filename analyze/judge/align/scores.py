"""How well each pose of one reference fits a dump. Scores only choose what to draw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analyze.judge.align.tally import Tally
from analyze.judge.footage import Shot
from analyze.judge.options import Rules
from analyze.judge.reference import ACTOR_AREA, SCENERY_ALLOWANCES, Reference
from analyze.judge.register.registration import BLANK, Registration
from refbank.imaging.pixels import (
    COLOUR_TOLERANCE,
    Mask,
    Offset,
    Picture,
    Sprite,
    bounds,
    count,
    cropped,
    differs,
)
from refbank.profile.props import front_prop, unlike_stage
from refbank.profile.regions import prop_region
from refbank.runtime.memory import kept_in

Costs = NDArray[np.float32]  # one for each pose

# What the path pays for a dump, from 0 for a pose that it shows exactly.
NO_SCENE = 0.6
MISFIT = 0.62  # a little more, so that a broken stretch stays in its scene and a lead-in does not
EMPTY = 0.5  # an empty stage or a black screen is in no scene more than in another
NEAR = 0.2  # for all but the very picture
BETWEEN = 0.3  # of the usual, for a worse pose: a dump between sparse frames may be most like a distant one

CLOSE_LOOKS = 6
WHOLE = 0.97  # of a pose is there, when a dump on a stage shows it; the bank's outlines are rough
PARTLY = 0.7  # of a pose is there, when a dump shows it damaged; another pose of the same actor has less
STANDS_OUT = 0.3  # fewer pixels are wrong against the best pose than against most, when a dump is like it
LEFT_OVER = 0.25  # how much a pixel that a pose does not cover counts, against one that it lacks


@dataclass(frozen=True, eq=False)
class Score:
    costs: Costs
    pose: int  # the best
    confidence: float  # of that, from 0 to 1
    is_sure: bool  # the dump seems to be that very pose
    fits: bool  # it is that pose, perhaps damaged, or one next to it


class PoseScorer:
    def __init__(self, reference: Reference, registration: Registration, rules: Rules) -> None:
        self.reference, self.registration, self.rules = reference, registration, rules
        self.stage = reference.record.stage if reference.has_stage else None
        self._scores: dict[Shot, Score] = {}
        self._key = object()  # in the footage's cache, which must not hold on to the scorer
        # A stage's poses are told apart by more than a few levels, and dither on a moved stage is another.
        self._tolerance = max(rules.tolerance, COLOUR_TOLERANCE * reference.has_stage)

    def at(self, shot: Shot) -> Offset:
        found = self.registration.place(shot, self.stage) if "stage-offset" in self.rules.allowed else None
        return self.reference.record.offset if found is None else found

    def shows_stage(self, shot: Shot) -> bool:
        return self.registration.place(shot, self.stage) is not None

    def score(self, shot: Shot) -> Score:
        return kept_in(self._scores, self._score, shot)

    def foreground(self, shot: Shot) -> Sprite:
        """Roughly, since the scenery is not known yet."""
        if self.stage is None:
            return self._foreground(shot)
        return self.registration.footage.cache.get((shot.key, self._key), lambda: self._foreground(shot))

    def mismatches(self, view: Picture, foreground: Mask, shift: Offset) -> Costs:
        """For each pose, how many probes speak against it."""
        places, inside = self.reference.probes.places(view.shape, shift)
        seen = self.seen.take(places) & inside
        return self._tally.of(view.take(places), seen, foreground.take(places)).astype(np.float32)

    def contained(self, shot: Shot) -> set[int]:
        """The largest poses that the dump has whole, whatever else it shows."""
        reference, view = self.reference, self.registration.view(shot)
        lacking = self.mismatches(view, np.zeros(view.shape, bool), reference.shift(self.at(shot)))
        poses = np.flatnonzero((lacking == 0) & reference.telling)
        largest = poses[np.argsort(-reference.areas[poses], kind="stable")[:CLOSE_LOOKS]].tolist()
        return {p for p in largest if self._look(shot, reference.sprite(p))[1] >= WHOLE * reference.areas[p]}

    def confidence(self, shot: Shot, sprite: Sprite) -> float:
        """The share of a pose that the dump has, less for what the pose leaves over."""
        return self._look(shot, sprite)[0]

    def _look(self, shot: Shot, sprite: Sprite) -> tuple[float, int]:
        """The confidence, and how many pixels of the pose are there."""
        view, foreground = self.registration.view(shot), self.foreground(shot)
        sprite = sprite.moved(self.reference.shift(self.at(shot))).clipped(view.shape)
        area = sprite.box.slices
        drawn = sprite.mask & self.seen[area]
        pixels = self.registration.colours.apply(sprite.pixels, sprite.box.corner)
        there = count(drawn & ~differs(view[area], pixels, self._tolerance))
        covered = count(drawn & cropped(foreground.mask, sprite.box.moved((-foreground.x, -foreground.y))))
        left = foreground.area - covered
        whole = count(drawn) + LEFT_OVER * (min(left, count(drawn)) if count(drawn) >= ACTOR_AREA else left)
        spare = ACTOR_AREA if self.stage is not None else 0
        return (there + spare) / (whole + spare) if whole else 1.0, there

    @cached_property
    def seen(self) -> Mask:
        seen = self.registration.visible & ~self.registration.overlays & self.reference.layers.known
        for _, ignored in self.rules.ignored_in(seen.shape):
            seen &= ~ignored
        return seen & ~self._in_front()

    def _in_front(self) -> Mask:
        """A prop that stands before the actors, in all of the run's later dumps."""
        registration, reference = self.registration, self.reference
        hidden, has_such = (
            np.zeros(reference.shape, bool),
            any(zone.kind == "front" for zone in reference.terms.zones),
        )
        shots = [shot for shot in registration.samples if has_such and self.shows_stage(shot)]
        if len(shots) > 1 and (stage := reference.terms.layers):
            first, at = registration.view(shots[0]), self.at(shots[0])
            foreign = unlike_stage(first, stage, at, registration.profile)
            foreign &= registration.off_zones(self.stage or 0, at)
            for shot in shots[1:]:
                foreign &= registration.view(shot) == first
            if prop := front_prop(foreign, registration.profile, at):
                hidden = foreign & prop_region(foreign.shape, [prop], at)
        return hidden

    @cached_property
    def _tally(self) -> Tally:
        probes = self.reference.probes
        colours = self.registration.colours.apply_at(probes.colours, probes.x[:, None], probes.y[:, None])
        return Tally(colours, probes.drawn, self._tolerance)

    @cached_property
    def _plate(self) -> Picture:
        return self.registration.colours.apply(self.reference.layers.plate, (0, 0))

    def _foreground(self, shot: Shot) -> Sprite:
        reference = self.reference
        if self.stage is None or not self.rules.allowed & SCENERY_ALLOWANCES:
            view = self.registration.view(shot)
            mask = differs(view, self._plate, self._tolerance) & ~reference.layers.ambient
            return (
                Sprite(0, 0, view, mask & self.seen)
                if self.stage is None
                else Sprite.cut(view, mask & self.seen)
            )
        at = self.at(shot)
        found, moved = self.registration.unlike_stage(shot, self.stage, at), reference.shift(at)
        there = found.box.moved((-moved[0], -moved[1]))
        # No pose has what was out of view, or what its plate has.
        mask = found.mask & cropped(reference.layers.known, there) & self.seen[found.box.slices]
        mask &= differs(found.pixels, cropped(reference.layers.plate, there))
        box = bounds(mask)  # all scenes on the stage share the pixels
        return Sprite(box.x, box.y, found.pixels[box.slices], mask[box.slices]).moved(found.box.corner)

    def _score(self, shot: Shot) -> Score:
        reference, registration = self.reference, self.registration
        nothing = np.full(len(reference.areas), MISFIT, np.float32)
        if not nothing.size or (
            self.stage is not None
            and not shot.black
            and not self.shows_stage(shot)
            and registration.screen(shot) in BLANK
        ):
            return Score(nothing, 0, 0, False, False)
        view, foreground = registration.view(shot), self.foreground(shot)
        wrong = self.mismatches(view, foreground.mask_in(view.shape), reference.shift(self.at(shot)))
        # The probes can't tell all poses apart, so the best few are looked at whole.
        close = [
            p
            for p in np.argsort(wrong, kind="stable")[:CLOSE_LOOKS].tolist()
            if wrong[p] <= wrong.min() + (self.stage is not None)
        ]
        looks = {p: self._look(shot, reference.sprite(p)) for p in close}
        pose = max(looks, key=looks.__getitem__)
        least, (confidence, most) = float(wrong.min()), looks[pose]
        for p, (own, there) in looks.items():
            # The rough foreground lacks what stands before a prop, so a pose may leave that over unnoticed.
            is_less = self.stage is not None and there < most - ACTOR_AREA
            wrong[p] = least + min((confidence - own) * reference.areas[pose] + is_less / 2, 1)
        if self.stage is not None:
            is_sure, likeness = confidence >= WHOLE, (confidence - PARTLY) / (WHOLE - PARTLY)
        else:
            is_sure, likeness = (
                confidence == 1,
                (self._standing_out(wrong, view, pose) - STANDS_OUT) / (1 - STANDS_OUT),
            )
        cost = 0 if is_sure else NEAR + (1 - min(likeness, 1)) * (EMPTY - NEAR)
        if not reference.telling[pose] or (not is_sure and registration.screen(shot) in BLANK):
            cost, likeness = (
                (EMPTY, 0) if is_sure or (self.shows_stage(shot) and likeness > 0) else (MISFIT, -1)
            )
        worse = (wrong - least) / (wrong + 2)
        if reference.record.sparse and not is_sure:
            worse *= BETWEEN
        costs = np.minimum(cost + NO_SCENE * worse, MISFIT) + (MISFIT - NO_SCENE) * worse
        return Score(costs.astype(np.float32), pose, confidence, is_sure, is_sure or likeness >= 0)

    def _standing_out(self, wrong: Costs, view: Picture, pose: int) -> float:
        """How much better the best pose is than most. A still picture has none to be compared with."""
        if len(wrong) > 2:
            return 1 - float(wrong.min() + 1) / float(np.median(wrong) + 1)
        picture = self.reference.sprite(pose).over(self.reference.layers.plate)
        unlike = differs(view, self.registration.colours.apply(picture, (0, 0)), self._tolerance) & self.seen
        return 1 - count(unlike) / max(count((picture != np.median(picture)) & self.seen), 1) / (1 - PARTLY)
