"""What to make of a segment's dumps together: one that is odd by itself may be part of a random branch."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analyze.judge.align.segments import TELLING_DUMPS, Segment
from analyze.judge.compare.residuals import Compared
from analyze.judge.diagnose.case import MOST, NEARLY_ALL, Defect, Leads
from analyze.judge.diagnose.dumps import Diagnosis, diagnose_dump
from analyze.judge.motion import Motion
from analyze.judge.reference import ACTOR_AREA, Reference
from refbank.imaging.pixels import count

LARGEST_BRANCH = 2  # times the scene's largest pose; a dump in which more is wrong is no other turn of it


def diagnose(compared: Compared, is_of_expected: bool) -> list[Diagnosis]:
    """Empty for a segment that was perhaps a playing, and is none."""
    segment, leads = compared.segment, Leads()
    # The actors of a stage change their poses, and no frame tells which lies between two others.
    may_move = "motion" in segment.scorer.rules.allowed and not segment.reference.has_stage
    motion = Motion(compared) if may_move else None
    found = [diagnose_dump(compared, residual, leads, motion) for residual in compared.residuals()]
    if _has_lost_a_frame(found, compared):
        return [replace(own, defects=(), new="between") if own.defects else own for own in found]
    if segment.role == "perhaps":
        if leads.shifts:  # one that the later dumps gave away may explain the earlier ones
            found = [diagnose_dump(compared, own.residual, leads, motion) for own in found]
        if _is_broken_playing(found, segment):
            return found
        # A few of its poses, spoilt, are too little to blame the run and too much to pass it.
        if not (is_of_expected and _has_its_poses(found, segment)):
            return []
        return [replace(own, defects=(), new="branch") if own.defects else own for own in found]
    if segment.role == "expected" and (defect := _actorless(found, compared) or _backwards(found)):
        return [replace(own, defects=(defect,), new=None) if own.residual.wrong else own for own in found]
    found, settled = _with_lasting_suspicions(found, segment), []
    # Other play of the same game may cross the reference's path before it leaves it for good.
    has_left = not segment.reference.has_stage and not any(own.is_proved for own in found[-TELLING_DUMPS:])
    for is_wrong, group in itertools.groupby(found, lambda own: bool(own.defects or own.new)):
        stretch = list(group)
        is_enclosed = stretch[0] is not found[0] and stretch[-1] is not found[-1] and not has_left
        if is_wrong and not _is_damage(stretch, segment, is_enclosed):
            stretch = [replace(own, defects=(), new=own.new or "branch") for own in stretch]
        settled += stretch
    return settled


def _has_lost_a_frame(found: Sequence[Diagnosis], compared: Compared) -> bool:
    """One dropped or doubled frame puts the dumps that follow between the sparse frames that they were on."""
    segment, blamed = compared.segment, [own.residual for own in found if own.defects]
    reference, scorer = segment.reference, segment.scorer
    if (
        len(blamed) < TELLING_DUMPS
        or reference.has_stage
        or not (reference.record.sparse and segment.clock.is_exact)
    ):
        return False
    motion = Motion(compared)
    return not scorer.rules.lockstep and not any(
        motion.unpredicted(
            own.place,
            scorer.registration.view(own.place.frame.shot),
            compared.wrong(own.place, compared.drawing(own.place, own.cue, own.outline)),
        ).any()
        for own in blamed
    )


def _with_lasting_suspicions(found: Sequence[Diagnosis], segment: Segment) -> list[Diagnosis]:
    settled = []
    for _, group in itertools.groupby(found, lambda own: own.suspicion is None):
        stretch = list(group)
        is_lasting = len(stretch) > max(TELLING_DUMPS, segment.reference.gap / segment.step)
        settled += [
            replace(own, defects=(own.suspicion,), new=None) if own.suspicion and is_lasting else own
            for own in stretch
        ]
    return settled


def _is_damage(stretch: Sequence[Diagnosis], segment: Segment, is_enclosed: bool) -> bool:
    """Where a game may take other turns, it takes a fault that one rule explains in most of the dumps."""
    reference, blamed = segment.reference, [own for own in stretch if own.defects]
    is_expected = segment.role == "expected"
    if not reference.bank.profile.random_branches and (is_expected or is_enclosed):
        return True
    if is_expected and (any(own.residual.place.instead for own in blamed) or not reference.has_stage):
        return True
    if is_expected and any(own.residual.wrong > LARGEST_BRANCH * reference.areas.max() for own in blamed):
        return True
    if not is_expected and _spoilt_poses(blamed, segment) > MOST * len(blamed):
        return True
    causes = Counter[object]()
    for own in blamed:
        first = max(own.defects, key=lambda defect: defect.pixels)
        alike = sum(defect.pixels for defect in own.defects if defect.cause == first.cause)
        if first.cause and alike >= MOST * sum(defect.pixels for defect in own.defects):
            # In a later scene, what is added may be an unknown scene's, unless it stands still.
            causes[first.box if first.cause == "extra" and not is_expected else first.cause] += 1
    for shift in [cause for cause in causes if isinstance(cause, tuple)]:
        is_motion = reference.record.sparse and causes[shift] < TELLING_DUMPS
        if is_motion or not (is_expected or reference.has_stage):
            del causes[shift]
    least = 1 if is_expected else TELLING_DUMPS
    return max(causes.values(), default=0) >= max(len(blamed) / 2, least)


def _spoilt_poses(found: Sequence[Diagnosis], segment: Segment) -> int:
    """How many dumps are plainly the scene's own poses, damaged. A few poses may be alike by chance."""
    shots = (own.residual.place.frame.shot for own in found if own.defects)
    fitting = [score.pose for shot in shots if (score := segment.scorer.score(shot)).fits]
    return len(fitting) if len(set(fitting)) >= TELLING_DUMPS and segment.reference.has_stage else 0


