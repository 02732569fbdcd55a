"""The stored steps of building each capture. A step whose inputs are unchanged is found again, not redone."""

from dataclasses import dataclass

import numpy as np

from refbank.bank.layers import CaptureLayers, StageLayers, unpacked_sprite
from refbank.bank.records import NO_POSE, CaptureRecord, FrameList
from refbank.bank.store import Store, key_of
from refbank.building import thresholds as limit
from refbank.building.placing import Patches, group_by_stage
from refbank.building.plates import Plate, bare_plate, corrected_plate
from refbank.building.screens import Screen
from refbank.building.split import split
from refbank.building.stages import Member, learn_stage
from refbank.building.survey import Survey, survey
from refbank.files.npy import packed_array, unpacked_arrays
from refbank.files.textfiles import printable
from refbank.imaging.pixels import Box, Offset, Sprite
from refbank.inputs.references import References
from refbank.models.embedders import record_of
from refbank.models.embedders.base import Embedder
from refbank.profile.model import Profile
from refbank.runtime.memory import recent

EMBED_BATCH = 16
SURVEYS_MB = 256  # holds the captures that vote on a stage, at 640 x 480


@dataclass(frozen=True, eq=False)
class SharedStage:
    layers: StageLayers
    offsets: dict[int, Offset]  # of each capture that stands on it
    voters: list[int]


