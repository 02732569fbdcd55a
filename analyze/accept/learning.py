"""`refbank learn`: working out what must be accepted for some runs to be validated. Nothing is written."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from analyze.judge import Options, judge
from analyze.reports.novelties import Novelty, listed_once
from analyze.result import NewKind
from refbank.bank.reader import Bank
from refbank.inputs.runs import Run
from refbank.parts.known import Fact, Known
from refbank.parts.library import known_of
from refbank.parts.part import Part
from refbank.runtime.errors import BankError, ModelUnavailable, RefbankError
from refbank.runtime.forks import in_forks
from refbank.runtime.progress import Reporter

ROUNDS = 6  # one part can bring another to light, as a backdrop does an actor's outline


@dataclass(frozen=True, eq=False)
class _Thing:
    id: str
    kind: NewKind
    name: str
    picture: Part
    facts: tuple[Fact, ...]


@dataclass(frozen=True, eq=False)
class _Seen:
    """A run, judged."""

    things: list[_Thing]
    refusal: str | None  # why nothing may be learned from it
    doubt: str | None  # why it is not validated, unless it is
    scenes: frozenset[str] = frozenset()  # that it was held against

    @property
    def is_open(self) -> bool:
        return bool(self.things) and not self.refusal

    @property
    def has_parts(self) -> bool:
        """Whether anything that is new in it would be drawn."""
        return any(thing.kind != "outside" for thing in self.things)


@dataclass
class Study:
    groups: list[Novelty] = field(default_factory=list)  # what would be accepted
    refused: list[tuple[Run, str]] = field(default_factory=list)
    unsettled: list[tuple[Run, str]] = field(default_factory=list)  # would still not be validated, and why
    _learned: list[tuple[Novelty, Fact]] = field(default_factory=list)

    def facts(self, groups: Collection[Novelty]) -> list[Fact]:
        """The sightings of one part are joined."""
        joined = Known().plus(*(fact for group, fact in self._learned if group in groups))
        return [*joined.scenery, *joined.accepted]


def study(
    runs: Sequence[Run], bank: Bank, options: Options, reporter: Reporter, force: bool = False
) -> Study:
    """Each run is judged with all that the runs before it have taught, until none has anything new."""
    found, novelties, usual = Study(), list[Novelty](), known_of(bank)

    def look(run: Run) -> _Seen:
        return _look(run, bank, replace(options, jobs=1, trusting=force), known)

    def enter(run: Run, thing: _Thing) -> Novelty:
        return listed_once(novelties, run.name, thing.id, thing.kind, thing.name, thing.picture)

    def check(some: Sequence[Run], doing: str = "") -> None:
        looks = in_forks(look, some, options.jobs, reporter if doing else Reporter(), doing)
        seen.update(zip(some, looks, strict=True))
        judged_with.update(dict.fromkeys(some, known))

    def is_outdated(run: Run) -> bool:
        return not known.is_alike(judged_with[run], seen[run].scenes)

    known, seen, judged_with = usual, dict[Run, _Seen](), dict[Run, Known]()
    check(runs, "Analysing")
    # What is validated without any of the new parts is not judged again.
    settled = {run for run, own in seen.items() if not (own.doubt or own.has_parts)}
    found.refused = [(run, own.refusal) for run, own in seen.items() if own.refusal]
    seen = {run: own for run, own in seen.items() if not own.refusal}
    for run, thing in ((run, thing) for run, own in seen.items() for thing in own.things):
        enter(run, thing)
    for round_ in range(ROUNDS):
        # A part is told best from what is known around it, so runs with little that is new come first.
        open_ = sorted((run for run in seen if seen[run].is_open), key=lambda run: len(seen[run].things))
        if not open_:
            break
        teachers, scenery = [], known.scenery
        for n, run in enumerate(reporter.track(open_, len(open_), "Learning")):
            if seen[run].has_parts and is_outdated(run):
                # The next ones keep the other cores busy, in the hope that this one teaches them nothing.
                check([own for own in open_[n:] if seen[own].has_parts and is_outdated(own)][: options.jobs])
            own = seen[run]
            teachers += [run] * own.has_parts
            if own.is_open:  # if it is refused now, the runs after it may yet mend what it is held against
                found._learned += [(enter(run, thing), fact) for thing in own.things for fact in thing.facts]
                known = known.plus(*(fact for thing in own.things for fact in thing.facts))
            seen[run] = replace(own, things=[])
        found.groups = [own for own in novelties if any(group is own for group, _ in found._learned)]
        if known.scenery != scenery:  # as it will be stored
            known = usual.plus(*found.facts(found.groups))
        check(teachers, "Checking")
        if round_ == ROUNDS - 1 or not any(own.is_open for own in seen.values()):
            check([run for run in seen if run not in settled and is_outdated(run)], "Checking")
    against = "Held against what the other runs show, it is not right."
    found.refused += [(run, f"{against} {own.refusal}") for run, own in seen.items() if own.refusal]
    found.unsettled = [(run, own.doubt) for run, own in seen.items() if own.doubt and not own.refusal]
    return found


def _look(run: Run, bank: Bank, options: Options, known: Known) -> _Seen:
    try:
        judged = judge(run, bank, options, None, known)
    except (BankError, ModelUnavailable):
        raise
    except RefbankError as error:
        return _Seen([], str(error), str(error))
    ruling, reason = judged.ruling, judged.analysis.summary.reason
    if loss := ruling.timeline.scorer.registration.loss:
        reason = f"The dumps are {loss}, so their noise would be learned. Capture exact pixels."
        return _Seen([], reason, reason)
    things = [_Thing(own.id, own.kind, own.name, own.picture, own.facts) for own in ruling.new]
    judged.footage.cache.clear()
    return _Seen(
        things,
        reason if ruling.is_regression and not options.trusting else None,
        None if ruling.is_validated else reason,
        judged.scorers.scenes,
    )
