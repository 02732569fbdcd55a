"""Each dump's entry in the analysis: its triage, and its matches in the scene and in the whole bank."""

from analyze.judge.align.candidates import Scorers
from analyze.judge.align.retrieval import LIKELY
from analyze.judge.align.scores import PoseScorer
from analyze.judge.diagnose.dumps import Diagnosis
from analyze.judge.footage import Frame, Shot
from analyze.judge.reference import ACTOR_AREA
from analyze.judge.register.registration import BLANK
from analyze.judge.verdict.outside import Outside
from analyze.judge.verdict.ruling import Playing, Ruling
from analyze.result import FrameResult, Match, State
from refbank.bank.reader import Bank
from refbank.bank.records import FrameRecord, density_of
from refbank.files.textfiles import printable
from refbank.imaging.pixels import bounds
from refbank.profile.regions import screen_type_of_scene
from refbank.runtime.names import family_of

_NEARLY_SURE = 0.9999  # a confidence of 1 is kept for a dump that has the very pose
_NOTES = {
    "outline": "The actor has more pixels than the reference could tell from its scenery.",
    "revealed": "Something shows that the reference has out of view.",
    "between": "No frame of the sparse reference has this picture.",
    "branch": "The reference does not have this picture here.",
}


def match_of(
    bank: Bank,
    pose: int,
    distance: float,
    confidence: float,
    ties: tuple[str, ...] = (),
    frame: FrameRecord | None = None,
) -> Match:
    capture, frame = bank.capture_of(pose), frame or bank.first_frame(pose)
    scores = round(distance, 4), round(confidence, 4)
    return Match(capture.scene, capture.variant, frame.name, frame.number, *scores, ties, pose)


def frame_results(ruling: Ruling, scorers: Scorers) -> tuple[FrameResult, ...]:
    dumps = scorers.footage.dumps
    results = {
        own.residual.place.frame.index: _in_playing(playing, own, ruling, scorers)
        for playing in ruling.playings
        for own in playing.dumps
    }
    results |= {
        frame.index: _outside(stretch, frame, ruling)
        for stretch in ruling.outside
        for frame in stretch.frames
    }
    return tuple(
        results.get(n)
        or FrameResult(
            printable(dump.file.path.name),
            dump.file.number,
            "unreadable",
            notes=(printable(dump.error or ""),),
        )
        for n, dump in enumerate(dumps)
    )


def _outside(stretch: Outside, frame: Frame, ruling: Ruling) -> FrameResult:
    scorer, defect = ruling.timeline.scorer, stretch.defects.get(frame.index)
    registration = scorer.registration
    screen = (
        screen_type_of_scene(registration.profile, True)
        if scorer.shows_stage(frame.shot)
        else registration.screen(frame.shot)
    )
    return FrameResult(
        printable(registration.footage.dumps[frame.index].file.path.name),
        frame.number,
        "mismatch" if defect else "lead_in" if stretch.kind == "lead_in" else "tail",
        frame.shot.metrics,
        screen,
        sprites_visible=False if screen in BLANK else None,
        sprite_density="none" if screen in BLANK else None,
        mismatch_reasons=(defect.phrase,) if defect else (),
        mismatch_box=registration.framing.in_dump(defect.box) if defect and defect.box else None,
    )


def _in_playing(playing: Playing, dump: Diagnosis, ruling: Ruling, scorers: Scorers) -> FrameResult:
    place, scorer = dump.residual.place, playing.segment.scorer
    shot, reference, registration = place.frame.shot, scorer.reference, scorer.registration
    screen, defects = registration.screen(shot), (*dump.defects, *playing.objections)
    cue = shown_cue(playing, dump)
    expected = best = None
    shows_nothing = screen in BLANK and not (dump.is_proved and place.opening is None)
    judged = _match(scorer, shot, cue, scorers, dump.is_proved and not shows_nothing, shows_nothing)
    area = 0
    if not shows_nothing:
        expected = judged
        if not dump.is_proved:
            nearest = dump.elsewhere
            if nearest is None:
                nearest = reference.cue_with(scorer.score(shot).pose, cue)
            other = _match(scorer, shot, nearest, scorers, dump.elsewhere is not None)
            expected = max(judged, other, key=lambda match: match.confidence)
        best = _global_match(dump, expected, scorer, scorers)
        area = (
            int(reference.areas[reference.cues.poses[cue]])
            if dump.is_proved
            else scorer.foreground(shot).area
        )
        if scorer.shows_stage(shot) or scorer.score(shot).fits or dump.is_proved:
            screen = screen_type_of_scene(registration.profile, reference.has_stage)
    box = next((own.box for own in defects if own.box), None)
    if box and not playing.objections and _is_adrift(playing, dump):
        box = bounds(playing.compared.wrong(place, playing.compared.drawing(place, cue)))
    is_untimely = any(own.box is None for own in dump.defects)
    due = _due(playing, dump) if is_untimely else None
    return FrameResult(
        frame=printable(registration.footage.dumps[place.frame.index].file.path.name),
        frame_number=place.frame.number,
        state=_state(playing, dump),
        metrics=shot.metrics,
        screen_type=screen,
        scene_family_guess=family_of(best.scene) if best and best.confidence >= LIKELY else None,
        sprites_visible=area >= ACTOR_AREA,
        sprite_density=density_of(area / registration.visible.size * (area >= ACTOR_AREA)),
        best_expected_match=expected if scorer is ruling.timeline.scorer else None,
        best_global_match=best,
        reference_match=judged,
        mismatch_reasons=tuple(own.phrase for own in defects),
        mismatch_box=box and registration.framing.in_dump(box),
        notes=(_NOTES[dump.new],) if dump.new else (),
        due_match=None if due is None else _match(scorer, shot, due, scorers, False, True),
    )


