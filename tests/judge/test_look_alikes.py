"""Scenes that share pictures, and actors who never leave their place."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from judging import learned, new_kinds, numbered
from worlds import bank_of, judge

from refbank.demo import SCENES, Variation, paint
from refbank.demo.cast import pip, snips, thing
from refbank.demo.scenes import Beat, Scene
from refbank.demo.shots import Shot

SHARED = 60  # frames with which three scenes begin


def strolling(steps, thing_held=None):
    for step in range(steps):
        x = 120 + step
        held = [thing(thing_held, x + 12, 160)] if thing_held else []
        yield Beat([pip(x, 174, hand=(4, step % 5), stride=(3, 1, -3, -1)[step % 4]), *held])


def crabbing(steps, y):
    for step in range(steps):
        yield Beat([pip(200, 174, hand=(4, step % 3), seated=True), snips(104 + 2 * step, y, step)])


def standing(hand):
    for step in range(30):
        yield Beat([pip(112, 150, hand=(hand, -8 + step % 3)), snips(104 + step, 182, step)])


SCRIPTS = {
    "WALK-1": lambda: [*strolling(SHARED), *islice(strolling(SHARED + 16, "FISH"), SHARED, None)],
    "WALK-2": lambda: strolling(SHARED + 16),
    "CRAB-1": lambda: [*strolling(SHARED), *crabbing(24, 184)],
    "STAND-1": lambda: standing(6),
    "LATE-1": lambda: [Beat([]), Beat([]), *crabbing(30, 178)],
    "SIT-1": lambda: [*crabbing(30, 176), *[Beat([pip(190, 170, seated=True)])] * 12],
    "IDLE-1": lambda: [Beat([pip(150, 172, hand=(5, step // 2 % 4))]) for step in range(48)],
    "SWAP-1": lambda: [*crabbing(8, 170), *strolling(SHARED)],
    "SWAP-2": lambda: [*crabbing(8, 173), *strolling(SHARED)],
}


def shots(script, look=None):
    scene = Scene("", script, look or Variation())
    return [Shot(scene, scene.look, beat, beat) for beat in range(len(scene.beats))]


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    scripts = SCRIPTS | {name: SCENES[name].script for name in ("FISHING-1", "PLAY-2", "VISITOR-2")}
    scenes = {name: numbered([shot.picture() for shot in shots(own)], 1) for name, own in scripts.items()}
    return bank_of(tmp_path_factory.mktemp("alike") / "references", scenes, "demo-island")


def legless(shot):
    picture, actor = shot.picture(shot.actors[:1]), shot.actors[0]
    legs = slice(actor.y + actor.box.height - 4, None), slice(actor.x, actor.x + actor.box.width)
    picture[legs] = shot.picture([])[legs]
    return picture


def test_a_fault_that_neither_scene_has_does_not_choose_the_other(bank):
    own = shots(SCRIPTS["WALK-1"])
    pictures = [shot.picture() for shot in own[:SHARED]] + [legless(shot) for shot in own[SHARED:]]
    summary = judge(bank, numbered(pictures), "WALK-1")
    assert (summary.dominant_failure_mode, summary.first_bad_frame) == ("content_missing", SHARED * 12)


def test_a_fault_that_neither_scene_has_does_not_make_the_second_turn_the_other(bank):
    own = shots(SCRIPTS["WALK-1"])
    again = [shot.picture() for shot in own[:SHARED]] + [legless(shot) for shot in own[SHARED:]]
    summary = judge(bank, numbered([*(shot.picture() for shot in own), *again]), "WALK-1")
    assert "when WALK-1 plays again" in summary.reason


def test_a_look_alike_that_parts_from_the_expected_scene_is_named(bank):
    summary = judge(bank, numbered([shot.picture() for shot in shots(SCRIPTS["WALK-2"])]), "WALK-1")
    assert (summary.dominant_failure_mode, summary.best_global_match_scene) == ("wrong_scene", "WALK-2")


def test_a_look_alike_is_named_however_long_the_ending_that_both_share(bank):
    summary = judge(bank, numbered([shot.picture() for shot in shots(SCRIPTS["SWAP-2"])]), "SWAP-1")
    assert (summary.dominant_failure_mode, summary.best_global_match_scene) == ("wrong_scene", "SWAP-2")


def test_a_stage_that_stays_as_empty_as_the_scene_opens_lacks_its_actors(bank):
    summary = judge(bank, numbered([shot.picture([]) for shot in shots(SCRIPTS["LATE-1"])]), "LATE-1")
    assert summary.dominant_failure_mode == "background_only_missing_sprites", summary.reason


def test_an_actor_whose_colours_break_while_he_holds_the_last_pose_is_not_of_another_scene(bank):
    own = shots(SCRIPTS["SIT-1"])
    wrong = [replace(actor, pixels=actor.pixels ^ np.uint32(0x804020)) for actor in own[-1].actors]
    pictures = [*(shot.picture() for shot in own[:32]), *(shot.picture(wrong) for shot in own[32:])]
    assert judge(bank, numbered(pictures), "SIT-1").dominant_failure_mode == "wrong_colours"


def test_a_scene_is_not_proved_where_something_unknown_takes_the_place_of_its_last_steps(bank):
    own = shots(SCRIPTS["WALK-2"])
    assert judge(bank, numbered([shot.picture() for shot in own]), "WALK-2").verdict == "validated"
    pictures = [
        *(shot.picture() for shot in own[:-2]),
        *(s.picture([snips(150, 160, 0).sprite]) for s in own[-2:]),
    ]
    assert judge(bank, numbered(pictures), "WALK-2").verdict != "validated"


@pytest.mark.parametrize("since", [12, 24])
def test_the_later_half_of_a_scene_that_repeats_itself_does_not_pass_for_the_whole(bank, since):
    own = shots(SCRIPTS["IDLE-1"])
    pictures = [shot.picture([] if since <= n < since + 3 else None) for n, shot in enumerate(own)]
    assert judge(bank, numbered(pictures), "IDLE-1").verdict != "validated"


@pytest.mark.parametrize("scene", ["WALK-1", "WALK-2"])
def test_a_shared_opening_belongs_to_the_scene_that_goes_on(bank, scene):
    own = shots(SCRIPTS[scene])
    slowing = [*own[:SHARED:12], *(shot for shot in own[SHARED:] for _ in range(2))]
    summary = judge(bank, numbered([shot.picture() for shot in slowing]), "PLAY-2")
    assert [segment.scene for segment in summary.segments if segment.scene] == [scene]


def test_a_shared_opening_belongs_to_a_scene_whose_sparse_reference_skipped_it(tmp_path):
    scripts = SCRIPTS | {name: SCENES[name].script for name in ("FISHING-1", "PLAY-2")}
    scripts["CRAB-1"] = lambda: [*strolling(12), *crabbing(60, 184)]
    scenes = {name: numbered([shot.picture() for shot in shots(own)], 1) for name, own in scripts.items()}
    played = list(scenes["CRAB-1"].values())
    scenes["CRAB-1"] = numbered(played[::4], 4)
    summary = judge(bank_of(tmp_path / "references", scenes, "demo-island"), numbered(played), "CRAB-1")
    assert (new_kinds(summary), summary.best_global_match_scene) == ({"between"}, "CRAB-1")


def test_an_actor_who_never_leaves_his_place_and_is_drawn_otherwise_is_not_missing(bank):
    def smudged(shot):
        picture, actor = shot.picture(), shot.actors[0]
        shirt = picture[actor.y + 11 : actor.y + 17, actor.x + 3 : actor.x + 10]
        shirt[:] = np.roll(shirt, 1, axis=0)
        return picture

    own = shots(SCRIPTS["STAND-1"], Variation(backdrop=1))
    pictures = [smudged(shot) if n in (20, 21, 22) else shot.picture() for n, shot in enumerate(own)]
    summary = judge(bank, numbered(pictures), "STAND-1")
    assert summary.first_bad_frame == 20 * 12
    assert summary.dominant_failure_mode in ("content_changed", "wrong_colours")


def test_a_prop_that_leaves_late_uncovers_a_backdrop_that_shared_its_outlines_colour(tmp_path):
    def dithered(shot):
        y, x = np.indices(shot.ocean.shape)
        night = np.where((x + y) % 2, 0x101040, paint.BARK_DARK).astype(np.uint32)
        return paint.painted(night, [*shot.stage.values(), *shot.actors])

    moored, gone = (shots(SCRIPTS["WALK-2"], Variation(raft=raft)) for raft in (3, 0))
    sailing = moored[:64] + gone[64:]
    scenes = {"SAIL-1": numbered(map(dithered, sailing), 1)}
    for name, draw in {"FISHING-1": dithered, "PLAY-1": dithered, "PLAY-2": Shot.picture}.items():
        scenes[name] = numbered(map(draw, shots(SCENES[name].script, Variation(raft=0))), 1)
    bank = bank_of(tmp_path / "references", scenes, "demo-island")
    pictures = numbered(map(Shot.picture, sailing))
    assert judge(learned(bank, ("SAIL-1", pictures)), pictures, "SAIL-1").verdict == "validated"


def test_the_fuller_of_two_poses_is_taken_where_all_that_it_adds_lies_before_a_prop(tmp_path):
    def script():
        yield from crabbing(12, 176)
        for step in range(30):
            yield Beat([pip(190, 170, seated=True), *[snips(276, 170, 0)] * (step == 14)])
        yield from crabbing(12, 180)

    scripts = {"PEEK-1": script} | {name: SCENES[name].script for name in ("FISHING-1", "PLAY-2")}
    scenes = {name: numbered([shot.picture() for shot in shots(own)], 1) for name, own in scripts.items()}
    bank, played = bank_of(tmp_path / "references", scenes, "demo-island"), list(scenes["PEEK-1"].values())
    summary = judge(bank, numbered(played[1::5]), "PEEK-1")
    assert summary.verdict == "validated", summary.reason


def test_a_last_pose_that_a_sparse_reference_skipped_does_not_make_the_others_another_scenes(tmp_path):
    def script(y):
        return lambda: [*strolling(20), *crabbing(12, y), *islice(strolling(42), 20, None)]

    scripts = {"ONE-1": script(170), "TWO-1": script(184), "PLAY-2": SCENES["PLAY-2"].script}
    scenes = {name: numbered([shot.picture() for shot in shots(own)], 1) for name, own in scripts.items()}
    played = list(scenes["ONE-1"].values())
    scenes["ONE-1"] = numbered(played[::4], 4)
    summary = judge(bank_of(tmp_path / "references", scenes, "demo-island"), numbered(played), "ONE-1")
    assert summary.verdict == "inconclusive", summary.reason


def blotted(shot):
    picture = shot.picture()
    picture[shot.actors[0].box.grown(3).slices] = 0xF800F8
    return picture


AT_AN_END = {
    "blotted": blotted,
    "recoloured": lambda s: s.picture(
        [replace(own, pixels=own.pixels ^ np.uint32(0x804020)) for own in s.actors]
    ),
    "upside down": lambda shot: shot.picture()[::-1].copy(),
}


@pytest.mark.parametrize("end", [0, -1])
@pytest.mark.parametrize("damage", AT_AN_END)
@pytest.mark.parametrize("scene", ["WALK-2", "SIT-1"])
def test_without_a_clock_a_damaged_first_or_last_dump_is_not_taken_for_a_walk(bank, scene, damage, end):
    own = shots(SCRIPTS[scene])[::3]
    pictures = [shot.picture() for shot in own]
    assert judge(bank, numbered(pictures), scene).verdict == "validated"
    pictures[end] = AT_AN_END[damage](own[end])
    assert judge(bank, numbered(pictures), scene).verdict != "validated"


def test_a_further_playing_of_which_only_a_few_spoilt_poses_are_known_is_not_passed(bank):
    own = shots(SCRIPTS["WALK-2"])[::3]

    def wrecked(n, shot):
        litter = [snips(104 + 9 * k, 184, n).sprite for k in range(3 + n % 4)]
        return shot.picture([*litter, *shot.actors] if n % 7 == 1 else litter)

    pictures = [*(shot.picture() for shot in own), *(wrecked(n, shot) for n, shot in enumerate(own))]
    pictures[len(own)] = own[0].picture([snips(200, 184, 0).sprite])
    assert judge(bank, numbered(pictures), "WALK-2").verdict != "validated"


def test_a_scene_that_is_cut_short_does_not_pass_because_its_first_poses_come_again(tmp_path):
    def idle(*hands):
        return [Beat([pip(150, 172, hand=(5, hand))]) for hand in hands]

    def script():
        fidget = [*idle(*[0] * 12), *idle(2, 2, 4, 4, 0, 0) * 2]
        return [*strolling(12), *fidget, *crabbing(16, 176), *idle(0), *crabbing(16, 180), *fidget[::-1]]

    scripts = {"FIDGET-1": script} | {name: SCENES[name].script for name in ("FISHING-1", "PLAY-2")}
    scenes = {name: numbered([shot.picture() for shot in shots(own)], 1) for name, own in scripts.items()}
    bank, played = bank_of(tmp_path / "references", scenes, "demo-island"), list(scenes["FIDGET-1"].values())
    assert judge(bank, numbered(played[1::7]), "FIDGET-1").verdict == "validated"
    assert (
        judge(
            bank, numbered([played[n] for n in (1, 8, 13, 17, 21, 24, 28)]), "FIDGET-1"
        ).dominant_failure_mode
        == "ended_early"
    )
