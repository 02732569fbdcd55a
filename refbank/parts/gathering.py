"""Taking the references apart: the backdrops and stages that they share, then all that each shows on them."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from refbank.bank.reader import Bank
from refbank.bank.records import CaptureRecord
from refbank.imaging.arrays import spread
from refbank.imaging.pixels import Mask, Picture, Sprite, bounds, count, cropped, differs, grown
from refbank.inputs.lessons import Lesson
from refbank.parts.cycles import MOST_PHASES
from refbank.parts.floating import find_floating, floating_pixels, skies_of
from refbank.parts.frames import Frames
from refbank.parts.known import Known
from refbank.parts.part import CLEAR, EITHER, OWN, UNSEEN, UNTOLD, Part, backdrop_of
from refbank.parts.scenery import Scenery, find_scenery
from refbank.parts.sights import STILL_SIGHTS, Sight, Terms
from refbank.parts.zones import CYCLE, Zone, covered_by, zones_of
from refbank.profile.props import body_of

SAME_BACKDROP = 0.02  # of the pixels differ at most, as left by an actor; a sister backdrop differs in 0.1
RIM = 10  # pixels around a stage or an actor that may still be theirs
ORDER_CAPTURES = 8  # are enough to tell the order of a cycle's phases


def gather(bank: Bank, lessons: Sequence[Lesson] = ()) -> Known:
    # Those in which no actor comes near what cycles are the best to learn its phases from.
    ranks = {}
    for number in (n for n, record in enumerate(bank.captures) if record.stage is not None):
        if has_parts(frames := Frames(bank, number)):
            ranks[number] = -sum(frames.sight(frame).is_sure for frame in frames.recurring[:MOST_PHASES])

    def staged() -> Iterator[Frames]:
        return (Frames(bank, number) for number in sorted(ranks, key=ranks.__getitem__))

    # The profile's zones for props hide much. Once the props are known, the backdrops show better.
    known, floating = _parts_before(_backdrops(staged(), _declared_footprint), staged, bank)
    known, floating = _parts_before(
        _backdrops(staged(), lambda frames: _footprint(frames, known)), staged, bank
    )
    known = _in_order(known.plus(*_single(floating, bank)), staged)
    for lesson in lessons if known.scenery else ():
        known = known.plus(*_parts_of(lesson, bank, known))
    return known


def _parts_before(
    backdrops: dict[CaptureRecord, Part], staged: Callable[[], Iterator[Frames]], bank: Bank
) -> tuple[Known, list[Part]]:
    """With the floating props apart."""
    stages = sorted({record.stage or 0 for record in backdrops})
    cores = [
        _core((own for own in staged() if own.record.stage == stage), backdrops, bank, stage)
        for stage in stages
    ]
    known, floating = Known((*dict.fromkeys(backdrops.values()), *cores)), list[Part]()
    for frames in staged():
        learned = [
            own.part
            for own in scenery_of(
                frames, known, replace(frames.terms, visible=_away_from_actors(frames))
            ).learned
        ]
        floating += [part for part in learned if part.kind == "floating"]
        known = known.plus(*(part for part in learned if part.kind not in ("floating", "backdrop")))
    return known, floating


def _declared_footprint(frames: Frames) -> Mask:
    layers, terms = frames.layers, frames.terms
    screen = bounds(np.ones_like(layers.known)).moved((-terms.at[0], -terms.at[1]))
    zones = covered_by([zone for zone in terms.zones if zone.kind != "front"], screen)
    return zones | grown(layers.stage | layers.ambient, RIM)


def _footprint(frames: Frames, known: Known) -> Mask:
    footprint = frames.layers.stage | frames.layers.ambient
    for part in known.scenery:
        if part.stage == frames.record.stage:
            part.sprite.moved(frames.record.offset).mark(footprint)
    return grown(footprint, RIM // 2)


def has_parts(frames: Frames) -> bool:
    """Otherwise its plate is its one layer."""
    has_scenery = frames.layers.stage.any() or frames.cycles
    return frames.record.stage is not None and bool(has_scenery and frames.recurring)


def scenery_of(frames: Frames, known: Known, terms: Terms) -> Scenery:
    # Where no colours tell a backdrop from an actor, what stands still in one reference is its backdrop.
    terms = replace(terms, trusting=frames.bank.profile.water.empty)
    return find_scenery([frames.sight(frame) for frame in frames.recurring[:MOST_PHASES]], known, terms)


def with_cycle_alone(frames: Frames, known: Known) -> tuple[Known, Terms]:
    """The plate as the backdrop, and each state of its ambient pixels as a phase."""
    layers, (x, y) = frames.layers, frames.record.offset
    box = bounds(layers.ambient)
    zone = Zone("phase", CYCLE, box.moved((-x, -y)), layers.ambient[box.slices])
    cover = np.where(zone.mask, OWN, CLEAR).astype(np.uint8)
    pictures = (frames.sight(frame).view()[box.slices] * zone.mask for frame in frames.recurring)
    phases = (Part("phase", CYCLE, *zone.box.corner, pixels, cover) for pixels in pictures)
    terms = Terms(frames.bank.profile, layers.known, zones=[zone], at=(x, y))
    return replace(known, scenery=(backdrop_of(layers.plate, layers.known), *phases)), terms


def _away_from_actors(frames: Frames) -> Mask:
    """Where one stands for long, a pixel of his may be left in the plate."""
    near = np.zeros_like(frames.layers.known)
    for frame in spread(range(frames.record.prefix_length, frames.record.frame_count), STILL_SIGHTS):
        frames.sprite(frame).mark(near)
    near = grown(near, RIM // 2)
    for sky in skies_of(frames.bank.profile, near.shape):
        near &= ~grown(floating_pixels(frames.layers.plate, sky), 1)
    return frames.layers.known & ~near


def own_scenery(frames: Frames, known: Known, terms: Terms) -> tuple[Scenery, list[Part]]:
    """A reference's, and the parts of it that only it shows. Where that is backdrop, it may be an actor's."""
    unsettled, scenery = [], scenery_of(frames, known, terms)
    if any(own.part.kind == "prop" and not own.adds_to for own in scenery.learned):
        terms = replace(terms, lingering=~_away_from_actors(frames))
        scenery = scenery_of(frames, known, terms)
    for own in scenery.learned:
        part = own.part
        if own.adds_to and part.kind == "backdrop":
            part = replace(
                part, cover=np.where(part.own & ~own.adds_to.own, UNTOLD, part.cover).astype(np.uint8)
            )
        unsettled.append(part)
    return scenery_of(frames, known.plus(*unsettled), terms) if unsettled else scenery, unsettled


class _Vote:
    """A running majority, which needs only one picture in memory."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.picture, self.lead = np.zeros(shape, np.uint32), np.zeros(shape, np.int16)

    def fits(self, picture: Picture, usable: Mask) -> bool:
        if picture.shape != self.picture.shape:
            return False
        shared = usable & (self.lead > 0)
        return count((picture != self.picture) & shared) < SAME_BACKDROP * count(shared)

    def add(self, picture: Picture, usable: Mask) -> None:
        np.copyto(self.picture, picture, where=usable & (self.lead == 0))
        against = picture != self.picture
        self.lead += usable & ~against
        self.lead -= usable & against


