"""The file that a page saves. templates/decide/marks.js writes it, and so may a user's script."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from analyze.judge import Options
from refbank.files.textfiles import read_json, validated
from refbank.imaging.pixels import Box
from refbank.profile.model import Allowance, Levels, PinnedFailure, Rectangle, plain_word

FORMAT_VERSION = 2
Action = Literal["replace", "variant", "pin", "ignore", "learn"]
ACCEPTING = ("replace", "variant")


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, defer_build=True)


def _without_nulls(value: Any) -> Any:
    """Scripts write null for what they leave out."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


class Counting(Table):
    """The options that a run was judged with. With others it would have other causes."""

    allow: tuple[Allowance, ...] = ()
    strict: bool = False
    ignore: tuple[Rectangle, ...] = ()
    tolerance: Levels | None = None
    lockstep: bool = False

    @classmethod
    def of(cls, options: Options) -> Self:
        given: dict[str, Any] = {name: getattr(options, name) for name in cls.model_fields}
        given["ignore"] = tuple(map(astuple, options.ignore))
        return cls.model_construct(**given)

    @property
    def written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def options(self, scene: str | None, jobs: int) -> Options:
        boxes = tuple(Box(*box) for box in self.ignore)
        return Options(scene, self.allow, self.strict, jobs, boxes, self.tolerance, self.lockstep)


class Decision(Table):
    action: Annotated[Action, BeforeValidator(plain_word)]
    run: str
    scene: str | None = None
    capture: str  # from the bank's folder
    digest: Annotated[str, BeforeValidator(plain_word)]  # of the run as the page showed it
    options: Counting = Counting.model_construct()
    causes: tuple[str, ...] | None = None  # to pin by picture, or to accept: a run with another is refused
    new: tuple[str, ...] = ()  # the ids of the things to learn
    pins: tuple[PinnedFailure, ...] = ()  # without pictures, which are made from the run's causes
    box: Rectangle | None = None  # in the references' pixels
    box_scene: str | None = None  # that the box is for, where a long run has gone on to another
    every_scene: bool = False
    why: str = ""  # for a pin, or as a box's name

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        return _without_nulls(data)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.action == "pin") != bool(self.pins or (self.action == "pin" and self.causes)):
            raise ValueError('"pin", and no other action, needs pins')
        if (self.action == "learn") != bool(self.new):
            raise ValueError('"learn", and no other action, needs the ids of what is new')
        if (self.action == "ignore") != bool(self.box):
            raise ValueError('"ignore", and no other action, needs a box')
        if not self.scene and not (self.action == "ignore" and self.every_scene):
            raise ValueError("the scene is missing")
        return self

    @property
    def words(self) -> str:
        if self.box:
            box = Box(*self.box)
            where = "every scene" if self.every_scene else self.box_scene or self.scene
            return f"ignore {box.width} x {box.height} pixels at {box.x}, {box.y} in {where}"
        if self.new:
            return f"learn {', '.join(self.new)}"
        if self.action == "pin":
            modes = ", ".join(dict.fromkeys([pin.mode for pin in self.pins] or self.causes or ()))
            return f"pin {modes} as a known failure of {self.scene}"
        doing = "replace the reference" if self.action == "replace" else "accept as a variant"
        return f"{doing} of {self.scene}"

    @property
    def table(self) -> str:
        return "ignore" if self.box else "pinned_failures"

    def entries(self, pictured: Sequence[PinnedFailure] = ()) -> list[dict[str, Any]]:
        """What it adds to the profile's `table`. `pictured` takes the place of its pins."""
        if self.box:
            scenes = {} if self.every_scene else {"scenes": [self.box_scene or self.scene]}
            return [{**({"name": self.why} if self.why else {}), "boxes": [list(self.box)], **scenes}]
        pins = (
            pin.model_copy(update={"why": self.why or pin.why})
            for pin in dict.fromkeys(pictured or self.pins)
        )
        return [pin.model_dump(mode="json", exclude_defaults=True) for pin in pins]


class _Versioned(BaseModel):
    format_version: int = Field(ge=1, le=FORMAT_VERSION)


class _File(Table, _Versioned):
    decisions: tuple[Decision, ...]


def read_decisions(path: Path) -> tuple[Decision, ...]:
    data = read_json(path, trailing_commas=True)
    validated(_Versioned, data, path)  # first, so that a newer file is not blamed for its new keys
    return tuple(dict.fromkeys(validated(_File, data, path).decisions))
