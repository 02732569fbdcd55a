"""Settling black, title and bare-backdrop dumps without a model."""

import numpy as np

from analyze._judge.read.footage import Shot
from analyze._judge.register.registration import Registration
from analyze._retired import thresholds as limit
from analyze._retired.readings import Reading
from analyze.model import ScreenType
from refbank.pixels import COLOUR_TOLERANCE, Picture, channels, count, differs, is_black, opened, shifted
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
    reference, profile = registration.reference, registration.reference.bank.profile
    if not registration.framing.fits or (
        not profile.water.empty and shot.metrics.water_ratio < 0.8 * BACKDROP_WATER_SHARE
    ):
        return False
    if reference.has_stage and registration.stage_agreement(shot) >= limit.STAGE_SHOWN:
        return False
    view, visible = registration.view(shot), registration.outside_overlay
    if profile.water.empty:
        return reference.has_stage and _same_outside_stage(view, registration)
    stage_area = count(reference.layers.stage) or 0.05 * view.size
    return count(opened(solid(view, profile), 1) & visible) < limit.BARE_BACKDROP_SOLID * stage_area


def mark_wiped_screens(readings: list[Reading], registration: Registration) -> None:
    """An unknown dump next to a title or a bare backdrop, which only has less of it, is a wipe or a fade."""
    for order in (readings, readings[::-1]):
        screen = None
        for reading in (reading for reading in order if reading.dump.shot):
            if reading.screen in ("title", "ocean"):
                screen = reading.shot
            elif screen and reading.screen == "unknown" and _is_less_of(reading.shot, screen, registration):
                reading.screen = "transition"
            elif reading.screen != "transition":
                screen = None


def _is_less_of(shot: Shot, screen: Shot, registration: Registration) -> bool:
    here, there = (channels(registration.view(each)[::STEP, ::STEP]) for each in (shot, screen))
    brighter = (here > there.astype(np.int16) + COLOUR_TOLERANCE).any(axis=2) & registration.outside_overlay[
        ::STEP, ::STEP
    ]
    return shot.shape == screen.shape and float(brighter.mean()) < 0.001


def _same_outside_stage(view: Picture, registration: Registration) -> bool:
    behind = registration.outside_overlay & ~registration.placed(registration.reference.layers.stage)
    return bool(behind.any()) and float(differs(view, registration.plate)[behind].mean()) < 0.3
