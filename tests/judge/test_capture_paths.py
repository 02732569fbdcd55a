"""Captures that were stretched, smoothed or compressed on their way from the emulator."""

import io
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from commands import analyze
from games import dimmed
from judging import is_regression, painted
from PIL import Image
from worked_examples import replay
from worlds import bank_of, changed, dumps_of, judge, studied, write_frames

from analyze.judge.register.lossy.afloat import afloat
from analyze.judge.register.lossy.canvas import Canvas
from analyze.judge.register.lossy.path import CapturePath
from refbank.demo import Variation
from refbank.imaging.pixels import Box, Palette, Sprite, from_rgb, to_rgb
from refbank.parts.floating import Sky
from refbank.parts.part import CLEAR, OWN, Part

LOSSY = {"allow": ("lossy",)}


def resized(size, how):
    return lambda picture: from_rgb(cv2.resize(to_rgb(picture), size, interpolation=how))


def by_pillow(size):
    return lambda picture: from_rgb(np.asarray(Image.fromarray(to_rgb(picture)).resize(size, Image.NEAREST)))


def as_jpeg(picture, quality=90):
    Image.fromarray(to_rgb(picture)).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return buffer.getvalue()


STRETCHES = {
    "8:7 to 4:3": resized((299, 224), cv2.INTER_NEAREST),
    "by the middle of a pixel": by_pillow((299, 224)),
    "640 x 480": resized((640, 480), cv2.INTER_NEAREST),
    "640 x 480 by the middle": by_pillow((640, 480)),
    "between bars": lambda picture: np.pad(by_pillow((597, 448))(picture), ((16, 16), (21, 22))),
}
LOSSES = {
    "bilinear": resized((640, 560), cv2.INTER_LINEAR),
    "JPEG": lambda picture: from_rgb(np.asarray(Image.open(io.BytesIO(as_jpeg(picture))))),
    "720p between bars": lambda picture: np.pad(
        resized((960, 720), cv2.INTER_CUBIC)(picture), ((0, 0), (160, 160))
    ),
    "overscan all round": lambda picture: resized((680, 600), cv2.INTER_LINEAR)(np.pad(picture, 8, "wrap")),
    "a border between bars": lambda picture: np.pad(
        resized((960, 720), cv2.INTER_CUBIC)(np.pad(picture, ((20, 20), (36, 36)), constant_values=0xC00000)),
        ((0, 0), (160, 160)),
    ),
    "video levels": lambda picture: from_rgb(
        (to_rgb(resized((512, 448), cv2.INTER_LINEAR)(picture)) * (219 / 255) + 16).astype(np.uint8)
    ),
}


@pytest.fixture(scope="module")
def walk():
    tiles = np.random.default_rng(0).choice([0x204080, 0x3060A0, 0x508030, 0x706050], (56, 64))
    ground, frames = tiles.astype(np.uint32).repeat(4, 0).repeat(4, 1), {}
    ground[::7, ::5] = 0x7070A0
    for n in range(10):
        frames[n] = painted(np.s_[150:170, 20 + 9 * n : 32 + 9 * n], 0xF0C020)(ground.copy())
    return frames


@pytest.fixture(scope="module")
def bank(walk, tmp_path_factory):
    return bank_of(tmp_path_factory.mktemp("paths") / "references", {"WALK-1": walk})


def with_square(pictures, levels):
    faulty = changed(pictures, lambda picture: picture)
    for number in (4, 5, 6):
        faulty[number][60:68, 100:108] += levels
    return faulty


@pytest.mark.parametrize("stretch", STRETCHES)
def test_a_stretch_is_undone_and_proved_exactly(bank, walk, stretch):
    pictures = changed(walk, STRETCHES[stretch])
    summary = judge(bank, pictures, "WALK-1")
    assert (summary.verdict, summary.ledger.same) == ("validated", 1), summary.reason
    for x in range(140, 147):  # some of these columns only repeat another
        speck = pictures | {5: painted(np.s_[100, x], pictures[5][100, x] + 1)(pictures[5].copy())}
        summary = judge(bank, speck, "WALK-1")
        assert is_regression(summary) and summary.first_bad_frame == 5
        box = summary.findings[0].box
        assert box.x <= x < box.x + box.width and box.y <= 100 < box.y + box.height


@pytest.mark.parametrize("loss", [name for name in LOSSES if name != "JPEG"])
def test_a_smoothed_run_is_inconclusive_and_names_the_allowance(bank, walk, loss):
    summary = judge(bank, changed(walk, LOSSES[loss]), "WALK-1")
    assert summary.verdict == "inconclusive"
    assert "smoothing" in summary.reason and "--allow lossy" in summary.reason