class CaptureBuilder:
    def __init__(
        self, references: References, prints: list[tuple[str, str]], profile: Profile, store: Store
    ) -> None:
        self._references, self._prints, self._profile, self._store = references, prints, profile, store
        pictorial = {"screen", "backdrop", "overlays", "stage"}
        self._recipe = key_of(limit.RECIPE, profile.model_dump_json(include=pictorial))
        self._survey_files: dict[int, str] = {}
        self.survey_of = recent(SURVEYS_MB, self.stored_survey)

    def survey(self, capture: int) -> Patches | None:
        """Returns what places the capture on a stage; None if it can't stand on one."""
        looked = self.stored_survey(capture)
        if not looked.on_backdrop and (self._is_whole(capture, looked) or self._is_sparse(capture)):
            return None
        return Patches(looked.patch_keys, looked.patch_xy, looked.plate.shape, bool(looked.on_backdrop))

    def learn_stages(self, patches: list[Patches | None]) -> list[SharedStage]:
        self._store.refresh()
        for capture in range(len(patches)):  # another process may have stored it, and the store must keep it
            self._survey_file(capture)
        groups = group_by_stage({capture: own for capture, own in enumerate(patches) if own})
        on_backdrop = [group for group in groups if self.survey_of(min(group)).on_backdrop]
        stages = []
        for group in groups:
            # Chosen by name, so that a new or changed scene seldom changes the vote.
            names = {capture: key_of(self._references.captures[capture].scene) for capture in group}
            voters = sorted(group, key=lambda capture: (names[capture], capture))[: limit.POOL_CAPTURES]
            members = [Member(self.survey_of(capture), group[capture]) for capture in voters]
            layers = learn_stage(members, self._profile, is_main=group is (on_backdrop or groups)[0])
            stages.append(SharedStage(layers, group, voters))
        return stages

    def split(
        self, capture: int, stages: list[SharedStage], screens: list[Screen], screens_key: str
    ) -> CaptureRecord:
        source, looked = self._references.captures[capture], self.stored_survey(capture)
        number = next((number for number, stage in enumerate(stages) if capture in stage.offsets), None)
        plate, offset = self._plate(capture, looked, None if number is None else stages[number])
        whole = number is None and self._is_whole(capture, looked)
        parts = (plate.picture, plate.known, plate.stage, plate.ambient, plate.ambient_colours)
        key = key_of(
            self._recipe,
            source.scene,
            self._prints[capture][1],
            whole,
            screens_key,
            *(p.tobytes() for p in parts),
        )
        files = [self._store.find(kind, key) or "" for kind in ("frames", "layers", "sprites", "probes")]
        if not all(files):
            made = split(source, plate, whole, screens, self._profile)
            files = [
                self._store.put("frames", ".json", made.frames.model_dump_json().encode(), key),
                self._store.put("layers", ".npz", made.layers.packed(), key),
                self._store.put("sprites", ".bin", made.sprites, key),
                self._store.put("probes", ".npz", made.probes.packed(), key),
            ]
        poses = [frame.pose for frame in FrameList.model_validate_json(self._store.read(files[0])).frames]
        return CaptureRecord(
            scene=source.scene,
            variant=source.variant,
            folder=printable(source.folder.relative_to(self._references.root).as_posix()),
            stamp=self._prints[capture][0],
            digest=self._prints[capture][1],
            width=plate.picture.shape[1],
            height=plate.picture.shape[0],
            frame_count=len(poses),
            prefix_length=poses.count(NO_POSE),
            first_pose=0,
            pose_count=max(poses) + 1,
            stage=number,
            offset=offset,
            whole=whole,
            sparse=self._is_sparse(capture),
            frames_file=files[0],
            arrays_file=files[1],
            sprites_file=files[2],
            embeddings_file="",
            probes_file=files[3],
        )

    def embed(self, record: CaptureRecord, embedder: Embedder, dimensions: int) -> tuple[str, int]:
        """The file of the capture's vectors, and how many foregrounds had to be embedded for it."""
        plate_part = record.arrays_file if record.stage is None else record.offset
        poses = unpacked_arrays(self._store.read(record.arrays_file), ["poses"])["poses"]
        key = key_of(record_of(embedder), record.sprites_file[-24:], poses.tobytes(), plate_part)
        if stored := self._store.find("embeddings", key):
            return stored, 0
        layers = CaptureLayers.unpacked(self._store.read(record.arrays_file))
        sprites = self._store.read(record.sprites_file)
        vectors = np.zeros((record.pose_count, dimensions), np.float16)
        wanted = np.flatnonzero((poses["area"] > 0) | (record.stage is None))
        for batch in (
            np.array_split(wanted, range(EMBED_BATCH, len(wanted), EMBED_BATCH)) if wanted.size else []
        ):
            views = []
            for _, _, x, y, width, height, _, start, length, _ in poses[batch].tolist():
                sprite = unpacked_sprite(sprites[start : start + length], Box(x, y, width, height))
                if record.stage is None:
                    views.append(Sprite.whole(sprite.over(layers.plate)))
                else:
                    views.append(sprite.moved((-record.offset[0], -record.offset[1])))
            vectors[batch] = embedder.embed(views)
        return self._store.put("embeddings", ".npy", packed_array(vectors), key), len(wanted)

    def _plate(self, capture: int, looked: Survey, stage: SharedStage | None) -> tuple[Plate, Offset]:
        if stage is None:
            return bare_plate(looked), (0, 0)
        member = Member(looked, stage.offsets[capture])
        pool = [
            Member(self.survey_of(voter), stage.offsets[voter]) for voter in stage.voters if voter != capture
        ]
        x, y = (stage.layers.offset + member.offset).tolist()
        return corrected_plate(member, stage.layers, pool, self._profile), (x, y)

    def stored_survey(self, capture: int) -> Survey:
        """`survey_of` keeps those of the voters, which are asked for again and again."""
        return Survey.unpacked(self._store.read(self._survey_file(capture)))

    def _survey_file(self, capture: int) -> str:
        if capture not in self._survey_files:
            key = key_of(self._recipe, self._prints[capture][1])
            self._survey_files[capture] = self._store.find("work", key) or self._store.put(
                "work", ".npz", survey(self._references.captures[capture], self._profile).packed(), key
            )
        return self._survey_files[capture]

    def _is_sparse(self, capture: int) -> bool:
        if self._profile.sparse_references is not None:
            return self._profile.sparse_references
        numbers = [frame.number for frame in self._references.captures[capture].frames]
        return len(numbers) > 1 and bool(np.median(np.diff(numbers)) > 1)

    def _is_whole(self, capture: int, looked: Survey) -> bool:
        moving = limit.SPARSE_MOVING_CAMERA_SHARE if self._is_sparse(capture) else limit.MOVING_CAMERA_SHARE
        return bool(looked.off_plate > moving) or not looked.changing.any()
