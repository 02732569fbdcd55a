"""What index.json and the frame lists hold. The index names every other file, with its SHA-256.

frames/, layers/, sprites/, poses/   each capture's frames with their digests, plate and distinct foregrounds
probes/                              the places at which a dump is held to all foregrounds at once
embeddings/, hnsw/                   a vector for each foreground, and their index: its recall is 0.99 or more
stages/, screens/, scenery/          shared stages, special screens and parts
documents/                           labels, captions and the classifier
refbank-settings.json                where the references, profile and scene list are, if the index is lost

Files are named after their content, and stay until the next change but one, so that an analysis can finish.
A build replaces a bank of another version.
"""

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from refbank.inputs.framemeta import FrameMeta
from refbank.models.embedders import EmbedderRecord
from refbank.profile.metrics import Metrics
from refbank.profile.model import Profile

FORMAT = "refbank-bank"
FORMAT_VERSION = 1
NO_POSE = -1
DIGEST_LENGTH = 24  # hexadecimal digits of a file's SHA-256

Density = Literal["none", "low", "medium", "high"]

# A pose is one distinct foreground of one capture. Its row in this table is its id in the whole bank.
POSE_ROW = np.dtype(
    [
        ("take", "<i4"),
        ("frame", "<i4"),  # the first of the capture's frames that shows it
        ("x", "<i4"),
        ("y", "<i4"),
        ("width", "<i4"),
        ("height", "<i4"),
        ("area", "<i4"),
        ("start", "<i8"),  # in the capture's sprite file
        ("length", "<i4"),
        ("indexed_as", "<i4"),  # the first pose with the same vector; NO_POSE for an empty one
    ]
)


def density_of(share: float) -> Density:
    """A name for the share of the picture that a foreground covers."""
    return "none" if share <= 0 else "low" if share < 0.01 else "medium" if share < 0.05 else "high"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, serialize_by_alias=True)


class FrameRecord(_Record):
    name: str
    number: int
    pose: int  # counted within the capture; NO_POSE in the title prefix
    metrics: Metrics
    screen_type: Literal["title", "black", "ocean", "island", "scene", "transition", "unknown"]
    sprite_density: Density
    meta: FrameMeta | None = None
    # Of its file, and of its pixels as a program hands them over. A black, cropped or opening frame has none.
    digests: tuple[str, ...] = ()


class FrameList(_Record):
    format_version: int = FORMAT_VERSION
    scene: str
    frames: tuple[FrameRecord, ...]


class CaptureRecord(_Record):
    """One accepted capture of a scene."""

    scene: str
    variant: str
    folder: str  # relative to the references
    stamp: str  # of the files' names, sizes and times
    digest: str  # of their names and bytes
    width: int
    height: int
    frame_count: int
    prefix_length: int
    first_pose: int
    pose_count: int
    stage: int | None
    offset: tuple[int, int]  # of the stage, from its home position
    whole: bool  # the whole picture is foreground: a moving camera, or one still picture
    sparse: bool  # the game drew frames between these
    frames_file: str
    arrays_file: str
    sprites_file: str
    embeddings_file: str
    probes_file: str | None = None  # None in a bank of an earlier release


class ScreenRecord(_Record):
    kind: Literal["title", "ocean", "transition"]
    file: str


class HnswRecord(_Record):
    file: str
    vectors: int
    ef: int
    recall: float


class BankIndex(_Record):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    inputs: str  # a hash of all that the bank was built from, but for its learned parts
    references: str  # relative to the bank
    profile: Profile
    profile_source: str  # a shipped profile's name, or a file relative to the bank
    scene_list: str | None  # relative to the bank
    listed_scenes: tuple[str, ...]
    embedder: EmbedderRecord
    dimensions: int
    captures: tuple[CaptureRecord, ...] = Field(alias="takes")
    stages: tuple[str, ...]
    screens: tuple[ScreenRecord, ...]
    special_screens: str = ""  # a hash of the references' own, such as those in title/, and the learned parts
    poses_file: str
    hnsw: HnswRecord
    documents: dict[str, str] = {}  # such as semantic-labels.json, each with the file that holds it
    files: dict[str, str] = {}  # every file of the bank, with its SHA-256
    checksum: str = ""  # of all the above
    parts_file: str | None = None  # None in a bank of an earlier release
    accepted_files: tuple[str, ...] = ()

    def named_files(self) -> list[str]:
        names = {self.poses_file, self.hnsw.file, *self.stages, *self.documents.values()}
        names.update(screen.file for screen in self.screens)
        names.update([self.parts_file] if self.parts_file else [], self.accepted_files)
        for capture in self.captures:
            names.update(
                (capture.frames_file, capture.arrays_file, capture.sprites_file, capture.embeddings_file)
            )
            names.update([capture.probes_file] if capture.probes_file else [])
        return sorted(names)
