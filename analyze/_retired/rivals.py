"""Which scene a run really shows, when the expected one does not explain it."""

from collections import Counter
from dataclasses import replace

from analyze._judge.decide.case import Defect
from analyze._judge.read.footage import Footage, spread
from analyze._judge.register.reference import reference_of
from analyze._retired import thresholds as limit
from analyze._retired.findings import Outcome, finding_of
from analyze._retired.flicker import excuse_flicker
from analyze._retired.following import follow
from analyze._retired.retrieval import Retriever, scene_votes, scouts
from analyze._retired.trial import Trial, glance_at
from refbank.bank.reader import Bank
from refbank.names import family_of
from refbank.profile import Allowance


def confirmed(trial: Trial) -> set[int]:
    """The numbers of the dumps that are the scene's own pictures."""
    return {reading.number for reading in trial.readings if trial.confirms(reading)}


def standing(trial: Trial) -> tuple[int, int, float]:
    """Higher for the trial that accounts for the run better."""
    in_order = sum(reading.is_in_order and trial.confirms(reading) for reading in trial.readings)
    return len(confirmed(trial)) + in_order, sum(reading.exact for reading in trial.readings), trial.coverage


def proposed_scenes(
    bank: Bank,
    footage: Footage,
    expected: Trial | None,
    retriever: Retriever | None,
    allowed: frozenset[Allowance],
) -> list[str]:
    votes: Counter[str] = Counter()
    if expected and retriever:
        unexplained = [
            r for r in expected.in_scene if r.state in ("mismatch", "doubtful") and r.slot is not None
        ]
        if expected.examiner.registration.colour_map and "tone-curve" not in allowed:
            unexplained = []  # with its colours forced to this scene's, the run resembles no other
        votes = scene_votes(retriever, bank, list(dict.fromkeys(reading.shot for reading in unexplained)))
        if len(confirmed(expected)) >= limit.FOREIGN_SHARE * len(expected.in_scene) > 0:
            # The expected scene is playing at least in part, so only pixel-confirmed proposals count.
            least = 100 * limit.CONFIRMED if expected.reference.record.stage is not None else 1
            return [
                scene for scene, vote in votes.most_common() if vote >= least and scene != expected.scene
            ][: limit.RIVALS]
    sure = votes and max(votes.values()) >= 200 * limit.CONFIRMED
    if expected is None or (
        not sure and any(r.screen in ("unknown", "scene") and r.in_scene for r in expected.readings)
    ):
        for scout, shots in scouts(bank, footage):
            votes.update(scene_votes(Retriever(scout.examiner), bank, shots))
    return [scene for scene, _ in votes.most_common() if expected is None or scene != expected.scene][
        : limit.RIVALS
    ]


def best_trial(
    bank: Bank, footage: Footage, scenes: list[str], allowed: frozenset[Allowance], least_hope: float = 0
) -> Trial | None:
    """A take is passed over if a smaller share of the dumps than `least_hope` could be its own."""
    best = None
    for take in (take for scene in scenes for take in bank.scenes[scene]):
        trial, showing = glance_at(footage, reference_of(bank, take))
        if trial.examiner.hope(spread(showing, limit.SAMPLE_DUMPS)) < least_hope:
            continue
        follow(trial, showing, allowed, naming=False)
        if trial.reference.record.sparse:
            excuse_flicker(trial)
        if best is None or standing(trial) > standing(best):
            best = trial
        if (
            best.in_scene
            and all(r.state == "match" for r in best.in_scene)
            and best.coverage >= limit.MIN_COVERAGE
        ):
            break
    return best


def is_playing(rival: Trial, expected: Trial) -> bool:
    """Whether the run is the rival's scene, as against the expected one with a part that the rival shares."""
    theirs, ours = confirmed(rival), confirmed(expected)
    dumps = max(len(rival.in_scene), 1)
    if len(theirs) < dumps / 2 or standing(rival) <= standing(expected):
        return False
    whole = (
        all(reading.state == "match" for reading in rival.in_scene) and rival.coverage >= limit.MIN_COVERAGE
    )
    if whole and len(ours - theirs) == 0:
        return not ours or any(
            r.state in ("mismatch", "doubtful") and not r.is_in_order for r in expected.readings
        )
    return len(theirs - ours) >= max(limit.FOREIGN_SHARE * dumps, 2 * len(ours - theirs))


def rerouted(outcome: Outcome, rival: Trial) -> Outcome:
    expected = outcome.trial
    same_family = family_of(rival.scene) == family_of(expected.scene)
    phrase = f"{rival.scene} is playing instead of {expected.scene}"
    defect = Defect("wrong_scene" if same_family else "wrong_family", None, None, 0, phrase)
    foreign = [
        ours
        for ours, theirs in zip(expected.readings, rival.readings, strict=True)
        if theirs.in_scene and ours.state != "match"
    ]
    for reading in foreign:
        reading.blame(
            replace(defect, box=reading.defect.box if reading.defect else None, pixels=reading.wrong)
        )
    finding = finding_of(expected, foreign[0].defect or defect, foreign[0], foreign[-1])
    return replace(outcome, mode=defect.mode, reason=finding.sentence, findings=(finding,))
