"""Something else is drawn than the reference has, and no simpler account fits."""

from analyze._judge.decide.case import Case, Defect

UNNAMED = "differ from the reference"


def detect(case: Case) -> Defect:
    return case.defect("content_changed", f"{{pixels}} of {case.subject()} {{place}} {UNNAMED}")
