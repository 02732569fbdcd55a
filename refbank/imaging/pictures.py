"""Picture files to pixels and back. The same pixels give the same Picture, whatever the file's format."""

import io
import itertools
import stat
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from refbank.files import containers
from refbank.files.errors import LFS_POINTER
from refbank.files.textfiles import printable
from refbank.imaging.pixels import Picture, channels, from_channels
from refbank.runtime import limits
from refbank.runtime.errors import UnreadablePicture

if TYPE_CHECKING:
    from PIL.Image import Image

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_PNG_INDEXED = 3
_PNG_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), _PNG_INDEXED: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
_BMP_HEADER = struct.Struct("<10xIIii2xHI")
# TGA has no signature, so it is tried last.
_OTHER_FORMATS = ("BMP", "GIF", "PPM", "TIFF", "WEBP", "QOI", "TGA")
_READ_LOSSY = ("JPEG", "lossy WebP")
_CUT_OFF = "the file is cut off. Capture it again"
_DAMAGED = "the picture data is damaged or cut off. Capture it again"
_ANIMATED = "the file holds several frames. Save each as its own PNG"


class _Refused(Exception):
    """Why a file can't be used, before its name is added."""


def read_bytes(path: Path) -> bytes:
    try:
        try:
            status = path.stat()
        except OSError:
            if containers.on_disk(path):
                return containers.read(path, limits.MAX_FILE_BYTES)
            raise
        if not stat.S_ISREG(status.st_mode):
            raise _unreadable(path, "it is not a regular file")
        if status.st_size > limits.MAX_FILE_BYTES:
            raise _unreadable(path, f"the file is over the limit of {limits.MAX_FILE_BYTES >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(path, f"cannot read it: {error.strerror}") from error


def decode(data: bytes, path: Path, may_be_lossy: bool = False) -> Picture:
    """`path` only names the file in errors."""
    try:
        if may_be_lossy and _lossy_format(data) in _READ_LOSSY:
            return _decode_with_pillow(data, ("JPEG", "WEBP"))
        return _decode_png(data) if data.startswith(_PNG) else _decode_other(data)
    except _Refused as refusal:
        raise _unreadable(path, str(refusal)) from refusal


def loss_of(path: Path) -> str:
    """What a dump is that does not hold the exact pixels but can be read, as a noun. Empty for any other."""
    with suppress(OSError, UnreadablePicture):
        if video := containers.video_at(path.parent):
            return video.loss
        if (kind := _lossy_format(read_bytes(path))) in _READ_LOSSY:
            return f"{kind} pictures"
    return ""


def read_picture(path: Path) -> Picture:
    return decode(read_bytes(path), path)


def read_held(paths: Iterable[Path]) -> Iterator[tuple[Picture, int]]:
    """Each picture in turn, with the number of files in a row that are the same."""
    for data, same in itertools.groupby(((read_bytes(path), path) for path in paths), itemgetter(0)):
        held = [path for _, path in same]
        yield decode(data, held[0]), len(held)


def encode_png(picture: Picture) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(channels(picture), cv2.COLOR_BGRA2BGR))[1].tobytes()


def _unreadable(path: Path, cause: str) -> UnreadablePicture:
    return UnreadablePicture(f"{printable(str(path))}: {cause}.")


def _check_size(width: int, height: int) -> None:
    if max(width, height) > limits.MAX_PICTURE_SIDE or width * height > limits.MAX_PICTURE_PIXELS:
        raise _Refused(
            f"{width} x {height} pixels is over the limit of {limits.MAX_PICTURE_SIDE:,} a side "
            f"and {limits.MAX_PICTURE_PIXELS:,} in all"
        )


def _decode_png(data: bytes) -> Picture:
    """OpenCV beats Pillow. libspng takes 0.6 times as long on RGBA, and 2 on a palette."""
    bare, colours, width = _bare_png(data)
    decoded = cv2.imdecode(np.frombuffer(bare, np.uint8), cv2.IMREAD_UNCHANGED)
    if decoded is None:
        raise _Refused(_DAMAGED)
    if colours is not None:
        # OpenCV's table is faster, and moves at most 8 bytes an entry.
        entry = {1: np.int32, 2: np.float64}.get(colours.shape[1])
        rows = cv2.LUT(decoded, colours.view(entry)) if entry else colours.take(decoded.view(np.uint8), 0)
        return np.ascontiguousarray(rows.view(np.uint32).reshape(len(decoded), -1)[:, :width])
    if decoded.dtype == np.uint16:
        decoded = (decoded.astype(np.uint16, copy=False) >> 8).astype(np.uint8)
    if decoded.ndim == 2 or decoded.shape[2] == 3:
        decoded = cv2.cvtColor(decoded, cv2.COLOR_GRAY2BGRA if decoded.ndim == 2 else cv2.COLOR_BGR2BGRA)
    picture = from_channels(decoded)
    picture &= np.uint32(0xFFFFFF)
    return picture


