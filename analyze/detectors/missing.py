"""What lies behind shows where an actor or a part of the stage should be."""

from analyze import thresholds as limit
from analyze.detectors.case import Case, Defect
from analyze.model import Wrong
from refbank.pixels import count
from refbank.scenery import watery


def detect(case: Case) -> Defect | None:
    if (case.evidence.share(Wrong.MISSING) + _share_of_holes_in_stage(case)) < limit.ONE_KIND:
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
    if count(backdrop & on_stage) or count(on_stage) > limit.JUNK_AREA:
        backdrop |= profile.sky.holds(seen)
    # The stage's rim is not in its mask, and is missing along with the rest.
    holes = backdrop & (case.evidence.kinds == Wrong.EXTRA.value)
    return count(holes) / case.evidence.total if count(on_stage) >= 0.5 * count(holes) else 0.0
