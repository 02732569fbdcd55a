"""SmolVLM: a small chat model that sees."""

from functools import cached_property
from typing import Any

from PIL import Image

from refbank.explainers.base import MAX_TOKENS, PROMPT
from refbank.explainers.local import LocalModel
from refbank.pixels import Picture, to_rgb


class SmolVLM:
    def __init__(self, files: LocalModel) -> None:
        self.model, self.identity = files.name, f"{files.sha256} {MAX_TOKENS} {PROMPT}"
        self._files = files

    def caption(self, picture: Picture) -> str:
        processor, network = self._loaded
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}
        inputs = processor(
            text=processor.apply_chat_template([turn], add_generation_prompt=True),
            images=[Image.fromarray(to_rgb(picture))],
            do_image_splitting=False,  # each tile would cost as much as the whole picture
            return_tensors="pt",
        )
        (tokens,) = network.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)
        return str(processor.decode(tokens[inputs["input_ids"].shape[1] :], skip_special_tokens=True))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return self._files.load()
