"""What the bank lacks, as things for a person to look at, each with the facts that would be stored."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from analyze.judge.align.segments import Segment
from analyze.judge.compare.residuals import Compared
from analyze.judge.diagnose.dumps import Diagnosis
from analyze.judge.footage import Frame
from analyze.judge.reference import pose_part
from analyze.judge.register.registration import Registration
from analyze.judge.verdict.boot import shows
from analyze.result import NewKind
from refbank.bank.store import key_of
from refbank.imaging.pixels import Box, differs
from refbank.parts.known import ColourTable, Fact, Interlude, Pace, Pose
from refbank.parts.part import UNSEEN, Part, backdrop_of
from refbank.parts.sights import Learned

_POSES: dict[NewKind, str] = {
    "outline": "the actors' outlines on this scenery",
    "revealed": "what the moved stage reveals",
    "between": "what lies between the sparse frames",
    "branch": "a turn that the reference does not take",
}


@dataclass(frozen=True, eq=False)
class Thing:
    kind: NewKind
    name: str  # a noun phrase
    facts: tuple[Fact, ...]
    picture: Part  # to look at
    box: Box | None  # on the screen
    first: Frame
    last: Frame
    counts: bool  # against the verdict

    @cached_property
    def id(self) -> str:
        parts = [fact.part if isinstance(fact, Pose) else fact for fact in self.facts]
        keys = [
            key_of(p.box, p.pixels.tobytes(), p.cover.tobytes()) if isinstance(p, Part) else repr(p)
            for p in parts
        ]
        return f"{self.kind.replace('_', '-')}-{key_of(*sorted(keys))[:8]}"


def things_in(compared: Compared, found: Sequence[Diagnosis], pace: Pace | None) -> Iterator[Thing]:
    segment = compared.segment
    yield from _scenery(compared, found)
    for kind in _POSES:
        if own := [dump for dump in found if dump.new == kind]:
            yield _poses(compared, own, kind, found)
    if pace:
        name = (
            f"the timing of {pace.scene}" if pace.scene else f"a pace of {pace.rate:.0%} of the reference's"
        )
        yield _thing(segment, "pace", name, (pace,), _whole(segment.scorer.registration, segment.last), None)


def new_colours(segment: Segment) -> Thing | None:
    registration = segment.scorer.registration
    if not registration.colours.is_new:
        return None
    table = ColourTable(tuple(sorted(registration.colours.table.items())))
    return _thing(
        segment,
        "colours",
        "the conversion of the colours",
        (table,),
        _whole(registration, segment.last),
        None,
    )


def outside(frames: Sequence[Frame], name: str, registration: Registration) -> Thing:
    keys = tuple(dict.fromkeys(frame.shot.key for frame in frames))
    return Thing(
        "outside",
        name,
        (Interlude(keys),),
        _whole(registration, frames[len(frames) // 2]),
        None,
        frames[0],
        frames[-1],
        False,
    )


def backdrop_name(compared: Compared) -> str | None:
    """That of the profile's variant which it shows and the reference does not, such as "night"."""
    reference, scenery, seen = (
        compared.segment.reference,
        compared.setting.scenery,
        compared.segment.scorer.registration.visible,
    )
    variants = (variant for variant in reference.bank.profile.variants if variant.on == "screen")
    own = (
        v.name
        for v in variants
        if shows(v, scenery.behind, seen, (0, 0)) and not shows(v, reference.layers.plate, seen, (0, 0))
    )
    return next(own, None)


def _thing(
    segment: Segment, kind: NewKind, name: str, facts: tuple[Fact, ...], picture: Part, box: Box | None
) -> Thing:
    return Thing(kind, name, facts, picture, box, segment.first, segment.last, segment.role != "other")


def _whole(registration: Registration, frame: Frame) -> Part:
    picture = registration.footage.picture(frame.shot)
    return backdrop_of(picture, np.ones(picture.shape, bool))


