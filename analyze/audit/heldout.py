"""Measuring retrieval with frames that the searched index lacks."""

import itertools
import random
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analyze.audit.figures import Answer, Figures, figures_of
from analyze.audit.twins import Twins
from analyze.judge.align.candidates import Scorers
from analyze.judge.footage import footage_of
from analyze.judge.options import Options
from refbank.bank.reader import Bank
from refbank.imaging.pictures import read_picture
from refbank.imaging.pixels import Mask, Picture, Sprite
from refbank.inputs.framefiles import FrameFile
from refbank.inputs.references import Capture
from refbank.models.embedders.base import Vectors
from refbank.parts.library import known_of
from refbank.runtime.names import family_of
from refbank.runtime.progress import Reporter, in_threads

OVERSCAN = 1 / 30  # of the height, at top and bottom: 480 rows become the console's 448
CONSOLE_BLACK = 0x090000
QUERY_BATCH = 12  # pictures in memory at a time, for each job
MOST_CONFUSIONS = 10


@dataclass(frozen=True)
class Confusion:
    scene: str
    taken_for: str | None  # None where the query had no foreground left
    queries: int


@dataclass(frozen=True)
class Retrieval:
    seed: int
    queries: int
    shared_queries: int  # whose picture several scenes hold; any of those counts as right
    scenes_not_queried: tuple[str, ...]
    scene: Figures | None
    scene_unshared: Figures | None  # the same, without the shared queries
    family: Figures | None
    confusions: tuple[Confusion, ...]


@dataclass(frozen=True, eq=False)
class _Query:
    pose: int
    held_out: NDArray[np.intp]  # poses
    holders: frozenset[int]  # scenes


def measure_retrieval(
    bank: Bank,
    twins: Twins,
    captures: dict[int, Capture],
    most: int,
    seed: int,
    jobs: int,
    reporter: Reporter,
) -> Retrieval | None:
    """`captures` are those whose files can be trusted."""
    if not (queries := _choose(bank, twins, captures, most, seed)):
        return None
    vectors = _embedded(bank, captures, [query.pose for query in queries], jobs, reporter)
    families = np.unique([family_of(scene) for scene in twins.scenes], return_inverse=True)[1]
    scenes, kin = [], []
    confusions: Counter[tuple[str, str | None]] = Counter()
    for query in queries:
        distances = _scene_distances(twins, query, vectors.get(query.pose))
        right = np.isin(np.arange(len(distances)), list(query.holders))
        scenes.append(_answer(distances, right))
        nearest = np.array([distances[families == family].min() for family in range(families.max() + 1)])
        kin.append(_answer(nearest, np.isin(np.arange(len(nearest)), families[right])))
        if scenes[-1].rank != 1:
            other = twins.scenes[np.where(right, np.inf, distances).argmin()] if scenes[-1].rank else None
            confusions[bank.capture_of(query.pose).scene, other] += 1
    asked = {bank.capture_of(query.pose).scene for query in queries}
    return Retrieval(
        seed=seed,
        queries=len(queries),
        shared_queries=sum(answer.right > 1 for answer in scenes),
        scenes_not_queried=tuple(scene for scene in twins.scenes if scene not in asked),
        scene=figures_of(scenes),
        scene_unshared=figures_of([answer for answer in scenes if answer.right == 1]),
        family=figures_of(kin),
        confusions=tuple(Confusion(*pair, times) for pair, times in confusions.most_common(MOST_CONFUSIONS)),
    )


def as_captured(picture: Picture) -> Picture:
    """Cropped and cut to 15-bit colour, as a console shows it."""
    rows = round(picture.shape[0] * OVERSCAN)
    seen = picture[rows : picture.shape[0] - rows] & np.uint32(0xF8F8F8)
    seen |= seen >> 5 & np.uint32(0x070707)
    seen[seen == 0] = CONSOLE_BLACK
    return seen


def _choose(bank: Bank, twins: Twins, captures: dict[int, Capture], most: int, seed: int) -> list[_Query]:
    """From each scene in turn, so that a long one weighs no more than a short one."""
    rng, usable = random.Random(seed), np.isin(bank.poses["take"], list(captures))
    pools = [[pose for pose in twins.poses_of(scene) if usable[pose]] for scene in range(len(twins.scenes))]
    for pool in pools:
        rng.shuffle(pool)
    rng.shuffle(pools)
    order = (pose for turn in itertools.zip_longest(*pools) for pose in turn if pose is not None)
    return list(itertools.islice(filter(None, (_hold_out(bank, twins, pose) for pose in order)), most))


def _hold_out(bank: Bank, twins: Twins, pose: int) -> _Query | None:
    """None if the scene has no other picture, so that no embedder could find it."""
    own = twins.scene_of == twins.scene_of[pose]
    held_out = own & (bank.poses["indexed_as"] == bank.poses["indexed_as"][pose])
    held_out[list(twins.of(pose, ~held_out))] = True
    if not (own & twins.telling & ~held_out).any():
        return None
    return _Query(pose, np.flatnonzero(held_out), frozenset(twins.scene_of[held_out].tolist()))


def _embedded(
    bank: Bank, captures: dict[int, Capture], poses: list[int], jobs: int, reporter: Reporter
) -> dict[int, Vectors]:
    """Each pose's first frame, from its file, by the way that a dump takes through the judge."""
    by_capture = defaultdict(list)
    for pose in sorted(poses):
        by_capture[int(bank.poses["take"][pose])].append(pose)
    batches = [
        (capture, own[start : start + QUERY_BATCH])
        for capture, own in by_capture.items()
        for start in range(0, len(own), QUERY_BATCH)
    ]

    def embed(batch: tuple[int, list[int]]) -> dict[int, Vectors]:
        capture, own = batch
        files = [captures[capture].frames[int(bank.poses["frame"][pose])] for pose in own]
        seen = {
            p: sprite for p, sprite in zip(own, _foregrounds(bank, capture, files), strict=True) if sprite
        }
        return dict(zip(seen, bank.embedder.embed(list(seen.values())), strict=True))

    threads = jobs if bank.embedder.name == "builtin" else 1  # a model has threads of its own
    parts = in_threads(embed, batches, threads, reporter, "Querying")
    return {pose: vector for part in parts for pose, vector in part.items()}


def _foregrounds(bank: Bank, capture: int, files: list[FrameFile]) -> list[Sprite | None]:
    footage = footage_of(files, [as_captured(read_picture(file.path)) for file in files], bank.profile)
    scorers = Scorers(footage, bank, known_of(bank), Options())
    retriever = scorers.retriever(scorers.of(capture))
    return [retriever.query(shot) for shot in footage.shots]


def _scene_distances(twins: Twins, query: _Query, vector: Vectors | None) -> NDArray[np.float64]:
    """For each scene, the distance to its nearest pose that is not held out."""
    nearest = np.full(len(twins.scenes), np.inf)
    if vector is not None:
        searched = twins.embedded.copy()
        searched[query.held_out] = False
        np.minimum.at(nearest, twins.scene_of[searched], (1 - twins.vectors @ vector)[searched].round(6))
    return nearest


def _answer(distances: NDArray[np.float64], right: Mask) -> Answer:
    """A tie with a wrong candidate counts against the query."""
    best = distances[right].min()
    rank = 1 + int((distances[~right] <= best).sum()) if np.isfinite(best) else None
    return Answer(rank, int(right.sum()), len(distances))
