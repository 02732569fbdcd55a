"""The right shapes in the wrong colours: one colour map explains the pixels that differ."""

import numpy as np

from analyze.judge.diagnose.case import LIKELY_POSES, MOST, NEARLY_ALL, Case, Defect
from analyze.judge.reference import ACTOR_AREA
from refbank.imaging.pixels import Mask, Picture, count, differs, grown, to_15_bits
from refbank.parts.sights import is_blot

ADVICE = "Check the palette with which this is drawn."
NEAR = 16  # pixels, within which a colour that is wrong is wrong in every use


def detect(case: Case) -> tuple[Defect, Mask] | None:
    """The colours mislead the choice of a pose, so it is made again by shape."""
    return whole_picture(case) or _actor(case)


def in_place(case: Case) -> tuple[Defect, Mask] | None:
    due, wrong = case.drawing.due, case.wrong
    if case.pixels < ACTOR_AREA or not follows_a_map(due[wrong], case.view[wrong]):
        return None
    near = grown(wrong, NEAR) & case.open & (case.on_pose if (wrong <= case.on_pose).all() else True)
    changed, uses = (np.bincount(to_15_bits(due[mask]), minlength=1 << 15) for mask in (wrong, near))
    if changed[changed >= (1 + MOST) / 2 * uses].sum() < NEARLY_ALL * case.pixels:
        return None
    rim = case.view[grown(wrong, 1) & ~wrong]
    if count(rim == case.view[wrong][0]) >= NEARLY_ALL * len(rim) > 0:
        return None  # a shape that takes the colour around it is gone
    return case.defect("wrong_colours", "{what} {have} the wrong colours", ADVICE, "colours"), wrong


def whole_picture(case: Case) -> tuple[Defect, Mask] | None:
    sample = case.open & ~case.drawing.new  # what is new is drawn from the dumps themselves
    if 2 * case.pixels < count(sample & ((case.view | case.drawing.due) != 0)):
        return None
    cue, due, reference = None, case.drawing.due, case.segment.reference
    sample[1::3] = sample[2::3] = False
    if (
        reference.record.whole
        and not follows_a_map(due[sample], case.view[sample])
        and case.leads.may_search("colours")
    ):
        found = reference.probes.of(case.view, (0, 0))[0]
        purities = [_purity(own, found) + _purity(found, own) for own in reference.probes.colours.T]
        cue = case.cue_of(int(np.argmax(purities)))
        due = case.compared.drawing(case.residual.place, cue).due
    if not follows_a_map(due[sample], case.view[sample]):
        return None
    case.leads.found("colours")
    return case.defect(
        "wrong_colours", "the whole picture's colours are changed", ADVICE, "colours", cue
    ), case.wrong


def _actor(case: Case) -> tuple[Defect, Mask] | None:
    reference = case.segment.reference
    if reference.record.whole or count(case.foreground & case.wrong) < ACTOR_AREA:
        return None
    probes = reference.probes
    stands_out = probes.of(case.foreground, reference.shift(case.compared.setting.scenery.at))[0]
    both = probes.drawn[stands_out].sum(axis=0)
    overlap = both / (count(stands_out) + probes.drawn[~stands_out].sum(axis=0) + 1)
    for pose in np.argsort(-overlap, kind="stable")[:LIKELY_POSES].tolist():
        sprite = case.sprite(pose)
        drawn = sprite.mask & case.open[sprite.box.slices]
        wanted, found = sprite.pixels[drawn], case.view[sprite.box.slices][drawn]
        changed = case.unlike(wanted, found) & case.foreground[sprite.box.slices][drawn]
        if count(changed) >= (1 - MOST) * len(wanted) and (
            follows_a_map(wanted, found) or (overlap[pose] >= MOST and is_blot(found, wanted))
        ):
            own = sprite.mask_in(case.wrong.shape)
            explained = case.wrong & (grown(own, NEAR) | case.on_pose)
            phrase = "the actor {place} has the wrong colours"
            return case.only(explained).defect(
                "wrong_colours", phrase, ADVICE, "colours", case.cue_of(pose)
            ), explained
    return None


def follows_a_map(wanted: Picture, found: Picture) -> bool:
    """Many colours that become one are a blot."""
    if not wanted.size or _purity(wanted, found) < NEARLY_ALL:
        return False
    return _purity(found, wanted) >= MOST and _commonest_share(found) <= max(
        _commonest_share(wanted), NEARLY_ALL
    )


def _commonest_share(pixels: Picture) -> float:
    return float(np.bincount(to_15_bits(pixels)).max() / len(pixels))


def _purity(cause: Picture, effect: Picture) -> float:
    """The share of the pixels whose second colour is the usual one for their first, dither aside."""
    codes = to_15_bits(cause)
    pairs, times = np.unique(codes.astype(np.int64) << 24 | effect, return_counts=True)
    usual, rarest_first = np.zeros(1 << 15, np.uint32), pairs[np.argsort(times, kind="stable")]
    usual[rarest_first >> 24] = rarest_first & 0xFFFFFF
    return 1 - count(differs(effect, usual[codes])) / len(codes)
