"""Sparse references, time as evidence, and the edges of the picture and of the capture."""

import numpy as np
import pytest
from games import (
    GAMES,
    HERO,
    LEVEL,
    TICKS,
    WIDTH,
    blink,
    court,
    dimmed,
    doors,
    dumps,
    level,
    pool,
    room,
    scroller,
    with_hero,
)
from judging import REGRESSION, is_regression, new_kinds
from worlds import bank_of, changed, judge

from analyze.judge import motion

MOTION, BOTH = ("motion",), ("motion", "pace")


@pytest.fixture(scope="module")
def banks(tmp_path_factory):
    """By game and interval. Each has one scene, as a new user's has."""
    made = {}

    def bank(draw, interval):
        if (draw, interval) not in made:
            made[draw, interval] = bank_of(tmp_path_factory.mktemp("game"), {"GAME-1": dumps(draw, interval)})
        return made[draw, interval]

    return bank


@pytest.mark.parametrize("draw", GAMES.values(), ids=GAMES)
@pytest.mark.parametrize(
    ("interval", "timing", "allow"),
    [
        (1, {"step": 3, "phase": 1, "boot": 17}, ()),
        (1, {"step": 2, "speed": 0.6}, ("pace",)),
        (4, {"step": 4, "boot": 9}, ()),
        (4, {"step": 4, "phase": 1}, MOTION),
        (4, {"step": 3, "phase": 1}, MOTION),
        (4, {"step": 5, "speed": 0.8}, BOTH),
    ],
    ids=["retimed", "slow", "on_ticks", "tick_off", "between", "slow_between"],
)
def test_a_correct_run_is_never_blamed_and_passes_with_its_allowance(banks, draw, interval, timing, allow):
    bank, pictures = banks(draw, interval), dumps(draw, **timing)
    summary = judge(bank, pictures, "GAME-1", allow=allow)
    assert summary.verdict == "validated", summary.reason
    if allow:
        summary = judge(bank, pictures, "GAME-1")
        assert not is_regression(summary), summary.reason


@pytest.mark.parametrize("draw", [room, scroller, court])
def test_another_steady_pace_is_new(banks, draw):
    assert new_kinds(judge(banks(draw, 1), dumps(draw, 2, speed=0.6), "GAME-1")) == {"pace"}


def test_a_run_that_loses_a_tick_is_validated_and_between_sparse_frames_new(banks):
    pictures = {number: scroller(number - (number > 30)) for number in range(TICKS)}
    assert judge(banks(scroller, 1), pictures, "GAME-1").verdict == "validated"
    on_ticks = {number: pictures[number] for number in range(0, TICKS, 4)}
    assert new_kinds(judge(banks(scroller, 4), on_ticks, "GAME-1")) == {"between"}


def test_a_run_that_goes_back_and_plays_a_part_again_is_not_validated(banks):
    ticks = [*range(0, 40, 2), *range(24, TICKS, 2)]
    summary = judge(
        banks(scroller, 2), {2 * n: scroller(tick) for n, tick in enumerate(ticks)}, "GAME-1", allow=BOTH
    )
    assert summary.verdict != "validated"


def test_a_dump_on_a_tick_gets_no_slack(banks):
    pictures = dumps(court, 4, boot=20)
    pictures[52][70 + 6 : 70 + 9, 8 + 32 : 8 + 35] = 0
    summary = judge(banks(court, 4), pictures, "GAME-1", allow=MOTION)
    assert (summary.verdict, summary.first_bad_frame, summary.findings[0].pixels) == (REGRESSION, 52, 9)


@pytest.mark.parametrize("at", [0, 4, 56, 60])
def test_a_speck_is_no_flicker_at_either_end_of_a_run_that_keeps_time(banks, at):
    pictures = dumps(court, 4)
    pictures[at][30:33, 20:23] = 0xF8F8F8
    summary = judge(banks(court, 4), pictures, "GAME-1", allow=MOTION)
    assert (summary.verdict, summary.first_bad_frame) == (REGRESSION, at)


@pytest.mark.parametrize("draw", [court, doors])
def test_motion_is_reported_as_unchecked(banks, draw):
    summary = judge(banks(draw, 4), dumps(draw, 4, phase=2), "GAME-1", allow=MOTION)
    assert summary.verdict == "validated" and "was not checked" in summary.reason
    assert summary.ledger.unchecked > 0
    assert motion.WHY in {part.why for part in summary.unchecked}


def holed():
    hero = HERO.copy()
    hero[6:12, :6] = 0
    return hero


