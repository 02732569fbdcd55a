"""Runs that go on after their scene, or play it again on a new stage."""

from dataclasses import replace

import numpy as np
import pytest
from games import dimmed
from judging import is_regression, learned, numbered
from worlds import Taught, changed, dumps_of, joined, judge, story_of, studied

from refbank.demo import SCENES, Variation
from refbank.demo.shots import Shot
from refbank.parts.library import known_of

LOOK = Variation(crop=True, colours_15_bit=True, backdrop=2, raft=3, interval=18)
AGAIN = Variation(
    crop=True, colours_15_bit=True, night=True, offset=(-30, 10), low_tide=True, lead_in=0, interval=18
)
STORY = ["FISHING-2", "REST-1", "PLAY-2"]


def played(summary):
    return [(segment.scene, segment.verdict) for segment in summary.segments if segment.scene]


def with_noise(picture):
    picture[100:130, 20:70] = np.random.default_rng(1).integers(0, 1 << 24, (30, 50))
    return picture


@pytest.fixture(scope="module")
def story():
    return story_of(STORY, LOOK)


@pytest.fixture(scope="module")
def bank(demo_bank, story):
    """It knows the scenery, and has seen nothing that lies outside the scenes."""
    found = studied(demo_bank, (STORY[0], story), ("PLAY-2", dumps_of("PLAY-2", AGAIN)))
    parts = found.facts([group for group in found.groups if group.kind != "outside"])
    return Taught(demo_bank, known_of(demo_bank).plus(*parts))


@pytest.fixture(scope="module")
def healthy(bank, story):
    return judge(bank, story, "FISHING-2")


def test_a_story_is_cut_into_what_played(healthy, story):
    assert (healthy.verdict, healthy.best_global_match_scene) == ("validated", "FISHING-2")
    assert played(healthy) == [(scene, "validated") for scene in STORY]
    assert [segment.kind for segment in healthy.segments] == ["lead_in", *["scene", "between"] * 2, "scene"]
    numbers = [n for s in healthy.segments for n in story if s.first_frame <= n <= s.last_frame]
    assert numbers == list(story)


def test_the_ledger_adds_up_and_walks_and_boot_screens_are_unchecked(healthy):
    ledger = healthy.ledger
    assert ledger.same + ledger.allowed + ledger.unchecked == pytest.approx(1)
    assert ledger.wrong == 0 and ledger.allowed > 0.3  # another scene's reference shows this backdrop
    whys = {(entry.why, entry.first_frame) for entry in healthy.unchecked}
    assert {("boot screens", 0), ("what plays between scenes", healthy.segments[2].first_frame)} <= whys


@pytest.mark.parametrize("scene", STORY[1:])
def test_the_expected_scene_may_lie_anywhere(bank, story, scene):
    summary = judge(bank, story, scene)
    assert (summary.verdict, summary.best_global_match_scene) == ("validated", scene)


def test_with_no_expected_scene_a_run_gets_the_list_of_what_played(bank, story):
    summary = judge(bank, story, None)
    assert (summary.verdict, summary.best_global_match_scene) == ("validated", "FISHING-2")
    assert "What played: FISHING-2, REST-1, PLAY-2." in summary.notes


def test_a_story_without_the_expected_scene_fails(bank, story):
    summary = judge(bank, story, "VISITOR-1")
    assert (summary.dominant_failure_mode, summary.best_global_match_scene) == ("wrong_family", "FISHING-2")
    assert [scene for scene, _ in played(summary)] == STORY


@pytest.mark.parametrize("turn", [0, 1, 2])
@pytest.mark.parametrize(("fault", "mode"), [("no_legs", "content_missing"), ("displaced", "displaced")])
def test_a_fault_in_any_scene_fails_the_run(bank, healthy, turn, fault, mode):
    summary = judge(bank, story_of(STORY, LOOK, [None] * turn + [fault]), "FISHING-2")
    assert summary.dominant_failure_mode == mode
    assert [scene for scene, verdict in played(summary) if verdict != "validated"] == [STORY[turn]]
    assert (f"in {STORY[turn]}," in summary.reason) == (turn > 0)


def test_a_scene_that_breaks_off_for_the_next_is_not_validated(bank):
    summary = judge(bank, story_of(STORY, LOOK, ["early_end"]), "FISHING-2")
    assert summary.dominant_failure_mode == "wrong_family"


@pytest.mark.parametrize("left", [1, 2, 9])
def test_a_later_scene_may_be_cut_off(bank, story, healthy, left):
    end = healthy.segments[-1].first_frame + left * LOOK.interval
    summary = judge(bank, {n: picture for n, picture in story.items() if n < end}, "FISHING-2")
    assert summary.verdict == "validated"
    assert ("PLAY-2", "validated") not in played(summary)


def test_garbage_on_the_title_is_wrong(bank, story):
    summary = judge(bank, story | {54: with_noise(story[54].copy())}, "FISHING-2")
    assert (summary.verdict, summary.first_bad_frame) == ("visually_close_semantically_wrong", 54)


def test_what_plays_between_scenes_is_listed_as_new_and_leaves_the_verdict_alone(healthy):
    walk = healthy.segments[2]
    listed = [thing for thing in healthy.new if thing.first_frame == walk.first_frame]
    assert (healthy.verdict, [(own.kind, own.counts) for own in listed]) == (
        "validated",
        [("outside", False)],
    )


