"""Aligning dumps with a reference in time: a path that may start anywhere, hold, skip and loop.

The pace is not known, so several are tried. Straying from the pace costs a little, which decides
among frames that look alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from analyze._judge import thresholds as limit
from analyze._judge.match.ranking import Scores

PACES = (1.0, 0.7, 1.4, 0.45, 2.0, 0.27, 3.0, 0.14)  # times the pace at which the dumps span the scene once
SPEEDS = (1, 0.8, 0.62, 0.45)  # of a timed reference's; a port runs at full speed or somewhat below
TRIAL_DUMPS = 150  # that the paces are tried on
MAX_CELLS = 2_000_000  # of the cost table; a longer run is aligned a stretch at a time


@dataclass(frozen=True, eq=False)
class Path:
    slots: NDArray[np.intp]  # for each dump
    pace: float  # slots per emulator frame


def align(
    costs: Sequence[Scores],
    numbers: NDArray[np.int64],
    slot_poses: NDArray[np.intp],
    slot_length: float | None,
) -> list[Path]:
    """The best path, then any that explain the dumps as well at another pace."""
    gaps, length = np.diff(numbers).astype(float), len(slot_poses)
    if not len(gaps) or length == 1:
        return [Path(np.array([int(own[slot_poses].argmin()) for own in costs]), 0.0)]
    once = length / (gaps.sum() + float(np.median(gaps)))
    paces = [once * factor for factor in PACES] + observed_paces(costs, gaps, slot_poses)
    if slot_length:
        paces = [factor / slot_length for factor in SPEEDS] + paces[::2]
    rows = [own[slot_poses].astype(np.float32) for own in costs[:TRIAL_DUMPS]]
    start = np.linspace(0, limit.LATE_START_COST, length, dtype=np.float32)
    tables, totals = dict[int, list[Scores]](), np.full(len(paces), np.inf, np.float32)
    for n in dict.fromkeys([len(paces) - 1, *range(len(paces))]):  # the observed pace is likely the best
        tables[n] = _forward(start, rows, gaps * paces[n], float(totals.min() + limit.RATE_TIE))
        totals[n] = tables[n][-1].min()
    order = np.argsort(totals, kind="stable").tolist()
    if len(costs) > TRIAL_DUMPS:
        return [Path(_in_stretches(start, costs, gaps * paces[order[0]], slot_poses), paces[order[0]])]
    close = [n for n in order if totals[n] <= totals[order[0]] + limit.RATE_TIE]
    return [Path(_backward(tables[n], gaps * paces[n]), paces[n]) for n in close]


def observed_paces(
    costs: Sequence[Scores], gaps: NDArray[np.float64], slot_poses: NDArray[np.intp]
) -> list[float]:
    steps = np.diff([own[slot_poses].argmin() for own in costs[:TRIAL_DUMPS]])
    onward = (steps >= 0) & (4 * steps < len(slot_poses))
    return [float(steps[onward].sum() / gaps[: len(steps)][onward].sum())] if steps[onward].any() else []


def _in_stretches(
    start: Scores, costs: Sequence[Scores], steps: NDArray[np.float64], slot_poses: NDArray[np.intp]
) -> NDArray[np.intp]:
    size, slots = max(MAX_CELLS // len(slot_poses), 100), np.zeros(len(costs), np.intp)
    first = 0
    while True:
        table = _forward(
            start, [own[slot_poses].astype(np.float32) for own in costs[first : first + size]], steps[first:]
        )
        slots[first : first + size] = _backward(table, steps[first:])
        if first + size >= len(costs):
            return slots
        first += size * 3 // 4  # the end of a stretch is unsure, so the next one begins before it
        start = np.where(np.arange(len(slot_poses)) == slots[first], 0, 1000).astype(np.float32)


def onward(reached: Scores, expected: float, loop_cost: float = limit.LOOP_COST) -> Scores:
    """The least cost of each slot one dump later. The scene is laid out twice, for loops."""
    length = len(reached)
    step, ahead, behind = _ramps(length, expected)
    twice, source = np.concatenate([reached + loop_cost, reached]), slice(length - step, 2 * length - step)
    running_ahead = np.minimum.accumulate((twice - ahead)[: source.stop])[source] + ahead[source]
    lagging = (twice + behind)[None, source.start :]
    window = cv2.erode(lagging, np.ones((1, step + 1), np.uint8), anchor=(0, 0))[0, :length]
    best: Scores = np.minimum(running_ahead, window - behind[source])
    return best


@lru_cache(64)
def _ramps(length: int, expected: float) -> tuple[int, Scores, Scores]:
    """The step in slots, and the costs of leading and of lagging, added up along the scene."""
    ramp, scale = np.arange(2 * length, dtype=np.float32), max(expected, 1.0)
    return min(round(expected), length), ramp * (limit.LEAD_COST / scale), ramp * (limit.LAG_COST / scale)


def ways_to(
    slot: int, length: int, expected: float, loop_cost: float = limit.LOOP_COST
) -> NDArray[np.float64]:
    """What it costs to get to the slot from each slot of the dump before."""
    advance = slot - np.arange(length)
    stray = advance % length - min(round(expected), length)
    off_pace = np.where(stray > 0, stray * limit.LEAD_COST, -stray * limit.LAG_COST) / max(expected, 1.0)
    return off_pace + (advance < 0) * loop_cost


def _forward(
    start: Scores, rows: list[Scores], steps: NDArray[np.float64], most: float = np.inf
) -> list[Scores]:
    """For each dump, the least cost of reaching each slot. It ends where all cost more than `most`."""
    table = [start + rows[0]]
    for row, expected in zip(rows[1:], steps.tolist(), strict=False):
        if (least := table[-1].min()) > most:
            break
        table.append(np.minimum(onward(table[-1], expected), least + limit.JUMP_COST) + row)
    return table


def _backward(table: list[Scores], steps: NDArray[np.float64]) -> NDArray[np.intp]:
    slots = np.zeros(len(table), np.intp)
    slots[-1] = table[-1].argmin()
    for dump in range(len(table) - 2, -1, -1):
        cost = ways_to(int(slots[dump + 1]), len(table[0]), steps[dump])
        slots[dump] = (table[dump] + np.minimum(cost, limit.JUMP_COST)).argmin()
    return slots
