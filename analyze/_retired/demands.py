"""Differences that hold for a whole run: allowed and named, not allowed, or asked for by the boot string."""

import re
from dataclasses import dataclass

from analyze._judge.compare.variants import shows
from analyze._judge.decide.case import Defect
from analyze._judge.decide.faults.displaced import in_words
from analyze._judge.read.footage import spread
from analyze._retired import thresholds as limit
from analyze._retired.trial import Trial
from analyze.model import Variation
from refbank.pixels import Box, bounds, count
from refbank.profile import Allowance
from refbank.scenery import boxes_of


@dataclass(frozen=True)
class Differences:
    variations: tuple[Variation, ...]
    defects: tuple[Defect, ...]


def run_differences(trial: Trial, allowed: frozenset[Allowance], boot_string: str) -> Differences:
    if not trial.recognised or not trial.in_scene:
        return Differences((), ())
    registration = trial.examiner.registration
    variations, defects = [*_capture(trial), *_named(trial)], []
    shape = registration.framing.view_shape
    if registration.moved != (0, 0):
        slid = trial.examiner.background.slid
        stage_only = trial.reference.has_stage and not slid
        stage = trial.reference.bank.profile.stage.name if stage_only else "whole picture"
        phrase = f"the {stage} has moved from its place in the reference: {in_words(registration.moved)}"
        if "stage-offset" in allowed and not slid:
            variations.append(Variation("stage-offset", "stage offset", phrase))
        else:
            area = registration.stage if stage_only else trial.examiner.background.visible
            defects.append(Defect("displaced", None, bounds(area), count(area), phrase))
    if colours := registration.colour_map:
        if colours.is_tone_curve and "tone-curve" in allowed:
            variations.append(Variation("tone-curve", "tone curve", colours.description))
        else:
            defects.append(
                Defect(
                    "wrong_colours", None, Box(0, 0, *shape[::-1]), shape[0] * shape[1], colours.description
                )
            )
    if trial.reference.has_stage:
        defects += _unmet(trial, " ".join(boot_string.casefold().split()))
    return Differences(tuple(variations), tuple(defects))


def _capture(trial: Trial) -> list[Variation]:
    framing = trial.examiner.registration.framing
    found = []
    if framing.shrink != framing.enlarge:
        found.append(
            Variation(
                "capture",
                "scale",
                f"the dumps are {framing.shrink[1] / framing.enlarge[1]:g} times the reference's size",
            )
        )
    if any(reading.shot.metrics.telemetry_present for reading in trial.in_scene):
        found.append(Variation("capture", "telemetry", "what lies under the telemetry was not compared"))
    return found


def _named(trial: Trial) -> list[Variation]:
    """Another backdrop gets the name of the profile's variant, such as night, where one fits."""
    registration, named = trial.examiner.registration, []
    for variation in trial.examiner.background.variations:
        variants = [
            v
            for v in trial.reference.bank.profile.variants
            if v.on == "screen" and variation.name == "backdrop"
        ]
        for variant in variants:
            theirs = shows(
                variant, trial.reference.layers.plate, trial.reference.layers.known, (0, 0), (0, 0)
            )
            if theirs is False and shows(
                variant,
                trial.examiner.background.picture,
                registration.outside_overlay,
                (0, 0),
                registration.framing.screen_at,
            ):
                variation = Variation(
                    "backdrop", variant.name, f"the backdrop shows {variant.name}, unlike the reference's"
                )
        named.append(variation)
    return named


def _unmet(trial: Trial, boot: str) -> list[Defect]:
    registration, profile = trial.examiner.registration, trial.reference.bank.profile
    defects = []
    shots = spread([reading.shot for reading in trial.in_scene if reading.slot is not None], 7)
    for variant in profile.variants:
        if f" {' '.join(variant.boot.casefold().split())} " in f" {boot} ":
            at = registration.stage_at, registration.framing.screen_at
            seen = [
                shows(variant, registration.view(shot), registration.outside_overlay, *at) for shot in shots
            ]
            if seen.count(False) > 2 * seen.count(True):
                box = boxes_of(variant, *at)[0].clipped(registration.framing.view_shape)
                phrase = (
                    f'the boot string asks for {variant.name} ("{variant.boot}"), which the run does not show'
                )
                defects.append(Defect("content_changed", None, box, box.width * box.height, phrase))
    word = profile.stage.position_word
    if (
        word
        and profile.stage.top
        and (asked := re.search(rf"(?:^| ){re.escape(word.casefold())} (-?\d{{1,6}}) (-?\d{{1,6}})\b", boot))
    ):
        x, y = (registration.stage_at[axis] - registration.framing.screen_at[axis] for axis in (0, 1))
        if max(abs(x - int(asked[1])), abs(y - int(asked[2]))) > limit.POSITION_SLACK:
            phrase = (
                f"the boot string puts the {profile.stage.name} at {asked[1]} {asked[2]}, "
                f"and the run has it at {x} {y}"
            )
            defects.append(
                Defect("displaced", None, bounds(registration.stage), count(registration.stage), phrase)
            )
    return defects
