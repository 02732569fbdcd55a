"""What the models that run in this process share: finding their files, memory, and loading with torch."""

import json
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from refbank.errors import ModelUnavailable
from refbank.modelcache import key_of
from refbank.modelfiles import canonical, model_folder, sha256_of

INSTALL_HINT = 'Captions need the explain extra: pip install "refbank[explain]".'
CONFIG, WEIGHTS = "config.json", "model.safetensors"
# transformers takes the processor from whichever of these a model has. No code is ever downloaded.
SIDE_FILES = (
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
    "generation_config.json",
    "merges.txt",
    "preprocessor_config.json",
    "processor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.json",
)
_CGROUP = Path("/sys/fs/cgroup")


def extra_installed() -> bool:
    return find_spec("torch") is not None


def available_memory() -> int:
    """In bytes, within a container's limit where there is one."""
    import psutil

    available: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError, KeyError):  # no cgroup, or a limit of "max"
        used = dict(line.split() for line in (_CGROUP / "memory.stat").read_text().splitlines())["anon"]
        available = min(available, int((_CGROUP / "memory.max").read_text()) - int(used))
    return available


@dataclass(frozen=True)
class LocalModel:
    name: str  # the hub id or the folder
    folder: Path
    kind: str  # transformers' name for its architecture
    sha256: str

    @staticmethod
    def find(model: str, patient: bool) -> "LocalModel":
        if not extra_installed():
            raise ModelUnavailable(INSTALL_HINT)
        model = canonical(model)
        folder = model_folder(model, [CONFIG, WEIGHTS], patient, optional=SIDE_FILES)
        try:
            kind = str(json.loads((folder / CONFIG).read_bytes())["model_type"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelUnavailable(f"{folder / CONFIG} is not JSON with a model_type.") from error
        hashes = [
            sha256_of(folder / name) for name in (WEIGHTS, CONFIG, *SIDE_FILES) if (folder / name).exists()
        ]
        return LocalModel(model, folder, kind, key_of(*hashes).hex())

    def load(self) -> tuple[Any, Any]:
        """The processor and the network."""
        import torch
        import transformers

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        processor = transformers.AutoProcessor.from_pretrained(  # type: ignore[no-untyped-call]
            self.folder, trust_remote_code=False
        )
        # fp32, because most CPUs are far slower at the 16 bits that the weights are stored in.
        network, report = transformers.AutoModelForImageTextToText.from_pretrained(
            self.folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        if missing := sorted(report["missing_keys"]):  # transformers has made them up at random
            raise ModelUnavailable(f"{self.folder / WEIGHTS} lacks {missing[0]}.")
        return processor, network
