"""Which scene is this picture from?"""

from collections.abc import Sequence
from pathlib import Path

from analyze._judge.read.footage import footage_of
from analyze._retired.frames import match_of
from analyze._retired.retrieval import Proposal, Retriever, scouts
from analyze.model import Match
from refbank.bank.reader import Bank
from refbank.framefiles import FrameFile
from refbank.pixels import Picture


def find_picture(bank: Bank, picture: Picture, depth: int) -> list[Match]:
    """The best frame of each of the nearest scenes, best first, whatever the crop and stage offset."""
    footage = footage_of([FrameFile(0, Path("query"))], [picture], bank.profile)
    found = [
        p
        for scout, shots in scouts(bank, footage)
        for p in Retriever(scout.examiner, 6 * depth).proposals(shots[0])
    ]
    return [match_of(bank, p.pose, p.distance, p.confidence) for p in best_by_scene(bank, found)[:depth]]


def best_by_scene(bank: Bank, proposals: Sequence[Proposal]) -> list[Proposal]:
    best: dict[str, Proposal] = {}
    for proposal in sorted(proposals, key=Proposal.rank):
        best.setdefault(bank.take_of(proposal.pose).scene, proposal)
    return list(best.values())
