"""Judging one run: files, pictures, evidence, findings, verdict."""

from collections import Counter
from dataclasses import dataclass, replace

from analyze._judge import thresholds as limit
from analyze._judge.read.captures import Run
from analyze._judge.read.footage import Footage, read_footage
from analyze._judge.register.reference import reference_of
from analyze._retired.doubts import crash_of
from analyze._retired.findings import Outcome, conclude
from analyze._retired.following import try_take
from analyze._retired.frames import frame_results
from analyze._retired.leniency import reconsider
from analyze._retired.precedence import is_overruled
from analyze._retired.retrieval import Retriever
from analyze._retired.rivals import best_trial, confirmed, is_playing, proposed_scenes, rerouted, standing
from analyze._retired.trial import Trial
from analyze._retired.views import TrialPictures
from analyze.model import VERDICT_OF, Analysis, FrameResult, RunPictures, Summary
from refbank.bank.reader import Bank
from refbank.embedders.base import Vectors
from refbank.errors import RefbankError
from refbank.names import family_of, resolve_scene, scene_in_label
from refbank.profile import Allowance
from refbank.progress import Reporter
from refbank.textfiles import printable


@dataclass(frozen=True)
class Options:
    expected_scene: str | None = None
    allow: tuple[Allowance, ...] = ()
    strict: bool = False  # drop the profile's allowances
    jobs: int = 1

    def allowed(self, bank: Bank) -> frozenset[Allowance]:
        return frozenset((*self.allow, *(() if self.strict else bank.profile.allow)))


@dataclass(frozen=True, eq=False)
class Judgement:
    analysis: Analysis
    pictures: RunPictures
    trial: Trial
    retriever: Retriever

    def vector_of(self, index: int) -> Vectors | None:
        """The embedding of a dump's foreground, if it has one."""
        reading = self.trial.readings[index]
        return self.retriever.vector(reading.shot) if reading.slot is not None else None


def expected_scene(run: Run, bank: Bank, named: str | None) -> str | None:
    for spelling, source in ((named, "--expected-scene"), (run.record.scene, f"result.json of {run.folder}")):
        if spelling:
            if scene := resolve_scene(spelling, bank.scenes):
                return scene
            raise RefbankError(
                f"{source} names the scene {spelling}, which the bank does not have. Add its references "
                "and run `refbank build`, or accept this run as its reference with `refbank approve`."
            )
    return next((scene for label in run.labels if (scene := scene_in_label(label, bank.scenes))), None)


def judge_run(
    run: Run, bank: Bank, options: Options | None = None, reporter: Reporter | None = None
) -> Judgement:
    options = options or Options()
    expected = expected_scene(run, bank, options.expected_scene)
    footage = read_footage(run.dumps, bank.profile, options.jobs, reporter or Reporter())
    if not footage.shots:
        raise RefbankError(f"No dump in {run.folder} can be read. The first: {footage.dumps[0].error}")
    allowed = options.allowed(bank)
    scene = expected or _likeliest_scene(bank, footage, allowed)
    outcome, retriever = _best_take(run, bank, footage, scene, allowed)

    playing = None
    if outcome.mode != "none" and expected:
        proposed = proposed_scenes(bank, footage, outcome.trial, retriever, allowed)
        rival = best_trial(bank, footage, proposed, allowed, limit.RIVAL_HOPE)
        if rival and is_playing(rival, outcome.trial):
            outcome, playing = rerouted(outcome, rival), rival
    frames = frame_results(outcome.trial, retriever, playing)
    tied = _tied_scenes(frames)
    if outcome.mode == "none":
        outcome = _unless_cut_short(outcome, tied, bank)
    summary = _summary(run, expected, outcome, frames, playing, tied)
    return Judgement(Analysis(summary, frames), TrialPictures(outcome.trial), outcome.trial, retriever)


def _likeliest_scene(bank: Bank, footage: Footage, allowed: frozenset[Allowance]) -> str:
    best = best_trial(bank, footage, proposed_scenes(bank, footage, None, None, allowed), allowed)
    return best.scene if best else next(iter(bank.scenes))


