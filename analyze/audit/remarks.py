"""What an audit has to say. Only a problem makes verdicts unsafe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Level = Literal["problem", "warning", "note"]
LEVELS: tuple[Level, ...] = ("problem", "warning", "note")
MOST_NAMED = 6


@dataclass(frozen=True)
class Remark:
    level: Level
    kind: str  # docs/check.md lists them
    scenes: tuple[str, ...]
    message: str


def some(items: Sequence[object]) -> str:
    rest = f" and {len(items) - MOST_NAMED:,} more" if len(items) > MOST_NAMED else ""
    return ", ".join(map(str, items[:MOST_NAMED])) + rest


def title_of(scene: str, variant: str) -> str:
    return f"{scene} ({variant})" if variant else scene
