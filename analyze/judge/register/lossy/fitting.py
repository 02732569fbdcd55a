"""Finding a run's capture path, once, from a few of its dumps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from analyze.judge.register.axes import OVERSCAN_RATIOS
from analyze.judge.register.lossy.canvas import Canvas
from analyze.judge.register.lossy.guesses import Guesser
from analyze.judge.register.lossy.path import LEAST_LIMIT, MOST_LIMIT, MOST_LIMITS, PATCH, CapturePath, bgr
from refbank.imaging.arrays import spread
from refbank.imaging.pixels import Box, Bytes, Mask, Picture, bounds, differs, grown, opened, region

BLURS = (0, 0.05, 0.1, 0.15, 0.2, 0.27, 0.35, 0.5, 0.7, 1)  # square pixels
COLOUR_BLURS = (0, 0.3, 0.5, 0.7, 1, 1.5, 3)
EARLY = (0, 0.2, 0.4, 0.6, 0.8, 1)
MOST_LEVELS = 40  # by which a path may change a colour; video's two usual matrices differ by 39
CLEARLY = 0.9  # of the error is left, at most, by a change of the geometry or the levels that is real
USUAL = 0.995  # of the pixels; the rest may be faults, and are not taken for noise
MARGINS = (5, 2, 5)  # times the noise of the means and the grains, which a healthy run's worst stays below
TRIED_DUMPS = 2  # for each geometry, since one may be of a fade or another scene
BLURRED_DUMPS = 3  # tell the blurs, since one may have no colours
OF_THE_SCENE = 0.3  # of what a dump shows is explained, at least, if it tells anything of the path
IN_PLACE = 0.7  # of it is explained by a usual geometry, or other ones are sought
ROUGHLY = 4  # pixels a side are averaged while the blur is unknown, so that a dither does not count
MOST_STEPS = 12  # by which the picture's edges are moved

Pair = tuple[Picture, Picture]  # a dump on the screen, and the picture that it is nearest to


def fitted_path(dumps: Sequence[Picture], guesser: Guesser, seen: Mask) -> CapturePath:
    def canvas_of(dump: Picture, path: CapturePath) -> Canvas:
        return Canvas(path.on_screen(dump, seen.shape), seen & region(seen.shape, [path.window]), path)

    def tried(dump: Picture, path: CapturePath) -> tuple[float, Picture, Picture]:
        canvas = canvas_of(dump, path)
        guess = guesser.picture(canvas, guesser.scenery(canvas, with_floating=False))
        return _explained((canvas.found, guess), canvas.seen), dump, guess

    trials: dict[CapturePath, list[tuple[float, Picture, Picture]]] = {}

    def best(more: Iterable[CapturePath]) -> tuple[CapturePath, float, Picture, Picture]:
        for path in more:
            trials[path] = [tried(dump, path) for dump in spread(dumps[1:] or dumps, TRIED_DUMPS)]
        path = max(trials, key=lambda path: sum(own[0] for own in trials[path]))
        return path, *max(trials[path], key=lambda own: own[0])

    path, explained, telling, guess = best(_geometries(dumps, seen.shape))
    if explained < IN_PLACE and telling.shape != seen.shape:
        path, _, telling, guess = best([_centred(path.source, telling, guess, seen)])
    path = _with_edges(path, telling, guess, seen)
    canvases = [canvas_of(dump, path) for dump in dumps]
    scenery = guesser.scenery(canvas_of(telling, path))
    pairs, seen = [(own.found, guesser.picture(own, scenery)) for own in canvases], canvases[0].seen
    pairs = [pair for pair in pairs if _explained(pair, seen) >= OF_THE_SCENE] or pairs
    path = _with_levels(_with_blurs(path, spread(pairs, BLURRED_DUMPS), seen), pairs, seen)
    usual = np.median([_noise(path, pair, seen) for pair in pairs], axis=0)  # one may have a fault
    return replace(path, limits=tuple(np.clip(usual * MARGINS + LEAST_LIMIT, 0, MOST_LIMITS).tolist()))


def _geometries(dumps: Sequence[Picture], screen: tuple[int, ...]) -> Iterator[CapturePath]:
    """The picture fills the dump or has bars, and either may have overscan that the other lacks."""
    (height, width), (rows, columns) = dumps[0].shape, screen
    whole = Box(0, 0, width, height)
    if (height, width) == screen:
        yield CapturePath(whole, whole)
        return
    sources = [whole, drawn := _bordered(dumps, whole)]
    if drawn != whole and min(drawn.width, drawn.height) > 2 * ROUGHLY:
        # A console's border may lie between a video's bars.
        picture = _bordered(dumps, drawn.grown(-ROUGHLY))
        sources += [picture] * (picture.width < drawn.width - 2 * ROUGHLY)
    for aspect in (4 / 3, columns / rows, columns / rows / OVERSCAN_RATIOS[1]):
        across, down = min(width, round(height * aspect)), min(height, round(width / aspect))
        between_bars = Box((width - across) // 2, (height - down) // 2, across, down)
        sources += [between_bars] * (drawn.width <= across + MOST_STEPS and across < width)
    for source in dict.fromkeys(
        own for own in sources if 2 * min(own.width / width, own.height / height) > 1
    ):
        kept, inner = round(rows * OVERSCAN_RATIOS[1] / 2) * 2, round(source.height * OVERSCAN_RATIOS[1])
        yield CapturePath(source, Box(0, 0, columns, rows))
        yield CapturePath(source, Box(0, (rows - kept) // 2, columns, kept))
        inside = replace(source, y=source.y + (source.height - inner) // 2, height=inner)
        yield CapturePath(inside, Box(0, 0, columns, rows))
        narrower = round(source.width * columns / (columns + rows * (OVERSCAN_RATIOS[2] - 1)))
        inside = replace(inside, x=source.x + (source.width - narrower) // 2, width=narrower)
        yield CapturePath(inside, Box(0, 0, columns, rows))


def _centred(source: Box, dump: Picture, meant: Picture, seen: Mask) -> CapturePath:
    """Of any size, since a picture that is dark at its edges does not tell where its border begins."""
    (height, width), screen = dump.shape, Box(0, 0, *seen.shape[::-1])

    def explained(source: Box) -> float:
        return _explained((CapturePath(source, screen).on_screen(dump, seen.shape), meant), seen)

    step = max(height // screen.height // 2, 1)
    for _ in range(2):
        narrower = (replace(source, x=x, width=width - 2 * x) for x in range(0, width // 4 + 1, 2 * step))
        source = max(narrower, key=explained)
        lower = (replace(source, y=y, height=height - 2 * y) for y in range(0, height // 8 + 1, 2 * step))
        source = max(lower, key=explained)
    return CapturePath(source, screen)


def _bordered(dumps: Sequence[Picture], within: Box) -> Box:
    """What has not the colour of that box's corner, in more of the dumps than a passing fault is."""
    parts = [dump[within.slices] for dump in dumps]
    lit = np.sum([differs(part, np.full_like(part, part[0, 0]), MOST_LIMIT) for part in parts], axis=0)
    return bounds(opened(2 * lit > lit.max(initial=0), 1)).moved(within.corner)


