"""Reading a bank. Each part is loaded when it is first needed, and only the recent ones are kept."""

import os
from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from urllib.parse import unquote_to_bytes

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from refbank.bank.layers import CaptureLayers, StageLayers, unpacked_sprite
from refbank.bank.neighbours import Neighbours
from refbank.bank.probes import Probes, probes_of
from refbank.bank.records import NO_POSE, BankIndex, CaptureRecord, FrameList, FrameRecord
from refbank.bank.store import INDEX, damaged, read_index, verify_files
from refbank.bank.upgrades import brought_up_to_date
from refbank.files.npy import unpacked_array, unpacked_arrays
from refbank.imaging.pictures import decode
from refbank.imaging.pixels import Box, Picture, Sprite
from refbank.models.embedders import reopen_embedder
from refbank.models.embedders.base import Embedder, Vectors
from refbank.runtime.errors import BankError
from refbank.runtime.memory import recent

DEFAULT_REFERENCES = Path("regtest-references")
BANK_NAME = ".refbank"
# Enough for a scene and its rivals at 640 x 480, and for the frames around one dump at 1920 x 1080.
LAYERS_MB, PLATES_MB, SPRITES_MB = 16, 12, 20
LONG_CAPTURE = 1000  # frames; the lists of 12 such are kept, and of more that are shorter


def find_bank(given: Path | None) -> Path:
    if given or os.environ.get("REFBANK_BANK"):
        return given or Path(os.environ["REFBANK_BANK"])
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / DEFAULT_REFERENCES / BANK_NAME / INDEX).exists():
            return folder / DEFAULT_REFERENCES / BANK_NAME
    raise BankError(
        f"No {DEFAULT_REFERENCES / BANK_NAME} here or in a folder above. "
        "Run `refbank build`, pass --bank, or set REFBANK_BANK."
    )


def open_bank(folder: Path, threads: int = 1) -> "Bank":
    index = read_index(folder)
    verify_files(folder, index, threads)
    return Bank(folder, index, threads)


def _weight_of(frames: tuple[FrameRecord, ...]) -> int:
    return min(len(frames), LONG_CAPTURE)


