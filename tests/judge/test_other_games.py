"""Games that are nothing like an island, under the default profile."""

import itertools

import cv2
import numpy as np
import pytest
from judging import painted
from worlds import bank_of, changed, judge

from refbank.imaging.pixels import channels, from_channels

HEIGHT, WIDTH, TICKS = 120, 160, 120
BLACK = np.zeros((HEIGHT, WIDTH), np.uint32)


def landscape(seed, width=WIDTH):
    rng = np.random.default_rng(seed)
    hills = cv2.resize(rng.integers(20, 235, (6, width // 20, 4), np.uint8), (width, HEIGHT))
    for x, y in rng.integers(0, (width, HEIGHT), (width // 6, 2)).tolist():
        cv2.rectangle(hills, (x, y), (x + 9, y + 7), rng.integers(0, 255, 4).tolist(), cv2.FILLED)
    return from_channels(hills) & np.uint32(0xFFFFFF)


def scrolling(seed, ticks, hero=True, score=True):
    level, pictures = landscape(seed, WIDTH + 2 * TICKS), {}
    for tick in ticks:
        picture = pictures[tick] = level[:, 2 * tick : 2 * tick + WIDTH].copy()
        if hero:
            picture[70:94, 70:90] = 0xFF00FF
        if score:
            picture[:12] = 0x202020
    return pictures


def toned(picture, curve):
    table = np.rint(curve(np.arange(256.0))).clip(0, 255).astype(np.uint8)
    return from_channels(table[channels(picture)]) & np.uint32(0xFFFFFF)


def swapped(picture):
    return from_channels(channels(picture)[..., [2, 1, 0, 3]])


def still(seed):
    return {0: BLACK, 60: landscape(seed), 120: landscape(seed)}


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    scenes = {
        "STILL-1": {0: landscape(1)},
        "STILL-2": {0: landscape(2)},
        "DENSE-1": scrolling(3, range(TICKS)),
        "SPARSE-1": scrolling(4, range(0, TICKS, 4)),
        "SPARSE-2": scrolling(5, range(0, TICKS, 4)),
    }
    return bank_of(tmp_path_factory.mktemp("games"), scenes)


def judge_run(bank, pictures, scene, allow=()):
    """The sparse games' dumps lie between their references' frames."""
    return judge(bank, pictures, scene, allow=(*allow, "motion") if "SPARSE" in scene else allow)


RUNS = {
    "STILL-1": still(1),
    "DENSE-1": scrolling(3, range(1, TICKS, 3)),
    "SPARSE-1": scrolling(4, range(1, TICKS - 3, 3)),
}
every_game = pytest.mark.parametrize("scene", RUNS)


@every_game
@pytest.mark.parametrize(
    "capture",
    [
        lambda picture: picture,
        lambda picture: picture & np.uint32(0xF8F8F8),
        lambda picture: picture.repeat(3, 0).repeat(3, 1),
        lambda picture: np.pad(picture, ((8, 8), (24, 24))),
        lambda picture: picture[4:-4],
    ],
    ids=["plain", "15-bit", "upscaled", "borders", "overscan"],
)
def test_a_correct_run_is_validated(bank, scene, capture):
    summary = judge_run(bank, changed(RUNS[scene], capture), scene)
    assert (summary.verdict, summary.best_global_match_scene) == ("validated", scene)


@every_game
@pytest.mark.parametrize(
    "change", [swapped, lambda p: toned(p, lambda v: 0.85 * v)], ids=["swapped", "darker"]
)
def test_a_change_of_all_colours_is_wrong_colours(bank, scene, change):
    every_other = dict(list(RUNS[scene].items())[::2])
    assert judge_run(bank, changed(every_other, change), scene).dominant_failure_mode == "wrong_colours"


@every_game
def test_a_tone_curve_passes_only_where_it_is_allowed(bank, scene):
    brighter = changed(RUNS[scene], lambda picture: toned(picture, lambda v: 255 * (v / 255) ** 0.7))
    assert judge_run(bank, brighter, scene).dominant_failure_mode == "wrong_colours"
    summary = judge_run(bank, brighter, scene, allow=("tone-curve",))
    assert (summary.verdict, summary.variations[0].kind) == ("validated", "tone-curve")
    assert judge_run(bank, changed(brighter, swapped), scene, allow=("tone-curve",)).verdict != "validated"


@pytest.mark.parametrize("scene", ["STILL-1", "DENSE-1"])
def test_a_speck_is_found_where_the_reference_has_the_very_frame(bank, scene):
    summary = judge_run(bank, changed(RUNS[scene], painted(np.s_[40:43, 50:53], 0xFFFFFF), since=60), scene)
    assert summary.verdict == "visually_close_semantically_wrong"
    assert (summary.findings[0].pixels, summary.findings[0].box.x) == (9, 50)


@pytest.mark.parametrize("lacking", ["hero", "score"])
def test_what_is_missing_between_sparse_references_is_found(bank, lacking):
    summary = judge_run(bank, scrolling(4, range(1, TICKS, 4), **{lacking: False}), "SPARSE-1")
    assert summary.verdict == "visually_close_semantically_wrong"


@pytest.mark.parametrize("scene", ["DENSE-1", "SPARSE-1"])
def test_a_camera_that_stops_is_frozen(bank, scene):
    pictures = changed(RUNS[scene], lambda _: RUNS[scene][49], since=49)
    assert judge_run(bank, pictures, scene).dominant_failure_mode == "frozen"


def test_another_scene_is_named(bank):
    for pictures, scene, mode, shown in (
        (still(2), "STILL-1", "wrong_scene", "STILL-2"),
        (RUNS["SPARSE-1"], "SPARSE-2", "wrong_scene", "SPARSE-1"),
        (RUNS["DENSE-1"], "SPARSE-1", "wrong_family", "DENSE-1"),
    ):
        summary = judge_run(bank, pictures, scene)
        assert (summary.dominant_failure_mode, summary.best_global_match_scene) == (mode, shown)


@every_game
def test_a_picture_that_no_scene_has_fails(bank, scene):
    summary = judge_run(bank, still(99), scene)
    assert (summary.verdict, summary.best_global_match_scene) == ("visually_close_semantically_wrong", None)


@every_game
def test_a_black_screen_fails(bank, scene):
    assert (
        judge_run(bank, changed(RUNS[scene], lambda _: BLACK), scene).dominant_failure_mode == "black_screen"
    )


def test_a_scene_of_another_size_never_stands_in_for_the_expected_one(tmp_path):
    def walk(shape, seed):
        ground = np.random.default_rng(seed).integers(0, 4, shape).astype(np.uint32) * 0x203040
        return {n: painted(np.s_[10:20, 5 * n : 5 * n + 10], 0xFFFF00)(ground.copy()) for n in range(10)}

    scenes = {"SMALL-1": walk((60, 80), 1), "LARGE-1": walk((150, 200), 2), "WIDE-1": walk((64, 200), 3)}
    bank = bank_of(tmp_path / "references", scenes)
    for expected, played in itertools.permutations(scenes, 2):
        summary = judge(bank, scenes[played], expected)
        assert summary.reason == f"From frame 0, {played} is playing instead of {expected}."