@pytest.mark.parametrize("loss", LOSSES)
def test_the_smallest_fault_that_a_lossy_run_names_does_show(bank, walk, loss):
    summary = judge(bank, changed(walk, LOSSES[loss]), "WALK-1", **LOSSY)
    assert (summary.verdict, summary.ledger.same) == ("validated", 0), summary.reason
    levels = int(re.search(r"8 x 8 pixels that are (\d+) levels off", summary.reason)[1])
    assert levels <= 48
    for channel in (0, 8, 16):
        faulty = changed(with_square(walk, levels << channel), LOSSES[loss])
        summary = judge(bank, faulty, "WALK-1", **LOSSY)
        assert is_regression(summary) and summary.first_bad_frame == 4, summary.reason


def test_a_fault_in_a_lossy_pictures_border_shows(bank, walk):
    bordered = changed(walk, lambda picture: np.pad(picture, ((20, 20), (36, 36)), constant_values=0xC00000))
    healthy = judge(bank, changed(bordered, LOSSES["720p between bars"]), "WALK-1", **LOSSY)
    assert healthy.verdict == "validated", healthy.reason
    for area in (np.s_[100:108, 10:18], np.s_[4:12, 100:108], np.s_[100:108, -20:-12]):
        faulty = changed(bordered, lambda picture: picture)
        faulty[5][area] += 48
        broken = judge(bank, changed(faulty, LOSSES["720p between bars"]), "WALK-1", **LOSSY)
        assert is_regression(broken) and broken.first_bad_frame == 5, (area, broken.reason)


def test_a_picture_with_dark_edges_is_found_inside_a_black_border(walk, tmp_path):
    dark = changed(walk, lambda picture: np.pad(picture[24:-8, 8:-40], ((24, 8), (8, 40))))
    bank = bank_of(tmp_path / "references", {"DARK-1": dark})
    bordered = changed(dark, lambda picture: np.pad(picture, ((14, 14), (30, 30))))
    summary = judge(bank, changed(bordered, LOSSES["720p between bars"]), "DARK-1", **LOSSY)
    assert summary.verdict == "validated", summary.reason


def test_a_fault_that_leaves_the_mean_and_the_brightness_shows(bank, walk):
    faulty = changed(walk, lambda picture: picture)
    faulty[5][60:72, 100:112:4] += 48
    faulty[5][60:72, 101:112:4] += 48
    faulty[5][60:72, 102:112:4] -= 48
    faulty[5][60:72, 103:112:4] -= 48
    summary = judge(bank, changed(faulty, LOSSES["bilinear"]), "WALK-1", **LOSSY)
    assert is_regression(summary) and summary.first_bad_frame == 5, summary.reason


@pytest.mark.parametrize("loss", ["bilinear", "JPEG"])
@pytest.mark.parametrize("channel", [0, 16], ids=["blue", "red"])
def test_a_dither_that_fades_in_one_channel_of_a_few_dumps_shows(walk, tmp_path, loss, channel):
    is_light = np.indices((64, 256)).sum(axis=0) % 2 > 0
    sea = changed(walk, painted(np.s_[:64], np.where(is_light, 0xA860A8, 0x406040)))
    bank, faulty = bank_of(tmp_path / "references", {"SEA-1": sea}), changed(sea, lambda picture: picture)
    for number in (4, 5, 6):
        square, light = faulty[number][24:32, 96:104], is_light[24:32, 96:104]
        square[light] -= 48 << channel
        square[~light] += 48 << channel
    healthy, broken = (judge(bank, changed(own, LOSSES[loss]), "SEA-1", **LOSSY) for own in (sea, faulty))
    assert healthy.verdict == "validated", healthy.reason
    assert is_regression(broken) and broken.first_bad_frame == 4, broken.reason


