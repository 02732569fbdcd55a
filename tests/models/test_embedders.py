"""Choosing, running and reopening embedders. The only hub that CLIP meets is on loopback."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from labelled import Parrot, built, captions, command, found, world  # noqa: F401
from PIL import Image
from standins import blotch, serving, tiny_clip

from refbank.imaging.pixels import Sprite, to_rgb
from refbank.labels.captioning import caption_bank
from refbank.labels.classifier import used_heads
from refbank.labels.clusters import all_vectors
from refbank.labels.search import search_words
from refbank.labels.zeroshot import zero_shot
from refbank.models.embedders import clip, dinov2, open_embedder, record_of, reopen_embedder
from refbank.models.embedders.base import TextEmbedder
from refbank.models.embedders.neural import GROUND, cropped
from refbank.models.files import model_folder
from refbank.runtime.errors import ModelUnavailable, RefbankError
from refbank.runtime.progress import Reporter


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REFBANK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    return folder, *tiny_clip(folder)


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "clip")


def opened(name, model=None, threads=1):
    return open_embedder(name, model and str(model), threads, lambda _: None)


def unit(tensor):
    vectors = tensor.detach().numpy()
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_clip_agrees_with_transformers_on_pictures(original):
    from transformers import CLIPImageProcessorPil

    folder, model, _ = original
    # Squares, which transformers' centre crop leaves whole: one to enlarge, one to keep and one to shrink.
    foregrounds = [blotch(side, side, side) for side in (60, 224, 480)]
    images = [Image.fromarray(to_rgb(cropped(foreground))) for foreground in foregrounds]
    theirs = unit(
        model.get_image_features(**CLIPImageProcessorPil()(images, return_tensors="pt")).pooler_output
    )
    ours = opened("clip", folder).embed(foregrounds)
    np.testing.assert_allclose(ours[1], theirs[1], atol=1e-5)
    np.testing.assert_allclose(ours, theirs, atol=0.01)
    assert np.abs(theirs[0] - theirs[2]).max() > 0.05


def test_clip_agrees_with_transformers_on_text(original):
    folder, model, tokenizer = original
    texts = ["A man, fishing!", "", "île déserte", "far too long " * 40]
    tokens = tokenizer(texts, padding=True, truncation=True, max_length=77, return_tensors="pt")
    theirs = unit(model.get_text_features(**tokens).pooler_output)
    np.testing.assert_allclose(opened("clip", folder).embed_text(texts), theirs, atol=1e-5)


def test_only_a_clip_with_its_text_tower_is_a_text_embedder(folder):
    assert isinstance(opened("clip", folder), TextEmbedder)
    (folder / clip.TEXT).unlink()
    assert not isinstance(opened("clip", folder), TextEmbedder)


def test_a_change_to_clip_keeps_corrections_and_captions_and_searches_with_the_text_tower(world, folder):  # noqa: F811
    world.correct({"scene": "PLAY-1", "frames": "5-9", "present": ["Pip"], "action": "Pip sprints"})
    caption_bank(world.bank, Parrot(), 2, Reporter())
    world.run("train")
    result = command("build", world.references, "--embedder", "clip", "--model", folder, "--jobs", 1)
    bank = world.bank
    assert "Retrained the classifier" in result.stderr
    assert all(len(head.weights[0]) == bank.index.dimensions + 2 for head in used_heads(bank))
    assert world.actors("PLAY-1", 7)["Pip"] == (True, "correction")
    assert len(captions(world)) == 2

    # The weights are random, so what can be checked is that the answer follows from the two towers.
    cosines = all_vectors(bank) @ bank.embedder.embed_text(["an iceberg"])[0]
    best = search_words(bank, "an iceberg", 1)[0]
    assert (best.by, best.scene) == ("clip", bank.capture_of(int(cosines.argmax())).scene)
    assert best.score == pytest.approx(cosines.max(), abs=1e-3)
    assert [hit["by"] for hit in found(world, "sprinting")] == ["labels", "clip", "clip", "clip"]
    vectors = np.repeat(bank.embedder.embed_text(bank.profile.actors[1].prompts), len(bank.poses), axis=0)
    assert zero_shot(bank, vectors)[0][0].name == "Snips"


def test_nothing_to_embed_gives_no_rows(folder):
    embedder = opened("clip", folder)
    assert embedder.embed([]).shape == embedder.embed_text([]).shape == (0, 16)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (640, 1), (20, 80)])
def test_a_foreground_is_padded_and_keeps_its_proportions(width, height):
    square = clip.PREPARATION.square(Sprite.whole(np.full((height, width), 0xFF0000, np.uint32)))
    red = (square == (255, 0, 0)).all(axis=2)
    assert red.sum() == 224 * max(224 * min(width, height) // max(width, height), 1)
    assert (square[~red] == GROUND & 0xFF).all()


def test_reopening_gives_the_same_vectors_and_opens_no_session_for_known_ones(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    first = opened("clip", folder.name)
    vectors = first.embed([blotch(1)])
    monkeypatch.chdir(folder)
    monkeypatch.setattr(onnxruntime, "InferenceSession", None)
    again = reopen_embedder(record_of(first), 1)
    assert record_of(again) == record_of(first)
    np.testing.assert_array_equal(again.embed([blotch(1)]), vectors)


def test_builtin_can_be_reopened():
    record = record_of(opened("builtin"))
    assert record_of(reopen_embedder(record, 1)) == record


def test_reopening_refuses_anything_but_the_same_model(folder):
    record = record_of(opened("clip", folder))
    assert record.model_sha256 == hashlib.sha256((folder / clip.VISION).read_bytes()).hexdigest()
    with pytest.raises(ModelUnavailable, match=r"prepares its pictures differently.*refbank build"):
        reopen_embedder(replace(record, preparation="squashed"), 1)
    with pytest.raises(ModelUnavailable, match=r"no embedder siglip.*refbank build"):
        reopen_embedder(replace(record, name="siglip"), 1)
    (folder / clip.VISION).write_bytes(b"other weights")
    with pytest.raises(ModelUnavailable, match=r"has changed.*refbank build"):
        reopen_embedder(record, 1)
    shutil.rmtree(folder)
    with pytest.raises(ModelUnavailable, match=r"neither a folder nor a hub id.*refbank build"):
        reopen_embedder(record, 1)


def test_broken_model_files_are_named(folder):
    for file in (clip.VISION, clip.TOKENIZER):
        (folder / file).write_text("version https://git-lfs")
    with pytest.raises(ModelUnavailable, match=r"Cannot run .*vision_model\.onnx"):
        opened("clip", folder).embed([blotch(1)])
    with pytest.raises(ModelUnavailable, match=r"Cannot read .*tokenizer\.json"):
        opened("clip", folder).embed_text(["a man"])


def test_a_model_that_was_asked_for_is_never_replaced(tmp_path):
    with pytest.raises(ModelUnavailable, match=r"has no onnx/vision_model\.onnx"):
        opened("auto", tmp_path)
    with pytest.raises(RefbankError, match="takes no --model"):
        opened("builtin", tmp_path)


AUTO = """
import sys
from refbank.models.embedders import open_embedder
from standins import blotch
embedder = open_embedder(sys.argv[1], None, 1, print)
embedder.embed([blotch(1)])
if embedder.name == "clip":
    embedder.embed_text(["a man"])
