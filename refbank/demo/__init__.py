"""A small island world drawn by code, with known answers, for `refbank demo` and the tests.

    write_references(folder)
    first_bad = write_run(run_folder, "FISHING-1", Variation(night=True, crop=True), fault="hole")

The profile for it is `demo-island`.
"""

from refbank.demo.faults import FAULTS
from refbank.demo.references import TITLE_FRAMES, write_references
from refbank.demo.runs import play, write_run
from refbank.demo.scenes import SCENES
from refbank.demo.showcase import DEMO_RUNS
from refbank.demo.variation import Variation

__all__ = [
    "DEMO_RUNS",
    "FAULTS",
    "SCENES",
    "TITLE_FRAMES",
    "Variation",
    "play",
    "write_references",
    "write_run",
]
