"""`refbank build`: from a folder of references to a published bank."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from refbank.bank.freshness import fingerprint, screen_digests, special_digest
from refbank.bank.neighbours import Neighbours
from refbank.bank.reader import BANK_NAME, Bank
from refbank.bank.records import NO_POSE, BankIndex, CaptureRecord, HnswRecord, ScreenRecord
from refbank.bank.settings import OWN_PROFILE as OWN_PROFILE
from refbank.bank.settings import Settings, keep_beside, profile_to_keep, scene_list_to_keep, write_settings
from refbank.bank.store import Store, key_of, locked, writing
from refbank.building.captures import CaptureBuilder
from refbank.building.screens import find_screens
from refbank.building.thresholds import RECIPE
from refbank.files.npy import packed_array, unpacked_array, unpacked_arrays
from refbank.imaging.pictures import encode_png, read_bytes, read_picture
from refbank.imaging.pixels import Sprite
from refbank.inputs.lessons import LESSONS_FOLDER, accepted_folders, learned_files, read_lessons
from refbank.inputs.references import References, find_references
from refbank.inputs.scenelist import read_scene_list
from refbank.labels.documents import documents_inputs, make_documents
from refbank.models.embedders import open_embedder, record_of
from refbank.models.embedders.base import Embedder
from refbank.parts.accepted import packed_folder
from refbank.parts.gathering import gather
from refbank.profile.model import Profile, find_profile, guess_profile, load_profile
from refbank.profile.scene_entries import check_per_scene, idle_entries
from refbank.runtime.forks import in_forks
from refbank.runtime.memory import jobs_for
from refbank.runtime.progress import Reporter


@dataclass(frozen=True)
class BuildRequest:
    references: Path
    bank: Path | None = None
    profile: str | None = (
        None  # a name or a file; None keeps the last build's, or picks one from the metadata
    )
    embedder: str = "auto"
    model: str | None = None
    scenes: Path | None = None
    jobs: int = 1


@dataclass(frozen=True)
class Built:
    bank: Bank
    embedded: int  # foregrounds, in this build
    unchanged: bool


def build_bank(request: BuildRequest, reporter: Reporter | None = None) -> Built:
    reporter = reporter or Reporter()
    references = find_references(request.references)  # before a bank's folder is made among them
    folder = request.bank or default_bank(request.references)
    with locked(folder, reporter.say) as waited:  # perhaps for an approval, which changes the references
        return _built(
            request, find_references(request.references) if waited else references, folder, reporter
        )


def _built(request: BuildRequest, references: References, folder: Path, reporter: Reporter) -> Built:
    chosen = request.profile or profile_to_keep(folder, request.references, reporter)
    source = chosen or guess_profile(set(references.families))
    profile = load_profile(source)
    reporter.say(f"Profile: {profile.name}{'' if chosen else ', picked from the references'}.")
    for warning in idle_entries(profile, {capture.scene for capture in references.captures}):
        reporter.say(f"Warning: {warning}")
    for line in references.left_out:
        reporter.say(f"Left out: {line}")
    if references.without_pictures:
        reporter.say(f"Left out, with JSON files and no pictures: {', '.join(references.without_pictures)}.")
    scene_list = (
        request.scenes
        or scene_list_to_keep(folder, request.references)
        or _scene_list_beside(request.references, profile)
    )
    listed = tuple(entry.scene for entry in read_scene_list(scene_list)) if scene_list else ()
    check_per_scene(profile, [*(capture.scene for capture in references.captures), *listed])
    embedder = open_embedder(request.embedder, request.model, request.jobs, reporter.say)

    with writing(folder, reporter.say) as store:
        before = (
            {(capture.scene, capture.variant): capture for capture in store.previous.captures}
            if store.previous
            else {}
        )
        prints = in_forks(
            lambda capture: fingerprint(capture, before.get((capture.scene, capture.variant))),
            references.captures,
            request.jobs,
            reporter,
            "Reading",
        )
        kept = Settings(
            relative_name(request.references, folder),
            relative_name(Path(source), folder) if Path(source).is_file() else source,
            relative_name(scene_list, folder) if scene_list else None,
        )
        if store.previous is None:  # for the build that follows a kill
            write_settings(kept, folder)
        keep_beside(None if _is_found_unaided(source, references) else kept, folder, reporter)
        settings = {
            "references": kept.references,
            "profile": profile,
            "profile_source": kept.profile_source,
            "scene_list": kept.scene_list,
            "listed_scenes": listed,
            "embedder": record_of(embedder),
        }
        inputs = _inputs_key(references, prints, repr(settings), documents_inputs(request.references))
        special, current = special_digest(references), _still_current(store, inputs, prints)
        unchanged, embedded = current is not None and current.special_screens == special, 0
        if current is not None:
            index = current if unchanged else _with_parts(Bank(folder, current), request.references, store)
        else:
            made, embedded = _build_parts(
                references, prints, profile, embedder, store, request.jobs, reporter
            )
            index = BankIndex.model_validate({"inputs": inputs, **settings, **made})
            index = _with_parts(Bank(folder, index), request.references, store)
            index = _with_documents(Bank(folder, index, request.jobs), store, reporter)
        index = store.publish(index.model_copy(update={"special_screens": special}))
        write_settings(kept, folder)
        if not unchanged:
            store.sweep(keep_work=current is not None)  # it has not looked for the surveys
    return Built(Bank(folder, index, request.jobs), embedded, unchanged)


def _is_found_unaided(source: str, references: References) -> bool:
    """Whether it is one that a build takes without --profile."""
    unaided = (references.root / OWN_PROFILE, find_profile(guess_profile(set(references.families))))
    return find_profile(source).resolve() in [path.resolve() for path in unaided]


def _with_parts(bank: Bank, references: Path, store: Store) -> BankIndex:
    index = bank.index
    lessons = [read_bytes(path) for path in learned_files(references) if LESSONS_FOLDER in path.parts]
    layers = [(own.arrays_file, own.sprites_file, own.stage, own.offset) for own in index.captures]
    key = key_of(RECIPE, index.profile.model_dump_json(), index.stages, layers, *lessons)
    parts = store.find("scenery", key) or store.put(
        "scenery", ".npz", gather(bank, read_lessons(references)).packed_scenery(), key
    )
    accepted = [
        store.put("scenery", ".zip", packed_folder(own, bank)) for own in accepted_folders(references)
    ]
    return index.model_copy(update={"parts_file": parts, "accepted_files": tuple(accepted)})


def _with_documents(bank: Bank, store: Store, reporter: Reporter) -> BankIndex:
    documents = make_documents(bank, reporter)
    stored = {title: store.put("documents", Path(title).suffix, data) for title, data in documents.items()}
    return bank.index.model_copy(update={"documents": stored})


def rebuild(bank: Bank, jobs: int, reporter: Reporter | None = None) -> Built:
    """Build again with the settings that the bank records."""
    index = bank.index
    request = BuildRequest(
        references=bank.references,
        bank=bank.folder,
        profile=bank.profile_source,
        embedder=index.embedder.name,
        model=None if index.embedder.name == "builtin" else index.embedder.model,
        scenes=bank.beside(index.scene_list) if index.scene_list else None,
        jobs=jobs,
    )
    return build_bank(request, reporter)


def default_bank(references: Path) -> Path:
    """Among the references; beside them, if they are a zip."""
    is_packed = references.is_file()
    return references.with_name(f"{references.stem}-refbank") if is_packed else references / BANK_NAME


def _scene_list_beside(references: Path, profile: Profile) -> Path | None:
    path = references.resolve().parent / profile.scene_list if profile.scene_list else None
    return path if path and path.is_file() else None


def relative_name(path: Path, folder: Path) -> str:
    """Starts with a dot, unlike a profile's name. Percent-encoded, since JSON can't hold every file name."""
    try:
        relative = Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return quote(os.fsencode(path.resolve().as_posix()))
    return quote(os.fsencode(relative if relative.startswith(".") else f"./{relative}"))


def _inputs_key(references: References, prints: list[tuple[str, str]], settings: str, documents: str) -> str:
    """Of all but the learned parts, on which only `_with_parts` depends. So learning redoes nothing else."""
    captures = [
        (capture.scene, capture.variant, digest)
        for capture, (_, digest) in zip(references.captures, prints, strict=True)
    ]
    return key_of(RECIPE, captures, screen_digests(references), settings, documents)


def _still_current(store: Store, inputs: str, prints: list[tuple[str, str]]) -> BankIndex | None:
    index = store.previous
    if index is None or index.inputs != inputs or store.first_damaged(index):
        return None
    # New stamps spare later commands from reading files that were only copied or touched.
    captures = [
        capture.model_copy(update={"stamp": stamp})
        for capture, (stamp, _) in zip(index.captures, prints, strict=True)
    ]
    return index.model_copy(update={"captures": tuple(captures)})


def _build_parts(
    references: References,
    prints: list[tuple[str, str]],
    profile: Profile,
    embedder: Embedder,
    store: Store,
    jobs: int,
    reporter: Reporter,
) -> tuple[dict[str, object], int]:
    builder, numbers = CaptureBuilder(references, prints, profile, store), range(len(references.captures))
    jobs = jobs_for(jobs, max(read_picture(capture.frames[-1].path).size for capture in references.captures))
    stages = builder.learn_stages(in_forks(builder.survey, numbers, jobs, reporter, "Surveying"))
    screens = find_screens(references, builder.stored_survey, profile)
    screen_records = [
        ScreenRecord(kind=k, file=store.put("screens", ".png", encode_png(p))) for k, p in screens
    ]
    screens_key = key_of([screen.file for screen in screen_records])
    captures = in_forks(
        lambda capture: builder.split(capture, stages, screens, screens_key),
        numbers,
        jobs,
        reporter,
        "Splitting",
    )

    dimensions = embedder.embed([Sprite.whole(np.zeros((8, 8), np.uint32))]).shape[1]
    workers = jobs if embedder.name == "builtin" else 1  # a model has threads of its own
    vectors = in_forks(
        lambda capture: builder.embed(capture, embedder, dimensions), captures, workers, reporter, "Embedding"
    )
    firsts = np.cumsum([0, *(capture.pose_count for capture in captures)]).tolist()
    captures = [
        capture.model_copy(update={"embeddings_file": file, "first_pose": first})
        for capture, (file, _), first in zip(captures, vectors, firsts, strict=False)
    ]
    poses_file, hnsw = _index_poses(captures, store)
    parts = {
        "dimensions": dimensions,
        "takes": captures,
        "stages": [store.put("stages", ".npz", stage.layers.packed()) for stage in stages],
        "screens": screen_records,
        "poses_file": poses_file,
        "hnsw": hnsw,
    }
    return parts, sum(embedded for _, embedded in vectors)


def _index_poses(captures: list[CaptureRecord], store: Store) -> tuple[str, HnswRecord]:
    poses = np.concatenate(
        [unpacked_arrays(store.read(capture.arrays_file), ["poses"])["poses"] for capture in captures]
    )
    poses["take"] = np.repeat(np.arange(len(captures)), [capture.pose_count for capture in captures])
    vectors = np.concatenate([unpacked_array(store.read(capture.embeddings_file)) for capture in captures])
    first_with: dict[str, int] = {}
    poses["indexed_as"] = [
        first_with.setdefault(key_of(vector.tobytes()), pose) if vector.any() else NO_POSE
        for pose, vector in enumerate(vectors)
    ]
    labels = np.array(list(first_with.values()), np.int64)
    distinct = vectors[labels].astype(np.float32)
    neighbours = Neighbours.build(distinct, labels)
    recall = neighbours.tune(distinct)
    file = store.put("hnsw", ".npz", neighbours.packed())
    record = HnswRecord(file=file, vectors=len(labels), ef=neighbours.ef, recall=round(recall, 4))
    return store.put("poses", ".npy", packed_array(poses)), record