assert not {"torch", "transformers"} & set(sys.modules)
"""


@contextmanager
def hub(answer, tmp_path):
    """Yields a function that opens an embedder against this hub, in a new process as the client reads its
    settings once, and the requests that the hub got."""
    with serving(answer) as (url, requests):

        def run(name="auto", script=AUTO, **settings):
            own = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_ETAG_TIMEOUT": "100000"}
            own |= {"PYTHONPATH": os.pathsep.join(sys.path), "no_proxy": "*"}
            inherited = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
            command = [sys.executable, "-c", script, name]
            env = inherited | own | settings
            return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

        yield run, requests


def test_auto_downloads_clip_once_and_runs_it_without_torch(folder, tmp_path):
    def answer(request):
        if "/resolve/" not in request.path:
            return 404, {}, b""
        body = (folder / request.path.split("/", 5)[5]).read_bytes()
        return 200, {"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": clip.REVISION}, body

    with hub(answer, tmp_path) as (run, requests):
        first = run()
        assert (first.returncode, first.stdout) == (0, f"Embedder: clip ({clip.MODEL}).\n"), first.stderr
        assert {r.path.split("/")[4] for r in requests if "/resolve/" in r.path} == {clip.REVISION}
        requests.clear()
        assert run().stdout == first.stdout
        assert not requests


@pytest.mark.parametrize(
    ("status", "headers", "fetched"),
    [(404, {"X-Error-Code": "EntryNotFound"}, True), (404, {}, True), (403, {}, False)],
    ids=["hub", "mirror", "refused"],
)
def test_a_model_need_not_have_its_optional_files(tmp_path, status, headers, fetched):
    def answer(request):
        if request.path.endswith("needed.json"):
            return 200, {"ETag": "b" * 64, "X-Repo-Commit": "a" * 40}, b"{}"
        return status, headers, b""

    script = (
        "from refbank.models.files import *; model_folder('a/b', ['needed.json'], optional=['spare.json'])"
    )
    with hub(answer, tmp_path) as (run, _):
        result = run(script=script)
    assert (result.returncode == 0) == fetched, result.stderr


def test_a_cache_that_is_partly_filled_is_completed_once_and_serves_offline(tmp_path):
    def answer(request):
        if request.path.endswith("absent.json"):
            return 404, {}, b""
        return (
            200,
            {"ETag": hashlib.sha256(request.path.encode()).hexdigest(), "X-Repo-Commit": "a" * 40},
            b"{}",
        )

    script = """
