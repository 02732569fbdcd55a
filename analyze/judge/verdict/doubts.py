"""Why a playing with nothing wrong in it may still prove nothing, and what to capture next."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analyze.judge.align.scores import PoseScorer
from analyze.judge.align.segments import LATE_STEPS, TELLING_DUMPS, Segment
from analyze.judge.compare.residuals import Compared
from analyze.judge.diagnose.dumps import Diagnosis
from analyze.judge.footage import Dump
from analyze.judge.verdict.time import SKIPPED
from analyze.result import Mode
from refbank.files.containers import is_video
from refbank.files.textfiles import printable
from refbank.imaging.arrays import spread
from refbank.imaging.pixels import count
from refbank.inputs.layout import RunRecord

ACTION_IN_VIEW = 0.5  # of the actors' pixels must be compared
STILL_SHARE = 0.9  # of a reference's frames are one picture, where one dump is enough
CYCLE_DUMPS = 8  # with fewer, a cycle may seem to stand or to turn back by chance
CYCLE_SHARE = 0.3  # of the playing's dumps, likewise
IN_TURN = 0.75  # of 1: how closely the run's phases keep step with the reference's, one way or the other


@dataclass(frozen=True)
class Doubt:
    why: str  # a sentence
    cure: str
    mode: Mode = "too_little_evidence"

    @property
    def reason(self) -> str:
        return f"{self.why} {self.cure}"


def crash_of(record: RunRecord, dumps: Sequence[Dump]) -> Doubt | None:
    """What a cut video has lost may have held a fault, however whole the scene is, so it counts too."""
    causes = [
        *(["timed out"] if record.timed_out else []),
        *(["had a fatal error"] if record.fatal_error else []),
        *([f"exited with status {record.exit_code}"] if record.exit_code else []),
    ]
    if causes:
        why = f"result.json says that the run {' and '.join(causes)}."
        return Doubt(why, "Mend it and capture again.", "ended_early")
    for path, last in {dump.file.path.parent: dump for dump in dumps}.items():
        if is_video(path.name) and not last.shot:
            why = f"{printable(path.name)} is cut off at frame {last.file.number}."
            return Doubt(why, "Record or copy it again.", "ended_early")
    return None


def nothing_to_judge(scorer: PoseScorer) -> Doubt:
    framing, record = scorer.registration.framing, scorer.reference.record
    if not record.pose_count:
        return Doubt(f"The reference of {record.scene} has only its title.", "Capture the reference again.")
    if (loss := scorer.registration.loss) and not scorer.registration.lossy:
        return Doubt(
            f"The dumps are {loss}, so no pixel need match.",
            "Capture exact pixels, or pass --allow lossy to hold them to their own noise.",
        )
    if not framing.fits:
        sizes = f"The dumps are {framing.shape[1]} x {framing.shape[0]}"
        sizes += f" and the reference is {record.width} x {record.height}"
        return Doubt(f"{sizes}: too little of the picture overlaps.", "Capture the whole screen.")
    if scorer.rules.lockstep:
        first, last = (scorer.reference.frame(cue).number for cue in scorer.reference.own_cues[[0, -1]])
        why = f"Lockstep needs dumps with the numbers of the reference's frames, {first} to {last}."
        return Doubt(why, "Capture both with one script.")
    return Doubt(f"No dump shows {record.scene} or any other scene.", "Capture for longer.")


def doubt_about(compared: Compared, found: Sequence[Diagnosis], is_main: bool) -> Doubt | None:
    """A further playing may be cut off by the capture's start or end."""
    segment = compared.segment
    if sum(own.new == "branch" for own in found) >= TELLING_DUMPS:  # its time is known once that is learned
        return _unreadable(segment)
    doubt = _unreadable(segment) or _standing_cycle(compared, found)
    if is_main:
        doubt = _out_of_view(compared, found) or _too_few(segment, found) or doubt
        return doubt or _too_short(segment) or _only_its_start(segment, found)
    is_cut = segment.last is segment.scorer.registration.footage.frames[-1]
    return doubt or (_too_short(segment) if segment.unshown[1] and not is_cut else None)


def coverage_of(segment: Segment) -> float:
    start, end = segment.reference.span
    return max(1 - (sum(segment.unshown) + _longest_gap(segment)) / max(end - start, 1), 0)


def _out_of_view(compared: Compared, found: Sequence[Diagnosis]) -> Doubt | None:
    reference, shares = compared.segment.reference, []
    is_whole = not reference.has_stage and compared.segment.scorer.registration.visible.all()
    if is_whole and not any(own.residual.excused for own in found):
        return None
    for own in spread(
        [own.residual for own in found if own.is_proved and own.residual.place.opening is None], CYCLE_DUMPS
    ):
        drawing = compared.drawing(own.place, own.cue)
        action = drawing.pose.mask_in(reference.shape)
        if reference.record.whole and reference.record.pose_count > 1:
            action &= drawing.due != drawing.behind
        seen = action & compared.segment.scorer.registration.visible & ~drawing.all_excused
        if whole := count(action) if reference.record.whole else reference.pose(own.cue).area:
            shares.append(count(seen) / whole)
    if not shares or np.mean(shares) >= ACTION_IN_VIEW:
        return None
    if compared.segment.scorer.rules.ignored:
        return Doubt("Most of the scene's action is ignored or out of view.", "Ignore less of it.")
    return Doubt("Most of the scene's action is out of view or hidden.", "Capture it in view.")


