"""`analyze-run`: from a folder of captures to its reports, for one run or a batch."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from analyze._judge.read.captures import Run, find_runs, load_run
from analyze.describe import with_labels
from analyze.judge import Options, _judged, expected_scene
from analyze.reports.batch import Batch, assess_batch, read_baseline, unusable_entry, write_batch_report
from analyze.reports.entry import RunEntry
from analyze.reports.folder import INDEX, MARKDOWN, REVIEW, check_writable, remove_run_report
from analyze.reports.junit import write_junit
from analyze.reports.markdown import write_markdown
from analyze.reports.run import write_run_report
from analyze.workers import in_processes
from refbank.bank.freshness import require_fresh
from refbank.bank.reader import Bank
from refbank.errors import BankError, ModelUnavailable, RefbankError
from refbank.explainers import INSTALL_HINT, Explainer, extra_installed, is_endpoint, open_explainer
from refbank.names import resolve_scene
from refbank.progress import Reporter
from refbank.textfiles import printable


@dataclass(frozen=True)
class Request:
    capture: Path
    out: Path | None = None
    options: Options = field(default_factory=Options)
    explain: bool | None = False  # None explains the runs that are not validated, where a model is at hand
    explainer: str | None = None
    baseline: Path | None = None
    junit: Path | None = None


@dataclass(frozen=True)
class Analyzed:
    batch: Batch
    is_batch: bool
    page: Path


@dataclass(frozen=True)
class Job:
    run: Run
    scene: str | None
    options: Options
    out: Path


def analyze_runs(request: Request, bank: Bank, reporter: Reporter | None = None) -> Analyzed:
    reporter = reporter or Reporter()
    found, out = find_runs(request.capture), request.out or request.capture
    baseline = read_baseline(request.baseline) if request.baseline else None
    jobs, entries = [], {}
    for folder, name in zip(found.folders, found.names, strict=True):
        target, run = out / name if found.is_batch else out, None
        try:
            run = load_run(folder, name)
            jobs.append(
                Job(run, expected_scene(run, bank, request.options.expected_scene), request.options, target)
            )
        except RefbankError as error:
            why = _without_report(target, str(error))
            if not found.is_batch:
                raise RefbankError(why) from error
            entries[name] = unusable_entry(name, run.record.scene if run else None, why)
    in_use = {job.scene for job in jobs}
    require_fresh(
        bank, set(bank.scenes) if None in in_use else {scene for scene in in_use if scene}, reporter
    )
    check_writable(out, found.is_batch)
    bank.embedder  # noqa: B018  (fails here, before any work, if the bank's model is gone)

    if found.is_batch:
        jobs.sort(key=lambda job: job.scene or "")  # a scene's runs share its loaded reference
        results = in_processes(report_or_refuse, jobs, bank, request.options.jobs, reporter)
        for job, entry in zip(jobs, results, strict=True):
            entries[job.run.name] = entry or _refuse(
                job, "The analysis was killed, perhaps for lack of memory."
            )
    else:
        entries[jobs[0].run.name] = report(jobs[0], bank, reporter)
    _explain(request, jobs, entries, bank, reporter)

    known = {scene for name in bank.profile.known_failures if (scene := resolve_scene(name, bank.scenes))}
    batch = assess_batch(entries.values(), list(bank.scenes) if found.is_batch else [], known, baseline)
    if found.is_batch:
        write_batch_report(batch, out)
    write_markdown(batch, out / MARKDOWN)
    if request.junit:
        write_junit(batch, request.junit)
    return Analyzed(batch, found.is_batch, out / (INDEX if found.is_batch else REVIEW))


def report(
    job: Job, bank: Bank, reporter: Reporter | None = None, explainer: Explainer | None = None
) -> RunEntry:
    try:
        judged = _judged(job.run, bank, job.options, reporter or Reporter())
    except RefbankError:
        remove_run_report(job.out)  # an earlier "validated" must not outlive its run
        raise
    analysis = with_labels(judged.analysis, judged.pictures, bank, judged.vector_of)
    if explainer:
        from analyze.explain import with_explanations

        analysis = with_explanations(analysis, judged.pictures, bank.profile, explainer)
    entry = write_run_report(analysis, judged.pictures, job.out)
    # The garbage collector would keep the pictures of several runs.
    judged.outcome.books.timeline.footage.cache.clear()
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
        return _refuse(job, f"refbank failed on this run ({error!r}). Analyse it alone to see where.")


def _refuse(job: Job, why: str) -> RunEntry:
    return unusable_entry(job.run.name, job.scene, _without_report(job.out, why))


def _without_report(out: Path, why: str) -> str:
    """Removes an unusable run's earlier report. A folder that forbids it is one more thing to say."""
    try:
        remove_run_report(out)
    except RefbankError as error:
        why += f" Any report there is out of date. {error}"
    return printable(why)


def _explain(
    request: Request, jobs: list[Job], entries: dict[str, RunEntry], bank: Bank, reporter: Reporter
) -> None:
    """Comes after every report is written, so that a model which crashes the process loses nothing."""
    usable = [job for job in jobs if entries[job.run.name].summary]
    wanted = [job for job in usable if request.explain or entries[job.run.name].verdict != "validated"]
    if request.explain is False or not wanted:
        return
    if not extra_installed() and not is_endpoint(request.explainer):
        reporter.say(INSTALL_HINT)
        if not request.explain:
            return
    reporter.say(
        f"The reports are written. Adding captions to {len(wanted)} of them; --no-explain skips this."
    )
    explainer = open_explainer(request.explainer)
    for job in reporter.track(wanted, len(wanted), "Explaining"):
        entries[job.run.name] = report(job, bank, explainer=explainer)
