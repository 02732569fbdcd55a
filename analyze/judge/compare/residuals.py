"""What is left of each dump of a segment, once the best picture that may be due is taken away."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analyze.judge.align.scores import NEAR
from analyze.judge.align.segments import LATE_STEPS, Place, Segment
from analyze.judge.compare.drawing import Drawing, draw, excused_in, misfit_pixels, misframed, wrong_pixels
from analyze.judge.register.lossy.stillness import Stillness
from analyze.judge.scenery import Setting
from refbank.imaging.arrays import spread
from refbank.imaging.pixels import Box, Mask, bounds, count, shifted
from refbank.parts.part import Part
from refbank.parts.sights import STILL_SIGHTS

POSES_TRIED = 12  # for one dump; the waves behind a held pose have no more phases
POSES_GUESSED = 3  # for one that seems to be none of them


@dataclass(frozen=True, eq=False)
class Residual:
    """In pixels of the screen."""

    place: Place
    cue: int
    outline: Part | None  # the accepted form of the cue's pose, if that was drawn
    wrong: int
    new: int
    excused: tuple[tuple[str, int, Box], ...]


@dataclass(frozen=True, eq=False)
class Compared:
    """Masks are made again when they are wanted: a long run's don't fit in memory."""

    segment: Segment
    setting: Setting

    def drawing(self, place: Place, cue: int, outline: Part | None = None) -> Drawing:
        return draw(self.segment, self.setting, place, cue, outline or self.segment.reference.pose(cue))

    def wrong(self, place: Place, drawing: Drawing) -> Mask:
        registration, rules = self.segment.scorer.registration, self.segment.scorer.rules
        view = registration.view(place.frame.shot)
        wrong = wrong_pixels(view, drawing, registration.visible, rules.tolerance)
        if registration.lossy and self._stillness:
            misfit = misfit_pixels(view, drawing, registration.lossy, self._stillness, place)
            wrong = misfit & wrong if (misfit & wrong).any() else misfit
        return wrong if (more := misframed(self.segment, place, drawing)) is None else wrong | more

    def residuals(self) -> list[Residual]:
        places, found = self.segment.places, list[Residual]()
        scorer, cues = self.segment.scorer, self.segment.reference.cues
        latest = [len(cues.times) - 1]
        for place in places[:0:-1]:
            latest.append(place.cue if scorer.score(place.frame.shot).is_sure else latest[-1])
        earliest = 0
        for place, until in zip(places, latest[::-1], strict=True):
            found.append(self.best(place, self._tried(place, earliest, until)))
            earliest = earliest if found[-1].wrong else found[-1].cue
        return found

    def best(self, place: Place, cues: Iterator[int]) -> Residual:
        """The first that leaves nothing. Failing that the least, but by a clock the one that is due."""
        reference, tried = self.segment.reference, []
        for cue in cues:
            for outline in reference.forms(cue):
                drawing = self.drawing(place, cue, outline)
                tried.append((cue, outline, count(self.wrong(place, drawing)), drawing))
                if not tried[-1][2]:
                    return self.residual(place, *tried[-1])
        is_timed = self.segment.clock.in_step and "pace" not in self.segment.scorer.rules.allowed
        is_due = [own for own in tried if not is_timed or own[0] == tried[0][0]]
        return self.residual(place, *min(is_due, key=lambda own: own[2]))

    def residual(
        self,
        place: Place,
        cue: int,
        outline: Part | None = None,
        wrong: int = 0,
        drawing: Drawing | None = None,
    ) -> Residual:
        open_, excused = self.segment.scorer.registration.visible, []
        for why, mask in drawing.excused if drawing else excused_in(self.segment, self.setting, place, cue):
            if pixels := count(own := mask & open_):
                excused.append((why, pixels, bounds(own)))
                open_ = open_ & ~mask
        if lossy := self.segment.scorer.registration.lossy:
            open_ = open_ & lossy.unknown([place.frame.shot])
        return Residual(
            place, cue, outline, wrong, count(drawing.new & open_) if drawing else 0, tuple(excused)
        )

    @cached_property
    def _stillness(self) -> Stillness | None:
        reference, lossy = self.segment.reference, self.segment.scorer.registration.lossy
        if not lossy:
            return None
        places = [place for place in self.segment.places if place.opening is None] or self.segment.places
        # A pose that differs by a pixel or two may never have been guessed.
        moving = shifted(reference.changing, reference.shift(self.setting.scenery.at))
        first = self.drawing(places[0], places[0].cue).due
        for place in places:
            drawing = self.drawing(place, place.cue)
            moving |= (drawing.due != first) | drawing.all_excused
        return lossy.stillness([place.frame.shot for place in spread(places, STILL_SIGHTS)], moving)

    def _tried(self, place: Place, earliest: int, latest: int) -> Iterator[int]:
        """The path's cue, then others that score as well and keep the order."""
        yield place.cue
        scorer, reference = self.segment.scorer, self.segment.reference
        score, cues = scorer.score(place.frame.shot), reference.cues
        if scorer.rules.lockstep or place.opening is not None:
            return
        costs = score.costs[cues.poses]
        in_order = (cues.ends >= cues.starts[min(earliest, place.cue)]) & (
            cues.starts <= cues.ends[max(latest, place.cue)]
        )
        near = np.flatnonzero(in_order & (costs <= score.costs.min() + NEAR))
        looks = {reference.look(place.cue): place.cue}
        for cue in sorted(near.tolist(), key=lambda cue: (costs[cue], abs(cue - place.cue))):
            if looks.setdefault(reference.look(cue), cue) == cue != place.cue and len(looks) <= (
                POSES_TRIED if score.fits else POSES_GUESSED
            ):
                yield cue
        if reference.has_stage and reference.accepted and not self.segment.clock.in_step:
            # Scores go by a rough foreground, which lacks much of an actor who has the backdrop's colours.
            is_timely = abs(cues.times - place.time) <= LATE_STEPS * self.segment.step
            accepted = np.flatnonzero(is_timely & (cues.poses >= reference.record.pose_count))
            yield from accepted[accepted >= earliest][:POSES_TRIED].tolist()
