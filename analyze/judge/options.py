"""What the user has said counts: allowances, places and times to ignore, the tolerance, and lockstep."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from refbank.imaging.pixels import Box, Mask, region
from refbank.profile.model import Allowance, Ignored, Profile
from refbank.runtime.names import fits_scene


@dataclass(frozen=True)
class Options:
    """For every scene of a run. They outrank the profile."""

    expected_scene: str | None = None
    allow: tuple[Allowance, ...] = ()
    strict: bool = False  # drop the profile's allowances
    jobs: int = 1
    ignore: tuple[Box, ...] = ()  # in the references' pixels, beside the profile's
    tolerance: int | None = None  # levels of a channel; None leaves it to the profile
    lockstep: bool = False
    trusting: bool = False  # scenery that differs from a known part is new, and not damaged
    is_thorough: bool = False  # even a copy of the reference is searched and drawn, as any other run is


@dataclass(frozen=True)
class Rules:
    """For one scene."""

    allowed: frozenset[Allowance]
    ignored: tuple[Ignored, ...]
    tolerance: int
    lockstep: bool
    trusting: bool

    def ignored_in(
        self, shape: tuple[int, ...], frames: tuple[int, int] | None = None
    ) -> list[tuple[str, Mask]]:
        """By name. `frames` are the reference's first and last that a dump may show; None is any time."""
        return [
            (entry.name or "", region(shape, [Box(*box) for box in entry.boxes] or [Box(0, 0, *shape[::-1])]))
            for entry in self.ignored
            if not entry.frames or (frames and entry.frames[0] <= frames[1] and frames[0] <= entry.frames[1])
        ]


def rules_for(scene: str, profile: Profile, options: Options) -> Rules:
    own = [table for table in profile.per_scene if _names(table.scenes, scene)][::-1]
    ignored = [table for table in profile.ignore if not table.scenes or _names(table.scenes, scene)]
    if options.ignore:
        boxes = tuple((box.x, box.y, box.width, box.height) for box in options.ignore)
        ignored.append(Ignored.model_construct(boxes=boxes))
    tolerances = (options.tolerance, *(table.tolerance for table in own), profile.tolerance, 0)
    lockstep = next((table.lockstep for table in own if table.lockstep is not None), profile.lockstep)
    return Rules(
        frozenset((*options.allow, *(() if options.strict else profile.allow))),
        tuple(ignored),
        next(levels for levels in tolerances if levels is not None),
        options.lockstep or lockstep,
        options.trusting,
    )


def unknown_scenes(profile: Profile, scenes: Collection[str]) -> list[str]:
    """The names in the profile's `ignore` and `per_scene` tables that fit no scene."""
    names = [name for table in profile.ignore for name in table.scenes]
    names += [name for table in profile.per_scene for name in table.scenes]
    return [name for name in dict.fromkeys(names) if not any(_names([name], scene) for scene in scenes)]


def _names(spellings: Iterable[str], scene: str) -> bool:
    return any(fits_scene(spelling, scene) for spelling in spellings)
