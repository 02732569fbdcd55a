"""The trial that a Judgement hands to programs that ask for one."""

from analyze._judge.read.captures import Run
from analyze._judge.read.footage import Footage
from analyze._judge.register.reference import reference_of
from analyze._retired.findings import Outcome, conclude
from analyze._retired.following import try_take
from analyze._retired.leniency import reconsider
from analyze._retired.precedence import is_overruled
from analyze._retired.retrieval import Retriever
from analyze._retired.rivals import standing
from refbank.bank.reader import Bank
from refbank.profile import Allowance


def best_take(
    run: Run, bank: Bank, footage: Footage, scene: str, allowed: frozenset[Allowance]
) -> tuple[Outcome, Retriever]:
    """A run may match any of the scene's accepted captures."""
    tried = []
    for take in bank.scenes[scene]:
        trial = try_take(footage, reference_of(bank, take), allowed)
        retriever = Retriever(trial.examiner)
        reconsider(trial, retriever)
        outcome = conclude(trial, allowed, run.record)
        tried.append((outcome, retriever))
        settled = outcome.mode == "none" and not trial.reference.record.sparse
        if settled and not any(v.kind == "props" for v in outcome.differences.variations):
            break
    return max(
        (pair for pair in tried if not is_overruled(pair[0], [outcome for outcome, _ in tried])),
        key=lambda pair: (
            pair[0].mode == "none",
            standing(pair[0].trial),
            -len(pair[0].differences.variations),
        ),
    )
