"""What lies behind shows where an actor or a part of the stage should be."""

import numpy as np

from analyze._judge import thresholds as limit
from analyze._judge.decide.case import Case, Defect
from analyze.model import Wrong
from refbank.pixels import closed, colour_classes, count, grown, shifted
from refbank.scenery import watery

RANK = 40
ADVICE = "Check whether the sprite or its part was loaded, and how it is clipped."
RIM = 4


def detect(case: Case) -> Defect | None:
    share = case.evidence.share(Wrong.MISSING) + _share_of_holes_in_stage(case)
    if share < limit.ONE_KIND and not _looks_uncovered(case):
        return None
    return case.defect("content_missing", f"{{pixels}} of {case.subject()} {{place}} are missing")


def _share_of_holes_in_stage(case: Case) -> float:
    """The stage is background to the evidence, so the backdrop seen through it counts as extra there."""
    registration, box = case.examiner.registration, case.evidence.box
    profile = registration.reference.bank.profile
    on_stage = registration.stage[box.slices] & (case.evidence.kinds == Wrong.EXTRA.value)
    if profile.water.empty or not on_stage.any():
        return 0.0
    seen = case.view[box.slices]
    backdrop = watery(seen, profile)
    if count(backdrop & on_stage) or count(on_stage) > limit.PROP_CHANGE:
        backdrop |= profile.sky.holds(seen)
    # The stage's rim is not in its mask, and is missing along with the rest.
    holes = backdrop & (case.evidence.kinds == Wrong.EXTRA.value)
    return count(holes) / case.evidence.total if count(on_stage) >= 0.5 * count(holes) else 0.0


def _looks_uncovered(case: Case) -> bool:
    """What never leaves is in the plate, and nothing says what lies behind it.

    It is gone if the dump has the colours of the surroundings there, and the reference does not.
    """
    registration, found = case.examiner.registration, case.evidence
    if registration.reference.has_stage or registration.reference.record.whole:
        return False
    if found.total < limit.SPRITE_AREA:
        return False
    area = found.box.grown(RIM).clipped(case.view.shape)
    wrong = shifted(found.kinds > 0, (found.box.x - area.x, found.box.y - area.y), (area.height, area.width))
    seen = colour_classes(case.view[area.slices])
    wanted = colour_classes(
        registration.sprite(case.pose).over(case.examiner.background.picture)[area.slices]
    )
    rim = seen[grown(wrong, RIM) & ~closed(wrong, 2)]
    around = np.bincount(rim, minlength=1 << 15) > limit.RIM_COLOUR * len(rim)
    here, there = float(around[seen[wrong]].mean()), float(around[wanted[wrong]].mean())
    return here >= limit.LIKE_SURROUNDINGS and there <= here - limit.UNLIKE_SURROUNDINGS