def _bare_png(data: bytes) -> tuple[bytes, Picture | None, int]:
    """Only the chunks that make the pixels, checked: libpng would apply some others, or stop at them.

    libpng is slow with a palette and at unpacking bytes. So an indexed picture comes back as a grey one,
    with the colours of the pixels that each grey stands for, and the true width.
    """
    chunks = _png_chunks(data)
    if len(chunks[b"IHDR"]) != 1 or len(header := chunks[b"IHDR"][0]) != 25 or not chunks[b"IDAT"]:
        raise _Refused(_DAMAGED)
    width, height, depth, colour_type, methods, interlace = struct.unpack_from(">IIBBHB", header, 8)
    _check_size(width, height)
    if not width * height or depth not in _PNG_DEPTHS.get(colour_type, ()) or methods or interlace > 1:
        raise _Refused(_DAMAGED)
    palette = chunks[b"PLTE"] if colour_type == _PNG_INDEXED else []
    if colour_type == _PNG_INDEXED and len(palette) != 1:
        raise _Refused(_DAMAGED)
    kept = [header, *palette, *chunks[b"IDAT"]]
    if any(zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]) for chunk in kept):
        raise _Refused(_DAMAGED)
    if not palette:
        return b"".join([_PNG, *kept, _PNG_END]), None, width
    packed = 1 if interlace else 8 // depth  # pixels in one grey
    grey = b"IHDR" + struct.pack(">IIBBHB", -(-width // packed), height, depth * packed, 0, 0, interlace)
    opening = _PNG + header[:4] + grey + zlib.crc32(grey).to_bytes(4)
    colours = _colours_of_greys(bytes(palette[0][8:-4]), depth, packed)
    return b"".join([opening, *chunks[b"IDAT"], _PNG_END]), colours, width


@lru_cache(1)  # a run's dumps mostly share their palette
def _colours_of_greys(palette: bytes, depth: int, packed: int) -> Picture:
    if not 0 < len(palette) <= 3 * 256 or len(palette) % 3:
        raise _Refused(_DAMAGED)
    entries = np.frombuffer(palette, np.uint8).reshape(-1, 3)[: 2**depth]
    colours = np.zeros(256, np.uint32)
    colours[: len(entries)] = entries @ np.array([1 << 16, 1 << 8, 1])
    shifts = 8 - depth * np.arange(1, packed + 1)
    table: Picture = colours[np.arange(256)[:, None] >> shifts & 2**depth - 1]
    return table


def _png_chunks(data: bytes) -> dict[bytes, list[memoryview]]:
    chunks: dict[bytes, list[memoryview]] = {b"IHDR": [], b"PLTE": [], b"IDAT": []}
    view, start = memoryview(data), len(_PNG)
    while start + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IEND":
            return chunks
        if kind == b"fdAT":
            raise _Refused(_ANIMATED)
        if kind in chunks:
            chunks[kind].append(view[start : start + 12 + length])
        start += 12 + length
    raise _Refused(_CUT_OFF)


def _decode_other(data: bytes) -> Picture:
    if not data:
        raise _Refused("the file is empty. Capture it again")
    if _PNG.startswith(data):
        raise _Refused(_CUT_OFF)
    if data.startswith(LFS_POINTER):
        raise _Refused("it is a Git LFS pointer, not the picture. Run `git lfs pull`")
    if lossy := _lossy_format(data):
        raise _lossy(lossy)
    picture = _decode_plain_bmp(data)
    return _decode_with_pillow(data) if picture is None else picture


def _decode_plain_bmp(data: bytes) -> Picture | None:
    """Whole rows of 24 or 32 bits need no decoder. None for any other file."""
    if not data.startswith(b"BM") or len(data) < _BMP_HEADER.size:
        return None
    start, header, width, height, bits, compression = _BMP_HEADER.unpack_from(data)
    row = (width * bits + 31) // 32 * 4
    if header != 40 or compression or bits not in (24, 32) or width <= 0 or not height or start < 54:
        return None
    _check_size(width, abs(height))
    if len(data) < start + row * abs(height):
        return None
    rows = np.frombuffer(data, np.uint8, row * abs(height), start).reshape(-1, row)
    pixels = rows[:: -1 if height > 0 else 1, : width * bits // 8].reshape(-1, width, bits // 8)
    return from_channels(cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA) if bits == 24 else pixels) & np.uint32(
        0xFFFFFF
    )


def _lossy(name: str) -> _Refused:
    return _Refused(f"it is {name}, whose lossy compression hides pixel evidence. Capture PNG instead")


def _lossy_format(data: bytes) -> str | None:
    if data.startswith(b"\xff\xd8\xff"):
        return "JPEG"
    if data[4:8] == b"ftyp":
        return "AVIF, HEIF or video"
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        start = 12
        while start + 8 <= len(data):
            kind, length = struct.unpack_from("<4sI", data, start)
            if kind == b"VP8 ":
                return "lossy WebP"
            start += 8 + length + length % 2
    return None


def _decode_with_pillow(data: bytes, formats: tuple[str, ...] = _OTHER_FORMATS) -> Picture:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(io.BytesIO(data), formats=formats) as image:
            _check_size(*image.size)
            if "jpeg" in str(image.info.get("compression")):
                raise _lossy("a TIFF of JPEG data")
            if getattr(image, "is_animated", False):
                raise _Refused(_ANIMATED)
            return _pixels(image)
    except (_Refused, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise _Refused(f"the picture is over the limit of {limits.MAX_PICTURE_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise _Refused("it is damaged, or not a picture format that refbank reads. Capture PNG") from error
    except Exception as error:  # Pillow's decoders raise a dozen types on bad data.
        raise _Refused(_DAMAGED) from error


def _pixels(image: "Image") -> Picture:
    if image.mode == "F":
        raise _Refused("it holds floating-point values. Capture PNG")
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip and not scale
        return (np.asarray(image).astype(np.uint32) >> 8 & 0xFF) * np.uint32(0x010101)
    image.info.pop("transparency", None)
    rgba = image if image.mode == "RGBA" else image.convert("RGBA")
    packed = np.frombuffer(rgba.tobytes("raw", "BGRA"), np.uint8).reshape(image.height, image.width, 4)
    return from_channels(packed) & np.uint32(0xFFFFFF)
