"""Judging each reference as if it were a run. One that fails would fail every correct build."""

from analyze.audit.remarks import Remark, title_of
from analyze.judge import Options, judge
from refbank.bank.reader import Bank
from refbank.inputs.references import Capture
from refbank.inputs.runs import Run, RunRecord
from refbank.runtime.progress import Reporter


def audit_identity(bank: Bank, captures: list[Capture], reporter: Reporter) -> list[Remark]:
    remarks = []
    for capture in reporter.track(captures, len(captures), "Judging"):
        run = Run(capture.scene, capture.folder, capture.frames, RunRecord(), ())
        summary = judge(run, bank, Options(capture.scene, is_thorough=True)).analysis.summary
        if summary.verdict != "validated":
            title = title_of(capture.scene, capture.variant)
            message = f"{title} is not validated against itself. {summary.reason}"
            remarks.append(Remark("problem", "fails_against_itself", (capture.scene,), message))
    return remarks
