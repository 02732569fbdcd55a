"""The stored steps of building each take. A step whose inputs are unchanged is found again, not redone."""

import io
from dataclasses import dataclass

import numpy as np

from refbank._memory import recent
from refbank.bank.layers import StageLayers, TakeLayers, packed_array, unpacked_sprite
from refbank.bank.records import NO_POSE, FrameList, TakeRecord
from refbank.bank.store import Store, key_of
from refbank.building import thresholds as limit
from refbank.building.placing import Patches, group_by_stage
from refbank.building.plates import Plate, bare_plate, corrected_plate
from refbank.building.screens import Screen
from refbank.building.split import split
from refbank.building.stages import Member, learn_stage
from refbank.building.survey import Survey, survey
from refbank.embedders import record_of
from refbank.embedders.base import Embedder
from refbank.pixels import Box, Offset, Sprite
from refbank.profile import Profile
from refbank.references import References
from refbank.textfiles import printable

EMBED_BATCH = 16
SURVEYS_MB = 256  # holds the takes that vote on a stage, at 640 x 480


@dataclass(frozen=True, eq=False)
class SharedStage:
    layers: StageLayers
    offsets: dict[int, Offset]  # of each take that stands on it
    voters: list[int]


class TakeBuilder:
    def __init__(
        self, references: References, prints: list[tuple[str, str]], profile: Profile, store: Store
    ) -> None:
        self._references, self._prints, self._profile, self._store = references, prints, profile, store
        pictorial = {"screen", "backdrop", "overlays", "stage"}
        self._recipe = key_of(limit.RECIPE, profile.model_dump_json(include=pictorial))
        self._survey_files: dict[int, str] = {}
        self.survey_of = recent(SURVEYS_MB, self.stored_survey)

    def survey(self, take: int) -> Patches | None:
        """Returns what places the take on a stage; None if it can't stand on one."""
        looked = self.stored_survey(take)
        if not looked.on_backdrop and (self._is_whole(take, looked) or self._is_sparse(take)):
            return None
        return Patches(looked.patch_keys, looked.patch_xy, looked.plate.shape, bool(looked.on_backdrop))

    def learn_stages(self, patches: list[Patches | None]) -> list[SharedStage]:
        self._store.refresh()
        for take in range(len(patches)):  # another process may have stored it, and the store must keep it
            self._survey_file(take)
        groups = group_by_stage({take: own for take, own in enumerate(patches) if own})
        on_backdrop = [group for group in groups if self.survey_of(min(group)).on_backdrop]
        stages = []
        for group in groups:
            # Chosen by name, so that a new or changed scene seldom changes the vote.
            names = {take: key_of(self._references.takes[take].scene) for take in group}
            voters = sorted(group, key=lambda take: (names[take], take))[: limit.POOL_TAKES]
            members = [Member(self.survey_of(take), group[take]) for take in voters]
            layers = learn_stage(members, self._profile, is_main=group is (on_backdrop or groups)[0])
            stages.append(SharedStage(layers, group, voters))
        return stages

    def split(
        self, take: int, stages: list[SharedStage], screens: list[Screen], screens_key: str
    ) -> TakeRecord:
        source, looked = self._references.takes[take], self.stored_survey(take)
        number = next((number for number, stage in enumerate(stages) if take in stage.offsets), None)
        plate, offset = self._plate(take, looked, None if number is None else stages[number])
        whole = number is None and self._is_whole(take, looked)
        parts = (plate.picture, plate.known, plate.stage, plate.ambient, plate.ambient_colours)
        key = key_of(
            self._recipe,
            source.scene,
            self._prints[take][1],
            whole,
            screens_key,
            *(p.tobytes() for p in parts),
        )
        files = [self._store.find(kind, key) or "" for kind in ("frames", "layers", "sprites")]
        if not all(files):
            made = split(source, plate, whole, screens, self._profile)
            files = [
                self._store.put("frames", ".json", made.frames.model_dump_json().encode(), key),
                self._store.put("layers", ".npz", made.layers.packed(), key),
                self._store.put("sprites", ".bin", made.sprites, key),
            ]
        poses = [frame.pose for frame in FrameList.model_validate_json(self._store.read(files[0])).frames]
        return TakeRecord(
            scene=source.scene,
            variant=source.variant,
            folder=printable(source.folder.relative_to(self._references.root).as_posix()),
            stamp=self._prints[take][0],
            digest=self._prints[take][1],
            width=plate.picture.shape[1],
            height=plate.picture.shape[0],
            frame_count=len(poses),
            prefix_length=poses.count(NO_POSE),
            first_pose=0,
            pose_count=max(poses) + 1,
            stage=number,
            offset=offset,
            whole=whole,
            sparse=self._is_sparse(take),
            frames_file=files[0],
            arrays_file=files[1],
            sprites_file=files[2],
            embeddings_file="",
        )

    def embed(self, record: TakeRecord, embedder: Embedder, dimensions: int) -> tuple[str, int]:
        """The file of the take's vectors, and how many foregrounds had to be embedded for it."""
        plate_part = record.arrays_file if record.stage is None else record.offset
        poses = np.load(io.BytesIO(self._store.read(record.arrays_file)))["poses"]
        key = key_of(record_of(embedder), record.sprites_file[-24:], poses.tobytes(), plate_part)
        if stored := self._store.find("embeddings", key):
            return stored, 0
        layers = TakeLayers.unpacked(self._store.read(record.arrays_file))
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

    def _plate(self, take: int, looked: Survey, stage: SharedStage | None) -> tuple[Plate, Offset]:
        if stage is None:
            return bare_plate(looked), (0, 0)
        member = Member(looked, stage.offsets[take])
        pool = [
            Member(self.survey_of(voter), stage.offsets[voter]) for voter in stage.voters if voter != take
        ]
        x, y = (stage.layers.offset + member.offset).tolist()
        return corrected_plate(member, stage.layers, pool, self._profile), (x, y)

    def stored_survey(self, take: int) -> Survey:
        """`survey_of` keeps those of the voters, which are asked for again and again."""
        return Survey.unpacked(self._store.read(self._survey_file(take)))

    def _survey_file(self, take: int) -> str:
        if take not in self._survey_files:
            key = key_of(self._recipe, self._prints[take][1])
            self._survey_files[take] = self._store.find("work", key) or self._store.put(
                "work", ".npz", survey(self._references.takes[take], self._profile).packed(), key
            )
        return self._survey_files[take]

    def _is_sparse(self, take: int) -> bool:
        if self._profile.sparse_references is not None:
            return self._profile.sparse_references
        numbers = [frame.number for frame in self._references.takes[take].frames]
        return len(numbers) > 1 and bool(np.median(np.diff(numbers)) > 1)

    def _is_whole(self, take: int, looked: Survey) -> bool:
        moving = limit.SPARSE_MOVING_CAMERA_SHARE if self._is_sparse(take) else limit.MOVING_CAMERA_SHARE
        return bool(looked.off_plate > moving) or not looked.changing.any()
