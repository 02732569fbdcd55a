"""Cutting a run into playings of some takes."""

from collections.abc import Iterator
from itertools import pairwise

from analyze._judge import thresholds as limit
from analyze._judge.match.cuts import find_cuts
from analyze._judge.match.placing import Matcher
from analyze._judge.match.playing import Playing, core_of, follow
from analyze._judge.match.scouting import Scout
from analyze._judge.match.settling import settle
from analyze._judge.match.sightings import Lookout
from analyze._judge.match.timeline import Timeline
from analyze._judge.match.turns import Turn, find_turns
from analyze._judge.register.screens import with_transitions


class Cutter:
    def __init__(self, scout: Scout, wanted: Lookout, is_expected: bool) -> None:
        self.wanted, self._is_expected, self._allowed = wanted, is_expected, scout.allowed
        viewpoint, self._frames = wanted.viewpoint, scout.footage.frames
        kinds = with_transitions(
            [frame.shot for frame in self._frames], viewpoint.screens, viewpoint.registration
        )
        self._screens = {frame.index: kind for frame, kind in zip(self._frames, kinds, strict=True)}
        self._matchers: dict[Turn, Matcher] = {}

    def cut(self, lookouts: list[Lookout]) -> Timeline:
        may_vary = self._allowed & {"backdrop", "stage-offset", "props"}
        cuts = find_cuts(self._frames, self._screens, lookouts) if may_vary else set()
        turns = find_turns(self._frames, lookouts, self.wanted if self._is_expected else None, cuts)
        turns = [part for n, turn in enumerate(turns) for part in self._split(turn, n == 0)]
        main = self._main(turns)
        kept = [turn for turn in turns if turn is main or self._is_convincing(turn, main)]
        if self._is_expected and (
            lost := {t.lookout for t in turns} - {t.lookout for t in kept} - {self.wanted}
        ):
            return self.cut([own for own in lookouts if own not in lost])
        playings = self._followed(kept, main)
        if main is None and (main := self._stand_in(kept)):
            playings = self._followed([main], main) | playings
        own, viewpoint = playings.get(main) if main else None, self.wanted.viewpoint
        others = [playing for playing in playings.values() if playing is not own]
        usurper = next((other for other in others if _usurps(other, own, self._frames[-1].index)), None)
        inside = {place.frame.index for place in own.places} if own else set()
        others = [o for o in others if o is usurper or not inside.issuperset(p.frame.index for p in o.places)]
        ordered = sorted([own, *others] if own else others, key=lambda playing: playing.places[0].frame.index)
        return Timeline(
            viewpoint.laid(self.wanted.reference),
            self._screens,
            viewpoint.stages,
            tuple(ordered),
            own,
            usurper,
        )

    def _split(self, turn: Turn, is_first: bool) -> Iterator[Turn]:
        """At each gap that lies outside the scene: it had ended before the gap, or begins only after it.

        Repeated poses, and a pose that a walk meets by chance, can hide that from the path through all takes.
        """
        seen = [
            n
            for n in range(turn.start, turn.stop)
            if self._matcher(turn).study(self._frames[n].shot).exact is not None
        ]
        start, (opening, closing) = turn.start, turn.lookout.reference.action
        if (
            seen
            and len(seen) <= seen[-1] - seen[0]
            and turn.lookout.reference.has_stage
            and not turn.lookout.reference.record.sparse
        ):
            path = self._matcher(turn).paths([self._frames[n] for n in seen])[0]
            for (a, b), (before, after) in zip(pairwise(seen), pairwise(path.slots.tolist()), strict=True):
                has_ended, begins = closing - before <= path.margin, after - opening <= path.margin
                is_chance = not is_first and (a == seen[0] or b == seen[-1])
                if b > a + 1 and ((after < before and has_ended and begins) or is_chance):
                    yield Turn(turn.lookout, start, a + 1)
                    start = b
        yield Turn(turn.lookout, start, turn.stop)

    def _main(self, turns: list[Turn]) -> Turn | None:
        """The first that is more than a glimpse, unless the capture began in the middle of it."""
        own = [turn for turn in turns if turn.lookout is self.wanted or not self._is_expected]
        if len(own) > 1 and own[0].start == 0 and own[1].stop - own[1].start > own[0].stop:
            own = own[1:]
        return max(own, key=lambda turn: min(turn.stop - turn.start, limit.MIN_DUMPS), default=None)

    def _is_convincing(self, turn: Turn, main: Turn | None) -> bool:
        """Whether a scene that was not asked for is playing, as against a wrong dump that looks like it."""
        frames, matcher = self._frames[turn.start : turn.stop], self._matcher(turn)
        reference, sightings = turn.lookout.reference, [turn.lookout.sighting(frame.shot) for frame in frames]
        seen = [own.pose if own and own.costs is not None else None for own in sightings]
        fits = [matcher.study(frame.shot).exact for frame in frames]
        # Actors on a stage look alike, and so do whole pictures. Then some dumps must be the very frames.
        may_mislead = reference.record.sparse if reference.has_stage else main is not None
        if may_mislead and len(set(fits) - {None}) < min(2, len(reference.areas)):
            return False
        fits = seen if reference.record.sparse else fits
        fitting = sum(pose is not None for pose in fits)
        if main:
            is_lively = len(set(seen) - {None}) >= min(limit.MIN_DUMPS, len(reference.areas))
            return fitting == len(frames) or (is_lively and len(frames) >= limit.MIN_DUMPS)
        lit = sum(self._screens[frame.index] == "unknown" for frame in self._frames[turn.start :])
        return fitting >= len(frames) / 2 and fitting >= min(limit.MIN_DUMPS, limit.FOREIGN_SHARE * lit)

    def _stand_in(self, others: list[Turn]) -> Turn | None:
        """Where the take never plays: what plays first, else what has its setting, else the run's ending."""
        frames, registration = self._frames, self.wanted.viewpoint.registration
        if others and self.wanted.reference.frames:
            return Turn(self.wanted, others[0].start, others[0].stop, stands_in=True)
        if not registration.framing.fits or not self.wanted.reference.frames:
            return None
        if showing := [n for n, frame in enumerate(frames) if self.wanted.sighting(frame.shot)]:
            return Turn(self.wanted, showing[0], showing[-1] + 1)
        kinds = [
            self._screens[f.index] if f.shot.shape == registration.framing.shape or f.shot.black else None
            for f in frames
        ]
        ending = [kind for kind in kinds[len(kinds) * 2 // 3 :] if kind]
        if not ending:
            return None
        stuck_on = max(dict.fromkeys(ending), key=ending.count)
        stop = start = len(kinds) - kinds[::-1].index(stuck_on)
        while start and kinds[start - 1] == stuck_on:
            start -= 1
        return Turn(self.wanted, start, stop)

    def _matcher(self, turn: Turn) -> Matcher:
        if turn not in self._matchers:
            shots = list(dict.fromkeys(frame.shot for frame in self._frames[turn.start : turn.stop]))
            bare = [f.shot for f in self._frames[: turn.start] if self._screens[f.index] == "ocean"]
            self._matchers[turn] = Matcher(
                settle(turn.lookout, shots, bare[-1] if bare else None, self._allowed)
            )
        return self._matchers[turn]

    def _followed(self, turns: list[Turn], main: Turn | None) -> dict[Turn, Playing]:
        """The main one has first claim on the dumps between two."""
        spans = [core_of(turn, self._frames, self._screens, self._matcher(turn)) for turn in turns]
        playings = {}
        position = {frame.index: n for n, frame in enumerate(self._frames)}
        for n in sorted(range(len(turns)), key=lambda n: turns[n] is not main):
            turn, until = turns[n], spans[n + 1][0] if n + 1 < len(turns) else len(self._frames)
            room = range(spans[n - 1][1] if n else 0, until)
            playing = follow(self._matcher(turn), turn, self._frames, room, self._screens, turn is main)
            spans[n] = position[playing.places[0].frame.index], position[playing.places[-1].frame.index] + 1
            playings[turn] = playing
        return {turn: playings[turn] for turn in turns}


def _usurps(other: Playing, main: Playing | None, last_index: int) -> bool:
    """Whether another scene plays in the main one's time. A branch may pass through a part of another."""
    if main is None or other.scene == main.scene:
        return False
    overlaps = (
        main.places[0].frame.index <= other.places[-1].frame.index
        and other.places[0].frame.index <= main.places[-1].frame.index
    )
    is_whole = other.covered.mean() >= limit.MIN_COVERAGE or (
        other.covered[0] and other.places[-1].frame.index == last_index
    )
    return overlaps and (not main.sighted or bool(is_whole))