def _backdrops(captures: Iterator[Frames], footprint: Callable[[Frames], Mask]) -> dict[CaptureRecord, Part]:
    votes: dict[CaptureRecord, _Vote] = {}
    for frames in captures:
        layers, profile = frames.layers, frames.bank.profile
        usable = (
            _away_from_actors(frames) & ~footprint(frames) & ~grown(body_of(layers.plate, profile), RIM // 2)
        )
        for sky in skies_of(profile, usable.shape):
            usable &= ~floating_pixels(layers.plate, sky)
        fitting = (own for own in dict.fromkeys(votes.values()) if own.fits(layers.plate, usable))
        votes[frames.record] = next(fitting, None) or _Vote(usable.shape)
        votes[frames.record].add(layers.plate, usable)
    parts = {vote: backdrop_of(vote.picture, vote.lead > 0) for vote in set(votes.values())}
    return {record: parts[vote] for record, vote in votes.items()}


def _core(captures: Iterable[Frames], backdrops: dict[CaptureRecord, Part], bank: Bank, number: int) -> Part:
    """The stage without its props. Each capture votes on its outline, where its backdrop is known."""
    stage = bank.stage(number)
    box = bounds(near := grown(stage.mask | stage.ambient, RIM))
    home, pixels = box.moved((-int(stage.offset[0]), -int(stage.offset[1]))), stage.plate[box.slices]
    own, clear, either = np.zeros((3, *pixels.shape), np.int32)
    sure = stage.mask[box.slices].copy()
    for frames in captures:
        layers, backdrop, there = frames.layers, backdrops[frames.record], home.moved(frames.record.offset)
        picture = frames.picture((frames.record.prefix_length + frames.record.frame_count) // 2)
        behind = picture == backdrop.pixels
        for sky in skies_of(bank.profile, behind.shape):
            behind |= floating_pixels(layers.plate, sky)
        told, behind = cropped(backdrop.own & layers.known, there), cropped(behind, there)
        usual = cropped(picture, there) == pixels
        own += told & usual & ~behind
        clear += told & ~usual & behind
        either += told & usual & behind
        plate = cropped(layers.plate, there)
        sure &= (plate == pixels) | ~bank.profile.water.holds(plate)
    zones = covered_by([zone for zone in zones_of(bank, number) if zone.kind != "front"], home)
    outside = zones | ~near[box.slices]
    cover = np.select(
        [outside, own > clear, clear > 0, either > 0, sure], [CLEAR, OWN, CLEAR, EITHER, OWN], UNTOLD
    )
    return Part("stage", "", home.x, home.y, pixels * (cover > CLEAR), cover.astype(np.uint8), number)


def _single(floating: list[Part], bank: Bank) -> list[Part]:
    """Without those that are others cut off, or several lying over each other."""
    kept, times = list[Part](), Counter(part.area for part in floating)
    for part in sorted(floating, key=lambda p: ((p.cover == UNSEEN).any(), -times[p.area], -p.area)):
        seen = (part.cover != UNSEEN) & grown(part.own, 1)
        others = [other for other in kept if other.name == part.name]
        if find_floating(part.pixels, seen, part.own, others, Terms(bank.profile, seen))[1].any():
            kept.append(part)
    return kept


def _in_order(known: Known, staged: Callable[[], Iterator[Frames]]) -> Known:
    """Each phase is followed by the one that most often comes next in the references."""
    steps: Counter[tuple[Part, Part]] = Counter()
    for frames in itertools.islice((own for own in staged() if own.cycles), ORDER_CAPTURES):
        scenery = scenery_of(frames, known, frames.terms)
        shown = {frames.rest(n): scenery.phases(frames.sight(n)) for n in frames.recurring}
        rests = map(frames.rest, range(frames.record.prefix_length, len(frames.records)))
        for before, after in itertools.pairwise(shown.get(rest, []) for rest in rests):
            steps.update(
                (a.part, b.part) for a, b in zip(before, after, strict=False) if a.part is not b.part
            )
    following = {before: after for (before, after), _ in steps.most_common()[::-1]}
    turns: dict[Part, float] = {}
    for start in following:
        ring = [start]
        while ring[-1] in following and following[ring[-1]] not in ring:
            ring.append(following[ring[-1]])
        if start not in turns and following.get(ring[-1]) is start:
            turns |= {part: n / len(ring) for n, part in enumerate(ring)}
    return Known(tuple(replace(part, turn=turns[part]) if part in turns else part for part in known.scenery))


def _parts_of(lesson: Lesson, bank: Bank, known: Known) -> list[Part]:
    """A lesson is one picture of a run's scenery, in the run's colours and with its phases mixed."""
    scenes = bank.scenes.get(lesson.record.scene, [])
    numbers = [n for n in (*scenes, *range(len(bank.captures))) if bank.captures[n].stage is not None]
    terms = Frames(bank, numbers[0]).terms
    if lesson.picture.shape != terms.visible.shape:
        return []
    picture, cycling = lesson.picture.copy(), np.zeros_like(lesson.seen)
    cycling[lesson.cycle[:, 1], lesson.cycle[:, 0]] = True
    profile = bank.profile
    declared = [*profile.backdrop.water, *(c for p in profile.props for c in (*p.colours, *p.moving_colours))]
    palette = np.union1d(known.colours, np.array(declared, np.uint32))
    for colour in np.setdiff1d(picture[lesson.seen], palette):
        if (near := palette[~differs(palette, np.full_like(palette, colour))]).size:
            picture[lesson.picture == colour] = near[0]
    sight = Sight(lambda: picture, Sprite.cut(picture, cycling))
    terms = replace(terms, visible=lesson.seen, at=lesson.record.offset, trusting=True)
    return [own.part for own in find_scenery([sight], known, terms).learned if own.part.kind != "phase"]
