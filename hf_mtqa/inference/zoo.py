"""The checkpoints that ship with the package. Each holds only what was trained; its encoder comes from the Hub."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

ZOO = Path(__file__).parent.parent / "zoo"
DEFAULTS = {"pair": "amtn-mediqa", "span": "dcn-squad-quora"}
TRAINED = "trained.safetensors"
MANIFEST = "zoo.json"
FORMAT_VERSION = 1
UP, DOWN = ".low_rank_up", ".low_rank_down"
"""Suffixes of the two factors of a change to one of the encoder's matrices."""


def zoo_names() -> list[str]:
    return sorted(path.parent.name for path in ZOO.glob(f"*/{MANIFEST}"))


def checksum(weights: Mapping[str, Tensor]) -> str:
    """Identifies an encoder by its numbers, whatever file or revision they came in."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(weights[name].contiguous().numpy().data)
    return digest.hexdigest()


def unpack(base: Mapping[str, Tensor], trained: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The full weights, from the base encoder's and the trained ones."""
    weights = {**base, **{name: value.float() for name, value in trained.items() if not name.endswith((UP, DOWN))}}
    for name in (name.removesuffix(UP) for name in trained if name.endswith(UP)):
        weights[name] = torch.addmm(base[name], trained[name + UP].float(), trained[name + DOWN].float())
    return weights
