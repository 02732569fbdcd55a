"""One dump's page of the ledger: an entry for every pixel."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from analyze._judge.compare.claims import Claim, Column, Entry
from analyze.model import Variation
from refbank.pixels import Box, Bytes, Mask, bounds

WRONG = Entry("wrong")


@dataclass(frozen=True)
class Line:
    entry: Entry
    pixels: int
    box: Box  # in the view


@dataclass(frozen=True)
class Account:
    """A sheet's totals. Sheets are too large to keep, and are made again when they are wanted."""

    lines: tuple[Line, ...]
    variations: tuple[Variation, ...]
    excuse: str | None = None  # under which the pixels that no rule claimed were moved to unchecked
    doubt: str | None = None  # why the dump is neither confirmed nor blamed

    def total(self, column: Column) -> int:
        return sum(line.pixels for line in self.lines if line.entry.column == column)

    @property
    def unexplained(self) -> Line | None:
        return next((line for line in self.lines if line.entry == WRONG), None)

    @property
    def objections(self) -> list[Line]:
        return [line for line in self.lines if line.entry.mode]

    def excused(self, why: str, doubt: str | None = None) -> "Account":
        lines = [
            replace(line, entry=Entry("unchecked", why)) if line.entry == WRONG else line
            for line in self.lines
        ]
        return replace(self, lines=tuple(lines), excuse=why, doubt=doubt)


class Sheet:
    """Every pixel starts out wrong."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._codes: Bytes = np.zeros(shape, np.uint8)
        self._entries = {WRONG: 0}
        self._variations: dict[Variation, None] = {}
        self._open: Mask | None = None

    @property
    def open(self) -> Mask:
        """Not to be changed."""
        if self._open is None:
            self._open = self._codes == 0
        return self._open

    def enter(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            if claim.entry.variation:
                self._variations[claim.entry.variation] = None
            entry = replace(claim.entry, variation=None)
            code = self._entries.setdefault(entry, len(self._entries))
            if (mask := claim.mask if claim.firm else claim.mask & self.open).any():
                np.copyto(self._codes, code, where=mask)
                self._open = None

    def inherited(self, changed: Mask) -> "Sheet":
        """For a dump that equals this sheet's picture, except where it has changed."""
        sheet = Sheet(changed.shape)
        sheet._codes, sheet._entries = self._codes * ~changed, dict(self._entries)
        sheet._variations = dict(self._variations)
        return sheet

    def objections(self) -> list[Claim]:
        return [
            Claim(entry, self._codes == code, True) for entry, code in self._entries.items() if entry.mode
        ]

    def column(self, column: Column) -> Mask:
        table = np.zeros(256, np.uint8)
        table[[code for entry, code in self._entries.items() if entry.column == column]] = 1
        return cv2.LUT(self._codes, table).view(np.bool_)

    def account(self) -> Account:
        lines, whole = [], Box(0, 0, *self._codes.shape[::-1])
        for entry, code in self._entries.items():
            mask = self._codes == code
            if pixels := int(np.count_nonzero(mask)):
                lines.append(
                    Line(entry, pixels, whole if entry.column in ("same", "allowed") else bounds(mask))
                )
        return Account(tuple(lines), tuple(self._variations))
