"""Each dump's entry in the analysis: its triage, and its matches in the scene and in the whole bank."""

from analyze._judge.decide.frames import match_of
from analyze._retired import thresholds as limit
from analyze._retired.readings import Reading
from analyze._retired.retrieval import Retriever
from analyze._retired.trial import Trial
from analyze.model import FrameResult, Match
from refbank.bank.records import density_of
from refbank.names import family_of
from refbank.textfiles import printable

__all__ = ["frame_results", "match_of"]


def frame_results(trial: Trial, retriever: Retriever, playing: Trial | None) -> tuple[FrameResult, ...]:
    """`playing` is the other scene that the run shows, if it shows one."""
    theirs = Retriever(playing.examiner) if playing else None
    results = []
    for index, reading in enumerate(trial.readings):
        name = printable(reading.dump.file.path.name)
        if reading.dump.shot is None:
            results.append(
                FrameResult(name, reading.number, "unreadable", notes=(printable(reading.dump.error or ""),))
            )
            continue
        expected, judged = _own_matches(trial, reading, retriever)
        other = playing.readings[index] if playing else None
        if playing and other and theirs and playing.confirms(other):
            best = _own_matches(playing, other, theirs)[1]
        else:
            best, other = _global_match(trial, reading, retriever, expected), None
        area = (other or reading).area
        if area is None and reading.screen in ("black", "title", "ocean"):
            area = 0
        height, width = trial.examiner.registration.framing.view_shape
        area = area if area is None or area >= limit.SPRITE_AREA else 0
        box = reading.defect and reading.defect.box
        results.append(
            FrameResult(
                frame=name,
                frame_number=reading.number,
                state=reading.state,
                metrics=reading.shot.metrics,
                screen_type=(other or reading).screen,
                scene_family_guess=family_of(best.scene) if best and best.confidence >= 0.5 else None,
                sprites_visible=None if area is None else area > 0,
                sprite_density=None if area is None else density_of(area / (height * width)),
                best_expected_match=expected,
                best_global_match=best,
                reference_match=judged,
                mismatch_reasons=(reading.defect.phrase,) if reading.defect else (),
                mismatch_box=trial.examiner.registration.framing.in_dump(box) if box else None,
                notes=(reading.doubt,) if reading.doubt else (),
            )
        )
    return tuple(results)


def _own_matches(trial: Trial, reading: Reading, retriever: Retriever) -> tuple[Match | None, Match | None]:
    """The best in the take whatever the time, and the frame that the dump was judged against."""
    reference = trial.reference
    if reading.pose is None or reading.nearest is None or reading.slot is None:
        stuck = reading.defect and not trial.recognised and reference.frames
        opening = reference.slot_poses[reference.telling[reference.slot_poses].argmax()] if stuck else None
        return None, None if opening is None else match_of(
            reference.bank, reference.record.first_pose + int(opening), 1, 0
        )

    def match(pose: int) -> Match:
        in_bank, frame = (
            reference.record.first_pose + pose,
            reference.frame_at(reference.slot_of(pose, reading.slot or 0)),
        )
        if (pose == reading.pose and reading.exact) or (
            pose == reading.nearest and trial.confirms(reading) and reading.doubt
        ):
            return match_of(reference.bank, in_bank, 0, 1, retriever.ties(reading.shot, in_bank), frame)
        confidence = (
            retriever.confidence(reading.shot, in_bank)
            if reference.areas[pose] or reference.record.stage is None
            else 0.0
        )
        return match_of(
            reference.bank,
            in_bank,
            retriever.distance(reading.shot, in_bank),
            min(confidence, 0.9999),
            (),
            frame,
        )

    judged = match(reading.pose)
    best = judged if reading.nearest == reading.pose else match(reading.nearest)
    return max(best, judged, key=lambda found: found.confidence), judged


def _global_match(
    trial: Trial, reading: Reading, retriever: Retriever, expected: Match | None
) -> Match | None:
    """The expected scene wins a tie. An empty stage is in no scene more than in another."""
    if expected is None or reading.nearest is None:
        return None
    if expected.confidence == 1:
        return expected if trial.reference.telling[reading.nearest] else None
    proposals = retriever.proposals(reading.shot)
    if not proposals:
        return None
    bank, best = trial.reference.bank, proposals[0]
    if expected.confidence >= best.confidence - 0.005:
        return expected
    ties = tuple(
        bank.take_of(p.pose).scene
        for p in proposals[1:]
        if p.confirmed and p.confidence >= best.confidence - 0.005
    )
    return match_of(bank, best.pose, best.distance, best.confidence, ties)
