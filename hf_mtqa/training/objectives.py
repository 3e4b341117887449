"""Objectives: the model plus its training-only parts, as the one module that DDP wraps."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from ..errors import MtqaError
from ..layers.classifier import Classifier
from ..models.modeling import MultiTaskModel
from ..registry import OBJECTIVES
from ..tasks.base import Item, Task

Measures = dict[str, Tensor]


@dataclass(frozen=True)
class Batch:
    """One process's part of one micro-batch."""

    task: Task
    items: Sequence[Item]
    inputs: Mapping[str, Any]
    weight: float  # the task's, from the recipe


@dataclass(frozen=True)
class Phase:
    """One forward and backward pass of a step, with its own optimiser. One pass each survives DDP and fp16."""

    name: str
    parameters: list[nn.Parameter]
    learning_rate: float | None = None  # None takes the recipe's


@OBJECTIVES.register("supervised")
class Supervised(nn.Module):
    """Each task's own loss. A subclass's keyword-only constructor parameters are a recipe's options."""

    def __init__(self, model: MultiTaskModel) -> None:
        super().__init__()
        self.model = model
        self.head_names = [head.name for head in model.config.all_heads()]

    def phases(self) -> list[Phase]:
        return [Phase("model", list(self.parameters()))]

    def task_loss(self, batch: Batch) -> tuple[Tensor, Any]:
        output = self.model.run(head=batch.task.head.name, **batch.inputs)
        return batch.task.loss(output, batch.items, batch.inputs), output

    def forward(self, batch: Batch, phase: str) -> tuple[Tensor, Measures]:
        """The loss to minimise, and figures for the log."""
        loss, _ = self.task_loss(batch)
        return batch.weight * loss, {f"{batch.task.head.name}/loss": loss}


@OBJECTIVES.register("adversarial")
class Adversarial(Supervised):
    """A discriminator guesses the task from the shared features, and the model learns to mislead it.

    `minimax` is equation 14 of the AMTN paper, whose term for the model has no lower bound. `confusion`
    pulls the discriminator's guess towards uniform instead, and is bounded.
    """

    def __init__(
        self,
        model: MultiTaskModel,
        *,
        weight: NonNegativeFloat = 0.05,
        learning_rate: PositiveFloat = 1e-4,
        loss: Literal["minimax", "confusion"] = "minimax",
    ) -> None:
        super().__init__(model)
        if len(self.head_names) < 2:
            raise MtqaError("The adversarial objective needs two or more tasks. Set objective=supervised.")
        self.weight, self.learning_rate, self.loss = weight, learning_rate, loss
        self.discriminator = Classifier(model.feature_size, model.feature_size, len(self.head_names))  # equation 13
        self._features: deque[Tensor] = deque()  # from the model's phase, so the encoder runs once a step

    def phases(self) -> list[Phase]:
        return [
            Phase("model", list(self.model.parameters())),
            Phase("discriminator", list(self.discriminator.parameters()), self.learning_rate),
        ]

    def forward(self, batch: Batch, phase: str) -> tuple[Tensor, Measures]:
        name = batch.task.head.name
        task = self.head_names.index(name)
        if phase == "discriminator":
            guess = self.discriminator(self._features.popleft()).float().log_softmax(1)
            loss, accuracy = -guess[:, task].mean(), (guess.argmax(1) == task).float().mean()
            return loss, {"discriminator/loss": loss, "discriminator/accuracy": accuracy}

        loss, output = self.task_loss(batch)
        self._features.append(output.pooler_output.detach())
        fixed = {key: value.detach() for key, value in self.discriminator.named_parameters()}
        guess = torch.func.functional_call(self.discriminator, fixed, output.pooler_output).float().log_softmax(1)
        adversarial = guess[:, task].mean() if self.loss == "minimax" else -guess.mean()
        return batch.weight * loss + self.weight * adversarial, {f"{name}/loss": loss}


@OBJECTIVES.register("uncertainty")
class Uncertainty(Supervised):
    """Learns each task's weight, exp(-s), by minimising exp(-s) * loss + s (Kendall, Gal and Cipolla, 2018).

    The weights have a phase of their own, as they need a far higher learning rate than the model.
    """

    def __init__(self, model: MultiTaskModel, *, learning_rate: PositiveFloat = 1e-2) -> None:
        super().__init__(model)
        self.learning_rate = learning_rate
        # Not one vector, or Adam's momentum would move an idle task's entry.
        self.log_variances = nn.ParameterList(torch.zeros(()) for _ in self.head_names)
        self._losses: deque[Tensor] = deque()

    def phases(self) -> list[Phase]:
        return [
            Phase("model", list(self.model.parameters())),
            Phase("weights", list(self.log_variances), self.learning_rate),
        ]

    def forward(self, batch: Batch, phase: str) -> tuple[Tensor, Measures]:
        name = batch.task.head.name
        log_variance = self.log_variances[self.head_names.index(name)]
        weight = (-log_variance).exp()
        if phase == "weights":
            return weight * self._losses.popleft() + log_variance, {f"{name}/loss_weight": weight}
        loss, _ = self.task_loss(batch)
        self._losses.append(loss.detach().float())
        return batch.weight * weight.detach() * loss, {f"{name}/loss": loss}
