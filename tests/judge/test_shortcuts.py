"""What is worked out by a shorter way equals the plain way."""

import numpy as np
import pytest
from games import dumps, room
from worlds import bank_of, judge

from analyze.judge import footage
from analyze.judge.align.tally import Tally
from analyze.judge.register.colours import Conversion, usual_conversions
from analyze.judge.register.foregrounds import Foregrounds
from refbank.imaging.pictures import decode
from refbank.imaging.pixels import Box, Sprite, bounds, channels, differs, shifted


@pytest.mark.parametrize("tolerance", [0, 15])
def test_a_tally_does_not_depend_on_the_dumps_before(tolerance):
    rng, palette = np.random.default_rng(0), np.array([0, 0x000008, 0x804020, 0xFFFFFF], np.uint32)
    colours, drawn = rng.choice(palette, (600, 9)), rng.random((600, 9)) < 0.7
    tally, found = Tally(colours, drawn, tolerance), np.zeros(600, np.uint32)
    seen, stands_out = np.ones((2, 600), bool)
    for changes in (600, 3, 0, 290, 1, 600, 40):
        at = rng.choice(600, changes, replace=False)
        found[at], (seen[at], stands_out[at]) = rng.choice(palette, changes), rng.random((2, changes)) < 0.9
        unlike = differs(colours, found[:, None].repeat(9, axis=1), tolerance)
        against = np.where(drawn, unlike, stands_out[:, None]) & seen[:, None]
        assert tally.of(found, seen, stands_out).tolist() == against.sum(axis=0).tolist()


def test_levels_are_looked_up_channel_by_channel():
    pixels = np.random.default_rng(0).integers(1 << 24, size=(9, 14), dtype=np.uint32)[:, 1::2]
    lifted = Conversion(levels=np.stack([np.arange(256).clip(16)] * 3 + [np.zeros(256)], 1).astype(np.uint8))
    for conversion in (lifted, *list(usual_conversions(Conversion(), [], []))[1:]):
        plain = conversion.levels[channels(pixels), np.arange(4)]
        assert (channels(conversion.apply(pixels, (0, 0))) == plain).all()


def test_sprites_of_any_shape_are_painted_anywhere():
    rng = np.random.default_rng(0)
    for _ in range(300):
        (x, y), shape = rng.integers(-6, 9, 2).tolist(), tuple(rng.integers(1, 7, 2))
        pixels, mask = rng.integers(1, 99, shape, np.uint32)[:, ::-1], rng.random(shape) < 0.6
        plain, sprite = np.zeros((26, 27), np.uint32), Sprite(x, y, pixels, mask)
        plain[sprite.box.moved((10, 10)).slices] = pixels * mask
        plain = plain[10:16, 10:17]
        assert (sprite.over(np.zeros((6, 7), np.uint32)) == plain).all()
        assert (shifted(pixels * mask, (x, y), (6, 7)) == plain).all()
        rows, columns = np.nonzero(plain)
        box = rows.size and Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
        assert bounds(plain > 0) == (box or Box(0, 0, 0, 0))


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    pictures = dumps(room, 1)
    return bank_of(tmp_path_factory.mktemp("copies"), {"ROOM-1": pictures}), pictures


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"allow": ("lossy",)},
        {"lockstep": True},
        {"ignore": (Box(0, 0, 9, 9),)},
        {"ignore": (Box(0, 0, 999, 999),)},
    ],
)
@pytest.mark.parametrize("kept", [np.s_[:], np.s_[::3], np.s_[:20], np.s_[20:]])
@pytest.mark.parametrize("delay", [0, 7])
def test_a_copy_of_the_reference_gets_the_summary_of_any_other_run(copied, options, kept, delay):
    bank, pictures = copied
    pictures = {number + delay: picture for number, picture in list(pictures.items())[kept]}
    quick, thorough = (judge(bank, pictures, "ROOM-1", is_thorough=own, **options) for own in (False, True))
    assert quick == thorough


@pytest.mark.parametrize("delay", [0, 7])
def test_files_that_equal_the_references_are_not_decoded(copied, monkeypatch, delay):
    (bank, pictures), decoded = copied, []
    monkeypatch.setattr(footage, "decode", lambda *args, **more: decoded.append(0) or decode(*args, **more))
    later = {number + delay: picture for number, picture in pictures.items()}
    assert (judge(bank, later, "ROOM-1").verdict, decoded) == ("validated", [])


def test_the_references_own_files_in_another_order_are_no_copy(copied):
    bank, pictures = copied
    swapped = pictures | {10: pictures[30], 30: pictures[10]}
    assert judge(bank, swapped, "ROOM-1").first_bad_frame == 10


def test_a_foreground_does_not_depend_on_the_dumps_before(demo_bank):
    views = [demo_bank.picture(pose) for pose in range(0, 30, 3)]
    views += [np.roll(views[0], 5, axis=1), views[0], views[0].copy()]
    everywhere = np.ones(views[0].shape, bool)
    everywhere[100:140] = False
    following = Foregrounds(demo_bank, 0, (0, 0), everywhere)
    for view in views:
        alone = Foregrounds(demo_bank, 0, (0, 0), everywhere)
        a, b = (own.of(view).mask_in(view.shape) for own in (following, alone))
        assert a.any() and (a == b).all()
