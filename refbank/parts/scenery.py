"""Which known parts make up the scenery of some pictures, one for each layer.

This only chooses what to draw. What it finds new is drawn too, and marked, so that damage to it shows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from refbank.imaging.arrays import distinct, spread
from refbank.imaging.pixels import (
    Box,
    Mask,
    Offset,
    Palette,
    Picture,
    Sprite,
    bounds,
    cropped,
    grown,
    shifted,
)
from refbank.parts.backdrops import choose_backdrop, is_near
from refbank.parts.cycles import Cycle
from refbank.parts.floating import (
    Afloat,
    Sky,
    find_floating,
    floating_pixels,
    new_floating,
    placed_new,
    skies_of,
    with_glimpses,
)
from refbank.parts.known import Known
from refbank.parts.part import CLEAR, UNTOLD, Part, backdrop_of, merged
from refbank.parts.sights import STILL_SIGHTS, Learned, Sight, Terms, still_of
from refbank.parts.slots import Layer, Slot
from refbank.parts.zones import Zone, covered_by
from refbank.profile.props import front_prop, unlike_stage
from refbank.runtime.memory import shared

BESIDE = 6  # pixels from a part or an actor, within which more of it may have gone unnoticed


@dataclass(frozen=True, eq=False)
class Scenery:
    """On the screen, in the dumps' colours."""

    at: Offset  # of the stage
    backdrop: Part
    behind: Picture  # the backdrop with what floats before it
    picture: Picture  # that, with all of the stage that stands still
    new: Mask  # of the picture: what the bank does not know
    guessed: Mask  # of that, what is taken for the backdrop and may be a part's or an actor's
    floating: Sequence[Afloat] = ()
    props: dict[str, Part] = field(default_factory=dict)
    cycles: Sequence[Cycle] = ()
    front: Layer | None = None
    learned: Sequence[Learned] = ()

    def phases(self, sight: Sight) -> list[Layer]:
        return [layer for cycle in self.cycles if (layer := cycle.layer(sight))]


def plain_scenery(plate: Picture, seen: Mask, terms: Terms) -> Scenery:
    """A game without a stage has one layer."""
    picture, nothing = shared(terms.colours.apply(plate, (0, 0))), shared(np.zeros(plate.shape, bool))
    return Scenery(terms.at, backdrop_of(plate, seen), picture, picture, nothing, nothing)


def find_scenery(
    sights: Sequence[Sight],
    known: Known,
    terms: Terms,
    usual: Scenery | None = None,
    bare: Sequence[Picture] = (),
) -> Scenery:
    """`usual` is the reference's own, which comes first. `bare` are pictures of a backdrop alone."""
    return _Search(sights, known, terms, usual).run(bare)


