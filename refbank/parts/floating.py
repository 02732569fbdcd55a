"""Props that float anywhere in a part of the screen, such as clouds, either way round and over each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from refbank.imaging.pixels import (
    Mask,
    Offset,
    Palette,
    Picture,
    Sprite,
    blobs,
    bounds,
    count,
    cropped,
    grown,
    patch_keys,
    region,
    to_15_bits,
)
from refbank.parts.part import CLEAR, OWN, UNSEEN, Part
from refbank.parts.sights import Learned, Terms
from refbank.profile.model import Profile

SQUARE = 4  # pixels a side, of the squares that vote for a prop's place
TELLING_REPEATS = 3  # a square that a prop has more often says little about its place
PLACES_TRIED = 4  # for each prop and way round, in each round
LEAST_AREA = 60  # pixels; less is no floating prop, but a star or a speck
DAMAGED_SHARE = 0.1  # of its pixels in view are wrong, at most, in a damaged prop
BEHIND = 8  # pixels, for which a new prop is taken to go on behind what hides it
_SPAN = 1 << 16  # more than twice any picture's height, so that a place is one number


@dataclass(frozen=True, eq=False)
class Sky:
    """Where one kind of prop floats."""

    name: str
    mask: Mask
    colours: Palette  # empty for any

    def may_hold(self, picture: Picture) -> Mask:
        return self.mask if self.colours.empty else self.mask & self.colours.holds(picture)


@dataclass(frozen=True, eq=False)
class Afloat:
    part: Part
    sprite: Sprite  # where it is, in the dumps' colours
    is_new: bool = False


def skies_of(profile: Profile, shape: tuple[int, ...]) -> list[Sky]:
    props = [prop for prop in profile.props if prop.on == "screen"]
    if not props and not profile.sky.empty:
        return [Sky("clouds", np.ones(shape, bool), profile.sky)]
    return [Sky(prop.name, region(shape, prop.areas), Palette(prop.colours)) for prop in props]


def floating_pixels(picture: Picture, sky: Sky) -> Mask:
    """All that may be such props, known or not."""
    mask = np.zeros(picture.shape, bool)
    for box, piece in blobs(sky.may_hold(picture), 1, LEAST_AREA):
        mask[box.slices] |= piece
    return mask


def find_floating(
    still: Picture, seen: Mask, wanted: Mask, known: Sequence[Part], terms: Terms
) -> tuple[list[Afloat], Mask]:
    """The known props that account for the wanted pixels, from back to front, and the pixels left over."""
    found, open_, left = list[Afloat](), seen.copy(), wanted.copy()
    ways = [(part, way) for part in known for way in (part, part.mirrored)]
    while count(left) and ways:
        area = bounds(left).grown(SQUARE)
        keys = _keys(terms.colours.undo(cropped(still, area), area.corner), cropped(wanted, area))
        voters = grown(cropped(left, area), 1)[1:, 1:][: keys.shape[0], : keys.shape[1]]
        y, x = np.nonzero(voters)
        order = np.argsort(keys := keys[y, x])
        keys, x, y = keys[order], x[order], y[order]
        places = [
            (part, replace(way, x=at[0] + area.x, y=at[1] + area.y))
            for part, way in ways
            for at in _likely_places(way, keys, x, y)
        ]
        before = len(found)
        while best := _best(places, still, open_, left, wanted, terms):
            found.append(best)
            best.sprite.mark(open_, False)
            best.sprite.mark(left, False)
        if len(found) == before:
            break
    return found[::-1], left


def with_glimpses(left: Mask, wanted: Mask, sky: Sky) -> Mask:
    """Too little of a prop to know it by, behind others, makes all of them together one new thing."""
    small, whole = left.copy(), left.copy()
    for box, piece in blobs(left, 1, LEAST_AREA):
        small[box.slices] &= ~piece
    for box, piece in blobs(wanted, 1, LEAST_AREA) if small.any() and not sky.colours.empty else ():
        if (piece & small[box.slices]).any():
            whole[box.slices] |= piece
    return whole


def new_floating(still: Picture, left: Mask, open_: Mask, sky: Sky, terms: Terms) -> list[Learned]:
    """Each piece of what is left over, unless it lacks the prop's several colours."""
    learned = []
    for box, reach in blobs(left | (grown(left, BEHIND) & ~open_) if left.any() else left, 1, LEAST_AREA):
        if count(piece := reach & left[box.slices]) < LEAST_AREA:
            continue
        inner = bounds(piece)
        around, own = inner.moved(box.corner).grown(1), np.pad(piece[inner.slices], 1)
        pixels = terms.colours.undo(cropped(still, around), around.corner) * own
        if sky.colours.size > 1 and len(np.unique(pixels[own])) == 1 and not terms.trusting:
            continue
        cover = np.where(own, OWN, np.where(grown(own, 1) & ~cropped(open_, around), UNSEEN, CLEAR))
        learned.append(Learned(Part("floating", sky.name, 0, 0, pixels, cover.astype(np.uint8)), around))
    return learned


