"""Noticing what would make a verdict worthless, such as references that changed since the build."""

import hashlib
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from refbank.bank.reader import Bank
from refbank.bank.records import CaptureRecord
from refbank.bank.store import key_of
from refbank.files import containers
from refbank.files.folders import shown
from refbank.imaging.pictures import read_bytes
from refbank.inputs.framefiles import FrameFile
from refbank.inputs.framemeta import meta_files
from refbank.inputs.lessons import learned_files
from refbank.inputs.references import (
    VARIANTS_FOLDER,
    Capture,
    NoScenes,
    References,
    find_references,
    references_in,
    top_listing,
)
from refbank.profile.model import find_profile, load_profile
from refbank.profile.scene_entries import check_per_scene
from refbank.runtime.errors import BankError, RefbankError
from refbank.runtime.progress import Reporter


def _files(capture: Capture) -> list[Path]:
    return [
        *dict.fromkeys(containers.stored_as(frame.path) for frame in capture.frames),
        *meta_files(capture),
    ]


def _status(path: Path) -> os.stat_result:
    """For a file in a zip, the zip's."""
    try:
        return path.stat()
    except OSError:
        return (containers.on_disk(path) or path).stat()


def fingerprint(capture: Capture, before: CaptureRecord | None) -> tuple[str, str]:
    """The capture's stamp and digest. Its files are read only where their sizes or times changed."""
    files = _files(capture)
    try:
        facts = [
            (path.name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path in files for s in [_status(path)]
        ]
        stamp = key_of(facts)
        if before and before.stamp == stamp:
            return stamp, before.digest
        digest = hashlib.sha256()
        for path in files:
            digest.update(os.fsencode(path.name) + containers.digest(path))
    except OSError as error:
        raise RefbankError(
            f"Cannot read the reference {error.filename or capture.folder}: {error.strerror}."
        ) from error
    return stamp, digest.hexdigest()[:20]


def screen_digests(references: References) -> list[tuple[str, str]]:
    """Of the title and the other special screens."""
    return [
        (kind, key_of(read_bytes(frame.path)))
        for kind, frames in references.special.items()
        for frame in frames
    ]


def special_digest(references: References) -> str:
    """Of those and of the learned scenery; empty if there are none."""
    learned = [(path.name, key_of(read_bytes(path))) for path in learned_files(references.root)]
    return key_of(digests) if (digests := screen_digests(references) + learned) else ""


def refuse_references(bank: Bank, runs: Iterable[Sequence[FrameFile]]) -> None:
    """A reference always equals itself, whatever the build does. `runs` are each run's dumps."""
    homes = {os.path.realpath(bank.references / capture.folder) for capture in bank.captures}
    for first in (dumps[0].path for dumps in runs if dumps):
        real, is_still = Path(os.path.realpath(first.parent)), os.path.realpath(first) in homes
        if is_still or homes.intersection(map(str, (real, *real.parents))):
            folder = first if is_still else first.parent
            raise RefbankError(
                f"{shown(folder)} is one of the bank's own references, so judging it would prove nothing. "
                "Name the folder that holds the captures of a build."
            )


def require_fresh(bank: Bank, in_use: Collection[str], reporter: Reporter) -> None:
    """A verdict against outdated references or allowances could be a false pass, so it is refused."""
    if profile_changed(bank):
        raise BankError(
            f"The profile {bank.profile_source} changed since the bank was built. Run `refbank build`."
        )
    if not _is_profile_here(bank):
        reporter.say(f"No profile {bank.profile_source}: the bank's copy of it is taken to be up to date.")
    check_per_scene(bank.profile, [*bank.scenes, *bank.index.listed_scenes])
    if _is_fresh_in_use(bank, in_use):
        return
    if not (references := _references_here(bank)):
        # A bank holds all that it needs, and may travel alone.
        reporter.say(f"No references in {bank.references}: the bank is taken to be up to date.")
        return
    if special_digest(references) != bank.index.special_screens:
        raise BankError(
            f"The special screens or the learned scenery in {bank.references} changed since the bank was "
            "built. Run `refbank build`."
        )
    changed = _changed_scenes(bank, references.captures, in_use)
    if stale := [scene for scene in changed if scene in in_use]:
        raise BankError(
            f"The references of {', '.join(stale[:5])} in {bank.references} changed since the bank was "
            "built. Run `refbank build`."
        )
    if changed:
        reporter.say(
            f"Added or removed since the bank was built: {', '.join(changed[:5])}. Run `refbank build`."
        )


def is_current(bank: Bank) -> bool:
    """Whether a build would change no verdict. A bank that has travelled alone is."""
    if profile_changed(bank):
        return False
    if not bank.references.exists():
        return True
    references = _references_here(bank)
    if not references or special_digest(references) != bank.index.special_screens:
        return False
    return not _changed_scenes(bank, references.captures, bank.scenes)


def profile_changed(bank: Bank) -> bool:
    return (
        _is_profile_here(bank) and load_profile(bank.profile_source).model_dump() != bank.profile.model_dump()
    )


def _is_profile_here(bank: Bank) -> bool:
    try:
        find_profile(bank.profile_source)
    except RefbankError:
        return False
    return True


def _is_fresh_in_use(bank: Bank, in_use: Collection[str]) -> bool:
    """The usual answer, without listing the frames of the scenes that are not in use."""
    try:
        top = top_listing(bank.references)
        stills = (top.path / name for name in top.pictures)
        idle = {at for at in (*top.folders, *top.containers, *stills) if _is_idle(at, bank, in_use)}
        if not idle:
            return False
        folders, packed = (
            tuple(at for at in part if at not in idle) for part in (top.folders, top.containers)
        )
        pictures = tuple(name for name in top.pictures if top.path / name not in idle)
        rest = replace(top, folders=folders, containers=packed, pictures=pictures)
        references = references_in(bank.references, rest)
    except RefbankError:
        return False
    unlisted = {containers.title_of(path) for path in idle} - {
        capture.scene for capture in references.captures
    }
    changed = _changed_scenes(bank, references.captures, in_use)
    return changed == sorted(unlisted) and special_digest(references) == bank.index.special_screens


def _is_idle(path: Path, bank: Bank, in_use: Collection[str]) -> bool:
    scene = containers.title_of(path)
    return (
        scene not in in_use and len(bank.scenes.get(scene, ())) == 1 and not (path / VARIANTS_FOLDER).exists()
    )


def _references_here(bank: Bank) -> References | None:
    try:
        return find_references(bank.references) if bank.references.exists() else None
    except NoScenes:
        return None


def _changed_scenes(bank: Bank, captures: tuple[Capture, ...], in_use: Collection[str]) -> list[str]:
    """Scenes that were added or removed, and those in use whose pictures changed."""
    present = {(capture.scene, capture.variant): capture for capture in captures}
    built = {(capture.scene, capture.variant): capture for capture in bank.captures}
    changed = {scene for scene, _ in present.keys() ^ built.keys()}
    for name in present.keys() & built.keys():
        if name[0] in in_use and fingerprint(present[name], built[name])[1] != built[name].digest:
            changed.add(name[0])
    return sorted(changed)
