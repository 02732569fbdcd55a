"""Settling black, title and bare-backdrop dumps without a model."""

import numpy as np

from analyze import thresholds as limit
from analyze.dumps import Shot
from analyze.model import ScreenType
from analyze.registration import Registration
from refbank.pixels import Picture, count, differs, is_black, opened, shifted
from refbank.scenery import BACKDROP_WATER_SHARE, is_black_screen, solid

STEP = 3


def known_screens(framed: Registration) -> dict[Shot, ScreenType]:
    """Black, the bank's special screens, or unknown."""
    framing, shape = framed.framing, framed.reference.shape
    visible = framed.outside_overlay[::STEP, ::STEP]
    screens = []
    for kind, picture in framed.reference.bank.screens:
        x, y = (
            (full - own) // 2 + at
            for full, own, at in zip(shape[::-1], picture.shape[::-1], framing.screen_at, strict=True)
        )
        small = shifted(picture, (x, y), framing.view_shape)[::STEP, ::STEP]
        places = np.flatnonzero(visible & ~is_black(small))
        y_at, x_at = np.divmod(places[:: max(len(places) // 1500, 1)], small.shape[1])
        screens.append((kind, y_at * STEP, x_at * STEP, small[y_at, x_at]))

    def kind_of(shot: Shot) -> ScreenType:
        if shot.black:
            return "black"
        view = framed.view(shot)
        if (
            shot.metrics.telemetry_present
            and shot.metrics.dark_ratio > 0.8
            and is_black_screen(view, framed.outside_overlay)
        ):
            return "black"
        for kind, y, x, colours in screens:
            if colours.size and differs(view[y, x], colours).mean() <= limit.SCREEN_DIFFERENCE:
                return "title" if kind == "title" else "transition" if kind == "transition" else "ocean"
        return "unknown"

    return {shot: kind_of(shot) for shot in framed.footage.shots}


def is_bare_backdrop(shot: Shot, registration: Registration) -> bool:
    reference, view = registration.reference, registration.view(shot)
    profile, visible = reference.bank.profile, registration.outside_overlay
    if not profile.water.empty:
        stage_area = count(reference.layers.stage) or 0.05 * view.size
        if shot.metrics.water_ratio < BACKDROP_WATER_SHARE * 0.8 or not registration.framing.fits:
            return False
        return count(opened(solid(view, profile), 1) & visible) < limit.BARE_BACKDROP_SOLID * stage_area
    return reference.has_stage and _same_outside_stage(view, registration)


def _same_outside_stage(view: Picture, registration: Registration) -> bool:
    behind = registration.outside_overlay & ~registration.placed(registration.reference.layers.stage)
    return bool(behind.any()) and float(differs(view, registration.plate)[behind].mean()) < 0.3
