"""Which of the bank's captures may play in a run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from analyze.judge.align.retrieval import LIKELY, Retriever
from analyze.judge.align.scores import PoseScorer
from analyze.judge.footage import Footage, Shot
from analyze.judge.options import Options, Rules, rules_for
from analyze.judge.reference import Reference, reference_of
from analyze.judge.register.registration import BLANK, Registration
from refbank.bank.reader import Bank
from refbank.files.screenshots import timed_series
from refbank.imaging.arrays import spread
from refbank.parts.known import Known
from refbank.runtime.memory import kept_in

ASKED_DUMPS = 100  # of those that nothing explains are looked up in the bank
ADDED_CAPTURES = 2  # for one dump; a pose that many scenes share is followed by one that they don't
MOST_CAPTURES = 24
MOST_SCREENS = 8  # sizes and stages of other scenes are tried


class Scorers:
    """One run's scorers, each made when its capture is first asked about."""

    def __init__(
        self, footage: Footage, bank: Bank, known: Known, options: Options, expected: str | None = None
    ) -> None:
        self.footage, self.bank, self.known, self.options = footage, bank, known, options
        self._expected = expected
        self._scorers: dict[int, PoseScorer] = {}
        self._terms: dict[int, tuple[Reference, Rules]] = {}
        self._retrievers: dict[PoseScorer, Retriever] = {}

    def of(self, capture: int) -> PoseScorer:
        return kept_in(self._scorers, self._scorer, capture)

    def retriever(self, scorer: PoseScorer) -> Retriever:
        return kept_in(self._retrievers, Retriever, scorer)

    @property
    def scenes(self) -> frozenset[str]:
        """Those that were asked about."""
        return frozenset(self.bank.captures[capture].scene for capture in self._terms)

    def of_each_screen(self) -> Iterator[PoseScorer]:
        """For each size and stage in the bank that fits the dumps, one capture's."""
        kinds = {
            (own.width, own.height, own.stage): n for n, own in reversed(list(enumerate(self.bank.captures)))
        }
        sizes = {shot.shape[::-1] for shot in self.footage.shots}
        ranked = sorted(kinds, key=lambda kind: (kind[:2] not in sizes, kinds[kind]))[:MOST_SCREENS]
        return (own for kind in ranked if (own := self.of(kinds[kind])).registration.framing.fits)

    def terms_of(self, capture: int) -> tuple[Reference, Rules]:
        return kept_in(self._terms, self._terms_of, capture)

    def _terms_of(self, capture: int) -> tuple[Reference, Rules]:
        scene = self.bank.captures[capture].scene
        rules = rules_for(scene, self.bank.profile, self.options)
        if self._is_untimed(capture):
            rules = replace(rules, allowed=rules.allowed | {"pace"})
        # The scene's next run wants it again. Its rivals would only push it out of the cache.
        load = reference_of if self._expected in (None, scene) else Reference
        return load(self.bank, self.known, capture, rules.allowed), rules

    def _is_untimed(self, capture: int) -> bool:
        """Screenshots that are named by the time of day give no evidence of pace."""
        names = (
            [dump.file.path.name for dump in self.footage.dumps],
            [f.name for f in self.bank.frames(capture)],
        )
        return any(any(timed_series(spread(own, ASKED_DUMPS))) for own in names)

    def _scorer(self, capture: int) -> PoseScorer:
        reference, rules = self.terms_of(capture)
        on_stage = (own for own in self._scorers.values() if own.stage == reference.record.stage)
        shared = next(on_stage, None) if reference.has_stage else None
        registration = (
            shared.registration if shared else Registration(self.footage, reference, self.known, rules)
        )
        return PoseScorer(reference, registration, rules)


def candidate_scenes(scorers: Scorers, expected: PoseScorer | None) -> list[PoseScorer]:
    """The expected capture, then those that hold what it does not explain."""
    found = [expected] if expected and expected.registration.framing.fits else []
    shots = scorers.footage.shots
    for lens in found[:]:
        _add_proposed(found, lens, shots, scorers, expected)
    if not found or not any(own.score(shot).fits for own in found for shot in shots):
        for lens in scorers.of_each_screen():
            _add_proposed(found, lens, shots, scorers, expected)
    return found


def _add_proposed(
    found: list[PoseScorer],
    lens: PoseScorer,
    shots: Sequence[Shot],
    scorers: Scorers,
    expected: PoseScorer | None,
) -> None:
    def is_open(shot: Shot) -> bool:
        is_lit = lens.registration.is_game_size(shot) and lens.registration.screen(shot) not in BLANK
        return is_lit and not any(own.score(shot).is_sure for own in found)

    bank = scorers.bank
    for shot in filter(is_open, spread(list(filter(is_open, shots)), ASKED_DUMPS)):
        for proposal in scorers.retriever(lens).proposals(shot)[:ADDED_CAPTURES]:
            capture = int(bank.poses["take"][proposal.pose])
            is_other = not expected or bank.captures[capture].scene != expected.reference.scene
            if proposal.confidence >= LIKELY and is_other and len(found) < MOST_CAPTURES:
                scorer = scorers.of(capture)
                found += [scorer] * (scorer not in found and scorer.score(shot).fits)
