"""Dumps that are in no scene's setting: boot screens, wipes, and scenes that the bank lacks."""

from collections.abc import Iterator

import numpy as np

from analyze._judge import thresholds as limit
from analyze._judge.compare.backdrops import colour_overlap
from analyze._judge.compare.claims import Claim, objection, unchecked
from analyze._judge.compare.rules.interludes import WHY as BETWEEN
from analyze._judge.match.timeline import Timeline
from analyze._judge.read.footage import Frame
from analyze._judge.register.looks import noise
from refbank.pixels import Picture, centred, count, differs, grown, share_differing

_WHY = {"lead_in": "boot screens", "between": BETWEEN, "tail": "what follows the last scene"}


def outside_claims(timeline: Timeline, frame: Frame) -> Iterator[Claim]:
    registration, screen = timeline.registration, timeline.screens[frame.index]
    view = registration.view(frame.shot)
    everywhere = np.ones(view.shape, bool)
    yield unchecked(everywhere, _WHY[timeline.part_outside(frame.index)])
    if screen == "black":
        return
    main = timeline.main
    scene = (
        main.examiner.registration.sprite(main.places[0].pose).over(main.examiner.background.picture)
        if main
        else None
    )
    counted = registration.in_view | ~registration.framing.visible(registration.reference.shape)
    known = [centred(picture, view.shape) for _, picture in registration.reference.bank.screens]
    if screen != "unknown" and known:  # what equals a known screen needs no test
        counted &= grown(min((differs(view, picture) for picture in known), key=count), limit.RIM)
    if (found := noise(view, counted)).any():
        is_fair = not any(noise(picture, found).any() for picture in known)
        if is_fair and (
            scene is None or count(noise(scene, everywhere, limit.NEARLY_NOISE)) < count(found) / 2
        ):
            yield objection(found, "content_extra", "the screen shows noise")
    elif (
        main
        and main.recognised
        and scene is not None
        and screen == "unknown"
        and frame.shot.shape == registration.framing.shape
    ):
        is_staged = main.reference.has_stage and frame.shot not in timeline.stages
        if _is_upside_down(view, scene) or (is_staged and colour_overlap(view, scene) >= limit.OWN_COLOURS):
            yield objection(everywhere, "content_changed", "the scene's picture is flipped or scrambled")


def _is_upside_down(view: Picture, scene: Picture) -> bool:
    return share_differing(view[::-1], scene) < limit.SAME_BACKDROP_TILES * share_differing(view, scene)
