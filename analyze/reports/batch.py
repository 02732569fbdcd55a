"""A build's runs taken together: their order, what has changed, and the exit status."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes

from analyze.reports.baseline import CHANGES, Baseline, Change, change_between, read_baseline, worst
from analyze.reports.documents import FORMAT_VERSION, dumps, plain, summary_json
from analyze.reports.entry import RunEntry, family_of, outcome_of, unusable_entry
from analyze.reports.folder import BATCH, INDEX, REVIEW, check_writable, write_text
from analyze.reports.pages import render
from analyze.reports.text import VERDICT_WORDS

__all__ = [
    "Baseline",
    "Batch",
    "assess_batch",
    "batch_json",
    "read_baseline",
    "unusable_entry",
    "write_batch_report",
]

EXIT_VALIDATED, EXIT_REGRESSION, EXIT_INCONCLUSIVE = 0, 1, 3


@dataclass(frozen=True)
class Row:
    entry: RunEntry
    known_failure: bool  # its scene is on the profile's list
    baseline_verdict: str | None
    change: Change | None  # None without a baseline

    @property
    def excused(self) -> bool:
        return self.known_failure and self.entry.outcome != "pass"

    @property
    def remarks(self) -> list[str]:
        """What is worth saying beside the verdict."""
        remarks = [self.change.replace("_", " ")] if self.change and self.change != "unchanged" else []
        return [*remarks, "known failure"] if self.excused else remarks

    @property
    def page(self) -> str | None:
        """The address of the run's page, from the batch's folder."""
        return self._address(REVIEW)

    @property
    def thumbnail(self) -> str | None:
        return self._address(self.entry.thumbnail)

    def _address(self, inside: str | None) -> str | None:
        if not self.entry.folder or not inside:
            return None
        return f"{quote_from_bytes(bytes(Path(self.entry.folder)))}/{inside}"


@dataclass(frozen=True)
class SceneResult:
    scene: str
    verdict: str  # the worst of its runs
    known_failure: bool
    baseline_verdict: str | None
    change: Change | None


@dataclass(frozen=True)
class Batch:
    rows: tuple[Row, ...]  # worst first
    scenes: tuple[SceneResult, ...]
    not_run: tuple[str, ...]

    @property
    def exit_status(self) -> int:
        outcomes = {row.entry.outcome for row in self.rows if not row.excused}
        if "fail" in outcomes:
            return EXIT_REGRESSION
        return EXIT_INCONCLUSIVE if "doubt" in outcomes or not self.rows else EXIT_VALIDATED

    @property
    def counts(self) -> dict[str, int]:
        """Runs by verdict, worst first, including the verdicts that no run has."""
        found = Counter(row.entry.verdict for row in self.rows)
        return {verdict: found[verdict] for verdict in VERDICT_WORDS}

    @property
    def changes(self) -> dict[Change, list[str]]:
        """Scenes by their change since the baseline."""
        found = {
            change: [scene.scene for scene in self.scenes if scene.change == change] for change in CHANGES
        }
        return {change: scenes for change, scenes in found.items() if scenes}

    @property
    def now_passing(self) -> list[str]:
        """Known failures that can come off the profile's list."""
        return [scene.scene for scene in self.scenes if scene.known_failure and scene.verdict == "validated"]

    @property
    def headline(self) -> str:
        excused = sum(row.excused for row in self.rows)
        known = f", {excused:,} known to fail" if excused else ""
        runs = "run" if len(self.rows) == 1 else "runs"
        return f"{self.counts['validated']:,} of {len(self.rows):,} {runs} validated{known}"


def assess_batch(
    entries: Iterable[RunEntry],
    bank_scenes: Sequence[str],
    known_failures: Collection[str],
    baseline: Baseline | None,
) -> Batch:
    rows, verdicts = [], defaultdict(list)
    for entry in entries:
        before = baseline.of_run(entry.name, entry.scene) if baseline else None
        change = change_between(before, entry.verdict) if baseline else None
        rows.append(Row(entry, entry.scene in known_failures, before, change))
        if entry.scene:
            verdicts[entry.scene].append(entry.verdict)
    scenes = []
    for scene in sorted(verdicts, key=_natural):
        before, now = baseline.of_scene(scene) if baseline else None, worst(verdicts[scene])
        change = change_between(before, now) if baseline else None
        scenes.append(SceneResult(scene, now, scene in known_failures, before, change))
    not_run = sorted((scene for scene in bank_scenes if scene not in verdicts), key=_natural)
    return Batch(tuple(sorted(rows, key=_urgency)), tuple(scenes), tuple(not_run))


def _urgency(row: Row) -> tuple[object, ...]:
    entry = row.entry
    return (
        entry.outcome == "pass",
        row.excused,
        row.change != "newly_broken",
        list(VERDICT_WORDS).index(entry.verdict),
        row.change != "fixed",
        _natural(entry.scene or ""),
        _natural(entry.name),
    )


def _natural(name: str) -> tuple[str, str]:
    """Sorts FISHING-2 before FISHING-10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name


def batch_json(batch: Batch) -> dict[str, Any]:
    runs = [
        {
            "run": row.entry.name,
            "scene": row.entry.scene,
            "verdict": row.entry.verdict,
            "reason": row.entry.reason,
            "known_failure": row.known_failure,
            "baseline_verdict": row.baseline_verdict,
            "change": row.change,
            "page": row.page,
            "summary": row.entry.summary and summary_json(row.entry.summary),
        }
        for row in batch.rows
    ]
    return plain(
        {
            "format_version": FORMAT_VERSION,
            "exit_status": batch.exit_status,
            "counts": batch.counts,
            "not_run": batch.not_run,
            "known_failures_now_passing": batch.now_passing,
            "scenes": batch.scenes,
            "runs": runs,
        }
    )


def write_batch_report(batch: Batch, out: Path) -> None:
    check_writable(out, batch=True)
    scenes = [scene.scene for scene in batch.scenes] + list(batch.not_run)
    summaries = [row.entry.summary for row in batch.rows if row.entry.summary]
    page = render(
        "batch/page.html",
        batch=batch,
        families=sorted({family_of(scene) or "" for scene in scenes}, key=_natural),
        builds=sorted({summary.build for summary in summaries if summary.build}),
        CHANGES=CHANGES,
        family_of=family_of,
        outcome_of=outcome_of,
    )
    write_text(out / INDEX, page)
    write_text(out / BATCH, dumps(batch_json(batch), indent=2) + "\n")
