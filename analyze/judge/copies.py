"""A run whose every dump is the reference's frame of that moment, as a deterministic emulator gives.

There is nothing to search for or to draw. Its time, its ends and its boot string are judged as any run's.
"""

from dataclasses import replace

import numpy as np

from analyze.judge.align.candidates import Scorers
from analyze.judge.align.path import Stretch
from analyze.judge.align.scores import MISFIT, PoseScorer, Score
from analyze.judge.align.segments import interval_of, openings, segment_of
from analyze.judge.align.timeline import Timeline
from analyze.judge.compare.residuals import Compared
from analyze.judge.diagnose.dumps import Diagnosis
from analyze.judge.footage import Footage, Shot
from analyze.judge.options import Rules
from analyze.judge.reference import Reference
from analyze.judge.register.framing import Framing, find_framing
from analyze.judge.register.registration import Registration
from analyze.judge.scenery import own_setting
from analyze.judge.verdict.ruling import Ruling, playing_of, rule
from analyze.result import ScreenType
from refbank.imaging.pixels import Offset, Picture, Sprite, centred
from refbank.inputs.layout import RunRecord
from refbank.parts.known import Known

DELAYS_TRIED = 8  # frames for which even the rarest picture may be held


def as_copy(capture: int, scorers: Scorers, record: RunRecord) -> Ruling | None:
    """None unless it is a copy, and that validates it."""
    footage, known, (reference, rules) = scorers.footage, scorers.known, scorers.terms_of(capture)
    if footage.loss or not (copied := _copied_frames(footage, reference, rules)):
        return None
    start = sum(n < reference.record.prefix_length for n in copied)
    frames, played = footage.frames[start:], copied[start:]
    shown = {frame.shot: n for frame, n in zip(frames, played, strict=True)}
    scorer = _CopyScorer(reference, _CopyRegistration(footage, reference, known, rules, shown), rules)
    cues = reference.own_cues[np.array(played) - reference.record.prefix_length].tolist()
    segment = segment_of(Stretch(scorer, frames, cues), "expected", interval_of(frames, footage))
    setting = own_setting(segment, played)
    segment = replace(segment, places=(*openings(segment, footage.frames[:start]), *segment.places))
    compared = Compared(segment, setting)
    dumps = [Diagnosis(compared.residual(place, place.cue)) for place in segment.places]
    playing = playing_of(compared, dumps, True, record, known)
    ruling = rule(Timeline(scorer, (segment,)), [playing], record, known)
    return ruling if ruling.is_validated else None


def _copied_frames(footage: Footage, reference: Reference, rules: Rules) -> list[int] | None:
    """For each dump the frame that it is, under the same number or all under numbers so much later."""
    records, numbers = reference.frames.records, dict[str, list[int]]()
    for record in records:
        for digest in record.digests:
            numbers.setdefault(digest, []).append(record.number)
    rarest = min(footage.frames, key=lambda frame: len(numbers.get(frame.shot.key, ())))
    delays = [] if rules.lockstep else [rarest.number - n for n in numbers.get(rarest.shot.key, ())]
    frame_at = {record.number: n for n, record in enumerate(records)}
    for delay in dict.fromkeys([0, *delays[:DELAYS_TRIED]]):
        copied = [frame_at.get(frame.number - delay, -1) for frame in footage.frames]
        if min(copied) >= 0 and max(copied) >= reference.record.prefix_length:
            pairs = zip(footage.frames, copied, strict=True)
            if all(_equals(footage, frame.shot, reference, n) for frame, n in pairs):
                return copied
    return None


def _equals(footage: Footage, shot: Shot, reference: Reference, frame: int) -> bool:
    if shot.key in reference.frames.records[frame].digests:
        return True
    if frame >= reference.record.prefix_length:
        return np.array_equal(footage.picture(shot), reference.frames.picture(frame))
    opening = reference.frames.opening(frame)
    return opening is not None and np.array_equal(centred(footage.picture(shot), reference.shape), opening)


class _CopyRegistration(Registration):
    """`shown` has each shot of the scene, with the frame that it is."""

    def __init__(
        self, footage: Footage, reference: Reference, known: Known, rules: Rules, shown: dict[Shot, int]
    ) -> None:
        self.shown, self._reference = shown, reference
        is_whole = all(shot.shape == reference.shape for shot in shown)
        framing = (
            Framing.plain(reference.shape, reference.shape) if is_whole else find_framing(footage, reference)
        )
        super().__init__(footage, reference, known, rules, framing)

    def view(self, shot: Shot) -> Picture:
        if shot not in self.shown or self._reference.hidden is not None:
            return super().view(shot)
        return self.colours.unified(self._reference.frames.picture(self.shown[shot]))

    def _sought(self, shot: Shot, stage: int) -> Offset | None:
        return self._reference.record.offset if shot in self.shown else super()._sought(shot, stage)

    def _screen_of(self, shot: Shot) -> ScreenType:
        return "unknown" if shot in self.shown and not shot.black else super()._screen_of(shot)


class _CopyScorer(PoseScorer):
    registration: _CopyRegistration

    def _foreground(self, shot: Shot) -> Sprite:
        if self.stage is None or shot not in self.registration.shown:
            return super()._foreground(shot)
        return self.reference.frames.sprite(self.registration.shown[shot])

    def _score(self, shot: Shot) -> Score:
        if shot not in self.registration.shown:
            return super()._score(shot)
        costs = np.full(len(self.reference.areas), MISFIT, np.float32)
        costs[pose := self.reference.frames.records[self.registration.shown[shot]].pose] = 0
        return Score(costs, pose, 1, is_sure=True, fits=True)
