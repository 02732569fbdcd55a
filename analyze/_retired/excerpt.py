"""The part of a run that is fit to be a reference: its scene, at the references' scale."""

import itertools
from collections.abc import Sequence

from analyze._excerpts import Excerpt
from analyze._judge.read.footage import Footage
from analyze._judge.register.framing import Framing
from analyze._judge.register.reference import reference_of
from analyze._retired import thresholds as limit
from analyze._retired.bookends import is_screen
from analyze._retired.readings import Reading
from analyze._retired.trial import Trial, look_at
from refbank.bank.reader import Bank
from refbank.pixels import Box, Picture, channels, count, differs, is_black

__all__ = ["MAX_SETTINGS", "Excerpt", "excerpt_of"]

MAX_SETTINGS = 12  # of the bank's stages and picture sizes, tried in turn


def excerpt_of(
    bank: Bank, footage: Footage, judged: Trial | None, first: int | None, last: int | None
) -> Excerpt:
    """`judged` is the run's trial against the scene that it is to join. `first` and `last` overrule it."""
    if judged and judged.recognised and judged.in_scene:
        trial, scene = judged, _as_judged(judged)
    else:
        trial = _triaged(bank, footage)
        scene = _without_wipes(_after_boot(trial), footage)
    if first is not None or last is not None:
        start = first if first is not None else scene[0].number if scene else 0
        stop = last if last is not None else (scene or trial.readings)[-1].number
        scene = [
            reading for reading in trial.readings if reading.dump.shot and start <= reading.number <= stop
        ]
    if all(reading.screen in ("black", "title") for reading in scene):
        scene = []
    if first is None and all(map(is_screen, scene)):
        scene = []
    return Excerpt(footage, [reading.dump for reading in scene], *_framed(trial, judged is not None))


def _as_judged(trial: Trial) -> list[Reading]:
    """The dumps that the judge places in the scene, less the blank screens that it blames at either end."""
    scene = trial.in_scene
    lit = [n for n, reading in enumerate(scene) if reading.state == "match" or not is_screen(reading)]
    return _without_wipes(scene[lit[0] : lit[-1] + 1], trial.examiner.registration.footage) if lit else []


def _triaged(bank: Bank, footage: Footage) -> Trial:
    """A look through the setting that suits the run best, which tells its title and bare backdrop."""
    settings: dict[tuple[bool, int | None, int, int], int] = {}
    for number, take in enumerate(bank.takes):
        if take.pose_count:
            settings.setdefault((take.stage is None, take.stage, take.width, take.height), number)
    trials = []
    for take_number in [settings[key] for key in sorted(settings)][:MAX_SETTINGS] or [0]:
        trials.append(look_at(footage, reference_of(bank, take_number), frozenset())[0])
        if trials[-1].recognised:
            return trials[-1]
    return max(trials, key=lambda trial: trial.examiner.registration.framing.fits)


def _after_boot(trial: Trial) -> list[Reading]:
    """Boot screens have another size than the game, or come before its title or bare backdrop."""
    readable = [reading for reading in trial.readings if reading.dump.shot]
    framing = trial.examiner.registration.framing
    own = [r for r in readable if not is_screen(r) and r.shot.shape == framing.shape]
    opening = next((r.number for r in readable if r.screen in ("title", "ocean")), -1)
    own = [r for r in own if r.number > opening or r.screen != "unknown"]
    # A run that never got past its boot screen ends in a black screen of the game's size, or has none.
    later = [r for r in readable if own and r.number > own[-1].number]
    if not framing.fits and (trial.reference.bank.profile.screen or _grows(later, framing)):
        return []
    return [r for r in readable if own and own[0].number <= r.number <= own[-1].number]


def _grows(later: Sequence[Reading], framing: Framing) -> bool:
    return any(reading.shot.shape[1] > framing.shape[1] for reading in later)


def _without_wipes(scene: list[Reading], footage: Footage) -> list[Reading]:
    most = int(limit.WIPE_DUMPS * len(scene))

    def wiped(outermost_first: list[Reading]) -> int:
        for n, (outer, inner) in enumerate(itertools.pairwise(outermost_first[: most + 2])):
            if outer.state == "match" or not _is_dimmed(
                footage.picture(outer.shot), footage.picture(inner.shot)
            ):
                return n
        return 0  # so long a fade is the scene's own

    return scene[wiped(scene) : len(scene) - wiped(scene[::-1])]


def _is_dimmed(picture: Picture, neighbour: Picture) -> bool:
    """Whether a good part of the neighbour is blacked out or faded, and little else has changed."""
    if picture.shape != neighbour.shape:
        return False
    changed = differs(picture, neighbour)
    dimmed = changed & (is_black(picture) | (channels(picture) <= channels(neighbour)).all(axis=2))
    return count(dimmed) >= max(0.8 * count(changed), limit.WIPE_SHARE * picture.size)


def _framed(trial: Trial, is_variant: bool) -> tuple[Framing, Box]:
    """Upscaling and borders are undone, where the screen's size is known. No pixel is ever invented."""
    framing, reference = trial.examiner.registration.framing, trial.reference
    knows_screen = is_variant or trial.recognised or reference.bank.profile.screen is not None
    if not (framing.fits and knows_screen) or framing.resampled or framing.enlarge != (1, 1):
        return Framing(framing.shape), Box(0, 0, *framing.shape[::-1])
    screen = Box(*framing.screen_at, *reference.shape[::-1]).clipped(framing.view_shape)
    return framing, screen
