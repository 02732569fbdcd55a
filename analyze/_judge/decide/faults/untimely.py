"""One of the reference's own pictures shows at the wrong time."""

from analyze._judge.decide.case import Case, Defect

RANK = 35
ADVICE = "Check the game's timers, and which frame buffer is shown."


def detect(case: Case) -> Defect | None:
    return case.defect("content_changed", case.untimely) if case.untimely else None
