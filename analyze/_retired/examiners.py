"""The two ways of looking at a dump: sprites before a fixed camera, and whole pictures."""

from functools import cached_property
from typing import Protocol

import numpy as np

from analyze._judge.compare.motion import CameraMotion, SpriteMotion
from analyze._judge.match import examiners
from analyze._judge.match.ranking import ProbeRanking, Scores, ThumbnailRanking
from analyze._judge.read.footage import Shot, spread
from analyze._judge.register.registration import Registration
from analyze._retired import thresholds as limit
from analyze._retired.background import Background, reference_background, run_background
from analyze._retired.evidence import Comparison, Evidence
from refbank.pixels import Mask, Picture, Sprite, differs, is_black
from refbank.profile import Allowance


class Examiner(Protocol):
    registration: Registration
    background: Background

    def shows_scene(self, shot: Shot) -> bool:
        """Whether this is recognisably the reference's setting, however broken."""

    def hope(self, shots: list[Shot]) -> float:
        """At most this share of the shots can be the reference's own pictures. Quick, and generous."""

    def settle(self, shots: list[Shot], bare: Picture | None, allowed: frozenset[Allowance]) -> None:
        """Work out the run's background from the shots that show the scene. Comes before what follows."""

    def costs(self, shot: Shot) -> Scores:
        """For each pose, from 0 for the best to 1."""

    def evidence(self, shot: Shot, pose: int) -> Evidence: ...

    def beyond_motion(self, shot: Shot, slot: int, found: Evidence) -> Evidence:
        """What is left of the evidence if the dump lies between sparse references."""

    def foreground_area(self, shot: Shot) -> int: ...

    def look(self, shot: Shot) -> bytes:
        """Equal for dumps that differ at most in waves and telemetry."""

    def query(self, shot: Shot) -> Sprite | None:
        """The dump as the bank's foregrounds were embedded; None if it has no foreground."""


def examiner_for(registration: Registration, telemetry: bool) -> Examiner:
    visible = (
        registration.outside_overlay
        if telemetry
        else registration.framing.visible(registration.reference.shape)
    )
    return (WholePictures if registration.reference.record.whole else Sprites)(registration, visible)


class Sprites(examiners.Sprites):
    def __init__(self, registration: Registration, visible: Mask) -> None:
        self.registration, self._visible = registration, visible
        self.background = reference_background(registration, visible)
        self.comparison = Comparison(registration, self.background)
        self.ranking = ProbeRanking(registration, self.background.visible)
        self._hits: dict[Shot, Scores] = {}

    def shows_scene(self, shot: Shot) -> bool:
        reference = self.registration.reference
        if (
            len(reference.landmarks.x) >= limit.POSE_PROBES
            and self.registration.stage_agreement(shot) >= limit.STAGE_SHOWN
        ):
            return True
        pose, share = self._likeliest(shot)
        return share >= limit.POSE_SHOWN and self._is_distinctive(pose, shot)

    def hope(self, shots: list[Shot]) -> float:
        reference = self.registration.reference
        if reference.record.sparse:
            return 1.0
        needed = limit.HOPEFUL_POSE * self.ranking.sizes
        hopeful = sum(bool((self._hits_of(shot) >= needed)[reference.telling].any()) for shot in shots)
        return hopeful / max(len(shots), 1)

    def settle(self, shots: list[Shot], bare: Picture | None, allowed: frozenset[Allowance]) -> None:
        if self.registration.moved != (0, 0) or (
            allowed - {"tone-curve"} and not self._is_as_referenced(shots)
        ):
            likeliest = {shot: self._likeliest(shot) for shot in spread(shots, 3 * limit.SAMPLE_DUMPS)}
            sure = [shot for shot, (_, share) in likeliest.items() if share >= 0.9]
            sample = spread(
                sure if len(sure) >= max(3, len(likeliest) / 5) else list(likeliest), limit.SAMPLE_DUMPS
            )
            samples = [
                (self.registration.view(shot), self.registration.sprite(likeliest[shot][0]))
                for shot in sample
            ]
            before = self.background.visible
            self.background = run_background(self.registration, self._visible, samples, bare, allowed)
            self.comparison = Comparison(self.registration, self.background)
            if not np.array_equal(before, self.background.visible):
                self.ranking, self._hits = ProbeRanking(self.registration, self.background.visible), {}

    def beyond_motion(self, shot: Shot, slot: int, found: Evidence) -> Evidence:
        return self._motion.unexplained(self.registration.view(shot), slot, found)

    @cached_property
    def _motion(self) -> SpriteMotion:
        return SpriteMotion(self.registration, self.background.picture)

    def _is_as_referenced(self, shots: list[Shot]) -> bool:
        """Whether dumps from all over the run are the reference's very pictures, background and all."""
        return len(shots) >= limit.PLAIN_DUMPS and all(
            not self.evidence(shot, self._likeliest(shot)[0]).total
            for shot in spread(shots, limit.PLAIN_DUMPS)
        )

    def _likeliest(self, shot: Shot) -> tuple[int, float]:
        """Before the background is known: the pose with the most pixels there and the fewest not."""
        hits, sizes = self._hits_of(shot), self.ranking.sizes
        pose = int((hits - 3 * (sizes - hits)).argmax())
        return pose, float(hits[pose] / sizes[pose]) if sizes[pose] else 1.0

    def _hits_of(self, shot: Shot) -> Scores:
        if (hits := self._hits.get(shot)) is None:
            hits = self.ranking.hits(self.registration.view(shot))
            if len(self._hits) < 5 * limit.FOREGROUND_CACHE:
                self._hits[shot] = hits
        return hits

    def _is_distinctive(self, pose: int, shot: Shot) -> bool:
        """A black pose is in every black screen, and a blue one in every sea."""
        sprite, profile = self.registration.sprite(pose), self.registration.reference.bank.profile
        lit = sprite.mask & ~is_black(sprite.pixels) & ~profile.water.holds(sprite.pixels)
        there = ~differs(self.registration.view(shot)[sprite.box.slices], sprite.pixels)[lit]
        return there.size >= limit.POSE_PROBES and float(there.mean()) >= limit.POSE_SHOWN


class WholePictures(examiners.WholePictures):
    def __init__(self, registration: Registration, visible: Mask) -> None:
        self.registration = registration
        self.background = reference_background(registration, visible)
        self._ranking = ThumbnailRanking(registration, self.background.visible)
        self._motion = CameraMotion(registration, self.background.visible)

    def shows_scene(self, shot: Shot) -> bool:
        return self._ranking.compare(self.registration.view(shot))[1]

    def hope(self, shots: list[Shot]) -> float:
        return 1.0

    def settle(self, shots: list[Shot], bare: Picture | None, allowed: frozenset[Allowance]) -> None:
        """Nothing lies behind a whole picture."""

    def beyond_motion(self, shot: Shot, slot: int, found: Evidence) -> Evidence:
        return self._motion.unexplained(self.registration.view(shot), slot, found)