def _with_edges(path: CapturePath, dump: Picture, meant: Picture, seen: Mask) -> CapturePath:
    """A capture card puts the picture a few pixels from where it should be."""
    seen = seen & region(seen.shape, [path.window])

    def error(source: Box) -> float:
        own = replace(path, source=source)
        return _error(own, [(own.on_screen(dump, seen.shape), meant)], seen)

    errors = {path.source: error(path.source)}
    for _ in range(MOST_STEPS):
        best = min(errors, key=errors.__getitem__)
        for x, y, wider, higher in (way * step for way in _EDGES for step in (1, -1)):
            box = Box(best.x + int(x), best.y + int(y), best.width + int(wider), best.height + int(higher))
            if (box := box.clipped(dump.shape)) not in errors:
                errors[box] = error(box)
        if min(errors.values()) == errors[best]:
            break
    best = min(errors, key=errors.__getitem__)
    if errors[best] >= CLEARLY * errors[path.source]:
        return path
    # Moving an edge also blurs, which may be all that it gains.
    moved = replace(path, source=best)
    before, after = (
        _error(_with_blurs(own, pairs := [(own.on_screen(dump, seen.shape), meant)], seen), pairs, seen)
        for own in (path, moved)
    )
    return moved if after < CLEARLY * before else path


