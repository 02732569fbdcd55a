"""Something is drawn that the reference does not have: a ghost, a trail, a seam, garbage."""

from analyze._judge import thresholds as limit
from analyze._judge.decide.case import Case, Defect
from analyze.model import Wrong

RANK = 80
ADVICE = "Check that the picture is restored behind what moves, and that nothing writes over it."


def detect(case: Case) -> Defect | None:
    if case.evidence.share(Wrong.EXTRA) < limit.MOSTLY_EXTRA:
        return None
    box = case.evidence.box
    shape = "a seam of " if min(box.width, box.height) <= 2 and max(box.width, box.height) > 40 else ""
    return case.defect("content_extra", f"{shape}{{pixels}} {{place}} should not be there")