from huggingface_hub import constants, hf_hub_download
from refbank.models.files import model_folder
hf_hub_download("a/b", "needed.json")
for constants.HF_HUB_OFFLINE in (True, False, False):
    print(len(list(model_folder("a/b", ["needed.json"], optional=["spare.json", "absent.json"]).iterdir())))
"""
    with hub(answer, tmp_path) as (run, requests):
        result = run(script=script)
    assert result.stdout.split() == ["1", "2", "2"], result.stderr
    assert sum(request.path.endswith("absent.json") for request in requests) == 1


def test_auto_remembers_a_refusal_but_clip_by_name_asks_again(tmp_path):
    with hub(lambda _: (403, {}, b""), tmp_path) as (run, requests):
        (line,) = run().stdout.splitlines()
        assert line.startswith("Embedder: builtin") and "answered 403" in line
        requests.clear()
        assert "answered 403 (last tried at" in run().stdout
        assert not requests
        assert "could not be downloaded: the hub answered 403" in run("clip").stderr
        assert requests


def test_auto_gives_up_on_a_hub_that_hangs(tmp_path):
    over = threading.Event()

    def answer(_):
        over.wait()
        return 504, {}, b""

    with hub(answer, tmp_path) as (run, _):
        try:
            result = run()
        finally:
            over.set()
    assert result.returncode == 0
    assert result.stdout.startswith("Embedder: builtin") and "did not answer" in result.stdout


def test_auto_honours_offline_mode(tmp_path):
    with hub(lambda _: (500, {}, b""), tmp_path) as (run, requests):
        assert "offline mode is on" in run(HF_HUB_OFFLINE="1").stdout
        assert not requests


def test_real_dinov2_is_exported_once_and_agrees_with_transformers(cache, tmp_path, monkeypatch):
    """Its first two layers stand for all twelve, which take longer to export."""
    import torch
    from transformers import Dinov2Model

    said, real = [], model_folder(dinov2.MODEL, [dinov2.CONFIG, dinov2.WEIGHTS])
    (short := tmp_path / "dinov2").mkdir()
    two = {"num_hidden_layers": 2, "stage_names": None, "out_features": None, "out_indices": None}
    (short / dinov2.CONFIG).write_text(json.dumps(json.loads((real / dinov2.CONFIG).read_text()) | two))
    (short / dinov2.WEIGHTS).symlink_to(real / dinov2.WEIGHTS)
    monkeypatch.setattr(dinov2, "MODEL", str(short))
    embedder, model = open_embedder("dinov2", None, 1, said.append), Dinov2Model.from_pretrained(short)
    assert len(said) == 1 and not isinstance(embedder, TextEmbedder)
    foregrounds = [blotch(seed) for seed in range(5)]
    together = embedder.embed(foregrounds)
    theirs = model(torch.from_numpy(dinov2.PREPARATION.pixel_values(foregrounds))).pooler_output
    np.testing.assert_allclose(together, unit(theirs), atol=1e-4)

    # From now on it needs no torch, and neither the batch nor the thread count matters.
    monkeypatch.setattr(dinov2, "find_spec", lambda _: None)
    (cache / "embeddings-1.sqlite").unlink()
    again = reopen_embedder(record_of(embedder), 2)
    np.testing.assert_allclose([again.embed([f])[0] for f in foregrounds], together, atol=1e-5)


def test_dinov2_says_why_it_cannot_be_exported(folder, cache, monkeypatch):
    (folder / dinov2.CONFIG).write_text('{"model_type": "clip"}')
    (folder / dinov2.WEIGHTS).write_bytes(b"weights")
    with pytest.raises(ModelUnavailable, match="describes a clip model, not dinov2"):
        opened("dinov2", folder)
    assert not list(cache.rglob("*.onnx"))
    monkeypatch.setattr(dinov2, "find_spec", lambda _: None)
    with pytest.raises(ModelUnavailable, match=r"pip install .*\[explain\]"):
        opened("dinov2", folder)
