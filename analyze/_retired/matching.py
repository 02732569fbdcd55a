"""Giving each dump of the scene its place in the reference, and confirming it by its pixels."""

import numpy as np

from analyze._judge.decide.case import Case, Defect, Leads
from analyze._judge.decide.faults import changed
from analyze._judge.match.alignment import Path, align
from analyze._judge.match.ranking import Scores
from analyze._judge.read.footage import Shot
from analyze._retired import thresholds as limit
from analyze._retired.detectors import diagnose
from analyze._retired.evidence import Evidence
from analyze._retired.examiners import Examiner
from analyze._retired.readings import Reading
from analyze.model import Wrong

OUT_OF_ORDER = "the picture is one of the scene's own, out of the reference's order"


class Matcher:
    def __init__(self, examiner: Examiner, naming: bool = True) -> None:
        """Without `naming`, a wrong dump is only called changed, which is much quicker."""
        self._naming = naming
        self.examiner, self.reference = examiner, examiner.registration.reference
        self._costs: dict[Shot, Scores] = {}
        self._looks: dict[Shot, tuple[bytes, int]] = {}
        self._exact: dict[Shot, int | None] = {}
        self._defects: dict[tuple[bytes, int], Defect] = {}
        self._leads = Leads()

    def costs(self, shot: Shot) -> Scores:
        self._study(shot)
        return self._costs[shot]

    def look(self, shot: Shot) -> bytes:
        self._study(shot)
        return self._looks[shot][0]

    def area(self, shot: Shot) -> int:
        self._study(shot)
        return self._looks[shot][1]

    def align(self, readings: list[Reading]) -> list[Path]:
        costs = [self.costs(reading.shot) for reading in readings]
        numbers = np.array([reading.number for reading in readings], np.int64)
        return align(costs, numbers, self.reference.slot_poses, self.reference.slot_length)

    def confirm_all(self, readings: list[Reading], slots: list[int]) -> None:
        for reading, slot in zip(readings, slots, strict=True):
            self.confirm(reading, slot)
        if len(self._leads.shifts) > 1:  # a walker fits several shifts, so the first ones found were guesses
            self._defects = {key: d for key, d in self._defects.items() if d.mode != "displaced"}
            for reading, slot in zip(readings, slots, strict=True):
                if reading.defect and reading.defect.mode == "displaced":
                    self.confirm(reading, slot)

    def confirm(self, reading: Reading, slot: int) -> None:
        shot, costs = reading.shot, self.costs(reading.shot)
        pose, exact = int(self.reference.slot_poses[slot]), self._exact[shot]
        reading.slot, reading.pose, reading.area, reading.state = slot, pose, self.area(shot), "match"
        reading.defect, reading.doubt, reading.exact, reading.wrong = None, None, False, 0
        reading.nearest = int(costs.argmin()) if exact is None else exact
        found = None if pose == exact else self.examiner.evidence(shot, pose)
        if found is None or not found.total:
            reading.nearest, reading.exact, self._leads.last_good_pose = pose, True, pose
        elif exact is not None and (
            costs[pose] <= costs[exact] + limit.COST_TIE or self._is_near(exact, slot)
        ):
            reading.slot, reading.pose, reading.exact = self.reference.slot_of(exact, slot), exact, True
        elif (
            self.reference.record.sparse
            and not (found := self.examiner.beyond_motion(shot, slot, found)).total
        ):
            pass
        elif (
            exact is not None
            and not self.reference.record.sparse
            and found.share(Wrong.MISSING) < limit.ONE_KIND
        ):
            reading.pose = exact
            reading.leave_open(OUT_OF_ORDER)
        else:
            self._blame(reading, pose, found)

    def _is_near(self, pose: int, slot: int) -> bool:
        """Sparse references leave the path unsure by a frame or two."""
        frames = self.reference.slot_frames
        return (
            self.reference.record.sparse
            and abs(frames[self.reference.slot_of(pose, slot)] - frames[slot]) <= limit.MOTION_REACH
        )

    def _blame(self, reading: Reading, pose: int, found: Evidence) -> None:
        shot, nearest = reading.shot, reading.nearest
        if (
            self._naming
            and nearest is not None
            and nearest != pose
            and found.share(Wrong.MISSING) < limit.ONE_KIND
            and not self.reference.record.sparse
        ):
            other = self.examiner.evidence(shot, nearest)
            lacks = other.total * (1 - other.share(Wrong.EXTRA))
            fits = (
                self.reference.areas[nearest] >= max(limit.SPRITE_AREA, 3 * lacks)
                or other.share(Wrong.MISSING) >= limit.ONE_KIND
            )
            pose, found = (nearest, other) if fits and 0 < other.total < 0.7 * found.total else (pose, found)
        key = self.look(shot), pose
        if key not in self._defects:
            name = diagnose if self._naming else changed.detect
            self._defects[key] = name(Case(self.examiner, shot, pose, found, self._leads))
        defect = self._defects[key]
        reading.pose, reading.wrong = defect.pose, defect.pixels
        reading.blame(defect)

    def _study(self, shot: Shot) -> None:
        """All that needs the picture and not the time, in one go: pictures don't stay in memory."""
        if shot in self._costs:
            return
        costs = self.examiner.costs(shot)
        self._looks[shot] = self.examiner.look(shot), self.examiner.foreground_area(shot)
        self._exact[shot] = None
        for pose in np.argsort(costs, kind="stable")[: limit.TIED_POSES].tolist():
            if costs[pose] > limit.COST_TIE:
                break
            wrong = self.examiner.evidence(shot, pose).total
            if not wrong:
                self._exact[shot], costs[pose] = pose, 0
                break
            if wrong > limit.NEARLY * self._looks[shot][1] + limit.SPRITE_AREA:
                break
        self._costs[shot] = costs.astype(np.float16) if len(self._costs) > 2000 else costs
