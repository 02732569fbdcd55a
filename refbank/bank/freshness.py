"""Noticing references that changed since the build."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from refbank.bank.reader import Bank
from refbank.bank.records import TakeRecord
from refbank.bank.store import key_of
from refbank.errors import BankError, RefbankError
from refbank.profile import load_profile
from refbank.progress import Reporter
from refbank.references import NoScenes, Take, find_references


def _files(take: Take) -> list[Path]:
    metas = sorted(take.meta_folder.glob("*.json")) if take.meta_folder else []
    return [*(frame.path for frame in take.frames), *metas]


def fingerprint(take: Take, before: TakeRecord | None) -> tuple[str, str]:
    """The take's stamp and digest. Its files are read only where their sizes or times changed."""
    files = _files(take)
    try:
        facts = [
            (path.name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path in files for s in [path.stat()]
        ]
        stamp = key_of(facts)
        if before and before.stamp == stamp:
            return stamp, before.digest
        digest = hashlib.sha256()
        for path in files:
            with path.open("rb") as source:
                digest.update(os.fsencode(path.name) + hashlib.file_digest(source, "sha256").digest())
    except OSError as error:
        raise RefbankError(f"Cannot read the reference {error.filename}: {error.strerror}.") from error
    return stamp, digest.hexdigest()[:20]


def changed_scenes(bank: Bank, in_use: Collection[str]) -> list[str]:
    """Scenes that were added or removed, and those in use whose pictures changed.

    A bank holds all that it needs, so references that are not on this machine count as unchanged.
    """
    if not bank.references.is_dir():
        return []
    try:
        present = {(take.scene, take.variant): take for take in find_references(bank.references).takes}
    except NoScenes:
        return []
    built = {(take.scene, take.variant): take for take in bank.takes}
    changed = {scene for scene, _ in present.keys() ^ built.keys()}
    for name in present.keys() & built.keys():
        if name[0] in in_use and fingerprint(present[name], built[name])[1] != built[name].digest:
            changed.add(name[0])
    return sorted(changed)


def require_fresh(bank: Bank, in_use: Collection[str], reporter: Reporter) -> None:
    """A verdict against outdated references could be a false pass, so it is refused."""
    changed = changed_scenes(bank, in_use)
    if stale := [scene for scene in changed if scene in in_use]:
        raise BankError(
            f"The references of {', '.join(stale[:5])} in {bank.references} changed since the bank was built. "
            "Run `refbank build`."
        )
    if changed:
        reporter.say(
            f"Added or removed since the bank was built: {', '.join(changed[:5])}. Run `refbank build`."
        )
    if profile_changed(bank):
        reporter.say("The profile changed since the bank was built. Run `refbank build` to apply it.")


def profile_changed(bank: Bank) -> bool:
    try:
        return load_profile(bank.profile_source).model_dump() != bank.profile.model_dump()
    except RefbankError:  # not on this machine
        return False
