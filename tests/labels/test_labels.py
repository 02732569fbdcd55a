"""Seed labels, frame-meta, clusters, zero-shot labels, captions, the classifier and search."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
from labelled import Parrot, built, captions, command, found, world  # noqa: F401
from standins import chat_endpoint

from refbank.imaging.pixels import Box
from refbank.inputs.framemeta import Draw, FrameMeta
from refbank.labels.captioning import caption_bank, plan_captions
from refbank.labels.classifier import used_heads
from refbank.labels.clusters import find_clusters
from refbank.labels.labels import Labels
from refbank.labels.seeds import Sheets
from refbank.labels.training import train
from refbank.labels.zeroshot import zero_shot
from refbank.profile.model import load_profile
from refbank.runtime.errors import ModelUnavailable
from refbank.runtime.progress import Reporter

# ruff: noqa: F811

DOCUMENTS = ("semantic-labels.json", "captions.json", "corrections.html")


def test_every_frame_has_seed_labels_with_source_and_confidence(built):
    document = built.document("semantic-labels.json")
    assert document["format_version"] == built.document("captions.json")["format_version"] == 1
    for capture, record in zip(document["takes"], built.bank.captures, strict=True):
        assert sum(s["last"] - s["first"] + 1 for s in capture["stretches"]) == record.frame_count
        assert capture["stretches"][0]["screen_type"] == {
            "value": "title",
            "source": "pixels",
            "confidence": 1,
        }
    assert built.at("PLAY-1", 10).family.value == "PLAY"
    assert built.at("PLAY-1", 9999) is built.at("PLAY-9", 10) is None


def test_frame_meta_gives_names_and_places_and_nothing_else_is_invented(built):
    draws = json.loads((built.references / "FISHING-1/frame-meta/frame_00015.json").read_text())
    drawn = next(draw for draw in draws["visible_draws"] if draw["bmp_name"] == "PIP.BMP")
    labels = built.at("FISHING-1", 15)
    assert [(a.name, a.box) for a in labels.actors] == [
        ("Pip", Box(drawn["x"], drawn["y"], drawn["width"], drawn["height"]))
    ]
    assert {o.name: o.scenery for o in labels.objects} == {"fishing rod": False, "raft": True}
    assert built.actors("FISHING-1", 4)["Snips"] == (False, "frame-meta")
    assert built.actors("PLAY-1", 10) == {}


def test_a_sheet_drawn_off_screen_is_not_present():
    meta = FrameMeta((Draw("PIP", Box(-40, 10, 17, 29), False),), (), None)
    assert not any(seen.present for seen in Sheets(load_profile("demo-island")).sightings(meta, (240, 320)))


def test_frame_meta_spreads_to_the_same_pixels_in_another_scene(world):
    shutil.copytree(world.references / "REST-1/frames", world.references / "REST-3/frames")
    world.build()
    assert world.actors("REST-3", 5)["Pip"] == (True, "twin")
    assert world.at("REST-3", 5).actors[0].box == world.at("REST-1", 5).actors[0].box


def test_clusters_hold_each_pose_once_and_keep_to_one_family(built):
    bank, clusters = built.bank, built.document("semantic-labels.json")["clusters"]
    assert sorted(p for c in clusters for p in c["poses"]) == np.flatnonzero(bank.poses["area"]).tolist()
    assert {cluster["phase"] for cluster in clusters} == {"start", "middle", "end"}
    assert all(scene.startswith(cluster["family"]) for cluster in clusters for scene in cluster["scenes"])


def test_clusters_part_unlike_poses_and_find_the_odd_one(built):
    bank = built.bank
    vectors = np.eye(3, dtype=np.float32)[(bank.poses["take"] == bank.scenes["PLAY-2"][0]).astype(int)]
    vectors[odd := bank.captures[0].first_pose + 1] = 0, 0, 1
    clusters = find_clusters(bank, vectors)
    large = [c for c in clusters if (c.family, c.phase, c.sprite_density) == ("PLAY", "start", "low")]
    assert [{bank.capture_of(pose).scene for pose in c.poses} for c in large] == [{"PLAY-1"}, {"PLAY-2"}]
    assert [cluster.outlier for cluster in clusters if cluster.outlier] == [odd]


def test_the_same_references_give_the_same_documents(built, world):
    shutil.rmtree(world.folder)
    world.build()
    assert all(
        (world.folder / title).read_bytes() == (built.folder / title).read_bytes() for title in DOCUMENTS
    )


def test_captions_keep_to_the_budget_and_go_on_next_time(world):
    first, second = Parrot(), Parrot()
    before = caption_bank(world.bank, first, 3, Reporter())
    after = caption_bank(world.bank, second, 1000, Reporter())
    assert (before.made, after.earlier, after.made, after.waiting) == (3, 3, before.waiting, 0)
    assert len({p.tobytes() for p in first.pictures + second.pictures}) == len(captions(world))
    assert all(picture.shape == (240, 320) for picture in second.pictures)
    reasons = Counter(caption["why"] for caption in captions(world))
    assert reasons.keys() >= {"cluster centre", "first frame", "middle frame", "last frame"}
    assert plan_captions(world.bank, [], range(len(world.bank.poses))) == {}


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ModelUnavailable])
def test_an_interrupt_or_a_failing_model_keeps_the_captions_made(world, failure):
    with pytest.raises(failure):
        caption_bank(world.bank, Parrot(patience=2, then=failure), 10, Reporter())
    assert len(captions(world)) == 2
    assert caption_bank(world.bank, Parrot(), 1, Reporter()).earlier == 2


def test_captions_label_their_frames_and_spread_weaker_within_the_cluster(world):
    caption_bank(world.bank, Parrot(), 1000, Reporter())
    bank, capture = world.bank, list(Labels(world.bank))[world.bank.scenes["PLAY-1"][0]]
    own = [s for s in capture.stretches if s.caption and s.caption.source == "caption"]
    near = [s for s in capture.stretches if s.caption and s.caption.source == "neighbour"]
    assert own and near
    assert (own[0].action.value, own[0].action.model) == ("A man is flying a kite.", "parrot")
    assert [seen.name for seen in (*near[0].actors, *near[0].objects)] == ["Pip", "kite"]
    assert max(s.actors[0].confidence for s in near) < own[0].actors[0].confidence
    captioned = {Labels(bank).at(c["scene"], "", c["frame_number"]).cluster for c in captions(world)}
    assert {s.cluster for s in near} <= captioned
    assert world.actors("FISHING-1", 3)["Pip"] == (True, "frame-meta")


def test_captions_survive_a_rebuild_unless_their_frame_changed(world):
    caption_bank(world.bank, Parrot(), 1000, Reporter())
    before = {(caption["scene"], caption["frame_number"]) for caption in captions(world)}
    frames = world.references / "PLAY-1/frames"
    shutil.copy(frames / "frame_00004.png", frames / "frame_00003.png")
    world.build()
    after = {(caption["scene"], caption["frame_number"]) for caption in captions(world)}
    assert before - after == {("PLAY-1", 3)}


def test_damaged_captions_come_back_from_their_copy(world):
    caption_bank(world.bank, Parrot(), 2, Reporter())
    (world.folder / world.bank.index.documents["captions.json"]).write_text("{")
    world.build()
    assert len(captions(world)) == 2


def test_build_captions_through_an_endpoint(world):
    with chat_endpoint("A crab is playing with a ball.") as (url, requests):
        result = world.build("--captions", "--caption-budget", 2, "--explainer", url)
    assert "Captions: 2 new, 0 from before" in result.stdout
    assert len(requests) == 2
    assert captions(world)[0]["actors"] == ["Snips"]
    assert "up to date" in world.build().stdout
    assert "playing" in found(world, "plays", "ball")[0]["evidence"]


def test_a_wrong_explainer_is_named_and_leaves_the_bank_usable(world):
    assert "no explainer nonesuch" in world.build("--captions", "--explainer", "nonesuch", status=2).stderr
    assert "need --captions" in world.build("--caption-budget", 3, status=2).stderr
    assert world.at("PLAY-1", 10)


def test_zero_shot_labels_only_the_poses_near_a_prompt(built):
    class Words:
        def embed_text(self, texts):
            return np.eye(4, dtype=np.float32)[[0 if "crab" in t else 1 if "kite" in t else 2 for t in texts]]

    bank = built.bank
    bank.embedder = Words()
    vectors = np.tile(np.float32([0, 0, 0, 1]), (len(bank.poses), 1))
    vectors[5], vectors[9] = (1, 0, 0, 0), (0, 1, 0, 0)
    labels = {pose: [(s.name, s.source) for s in own] for pose, own in zero_shot(bank, vectors).items()}
    assert labels == {5: [("Snips", "zero-shot")], 9: [("kite", "zero-shot")]}


def test_train_reports_each_head_beside_its_baseline(world):
    assert "Baseline" in world.run("train").stdout
    heads = {h["actor"] or h["question"]: h for h in json.loads(world.run("train", "--json").stdout)["heads"]}
    assert heads.keys() == {"screen_type", "sprites_visible", "family", "Pip", "Snips"}
    assert heads["family"]["held_out"] == "stretches"
    assert heads["family"]["accuracy"] > 0.75 > heads["family"]["baseline"]
    assert (heads["Pip"]["used"], heads["Pip"]["why_not"]) == (False, "only one answer")
    assert [head.name for head in used_heads(world.bank)] == [name for name, h in heads.items() if h["used"]]
    assert "up to date" in world.build().stdout


def test_vectors_that_say_nothing_give_no_usable_head(built):
    noise = np.random.default_rng(0).normal(size=(len(built.bank.poses), 400)).astype(np.float32) / 20
    assert not any(head.used for head in train(built.bank, noise, Labels(built.bank)).heads)


def test_a_correction_retrains_the_classifier(world):
    world.run("train")
    assert "Retrained" in world.correct({"scene": "PLAY-2", "family": "SPORT"}).stderr
    assert "SPORT" in next(head for head in used_heads(world.bank) if head.name == "family").classes


def test_search_by_words_uses_names_synonyms_and_scene_names(built):
    assert [hit["scene"] for hit in found(built, "the", "CRABS")] == ["REST-1"]
    assert built.actors("REST-1", found(built, "snips")[0]["frame_number"])["Snips"][0]
    assert found(built, "man fishing")[0]["scene"] == "FISHING-1"
    assert found(built, "play2")[0]["scene"] == "PLAY-2"
    assert len(found(built, "pip", "--top", 1)) == 1
    assert "No label or caption" in built.run("search", "submarine " * 60).stderr
    assert "some words" in built.run("search", "?", status=2).stderr


def test_search_by_picture_names_the_scene_and_frame(built, tmp_path):
    shot = shutil.copy(built.references / "PLAY-2/frames/frame_00020.png", tmp_path / "shot.png")
    best = found(built, shot)[0]
    assert (best["scene"], best["frame_number"], best["by"]) == ("PLAY-2", 20, "picture")
    assert "gone.png" in built.run("search", tmp_path / "gone.png", status=2).stderr
