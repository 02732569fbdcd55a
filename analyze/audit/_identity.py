"""Judging each reference as if it were a run. One that fails would fail every correct build."""

from analyze._judge.read.captures import Run, RunRecord
from analyze.audit.remarks import Remark, title_of
from analyze.judge import Options, judge_run
from refbank.bank.reader import Bank
from refbank.progress import Reporter
from refbank.references import Take


def audit_identity(bank: Bank, takes: list[Take], reporter: Reporter) -> list[Remark]:
    remarks = []
    for take in reporter.track(takes, len(takes), "Judging"):
        run = Run(take.scene, take.folder, take.frames, RunRecord(), ())
        summary = judge_run(run, bank, Options(take.scene)).analysis.summary
        if summary.verdict != "validated":
            message = (
                f"{title_of(take.scene, take.variant)} is not validated against itself. {summary.reason}"
            )
            remarks.append(Remark("problem", "fails_against_itself", (take.scene,), message))
    return remarks