def _match(
    scorer: PoseScorer, shot: Shot, cue: int, scorers: Scorers, is_exact: bool, is_unlike: bool = False
) -> Match:
    reference, frame = scorer.reference, scorer.reference.frame(cue)
    pose, retriever = reference.record.first_pose + frame.pose, scorers.retriever(scorer)
    if is_unlike:
        return match_of(reference.bank, pose, 1, 0, (), frame)
    if is_exact:
        return match_of(reference.bank, pose, 0, 1, retriever.ties(shot, pose), frame)
    confidence = min(retriever.confidence(shot, pose), _NEARLY_SURE) if reference.telling[frame.pose] else 0
    return match_of(reference.bank, pose, retriever.distance(shot, pose), confidence, (), frame)


def _global_match(dump: Diagnosis, own: Match, scorer: PoseScorer, scorers: Scorers) -> Match | None:
    """The playing's scene wins a tie. An empty stage is in no scene more than in another."""
    place = dump.residual.place
    if own.confidence == 1:
        return own if scorer.reference.telling[own.pose - scorer.reference.record.first_pose] else None
    if place.instead and (theirs := place.instead.scorer).score(place.frame.shot).is_sure:
        cue = theirs.reference.cue_with(theirs.score(place.frame.shot).pose, 0)
        return _match(theirs, place.frame.shot, cue, scorers, True)
    if not (proposals := scorers.retriever(scorer).proposals(place.frame.shot)):
        return None
    best = proposals[0]
    return (
        own
        if own.confidence >= best.confidence - 0.005
        else match_of(scorers.bank, best.pose, best.distance, best.confidence)
    )


def is_blank(dump: Diagnosis) -> bool:
    return any(own.cause in BLANK for own in dump.defects)


def shown_cue(playing: Playing, dump: Diagnosis) -> int:
    """The frame to show beside the dump: the one that was due, where no pose is nearer to it than another."""
    is_actorless = any(own.mode == "background_only_missing_sprites" for own in dump.defects)
    is_replaced = is_blank(dump) or is_actorless or (dump.defects and dump.residual.place.instead)
    if is_replaced or _is_adrift(playing, dump):
        return _due(playing, dump)
    return next((own.cue for own in dump.defects if own.cue is not None), dump.residual.cue)


def _is_adrift(playing: Playing, dump: Diagnosis) -> bool:
    """It is like no pose, and the path through time has only stayed where it was."""
    place = dump.residual.place
    if not dump.defects or any(own.cue is not None or own.box is None for own in dump.defects):
        return False
    n = playing.segment.places.index(place)
    has_stayed = (
        n > 0 and playing.dumps[n - 1].defects and playing.dumps[n - 1].residual.cue == dump.residual.cue
    )
    return bool(has_stayed) and not playing.segment.scorer.score(place.frame.shot).fits


def _due(playing: Playing, dump: Diagnosis) -> int:
    """Where the scene would be by now, had it gone on from its last good dump."""
    segment, frame = playing.segment, dump.residual.place.frame
    good = [
        own.residual.place
        for own in playing.dumps
        if own.residual.place.frame.index < frame.index and not own.defects
    ]
    time, since = (good[-1].time, good[-1].frame) if good else (segment.reference.span[0], segment.first)
    return segment.reference.cue_at(time + segment.clock.rate * (frame.number - since.number))


def _state(playing: Playing, dump: Diagnosis) -> State:
    if dump.defects or playing.objections:
        return "frozen" if dump.defects and dump.defects[0].mode == "frozen" else "mismatch"
    return "doubtful" if dump.new else "match"
