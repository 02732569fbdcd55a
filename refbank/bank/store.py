"""Writing a bank so that a kill, a full disk or a second build leaves the previous one whole.

Files are named after their content and never changed. Replacing index.json switches banks.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from refbank.bank.records import FORMAT, FORMAT_VERSION, BankIndex
from refbank.files.textfiles import PARTIAL_SUFFIX, write_whole
from refbank.runtime.errors import BankError
from refbank.runtime.progress import Reporter, in_threads

INDEX = "index.json"
SETTINGS = "refbank-settings.json"
LOCK = ".lock"
_STORED_NAME = re.compile(r"[a-z]+/(?:([0-9a-f]{20})-)?([0-9a-f]{20})\.[a-z]+")
_PARTIAL_NAME = re.compile(rf"\..+\.\d+-\d+{re.escape(PARTIAL_SUFFIX)}")
_KINDS = (
    "documents",
    "embeddings",
    "frames",
    "hnsw",
    "layers",
    "poses",
    "probes",
    "scenery",
    "screens",
    "sprites",
    "stages",
    "work",
)


def key_of(*parts: object) -> str:
    """A short hash of bytes, and of other values by their repr."""
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()[:20]


def file_sha256(path: Path) -> str:
    with path.open("rb") as source:
        return hashlib.file_digest(source, "sha256").hexdigest()


def _checksum(document: dict[str, object]) -> str:
    return hashlib.sha256(json.dumps({**document, "checksum": ""}, sort_keys=True).encode()).hexdigest()


def damaged(path: Path, how: str) -> BankError:
    return BankError(f"The bank is damaged: {path} {how}. Run `refbank build` to mend it.")


def read_index(folder: Path) -> BankIndex:
    path = folder / INDEX
    try:
        document = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise BankError(f"There is no bank in {folder}. Run `refbank build`, or pass --bank.") from None
    except OSError as error:
        raise BankError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError):
        raise damaged(path, "is not valid JSON") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BankError(f"{path} is not a refbank index. Pass the bank's own folder to --bank.")
    if (version := document.get("format_version")) != FORMAT_VERSION:
        raise BankError(
            f"{path} has format version {version}; this refbank reads version {FORMAT_VERSION}. "
            "Upgrade refbank, or run `refbank build` to make the bank anew."
        )
    if document.get("checksum") != _checksum(document):
        raise damaged(path, "does not match its checksum")
    try:
        return BankIndex.model_validate(document)
    except ValidationError:
        raise BankError(
            f"{path} was written by another version of refbank. Run `refbank build` to make the bank anew."
        ) from None


def verify_files(folder: Path, index: BankIndex, threads: int = 1) -> None:
    def verify(name: str) -> None:
        try:
            actual = file_sha256(folder / name)
        except OSError as error:
            raise damaged(folder / name, f"cannot be read ({error.strerror})") from error
        if actual != index.files[name]:
            raise damaged(folder / name, "does not match its checksum")

    in_threads(verify, list(index.files), threads, Reporter(), "Verifying")


def _stored_names(folder: Path) -> Iterator[str]:
    """Only files that a Store wrote: the folder may hold others."""
    for kind in _KINDS:
        with suppress(FileNotFoundError, NotADirectoryError):
            for entry in list(os.scandir(folder / kind)):
                name = f"{kind}/{entry.name}"
                if _STORED_NAME.fullmatch(name) or _PARTIAL_NAME.fullmatch(entry.name):
                    yield name


def was_built(folder: Path) -> bool:
    """Whether a build got as far as its last step here, whatever has become of the index."""
    return any(name.startswith("documents/") for name in _stored_names(folder))


class Store:
    """A bank's folder, for the one writer that holds its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sha256: dict[str, str] = {}
        self.refresh()
        self.previous: BankIndex | None = None
        with suppress(BankError):
            self.previous = read_index(folder)

    def refresh(self) -> None:
        """Lets `find` see what has been stored since, also by the writer's workers."""
        self._by_key = {
            (name.split("/")[0], parts[1]): name
            for name in _stored_names(self.folder)
            if (parts := _STORED_NAME.fullmatch(name)) and parts[1]
        }

    def put(self, kind: str, suffix: str, data: bytes, key: str = "") -> str:
        """Store the data and return its name. With a key, a later build can find it again."""
        sha256 = hashlib.sha256(data).hexdigest()
        name = f"{kind}/{key + '-' if key else ''}{sha256[:20]}{suffix}"
        if not self._is_whole(name):
            (self.folder / kind).mkdir(exist_ok=True)
            write_whole(self.folder / name, data, durable=False)  # a checksum tells what a power cut left
        self._sha256[name] = sha256
        return name

    def find(self, kind: str, key: str) -> str | None:
        name = self._by_key.get((kind, key))
        return name if name and self._is_whole(name) else None

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def first_damaged(self, index: BankIndex) -> str | None:
        return next((name for name in index.named_files() if not self._is_whole(name)), None)

    def publish(self, index: BankIndex) -> BankIndex:
        """Switch to this index at one stroke."""
        if name := self.first_damaged(index):
            raise damaged(self.folder / name, "does not match its checksum")
        files = {name: self._sha256[name] for name in index.named_files()}
        document = index.model_copy(update={"files": files}).model_dump(mode="json")
        document["checksum"] = _checksum(document)
        # Copies for people and scripts; refbank reads the originals. The index comes last, so that a build
        # that fails has not switched.
        for title, name in index.documents.items():
            write_whole(self.folder / title, self.read(name), durable=False)
        write_whole(self.folder / INDEX, json.dumps(document, indent=1).encode())
        return BankIndex.model_validate(document)

    def sweep(self, keep_work: bool = False) -> None:
        """Delete what neither this bank nor the previous one needs: an analysis may still be reading that."""
        needed = {*self._sha256, *(self.previous.files if self.previous else ())}
        for name in _stored_names(self.folder):
            if name.endswith(PARTIAL_SUFFIX) or not (
                name in needed or (keep_work and name.startswith("work/"))
            ):
                (self.folder / name).unlink(missing_ok=True)
        for leftover in self.folder.glob(f".*{PARTIAL_SUFFIX}"):
            if _PARTIAL_NAME.fullmatch(leftover.name):
                leftover.unlink(missing_ok=True)

    def _is_whole(self, name: str) -> bool:
        if name not in self._sha256:
            with suppress(FileNotFoundError):
                if (sha256 := file_sha256(self.folder / name))[:20] in name:
                    self._sha256[name] = sha256
        return name in self._sha256


