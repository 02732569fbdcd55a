"""Judging runs and writing each one's report."""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os.path import realpath
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from analyze.batch.reuse import earlier_entry, write_receipt
from analyze.batch.reviewing import for_review
from analyze.describe.labels import with_labels
from analyze.judge import Options, judge
from analyze.judge.footage import is_video
from analyze.reports.entry import RunEntry, unusable_entry
from analyze.reports.folder import remove_run_report
from analyze.reports.run import write_run_report
from analyze.reports.stills import write_stills
from analyze.reports.text import counted
from analyze.result import Summary
from refbank.bank.reader import Bank
from refbank.files.textfiles import printable
from refbank.inputs.runs import Run, digest_of
from refbank.runtime.errors import BankError, ModelUnavailable, RefbankError
from refbank.runtime.memory import LARGE_PICTURE, jobs_for
from refbank.runtime.progress import Reporter

if TYPE_CHECKING:
    from refbank.models.explainers import Explainer


@dataclass(frozen=True)
class Job:
    run: Run
    scene: str | None
    options: Options
    out: Path
    terms: str = ""  # for the receipt by which the report is reused; without them there is none
    stills: bool = False  # keep pictures for the history
    notes: tuple[str, ...] = ()  # to add to the summary's
    retell: Callable[[Summary], Summary] | None = None  # for a report that is not about a reference


def report(
    job: Job, bank: Bank, reporter: Reporter | None = None, explainer: "Explainer | None" = None
) -> RunEntry:
    began = perf_counter()
    try:
        # The digest must be of what was judged, even if the capture is written to meanwhile.
        digest = digest_of(job.run) if is_video(job.run.dumps) else None
        judged = judge(job.run, bank, job.options, reporter)
        footage = judged.footage
        digest = digest or digest_of(job.run, {dump.file.path: dump.sha256 for dump in footage.dumps})
    except RefbankError:
        remove_run_report(job.out)  # an earlier "validated" must not outlive its run
        raise
    analysis = with_labels(for_review(job.run, judged, job.options), judged.pictures, bank, judged.vector_of)
    analysis = replace(analysis, summary=replace(analysis.summary, notes=analysis.summary.notes + job.notes))
    if job.retell:
        analysis = replace(analysis, summary=job.retell(analysis.summary))
    seconds = perf_counter() - began
    if explainer:
        from analyze.describe.explain import with_explanations

        analysis = with_explanations(analysis, judged.pictures, bank.profile, explainer)
    entry = write_run_report(analysis, judged.pictures, job.out, brief=bool(job.terms))
    stills = write_stills(analysis, judged.pictures, job.out) if job.stills else None
    entry = replace(entry, crashed=job.run.record.crashed, stills=stills, digest=digest, seconds=seconds)
    if job.terms:
        write_receipt(entry, job.run, job.terms, job.out)
    footage.cache.clear()  # now, and not when the garbage collector comes
    return entry


def report_or_refuse(job: Job, bank: Bank) -> RunEntry:
    """One bad run never stops a batch. A bad bank does."""
    try:
        return report(replace(job, options=replace(job.options, jobs=1)), bank)
    except (BankError, ModelUnavailable):
        raise
    except RefbankError as error:
        return _refuse(job, str(error))
    except Exception as error:
        why = f"refbank failed on this run ({error!r}). Analyse it alone to see where."
        return _refuse(job, why, internal_error=True)
    finally:
        if _largest_picture(bank) > LARGE_PICTURE:
            gc.collect()  # it counts objects and not bytes, so by itself it would keep several runs


def report_all(jobs: Sequence[Job], bank: Bank, cores: int, reporter: Reporter) -> list[RunEntry]:
    """The entries in no order. Runs that have not changed keep their reports."""
    from analyze.batch.workers import in_processes

    # Without threads or a progress bar, which has one: the workers could not be forked after them.
    earlier = [_reused(job, bank) for job in jobs]
    kept = [entry for entry in earlier if entry]
    if kept:
        reporter.say(
            f"Keeping the verdicts on {len(kept):,} of {counted(len(jobs), 'run')}: nothing changed."
        )
    left = [job for job, entry in zip(jobs, earlier, strict=True) if not entry]
    dumps = Counter[str | None]()
    for job in left:
        dumps[job.scene] += len(job.run.dumps)
    # A scene's runs share its loaded reference. The shortest come last, so that the workers end together.
    left.sort(key=lambda job: (-dumps[job.scene], job.scene or ""))
    killed = "The analysis was killed, perhaps for lack of memory."
    cores = jobs_for(cores, _largest_picture(bank))
    results = in_processes(report_or_refuse, left, bank, cores, reporter)
    return kept + [
        entry or _refuse(job, killed, internal_error=True) for job, entry in zip(left, results, strict=True)
    ]


def _largest_picture(bank: Bank) -> int:
    return max((capture.width * capture.height for capture in bank.captures), default=0)


def _reused(job: Job, bank: Bank) -> RunEntry | None:
    """A report that can't be kept goes now, so that none is out of date should the batch be stopped."""
    entry = earlier_entry(job.run, job.terms, job.out, bank)
    if entry and (entry.stills or not job.stills):
        return entry
    with suppress(RefbankError):  # writing the new one will say why
        remove_run_report(job.out)
    return None


def _refuse(job: Job, why: str, internal_error: bool = False) -> RunEntry:
    entry = replace(unusable_entry(job.run.name, job.scene, why), internal_error=internal_error)
    return without_report(entry, job.run.folder, job.out)


def without_report(entry: RunEntry, folder: Path, out: Path) -> RunEntry:
    """Removes an unusable run's earlier report. A folder that forbids it is one more thing to say."""
    why = entry.error
    try:
        remove_run_report(out)
    except RefbankError as error:
        why += f" Any report there is out of date. {error}"
    if realpath(out) != realpath(folder):
        with suppress(OSError):  # among the captures, an empty folder would be one more run
            out.rmdir()
    return replace(entry, error=printable(why))
