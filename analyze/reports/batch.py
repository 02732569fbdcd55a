"""A build's runs taken together: their order, what has changed, and the exit status."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes

from analyze.reports._pins import is_pinned
from analyze.reports.baseline import CHANGES, Baseline, Change, change_between, read_baseline, worst
from analyze.reports.documents import FORMAT_VERSION, dumps, plain, summary_json
from analyze.reports.entry import RunEntry, family_of, outcome_of, unusable_entry
from analyze.reports.folder import BATCH, INDEX, REVIEW, check_writable, write_text
from analyze.reports.pages import render
from analyze.reports.text import VERDICT_WORDS, counted
from refbank.profile import PinnedFailure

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
    known_failure: bool  # the profile excuses it, should it fail
    baseline_verdict: str | None
    change: Change | None  # None without a baseline
    unpinned: bool = False  # its scene has pinned failures, and this one is none of them

    @property
    def excused(self) -> bool:
        return self.known_failure and self.entry.outcome != "pass"

    @property
    def remarks(self) -> list[str]:
        """What is worth saying beside the verdict."""
        remarks = [self.change.replace("_", " ")] if self.change and self.change != "unchanged" else []
        return remarks + ["known failure"] * self.excused + ["not the pinned failure"] * self.unpinned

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
class Skipped:
    path: str  # from the capture's folder
    reason: str


@dataclass(frozen=True)
class Shard:
    """One part of a batch, with what `refbank merge` needs to make the whole."""

    number: int  # from 1
    count: int
    captures: str  # a hash of the names and builds of all shards' runs
    judged_with: str  # a hash of the references, profile, options and refbank's version
    scenes: tuple[str, ...]  # the bank's
    baseline: tuple[tuple[str, str | None, str], ...] | None  # each earlier run, its scene and its verdict


@dataclass(frozen=True)
class Batch:
    rows: tuple[Row, ...]  # worst first
    scenes: tuple[SceneResult, ...]
    not_run: tuple[str, ...]
    require_all: bool = False  # a scene without a run is inconclusive
    skipped: tuple[Skipped, ...] = ()
    warnings: tuple[str, ...] = ()
    shard: Shard | None = None

    @property
    def exit_status(self) -> int:
        outcomes = {row.entry.outcome for row in self.rows if not row.excused}
        if "fail" in outcomes:
            return EXIT_REGRESSION
        is_short = not (self.rows or self.shard) or (self.require_all and self.not_run)
        return EXIT_INCONCLUSIVE if "doubt" in outcomes or is_short else EXIT_VALIDATED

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
    def run_changes(self) -> dict[Change, list[str]]:
        """Runs by their change since the baseline, each named by its scene where that is enough."""
        runs_of = Counter(row.entry.scene for row in self.rows)
        found: dict[Change, list[str]] = {change: [] for change in CHANGES}
        for row in self.rows:
            scene, name = row.entry.scene, row.entry.name
            if row.change:
                found[row.change].append(
                    f"{scene} ({name})" if scene and runs_of[scene] > 1 else scene or name
                )
        return {change: sorted(names, key=_natural) for change, names in found.items() if names}

    @property
    def skipped_by_reason(self) -> dict[str, list[str]]:
        """The rarest first: every run of a build may have the same copies or older attempts."""
        paths = defaultdict(list)
        for skipped in self.skipped:
            paths[skipped.reason].append(skipped.path)
        return dict(sorted(paths.items(), key=lambda group: len(group[1])))

    @property
    def now_passing(self) -> list[str]:
        """Known failures that can come off the profile's list."""
        return [scene.scene for scene in self.scenes if scene.known_failure and scene.verdict == "validated"]

    @property
    def headline(self) -> str:
        excused = sum(row.excused for row in self.rows)
        known = f", {excused:,} known to fail" if excused else ""
        parts = [f"{self.counts['validated']:,} of {counted(len(self.rows), 'run')} validated{known}"]
        if self.not_run:
            scenes = counted(len(self.scenes) + len(self.not_run), "scene")
            parts.append(f"{len(self.scenes):,} of {scenes} captured")
        if self.shard:
            parts.append(f"shard {self.shard.number} of {self.shard.count}")
        return "; ".join(parts)


def assess_batch(
    entries: Iterable[RunEntry],
    bank_scenes: Sequence[str],
    known_failures: Collection[str],
    baseline: Baseline | None,
    pins: Sequence[PinnedFailure] = (),
) -> Batch:
    rows = []
    for entry in entries:
        own = [pin for pin in pins if pin.scene == entry.scene]
        is_known = is_pinned(entry, own) if own else entry.scene in known_failures
        is_known &= not entry.internal_error
        rows.append(Row(entry, is_known, None, None, unpinned=bool(own) and not is_known))
    return gather_rows(rows, bank_scenes, baseline)


def gather_rows(rows: Sequence[Row], bank_scenes: Iterable[str], baseline: Baseline | None) -> Batch:
    """The same batch, in whatever order the rows come."""
    rows = sorted(rows, key=lambda row: _natural(row.entry.name))
    earlier = baseline.of_runs([row.entry for row in rows]) if baseline else [None] * len(rows)
    compared, by_scene = [], defaultdict(list)
    for row, before in zip(rows, earlier, strict=True):
        change = change_between(before, row.entry.verdict) if baseline else None
        compared.append(replace(row, baseline_verdict=before, change=change))
        if row.entry.scene:
            by_scene[row.entry.scene].append(compared[-1])
    scenes = [_scene_result(scene, by_scene[scene], baseline) for scene in sorted(by_scene, key=_natural)]
    not_run = sorted((scene for scene in bank_scenes if scene not in by_scene), key=_natural)
    return Batch(tuple(sorted(compared, key=_urgency)), tuple(scenes), tuple(not_run))


def _scene_result(scene: str, rows: list[Row], baseline: Baseline | None) -> SceneResult:
    now, before = worst(row.entry.verdict for row in rows), baseline.of_scene(scene) if baseline else None
    if of_runs := [row.baseline_verdict for row in rows if row.baseline_verdict]:
        # A failing run that was only left out is not fixed.
        before = worst(of_runs) if before is None or now == "validated" else before
    change = change_between(before, now) if baseline else None
    return SceneResult(scene, now, any(row.known_failure or row.unpinned for row in rows), before, change)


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
            "unpinned": row.unpinned,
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
            "require_all": batch.require_all,
            "skipped": batch.skipped,
            "warnings": batch.warnings,
            "known_failures_now_passing": batch.now_passing,
            "shard": batch.shard,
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
