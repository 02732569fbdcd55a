"""A later scene whose actor is damaged beyond recognition is no walk, and no branch of the script."""

from dataclasses import replace

import numpy as np
import pytest
from judging import is_regression, learned, numbered
from worlds import bank_of, judge

from refbank.demo import SCENES, Variation, paint
from refbank.demo.cast import pip
from refbank.demo.scenes import Beat, Scene
from refbank.demo.shots import Shot
from refbank.profile.model import find_profile

LOOK = Variation()
# Its poses come round again, so that its first few dumps could be all of it at a faster pace.
WAVING = Scene("", lambda: (Beat([pip(130, 170, hand=(5, -9 + n % 5))]) for n in range(60)), LOOK)
WALKING = Scene("", lambda: (Beat([pip(120 + n, 176, hand=(4, n % 5))]) for n in range(60)), LOOK)
PLAYS = {name: SCENES[name] for name in ("FISHING-1", "PLAY-2", "VISITOR-2")}
PLAYS |= {"REST-9": WAVING, "WALK-9": WALKING}


def silhouette(actor):
    mask = np.pad(actor.mask, ((0, 0), (0, 1)))
    mask[::4, 1:] |= mask[::4, :-1].copy()
    return replace(actor, pixels=np.full(mask.shape, paint.PURPLE, np.uint32), mask=mask)


def inked(actor):
    return replace(actor, pixels=np.full_like(actor.pixels, paint.RED))


def upside_down(actor):
    return replace(actor, pixels=actor.pixels[::-1].copy(), mask=actor.mask[::-1].copy())


def far_off(actor):
    return actor.moved((40, -3))


def pictures_of(name, damage=None, since=0, step=4):
    shots = [Shot(PLAYS[name], LOOK, n, n // step) for n in range(0, len(PLAYS[name].beats), step)]
    return [
        shot.picture(list(map(damage, shot.actors)) if damage and n >= since else None)
        for n, shot in enumerate(shots)
    ]


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("branching")
    (folder / "mine.toml").write_text("random_branches = true\n" + find_profile("demo-island").read_text())
    scenes = {name: dict(enumerate(pictures_of(name, step=1))) for name in PLAYS}
    bank = bank_of(folder / "references", scenes, str(folder / "mine.toml"))
    return learned(bank, *((name, numbered(pictures_of(name), 48)) for name in ("PLAY-2", "FISHING-1")))


def judged(bank, scene, pictures):
    return judge(bank, numbered(pictures, 48), scene)


@pytest.mark.parametrize("damage", [None, inked, upside_down, far_off])
def test_a_later_scene_that_breaks_after_a_few_dumps_fails_the_run(bank, damage):
    run = [*pictures_of("PLAY-2"), *pictures_of("REST-9", damage, since=3), *pictures_of("FISHING-1")]
    summary = judged(bank, "PLAY-2", run)
    assert (summary.verdict == "validated", "in REST-9" in summary.reason) == (not damage, bool(damage)), (
        summary.reason
    )


def test_a_later_scene_may_take_another_branch_after_two_dumps(bank):
    stretching = [
        Shot(WAVING, LOOK, 0, n).picture([pip(130, 170, hand=(7, n % 3), stride=3).sprite]) for n in range(12)
    ]
    run = [*pictures_of("PLAY-2"), *pictures_of("REST-9")[:2], *stretching, *pictures_of("FISHING-1")]
    assert judged(bank, "PLAY-2", run).verdict == "validated"


def test_a_second_turn_with_only_the_outlines_right_fails_the_run(bank):
    summary = judged(bank, "FISHING-1", [*pictures_of("FISHING-1"), *pictures_of("FISHING-1", silhouette)])
    assert summary.verdict == "visually_close_semantically_wrong"


def test_a_second_turn_beside_a_ghost_is_not_validated(tmp_path):
    steps = [pip(60 + 18 * n, 125, hand=(4 + n % 3, -n)) for n in range(12)]
    turns = [*([step] for step in steps[:6]), steps[:6], *([step] for step in steps[6:])]
    beats = [Beat(turn) for turn in turns for _ in range(4)]
    shots = [Shot(Scene("", lambda: iter(beats), LOOK), LOOK, n, n) for n in range(len(beats))]
    scenes = {name: dict(enumerate(pictures_of(name, step=1))) for name in ("FISHING-1", "PLAY-2")}
    bank = bank_of(tmp_path, scenes | {"WALK-8": dict(enumerate(s.picture() for s in shots))}, "demo-island")
    # The ghost is like the pose with most probes, which hides that each dump has its own pose whole too.
    ghost = [*map(inked, shots[24].actors[:2]), *shots[24].actors[2:]]
    run, haunted = ([s.picture([*more, *s.actors]) for s in shots[::4]] for more in ([], ghost))
    assert judged(bank, "WALK-8", run).verdict == "validated"
    summary = judged(bank, "WALK-8", [*run, *haunted[7:]])
    assert summary.verdict != "validated" and summary.segments[-1].scene == "WALK-8"


def test_poses_that_come_round_again_may_be_dumped_at_any_interval(bank):
    summary = judged(bank, "REST-9", pictures_of("REST-9"))
    assert not is_regression(summary), summary.reason


def test_an_actor_who_is_upside_down_is_called_so(bank):
    assert "is upside down" in judged(bank, "REST-9", pictures_of("REST-9", upside_down, since=7)).reason


def test_a_pose_that_only_loses_pixels_is_no_branch(bank):
    def tattered(actor):
        mask, pixels = actor.mask.copy(), actor.pixels.copy()
        mask[-3:], pixels[10:16, 3:10] = False, np.roll(pixels[10:16, 3:10], 1, axis=0)
        return replace(actor, pixels=pixels, mask=mask)

    run = [*pictures_of("PLAY-2"), *pictures_of("WALK-9", tattered, since=5), *pictures_of("FISHING-1")]
    assert judged(bank, "PLAY-2", run).verdict == "visually_close_semantically_wrong"


def test_a_wipe_may_begin_while_the_actors_still_move(bank):
    scene = pictures_of("FISHING-1")
    wiped = pictures_of("PLAY-2")[2]
    wiped[:, :8] = 0
    summary = judged(bank, "FISHING-1", [*scene, wiped, np.zeros_like(wiped)])
    assert summary.verdict == "validated"


def test_an_actor_who_is_gone_while_the_last_pose_may_still_be_held_is_not_validated(tmp_path):
    holding = Scene("", lambda: (Beat([pip(120 + min(n, 30), 176, hand=(4, 0))]) for n in range(48)), LOOK)
    shots = [Shot(holding, LOOK, n, n) for n in range(48)]
    scenes = {"WALK-8": dict(enumerate(shot.picture() for shot in shots))}
    scenes |= {name: dict(enumerate(pictures_of(name, step=1))) for name in ("FISHING-1", "PLAY-2")}
    bank = bank_of(tmp_path, scenes, "demo-island")
    run = [shot.picture() for shot in shots[::4]]
    assert judged(bank, "WALK-8", run).verdict == "validated"
    assert judged(bank, "WALK-8", [*run[:-3], *(s.picture([]) for s in shots[36::4])]).verdict != "validated"
