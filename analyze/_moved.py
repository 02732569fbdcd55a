"""Where each released module lives now. The old names keep working, and load nothing until they are used."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

MOVED = {
    "alignment": "_judge.match.alignment",
    "background": "_retired.background",
    "between": "_judge.compare.motion",
    "bookends": "_retired.bookends",
    "branches": "_retired.branches",
    "captures": "_judge.read.captures",
    "colours": "_judge.register.colours",
    "continuity": "_retired.continuity",
    "demands": "_retired.demands",
    "detectors": "_retired.detectors",
    "detectors.case": "_judge.decide.case",
    "detectors.changed": "_judge.decide.faults.changed",
    "detectors.displaced": "_judge.decide.faults.displaced",
    "detectors.extra": "_judge.decide.faults.extra",
    "detectors.mirrored": "_judge.decide.faults.mirrored",
    "detectors.missing": "_judge.decide.faults.missing",
    "detectors.recoloured": "_judge.decide.faults.recoloured",
    "doubts": "_retired.doubts",
    "dumps": "_judge.read.footage",
    "evidence": "_retired.evidence",
    "examiners": "_retired.examiners",
    "excerpt": "_retired.excerpt",
    "findings": "_retired.findings",
    "flicker": "_retired.flicker",
    "following": "_retired.following",
    "frames": "_retired.frames",
    "framing": "_judge.register.framing",
    "landmarks": "_judge.register.landmarks",
    "leniency": "_retired.leniency",
    "matching": "_retired.matching",
    "precedence": "_retired.precedence",
    "ranking": "_judge.match.ranking",
    "readings": "_retired.readings",
    "reference": "_judge.register.reference",
    "registration": "_judge.register.registration",
    "retrieval": "_retired.retrieval",
    "rivals": "_retired.rivals",
    "texture": "_judge.register.texture",
    "thresholds": "_retired.thresholds",
    "triage": "_retired.triage",
    "trial": "_retired.trial",
    "views": "_retired.views",
}


class _Forwarder(ModuleType):
    """Stands under a released name, and hands on to the module's present home."""

    def __getattr__(self, name: str) -> Any:
        released = self.__name__.removeprefix("analyze.")
        if f"{released}.{name}" in MOVED:
            return sys.modules[f"{self.__name__}.{name}"]
        if name == "__all__":
            return [own for own in dir(self) if not own.startswith("_")]
        if name.startswith("__"):  # tools that look through all modules must not load these
            raise AttributeError(name)
        return getattr(self._home(), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._home(), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._home(), name)

    def __dir__(self) -> list[str]:
        return dir(self._home())

    def _home(self) -> ModuleType:
        return import_module(f"analyze.{MOVED[self.__name__.removeprefix('analyze.')]}")


def forwarders() -> dict[str, ModuleType]:
    """Enters the released names among the package's modules. Returns those of its top level."""
    modules = {
        name: sys.modules.setdefault(f"analyze.{name}", _Forwarder(f"analyze.{name}")) for name in MOVED
    }
    return {name: module for name, module in modules.items() if "." not in name}
