"""Reading files that people type, and writing files so that a kill leaves the old one whole."""

import io
import json
import os
import re
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from refbank.files import containers
from refbank.runtime import limits
from refbank.runtime.errors import RefbankError

if TYPE_CHECKING:
    from pydantic import BaseModel

_Model = TypeVar("_Model", bound="BaseModel")
PARTIAL_SUFFIX = ".partial"
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[\]}])')
# pydantic speaks of Python's types.
_PLAINER = {
    "extra_forbidden": "there is no such key here. Check its spelling and its place",
    "tuple_type": "write a list, in [brackets]",
    "model_type": "write a table of keys and values",
}


class _KeyTwice(Exception):
    """Two spellings of one key, with different values."""


def printable(text: str) -> str:
    """File names may hold bytes that aren't UTF-8. Spell those out, so that the text can be written."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def read_text(path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(_read(path)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise _not_utf8(path, error) from error


def _not_utf8(path: Path, error: UnicodeDecodeError) -> RefbankError:
    return RefbankError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.")


def _read(path: Path) -> bytes:
    try:
        if not path.exists() and containers.on_disk(path):
            return containers.read(path, limits.MAX_TEXT_BYTES)
        if path.stat().st_size > limits.MAX_TEXT_BYTES:
            raise RefbankError(f"{path} is over the limit of {limits.MAX_TEXT_BYTES >> 20} MB for text.")
        return path.read_bytes()
    except OSError as error:
        raise RefbankError(f"Cannot read {path}: {error.strerror}.") from error


def read_json(path: Path, trailing_commas: bool = False) -> Any:
    """`trailing_commas` is for lists of one entry a line, from which people delete the last."""
    data = _read(path)
    try:
        # As json.loads does with bytes. Windows PowerShell writes UTF-16.
        if not (text := data.decode(json.detect_encoding(data))).strip():
            raise RefbankError(f"{path} is empty. Write it again, or delete it.")
        if trailing_commas:
            text = _STRING_OR_TRAILING_COMMA.sub(lambda found: found[1] or " ", text)
        return json.loads(text)
    except UnicodeDecodeError as error:
        raise _not_utf8(path, error) from error
    except (ValueError, RecursionError) as error:
        raise RefbankError(f"{path} is not valid JSON: {error}.") from error


def folded_keys(value: Any) -> Any:
    """The same data with every key in lower case and without stray spaces."""
    if isinstance(value, dict):
        return _unambiguous((str(key).strip().lower(), folded_keys(item)) for key, item in value.items())
    return [folded_keys(item) for item in value] if isinstance(value, list) else value


def _unambiguous(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, item in pairs:
        if key in table and table[key] != item:
            raise _KeyTwice(key)
        table[key] = item
    return table


def validated(
    model: type[_Model], data: Any, path: Path, defaults: Mapping[str, Any] | None = None
) -> _Model:
    """Check a file's data against a model. A mistake names the file and the key."""
    from pydantic import ValidationError

    try:
        data = folded_keys(data)
        return model.model_validate({**(defaults or {}), **data} if isinstance(data, dict) else data)
    except RecursionError as error:
        raise RefbankError(f"{path} is nested too deeply.") from error
    except _KeyTwice as error:
        raise RefbankError(f"{path}: {error}: the key is there twice, with different values.") from error
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"]) or "the top level"
        problem = _PLAINER.get(first["type"], first["msg"].removeprefix("Value error, "))
        if key == "format_version" and first["type"] == "less_than_equal":
            problem = "written by a newer refbank; upgrade refbank"
        raise RefbankError(f"{path}: {key}: {problem}.") from error


def write_whole(path: Path, data: bytes, durable: bool = True) -> None:
    """Replace the file at one stroke. `durable` also waits for the disk, against a power cut."""
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as sink:
            sink.write(data)
            if durable:
                sink.flush()
                os.fsync(sink.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def script_json(text: str) -> str:
    """For a page's script element. Only "<" can end one, and in JSON it occurs only inside strings."""
    from markupsafe import Markup

    return Markup(text.replace("<", "\\u003c"))
