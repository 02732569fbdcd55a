"""Finding runs, their dumps and what they were meant to show. docs/inputs.md shows the layouts."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from refbank import limits
from refbank.errors import RefbankError
from refbank.folders import ASSETS_FOLDER, Listing, TooDeep, Walk, scan, shown
from refbank.framefiles import (
    FRAME_FOLDERS,
    NOT_FRAME_FOLDERS,
    FrameFile,
    frames_beneath,
    frames_in_frame_folders,
    frames_of,
    holds_series,
    two_places,
)
from refbank.names import natural_key
from refbank.records import read_result
from refbank.textfiles import printable

_RESULT, _COPIES = "result.json", "filtered-frames"
_ATTEMPT = re.compile(r"\d{8}[-_T]\d{6}([-_.]\d+)?")
_SWEEP = re.compile(f"run-{_ATTEMPT.pattern}", re.IGNORECASE)
# A batch's own files lie beside its runs' output folders.
_RESERVED_NAMES = (ASSETS_FOLDER, "index.html", "vision-batch.json")
_MAX_NAME_BYTES = 240
_LIMIT = limits.MAX_FRAMES_PER_RUN


@dataclass(frozen=True)
class RunRecord:
    """What result.json says. The defaults stand for a bare run."""

    scene: str | None = None
    boot_string: str = ""
    exit_code: int | None = None
    timed_out: bool = False
    fatal_error: bool = False
    build: str | None = None


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    dumps: tuple[FrameFile, ...]
    record: RunRecord
    labels: tuple[str, ...]  # folder names that may name the scene, nearest to the dumps first


@dataclass(frozen=True)
class Found:
    is_batch: bool
    folders: tuple[Path, ...]
    skipped: tuple[tuple[Path, str], ...] = ()  # what is not judged, each with the reason as a phrase

    @property
    def names(self) -> tuple[str, ...]:
        """For each folder, a name that is unique here and safe for an output folder. Pass it to load_run."""
        homes = [_absolute(folder) if self.is_batch else _ancestry(folder)[-1] for folder in self.folders]
        uses = Counter(_safe(home.name).casefold() for home in homes)
        taken, names = set(_RESERVED_NAMES), []
        for home in homes:
            shared = uses[_safe(home.name).casefold()] > 1
            name = wanted = _safe(f"{home.parent.name}_{home.name}" if shared else home.name)
            repeat = 1
            while name.casefold() in taken or (name != wanted and name.casefold() in uses):
                repeat += 1
                name = f"{wanted}~{repeat}"
            taken.add(name.casefold())
            names.append(name)
        return tuple(names)


def find_runs(folder: Path) -> Found:
    """One run, or a folder of runs at any depth. A run that left no dumps is listed: load_run says so."""
    runs = _runs_in(scan(folder), Walk(folder), top=True)
    if not runs:
        raise _no_dumps(folder)
    runs.sort(key=lambda run: [natural_key(part) for part in run.parts])
    return Found(runs != [folder], tuple(runs))


def load_run(folder: Path, name: str | None = None) -> Run:
    """`name` is the run's entry in Found.names; by default, its folder's name."""
    listing, ancestry = scan(folder), _ancestry(folder)
    attempts = _attempts(listing)
    record = _record([*attempts[-1:], listing], ancestry[1:])
    dumps = _dumps(listing, attempts)
    if not dumps:
        raise _no_dumps(attempts[-1].path if attempts else folder, record)
    home, inner = ancestry[-1], _absolute(dumps[0].path.parent)
    nearby = [path for path in (inner, *inner.parents) if path.is_relative_to(home.parent)]
    labels = tuple(printable(path.name) for path in nearby if path.name and not _is_inner(path))
    return Run(name or _safe(home.name), folder, dumps, record, labels)


def _runs_in(listing: Listing, walk: Walk, top: bool = False) -> list[Path]:
    attempts = _attempts(listing)
    parts = {*NOT_FRAME_FOLDERS, *FRAME_FOLDERS, *(attempt.path.name.lower() for attempt in attempts)}
    has_dumps = bool(attempts) or _has_frame_folder(listing) or holds_series(listing)
    runs: list[Path] = []
    for folder in listing.folders:
        if folder.name.lower() in parts:
            continue
        try:
            runs += _runs_in(scan(folder), walk) if walk.enters(folder) else []
        except RefbankError as error:
            if isinstance(error, TooDeep) and not top:
                raise
            runs.append(folder)  # one bad folder must not stop a batch; load_run names the cause
    if has_dumps or listing.file(_RESULT):
        # Other pictures inside a run are its own business, unless they have a result of their own.
        if any(_has_result(run) for run in runs):
            return [listing.path, *runs] if has_dumps else runs
        return [listing.path]
    if not runs:
        return [listing.path] if listing.pictures or listing.file("telemetry.json") else []
    wraps_game_folder = len(runs) == 1 and runs[0].parent == listing.path and _is_bare(runs[0])
    return [listing.path] if wraps_game_folder and not _SWEEP.fullmatch(listing.path.name) else runs


def _attempts(listing: Listing) -> list[Listing]:
    """The run's attempts, oldest first. Folders named by date can also be reports, sweeps or whole runs."""
    stamped = [scan(folder) for folder in listing.folders if _ATTEMPT.fullmatch(folder.name)]
    attempts = [part for part in stamped if not part.has_report or part.pictures or _has_frame_folder(part)]
    if not listing.file(_RESULT):
        if not any(part.pictures or _has_frame_folder(part) for part in attempts):
            return []
        if len({_scene_named(part) for part in attempts} - {None}) > 1:
            return []
    return sorted(attempts, key=lambda part: natural_key(part.path.name))