@pytest.mark.parametrize(
    ("draw", "fault"),
    [
        (court, {"ball": 0}),
        (court, {"hero": holed()}),
        (court, {"hero": HERO[:, ::-1]}),
        (scroller, {"hero": HERO[:, ::-1]}),
    ],
    ids=["no_ball", "hole", "mirrored", "mirrored_in_scroller"],
)
@pytest.mark.parametrize("phase", [0, 1, 2])
def test_a_broken_sprite_fails_on_and_between_ticks(banks, draw, fault, phase):
    assert judge(banks(draw, 4), dumps(draw, 4, phase, **fault), "GAME-1", allow=MOTION).verdict == REGRESSION


@pytest.mark.parametrize("fill", [0, "noise"])
def test_a_lost_tile_of_a_scroller_fails_between_ticks(banks, fill):
    def draw(tick):
        world = LEVEL.copy()
        world[16:32, 200:216] = fill and np.random.default_rng(0).integers(0, 1 << 24, (16, 16))
        return with_hero(world[:, 100 + 2 * tick :][:, :WIDTH].copy(), 40)

    assert judge(banks(scroller, 4), dumps(draw, 4, 1), "GAME-1", allow=MOTION).verdict == REGRESSION


@pytest.mark.parametrize("phase", [1, 2])
def test_bits_of_tiled_ground_that_fit_the_far_layers_motion_are_not_lost(tmp_path, phase):
    shades = np.random.default_rng(1).choice(3, (8, 8), p=[0.25, 0.5, 0.25])
    tile = np.array([0x303090, 0x5050C0, 0x7070E0], np.uint32)[shades].repeat(2, 0).repeat(2, 1)

    def draw(tick):
        picture = LEVEL[:, tick // 2 :][:, :WIDTH].copy()
        picture[-32:] = np.tile(tile, (2, 20))[:, 2 * tick :][:, :WIDTH]
        return with_hero(picture, 40, 49)

    bank = bank_of(tmp_path, {"GAME-1": dumps(draw, 4)})
    assert judge(bank, dumps(draw, 4, phase), "GAME-1", allow=MOTION).verdict == "validated"


def stale(tick):
    return room(max(tick - 7, 0) if tick % 2 else tick)


@pytest.mark.parametrize(
    ("draw", "played", "fault"),
    [
        (doors, doors, {"fades": False}),
        (blink, blink, {"stuck": True}),
        (blink, blink, {"stuck": False}),
        (pool, pool, {"way": -1}),
        (room, stale, {}),
    ],
    ids=["no_fade", "blink_on", "blink_off", "backwards", "stale"],
)
@pytest.mark.parametrize(
    "timing", [{}, {"step": 3, "boot": 11}, {"speed": 0.7}], ids=["copy", "retimed", "slow"]
)
def test_a_fault_in_time_is_a_regression_at_any_pace(banks, draw, played, fault, timing):
    summary = judge(banks(draw, 1), dumps(played, **timing, **fault), "GAME-1", allow=("pace",))
    assert summary.verdict == REGRESSION, summary.reason


def test_a_blink_that_the_dumps_are_too_few_to_show_is_not_missed(banks):
    assert judge(banks(blink, 1), dumps(blink, 8), "GAME-1").verdict == "validated"


@pytest.mark.parametrize("interval", [1, 4])
@pytest.mark.parametrize("at", [0, 21, 45])
def test_a_hang_is_frozen(banks, interval, at):
    summary = judge(banks(court, interval), dumps(lambda tick: court(min(tick, at)), 3), "GAME-1")
    assert summary.dominant_failure_mode == "frozen", summary.reason


def test_a_cropped_tenth_and_a_column_of_garbage_are_not_borders(banks):
    cropped = changed(dumps(room, 3), lambda picture: picture[:, : WIDTH * 9 // 10])
    assert judge(banks(room, 1), cropped, "GAME-1").dominant_failure_mode == "content_missing"
    garbage = np.random.default_rng(0).integers(0, 1 << 24, (96, 8), np.uint32)
    widened = changed(dumps(room, 3), lambda picture: np.hstack([picture, garbage]))
    assert judge(banks(room, 1), widened, "GAME-1").verdict == REGRESSION


@pytest.mark.parametrize("interval", [1, 4])
def test_a_capture_is_judged_on_the_scene_inside_it(banks, interval):
    """Before and after it, the same game is played otherwise."""
    other = lambda tick: with_hero(court(tick % 50, hero=0 * HERO), 90 - tick % 50, 30)  # noqa: E731
    pictures = dumps(other, 3, until=60) | dumps(court, 3, boot=60) | dumps(other, 3, boot=126, until=40)
    summary = judge(banks(court, interval), pictures, "GAME-1", allow=MOTION * (interval > 1))
    assert summary.verdict == "validated", summary.reason
    assert [(part.kind, part.first_frame) for part in summary.segments[:2]] == [("lead_in", 0), ("scene", 60)]
    broken = pictures | {60: other(7), 63: other(10)}
    assert judge(banks(court, interval), broken, "GAME-1", allow=MOTION).verdict != "validated"


def slides(tick):
    return level(tick // 16, WIDTH)


def test_a_lone_scenes_opening_is_no_title(banks):
    assert judge(banks(slides, 1), dumps(slides, 3), "GAME-1").segments[0].kind == "scene"
    broken = dumps(slides, 3) | {3: with_hero(slides(3), 20)}
    assert judge(banks(slides, 1), broken, "GAME-1").first_bad_frame == 3


@pytest.mark.parametrize(
    "draw",
    [
        lambda tick: dimmed(room(0), (TICKS - 1 - tick) / 16),
        lambda tick: dimmed(room(tick), tick / 16),
        lambda tick: dimmed(room(tick), 0.05),
        lambda tick: np.roll(np.tile(LEVEL[:8, :8], (12, 16)), tick, axis=1),
    ],
    ids=["fades_out", "fades_in", "nearly_black", "tiled"],
)
@pytest.mark.parametrize("interval", [1, 4])
def test_a_reference_is_validated_against_itself(banks, draw, interval):
    summary = judge(banks(draw, interval), dumps(draw, interval), "GAME-1", tolerance=0)
    assert summary.verdict == "validated", summary.reason


def test_a_finding_in_a_whole_picture_reads_as_a_sentence(banks):
    upside_down = dumps(scroller, 3) | {30: scroller(30)[::-1]}
    sentence = judge(banks(scroller, 1), upside_down, "GAME-1").reason
    assert sentence.count("picture") <= 1 and sentence.startswith("From frame 30, ")


@pytest.mark.parametrize("scene", ["GAME-1", "GAME-2"])
def test_while_two_scenes_are_alike_it_is_the_expected_one_that_plays(tmp_path, scene):
    def parts(tick):
        return court(tick) if tick < 24 else court(tick, ball=0x20F020, hero=HERO[::-1])

    bank = bank_of(tmp_path, {"GAME-1": dumps(court), "GAME-2": dumps(parts)})
    hung = judge(bank, {number: court(min(number, 20)) for number in range(0, TICKS, 4)}, scene)
    short = judge(bank, dumps(court, 4, until=22), scene)
    assert (hung.dominant_failure_mode, hung.best_global_match_scene) == ("frozen", scene)
    assert (short.dominant_failure_mode, short.best_global_match_scene) == ("ended_early", scene)


def test_a_small_thing_that_is_gone_from_most_dumps_between_ticks_is_no_flicker(banks):
    pictures = dumps(court, 4, phase=1)
    pictures |= {tick: court(tick, ball=0) for tick in (21, 25, 33, 37, 45, 49)}
    summary = judge(banks(court, 4), pictures, "GAME-1", allow=MOTION)
    assert (summary.verdict, summary.first_bad_frame) == (REGRESSION, 21)


def test_a_ball_of_another_colour_between_ticks_is_no_motion(banks):
    pictures = dumps(court, 4, phase=1) | {tick: court(tick, ball=0x00F8F8) for tick in (21, 25)}
    assert judge(banks(court, 4), pictures, "GAME-1", allow=MOTION).verdict == REGRESSION


def test_one_dump_that_is_a_frame_too_late_leaves_the_others_on_their_frames(banks):
    pictures = dumps(room, 4, boot=9) | {19: room(12)}
    pictures[41][20:24, 60:64] = 0x205020
    summary = judge(banks(room, 4), dict(sorted(pictures.items())), "GAME-1", allow=BOTH)
    assert is_regression(summary) and summary.first_bad_frame == 41, summary.reason


@pytest.mark.parametrize("leaves", [False, True])
def test_earlier_play_may_cross_another_scenes_path_if_it_then_leaves_it(tmp_path, leaves):
    def played(tick):
        is_off = 20 <= tick < 28 or (leaves and tick >= 44)
        return with_hero(LEVEL[:, :WIDTH].copy(), 10 + tick, 60 - is_off)

    bank = bank_of(tmp_path, {"ROOM-1": dumps(room), "COURT-1": dumps(court)})
    summary = judge(bank, dumps(played, 4) | dumps(court, 4, boot=200), "COURT-1")
    assert (summary.verdict == "validated", is_regression(summary)) == (leaves, not leaves), summary.reason


def test_dumps_that_are_other_frames_of_a_cycle_do_not_break_a_playing_up(tmp_path):
    def waiting(tick):
        picture = room(min(tick, 100) // 2 + max(tick - 220, 0) // 2)
        if 100 <= tick < 220:
            picture[10:16, 20 + 3 * (tick // 2 % 7) :][:, :6] = 0xF8F800
        return picture

    bank = bank_of(tmp_path, {"GAME-1": dumps(waiting, 4, until=280)})
    summary = judge(bank, dumps(waiting, 6, 2, boot=40, until=280), "GAME-1", allow=BOTH)
    assert (summary.verdict, summary.segments[0].last_frame) == ("validated", 312), summary.reason
