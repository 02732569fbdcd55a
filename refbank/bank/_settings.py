"""What a bank was built with, for the next build to keep even if index.json is damaged or gone.

A build that fell back on a shipped profile could allow what the user's own does not, and pass a failing run.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from refbank.bank.store import INDEX, SETTINGS, key_of, read_index
from refbank.errors import BankError
from refbank.textfiles import write_whole

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Settings:
    """As the index spells them."""

    references: str
    profile_source: str
    scene_list: str | None


def write_settings(settings: Settings, folder: Path) -> None:
    document = {"format_version": FORMAT_VERSION, **asdict(settings), "checksum": key_of(settings)}
    write_whole(folder / SETTINGS, json.dumps(document, indent=1).encode())


def read_settings(folder: Path) -> Settings | None:
    with suppress(BankError):
        index = read_index(folder)
        return Settings(index.references, index.profile_source, index.scene_list)
    with suppress(OSError, ValueError, LookupError, TypeError):
        document = json.loads((folder / SETTINGS).read_bytes())
        settings = Settings(document["references"], document["profile_source"], document["scene_list"])
        if document["checksum"] == key_of(settings):
            return settings
    return None


def lost_settings(folder: Path) -> BankError:
    return BankError(
        f"{folder / INDEX} cannot be read, so the profile that this bank was built with is not known. "
        "Name it: `refbank build --profile NAME|FILE`."
    )
