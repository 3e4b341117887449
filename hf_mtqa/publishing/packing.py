"""Reducing a checkpoint to what was trained, in half precision: the zoo's format."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from ..errors import MtqaError
from ..inference.loading import base_weights
from ..inference.zoo import DOWN, FORMAT_VERSION, MANIFEST, TRAINED, UP, checksum
from ..models.modeling import MultiTaskModel


def _smallest(name: str, weight: Tensor, base: Tensor | None) -> dict[str, Tensor]:
    """Nothing for a frozen weight, two factors for one that LoRA changed, and otherwise the weight."""
    if base is not None and torch.equal(weight, base):
        return {}
    if base is not None and weight.ndim == 2:
        left, values, right = torch.linalg.svd(weight - base, full_matrices=False)
        noise = torch.finfo(weight.dtype).eps * torch.linalg.matrix_norm(weight)  # of rounding the merged weight
        rank = int((values > noise).sum())
        if rank * sum(weight.shape) < weight.numel():
            root = values[:rank].sqrt()
            return {name + UP: left[:, :rank] * root, name + DOWN: root[:, None] * right[:rank]}
    return {name: weight}


def write_packed(model: MultiTaskModel, tokenizer: Any, directory: Path) -> None:
    if model.config.base_encoder is None:
        raise MtqaError("Only a model over a Hub encoder can be packed, as the encoder is fetched again by its name.")
    base = base_weights(model.config, model.state_dict())
    trained: dict[str, Tensor] = {}
    for name, weight in model.state_dict().items():
        trained |= {key: part.half().contiguous() for key, part in _smallest(name, weight, base.get(name)).items()}
    directory.mkdir(exist_ok=True)
    save_file(trained, directory / TRAINED)
    model.config.to_json_file(directory / "config.json")
    manifest = {
        "format_version": FORMAT_VERSION,
        "encoder_sha256": checksum(base),
        "max_length": tokenizer.model_max_length,
    }
    (directory / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
