"""The picture stands still for much longer than the reference's does."""

from analyze._judge.decide.case import Case, Defect

RANK = 30
ADVICE = "Read the run's log from that frame on: the script or the whole machine has stopped."


def detect(case: Case) -> Defect | None:
    phrase = f"the picture stands still for {case.held} frames, where the reference moves on"
    return Defect("frozen", case.pose, None, 0, phrase) if case.held else None