def _scenery(compared: Compared, found: Sequence[Diagnosis]) -> Iterator[Thing]:
    def layer(learned: Learned) -> tuple[str, str, object]:
        return learned.part.kind, learned.part.name, learned.part if learned.part.kind == "floating" else None

    stage = compared.segment.reference.bank.profile.stage.name
    # A phase that was only made out around a wrong guess at the pose is in no drawing.
    is_drawn = any(dump.residual.new or dump.residual.wrong for dump in found)
    needed = (own for own in compared.setting.scenery.learned if is_drawn or own.part.kind != "phase")
    for (kind, name, _), group in itertools.groupby(needed, layer):
        own = list(group)
        parts, box = (
            tuple(learned.part for learned in own),
            reduce(Box.union, (learned.box for learned in own)),
        )
        picture, is_known = parts[0], all(learned.adds_to for learned in own)
        if kind == "phase":  # what all phases have in common is the same in any run
            alike = np.all(
                [(part.pixels == picture.pixels) | (part.cover == UNSEEN) for part in parts], axis=0
            )
            picture = replace(picture, cover=picture.cover * alike)
        what = (
            " ".join(filter(None, [backdrop_name(compared), "backdrop"]))
            if kind == "backdrop"
            else name or stage
        )
        kinds: dict[str, tuple[NewKind, str]] = {
            "backdrop": ("backdrop", f"the {what}"),
            "floating": ("floating_prop", f"one of the {what}"),
            "phase": ("phases", f"this state of the {what}"),
        }
        new: tuple[NewKind, str] = (
            ("revealed", f"a part of the {what}") if is_known else kinds.get(kind, ("prop", f"this {what}"))
        )
        thing = _thing(compared.segment, *new, parts, picture, box)
        yield thing if any(learned.is_needed for learned in own) else replace(thing, counts=False)


def _poses(compared: Compared, own: Sequence[Diagnosis], kind: NewKind, found: Sequence[Diagnosis]) -> Thing:
    segment, reference = compared.segment, compared.segment.reference
    registration, at, poses = segment.scorer.registration, compared.setting.scenery.at, list[Pose]()
    slack = reference.gap / 2 if reference.record.sparse and not segment.clock.is_exact else 0
    times, box = _times(segment, found), Box(0, 0, 0, 0)
    for residual in (dump.residual for dump in own):
        drawing, view = (
            compared.drawing(residual.place, residual.cue, residual.outline),
            registration.view(residual.place.frame.shot),
        )
        wrong = compared.wrong(residual.place, drawing) & registration.visible
        seen = registration.visible & ~drawing.all_excused
        box, picture = (
            box.union(pose_part(view, wrong, None, (0, 0)).box),
            registration.colours.undo(view, (0, 0)),
        )
        if kind in ("outline", "revealed"):
            known = (residual.outline or reference.pose(residual.cue)).sprite.moved(at)
            time, mask = float(reference.cues.times[residual.cue]), known.mask_in(view.shape)
            mask |= wrong | (
                drawing.rim.mask_in(view.shape)
                & differs(view, drawing.behind, segment.scorer.rules.tolerance)
            )
            poses.append(
                Pose(
                    pose_part(np.where(wrong, picture, known.over(picture)), mask, seen, at),
                    reference.scene,
                    reference.record.variant,
                    time,
                    time,
                    True,
                )
            )
        else:
            mask = (
                seen
                if reference.record.whole
                else differs(view, drawing.behind, segment.scorer.rules.tolerance) & seen
            )
            part, time = (
                pose_part(picture, mask, seen if reference.has_parts else None, at),
                times[residual.place.frame.index],
            )
            poses.append(Pose(part, reference.scene, reference.record.variant, time - slack, time + slack))
    first, last = (own[n].residual.place.frame for n in (0, -1))
    largest = max((pose.part for pose in poses), key=lambda part: part.area)
    name = f"{_POSES[kind]} in {reference.scene}"
    return Thing(
        kind,
        name,
        tuple(poses),
        largest,
        box.clipped(reference.shape),
        first,
        last,
        segment.role != "other",
    )


def _times(segment: Segment, found: Sequence[Diagnosis]) -> dict[int, float]:
    """For each dump a time that keeps its order among the proved ones."""
    cues, numbers = segment.reference.cues, [own.residual.place.frame.number for own in found]
    times = np.array([own.residual.place.time for own in found])
    if not segment.clock.in_step:
        anchors = {
            n: float(cues.times[own.residual.cue])
            for n, own in zip(numbers, found, strict=True)
            if own.is_proved
        }
        anchors = {
            numbers[0]: min(times[0], *anchors.values(), np.inf),
            numbers[-1]: max(times[-1], *anchors.values(), -np.inf),
        } | anchors
        times = np.interp(numbers, *np.array(sorted(anchors.items())).T)
    # Just after a frame of the same time, so that both keep their order.
    return {
        own.residual.place.frame.index: round(float(time) + 1e-6 * (n + 1), 7)
        for n, (own, time) in enumerate(zip(found, times, strict=True))
    }
