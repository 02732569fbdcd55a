"""Something else is drawn than the reference has, and no simpler account fits."""

from analyze._judge.decide.case import Case, Defect

RANK = 90
ADVICE = "Compare the dump with its reference in the review."
UNNAMED = "differ from the reference"


def detect(case: Case) -> Defect:
    return case.defect("content_changed", f"{case.what()} {UNNAMED}")
