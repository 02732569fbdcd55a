"""Recall and reciprocal rank, with what chance would give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

Z_95 = 1.959964


@dataclass(frozen=True)
class Answer:
    rank: int | None  # of the first right candidate, from 1; None if the query found nothing
    right: int  # candidates that count as right
    candidates: int


@dataclass(frozen=True)
class Figure:
    value: float
    chance: float
    lower_bound: float | None = None  # of the 95% Wilson interval


@dataclass(frozen=True)
class Figures:
    queries: int
    recall_at_1: Figure
    recall_at_5: Figure
    mrr: Figure


def figures_of(answers: Sequence[Answer]) -> Figures | None:
    if not answers:
        return None
    mrr = fmean(1 / answer.rank if answer.rank else 0 for answer in answers)
    by_chance = fmean(
        sum((_chance(a, rank) - _chance(a, rank - 1)) / rank for rank in range(1, a.candidates + 1))
        for a in answers
    )
    return Figures(
        len(answers), _recall(answers, 1), _recall(answers, 5), Figure(round(mrr, 4), round(by_chance, 4))
    )


def wilson_lower_bound(hits: int, trials: int) -> float:
    spread = Z_95 * math.sqrt(hits * (trials - hits) / trials + Z_95**2 / 4)
    return max((hits + Z_95**2 / 2 - spread) / (trials + Z_95**2), 0.0)


def _recall(answers: Sequence[Answer], depth: int) -> Figure:
    hits = sum(answer.rank is not None and answer.rank <= depth for answer in answers)
    chance = fmean(_chance(answer, depth) for answer in answers)
    return Figure(
        round(hits / len(answers), 4), round(chance, 4), round(wilson_lower_bound(hits, len(answers)), 4)
    )


def _chance(answer: Answer, depth: int) -> float:
    """That a random order has a right candidate among its first few: all the right ones may miss them."""
    later = max(answer.candidates - depth, 0)
    return 1 - math.comb(later, answer.right) / math.comb(answer.candidates, answer.right)