def test_a_twinkle_beside_what_scrolls_has_not_stirred(walk, tmp_path):
    def scrolled(n):
        picture = np.vstack([walk[0][:80], np.roll(walk[0][80:], 8 * (n // 2), axis=1)])
        picture[20:22, 100:102] = 0xFFFFFF * (n % 2)
        return picture

    pictures = {n: scrolled(n) for n in range(20)}
    bank = bank_of(tmp_path / "references", {"STAR-1": pictures})
    summary = judge(bank, changed(pictures, LOSSES["JPEG"]), "STAR-1", **LOSSY)
    assert not is_regression(summary), summary.reason


def test_a_dump_that_is_compressed_anew_has_not_stirred(bank, walk):
    pictures = changed(walk, LOSSES["JPEG"])
    pictures[5] = from_rgb(np.asarray(Image.open(io.BytesIO(as_jpeg(walk[5], quality=85)))))
    assert judge(bank, pictures, "WALK-1", **LOSSY).verdict == "validated"


def test_an_overlay_that_a_lossy_run_lacks_hides_no_actor(walk, tmp_path):
    profile = tmp_path / "profile.toml"
    profile.write_text('name = "walk"\n[[overlays]]\nname = "counter"\nboxes = [[0, 140, 200, 40]]\n')
    bank = bank_of(tmp_path / "references", {"WALK-1": walk}, profile=str(profile))
    summary = judge(bank, changed(walk, LOSSES["bilinear"]), "WALK-1", **LOSSY)
    assert summary.verdict == "validated", summary.reason


def test_a_lasting_fault_is_not_taken_for_noise(bank, walk):
    faulty = changed(changed(walk, painted(np.s_[60:68, 100:108], 0xB0B0B0)), LOSSES["bilinear"])
    assert is_regression(judge(bank, faulty, "WALK-1", **LOSSY))


def test_a_fault_in_the_dumps_that_tell_the_noise_does_not_raise_the_limit(bank, walk):
    faulty = walk | {9: walk[9].copy()}
    faulty[9][60:80, 100:120] += 20
    summary = judge(bank, changed(faulty, LOSSES["bilinear"]), "WALK-1", **LOSSY)
    assert is_regression(summary) and summary.first_bad_frame == 9, summary.reason


def test_the_end_of_a_fade_is_not_taken_for_black(walk, tmp_path):
    fade = walk | {10 + n: dimmed(walk[9], share) for n, share in enumerate((0.7, 0.4, 0.2, 0.03))}
    bank = bank_of(tmp_path / "references", {"FADE-1": fade})
    summary = judge(bank, changed(fade, LOSSES["JPEG"]), "FADE-1", **LOSSY)
    assert (summary.verdict, summary.segments[-1].scene) == ("validated", "FADE-1"), summary.reason


def test_the_allowance_leaves_an_exact_run_exact(bank, walk):
    assert is_regression(judge(bank, with_square(walk, 1), "WALK-1", **LOSSY))


def test_a_lossy_run_teaches_nothing(bank, walk):
    slower = {2 * number: picture for number, picture in changed(walk, LOSSES["bilinear"]).items()}
    found = studied(bank, ("WALK-1", slower), **LOSSY)
    assert not found.groups and "their noise would be learned" in found.refused[0][1]


def test_a_lossy_run_that_names_no_scene_is_told_the_same(bank, walk):
    pictures = changed(walk, LOSSES["bilinear"])
    assert "--allow lossy" in judge(bank, pictures, None).reason
    assert judge(bank, pictures, None, **LOSSY).best_global_match_scene == "WALK-1"


def test_a_lossy_run_on_a_moved_stage(demo_bank):
    look = Variation(offset=(-12, 4), interval=36)
    healthy, broken = (
        judge(demo_bank, changed(dumps_of("PLAY-1", look, fault), LOSSES["JPEG"]), "PLAY-1", **LOSSY)
        for fault in (None, "no_legs")
    )
    assert not is_regression(healthy), healthy.reason
    assert is_regression(broken), broken.reason


@pytest.mark.parametrize("seed", range(14))
def test_clouds_that_lie_over_each_other_are_each_found_in_a_jpeg(seed):
    rng, shape = np.random.default_rng(seed), (100, 320)
    sky = Sprite.whole(np.full(shape, 0x0000A8, np.uint32))

    def cloud(height, width):
        y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        own = x**2 + y**2 <= 1
        shades = (
            rng.choice([0xFCFCFC, 0xFCFCFC, 0xD4D4D4], (height // 3, width // 3)).repeat(3, 0).repeat(3, 1)
        )
        return Part(
            "floating", "", 0, 0, shades.astype(np.uint32) * own, np.where(own, OWN, CLEAR).astype(np.uint8)
        )

    parts = [cloud(24, 60), cloud(36, 90), cloud(48, 150)]
    placed = [parts[n].sprite.moved(rng.integers(0, (170, 50)).tolist()) for n in (2, 2, 1, 0)]
    screen = Box(0, 0, *shape[::-1])
    canvas = Canvas(sky.pixels, sky.mask, CapturePath(screen, screen, 0, 1, 0))
    canvas = replace(canvas, found=LOSSES["JPEG"](picture := canvas.painted([sky, *placed])))
    found = afloat(canvas, Sky("", sky.mask, Palette(())), parts, [sky], [])
    assert (canvas.painted([sky, *found]) != picture).sum() == 0


def test_the_manuals_examples(small_world, tmp_path, monkeypatch):
    pictures = dumps_of("FISHING-1")
    write_frames(tmp_path / "stretched/fishing-1", changed(pictures, by_pillow((373, 240))))
    (tmp_path / "jpeg/fishing-1").mkdir(parents=True)
    for number, picture in pictures.items():
        (tmp_path / f"jpeg/fishing-1/frame_{number:05}.jpg").write_bytes(as_jpeg(picture))
    monkeypatch.chdir(tmp_path)
    for heading in ("Stretched", "Smoothed or lossy"):
        replay("lossy.md", heading, lambda _, run, *flags: analyze(run, small_world, *flags).output)
