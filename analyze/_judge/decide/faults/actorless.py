"""The stage is there, and no actor ever shows."""

from analyze._judge.decide.case import Case, Defect

RANK = 20
ADVICE = "Check whether the scene's sprites were loaded and its script was started."


def detect(case: Case) -> Defect | None:
    if not case.actorless:
        return None
    reference = case.examiner.registration.reference
    name = reference.bank.profile.stage.name if reference.has_stage else "scenery"
    return case.defect("background_only_missing_sprites", f"the {name} is there, but no actor ever shows")
