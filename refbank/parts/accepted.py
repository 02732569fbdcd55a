"""What `refbank learn` stores with the references: each time a folder, with parts.json and PNGs.

A PNG file's alpha says what is known of each pixel, by the values in refbank.parts.part.
"""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from refbank.bank.reader import Bank
from refbank.files.folders import shown
from refbank.files.textfiles import validated
from refbank.imaging.pictures import read_bytes
from refbank.imaging.pixels import from_rgb, to_rgb
from refbank.inputs.lessons import PARTS_RECORD, accepted_files
from refbank.parts.known import ColourTable, Fact, Interlude, Pace, Pose
from refbank.parts.part import CLEAR, EITHER, OWN, UNSEEN, UNTOLD, Kind, Part
from refbank.profile.model import Colour, Coordinate
from refbank.runtime.errors import RefbankError

FORMAT_VERSION = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class _Entry(_Record):
    kind: Kind | Literal["colours", "pace", "interlude"]
    file: str = ""  # a part's picture
    name: str = ""  # of the profile's prop
    x: Coordinate = 0
    y: Coordinate = 0
    scene: str | None = None  # of a pose or a pace; for a part of a stage, any scene that plays on it
    cycle: int = 0  # the same for phases that follow each other
    variant: str = ""  # of a pose's scene
    start: float = 0  # when a pose shows, in the reference's time
    end: float = 0
    is_outline: bool = False  # it is the pose that shows then, with more of it known
    pairs: tuple[tuple[Colour, Colour], ...] = ()  # each colour of the references, and how it arrives
    rate: float = Field(default=1, gt=0)  # of a steady pace
    points: tuple[tuple[int, float], ...] = ()  # of any other: a count of frames, and the reference's time
    keys: tuple[str, ...] = ()  # digests of pictures outside the scenes


class _Accepted(_Record):
    format_version: int = Field(ge=1, le=FORMAT_VERSION)
    things: tuple[str, ...] = ()  # for people: what was accepted, from which runs
    parts: tuple[_Entry, ...]


def files_of(facts: Sequence[Fact], things: Sequence[str], bank: Bank) -> dict[str, bytes]:
    """The files of one folder, by name."""
    files, entries = {}, []
    for n, fact in enumerate(facts):
        entry = _entry(fact, bank)
        if part := fact.part if isinstance(fact, Pose) else fact if isinstance(fact, Part) else None:
            entry = {"kind": part.kind, "file": f"{part.kind}-{n}.png", "name": part.name, **entry}
            entry |= {"x": part.x, "y": part.y}
            files[str(entry["file"])] = png_of(part)
        entries.append(json.dumps(entry))
    head = json.dumps({"format_version": FORMAT_VERSION, "things": things}, indent=1)[:-2]
    lines = ",\n  ".join(entries)
    return files | {PARTS_RECORD: f'{head},\n "parts": [\n  {lines}\n ]\n}}\n'.encode()}


def png_of(part: Part) -> bytes:
    part = (
        part
        if part.cover.size
        else replace(part, pixels=np.zeros((1, 1), np.uint32), cover=np.ones((1, 1), np.uint8))
    )
    Image.fromarray(np.dstack([to_rgb(part.pixels), part.cover])).save(
        buffer := io.BytesIO(), "PNG", compress_level=3
    )
    return buffer.getvalue()


def part_from(png: bytes, kind: Kind, name: str = "", x: int = 0, y: int = 0) -> Part:
    rgba = np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA"))
    cover = rgba[..., 3].copy()
    if not np.isin(cover, (UNSEEN, CLEAR, UNTOLD, EITHER, OWN)).all():
        raise ValueError("its alpha values have been edited")
    return Part(kind, name, x, y, from_rgb(np.ascontiguousarray(rgba[..., :3])) * (cover > CLEAR), cover)


def packed_folder(folder: Path, bank: Bank) -> bytes:
    """As the bank keeps it, once it is seen to be whole."""
    files = {path.name: read_bytes(path) for path in accepted_files(folder)}
    with _explained(folder):
        for fact in _facts(files, bank, folder):
            if isinstance(fact, Pose):
                fact.part  # noqa: B018  (decodes it, which the judge does only when its scene plays)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def unpacked_folder(data: bytes, bank: Bank) -> list[Fact]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive, _explained(bank.folder):
        return _facts({name: archive.read(name) for name in archive.namelist()}, bank, bank.folder)


def _entry(fact: Fact, bank: Bank) -> dict[str, object]:
    match fact:
        case Part(stage=None):
            return {}
        case Part():
            scene = next(own.scene for own in bank.captures if own.stage == fact.stage)
            return {"scene": scene, "cycle": fact.cycle} if fact.cycle else {"scene": scene}
        case Pose():
            return {key: value for key, value in vars(fact).items() if key not in ("source", "part")}
        case ColourTable():
            return {
                "kind": "colours",
                "pairs": [[f"#{colour:06x}" for colour in pair] for pair in fact.pairs],
            }
        case Pace():
            return {"kind": "pace", **vars(fact)}
        case Interlude():
            return {"kind": "interlude", "keys": fact.keys}


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, OSError, ValueError, Image.DecompressionBombError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise RefbankError(
            f"The accepted parts in {shown(folder)} are damaged: {cause}. "
            "Restore the folder, or delete it and learn its runs again."
        ) from error


def _facts(files: Mapping[str, bytes], bank: Bank, folder: Path) -> list[Fact]:
    record = validated(_Accepted, json.loads(files[PARTS_RECORD]), folder / PARTS_RECORD)
    return [_fact(entry, files, bank) for entry in record.parts]


def _fact(entry: _Entry, files: Mapping[str, bytes], bank: Bank) -> Fact:
    match entry.kind:
        case "colours":
            return ColourTable(entry.pairs)
        case "pace":
            return Pace(entry.rate, entry.scene, entry.points)
        case "interlude":
            return Interlude(entry.keys)
    decode = partial(part_from, files[entry.file], entry.kind, entry.name, entry.x, entry.y)
    if entry.kind == "pose":
        return Pose(decode, entry.scene or "", entry.variant, entry.start, entry.end, entry.is_outline)
    stages = [own.stage for own in bank.captures if own.scene == entry.scene and own.stage is not None]
    stage = (stages or [0])[0] if entry.scene else None  # the first stage is the main one
    return replace(decode(), stage=stage, cycle=entry.cycle)