def _best_take(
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


def _tied_scenes(frames: tuple[FrameResult, ...]) -> tuple[str, ...]:
    """Those that hold every picture that the run shows."""
    ties = [set(frame.best_global_match.ties) for frame in frames if frame.best_global_match]
    return tuple(sorted(set.intersection(*ties))) if ties else ()


def _unless_cut_short(outcome: Outcome, tied: tuple[str, ...], bank: Bank) -> Outcome:
    """A run that stops before its scene parts from a look-alike could be either."""
    trial = outcome.trial
    unseen = sorted(set(trial.reference.slot_poses[~trial.covered].tolist()))
    ours = bank.vectors(trial.reference.take)[[pose for pose in unseen if trial.reference.telling[pose]]]
    for scene in tied if len(ours) else ():
        theirs = bank.vectors(bank.scenes[scene][0])
        if (ours @ theirs.T).max(axis=1).min() < 1 - limit.TIE_DISTANCE:
            reason = (
                f"The dumps match {trial.scene} and {scene} alike: the run stops before they part. "
                "Capture for longer."
            )
            return replace(outcome, mode="too_little_evidence", reason=reason)
    return outcome


def _shown_scene(trial: Trial, frames: tuple[FrameResult, ...]) -> str | None:
    matches = [frame.best_global_match for frame in frames if frame.best_global_match]
    votes = Counter(
        scene for match in matches if match.confidence >= 0.6 for scene in (match.scene, *match.ties)
    )
    if confirmed(trial) and votes[trial.scene] >= max(votes.values(), default=0) / 2:
        return trial.scene
    return max(votes, key=lambda scene: (votes[scene], scene == trial.scene), default=None)


def _summary(
    run: Run,
    expected: str | None,
    outcome: Outcome,
    frames: tuple[FrameResult, ...],
    playing: Trial | None,
    tied: tuple[str, ...],
) -> Summary:
    trial = outcome.trial
    read = [frame for frame in frames if frame.state != "unreadable"]
    shown = playing.scene if playing else _shown_scene(trial, frames)
    scores = [frame.best_expected_match.confidence for frame in frames if frame.best_expected_match]
    unreadable = tuple(frame.notes[0] for frame in frames if frame.state == "unreadable")
    speed = _speed(trial) if playing is None else None
    notes = [outcome.reason]
    if expected is None:
        notes.append(
            f"No expected scene was named, so the run was judged against its best match, {trial.scene}."
            if shown
            else "No expected scene was named, and the run matches none."
        )
    if trial.reference.record.variant:
        notes.append(f"The reference used is the variant {trial.reference.record.variant}.")
    if (crash := crash_of(run.record)) and crash not in outcome.reason:
        notes.append(crash)
    if tied:
        notes.append(f"Every picture of the run is also in {', '.join(tied)}.")
    if speed is not None:
        notes.append(f"The run played at {speed:.0%} of the reference's speed.")
    if between := sum(reading.state == "match" and not reading.exact for reading in trial.readings):
        notes.append(
            f"{between} of the dumps lie between frames of the sparse reference, "
            "and were checked more loosely than pixel for pixel."
        )
    notes += trial.examiner.background.notes
    notes += [f"Unreadable: {message}" for message in unreadable[:5]]
    return Summary(
        run=printable(run.name),
        scene=expected,
        expected_family=family_of(expected) if expected else None,
        verdict=VERDICT_OF[outcome.mode],
        dominant_failure_mode=outcome.mode,
        reason=outcome.reason,
        first_bad_frame=outcome.first_bad_frame,
        frames_analyzed=len(read),
        best_expected_match_score=round(sum(scores) / len(scores), 4) if scores else 0.0,
        best_global_match_scene=shown,
        coverage=round(trial.coverage, 4) if playing is None else 0.0,
        sprite_visible_ratio=round(sum(bool(frame.sprites_visible) for frame in read) / len(read), 4),
        title_like_ratio=round(sum(frame.screen_type == "title" for frame in read) / len(read), 4),
        ocean_only_ratio=round(sum(frame.screen_type == "ocean" for frame in read) / len(read), 4),
        speed=speed,
        build=run.record.build,
        tied_scenes=tied,
        unreadable_frames=unreadable,
        variations=outcome.differences.variations,
        findings=outcome.findings,
        notes=tuple(notes),
    )


def _speed(trial: Trial) -> float | None:
    reference, progress = trial.reference, trial.progress
    if (
        not reference.has_durations
        or not reference.slot_length
        or not progress
        or len(confirmed(trial)) < limit.MIN_DUMPS
    ):
        return None
    return round(progress.pace * reference.slot_length, 2)
