"""Judging one run. Its steps are the folders beside this file, and data goes through them once."""

from dataclasses import dataclass

from analyze.judge.account.frames import frame_results
from analyze.judge.account.pictures import Pictures
from analyze.judge.account.summary import summary_of
from analyze.judge.align.candidates import Scorers
from analyze.judge.align.timeline import align, first_capture
from analyze.judge.compare.residuals import Compared
from analyze.judge.copies import as_copy
from analyze.judge.diagnose.playings import diagnose
from analyze.judge.footage import Footage, Measured, read_footage
from analyze.judge.options import Options
from analyze.judge.scenery import setting_of
from analyze.judge.verdict.ruling import Playing, Ruling, playing_of, rule
from analyze.result import Analysis
from refbank.bank.reader import Bank
from refbank.inputs.runs import Run
from refbank.models.embedders.base import Vectors
from refbank.parts.known import Known
from refbank.parts.library import known_of
from refbank.runtime.errors import RefbankError
from refbank.runtime.names import nearest_scene, resolve_scene, scene_in_label
from refbank.runtime.progress import Reporter

__all__ = ["Judgement", "Options", "expected_scene", "judge"]


@dataclass(frozen=True, eq=False)
class Judgement:
    analysis: Analysis
    pictures: Pictures
    ruling: Ruling
    scorers: Scorers

    @property
    def footage(self) -> Footage:
        return self.scorers.footage

    def vector_of(self, index: int) -> Vectors | None:
        """The embedding of a dump's foreground, if it has one."""
        shot = self.footage.dumps[index].shot
        return self.scorers.retriever(self.ruling.timeline.scorer).vector(shot) if shot else None


def judge(
    run: Run,
    bank: Bank,
    options: Options | None = None,
    reporter: Reporter | None = None,
    known: Known | None = None,
) -> Judgement:
    """`known` takes the place of what the bank knows, for trying parts before they are stored."""
    options = options or Options()
    expected = expected_scene(run, bank, options.expected_scene)
    footage = read_footage(
        run.dumps, bank.profile, options.jobs, reporter or Reporter(), _measured(bank, expected)
    )
    if not footage.shots:
        raise RefbankError(f"No dump in {run.folder} can be read. The first: {footage.dumps[0].error}")
    scorers = Scorers(footage, bank, known or known_of(bank), options, expected)
    captures = bank.scenes[expected or bank.captures[first_capture(scorers)].scene]
    copies = (as_copy(capture, scorers, run.record) for capture in captures if not options.is_thorough)
    ruling = next(filter(None, copies), None) or _best(captures, scorers, run)
    frames = frame_results(ruling, scorers)
    summary = summary_of(run.name, run.record.build, expected, ruling, frames)
    return Judgement(Analysis(summary, frames), Pictures(ruling), ruling, scorers)


def _measured(bank: Bank, scene: str | None) -> dict[str, Measured]:
    """By their digests, the files that need no decoding to be triaged."""
    return {
        digest: ((bank.captures[capture].height, bank.captures[capture].width), frame.metrics)
        for capture in bank.scenes.get(scene or "", ())
        for frame in bank.frames(capture)
        for digest in frame.digests
    }


def _best(captures: list[int], scorers: Scorers, run: Run) -> Ruling:
    rulings = []
    for capture in captures:
        rulings.append(_against(capture, scorers, run))
        if _standing(rulings[-1])[0]:
            break
    return max(rulings, key=_standing)


def _against(capture: int, scorers: Scorers, run: Run) -> Ruling:
    timeline, known, playings = align(scorers, capture), scorers.known, list[Playing]()
    # The expected scene comes first. What is new in it is then held against the segments that follow.
    for segment in sorted(timeline.segments, key=lambda segment: segment.role != "expected"):
        compared = Compared(segment, setting_of(segment, known))
        if dumps := diagnose(compared, segment.scorer is timeline.scorer):
            playings.append(playing_of(compared, dumps, segment is timeline.main, run.record, known))
            known = known.plus(*(learned.part for learned in compared.setting.scenery.learned))
    return rule(timeline, playings, run.record, known)


def _standing(ruling: Ruling) -> tuple[bool, int, bool, bool]:
    """A run may match any capture of its scene. One that predicts dumps never beats one that proves more."""
    dumps = [dump for playing in ruling.expected for dump in playing.dumps]
    is_proved = ruling.is_validated and not any(dump.is_motion for dump in dumps)
    is_dense = not ruling.timeline.scorer.reference.record.sparse
    return is_proved, sum(dump.is_proved for dump in dumps), is_dense, not ruling.is_regression


def expected_scene(run: Run, bank: Bank, named: str | None) -> str | None:
    for spelling, source in ((named, "--expected-scene"), (run.record.scene, f"result.json of {run.folder}")):
        if spelling:
            if scene := resolve_scene(spelling, bank.scenes):
                return scene
            raise RefbankError(
                f"{source} names the scene {spelling}, which the bank does not have. The nearest is "
                f"{nearest_scene(spelling, bank.scenes)}. For a new scene, add its references and run "
                "`refbank build`, or accept this run as its reference with `refbank approve`."
            )
    spelled = resolve_scene if run.is_still else scene_in_label
    return next((scene for label in run.labels if (scene := spelled(label, bank.scenes))), None)
