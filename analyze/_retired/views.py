"""The pictures behind an analysis, in the dumps' own pixels."""

from pathlib import Path

from analyze._judge.decide.pictures import in_dump, resized
from analyze._retired.retrieval import corner_of
from analyze._retired.trial import Trial
from analyze.model import Difference, Layer, Match
from refbank.pixels import Picture, Sprite


class TrialPictures:
    def __init__(self, trial: Trial) -> None:
        self._trial, self._registration = trial, trial.examiner.registration
        self._bank = trial.reference.bank

    def path(self, index: int) -> Path:
        return self._trial.readings[index].dump.file.path

    def key(self, index: int) -> str:
        shot = self._trial.readings[index].dump.shot
        return shot.key if shot else f"unreadable-{index}"

    def dump(self, index: int) -> Picture | None:
        shot = self._trial.readings[index].dump.shot
        return self._registration.footage.picture(shot) if shot else None

    def reference(self, index: int, match: Match) -> list[Layer]:
        take = int(self._bank.poses["take"][match.pose])
        corner = corner_of(self._trial.examiner, match.pose)
        if take == self._trial.reference.take:
            corner = self._registration.at
        layers = [
            Layer(
                f"plate-{take}",
                in_dump(Sprite.whole(self._bank.plate(take)).moved(corner), self._registration.framing),
            )
        ]
        if self._bank.poses["area"][match.pose]:
            layers.append(
                Layer(
                    f"pose-{match.pose}",
                    in_dump(self._bank.sprite(match.pose).moved(corner), self._registration.framing),
                )
            )
        return layers

    def difference(self, index: int) -> Difference | None:
        reading, examiner = self._trial.readings[index], self._trial.examiner
        if reading.pose is None or not reading.wrong:
            return None
        found = examiner.evidence(reading.shot, reading.pose)
        if self._trial.reference.record.sparse and reading.slot is not None:
            found = examiner.beyond_motion(reading.shot, reading.slot, found)
        if not found.total:
            return None
        box = self._registration.framing.in_dump(found.box)
        return Difference(box, resized(found.kinds, box))
