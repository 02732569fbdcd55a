"""Naming what is wrong with a dump. To add a detector, write a module with a `detect` and list it here."""

from analyze._judge.decide.case import Case, Defect
from analyze._judge.decide.faults import changed, displaced, extra, mirrored, missing, recoloured

# The first to explain a dump names it. `changed` explains any.
DETECTORS = (missing.detect, displaced.detect, recoloured.detect, mirrored.detect, extra.detect)


def diagnose(case: Case) -> Defect:
    return next((defect for detect in DETECTORS if (defect := detect(case))), None) or changed.detect(case)
