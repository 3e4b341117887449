"""Optimisers, the learning-rate schedule and the average of the weights."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from .objectives import Phase
from .recipe import TrainingRecipe


def build_optimizer(phase: Phase, encoder: nn.Module, training: TrainingRecipe) -> torch.optim.Optimizer:
    """AdamW, without decay on biases and norms. Each group's `peak_lr` is what the schedule scales."""
    rate = phase.learning_rate or training.learning_rate
    rates = {id(parameter): training.encoder_learning_rate or rate for parameter in encoder.parameters()}
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for parameter in phase.parameters:
        if parameter.requires_grad:
            decay = training.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((rates.get(id(parameter), rate), decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": members, "peak_lr": lr, "weight_decay": decay} for (lr, decay), members in groups.items()],
        fused=True,
    )


def schedule(step: int, total: int, training: TrainingRecipe) -> float:
    """The share of the peak learning rate at `step`, counted from 0. It is never 0."""
    warmup = math.floor(training.warmup * total)
    if step < warmup:
        return (step + 1) / (warmup + 1)
    done = (step - warmup) / (total - warmup)
    return {"constant": 1.0, "linear": 1 - done, "cosine": (1 + math.cos(math.pi * done)) / 2}[training.schedule]


def snapshot(parameters: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: parameter.detach().clone() for name, parameter in parameters.items()}


@torch.no_grad()
def assign(parameters: Mapping[str, Tensor], values: Mapping[str, Tensor]) -> None:
    for name, value in values.items():
        parameters[name].copy_(value)


@contextmanager
def swapped(parameters: Mapping[str, Tensor], values: Mapping[str, Tensor]) -> Iterator[None]:
    """Give the parameters other values for a while."""
    original = snapshot({name: parameters[name] for name in values})
    assign(parameters, values)
    try:
        yield
    finally:
        assign(parameters, original)


@torch.no_grad()
def update_average(average: Mapping[str, Tensor], parameters: Mapping[str, Tensor], decay: float, step: int) -> None:
    """An exponential moving average, which forgets faster at first so that the random start leaves no trace."""
    weight = 1 - min(decay, (1 + step) / (10 + step))
    for name, value in average.items():
        value.lerp_(parameters[name], weight)
