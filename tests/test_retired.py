"""The judge by trials, which refbank no longer calls and released programs may."""

import pytest
from worlds import dumps_of, write_frames

from analyze._judge.read.captures import load_run
from analyze._judge.read.footage import read_footage
from analyze._retired.best_trial import best_take
from analyze._retired.excerpt import excerpt_of
from analyze._retired.frames import frame_results
from analyze._retired.rivals import best_trial, is_playing, proposed_scenes, rerouted
from analyze._retired.views import TrialPictures
from refbank.demo import FAULTS, Variation
from refbank.progress import Reporter

ELSEWHERE = Variation(crop=True, night=True, offset=(-40, 14), raft=3, telemetry=True, wipe=40, interval=24)


def tried(bank, folder, fault):
    write_frames(folder / "run", dumps_of("FISHING-2", ELSEWHERE, fault))
    run = load_run(folder / "run")
    footage = read_footage(run.dumps, bank.profile, 1, Reporter())
    return footage, *best_take(run, bank, footage, "FISHING-2", frozenset(bank.profile.allow))


@pytest.mark.parametrize(
    "fault", [None, "title", "no_actors", "freeze", "hole", "seam", "displaced", "early_end"]
)
def test_a_trial_names_the_fault(demo_bank, tmp_path, fault):
    _, outcome, _ = tried(demo_bank, tmp_path, fault)
    assert outcome.mode == (FAULTS[fault].mode if fault else "none")


def test_a_trial_has_frames_pictures_and_an_excerpt(demo_bank, tmp_path):
    footage, outcome, retriever = tried(demo_bank, tmp_path, "hole")
    frames, pictures = frame_results(outcome.trial, retriever, None), TrialPictures(outcome.trial)
    index = next(n for n, frame in enumerate(frames) if frame.state == "mismatch")
    assert pictures.difference(index).box == frames[index].mismatch_box
    assert len(pictures.reference(index, frames[index].reference_match)) == 2
    assert excerpt_of(demo_bank, footage, outcome.trial, None, None).dumps[0].file.number == 96


def test_a_rival_takes_over(demo_bank, tmp_path):
    footage, outcome, retriever = tried(demo_bank, tmp_path, "other_family")
    allowed = frozenset(demo_bank.profile.allow)
    rival = best_trial(
        demo_bank, footage, proposed_scenes(demo_bank, footage, outcome.trial, retriever, allowed), allowed
    )
    assert is_playing(rival, outcome.trial)
    assert rerouted(outcome, rival).mode == "wrong_family"