def _dumps(listing: Listing, attempts: list[Listing]) -> tuple[FrameFile, ...]:
    own = frames_of(listing) if holds_series(listing) else ()
    newest = _dumps(attempts[-1], []) if attempts else ()
    places = [frames for frames in (newest, frames_in_frame_folders(listing, _LIMIT), own) if frames]
    for other in places[1:]:
        if other[0].path.resolve() != places[0][0].path.resolve():
            raise two_places(places[0][0].path.parent, other[0].path.parent)
    if places:
        return places[0]
    # Older attempts, and copies that may be of them, would pass a build that now dumps nothing.
    if len(attempts) > 1:
        return ()
    if (copies := listing.folder(_COPIES)) and not any(map(holds_series, _beneath(listing))):
        return frames_beneath(scan(copies), _LIMIT)
    return () if attempts else frames_beneath(listing, _LIMIT)


def _beneath(listing: Listing) -> list[Listing]:
    return list(Walk(listing.path).below(listing, NOT_FRAME_FOLDERS))


def _record(listings: list[Listing], above: list[Path]) -> RunRecord:
    paths = [listing.file(_RESULT) for listing in listings]
    if not any(paths):
        paths = [scan(folder).file(_RESULT) for folder in above]
    if not (path := next(filter(None, paths), None)):
        return RunRecord()
    result = read_result(path)
    return RunRecord(
        scene=result.scene.name,
        boot_string=result.scene.boot_string,
        exit_code=result.outcome.exit_code,
        timed_out=result.outcome.timed_out,
        fatal_error=result.outcome.has_fatal_error,
        build=result.build_provenance.git_head,
    )


def _ancestry(folder: Path) -> list[Path]:
    """The folder, then those above it up to the run's own, for a user who names `RUN/frames/DISC`."""
    chain = [_absolute(folder)]
    while _is_inner(chain[-1]) or (len(chain) == 1 and chain[0].parent.name.lower() in FRAME_FOLDERS):
        if _has_result(chain[-1]) and not _ATTEMPT.fullmatch(chain[-1].name):
            break
        chain.append(chain[-1].parent)
    return chain


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))  # not resolved: a link's name may be the label


def _is_inner(folder: Path) -> bool:
    return folder.name.lower() in (*FRAME_FOLDERS, _COPIES) or bool(_ATTEMPT.fullmatch(folder.name))


def _has_frame_folder(listing: Listing) -> bool:
    return any(listing.folder(name) for name in (*FRAME_FOLDERS, _COPIES))


def _has_result(folder: Path) -> bool:
    try:
        return scan(folder).file(_RESULT) is not None
    except RefbankError:
        return False


def _is_bare(folder: Path) -> bool:
    """Only dumps, as in the folder that an emulator names after the game."""
    try:
        listing = scan(folder)
    except RefbankError:
        return False
    return bool(listing.pictures) and not listing.file(_RESULT) and not _has_frame_folder(listing)


def _scene_named(listing: Listing) -> str | None:
    try:
        return _record([listing], []).scene
    except RefbankError:
        return None


def _safe(name: str) -> str:
    text = re.sub(r"[\x00-\x1f\x7f\\/]", "_", printable(name))
    return text.encode()[:_MAX_NAME_BYTES].decode(errors="ignore") or "run"


def _no_dumps(folder: Path, record: RunRecord | None = None) -> RefbankError:
    cause = ""
    if record and record.timed_out:
        cause = " Its result.json says that the run timed out."
    elif record and (record.fatal_error or record.exit_code):
        cause = " Its result.json says that the run crashed."
    return RefbankError(
        f"{shown(folder)} has no frame dumps, such as frames/frame_00060.png.{cause} "
        "Capture the run with frame dumping on, or name the folder that holds the dumps."
    )
