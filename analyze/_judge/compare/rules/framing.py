"""What registration had to undo: the stage's place and a change of all colours. Each is allowed, or wrong."""

from collections.abc import Iterator

import numpy as np

from analyze._judge.compare.claims import Claim, Terms, allowed, objection
from analyze._judge.words import in_words
from analyze.model import Variation
from refbank.pixels import Mask

RANK = 100


def of_setting(terms: Terms, open_: Mask) -> Iterator[Claim]:
    registration, visible = terms.setting.registration, terms.setting.visible
    reference, framing, nowhere = registration.reference, registration.framing, np.zeros_like(open_)
    if framing.shrink != framing.enlarge:
        scale = f"the dumps are {framing.shrink[1] / framing.enlarge[1]:g} times the reference's size"
        yield allowed(nowhere, Variation("capture", "scale", scale))
    if registration.moved != (0, 0):
        name = reference.bank.profile.stage.name if reference.has_stage else "whole picture"
        phrase = f"the {name} has moved from its place in the reference: {in_words(registration.moved)}"
        if "stage-offset" in terms.allowed:
            yield allowed(nowhere, Variation("stage-offset", "stage offset", phrase))
        else:
            yield objection(registration.stage if reference.has_stage else visible, "displaced", phrase)
    if colours := registration.colour_map:
        if colours.is_tone_curve and "tone-curve" in terms.allowed:
            yield allowed(nowhere, Variation("tone-curve", "tone curve", colours.description))
        else:
            yield objection(~nowhere, "wrong_colours", colours.description)
