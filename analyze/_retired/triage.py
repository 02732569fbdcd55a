"""Settling black, title and bare-backdrop dumps without a model."""

from analyze._judge.register.registration import Registration
from analyze._judge.register.screens import STEP, is_bare_backdrop, is_less_of, known_screens
from analyze._retired.readings import Reading

__all__ = ["STEP", "is_bare_backdrop", "known_screens", "mark_wiped_screens"]


def mark_wiped_screens(readings: list[Reading], registration: Registration) -> None:
    """An unknown dump next to a title or a bare backdrop, which only has less of it, is a wipe or a fade."""
    for order in (readings, readings[::-1]):
        screen = None
        for reading in (reading for reading in order if reading.dump.shot):
            if reading.screen in ("title", "ocean"):
                screen = reading.shot
            elif screen and reading.screen == "unknown" and is_less_of(reading.shot, screen, registration):
                reading.screen = "transition"
            elif reading.screen != "transition":
                screen = None
