"""From a trial's dumps to findings, and from findings to the run's failure mode."""

import itertools
from collections import Counter
from dataclasses import dataclass, replace

from analyze._judge.decide.case import Defect
from analyze._judge.read.captures import RunRecord
from analyze._retired import thresholds as limit
from analyze._retired.bookends import interrupt, is_screen
from analyze._retired.demands import Differences, run_differences
from analyze._retired.doubts import doubt_of
from analyze._retired.readings import Reading
from analyze._retired.trial import Trial
from analyze.model import Finding, Mode
from refbank.profile import Allowance

MAX_FINDINGS = 40


@dataclass(frozen=True, eq=False)
class Outcome:
    trial: Trial
    mode: Mode
    reason: str
    findings: tuple[Finding, ...]
    differences: Differences

    @property
    def first_bad_frame(self) -> int | None:
        return min((finding.first_frame for finding in self.findings), default=None)


def conclude(trial: Trial, allowed: frozenset[Allowance], record: RunRecord) -> Outcome:
    _mark_stuck(trial)
    _mark_no_sprites(trial)
    differences = run_differences(trial, allowed, record.boot_string)
    scene = trial.in_scene
    findings = [finding_of(trial, defect, scene[0], scene[-1]) for defect in differences.defects]
    findings += _dump_findings(trial)
    for reading in scene if differences.defects else ():
        if reading.state == "match":
            reading.blame(replace(differences.defects[0], pose=reading.pose))
    if findings:
        return Outcome(
            trial, findings[0].mode, findings[0].sentence, tuple(findings[:MAX_FINDINGS]), differences
        )
    if doubt := doubt_of(trial, record):
        return Outcome(trial, *doubt, (), differences)
    reason = (
        f"All {len(scene)} dumps of the scene match {trial.scene}, and they span {trial.coverage:.0%} of it."
    )
    if len(scene) == 1:
        reason = f"The one dump of the scene matches {trial.scene}."
    return Outcome(trial, "none", reason, (), differences)


def finding_of(trial: Trial, defect: Defect, first: Reading, last: Reading) -> Finding:
    framing = trial.examiner.registration.framing
    box = defect.box and framing.in_dump(defect.box)
    return Finding(
        defect.mode,
        first.number,
        last.number,
        box,
        defect.pixels,
        f"From frame {first.number}, {defect.phrase}.",
    )


def _mark_stuck(trial: Trial) -> None:
    """A run that never gets to a scene is stuck on the screen that fills its last third."""
    readable = [reading for reading in trial.readings if reading.dump.shot]
    screens = Counter(reading.screen for reading in readable[len(readable) * 2 // 3 :] if is_screen(reading))
    if trial.in_scene or not screens or not trial.examiner.registration.framing.fits:
        return
    stuck_on = screens.most_common(1)[0][0]
    ending = itertools.dropwhile(lambda reading: reading.screen != stuck_on, reversed(readable))
    for reading in itertools.takewhile(lambda reading: reading.screen == stuck_on, ending):
        interrupt(reading, f", and {trial.scene} never starts")


def _mark_no_sprites(trial: Trial) -> None:
    """No actor ever shows: every dump is an empty stage, or lacks the greater part of its pose."""
    scene = [reading for reading in trial.in_scene if reading.area is not None]
    blamed = [reading for reading in scene if reading.defect]
    if not trial.recognised or not blamed or trial.reference.record.whole:
        return
    areas = {reading.area for reading in scene}
    empty = max(area or 0 for area in areas) < limit.SPRITE_AREA
    only_scenery = (
        len(areas) <= limit.SCENERY_PICTURES < len(trial.reference.areas) / 4 and len(blamed) > len(scene) / 2
    )
    lacking = {r.area for r in blamed if r.defect and r.defect.mode == "content_missing"}
    if empty or (only_scenery and lacking == {reading.area for reading in blamed}):
        name = trial.reference.bank.profile.stage.name if trial.reference.has_stage else "scenery"
        for reading in blamed:
            if reading.defect:
                phrase = f"the {name} is there, but no actor ever shows"
                reading.blame(replace(reading.defect, mode="background_only_missing_sprites", phrase=phrase))


def _dump_findings(trial: Trial) -> list[Finding]:
    """One for each stretch of dumps with one kind of defect. The commonest kind comes first."""
    stretches: list[list[Reading]] = []
    latest: dict[Mode, tuple[int, list[Reading]]] = {}
    for place, reading in enumerate(trial.in_scene):
        if reading.defect:
            seen_at, stretch = latest.get(reading.defect.mode, (-limit.FINDING_GAP - 2, []))
            if place - seen_at > limit.FINDING_GAP + 1:
                stretches.append(stretch := [])
            stretch.append(reading)
            latest[reading.defect.mode] = place, stretch
    weights: Counter[Mode] = Counter()
    for reading in trial.readings:
        if reading.defect:  # a detector that explains some dumps is likely right about the rest
            weights[reading.defect.mode] += 1 if reading.defect.mode == "content_changed" else 2
    findings = [finding_of(trial, s[0].defect, s[0], s[-1]) for s in stretches if s[0].defect]
    return sorted(findings, key=lambda finding: (-weights[finding.mode], finding.first_frame))