def test_garbage_outside_the_scenes_is_shown_as_new_though_all_else_was_accepted(demo_bank, story, healthy):
    bank, (bare_ocean, _, walk, *_) = learned(demo_bank, ("FISHING-2", story)), healthy.segments
    for number in (bare_ocean.last_frame, walk.last_frame):
        summary = judge(bank, story | {number: with_noise(story[number].copy())}, "FISHING-2")
        assert [own.first_frame for own in (*summary.findings, *summary.new)] == [number]


def test_a_scene_may_loop_on_a_new_stage_unless_strict(bank):
    pictures = joined(dumps_of("PLAY-2", LOOK), dumps_of("PLAY-2", AGAIN))
    assert played(judge(bank, pictures, "PLAY-2")) == [("PLAY-2", "validated")] * 2
    assert judge(bank, pictures, "PLAY-2", strict=True).verdict != "validated"


def test_a_fault_in_the_second_turn_fails_the_run(bank):
    summary = judge(bank, joined(dumps_of("PLAY-2", LOOK), dumps_of("PLAY-2", AGAIN, "hole")), "PLAY-2")
    assert summary.dominant_failure_mode == "content_missing"
    assert "when PLAY-2 plays again" in summary.reason


@pytest.mark.parametrize("fault", ["displaced", "recoloured", "clipping"])
def test_a_second_turn_that_is_broken_from_its_first_dump_is_no_walk(bank, fault):
    broken = list(dumps_of("PLAY-2", replace(LOOK, lead_in=0), fault).items())
    pictures = joined(dumps_of("PLAY-2", LOOK), dict(broken[len(broken) // 2 :]))
    assert judge(bank, pictures, "PLAY-2").verdict != "validated"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [(np.flipud, "upside down"), (np.fliplr, "mirrored"), (lambda own: dimmed(own, 0.5), "wrong colours")],
)
def test_a_second_turn_whose_stage_is_spoilt_throughout_is_no_unknown_scene(bank, spoil, words):
    first, again = dumps_of("PLAY-2", LOOK), changed(dumps_of("PLAY-2", AGAIN), spoil)
    pictures = joined(joined(first, {0: np.zeros_like(again[0]), 18: np.zeros_like(again[0])}), again)
    summary = judge(bank, pictures, "PLAY-2")
    assert is_regression(summary) and words in summary.reason, summary.reason


def test_a_slow_fade_after_the_scene_is_no_damage(bank):
    first = dumps_of("PLAY-2", LOOK)
    last = list(first.values())[-1]
    fade = [0 * last, 0 * last, *(dimmed(last, n // 4 / 5) for n in range(19, -1, -1))]
    assert judge(bank, joined(first, numbered(fade, 18)), "PLAY-2").verdict == "validated"


@pytest.mark.parametrize("spoil", [np.flipud, with_noise], ids=["upside-down", "noise"])
@pytest.mark.parametrize("dumps", [slice(1), slice(5), slice(-1, None), slice(-5, None)], ids=str)
def test_damage_at_an_end_of_the_scene_is_no_lead_in_or_tail(bank, spoil, dumps):
    pictures = dumps_of("PLAY-2", LOOK)
    hit = {n: pictures[n] for n in [n for n in pictures if n >= LOOK.lead_in][dumps]}
    summary = judge(bank, pictures | changed(hit, spoil), "PLAY-2")
    assert (summary.verdict, summary.first_bad_frame) == ("visually_close_semantically_wrong", min(hit))


def test_an_actor_who_is_gone_just_before_the_scene_loops_is_missing(bank):
    look = replace(LOOK, lead_in=0)
    first, bare = dumps_of("PLAY-2", look), dumps_of("PLAY-2", look, "no_actors")
    gone = {number: bare[number] for number in list(first)[-2:]}
    summary = judge(bank, joined(first | gone, first), "PLAY-2")
    assert (summary.dominant_failure_mode, summary.first_bad_frame) == ("content_missing", min(gone))


@pytest.mark.parametrize("first", ["FISHING-1", "PLAY-2"])
@pytest.mark.parametrize("after", [0, 1, 2])
def test_a_fault_just_after_a_later_scenes_first_dump_is_no_walk(demo_bank, first, after):
    def shots(scene):
        return [Shot(SCENES[scene], Variation(), n, n) for n in range(0, len(SCENES[scene].beats), 4)]

    def holed(shot):
        picture, pip = shot.picture(), shot.actors[0]
        hole = np.s_[pip.y + 10 : pip.y + 17, pip.x + 4 : pip.x + 11]
        picture[hole] = shot.picture([])[hole]
        return picture

    last, later = Shot(SCENES[first], Variation(), -1, 0), shots("FISHING-1")[: 4 + after]
    start = [shot.picture() for shot in shots(first)]
    start += [last.picture([last.actors[0].moved((x, -5))]) for x in (2, 5)]
    bank = learned(demo_bank, (first, numbered(start[:-2], 48)))
    for spoil, is_right in ((Shot.picture, True), (holed, False)):
        pictures = start + [spoil(shot) if 1 <= n < 4 else shot.picture() for n, shot in enumerate(later)]
        summary = judge(bank, numbered(pictures, 48), first)
        assert (summary.verdict == "validated") == is_right, summary.reason
