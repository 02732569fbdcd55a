"""The picture that is due at a dump, and the one comparison that clears pixels."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from analyze.judge.align.segments import Place, Segment
from analyze.judge.register.lossy import Lossy
from analyze.judge.register.lossy.stillness import Stillness
from analyze.judge.scenery import Setting
from refbank.imaging.pixels import Mask, Picture, Sprite, cropped, differs
from refbank.parts.part import Part

IGNORED, HIDDEN = "what you ignore", "what the reference does not show"


@dataclass(frozen=True, eq=False)
class Drawing:
    """On the screen, in the dumps' colours."""

    due: Picture
    behind: Picture  # without the pose
    pose: Sprite
    rim: Sprite  # beside the pose, where the reference can't tell the actor's colour from its scenery's
    new: Mask  # is drawn from parts that the bank lacks
    excused: list[tuple[str, Mask]]  # by the user, each with its reason

    @property
    def all_excused(self) -> Mask:
        return reduce(np.logical_or, (mask for _, mask in self.excused), np.zeros_like(self.new))


def wrong_pixels(view: Picture, drawing: Drawing, seen: Mask, tolerance: int) -> Mask:
    """Nothing else clears a pixel, unless the whole run is a copy of the reference."""
    wrong, rim = differs(view, drawing.due, tolerance) & seen, drawing.rim
    wrong[rim.box.slices] &= ~rim.mask | differs(view[rim.box.slices], rim.pixels, tolerance)
    for _, excused in drawing.excused:
        wrong &= ~excused
    return wrong


def misfit_pixels(view: Picture, drawing: Drawing, lossy: Lossy, stillness: Stillness, place: Place) -> Mask:
    """The view of a lossy dump is a guess, so the dump itself is held to the drawn picture."""
    compared, shot = ~drawing.all_excused, place.frame.shot
    rim = replace(drawing.rim, mask=drawing.rim.mask & (view[drawing.rim.box.slices] == drawing.rim.pixels))
    misfit = lossy.misfit(shot, rim.over(drawing.due), compared)
    return misfit if misfit.any() or place.opening is not None else stillness.stirred(lossy.found(shot))


def draw(segment: Segment, setting: Setting, place: Place, cue: int, pose: Part) -> Drawing:
    """One whole part a layer: backdrop, floating props, stage, props, phase, pose, and the prop in front."""
    reference, colours, scenery = segment.reference, segment.scorer.registration.colours, setting.scenery
    nothing, excused = Sprite.whole(np.zeros((0, 0), np.uint32)), excused_in(segment, setting, place, cue)
    if place.opening is not None and (opening := reference.frames.opening(place.opening)) is not None:
        due = colours.apply(opening, (0, 0))
        return Drawing(due, due, nothing, nothing, np.zeros(due.shape, bool), excused)
    behind, new = scenery.picture.copy(), scenery.new.copy()
    phases = setting.phases(segment, place, cue)
    front = [scenery.front] if scenery.front else []
    for layer in (*phases, *front):
        layer.sprite.paint(behind)
        layer.sprite.mark(new, False)
        if layer.new is not None:
            replace(layer.sprite, mask=layer.new).mark(new)
    box = pose.box.moved(scenery.at)
    pixels = colours.apply(pose.pixels, box.corner)
    masks = pose.own, pose.doubtful
    for layer in front:
        hidden = cropped(layer.sprite.mask_in(behind.shape), box)
        edge = cropped(replace(layer.sprite, mask=layer.part.edge).mask_in(behind.shape), box)
        masks = pose.own & ~(hidden | edge), (pose.doubtful | (pose.own & edge)) & ~hidden
    own, rim = (Sprite(box.x, box.y, pixels, mask).clipped(behind.shape) for mask in masks)
    own.mark(new, False)
    if place in setting.own_frames:
        due = colours.apply(reference.frames.picture(setting.own_frames[place]), (0, 0))
        return Drawing(due, behind, own, nothing, np.zeros_like(new), excused)
    return Drawing(own.over(behind), behind, own, rim, new, excused)


def misframed(segment: Segment, place: Place, drawing: Drawing) -> Mask | None:
    """What the dumps have lost of the picture, and where this one has more than its view holds."""
    registration = segment.scorer.registration
    framing, lost = registration.framing, registration.lost & segment.reference.layers.known
    wrong = lost if lost.any() and (drawing.due[lost] != drawing.due[lost][0]).any() else None
    shot, strays = place.frame.shot, None
    if registration.lossy:
        strays = registration.lossy.strays(shot)
    elif framing.drops_pixels(shot.shape):
        strays = framing.strays(registration.footage.picture(shot), segment.scorer.rules.tolerance)
    if strays is not None:
        wrong = framing.on_screen(strays) | (False if wrong is None else wrong)
    if wrong is None:
        return None
    wrong = wrong & ~drawing.all_excused
    return wrong if wrong.any() else None


def excused_in(segment: Segment, setting: Setting, place: Place, cue: int) -> list[tuple[str, Mask]]:
    reference, rules = segment.reference, segment.scorer.rules
    number = (
        reference.frames.records[place.opening].number
        if place.opening is not None
        else reference.frame(cue).number
    )
    if segment.clock.in_step and place.opening is None:  # or an ignored time would stretch over a bad dump
        number = reference.frame(reference.cue_at(place.frame.number + segment.clock.offset)).number
    ignored = rules.ignored_in(reference.shape, (number, number))
    excused = [(f"the {name}, which you ignore" if name else IGNORED, mask) for name, mask in ignored]
    excused += [(f"what lies under the {name}", mask) for name, mask in setting.overlays]
    return excused + ([] if reference.hidden is None else [(HIDDEN, reference.hidden)])
