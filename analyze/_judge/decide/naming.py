"""Putting a name to each dump that has wrong pixels."""

from dataclasses import replace

from analyze._judge import thresholds as limit
from analyze._judge.compare.ledger import Books
from analyze._judge.decide import faults
from analyze._judge.decide.case import Case, Defect, Leads
from analyze._judge.match.placing import Place
from analyze._judge.match.playing import Playing
from analyze._judge.plugins import modules_of


def diagnose(case: Case) -> Defect:
    for fault in modules_of(faults.__name__):
        defect: Defect | None = fault.detect(case)
        if defect:
            return replace(defect, advice=fault.ADVICE)
    raise AssertionError("the last fault names any dump")


def name_dumps(books: Books) -> dict[int, Defect]:
    """By the dump's index, for those with pixels that no rule claimed."""
    timeline, defects = books.timeline, dict[int, Defect]()
    for playing in timeline.playings:
        defects |= _name_playing(books, playing)
    for frame in timeline.footage.frames:
        if frame.index not in timeline.placed and (line := books.accounts[frame.index].unexplained):
            phrase = f"{line.pixels} pixels between scenes do not look like the game"
            defects[frame.index] = Defect("content_extra", None, line.box, line.pixels, phrase)
    return defects


def _name_playing(books: Books, playing: Playing) -> dict[int, Defect]:
    timeline, leads, defects = books.timeline, Leads(), dict[Place, Defect]()
    places = [place for place in playing.places if timeline.placed[place.frame.index][0] is playing]
    last_lit = max((p.frame.index for p in places if p.area), default=-1)
    named: dict[object, Defect] = {}

    def name(place: Place, is_actorless: bool = False) -> Defect:
        index, line = place.frame.index, books.accounts[place.frame.index].unexplained
        when = ", in the middle of the scene" if index < last_lit else " before the scene's end"
        context = when if playing.recognised else f", and {playing.scene} never starts"
        extras = (
            "unknown" if place.exact else timeline.screens[index],
            context,
            place.held,
            timeline.usurped.get(index),
            is_actorless,
            place.untimely,
        )
        if (key := (place.look, place.pose, line, extras)) not in named:
            evidence = books.keeper.evidence(place.frame)
            named[key] = diagnose(
                Case(playing.examiner, place.frame.shot, place.pose, evidence, leads, *extras)
            )
        return named[key]

    for place in places:
        if books.accounts[place.frame.index].unexplained:
            defects[place] = name(place)
        elif place.exact:
            leads.last_good_pose = place.pose
    if _is_actorless(playing, defects):
        defects = {place: name(place, is_actorless=True) for place in defects}
    elif len(leads.shifts) > 1:  # a walker fits several shifts, so the first ones found were guesses
        named.clear()
        defects |= {place: name(place) for place, defect in defects.items() if defect.mode == "displaced"}
    return {place.frame.index: defect for place, defect in defects.items()}


def _is_actorless(playing: Playing, defects: dict[Place, Defect]) -> bool:
    """Every dump is an empty stage, or one of a few pictures of scenery from which something is missing."""
    if not defects or not playing.recognised or playing.reference.record.whole:
        return False
    lacking = {place.area for place, defect in defects.items() if defect.mode == "content_missing"}
    if max(areas := {place.area for place in playing.places}) < limit.SPRITE_AREA:
        return bool(lacking) or playing.reference.has_actors
    is_scenery = len(areas) <= limit.MIN_DUMPS < len(playing.reference.areas) / 4
    if playing.reference.bank.profile.water.empty:  # a sprite that lacks a piece also keeps its size
        is_scenery &= 2 * max(areas) < int(playing.reference.areas.min())
    is_mostly_wrong = bool(lacking) and len(defects) > len(playing.places) / 2
    return is_scenery and is_mostly_wrong and lacking == {p.area for p, own in defects.items() if own.pixels}
