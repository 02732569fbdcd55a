"""Stand-ins for models: plain fakes, small random-weight networks, and a loopback server."""

import json
import threading
import warnings
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

from refbank.imaging.pixels import Sprite, from_rgb, to_rgb
from refbank.models.embedders.neural import cropped
from refbank.models.explainers import Caption
from refbank.runtime.errors import ModelUnavailable


class CountingEmbedder:
    """A thumbnail for a vector. `seen` counts the foregrounds that it was given."""

    name, model, model_sha256, preparation = "counting", "none", "0" * 64, "thumbnail"

    def __init__(self):
        self.seen = 0

    def embed(self, foregrounds):
        self.seen += len(foregrounds)
        small = [cv2.resize(to_rgb(cropped(f)), (4, 4), interpolation=cv2.INTER_AREA) for f in foregrounds]
        vectors = np.array(small, np.float32).reshape(len(small), 48) - 127.5
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class FakeExplainer:
    """`say` is a caption, or a function from picture to caption. It fails after `limit` captions."""

    notes = ()

    def __init__(self, say="A man is fishing on an island.", limit=None):
        self.say, self.limit, self.pictures = say, limit, []

    def caption(self, picture):
        if len(self.pictures) == self.limit:
            raise ModelUnavailable("The fake model broke.")
        self.pictures.append(picture)
        return Caption(self.say(picture) if callable(self.say) else self.say, "fake")


def blotch(seed, width=50, height=80):
    """A foreground of smooth random colours, with one corner masked out."""
    coarse = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), np.uint8)
    mask = np.ones((height, width), bool)
    mask[: height // 3, : width // 3] = False
    return Sprite.cut(from_rgb(cv2.resize(coarse, (width, height))), mask)


@contextmanager
def serving(answer):
    """Yields a loopback URL and the requests made to it. `answer(request)` gives status, headers and body."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(self)
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in {"Content-Length": str(len(body)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def chat_endpoint(caption):
    """An OpenAI-compatible endpoint that gives one caption for everything."""
    body = json.dumps({"choices": [{"message": {"role": "assistant", "content": caption}}]}).encode()
    return serving(lambda _: (200, {"Content-Type": "application/json"}, body))


def _byte_alphabet():
    from tokenizers.pre_tokenizers import ByteLevel

    return sorted(ByteLevel.alphabet())


def tiny_clip(folder):
    """Writes a random CLIP with the file and tensor names of the real export; returns model and tokenizer."""
    import torch
    from transformers import CLIPConfig, CLIPModel, CLIPTokenizer

    letters = _byte_alphabet()
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    tokenizer = CLIPTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[])
    tokenizer.save_pretrained(folder)

    torch.manual_seed(0)
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    ends = {"bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    config = CLIPConfig(
        text_config={**size, **ends, "vocab_size": len(tokens)}, vision_config=size, projection_dim=16
    )
    model = CLIPModel._from_config(config, attn_implementation="eager").eval()

    class Tower(torch.nn.Module):
        def __init__(self, method):
            super().__init__()
            self.model, self.method = model, method

        def forward(self, given):
            return getattr(self.model, self.method)(given).pooler_output

    (folder / "onnx").mkdir()
    for file, kind, name, example, axes in (
        ("vision_model.onnx", "image", "pixel_values", torch.zeros(2, 3, 224, 224), {0: "n"}),
        ("text_model.onnx", "text", "input_ids", torch.ones(2, 5, dtype=torch.int64), {0: "n", 1: "words"}),
    ):
        with warnings.catch_warnings(action="ignore"):  # of the older exporter, which is ten times as quick
            torch.onnx.export(
                Tower(f"get_{kind}_features").eval(),
                (example,),
                folder / "onnx" / file,
                input_names=[name],
                output_names=[f"{kind}_embeds"],
                dynamic_axes={name: axes},
                dynamo=False,
            )
    return model, tokenizer


def tiny_florence2(folder):
    """Writes a random Florence-2 as transformers saves one. It can write nothing but letters."""
    import torch
    from transformers import (
        BartTokenizer,
        CLIPImageProcessorPil,
        Florence2Config,
        Florence2ForConditionalGeneration,
        Florence2Processor,
    )

    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *_byte_alphabet()]
    tokenizer = BartTokenizer(
        vocab={token: n for n, token in enumerate(tokens)},
        merges=[],
        extra_special_tokens={"image_token": "<image>"},
    )
    # A token for each 32 x 32 square, and one for the whole picture.
    pictures = CLIPImageProcessorPil(
        size={"height": 64, "width": 64}, do_center_crop=False, image_seq_length=5
    )
    Florence2Processor(pictures, tokenizer).save_pretrained(folder)

    torch.manual_seed(0)
    text = {"model_type": "bart", "vocab_size": len(tokenizer), "d_model": 16, "init_std": 1.0}
    for side in ("encoder", "decoder"):
        text |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 16}
    vision = {"depths": [1] * 4, "embed_dim": [8] * 4, "num_heads": [1] * 4, "num_groups": [1] * 4}
    config = Florence2Config(
        text_config=text,
        vision_config={**vision, "projection_dim": 16, "initializer_range": 1.0},
        image_token_id=tokenizer.image_token_id,
    )
    model = Florence2ForConditionalGeneration(config)
    letters = {n for n, token in enumerate(tokens) if token.isascii() and token.isalpha()}
    model.generation_config.suppress_tokens = sorted(set(range(len(tokenizer))) - letters - {2})
    model.save_pretrained(folder)


def tiny_smolvlm2(folder):
    """Writes a random SmolVLM2, with the class names of the published ones. It can write only letters."""
    import torch
    from transformers import GPT2Tokenizer, SmolVLMConfig, SmolVLMForConditionalGeneration

    tokens = ["<|endoftext|>", *_byte_alphabet()]
    tokenizer = GPT2Tokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[])
    tokenizer.add_tokens(["<image>", "<fake_token_around_image>", "<end_of_utterance>"], special_tokens=True)
    tokenizer.save_pretrained(folder)
    edge = {"longest_edge": 32}
    for name, settings in {
        "preprocessor_config.json": {
            "image_processor_type": "SmolVLMImageProcessor",
            "size": edge,
            "max_image_size": edge,
        },
        "processor_config.json": {"image_seq_len": 1},
        "chat_template.json": {"chat_template": "User:<image>{{ messages[0].content[1].text }}"},
    }.items():
        (folder / name).write_text(json.dumps({"processor_class": "SmolVLMProcessor", **settings}))

    torch.manual_seed(0)
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = SmolVLMConfig(
        text_config={**size, "model_type": "llama", "vocab_size": len(tokenizer)},
        vision_config={**size, "image_size": 32, "patch_size": 16},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=0,
    )
    model = SmolVLMForConditionalGeneration(config)
    letters = {n for n, token in enumerate(tokens) if token.isascii() and token.isalpha()}
    model.generation_config.suppress_tokens = sorted(set(range(len(tokenizer))) - letters)
    model.save_pretrained(folder)