@contextmanager
def locked(folder: Path, say: Callable[[str], None]) -> Iterator[bool]:
    """For whoever changes the bank or its references, from the first reading to the last writing.

    It can be nested. Yields whether it had to wait for another holder.
    """
    from filelock import FileLock, Timeout

    with _explained(folder):
        _claim(folder)
        lock, waited = FileLock(folder.resolve() / LOCK, is_singleton=True), False
        try:
            lock.acquire(timeout=0)
        except Timeout:
            say(f"Waiting for another refbank that is writing {folder}.")
            lock.acquire()
            waited = True
    try:
        yield waited
    finally:
        lock.release()


@contextmanager
def writing(folder: Path, say: Callable[[str], None]) -> Iterator[Store]:
    with locked(folder, say), _explained(folder):
        yield Store(folder)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BankError(
            f"Cannot write the bank in {folder}: {error.strerror or error}. The previous bank is unchanged. "
            "Make room, or choose another folder with --bank."
        ) from error


def _claim(folder: Path) -> None:
    """Refuse a folder whose index.json is someone else's."""
    if (folder / INDEX).exists() and not _is_ours(folder):
        raise BankError(
            f"{folder / INDEX} is not refbank's and will not be overwritten. Choose another --bank."
        )
    folder.mkdir(parents=True, exist_ok=True)


def _is_ours(folder: Path) -> bool:
    """Of any version. An index too damaged to tell is ours if our other files lie beside it."""
    return FORMAT.encode() in (folder / INDEX).read_bytes()[:100] or any(_stored_names(folder))
