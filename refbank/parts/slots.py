"""One layer of a stage, such as its raft: which known part it shows, or what part it would take."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from refbank.imaging.arrays import Places
from refbank.imaging.pixels import Mask, Palette, Picture, Sprite, bounds, count, cropped, grown
from refbank.parts.part import CLEAR, EITHER, OWN, UNSEEN, UNTOLD, Part, merged
from refbank.parts.sights import Learned, Terms, is_blot
from refbank.parts.zones import Zone, covered_by
from refbank.profile.regions import solid
from refbank.runtime.memory import kept_in, shared

DAMAGED_SHARE = 0.02  # of a damaged part's pixels differ, at most; its next version differs in over 0.03
DAMAGED_PIXELS = (24, 100)  # whatever its size, fewer than the first are damage, and more than the second new
BESIDE_PROP = 4  # pixels from its own colours, within which one that two props share may be either's
FEW_PARTS = 3  # are tried whole sooner than their differences are found
HULL = 12  # pixels around a part's own, within which it may have the colours of its backdrop

_Bits = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Layer:
    """A part as it shows."""

    part: Part
    sprite: Sprite  # on the screen, in the dumps' colours
    new: Mask | None = None  # in the sprite's box: what the bank does not know


@dataclass(frozen=True, eq=False)
class _Look:
    """A picture of the zone."""

    pixels: Picture
    open: Mask  # shows the zone's part or what lies behind it
    own: Mask  # is surely not what lies behind
    under: Mask  # is none of the zone's, such as a prop that lies beneath


class _Test(NamedTuple):
    """What a part asks of a picture: as masks or, for several parts, as rows of packed bits."""

    drawn: Picture
    surely: _Bits
    doubtful: _Bits
    clear: _Bits
    unseen: _Bits

    def against(self, unlike: _Bits, own: _Bits) -> _Bits:
        against: _Bits = (unlike & (self.surely | (self.doubtful & own))) | (own & self.clear)
        return against


@lru_cache(4)  # run after run tries the same ones
def _differences(parts: tuple[Part, ...]) -> tuple[Places, _Test]:
    """The places at which their tests may differ, with a row for each part, in the references' colours."""
    first, *others = parts
    varies = first.cover == UNTOLD
    for part in others:
        varies |= (part.pixels != first.pixels) | (part.cover != first.cover)
    places = np.flatnonzero(varies)
    masks = zip(*((part.own, part.doubtful, part.clear, part.unseen) for part in parts), strict=True)
    pixels = np.stack([part.pixels.take(places) for part in parts])
    return places, _Test(pixels, *(_rows(kind, places) for kind in masks))


def _rows(masks: Iterable[Mask], places: Places) -> _Bits:
    return np.packbits([mask.take(places) for mask in masks], axis=1)