class Bank:
    """Captures and poses are known by their place in `captures` and `poses`."""

    def __init__(self, folder: Path, index: BankIndex, threads: int = 1) -> None:
        self.folder, self.index, self.threads = folder, index, threads
        self.profile, self.captures = brought_up_to_date(index.profile, index.profile_source), index.captures
        self.scenes: dict[str, list[int]] = {}  # each with its captures
        for number, capture in enumerate(index.captures):
            self.scenes.setdefault(capture.scene, []).append(number)
        self.frames = cached(LRUCache(12 * LONG_CAPTURE, _weight_of), lock=Lock())(self._frames)
        self.layers = recent(LAYERS_MB, self._layers)
        self.plate = recent(PLATES_MB, self._plate)
        self.stage = lru_cache(8)(self._stage)
        self.probes = lru_cache(12)(self._probes)
        self.vectors = lru_cache(32)(self._vectors)
        self.sprite = recent(SPRITES_MB, self._sprite)

    @property
    def references(self) -> Path:
        return self.beside(self.index.references)

    @property
    def profile_source(self) -> str:
        """A shipped profile's name, or the path of the user's own."""
        source = self.index.profile_source
        return str(self.beside(source)) if source.startswith(".") else source

    def beside(self, relative: str) -> Path:
        """The index names outside files from the bank's folder, so that they can move together."""
        return Path(os.path.normpath(self.folder.resolve() / os.fsdecode(unquote_to_bytes(relative))))

    @cached_property
    def embedder(self) -> Embedder:
        return reopen_embedder(self.index.embedder, self.threads)

    def use_one_thread(self) -> None:
        """In a forked worker, whose siblings have the other cores."""
        self.threads = 1
        vars(self).pop("embedder", None)

    @cached_property
    def poses(self) -> NDArray[np.void]:
        return unpacked_array(self._read(self.index.poses_file))

    @cached_property
    def screens(self) -> list[tuple[str, Picture]]:
        """Pictures that belong to no scene, such as the title card, each with its kind."""
        return [(s.kind, decode(self._read(s.file), self.folder / s.file)) for s in self.index.screens]

    def scenery(self) -> bytes | None:
        """The references' parts, packed. A bank of an earlier release has none."""
        return self._read(self.index.parts_file) if self.index.parts_file else None

    def accepted(self) -> list[bytes]:
        """A copy of what `refbank learn` stored with the references."""
        return [self._read(name) for name in self.index.accepted_files]

    def document(self, title: str) -> bytes | None:
        return self._read(self.index.documents[title]) if title in self.index.documents else None

    def capture_of(self, pose: int) -> CaptureRecord:
        return self.captures[int(self.poses["take"][pose])]

    def first_frame(self, pose: int) -> FrameRecord:
        return self.frames(int(self.poses["take"][pose]))[int(self.poses["frame"][pose])]

    def picture(self, pose: int) -> Picture:
        """The pose on its capture's plate."""
        return self.sprite(pose).over(self.plate(int(self.poses["take"][pose])))

    def vector(self, pose: int) -> Vectors:
        """All zeros for an empty pose."""
        row: Vectors = self.vectors(int(self.poses["take"][pose]))[pose - self.capture_of(pose).first_pose]
        return row

    def nearest(self, queries: Vectors, depth: int) -> list[list[tuple[int, float]]]:
        """For each query, poses of the whole bank with their cosine distance, nearest first."""
        labels, distances = self._neighbours.nearest(queries, depth)
        return [
            [(pose, distance) for label, distance in zip(*row, strict=True) for pose in self._alike[label]]
            for row in zip(labels.tolist(), distances.tolist(), strict=True)
        ]

    @cached_property
    def _neighbours(self) -> Neighbours:
        hnsw = self.index.hnsw
        if hnsw.file.endswith(".npz"):
            return Neighbours.unpacked(self._read(hnsw.file), hnsw.ef)
        # A bank of an earlier release has hnswlib's own file. The same vectors give the same graph.
        labels = np.array(list(self._alike), np.int64)
        vectors = np.concatenate([self.vectors(capture) for capture in range(len(self.captures))])
        return Neighbours.build(vectors[labels], labels, hnsw.ef)

    @cached_property
    def _alike(self) -> dict[int, list[int]]:
        poses = defaultdict(list)
        for pose, label in enumerate(self.poses["indexed_as"].tolist()):
            if label != NO_POSE:
                poses[label].append(pose)
        return poses

    def _frames(self, capture: int) -> tuple[FrameRecord, ...]:
        return FrameList.model_validate_json(self._read(self.captures[capture].frames_file)).frames

    def _layers(self, capture: int) -> CaptureLayers:
        return CaptureLayers.unpacked(self._read(self.captures[capture].arrays_file))

    def _plate(self, capture: int) -> Picture:
        return unpacked_arrays(self._read(self.captures[capture].arrays_file), ["plate"])["plate"]

    def _probes(self, capture: int) -> Probes:
        if (record := self.captures[capture]).probes_file:
            return Probes.unpacked(self._read(record.probes_file))
        poses = range(record.first_pose, record.first_pose + record.pose_count)
        return probes_of(self.sprite, poses, (record.height, record.width))

    def _stage(self, stage: int) -> StageLayers:
        return StageLayers.unpacked(self._read(self.index.stages[stage]))

    def _vectors(self, capture: int) -> Vectors:
        return unpacked_array(self._read(self.captures[capture].embeddings_file)).astype(np.float32)

    def _sprite(self, pose: int) -> Sprite:
        """The pose where its capture shows it."""
        _, _, x, y, width, height, _, start, length, _ = self.poses[pose].tolist()
        data = self._read(self.capture_of(pose).sprites_file, start, length)
        return unpacked_sprite(data, Box(x, y, width, height))

    def _read(self, name: str, start: int = 0, length: int = -1) -> bytes:
        try:
            with (self.folder / name).open("rb") as source:
                source.seek(start)
                return source.read(length)
        except OSError as error:
            raise damaged(self.folder / name, f"cannot be read ({error.strerror})") from error
