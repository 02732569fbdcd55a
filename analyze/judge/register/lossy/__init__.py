"""The allowance `lossy`: a drawn picture is passed through the capture's path, and held to its noise.

The searches need exact pixels. They get the known picture that a dump is nearest to, with the dump's own
pixels where it does not fit. What passes here is not proved, and the report says how small a fault can hide.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from analyze.judge.footage import Footage, Shot
from analyze.judge.reference import Reference
from analyze.judge.register.axes import Axis
from analyze.judge.register.framing import Framing
from analyze.judge.register.lossy.canvas import UNKNOWN, Canvas
from analyze.judge.register.lossy.fitting import ROUGHLY, fitted_path
from analyze.judge.register.lossy.guesses import Guesser, Stagecraft
from analyze.judge.register.lossy.margins import margins_of
from analyze.judge.register.lossy.path import FAULT_SIDE, MOST_LIMIT
from analyze.judge.register.lossy.stillness import Stillness
from refbank.imaging.arrays import Places
from refbank.imaging.pixels import (
    Box,
    Bytes,
    Mask,
    Picture,
    Sprite,
    centred,
    channels,
    count,
    differs,
    region,
)
from refbank.parts.known import Known
from refbank.profile.model import Overlay
from refbank.profile.props import shows_panels
from refbank.profile.regions import overlay_region

SEARCHES = 4  # for other scenery are made where little misfits, since that is likelier a fault
OTHER_PICTURE = 0.1  # of the pixels misfit, where the scenery is another
SCENERIES_KEPT = 3
PANEL_NOISE = 60  # levels, by which an overlay's bars bleed into its panels


@dataclass(frozen=True, eq=False)
class _Guess:
    choice: Stagecraft | Picture  # scenery, or a whole screen
    picture: Picture
    misfits: int


class Lossy:
    """`samples` are a few dumps of the game."""

    def __init__(
        self, footage: Footage, samples: Sequence[Shot], reference: Reference, known: Known, ignored: Mask
    ) -> None:
        self._footage, self._reference, self._guesser = footage, reference, Guesser(reference, known)
        self._known = known
        seen, overlays = ~ignored & reference.layers.known, reference.bank.profile.overlays
        dumps = [footage.picture(shot) for shot in samples]
        self.path = fitted_path(dumps, self._guesser, seen & ~overlay_region(reference.shape, overlays))
        views = [self.path.on_screen(dump, reference.shape) for dump in dumps] if overlays else []
        self._overlays = [own for own in overlays if any(self._shows(view, own) for view in views)]
        seen &= ~overlay_region(reference.shape, self._overlays)
        margins = margins_of(self.path, samples[0].shape)
        self._margins = [own for own in margins if own.is_blank_in(dumps)]
        self._has_overscan = len(self._margins) < len(margins)
        source, window = self.path.source, self.path.window
        across, down = source.width / window.width, source.height / window.height
        before = int(source.x / across), int(source.y / down)
        self.framing = Framing(
            Axis(samples[0].shape[1], across, source.x - before[0] * across),
            Axis(samples[0].shape[0], down, source.y - before[1] * down),
            reference.shape,
            resampled=True,
            screen_at=(before[0] - window.x, before[1] - window.y),
            bars=before[1] * bool(window.y),
        )
        self._inside = region(reference.shape, [window.grown(-1)])  # its edge is mixed with the bars
        self._seen, self._sceneries, self._searches = seen & self._inside, list[Stagecraft](), 0
        self._chosen: dict[Shot, Stagecraft | Picture] = {}
        self._unknown: dict[Shot, Sprite] = {}
        self._strays: dict[Shot, Places] = {}

    @property
    def limit(self) -> str:
        """A clause."""
        square = f"{FAULT_SIDE} x {FAULT_SIDE} pixels that are {self.path.smallest_fault} levels off"
        return f"the smallest fault that would have shown is {square}"

    def found(self, shot: Shot) -> Picture:
        """The dump on the screen, as noisy as it is."""

        def make() -> Picture:
            dump, screen = self._footage.picture(shot), self._reference.shape
            self._footage.cache.spare(shot.key)
            return (
                self.path.on_screen(dump, screen)
                if shot.shape == self.framing.shape
                else centred(dump, screen)
            )

        return self._footage.cache.get((shot.key, self.path), make)

    def misfit(self, shot: Shot, meant: Picture, compared: Mask) -> Mask:
        return self.path.misfit(self.found(shot), meant, compared & self._inside)

    def stillness(self, samples: Sequence[Shot], moving: Mask) -> Stillness:
        """Their views must have been made."""
        moving = moving | self.unknown(samples) | (~self._inside & self._has_overscan)
        return Stillness([self.found(shot) for shot in samples], moving, self.path)

    def view(self, shot: Shot) -> Picture:
        canvas = Canvas(self.found(shot), self._seen, self.path)
        guess = self._tried(canvas, self._chosen[shot]) if shot in self._chosen else self._best(canvas)
        self._chosen[shot] = guess.choice
        own = guess.picture >= UNKNOWN
        if guess.misfits:
            own |= self.path.misfit(canvas.found, guess.picture, self._seen)
        self._unknown[shot] = Sprite.cut(canvas.found, own & self._seen)
        view = np.where(own, canvas.found, guess.picture)
        if self._overlays:
            under = self.path.misfit(canvas.found, guess.picture, self._inside) & ~self._seen
            view[under] = _with_panels(canvas.found[under], self._overlays)
        return view * region(own.shape, [self.path.window])

    def unknown(self, shots: Iterable[Shot]) -> Mask:
        """Where any of these has what no known part explains. Their views must have been made."""
        mask = np.zeros_like(self._seen)
        for shot in shots:
            self._unknown[shot].mark(mask)
        return mask

    def strays(self, shot: Shot) -> Mask | None:
        """In the dump: what is on a border that is otherwise blank."""
        if not self._margins or shot.shape != self.framing.shape:
            return None
        if shot not in self._strays:
            marks = np.zeros(shot.shape, bool)
            for margin in self._margins:
                marks[margin.box.slices] = margin.marks(self._footage.picture(shot))
            self._strays[shot] = np.flatnonzero(marks)
        (strays := np.zeros(shot.shape, bool)).ravel()[self._strays[shot]] = True
        return strays if self._strays[shot].size else None

    def _shows(self, found: Picture, overlay: Overlay) -> bool:
        window = self.path.window
        return shows_panels(_with_panels(found[window.slices], [overlay]), overlay, (-window.x, -window.y))

    def _best(self, canvas: Canvas) -> _Guess:
        guesses, far = [], OTHER_PICTURE * count(self._seen)
        found, seen = _small(canvas.found), self._seen[::ROUGHLY, ::ROUGHLY]
        screens, bare = (
            (own for own, small in kind if _is_near(small, found, seen)) for kind in self._screens
        )
        for choice in itertools.chain[Stagecraft | Picture](screens, self._sceneries, bare):
            guesses.append(guess := self._tried(canvas, choice))
            if not guess.misfits:
                is_black = not (isinstance(choice, Stagecraft) or choice.any())
                return self._darkest(canvas, guess) if is_black else guess
        is_far = all(guess.misfits > far for guess in guesses)
        if not self._sceneries or (self._reference.has_stage and (is_far or self._searches < SEARCHES)):
            self._searches += not is_far
            guesses.append(self._tried(canvas, scenery := self._guesser.scenery(canvas)))
            if all(guesses[-1].misfits < guess.misfits for guess in guesses[:-1]):
                self._sceneries = [scenery, *self._sceneries][:SCENERIES_KEPT]
        return min(guesses, key=lambda guess: guess.misfits)

    def _darkest(self, canvas: Canvas, black: _Guess) -> _Guess:
        """The end of a fade is within the noise of black, too."""
        screen = Box(0, 0, *canvas.found.shape[::-1])
        fitting = (
            own for scenery in self._sceneries[:1] if not (own := self._tried(canvas, scenery)).misfits
        )
        return min([black, *fitting], key=lambda own: canvas.error([Sprite.whole(own.picture)], screen))

    def _tried(self, canvas: Canvas, choice: Stagecraft | Picture) -> _Guess:
        picture = self._guesser.picture(canvas, choice) if isinstance(choice, Stagecraft) else choice
        return _Guess(choice, picture, count(self.path.misfit(canvas.found, picture, self._seen)))

    @cached_property
    def _screens(self) -> list[list[tuple[Picture, Bytes]]]:
        """The bank's screens, and its bare backdrops, each beside a small copy."""
        shape, backdrops = self._reference.shape, (part.pixels for part in self._known.all("backdrop"))
        screens = (np.zeros(shape, np.uint32), *(own for _, own in self._reference.bank.screens))
        kinds = ([centred(own, shape) for own in kind] for kind in (screens, backdrops))
        return [[(own, _small(own)) for own in kind] for kind in kinds]


def _with_panels(found: Picture, overlays: Sequence[Overlay]) -> Picture:
    for colour in (colour for overlay in overlays for colour in overlay.colours):
        found = np.where(differs(found, np.full_like(found, colour), PANEL_NOISE), found, np.uint32(colour))
    return found


def _small(picture: Picture) -> Bytes:
    """A dither does not survive, but its mean does."""
    blurred = cv2.blur(channels(picture), (ROUGHLY, ROUGHLY))
    return np.ascontiguousarray(blurred[::ROUGHLY, ::ROUGHLY], np.uint8)


def _is_near(screen: Bytes, found: Bytes, seen: Mask) -> bool:
    unlike = (cv2.absdiff(screen, found).max(axis=2) > 2 * MOST_LIMIT) & seen
    return count(unlike) <= 2 * OTHER_PICTURE * count(seen)