class _Search:
    """Paints from back to front."""

    def __init__(self, sights: Sequence[Sight], known: Known, terms: Terms, usual: Scenery | None) -> None:
        self.sights, self.known, self.terms, self.usual = sights, known, terms, usual
        self.whole = still_of(sights, terms.visible)
        self.still, self.seen = self.whole.picture.copy(), self.whole.seen.copy()
        self.screen = Box(0, 0, *self.still.shape[::-1])
        self.learned: list[Learned] = []
        self.picture = np.zeros_like(self.still)
        self.told = np.zeros_like(self.seen)  # where the picture is drawn
        self.new = np.zeros_like(self.seen)
        self.skies = skies_of(terms.profile, self.still.shape)
        self.far = Palette(())  # the backdrop's colours
        self.core = next(iter(known.all("stage", "", terms.stage)), None)

    def run(self, bare: Sequence[Picture]) -> Scenery:
        terms, front_zone = self.terms, self._front_zone()
        before = self._mask_of([front_zone] if front_zone else [])
        staged = self._mask_of([zone for zone in terms.zones if zone.kind != "front"]) | before
        if self.core:
            staged |= self._placed(self.core.cover > CLEAR, self.core.box)
        backdrop, fuller = self._backdrop(self.seen & ~staged, bare)
        self.far = Palette(distinct(self.still[::3, ::3][(self.seen & ~staged)[::3, ::3]]).tolist())
        open_ = self.seen & ~before
        floating = [own for sky in self.skies for own in self._floating(sky, open_ & ~self._hiding(sky))]
        behind = self.picture.copy()

        visible = shared(terms.visible & ~before)
        cycles = [self._cycle(zone, visible) for zone in terms.zones if zone.kind == "phase"]
        for cycle in cycles:
            cycle.uncover(self.still, self.seen)
        zones = [*([_zone_of(self.core)] if self.core else []), *(z for z in terms.zones if z.kind == "prop")]
        layers = [layer for zone in zones if (layer := self._standing(zone, open_))]
        for layer in layers:
            self._paint(layer)
        front = self._front(front_zone, cycles) if front_zone else None
        revealed = (self.seen | self.whole.glimpsed) & ~self.told
        if backdrop:  # what is in doubt may show only now, with the cycles taken out
            revealed &= ~backdrop.doubtful | terms.unlike(self.still, self.picture)
        if front:
            front.sprite.mark(revealed, False)
        parts = [*(layer.part for layer in layers), *(part for cycle in cycles for part in cycle.parts)]
        guessed = revealed & self._unsure(parts) if revealed.any() else revealed
        backdrop = self._revealed(backdrop, fuller, revealed, guessed)
        np.copyto(behind, self.picture, where=revealed)
        props = {layer.part.name: layer.part for layer in layers if layer.part.kind == "prop"}
        return Scenery(
            terms.at,
            backdrop,
            shared(behind),
            shared(self.picture),
            shared(self.new),
            shared(guessed),
            floating,
            props,
            cycles,
            front,
            self.learned,
        )

    def _backdrop(self, open_: Mask, bare: Sequence[Picture]) -> tuple[Part | None, Part]:
        """The known one, and all that is known of it with the help of a bare picture."""
        terms, usual = self.terms, [self.usual.backdrop] if self.usual else []
        for sky in self.skies:
            open_ = open_ & ~sky.may_hold(self.still)
        others = self.known.all("backdrop")
        candidates = usual + others if "backdrop" in terms.allowed or not usual else usual
        known = choose_backdrop(self.still, open_, list(dict.fromkeys(candidates)), terms)
        for other in others if usual else ():  # what was seen outweighs the reference's guess
            if known and other is not known and other.is_like(known):
                known = self._corrected(known, other)
        fuller = known or backdrop_of(self.still, np.zeros_like(open_))
        for picture in bare if (terms.visible & ~fuller.own).any() else ():
            if is_near(terms.unlike(picture, self.still) & open_, open_):
                clear = terms.visible.copy()
                for sky in self.skies:
                    clear &= ~floating_pixels(picture, sky)
                fuller = merged(fuller, backdrop_of(terms.colours.undo(picture, (0, 0)), clear))
        shown = known or fuller
        self.picture = terms.colours.apply(shown.pixels, (0, 0)).copy()
        # What only one reference shows, beside its actor, holds where the dumps agree.
        self.told = shown.own | (
            shown.doubtful & ~(terms.unlike(self.still, self.picture) & (self.seen | self.whole.glimpsed))
        )
        self.new = np.zeros_like(self.told) if known else self.told.copy()
        return known, fuller

    def _corrected(self, known: Part, other: Part) -> Part:
        more = ~known.own & (other.cover > CLEAR) & ((other.pixels != known.pixels) | ~known.doubtful)
        if more.any():
            drawn = self.terms.colours.apply(other.pixels, (0, 0))
            more &= ~known.doubtful | ~self.terms.unlike(drawn, self.still)
        return merged(known, replace(other, cover=other.cover * more)) if more.any() else known

    def _hiding(self, sky: Sky) -> Mask:
        """The stage, with what is in doubt of it and plainly neither the backdrop nor afloat."""
        hiding = np.zeros_like(self.seen)
        if self.core:
            box = self.core.box.moved(self.terms.at)
            still, told = cropped(self.still, box), cropped(self.told, box)
            is_there = ~self.terms.unlike(still, self.terms.colours.apply(self.core.pixels, box.corner))
            stands_out = np.where(told, self.terms.unlike(still, cropped(self.picture, box)), self.core.rim)
            shown = self.core.doubtful & is_there & stands_out & ~sky.colours.holds(still)
            Sprite(box.x, box.y, still, self.core.own | shown).mark(hiding)
        return hiding

    def _floating(self, sky: Sky, seen: Mask) -> list[Afloat]:
        terms = self.terms
        if self.usual and not terms.allowed & {"backdrop", "props"}:
            own = [afloat for afloat in self.usual.floating if afloat.part.name == sky.name]
            found = [
                replace(
                    a,
                    sprite=replace(
                        a.sprite, pixels=terms.colours.apply(a.sprite.pixels, a.sprite.box.corner)
                    ),
                )
                for a in own
            ]
        else:
            wanted = sky.may_hold(self.still) & seen
            unlike = terms.unlike(self.still, self.picture)
            wanted &= unlike & self.told if sky.colours.empty else unlike | ~self.told
            found, plain = find_floating(
                self.still, seen, wanted, self.known.all("floating", sky.name), terms
            )
            left, open_ = with_glimpses(plain, wanted, sky), seen.copy()
            joined = left & ~plain
            found = [a for a in found if not (cropped(joined, a.sprite.box) & a.sprite.mask).any()]
            for afloat in found:
                afloat.sprite.mark(open_, False)
            self.learned += (news := new_floating(self.still, left, open_, sky, terms))
            found = [*(placed_new(learned, terms) for learned in news), *found]
        for afloat in found:
            afloat.sprite.paint(self.picture)
            afloat.sprite.mark(self.told)
            afloat.sprite.mark(self.new, afloat.is_new)
        return found

    def _candidates(self, zone: Zone, usual: list[Part]) -> list[Part]:
        others = self.known.all(zone.kind, zone.name, self.terms.stage)
        if usual and not (others and self._may_differ()):
            return usual
        return others if zone.kind == "phase" else list(dict.fromkeys(usual + others))

    def _may_differ(self) -> bool:
        return "props" in self.terms.allowed

    def _cycle(self, zone: Zone, visible: Mask) -> Cycle:
        usual = [p for c in self.usual.cycles if c.name == zone.name for p in c.parts] if self.usual else []
        slot = Slot(
            zone, self._candidates(zone, usual), self.still, self.picture, self.told, self.far, self.terms
        )
        cycle = Cycle(slot, visible)
        cycle.follow(
            self.sights, cropped(self.still, slot.box), cropped(self.seen, slot.box), self._may_differ()
        )
        self.learned += slot.learned.values()
        return cycle

    def _standing(self, zone: Zone, seen: Mask) -> Layer | None:
        usual = [self.usual.props[zone.name]] if self.usual and zone.name in self.usual.props else []
        slot = Slot(
            zone, self._candidates(zone, usual), self.still, self.picture, self.told, self.far, self.terms
        )
        look = slot.look(cropped(self.still, slot.box), cropped(seen, slot.box))
        layer = slot.layer(look, may_differ=zone.kind == "prop" and self._may_differ())
        self.learned += slot.learned.values()
        return layer

    def _front_zone(self) -> Zone | None:
        """A prop in front may be absent, so it is looked for only where something fills its box."""
        terms, name = self.terms, None
        if self.usual and not self._may_differ():
            name = self.usual.front.part.name if self.usual.front else None
        elif terms.layers and any(zone.kind == "front" for zone in terms.zones):
            foreign = unlike_stage(self.still, terms.layers, terms.at, terms.profile) & self.seen
            foreign &= ~self._mask_of([zone for zone in terms.zones if zone.kind != "front"])
            for sight in spread(self.sights, STILL_SIGHTS):  # unlike an actor, it never stirs
                foreign &= sight.view() == self.still
            name = prop.name if (prop := front_prop(foreign, terms.profile, terms.at)) else None
        return next((zone for zone in terms.zones if zone.kind == "front" and zone.name == name), None)

    def _front(self, zone: Zone, cycles: list[Cycle]) -> Layer | None:
        usual = [self.usual.front.part] if self.usual and self.usual.front else []
        behind, told, still, seen = self.picture.copy(), self.told.copy(), self.whole.picture, self.whole.seen
        for cycle in cycles:
            if phase := cycle.layer(self.sights[0]):
                phase.sprite.paint(behind)
                phase.sprite.mark(told)
        parts = self._candidates(zone, [part for part in usual if part.name == zone.name])
        slot = Slot(zone, parts, still, behind, told, self.far, self.terms)
        for sight in self.sights:
            slot.watch(cropped(sight.view(), slot.box), cropped(seen, slot.box))
        look = slot.look(cropped(still, slot.box), cropped(seen, slot.box))
        layer = slot.layer(slot.without_movement(look), may_differ=self._may_differ())
        if layer and slot.learned and len(np.unique(layer.part.pixels[layer.part.own])) < 2:
            return None  # a blot
        self.learned += slot.learned.values()
        if not layer:
            return None
        # What may as well lie behind it hides no actor.
        is_behind = cropped(told, slot.box) & ~self.terms.unlike(
            layer.sprite.pixels, cropped(behind, slot.box)
        )
        return replace(
            layer, sprite=replace(layer.sprite, mask=layer.sprite.mask & (layer.part.own | ~is_behind))
        )

    def _unsure(self, parts: Sequence[Part]) -> Mask:
        """Where what seems to be the backdrop may belong to a part, an actor or a floating prop."""
        near = np.zeros_like(self.seen)
        for part in parts:
            part.sprite.moved(self.terms.at).mark(near)
        for sight in self.sights:
            (sight.surely or sight.actors).mark(near)
        unsure = grown(near, BESIDE) | self.whole.glimpsed
        for sky in (sky for sky in self.skies if not sky.colours.empty):
            unsure |= sky.may_hold(self.still)
        return unsure

    def _revealed(self, known: Part | None, fuller: Part, revealed: Mask, guessed: Mask) -> Part:
        """Whatever no part accounts for, where the bank has never seen the backdrop, is the backdrop."""
        if revealed.any():
            more = backdrop_of(self.terms.colours.undo(self.still, (0, 0)), revealed)
            fuller = merged(fuller, replace(more, cover=np.where(guessed, np.uint8(UNTOLD), more.cover)))
            np.copyto(self.picture, self.terms.colours.apply(fuller.pixels, (0, 0)), where=revealed)
        self.new = (self.new & self.seen) | revealed
        if (shown := revealed if known else self.new).any():
            self.learned.insert(0, Learned(fuller, bounds(shown), known))
        elif known and fuller is not known:
            alike = [own.own for own in (known, *self.known.all("backdrop")) if own.is_like(known)]
            if (bared := fuller.own & ~np.any(alike, axis=0)).any():
                self.learned.insert(0, Learned(fuller, bounds(bared), known, is_needed=False))
        return known or fuller

    def _paint(self, layer: Layer) -> None:
        layer.sprite.paint(self.picture)
        layer.sprite.mark(self.told)
        layer.sprite.mark(self.new, False)
        if layer.new is not None:
            replace(layer.sprite, mask=layer.new).mark(self.new)

    def _mask_of(self, zones: list[Zone]) -> Mask:
        return covered_by(zones, self.screen.moved((-self.terms.at[0], -self.terms.at[1])))

    def _placed(self, mask: Mask, box: Box) -> Mask:
        return shifted(mask, box.moved(self.terms.at).corner, self.still.shape)


def _zone_of(core: Part) -> Zone:
    return Zone("stage", "", core.box, core.cover != CLEAR)