def _has_its_poses(found: Sequence[Diagnosis], segment: Segment) -> bool:
    """Damaged, or whole among what should not be there. One pose may hold others, so they must change."""
    scorer, shown = segment.scorer, set[frozenset[int]]()
    if not segment.reference.has_stage:
        return False
    for shot in (own.residual.place.frame.shot for own in found if own.defects):
        score = scorer.score(shot)
        shown.add(frozenset(scorer.contained(shot) | ({score.pose} if score.fits else set())))
    return len(shown - {frozenset()}) >= TELLING_DUMPS


def _is_broken_playing(found: Sequence[Diagnosis], segment: Segment) -> bool:
    """One shift, colour map, mirror or loss turns the scene's poses into most of these dumps."""
    foreground = segment.scorer.foreground
    wrong = [own for own in found if not own.is_proved]
    acted = [own for own in wrong if foreground(own.residual.place.frame.shot).area >= ACTOR_AREA]
    poses: dict[object, list[int]] = {}
    for own in acted:
        if len({defect.cause for defect in own.defects}) != 1:
            continue
        first, area = own.defects[0], segment.reference.pose(own.residual.cue).area
        is_deserted = first.cause == "missing" and own.residual.wrong > MOST * area
        if first.cause not in (None, "extra") and not is_deserted:
            poses.setdefault(first.cause, []).append(own.residual.cue if first.cue is None else first.cue)
    # An unknown scene may have one of these poses elsewhere or turned, but not in other colours.
    is_explained = any(
        (len(set(cues)) > 1 or cause == "colours") and 2 * len(cues) > len(acted)
        for cause, cues in poses.items()
    )
    return is_explained or _spoilt_poses(acted, segment) > MOST * len(acted)


def _actorless(found: Sequence[Diagnosis], compared: Compared) -> Defect | None:
    """Every dump is an empty stage, or one of a few pictures from which something is missing."""
    segment, reference = compared.segment, compared.segment.reference
    are_missing = [defect.mode == "content_missing" for own in found for defect in own.defects]
    is_seen = any(own.is_proved for own in found if own.residual.place in segment.telling)
    if is_seen or sum(are_missing) < NEARLY_ALL * max(len(are_missing), 1):  # one dump may be of a wipe
        return None
    registration, areas = segment.scorer.registration, dict[int, int]()
    for own in found:
        drawing = compared.drawing(own.residual.place, own.residual.cue)
        shown = (registration.view(own.residual.place.frame.shot) != drawing.behind) & segment.scorer.seen
        areas[hash(np.packbits(shown).tobytes())] = count(
            shown & ~compared.wrong(own.residual.place, drawing)
        )
    is_scenery = not reference.has_stage and len(areas) <= TELLING_DUMPS < len(reference.areas) / 4
    if max(areas.values()) >= ACTOR_AREA and not is_scenery:
        return None
    return no_actors(reference)


def no_actors(reference: Reference) -> Defect:
    name = reference.bank.profile.stage.name if reference.has_stage else "scenery"
    advice = "Check whether the scene's sprites were loaded and its script was started."
    return Defect("background_only_missing_sprites", f"the {name} is there, but no actor ever shows", advice)


def _backwards(found: Sequence[Diagnosis]) -> Defect | None:
    cues = [own.elsewhere for own in found if own.elsewhere is not None]
    steps = [after - before for before, after in itertools.pairwise(cues) if after != before]
    back = sum(step < 0 for step in steps)
    if back < TELLING_DUMPS or back < 3 * (len(steps) - back):
        return None
    return Defect("content_changed", "the scene's pictures come in reverse order", "Check the game's timers.")