def _best(
    places: list[tuple[Part, Part]], still: Picture, open_: Mask, left: Mask, wanted: Mask, terms: Terms
) -> Afloat | None:
    """What lies in front is whole, and is found first. A damaged prop has holes, and no other over it."""
    ranked = []
    for part, placed in places:
        box = placed.box
        shown = cropped(open_, box)
        if not (gain := count(placed.own & cropped(left, box))) or (shown & (placed.cover == UNSEEN)).any():
            continue
        pixels = terms.colours.apply(placed.pixels, box.corner)
        wrong = terms.unlike(cropped(still, box), pixels) & placed.own & shown
        is_damaged = count(wrong) <= DAMAGED_SHARE * gain and count(wrong & cropped(wanted, box)) < SQUARE**2
        is_damaged = is_damaged and gain >= LEAST_AREA and not terms.trusting
        # The part may have been seen with another behind it, which showed at its outline.
        if not wrong.any() or (is_damaged and not (wrong & grown(~placed.own, 1)).any()):
            ranked.append((not wrong.any(), gain, Afloat(part, Sprite(box.x, box.y, pixels, placed.own))))
    return max(ranked, key=lambda rank: rank[:2])[2] if ranked else None


def _keys(pixels: Picture, mask: Mask) -> NDArray[np.uint32]:
    return patch_keys((to_15_bits(pixels).astype(np.uint32) + np.uint32(1)) * mask, SQUARE)


@lru_cache(512)
def _squares(part: Part) -> tuple[NDArray[np.uint32], NDArray[np.intp], NDArray[np.intp]]:
    """The part's telling squares, with their x and y."""
    keys = _keys(np.pad(part.pixels, SQUARE), np.pad(part.own, SQUARE))
    _, kind, times = np.unique(keys, return_inverse=True, return_counts=True)
    y, x = np.nonzero(times[kind].reshape(keys.shape) <= TELLING_REPEATS)
    return keys[y, x], x - SQUARE, y - SQUARE


def _likely_places(
    part: Part, keys: NDArray[np.uint32], x: NDArray[np.intp], y: NDArray[np.intp]
) -> list[Offset]:
    """`keys` are sorted. Each votes with each of the part's squares that it equals."""
    own, own_x, own_y = _squares(part)
    first, last = np.searchsorted(keys, own, "left"), np.searchsorted(keys, own, "right")
    square = np.repeat(np.arange(len(own)), last - first)
    voter = np.arange(len(square)) + (last - np.cumsum(last - first))[square]
    votes = (x[voter] - own_x[square]) * _SPAN + y[voter] - own_y[square] + _SPAN // 2
    places, times = np.unique(votes, return_counts=True)
    likeliest = places[np.argsort(-times, kind="stable")[:PLACES_TRIED]].tolist()
    return [(place // _SPAN, place % _SPAN - _SPAN // 2) for place in likeliest]


def placed_new(learned: Learned, terms: Terms) -> Afloat:
    part, box = learned.part, learned.box
    return Afloat(part, Sprite(box.x, box.y, terms.colours.apply(part.pixels, box.corner), part.own), True)
