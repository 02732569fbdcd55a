"""The allowance `motion`: a dump between sparse frames is held to what the frames around it predict.

What passes here is not proved. It is reported as unchecked.
"""

from dataclasses import replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from analyze.judge.align.segments import Place
from analyze.judge.compare.drawing import Drawing, misframed
from analyze.judge.compare.residuals import Compared
from analyze.judge.motion.prediction import Prediction
from refbank.imaging.arrays import distinct
from refbank.imaging.pixels import Mask, Offset, Picture, channels, differs, grown

WHY = "motion between sparse references"
RIM = 2  # pixels around what is not predicted belong to the same fault
LASTING = 5  # frames of the reference can't all have missed a thing that stays put, even one that flickers
MOST_COLOURS = 1024  # of a frame are tried for one that is off within the tolerance; a palette has fewer


class Motion:
    """For one segment. Frames are counted among the reference's own cues."""

    def __init__(self, compared: Compared) -> None:
        self._compared, self._segment = compared, compared.segment
        self._cues, self._registration = self._segment.reference.own_cues, self._segment.scorer.registration
        self._first = next((p for p in self._segment.places if p.opening is None), self._segment.places[0])
        # Frames are drawn without what cycles by itself, so that one picture serves every dump.
        scenery = replace(compared.setting.scenery, cycles=())
        self._still = replace(compared, setting=replace(compared.setting, scenery=scenery))
        self._frame = lru_cache(12)(self._drawn)
        self._prediction = Prediction(self._frame, len(self._cues))

    def unpredicted(self, place: Place, view: Picture, wrong: Mask) -> Mask:
        """Those of the wrong pixels that motion does not account for."""
        if len(self._cues) < 2:
            return wrong
        drawing = self._compared.drawing(place, place.cue)
        nearest = int(np.searchsorted(self._cues, place.cue).clip(max=len(self._cues) - 1))
        dump = self._as_drawn(view, drawing)
        failed = self._prediction.unpredicted(dump, self._lasting(place, view), nearest)
        # A frame's pose may hold a phase of what cycles. The dump is free to show another that is known.
        if self._compared.setting.scenery.cycles:
            failed &= (view != drawing.behind) | (view == self._still.drawing(place, place.cue).behind)
        if (cut_off := misframed(self._segment, place, drawing)) is not None:
            failed |= cut_off
        blamed = wrong & grown(failed, RIM)
        return blamed if blamed.any() or not failed.any() else wrong

    @cached_property
    def _scenery(self) -> Picture:
        return self._undone(self._compared.drawing(self._first, self._first.cue).behind, (0, 0))

    def _drawn(self, frame: int) -> Picture:
        drawing = self._still.drawing(self._first, int(self._cues[frame]))
        pose = replace(drawing.pose, pixels=self._undone(drawing.pose.pixels, drawing.pose.box.corner))
        return self._compared_part(pose.over(self._scenery), drawing)

    def _as_drawn(self, view: Picture, drawing: Drawing) -> Picture:
        if tolerance := self._segment.scorer.rules.tolerance:
            view = _snapped(view, drawing.due, tolerance)
        picture = np.where(view == drawing.behind, self._scenery, self._undone(view, (0, 0)))
        return self._compared_part(picture, drawing)

    def _undone(self, pixels: Picture, at: Offset) -> Picture:
        """In the reference's colours, since a dither does not move along."""
        return self._registration.colours.undo(pixels, at)

    def _compared_part(self, picture: Picture, drawing: Drawing) -> Picture:
        hidden = ~self._registration.visible | drawing.all_excused
        return np.where(hidden, 0, picture)

    def _lasting(self, place: Place, view: Picture) -> Mask:
        segment, lasting = self._segment, np.ones(view.shape, bool)
        until = place.frame.number + LASTING * segment.reference.gap / segment.clock.rate
        for n, later in enumerate(segment.places[segment.places.index(place) + 1 :]):
            lasting &= self._registration.view(later.frame.shot) == view
            if n and later.frame.number >= until:
                return lasting
        return np.zeros_like(lasting)


def _snapped(view: Picture, due: Picture, tolerance: int) -> Picture:
    """Squares are looked up exactly, so a colour within the tolerance of one that is due becomes that."""
    found, (colours, areas) = distinct(view), np.unique(due, return_counts=True)
    colours = colours[np.argsort(-areas)[:MOST_COLOURS]]
    points = (channels(own[None])[0].astype(np.float32) for own in (found, colours))
    nearest = colours[[match.trainIdx for match in cv2.BFMatcher(cv2.NORM_L2).match(*points)]]
    snapped = np.where(differs(found, nearest, tolerance), found, nearest)[np.searchsorted(found, view)]
    return np.where(differs(view, due, tolerance), snapped, due)