class Slot:
    """Works in its zone's box. The parts that it finds new become candidates too."""

    def __init__(
        self,
        zone: Zone,
        parts: Sequence[Part],
        still: Picture,
        behind: Picture,
        told: Mask,
        far: Palette,
        terms: Terms,
    ) -> None:
        """`told` marks where the bank knows what lies behind, and `far` are the backdrop's colours."""
        self._far, self.zone, self.box, self._terms = far, zone, zone.box.moved(terms.at), terms
        self.parts = [part.within(zone.box) for part in parts]
        self.learned: dict[Part, Learned] = {}
        self.moving = np.zeros(zone.mask.shape, bool)
        self._still, self._behind = shared(cropped(still, self.box)), shared(cropped(behind, self.box))
        self._told = cropped(told, self.box)
        # Where the zones of a prop and a cycle overlap, their colours tell them apart.
        pairs = ((zone, other) if zone.kind == "prop" else (other, zone) for other in terms.zones)
        self._overlaps = []
        for prop, cycle in pairs:
            if (prop.kind, cycle.kind) == ("prop", "phase") and not prop.colours.empty:
                both = prop.mask_in(zone.box) & cycle.mask_in(zone.box)
                area = bounds(both).slices
                self._overlaps.append((area, both[area], prop.colours, cycle.moving_colours))
        self._of_any_phase = np.any([self.moving, *(p.own for p in self.parts if p.kind == "phase")], axis=0)
        self._under_cycle = covered_by(
            [z for z in terms.zones if (zone.kind, z.kind) == ("prop", "phase")], zone.box
        )
        self._asked = zone.mask
        if terms.reach is not None and zone.kind == "phase":  # or an actor there becomes part of a phase
            self._asked = zone.mask & ~cropped(terms.reach, self.box)
        self._tests: dict[Part, _Test] = {}
        self._outlines: dict[Part, tuple[Mask, Mask]] = {}
        self._rivalry: tuple[list[Part], Places, _Test] | None = None

    def look(self, pixels: Picture, open_: Mask) -> _Look:
        open_, profile = open_ & self._asked, self._terms.profile
        own = self._terms.unlike(pixels, self._behind) & self._told
        if (open_ & ~self._told).any():
            own |= ~self._told & ~self._far.holds(pixels) & solid(pixels, profile)
        under, maybe = np.zeros((2, *own.shape), bool)
        for area, both, colours, moving_colours in self._overlaps:
            has_colour = both & colours.holds(pixels[area])
            surely = has_colour & ~moving_colours.holds(pixels[area])
            beside = has_colour & grown(surely, BESIDE_PROP)
            if self.zone.kind == "phase":
                under[area] |= surely
                maybe[area] |= beside & ~self.moving[area] & ~surely
            else:
                under[area] |= both & ~beside
        return _Look(pixels, open_ & ~maybe, own & open_ & ~(under | maybe), under & open_)

    def watch(self, pixels: Picture, open_: Mask) -> None:
        """Notes what moves. Each picture is shown here before any is looked at."""
        self.moving |= open_ & self.zone.mask & (pixels != self._still)

    def without_movement(self, look: _Look) -> _Look:
        """For a prop in front: whatever moves is seen through it."""
        return replace(look, own=look.own & ~self.moving, under=look.open & self.moving)

    def nearest(self, look: _Look, may_grow: bool = True) -> tuple[Part, Mask] | None:
        """With the pixels that speak against it. What is unknown of a part counts too, or it fits all."""
        best = None
        for part in self._contenders(look):
            against = self._against(part, look)
            unseen = count(look.own & part.unseen)
            rank = (
                (0, count(self._lacking(part, look)))
                if may_grow and not against.any()
                else (1, count(against) + unseen)
            )
            if best is None or rank < best[0]:
                best = rank, part, against
            if not rank[1]:
                break
        return best and best[1:]

    def layer(self, look: _Look, may_learn: bool = True, may_differ: bool = True) -> Layer | None:
        """Without `may_differ` only a known part is drawn, of which more may still come into view."""
        part, against = self.nearest(look, may_learn) or (None, look.own)
        if against.any() and may_learn and (may_differ or not part):
            look = self._without_foreign_colours(look, against)
            part, against = self.nearest(look) or (None, look.own)
        if may_learn and (
            not part or (against.any() and may_differ and not self._is_near(part, look, against))
        ):
            part = self.blotted(look) or self._learn(self._sighting(look, None), look.own | against, None)
        elif may_learn and part and 2 * count(against) <= part.area:
            whole = replace(look, open=look.open & ~against, own=look.own & ~against)
            if (lacking := self._lacking(part, whole)).any():
                part = self._learn(merged(part, self._sighting(whole, part)), lacking, part)
        return self._layer(part, look) if part else None

    def blotted(self, look: _Look) -> Part | None:
        """A part that shows but for one colour that lies over it."""
        for part in () if self._terms.trusting else self.parts:
            sure = self._against(part, look) & (look.own | part.own)
            expected = np.where(part.own, self.drawn(part), self._behind)
            is_told = count(sure & look.own) > count(look.own & part.unseen)
            if is_told and is_blot(look.pixels[sure], expected[sure]):
                return part
        return None

    def drawn(self, part: Part) -> Picture:
        return kept_in(self._tests, self._test, part).drawn

    def _test(self, part: Part) -> _Test:
        drawn = shared(self._terms.colours.apply(part.pixels, self.box.corner))
        return _Test(drawn, self._surely(part), part.doubtful, part.clear, part.unseen)

    def _surely(self, part: Part) -> Mask:
        """Before an unknown backdrop, only what moves tells one phase from another."""
        guessed = self.moving & ~self._told & (part.cover == UNTOLD)
        is_vague = guessed.any() and 2 * count(part.own & self.moving) < count(self.moving)
        return part.own | guessed if is_vague else part.own

    def _against(self, part: Part, look: _Look) -> Mask:
        test = kept_in(self._tests, self._test, part)
        return test.against(self._terms.unlike(look.pixels, test.drawn) & look.open, look.own)

    def _contenders(self, look: _Look) -> list[Part]:
        """Only the few pixels in which the parts differ can rank them."""
        if len(self.parts) < FEW_PARTS:
            return self.parts
        if not self._rivalry or self._rivalry[0] != self.parts:
            places, test = _differences(tuple(self.parts))
            y, x = np.divmod(places, self.box.width)
            drawn = self._terms.colours.apply_at(test.drawn, x + self.box.x, y + self.box.y)
            if (self.moving & ~self._told).any():
                test = test._replace(surely=_rows(map(self._surely, self.parts), places))
            self._rivalry = self.parts[:], places, test._replace(drawn=shared(drawn))
        _, places, test = self._rivalry
        unlike = self._terms.unlike(np.broadcast_to(look.pixels.take(places), test.drawn.shape), test.drawn)
        open_, own = _rows((look.open, look.own), places)
        against = np.bitwise_count(test.against(np.packbits(unlike, axis=1) & open_, own)).sum(axis=1)
        ranks = against + np.bitwise_count(own & test.unseen).sum(axis=1)
        return [self.parts[n] for n in np.flatnonzero((against == 0) | (ranks == ranks.min()))]

    def _shown(self, part: Part, look: _Look) -> Mask:
        always, perhaps = kept_in(self._outlines, self._outline, part)
        return (
            always | (perhaps & ~self._terms.unlike(look.pixels, self.drawn(part)))
            if perhaps.any()
            else always
        )

    def _outline(self, part: Part) -> tuple[Mask, Mask]:
        """What it shows in all dumps, as their still picture settles it, and what each dump must tell."""
        in_doubt = (part.rim | (part.doubtful & self._of_any_phase)) & self._told
        always = part.own | (in_doubt & ~self._terms.unlike(self._still, self.drawn(part)))
        return shared(always), shared(part.doubtful & (self.moving | ~self._told) & ~always)

    def _lacking(self, part: Part, look: _Look) -> Mask:
        return (look.own & ~self._shown(part, look)) | (
            look.open & ~look.under & ~self._under_cycle & part.cut_off
        )

    def _without_foreign_colours(self, look: _Look, against: Mask) -> _Look:
        """No part of the zone has them, so they are left to be found wrong."""
        zone, foreign = self.zone, np.zeros_like(against)
        unstaged = against & ~zone.stage_colours.holds(look.pixels)
        for colours, where in ((zone.colours, unstaged), (zone.moving_colours, against & self.moving)):
            if not colours.empty and not self._terms.trusting:
                foreign |= where & look.own & ~colours.holds(look.pixels)
        return _Look(look.pixels, look.open & ~foreign, look.own & ~foreign, look.under | foreign)

    def _is_near(self, part: Part, look: _Look, against: Mask) -> bool:
        sure, actors = against & (look.own | part.own), self._terms.lingering
        if actors is not None and part.kind == "prop" and not (against & ~cropped(actors, self.box)).any():
            return True
        if self._terms.trusting or count(sure) <= count(look.own & part.unseen):
            return False
        share = DAMAGED_SHARE * (part not in self.learned)  # two parts that are partly guessed seem nearer
        return bool(count(against) <= np.clip(share * part.area, *DAMAGED_PIXELS))

    def _sighting(self, look: _Look, of: Part | None) -> Part:
        pixels = self._terms.colours.undo(look.pixels, self.box.corner)
        if of:
            pixels = np.where(self._terms.unlike(look.pixels, self.drawn(of)), pixels, of.pixels)
        likely = look.open & ~self._told & solid(look.pixels, self._terms.profile)
        hull = grown(look.own | self.moving | likely | (of.own if of else False), HULL)
        cover = np.select(
            [~self.zone.mask | look.under, ~look.open, look.own, ~hull, self._told],
            np.array([CLEAR, UNSEEN, OWN, CLEAR, EITHER]),
            UNTOLD,
        )
        zone = self.zone
        return Part(
            zone.kind,
            zone.name,
            zone.box.x,
            zone.box.y,
            pixels * (cover > CLEAR),
            cover.astype(np.uint8),
            self._terms.stage,
            self.parts[0].cycle if self.parts else zlib.crc32(pixels.tobytes()) * (zone.kind == "phase"),
        )

    def _learn(self, part: Part, new: Mask, adds_to: Part | None) -> Part:
        box = bounds(new if new.any() else self.zone.mask).moved(self.box.corner)
        if part.kind == "phase":
            self._of_any_phase |= part.own
            self._outlines.clear()
        if adds_to:
            self.parts[self.parts.index(adds_to)] = part
        else:
            self.parts.append(part)
        if earlier := self.learned.pop(adds_to, None) if adds_to else None:
            self.learned[part] = replace(earlier, part=part, box=earlier.box.union(box))
        else:
            self.learned[part] = Learned(part, box, adds_to)
        return part

    def _layer(self, part: Part, look: _Look) -> Layer:
        shown, learned = self._shown(part, look), self.learned.get(part)
        new = None
        if learned and (known := learned.adds_to):
            new = self._lacking(known, look) | (shown & ~self._shown(known, look))
        elif learned:
            new = self.zone.mask
        return Layer(part, Sprite(self.box.x, self.box.y, self.drawn(part), shared(shown)), new)
