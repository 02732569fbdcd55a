"""What a folder holds, without the litter of operating systems, emulators and refbank itself."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from refbank import limits
from refbank.errors import RefbankError
from refbank.names import natural_key
from refbank.textfiles import printable

# Of one frame in several formats, the first is read. Lossy files are listed, to be refused by name.
LOSSLESS_TYPES = ("png", "bmp", "webp", "tif", "tiff", "ppm", "pgm", "pbm", "pnm", "tga", "qoi", "gif")
LOSSY_TYPES = ("jpg", "jpeg", "jfif", "avif", "heic")
ASSETS_FOLDER = "vision-assets"
_PICTURE_TYPES = frozenset(LOSSLESS_TYPES + LOSSY_TYPES)
_LITTER = frozenset(
    [
        "__macosx",
        "thumbs.db",
        "desktop.ini",
        "@eadir",
        "$recycle.bin",
        "system volume information",
        "lost+found",
    ]
)
_EMULATOR_DEBRIS = "cpu_to_vram_copy"


class TooDeep(RefbankError):
    """Folders are nested beyond the limit."""


@dataclass(frozen=True)
class Listing:
    path: Path
    pictures: tuple[str, ...]  # file names, in no order
    files: dict[str, str]  # the other files: lower-case name to real name
    folders: tuple[Path, ...]  # in natural order, links last
    has_report: bool  # refbank has written here

    def file(self, name: str) -> Path | None:
        return self.path / self.files[name] if name in self.files else None

    def folder(self, name: str) -> Path | None:
        return next((path for path in self.folders if path.name.lower() == name), None)


def scan(folder: Path) -> Listing:
    pictures, files, folders, has_report = [], {}, [], False
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name.lower()
                if name[0] == "." or name in _LITTER:
                    continue
                if name == ASSETS_FOLDER:
                    has_report = True
                elif _is_folder(entry):
                    if not (entry.is_symlink() and folder.resolve().is_relative_to(Path(entry).resolve())):
                        folders.append((entry.is_symlink(), natural_key(entry.name), Path(entry)))
                elif "." in name and name.rpartition(".")[2] in _PICTURE_TYPES:
                    if not name.startswith(_EMULATOR_DEBRIS):
                        pictures.append(entry.name)
                elif name.startswith("vision-") or name == "index.html":
                    has_report = True
                else:
                    files[name] = entry.name
    except FileNotFoundError as error:
        raise RefbankError(f"There is no folder {shown(folder)}.") from error
    except NotADirectoryError as error:
        raise RefbankError(f"{shown(folder)} is a file. Name the folder that holds the frames.") from error
    except OSError as error:
        raise RefbankError(f"Cannot read the folder {shown(folder)}: {error.strerror}.") from error
    return Listing(folder, tuple(pictures), files, tuple(row[2] for row in sorted(folders)), has_report)


class Walk:
    """One search through a tree. It enters each folder once, however many links lead there."""

    def __init__(self, root: Path) -> None:
        self._root, self._seen = root, {_identity(root)}

    def enters(self, folder: Path) -> bool:
        if len(folder.parts) - len(self._root.parts) > limits.MAX_FOLDER_DEPTH:
            raise TooDeep(
                f"{shown(folder)} is more than {limits.MAX_FOLDER_DEPTH} folders deep. "
                "Name a folder nearer to the frames."
            )
        identity = _identity(folder)
        new = identity not in self._seen
        self._seen.add(identity)
        return new

    def below(self, listing: Listing, skip: frozenset[str] = frozenset()) -> Iterator[Listing]:
        """The listing and all beneath it, but for folders with the lower-case names in `skip`."""
        yield listing
        for folder in listing.folders:
            if folder.name.lower() not in skip and self.enters(folder):
                yield from self.below(scan(folder), skip)


def shown(path: Path) -> str:
    return printable(str(path))


def _identity(folder: Path) -> str:
    # Not the inode: some network and FAT drives give every folder the same one.
    return os.path.realpath(folder)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False
