"""A run set against one take of one scene: registered, triaged, and with a reading for each dump."""

from dataclasses import dataclass, field

import numpy as np

from analyze._judge.read.footage import Footage, Shot
from analyze._judge.register.reference import Reference
from analyze._judge.register.registration import frame_run, placed, recoloured
from analyze._retired import thresholds as limit
from analyze._retired.continuity import Progress
from analyze._retired.examiners import Examiner, examiner_for
from analyze._retired.matching import OUT_OF_ORDER
from analyze._retired.readings import Reading
from analyze._retired.triage import is_bare_backdrop, known_screens, mark_wiped_screens
from refbank.pixels import Mask
from refbank.profile import Allowance
from refbank.scenery import screen_type_of_scene


@dataclass(eq=False)
class Trial:
    reference: Reference
    examiner: Examiner
    readings: list[Reading]  # one for each dump
    recognised: bool  # some dump shows the reference's setting
    progress: Progress | None = None
    covered: Mask = field(default_factory=lambda: np.zeros(1, bool))  # for each slot

    @property
    def scene(self) -> str:
        return self.reference.record.scene

    @property
    def in_scene(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.in_scene]

    @property
    def blamed(self) -> list[Reading]:
        """The dumps whose pixels differ from their place in the reference."""
        return [r for r in self.readings if r.state == "mismatch" and r.slot is not None]

    @property
    def coverage(self) -> float:
        return float(self.covered.mean())

    def confirms(self, reading: Reading) -> bool:
        """Whether the dump is one of the scene's pictures, and one that says something."""
        is_own = reading.is_in_order or reading.state == "frozen" or reading.doubt == OUT_OF_ORDER
        shows_actor = not self.reference.has_actors or (reading.area or 0) >= limit.SPRITE_AREA
        return (
            is_own and shows_actor and reading.pose is not None and bool(self.reference.telling[reading.pose])
        )


def look_at(
    footage: Footage, reference: Reference, allowed: frozenset[Allowance]
) -> tuple[Trial, list[Shot]]:
    """A glance at the dumps in their own colours, with the run's background worked out."""
    trial, showing = glance_at(footage, reference, recolour=False)
    settle(trial, showing, allowed)
    return trial, showing


def settle(trial: Trial, showing: list[Shot], allowed: frozenset[Allowance]) -> None:
    bare = list(dict.fromkeys(reading.shot for reading in trial.readings if reading.screen == "ocean"))
    trial.examiner.settle(showing, trial.examiner.registration.view(bare[-1]) if bare else None, allowed)


def glance_at(footage: Footage, reference: Reference, recolour: bool = True) -> tuple[Trial, list[Shot]]:
    """Register the reference and triage the dumps. Also returns the shots that show its setting."""
    framed = frame_run(footage, reference)
    screens = known_screens(framed)
    candidates = [shot for shot in footage.shots if screens[shot] == "unknown"]
    own_size = [shot for shot in candidates if shot.shape == framed.framing.shape]
    registration = placed(framed, own_size)
    screens.update({shot: "ocean" for shot in own_size if is_bare_backdrop(shot, registration)})
    if recolour:
        registration = recoloured(registration, [shot for shot in own_size if screens[shot] == "unknown"])
    examiner = examiner_for(registration, telemetry=any(shot.metrics.telemetry_present for shot in own_size))
    usable = registration.framing.fits and len(reference.frames) > 0
    candidates = [shot for shot in candidates if screens[shot] != "ocean" or not reference.has_stage]
    showing = [shot for shot in candidates if usable and examiner.shows_scene(shot)]
    screens.update(dict.fromkeys(showing, screen_type_of_scene(reference.bank.profile, reference.has_stage)))
    readings = [
        Reading(dump, screens[dump.shot]) if dump.shot else Reading(dump, state="unreadable")
        for dump in footage.dumps
    ]
    mark_wiped_screens(readings, registration)
    return Trial(reference, examiner, readings, recognised=bool(showing)), showing
