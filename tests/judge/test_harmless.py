"""Seeded property tests: harmless changes are never blamed, and never hide a fault."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from judging import dithered, learned
from worlds import changed, dumps_of, judge

from refbank.demo import FAULTS, SCENES, Variation

STAGED = [name for name, scene in SCENES.items() if scene.has_stage]
LASTING = ["no_actors", "other_family", "hole", "no_legs", "ghost", "trails", "displaced", "recoloured"]


CAPTURE_PATHS = {
    "as it is": lambda picture: picture,
    "dither": dithered,
    "twice the size": lambda picture: picture.repeat(2, 0).repeat(2, 1),
    "twice as wide": lambda picture: picture.repeat(2, 1),
    "letterbox": lambda picture: np.pad(picture, ((20, 20), (0, 0))),
    "border": lambda picture: np.pad(picture, 16),
}


def drawn(seed, scenes):
    """A scene, a look and a path. Hypothesis would draw others whenever a number in the source changes."""
    rng = Random(seed)
    look = Variation(
        backdrop=rng.randint(0, 2),
        clouds=rng.randint(0, 5),
        raft=rng.randint(0, 3),
        offset=(rng.randint(-40, 20), rng.randint(-14, 14)),  # further down, the action leaves the view
        speed=rng.uniform(0.63, 1),
        interval=rng.randint(12, 30),
        phase=rng.randint(0, 11),
        loops=rng.randint(1, 2),
        lead_in=rng.choice([0, 96, 300]),
        wipe=rng.choice([0, 40]),
        black_tail=rng.choice([0, 60]),
        **{name: rng.random() < 0.5 for name in ("night", "low_tide", "telemetry", "crop", "colours_15_bit")},
    )
    scene, path = rng.choice(list(scenes)), rng.choice(list(CAPTURE_PATHS))
    # Dither makes 15-bit colour itself, and a run has one conversion.
    return scene, replace(look, colours_15_bit=look.colours_15_bit and path != "dither"), path


def assert_harmless(bank, scene, look, path):
    pictures = changed(dumps_of(scene, look), CAPTURE_PATHS[path])
    summary = judge(learned(bank, (scene, pictures)), pictures, scene)  # a regression is not learned
    assert summary.verdict == "validated", summary.reason


@pytest.mark.parametrize("seed", range(8))
def test_a_correct_run_is_at_worst_new(demo_bank, seed):
    assert_harmless(demo_bank, *drawn(seed, SCENES))


@pytest.mark.parametrize("fault", LASTING)
def test_a_fault_keeps_its_name(demo_bank, fault):
    scene, look, path = drawn(fault, STAGED)
    look = replace(look, low_tide=False)  # waves that are new can be told only around a known pose
    summary = judge(demo_bank, changed(dumps_of(scene, look, fault), CAPTURE_PATHS[path]), scene)
    assert summary.dominant_failure_mode == FAULTS[fault].mode, summary.reason


@pytest.mark.parametrize(
    ("scene", "look", "path"),
    [
        ("VISITOR-2", Variation(telemetry=True), "twice as wide"),
        ("PLAY-1", Variation(backdrop=1, crop=True), "letterbox"),
        ("FISHING-2", Variation(offset=(-7, 19)), "letterbox"),
        ("FISHING-2", Variation(offset=(0, -8), backdrop=2, telemetry=True, crop=True), "as it is"),
        (
            "FISHING-2",
            Variation(night=True, offset=(17, 1), speed=0.79, interval=13, phase=11, lead_in=300, wipe=40),
            "as it is",
        ),
        ("REST-2", Variation(telemetry=True, speed=0.9, phase=7), "border"),
        (
            "PLAY-2",
            Variation(telemetry=True, speed=0.865, interval=15, phase=5, lead_in=0, wipe=40, black_tail=60),
            "as it is",
        ),
    ],
)
def test_changes_that_interact_stay_harmless(demo_bank, scene, look, path):
    assert_harmless(demo_bank, scene, look, path)


def test_wrong_colours_are_named_through_dither(demo_bank):
    pictures = changed(dumps_of("PLAY-1", Variation(backdrop=1), "recoloured"), dithered)
    assert judge(demo_bank, pictures, "PLAY-1").dominant_failure_mode == "wrong_colours"


@pytest.mark.parametrize("rows", [np.s_[:224], np.s_[16:]], ids=["top", "bottom"])
def test_a_crop_off_the_centre_is_missing_picture_and_no_moved_stage(demo_bank, rows):
    summary = judge(demo_bank, changed(dumps_of("PLAY-1"), lambda picture: picture[rows]), "PLAY-1")
    assert (summary.dominant_failure_mode, summary.variations) == ("content_missing", ()), summary.reason
