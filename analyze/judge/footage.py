"""Reading a run's dumps. Dumps with the same bytes are one shot, decoded and judged once."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from types import MappingProxyType

from cachetools import LRUCache

from analyze.judge.picture_cache import PictureCache
from refbank.bank.records import DIGEST_LENGTH
from refbank.files.containers import stored_as
from refbank.imaging.pictures import decode, loss_of
from refbank.imaging.pixels import Picture
from refbank.inputs.framefiles import FrameFile
from refbank.inputs.held import HeldFrame, bytes_of
from refbank.profile.metrics import Metrics, measure
from refbank.profile.model import Profile
from refbank.profile.regions import is_black_screen
from refbank.runtime.errors import RefbankError, UnreadablePicture
from refbank.runtime.progress import Reporter, in_threads

RECURRING_SHOTS, RECURRING_BYTES = 2000, 16 * 2**20  # remembered from run to run, and kept

Measured = tuple[tuple[int, ...], Metrics]  # a picture's shape, and its triage


@dataclass(frozen=True, eq=False)
class Shot:
    key: str  # of its content
    load: Callable[[], Picture]
    shape: tuple[int, ...]
    metrics: Metrics
    black: bool


@dataclass(frozen=True)
class Dump:
    file: FrameFile
    shot: Shot | None
    error: str | None = None
    sha256: str = ""  # of its bytes, if they could be read


@dataclass(frozen=True)
class Frame:
    """A dump that could be read."""

    index: int  # among all dumps
    number: int
    shot: Shot


@dataclass(frozen=True, eq=False)
class Footage:
    dumps: list[Dump]
    shots: list[Shot]  # in order of first appearance
    cache: PictureCache
    loss: str = ""  # what the dumps are, if their format has lost the exact pixels

    @cached_property
    def frames(self) -> list[Frame]:
        return [Frame(n, dump.file.number, dump.shot) for n, dump in enumerate(self.dumps) if dump.shot]

    def picture(self, shot: Shot) -> Picture:
        return self.cache.get(shot.key, shot.load)


class _Recurring:
    """Every run of a batch has the same boot screens. A picture that comes a second time is kept."""

    def __init__(self) -> None:
        self._seen: LRUCache[str, None] = LRUCache(RECURRING_SHOTS)
        self._kept: LRUCache[str, tuple[Picture, Metrics, Profile]] = LRUCache(
            RECURRING_BYTES, lambda kept: min(kept[0].nbytes, RECURRING_BYTES)
        )
        self._lock = Lock()

    def get(self, key: str, profile: Profile, make: Callable[[], Picture]) -> tuple[Picture, Metrics]:
        with self._lock:
            kept, recurs = self._kept.get(key), key in self._seen
            self._seen[key] = None
        if not kept or kept[2] is not profile:
            kept = (picture := make()), measure(picture, profile), profile
            if recurs:
                with self._lock:
                    self._kept[key] = kept
        return kept[:2]


_recurring = _Recurring()


def read_footage(
    files: Sequence[FrameFile],
    profile: Profile,
    jobs: int,
    reporter: Reporter,
    measured: Mapping[str, Measured] = MappingProxyType({}),
) -> Footage:
    """`measured` are files that are known to be lit, by their digests. They are decoded only when wanted."""
    cache = PictureCache()
    shots: dict[str, Shot] = {}
    # One JPEG among exact dumps is a gap in the proof, and no reason to trust the others less.
    middle = files[len(files) // 2]
    loss = "" if isinstance(middle, HeldFrame) else loss_of(middle.path)

    def read(file: FrameFile) -> Dump:
        sha256 = ""
        try:
            data = bytes_of(file)
            sha256 = hashlib.sha256(data).hexdigest()
            if (key := sha256[:DIGEST_LENGTH]) in measured:
                shots.setdefault(key, Shot(key, lambda: _read_again(file, key), *measured[key], black=False))
            elif key not in shots:
                picture, metrics = _recurring.get(
                    key + loss, profile, lambda: decode(data, file.path, bool(loss))
                )
                cache.get(key, lambda: picture)
                shots.setdefault(key, _shot(key, picture, lambda: _read_again(file, key), metrics))
        except UnreadablePicture as error:
            return Dump(file, None, str(error).replace(str(file.path), file.path.name), sha256)
        return Dump(file, shots[key], None, sha256)

    dumps = in_threads(read, files, 1 if is_video(files) else jobs, reporter, "Reading")
    return Footage(dumps, list(dict.fromkeys(dump.shot for dump in dumps if dump.shot)), cache, loss)


def is_video(files: Sequence[FrameFile]) -> bool:
    """Its frames must be decoded in order, and are no files."""
    return bool(files) and stored_as(files[0].path) != files[0].path


def footage_of(files: Sequence[FrameFile], pictures: Sequence[Picture], profile: Profile) -> Footage:
    """For pictures that are already in memory."""
    shots = [
        _shot(_key_of(picture), picture, picture.copy, measure(picture, profile)) for picture in pictures
    ]
    return Footage([Dump(file, shot) for file, shot in zip(files, shots, strict=True)], shots, PictureCache())


def _shot(key: str, picture: Picture, load: Callable[[], Picture], metrics: Metrics) -> Shot:
    return Shot(key, load, picture.shape, metrics, is_black_screen(picture))


def _key_of(picture: Picture) -> str:
    return f"{picture.shape}{hashlib.sha256(picture.tobytes()).hexdigest()[:DIGEST_LENGTH]}"


def _read_again(file: FrameFile, key: str) -> Picture:
    data = bytes_of(file)
    if not hashlib.sha256(data).hexdigest().startswith(key):
        raise RefbankError(f"{file.path} changed during the analysis. Let the capture finish first.")
    return decode(data, file.path, may_be_lossy=True)
