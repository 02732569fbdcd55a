"""Judging and learning in memory, so that tests can teach a bank that they share and leave it as it is."""

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from worlds import Taught, judged, run_of, studied

from refbank.demo import SCENES, play
from refbank.imaging.pixels import channels, from_channels
from refbank.parts.library import known_of

REGRESSION = "visually_close_semantically_wrong"
BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) // 2 - 4


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def played(bank, scene, look=None, fault=None, **options):
    """The summary of a run of the demo's world, and the first dump that shows its fault."""
    dumps, look = list(play(scene, look, fault)), look or SCENES[scene].look
    record = {"boot_string": look.boot_string, "exit_code": look.exit_code, "timed_out": look.timed_out}
    run = run_of({dump.number: dump.picture for dump in dumps}, scene=scene, **record)
    first_bad = next((dump.number for dump in dumps if dump.faulty), None)
    return judged(bank, run, **options).analysis.summary, first_bad


def learned(bank, *runs, **options):
    found = studied(bank, *runs, **options)
    assert not found.refused, [why for _, why in found.refused]
    return Taught(bank, known_of(bank).plus(*found.facts(found.groups)))


def is_regression(summary):
    return summary.verdict not in ("validated", "inconclusive")


def new_kinds(summary):
    """Of what keeps the run from being validated, where nothing else does."""
    assert summary.dominant_failure_mode == "new_content", summary.reason
    return {thing.kind for thing in summary.new if thing.counts}


def numbered(pictures, interval=12):
    return {interval * n: picture for n, picture in enumerate(pictures)}


def painted(area, colour):
    def paint(picture):
        picture[area] = colour
        return picture

    return paint


def dithered(picture):
    rows, columns = np.indices(picture.shape)
    noisy = channels(picture) + BAYER[rows % 4, columns % 4, None]
    return from_channels(noisy.clip(0, 255).astype(np.uint8)) & np.uint32(0xF8F8F8)
