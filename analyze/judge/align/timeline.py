"""Cutting a run into segments."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from analyze.judge.align.candidates import Scorers, candidate_scenes
from analyze.judge.align.clock import DROPPED
from analyze.judge.align.ends import with_ends, within_span, without_wipe
from analyze.judge.align.path import Stretch, find_path
from analyze.judge.align.scores import NO_SCENE, PoseScorer
from analyze.judge.align.segments import TELLING_DUMPS, Role, Segment, in_lockstep, interval_of, segment_of
from analyze.judge.footage import Frame
from analyze.judge.reference import ACTOR_AREA
from analyze.judge.register.registration import BLANK


@dataclass(frozen=True, eq=False)
class Timeline:
    scorer: PoseScorer  # of the expected scene
    segments: tuple[Segment, ...]  # in order

    @cached_property
    def main(self) -> Segment | None:
        """The expected scene's first playing that the capture has whole, else its first."""
        playings = [segment for segment in self.segments if segment.role == "expected"]
        return next((own for own in playings if not any(own.unshown)), playings[0] if playings else None)


def first_capture(scorers: Scorers) -> int:
    """For a run that names no scene: the one that plays first."""
    candidates = candidate_scenes(scorers, None)
    stretches = filter(None, map(_trimmed, find_path(scorers.footage.frames, candidates, None)))
    played = [segment_of(stretch, "other", 1) for stretch in stretches]
    first = next((own.scorer for own in played if own.is_substantial), played[0].scorer if played else None)
    scorer = first or next(scorers.of_each_screen(), None)
    return scorer.reference.capture if scorer else 0


def align(scorers: Scorers, capture: int) -> Timeline:
    return _Aligner(scorers, scorers.of(capture)).timeline()