def _too_few(segment: Segment, found: Sequence[Diagnosis]) -> Doubt | None:
    reference, cure = segment.reference, "Dump more often, or for longer."
    poses = reference.cues.poses
    played = [own for own in found if own.residual.place.opening is None]
    sure = sum(not own.is_proved or reference.telling[poses[own.residual.cue]] for own in played)
    is_still = np.bincount(poses[reference.own_cues]).max() >= STILL_SHARE * len(reference.own_cues)
    if not sure or sure < (
        1 if is_still else min(TELLING_DUMPS, count(reference.telling[: reference.record.pose_count]))
    ):
        how_many = f"Only {sure} of the dumps show" if sure else "No dump shows"
        return Doubt(f"{how_many} anything particular to {reference.scene}.", cure)
    pictures = {poses[own.residual.cue] if own.is_proved else own.residual.place.frame.shot for own in played}
    if not is_still and len(pictures) < min(
        TELLING_DUMPS, max(reference.record.pose_count // TELLING_DUMPS, 2)
    ):
        few = "one picture" if len(pictures) == 1 else "one of two pictures"
        return Doubt(f"All dumps show {few}, where the reference moves.", cure)
    return None


def _unreadable(segment: Segment) -> Doubt | None:
    (start, end), dumps = segment.reference.span, segment.scorer.registration.footage.dumps
    lost = sum(
        not dump.shot
        and (
            segment.first.index < n < segment.last.index
            or start <= segment.clock.time(dump.file.number) <= end
        )
        for n, dump in enumerate(dumps)
    )
    how_many = "One dump of the scene is" if lost == 1 else f"{lost} dumps of the scene are"
    return Doubt(f"{how_many} unreadable.", "Capture it again.") if lost else None


def _longest_gap(segment: Segment) -> float:
    """The time for which no dump was made, if that is a large part of the scene."""
    frames = max(
        (b.frame.number - a.frame.number for a, b in itertools.pairwise(segment.places) if a.opening is None),
        default=0,
    )
    (start, end), length = segment.reference.span, frames * segment.clock.rate
    is_gap = frames > LATE_STEPS * segment.interval and length > SKIPPED * (end - start)
    return min(length, end - start) if is_gap and segment.reference.record.pose_count > 1 else 0


def _too_short(segment: Segment) -> Doubt | None:
    head, tail = segment.unshown
    share = min(coverage_of(segment), 0.99)
    spans = f"The dumps match, but they span only {share:.0%} of {segment.reference.scene}"
    if tail and tail >= head:
        return Doubt(
            f"{spans}: it ends at frame {segment.last.number}.",
            "Capture for longer, or check what ended it.",
            "ended_early",
        )
    if head:
        return Doubt(f"{spans}: its beginning is not there.", "Start dumping earlier.")
    return (
        Doubt(f"{spans}: a part of it was not dumped.", "Dump without gaps.")
        if _longest_gap(segment)
        else None
    )


def _only_its_start(segment: Segment, found: Sequence[Diagnosis]) -> Doubt | None:
    """Poses that come again don't show that the scene got further than where they first could come."""
    reference, reached = segment.reference, 0
    if segment.clock.in_step or not all(own.is_proved for own in found):
        return None
    poses, own_cues = reference.cues.poses, reference.own_cues
    shown = poses[[own.residual.cue for own in found]]
    for pose in shown:
        reached += int((poses[reached:] == pose).argmax())
    if count(~np.isin(poses[own_cues[own_cues > reached]], shown)) <= SKIPPED * len(own_cues):
        return None
    why = f"The dumps match, but all may be of the first {reached / len(poses):.0%} of {reference.scene}."
    return Doubt(why, "Check what ended it, or dump more often.", "ended_early")


def _standing_cycle(compared: Compared, found: Sequence[Diagnosis]) -> Doubt | None:
    """The scene is the clock: from dump to dump, the phases move as the reference's do."""
    reference, setting = compared.segment.reference, compared.setting
    shown = [own.residual for own in found if own.residual.place in setting.sights and not own.defects]
    cure = "If it is right in the game, dump at another interval."
    for n, cycle in enumerate(setting.scenery.cycles if len(shown) >= CYCLE_DUMPS else ()):
        pairs = [
            (cycle.layer(setting.sights[own.place]), reference.phases(own.cue)[n : n + 1]) for own in shown
        ]
        if not all(ours and theirs for ours, theirs in pairs):
            continue
        ours, theirs = [a.part for a, _ in pairs if a], [b[0] for _, b in pairs]
        # Dumps may keep step with a cycle of another length than the reference's, unless they are dense.
        is_telling = ours[0].cycle == theirs[0].cycle or compared.segment.step < len(set(theirs))
        for _, group in itertools.groupby(range(len(ours)), ours.__getitem__):
            held = list(group)
            changes = sum(theirs[a] is not theirs[b] for a, b in itertools.pairwise(held))
            if (
                len(held) >= max(CYCLE_DUMPS, (CYCLE_SHARE if is_telling else 1) * len(ours))
                and changes >= CYCLE_DUMPS / 2
            ):
                since = f"From frame {shown[held[0]].place.frame.number}"
                return Doubt(f"{since}, what cycles on the stage, such as waves, stands still.", cure)
        turns = np.array(
            [
                (a.turn, b.turn)
                for a, b in zip(ours, theirs, strict=True)
                if a.turn is not None and b.turn is not None
            ]
        )
        if len(turns) >= CYCLE_DUMPS:
            steps = np.diff(turns, axis=0)
            ahead, back = (np.cos(2 * np.pi * (steps[:, 0] + way * steps[:, 1])).mean() for way in (-1, 1))
            if back >= IN_TURN - 1 / 4 and back - ahead >= 1 / 4:
                return Doubt("What cycles on the stage, such as waves, seems to run backwards.", cure)
    return None
