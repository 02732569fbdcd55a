"""Why a run with nothing wrong in it may still prove nothing, and what to capture next."""

import numpy as np

from analyze._judge.decide.doubts import crash_of
from analyze._judge.read.captures import RunRecord
from analyze._retired import thresholds as limit
from analyze._retired.trial import Trial
from analyze.model import Mode

Doubt = tuple[Mode, str]


def doubt_of(trial: Trial, record: RunRecord) -> Doubt | None:
    if unusable := _unusable(trial):
        return "too_little_evidence", unusable
    if crash := crash_of(record):
        return "ended_early", f"{crash} The dumps before that show nothing wrong. Mend it and capture again."
    return _unexplained(trial) or _too_few(trial) or _too_short(trial)


def _unusable(trial: Trial) -> str | None:
    framing, record = trial.examiner.registration.framing, trial.reference.record
    if not trial.reference.frames:
        return f"The reference of {trial.scene} has only its title. Capture the reference again."
    if not framing.fits:
        return (
            f"The dumps are {framing.shape[1]} x {framing.shape[0]} and the reference is {record.width} x "
            f"{record.height}: too little of the picture overlaps. Capture the whole screen."
        )
    if not trial.in_scene:
        return f"No dump shows {trial.scene} or any other scene. Capture for longer."
    return None


def _unexplained(trial: Trial) -> Doubt | None:
    open_dumps = [reading for reading in trial.readings if reading.doubt]
    if not open_dumps:
        return None
    cure = "Look at the review, and if the run is right, accept it with `refbank approve`."
    if trial.reference.record.sparse:
        cure = "Capture the reference more densely, or accept this run with `refbank approve` if it is right."
    return "too_little_evidence", f"From frame {open_dumps[0].number}, {open_dumps[0].doubt}. {cure}"


def _too_few(trial: Trial) -> Doubt | None:
    reference, scene = trial.reference, trial.in_scene
    confirmed = [reading for reading in scene if trial.confirms(reading)]
    shares = np.bincount(reference.slot_poses) / len(reference.slot_poses)
    is_still = shares.max() >= limit.STILL_SHARE
    sure = len(confirmed) >= (1 if is_still else min(limit.MIN_DUMPS, int(reference.telling.sum())))
    if not confirmed or not sure:
        count = f"Only {len(confirmed)} of the dumps show" if confirmed else "No dump shows"
        return (
            "too_little_evidence",
            f"{count} anything particular to {trial.scene}. Dump more often, or for longer.",
        )
    if not is_still and len({reading.pose for reading in scene}) < 2:
        return (
            "too_little_evidence",
            "All dumps show one picture, where the reference moves. Dump more often, or for longer.",
        )
    lost = [r for r in trial.readings if r.state == "unreadable" and r.number > scene[0].number]
    if len(lost) > max(limit.UNREADABLE_SHARE * len(scene), 1):
        return "too_little_evidence", f"{len(lost)} dumps of the scene are unreadable. Capture it again."
    registration = trial.examiner.registration
    poses = {
        reading.pose for reading in confirmed[:: max(len(confirmed) // 6, 1)] if reading.pose is not None
    }
    sprites = [registration.sprite(pose) for pose in poses]
    in_view = sum(np.count_nonzero(s.mask & trial.examiner.background.visible[s.box.slices]) for s in sprites)
    if in_view < limit.FOREGROUND_IN_VIEW * sum(int(reference.areas[pose]) for pose in poses):
        return (
            "too_little_evidence",
            "Most of the scene's action is out of view or under the telemetry. Capture it in view.",
        )
    return None


def _too_short(trial: Trial) -> Doubt | None:
    if trial.coverage >= limit.MIN_COVERAGE:
        return None
    spans = f"The dumps match, but they span only {trial.coverage:.0%} of {trial.scene}"
    if not trial.covered[-1]:
        return (
            "ended_early",
            f"{spans}: the run ends at frame {trial.in_scene[-1].number}. Capture for longer.",
        )
    if not trial.covered[0]:
        return "too_little_evidence", f"{spans}: its beginning is not there. Start dumping earlier."
    return (
        "too_little_evidence",
        f"{spans}: the run skips a part of it. Dump without gaps, or check the script.",
    )