_EDGES = np.array([(1, 0, -1, 0), (0, 0, 1, 0), (1, 0, 0, 0), (0, 1, 0, -1), (0, 0, 0, 1), (0, 1, 0, 0)])


def _with_blurs(path: CapturePath, pairs: Sequence[Pair], seen: Mask) -> CapturePath:
    def error(own: CapturePath) -> float:
        return _error(own, pairs, seen)

    for _ in range(2):
        path = min((replace(path, colour_blur=own) for own in COLOUR_BLURS), key=error)
        path = min((replace(path, blur=own) for own in BLURS), key=error)
        path = min((replace(path, early=own) for own in EARLY), key=error)
    return path


def _with_levels(path: CapturePath, pairs: Sequence[Pair], seen: Mask) -> CapturePath:
    """As when the range or the matrix of a video is taken for another."""
    inside = ~grown(~seen, PATCH)[::PATCH, ::PATCH]
    found, meant = (
        np.concatenate([cv2.blur(own, (PATCH, PATCH))[::PATCH, ::PATCH][inside] for own in side]).astype(
            float
        )
        for side in ([bgr(own) for own, _ in pairs], [path.passed(own) for _, own in pairs])
    )
    terms, change = np.column_stack([meant, np.full(len(meant), 128.0)]), np.zeros((4, 3))
    for far in (MOST_LEVELS, MOST_LEVELS / 2, MOST_LEVELS / 4):
        near = np.abs(found - meant - terms @ change).max(axis=1, initial=0) <= far
        own = terms[near]
        change = np.linalg.solve(own.T @ own + 128**2 * np.eye(4), own.T @ (found - meant)[near])
    levelled = replace(path, levels=(change.T + np.eye(3, 4)) * [1, 1, 1, 128])
    is_slight = np.abs(terms @ change).max(initial=0) <= MOST_LEVELS
    return (
        levelled
        if is_slight and _error(levelled, pairs, seen) < CLEARLY * _error(path, pairs, seen)
        else path
    )


def _error(path: CapturePath, pairs: Sequence[Pair], seen: Mask) -> float:
    return sum(_gap(bgr(found), path.passed(meant), seen) for found, meant in pairs)


def _gap(found: Bytes, meant: Bytes, seen: Mask) -> float:
    """The mean of a pixel. What is quite another thing counts no more than what is somewhat off."""
    capped = cv2.threshold(cv2.absdiff(found, meant), 2 * MOST_LEVELS, 0, cv2.THRESH_TRUNC)[1]
    return sum(cv2.mean(capped, seen.view(np.uint8)))


def _explained(pair: Pair, seen: Mask) -> float:
    """The share of what a dump shows. A blank one fits any path, and so explains nothing."""
    found, meant = (np.asarray(cv2.blur(bgr(own), (ROUGHLY, ROUGHLY)), np.uint8) for own in pair)
    blank = _gap(found, np.full_like(meant, np.median(meant[::8, ::8], axis=(0, 1))), seen)
    return (blank - _gap(found, meant, seen)) / (blank + 1)


def _noise(path: CapturePath, pair: Pair, seen: Mask) -> list[float]:
    return [float(np.quantile(np.append(own[seen], 0), USUAL)) for own in path.gaps(*pair, seen)]
