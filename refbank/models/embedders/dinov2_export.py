"""Export DINOv2 to ONNX. dinov2.py runs this as a program, with the model's folder and the file to write."""

import json
import sys
from pathlib import Path

from refbank.models.embedders.dinov2 import CONFIG, PREPARATION
from refbank.models.files import first_line


def export(folder: Path, target: Path) -> None:
    # transformers would fill whatever another model lacks with random weights.
    if (kind := json.loads((folder / CONFIG).read_bytes()).get("model_type")) != "dinov2":
        raise ValueError(f"its {CONFIG} describes a {kind} model, not dinov2")
    _convert(folder, target)


def _convert(folder: Path, target: Path) -> None:
    import torch
    from transformers import Dinov2Model

    class ClassToken(torch.nn.Module):  # type: ignore[misc]
        def __init__(self, model: torch.nn.Module) -> None:
            super().__init__()
            self.model = model

        def forward(self, pixel_values: torch.Tensor) -> torch.Tensor:
            token: torch.Tensor = self.model(pixel_values=pixel_values).pooler_output
            return token

    model = Dinov2Model.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    torch.onnx.export(
        ClassToken(model).eval(),
        (torch.zeros(2, 3, PREPARATION.side, PREPARATION.side),),
        target,
        input_names=["pixel_values"],
        output_names=["image_embeds"],
        dynamic_shapes=({0: torch.export.Dim("batch")},),
        external_data=False,
    )


if __name__ == "__main__":
    try:
        export(Path(sys.argv[1]), Path(sys.argv[2]))
    except Exception as error:
        sys.exit(first_line(error))
