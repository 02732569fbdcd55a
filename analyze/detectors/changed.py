"""Something else is drawn than the reference has, and no simpler account fits."""

from analyze.detectors.case import Case, Defect


def detect(case: Case) -> Defect:
    return case.defect(
        "content_changed", f"{{pixels}} of {case.subject()} {{place}} differ from the reference"
    )
