"""Splitting every frame of a capture into the plate and one of its distinct foregrounds."""

import hashlib
from dataclasses import dataclass

import numpy as np

from refbank.bank.layers import CaptureLayers, packed_sprite, unpacked_sprite
from refbank.bank.probes import Probes, probes_of
from refbank.bank.records import DIGEST_LENGTH, NO_POSE, POSE_ROW, FrameList, FrameRecord, density_of
from refbank.bank.rest import Rest
from refbank.building.plates import Plate
from refbank.building.screens import Kind, Screen, same_screen
from refbank.building.thresholds import CUT_SHARE
from refbank.imaging.arrays import Places, fingerprint
from refbank.imaging.pictures import decode, read_bytes, read_held
from refbank.imaging.pixels import (
    Box,
    Mask,
    Palette,
    Picture,
    Sprite,
    centred,
    share_differing,
    to_rgb,
)
from refbank.inputs.framemeta import read_frame_meta
from refbank.inputs.held import held_bytes
from refbank.inputs.references import Capture
from refbank.profile.metrics import Metrics, measure
from refbank.profile.model import Profile
from refbank.profile.regions import is_black_screen, screen_type_of_scene


@dataclass(frozen=True, eq=False)
class Split:
    frames: FrameList
    layers: CaptureLayers
    sprites: bytes
    probes: Probes


def split(capture: Capture, plate: Plate, whole: bool, screens: list[Screen], profile: Profile) -> Split:
    prefix = _prefix(capture, plate.picture, screens)
    poses = _Poses(plate, whole)
    metas = read_frame_meta(capture)
    rest = Rest(plate.ambient)
    seen: dict[bytes, tuple[int, int, Metrics, tuple[str, ...]]] = {}
    records, scene_type = [], screen_type_of_scene(profile, bool(plate.stage.any()))
    for at, frame in enumerate(capture.frames):
        data, in_prefix = read_bytes(frame.path), at < len(prefix)
        key = hashlib.sha256(data).digest() + bytes([in_prefix])
        if key in seen:
            rest.repeat(seen[key][0])
        else:
            picture = decode(data, frame.path)
            rest.add(fitted := centred(picture, plate.picture.shape), in_prefix)
            pose = NO_POSE if in_prefix else poses.add(fitted, at)
            digests = () if in_prefix else _digests(key, picture, plate)
            seen[key] = at, pose, measure(picture, profile), digests
        _, pose, metrics, digests = seen[key]
        record = {
            "name": frame.path.name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace"),
            "number": frame.number,
            "pose": pose,
            "metrics": metrics,
            "screen_type": prefix[at] if in_prefix else scene_type,
            "sprite_density": density_of(0 if in_prefix else poses.rows[pose][6] / plate.picture.size),
            "meta": metas.get(frame.number),
            "digests": digests,
        }
        records.append(FrameRecord.model_validate(record))
    masks = plate.known, plate.stage, plate.ambient
    table = np.array(poses.rows, POSE_ROW)
    layers = CaptureLayers(plate.picture, *masks, plate.ambient_colours, table, *rest.arrays())
    probes = probes_of(poses.sprite, range(len(table)), plate.picture.shape)
    return Split(
        FrameList(scene=capture.scene, frames=tuple(records)), layers, b"".join(poses.packed), probes
    )


def _digests(of_file: bytes, picture: Picture, plate: Plate) -> tuple[str, ...]:
    if picture.shape != plate.picture.shape or is_black_screen(picture):
        return ()
    held = hashlib.sha256(held_bytes(to_rgb(picture))).digest()
    return tuple(digest.hex()[:DIGEST_LENGTH] for digest in (of_file, held))


def _prefix(capture: Capture, plate: Picture, screens: list[Screen]) -> list[str]:
    """What each frame before the scene's first one is."""
    kinds: list[str] = []
    for picture, held in read_held(frame.path for frame in capture.frames):
        kind: Kind | None = next((kind for kind, screen in screens if same_screen(picture, screen)), None)
        if kind or is_black_screen(picture):
            kinds += [kind or "black"] * held
        elif picture.shape[1] * 2 <= plate.shape[1] or (
            screens and "title" not in kinds and _is_far(picture, plate)
        ):
            kinds += ["unknown"] * held  # a boot screen, if a title follows
        else:
            break
    while kinds and kinds[-1] == "unknown":
        kinds.pop()
    is_all_dark = len(kinds) == len(capture.frames) and set(kinds) == {"black"}  # then that is the scene
    return [] if is_all_dark else kinds


def _is_far(picture: Picture, plate: Picture) -> bool:
    return share_differing(centred(picture, plate.shape), plate) > CUT_SHARE


class _Poses:
    """Collects the distinct foregrounds."""

    def __init__(self, plate: Plate, whole: bool) -> None:
        self._plate, self._whole = plate, whole
        self._unknown = np.flatnonzero(~plate.known)
        self._ambient = np.flatnonzero(plate.ambient)
        self._ambient_palette = Palette(plate.ambient_colours.tolist())
        self._number_of: dict[bytes, int] = {}
        self.rows: list[tuple[int, ...]] = []
        self.packed: list[bytes] = []

    def add(self, picture: Picture, frame: int) -> int:
        sprite = Sprite.cut(picture, self._foreground(picture, self._cycling(picture)))
        if (key := fingerprint(sprite)) not in self._number_of:
            self._number_of[key] = len(self.rows)
            start = self.rows[-1][7] + self.rows[-1][8] if self.rows else 0
            self.packed.append(packed_sprite(sprite))
            place = sprite.x, sprite.y, sprite.box.width, sprite.box.height
            self.rows.append((0, frame, *place, sprite.area, start, len(self.packed[-1]), NO_POSE))
        return self._number_of[key]

    def sprite(self, pose: int) -> Sprite:
        return unpacked_sprite(self.packed[pose], Box(*self.rows[pose][2:6]))

    def _cycling(self, picture: Picture) -> Places:
        """The places that show a colour of what cycles there."""
        return self._ambient[self._ambient_palette.holds(picture.ravel().take(self._ambient))]

    def _foreground(self, picture: Picture, cycling: Places) -> Mask:
        if self._whole:
            return self._plate.known
        mask: Mask = picture != self._plate.picture
        flat = mask.ravel()
        flat[self._unknown] = flat[cycling] = False
        return mask
