"""Looking at a run of unknown setting through trials."""

from analyze._judge.match.retrieval import Proposal, Retriever, corner_of, scene_votes
from analyze._judge.read.footage import Footage, Shot
from analyze._judge.register.reference import reference_of
from analyze._retired.trial import Trial, look_at
from refbank.bank.reader import Bank
from refbank.profile import ALLOWANCES

__all__ = ["MAX_SCOUTS", "Proposal", "Retriever", "corner_of", "scene_votes", "scouts"]

MAX_SCOUTS = 12


def scouts(bank: Bank, footage: Footage) -> list[tuple[Trial, list[Shot]]]:
    """For a run of unknown setting: a look through each stage, and each size of stageless scene."""
    kinds: dict[tuple[int | None, int, int], int] = {}
    for number, take in enumerate(bank.takes):
        if take.pose_count:
            kinds.setdefault((take.stage, take.width, take.height), number)
    found = []
    for (stage, _, _), number in sorted(kinds.items(), key=lambda kind: kind[0][0] or 0)[:MAX_SCOUTS]:
        trial, shots = look_at(footage, reference_of(bank, number), frozenset(ALLOWANCES))
        if stage is None and trial.examiner.registration.framing.fits:
            lit = (r.shot for r in trial.readings if r.dump.shot and r.screen in ("unknown", "scene"))
            shots = [
                shot for shot in dict.fromkeys(lit) if shot.shape == trial.examiner.registration.framing.shape
            ]
        if shots:
            found.append((trial, shots))
    return found