class _Aligner:
    def __init__(self, scorers: Scorers, expected: PoseScorer) -> None:
        self.expected, self.footage, self.frames = expected, scorers.footage, scorers.footage.frames
        self.candidates = candidate_scenes(scorers, expected)
        self.at = {frame.index: n for n, frame in enumerate(self.frames)}

    def timeline(self) -> Timeline:
        expected = self.expected
        if not expected.reference.record.pose_count:
            return Timeline(expected, ())
        stretches = filter(None, map(_trimmed, find_path(self.frames, self.candidates, expected)))
        found = [self._segment(own, "expected" if own.scorer is expected else "other") for own in stretches]
        others = [own for own in found if own.role == "other" and own.is_substantial]
        pieces = [own for own in found if own.role == "expected"]
        playings = [] if self._are_chance(pieces) else self._playings(pieces, others)
        if expected.rules.lockstep and expected in self.candidates:
            playings = list(
                filter(None, [in_lockstep(expected, self.frames, interval_of(self.frames, self.footage))])
            )
        elif playings:
            playings = list(self._with_ends(playings, others))
        elif stand_in := self._stand_in(others):
            playings = [stand_in]
        playings = [self._usurped(own, others) for own in playings]
        taken = {place.frame.index for own in playings for place in own.places}
        others = [
            replace(own, places=tuple(p for p in own.places if p.frame.index not in taken)) for own in others
        ]
        segments = sorted(
            [*playings, *(own for own in others if own.places)], key=lambda own: own.first.index
        )
        segments = [self._to_its_end(*pair) for pair in itertools.zip_longest(segments, segments[1:])]
        taken = {place.frame.index for own in segments for place in own.places}
        segments += [
            replace(own, role="perhaps")
            for own in found
            if own.telling
            and len(own.places) > TELLING_DUMPS
            and not any(p.frame.index in taken for p in own.places)
        ]
        segments += list(self._perhaps(sorted(segments, key=lambda own: own.first.index)))
        return Timeline(expected, tuple(sorted(segments, key=lambda own: own.first.index)))

    def _to_its_end(self, segment: Segment, following: Segment | None) -> Segment:
        """Another scene that breaks off is due for as long as its stage shows."""
        if segment.role != "other" or not segment.unshown[1]:
            return segment
        after = self._between(segment.last, following.first if following else None)
        staged = itertools.takewhile(lambda frame: segment.scorer.shows_stage(frame.shot), after)
        return with_ends(segment, (), list(staged))

    def _segment(self, stretch: Stretch, role: Role) -> Segment:
        segment = segment_of(stretch, role, interval_of(stretch.frames, self.footage))
        return without_wipe(within_span(segment), self.frames[self.at[segment.last.index] + 1 :])

    def _whole(
        self, frames: Sequence[Frame], role: Role = "expected", of: PoseScorer | None = None
    ) -> Segment:
        (stretch,) = find_path(frames, [of or self.expected], of or self.expected, stays=True)
        return self._segment(stretch, role)

    def _between(self, first: Frame | None, last: Frame | None) -> Sequence[Frame]:
        return self.frames[self.at[first.index] + 1 if first else 0 : self.at[last.index] if last else None]

    def _span(self, first: Segment, last: Segment) -> Sequence[Frame]:
        return self.frames[self.at[first.first.index] : self.at[last.last.index] + 1]

    def _are_chance(self, pieces: list[Segment]) -> bool:
        """Slight likenesses don't place a scene, if the title follows them or its stage goes on."""
        if not pieces or any(own.is_substantial for own in pieces):
            return False
        expected, after = self.expected, self._between(pieces[-1].last, None)
        if expected.stage is not None:
            staged = sum(expected.shows_stage(frame.shot) for frame in self._between(pieces[0].last, None))
            return staged > max(sum(len(own.places) for own in pieces), TELLING_DUMPS) * 2
        is_sure = any(own.telling for own in pieces)
        return not is_sure and any(expected.registration.screen(frame.shot) == "title" for frame in after)

    def _playings(self, pieces: list[Segment], others: list[Segment]) -> list[Segment]:
        """Pieces that don't each run from start to end are one playing that goes back, or look-alikes."""
        telling = [own for own in pieces if own.telling]
        whole = [own for own in telling or pieces if not any(own.unshown)]
        if whole:
            # Where poses come again, the later half of a playing may pass for a whole one.
            earlier = [own for own in pieces[: pieces.index(whole[0])] if len(own.telling) >= TELLING_DUMPS]
            kept = [
                own
                for own in pieces
                if own is whole[0] or (own.is_substantial and (not own.unshown[0] or own in earlier))
            ]
            for before, own in itertools.pairwise(pieces):
                follows = (
                    before in kept and not before.unshown[1] and not self._between(before.last, own.first)
                )
                is_long = len(own.places) >= TELLING_DUMPS
                if (
                    own not in kept
                    and is_long
                    and ((follows and not own.unshown[0]) or self._has_room(before, own))
                ):
                    kept.append(own)
            return sorted(kept, key=lambda own: own.first.index)
        # A look-alike's first frames are not the expected scene, unless they come first.
        pieces = [
            own
            for own in pieces
            if own.is_substantial
            or not others
            or (own.reference.record.sparse and len(own.places) > 2 * TELLING_DUMPS)
            or (own.telling and own.first.index < others[0].first.index - TELLING_DUMPS)
        ]
        if any(own.is_substantial for own in pieces):
            pieces = [own for own in pieces if own.is_substantial]
        elif pieces:
            pieces = [max(pieces, key=lambda own: (len(own.telling), len(own.places)))]
        best = max(pieces, key=lambda own: (len(own.telling), len(own.places)), default=None)
        if best and best.clock.in_step:  # its clock tells where the rest is
            length = best.reference.span[1] - best.reference.span[0] - best.interval
            apart = {own: abs(own.clock.offset - best.clock.offset) for own in pieces}
            # Between sparse frames of a cycle, dumps may be its other frames, and so break a playing up.
            first, *rest = (own for own in pieces if apart[own] <= best.reference.gap + DROPPED)
            joined = (
                self._whole(self._span(first, rest[-1])) if rest and best.reference.record.sparse else best
            )
            return [
                joined if own is best else own
                for own in pieces
                if own is best or (apart[own] > length and not own.unshown[0])
            ]
        playings = pieces[:1]
        for own in pieces[1:]:
            if playings[-1].unshown[1] or own.unshown[0]:
                span = self._span(playings[-1], own)
                is_later = not playings[-1].unshown[1] and self._has_room(playings[-1], own)
                playings[-1:] = [playings[-1], own] if is_later else [self._whole(span)]
            else:
                playings.append(own)
        return playings

    def _has_room(self, before: Segment, own: Segment) -> bool:
        """Whether a piece is a further playing whose opening, unrecognised, fills the dumps before it."""
        start = own.first.number - (own.places[0].time - own.reference.span[0]) / own.clock.rate
        slack = TELLING_DUMPS * own.interval + (own.first.number - start) / TELLING_DUMPS * (
            not own.clock.in_step
        )
        return own.is_substantial and not before.unshown[1] and abs(start - before.last.number) <= slack

    def _with_ends(self, playings: list[Segment], others: list[Segment]) -> Iterator[Segment]:
        reached, theirs = None, {place.frame.index for other in others for place in other.places}
        for own, following in zip(playings, [*playings[1:], None], strict=True):
            before, after = (
                self._between(reached, own.first),
                self._between(own.last, following.first if following else None),
            )
            # A script that takes random turns may end sooner, so what follows is not put in its place.
            if own.reference.bank.profile.random_branches and len(own.telling) >= TELLING_DUMPS:
                stop = next(
                    (other.first.index for other in others if other.first.index > own.last.index), None
                )
                after = [frame for frame in after if stop is None or frame.index < stop]
            yield (own := with_ends(own, before, after, theirs))
            reached = own.last

    def _stand_in(self, others: list[Segment]) -> Segment | None:
        """If the scene never plays: what has its stage or its time, else what plays first, else the end."""
        expected, registration = self.expected, self.expected.registration
        if not registration.framing.fits:
            return self._whole([place.frame for place in others[0].places]) if others else None
        early = self._between(None, others[0].first if others else None)
        lit = [
            f for f in early if registration.is_game_size(f.shot) and registration.screen(f.shot) not in BLANK
        ]
        staged = [f for f in lit if expected.shows_stage(f.shot)]
        if others:
            acted = [f for f in staged if expected.foreground(f.shot).area >= ACTOR_AREA]
            is_broken = (
                len(acted) >= max(2 * TELLING_DUMPS, len(others[0].places) / 2) and not others[0].unshown[0]
            )
            return self._whole(staged if is_broken else [place.frame for place in others[0].places])
        if (
            not staged
            and lit
            and any(registration.screen(f.shot) in BLANK[1:] for f in self._between(lit[-1], None))
        ):
            lit = []  # a boot screen, since the title or the backdrop follows it
        if own := staged or lit:
            return self._whole(self.frames[self.at[own[0].index] : self.at[own[-1].index] + 1])
        last = registration.screen(self.frames[-1].shot)
        stuck = list(itertools.takewhile(lambda f: registration.screen(f.shot) == last, self.frames[::-1]))
        return self._whole(stuck[::-1]) if last in BLANK else None

    def _usurped(self, playing: Segment, others: list[Segment]) -> Segment:
        theirs = {place.frame.index: own for own in others for place in own.places}
        own = {place.frame.index for place in playing.telling}
        reference = playing.reference
        # What lies between sparse frames may have another scene's poses, and so may a branch.
        is_begun, last = len(own) >= TELLING_DUMPS, max(own, default=0)
        if is_begun and reference.record.sparse:
            indices = (place.frame.index for place in playing.places)
            theirs = {index: theirs[index] for index in indices if index in theirs and index > last}
            if len(theirs) < TELLING_DUMPS + reference.gap / playing.step:
                return playing
        elif is_begun and reference.bank.profile.random_branches and last > max(theirs, default=0):
            return playing
        places = (
            p if p.instead or p.frame.index in own else replace(p, instead=theirs.get(p.frame.index))
            for p in playing.places
        )
        return replace(playing, places=tuple(places))

    def _perhaps(self, segments: list[Segment]) -> Iterator[Segment]:
        """What has the stage, beside the expected scene or after a glimpse of another, may be it, broken."""
        for before, after in itertools.pairwise([None, *segments, None]):
            frames = self._between(before.last if before else None, after.first if after else None)
            if (
                before
                and before.role != "perhaps"
                and (before.role == "expected" or len(before.telling) <= 2 * TELLING_DUMPS)
            ):
                scorer, near = before.scorer, slice(max(len(before.places), 4 * TELLING_DUMPS))
            elif after and after.role == "expected":
                scorer, near = after.scorer, slice(-len(after.places), None)
            else:
                continue
            if staged := [frame for frame in frames if scorer.shows_stage(frame.shot)][near]:
                at = Counter(scorer.at(frame.shot) for frame in staged).most_common(1)[0][0]
                staged = [frame for frame in staged if scorer.at(frame.shot) == at]
            if len(staged) > 1:
                yield self._whole(staged, "perhaps", scorer)


def _trimmed(stretch: Stretch) -> Stretch | None:
    """From the first dump that fits to the last."""
    scorer, poses = stretch.scorer, stretch.scorer.reference.cues.poses
    scores = (scorer.score(frame.shot) for frame in stretch.frames)
    fitting = [
        n
        for n, (score, cue) in enumerate(zip(scores, stretch.cues, strict=True))
        if score.fits and score.costs[poses[cue]] < NO_SCENE
    ]
    if not fitting:
        return None
    # An empty stage or a black screen belongs to it only if nothing else lies between.
    telling = [n for n in fitting if scorer.reference.telling[poses[stretch.cues[n]]]] or fitting
    sure = next((n for n in telling if scorer.score(stretch.frames[n].shot).is_sure), 0)
    titles = [n for n in range(sure) if scorer.registration.screen(stretch.frames[n].shot) == "title"]
    telling = [n for n in telling if n > max(titles, default=-1)]  # a boot logo may be somewhat like a scene
    first, last, inside = telling[0], telling[-1], set(fitting)
    while first - 1 in inside:
        first -= 1
    while last + 1 in inside:
        last += 1
    return Stretch(scorer, stretch.frames[first : last + 1], stretch.cues[first : last + 1])
