"""What a profile tells about a picture: which parts are backdrop, and where the props stand."""

from collections.abc import Iterable
from typing import Literal

from refbank.imaging.pixels import Box, Mask, Offset, Picture, closed, count, is_black, region
from refbank.profile.model import Overlay, Profile, Prop, Variant

# A picture with less water than this is not a stage in front of the profile's backdrop.
BACKDROP_WATER_SHARE = 0.5
# A black screen has fewer lit pixels than this; a pixel clock on black has more. A tiny one has none.
LIT_PIXELS = 12


def watery(picture: Picture, profile: Profile) -> Mask:
    """Water, with the other colours that are dithered into it."""
    return closed(profile.water.holds(picture), 1)


def solid(picture: Picture, profile: Profile) -> Mask:
    """What is neither water nor sky."""
    return ~watery(picture, profile) & ~profile.sky.holds(picture)


def has_backdrop(picture: Picture, profile: Profile) -> bool:
    return not profile.water.empty and watery(picture, profile).mean() >= BACKDROP_WATER_SHARE


def screen_type_of_scene(profile: Profile, has_stage: bool) -> Literal["island", "scene"]:
    """The reports have a word of their own for a stage that its profile calls an island."""
    return "island" if has_stage and profile.stage.name == "island" else "scene"


def is_black_screen(picture: Picture, visible: Mask | None = None) -> bool:
    def lit(step: int) -> int:
        own = ~is_black(picture[::step, ::step])
        return count(own if visible is None else own & visible[::step, ::step])

    return lit(8) < LIT_PIXELS and lit(1) < min(LIT_PIXELS, 1 + picture.size // 1000)


def boxes_of(part: Prop | Variant, stage_at: Offset, screen_at: Offset = (0, 0)) -> list[Box]:
    return [box.moved(stage_at if part.on == "stage" else screen_at) for box in part.areas]


def prop_region(
    shape: tuple[int, ...], props: Iterable[Prop], stage_at: Offset, screen_at: Offset = (0, 0)
) -> Mask:
    return region(shape, (box for prop in props for box in boxes_of(prop, stage_at, screen_at)))


def overlay_region(shape: tuple[int, ...], overlays: Iterable[Overlay]) -> Mask:
    return region(shape, (box for overlay in overlays for box in overlay.areas))
