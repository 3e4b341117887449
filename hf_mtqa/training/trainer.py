"""The training loop. It knows neither model."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor
from tqdm.auto import tqdm

from ..data.examples import Example
from ..errors import MtqaError
from ..inference.predictor import Predictor
from ..metrics.tally import values
from ..tasks.base import Item, Task
from .log import DIVERGED, MetricsLog
from .objectives import Batch, Supervised
from .optimization import assign, build_optimizer, schedule, snapshot, swapped, update_average
from .plan import Step
from .recipe import Recipe
from .run_folder import RunFolder


@dataclass(frozen=True)
class TaskData:
    task: Task
    items: Sequence[Item]
    validation: Sequence[Example]


@dataclass
class Progress:
    step: int = 0
    best_step: int | None = None
    best_score: float | None = None
    validations_since_best: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    average_weights: dict[str, Tensor] = field(default_factory=dict)


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        objective: Supervised,
        data: Mapping[str, TaskData],
        plan: Sequence[Step],
        accelerator: Accelerator,
    ) -> None:
        self.recipe, self.training = recipe, recipe.training
        self.data, self.plan, self.accelerator = data, plan, accelerator
        self.objective, self.model = objective, objective.model
        self.module = accelerator.prepare(objective)
        self.parameters = {name: p for name, p in objective.named_parameters() if p.requires_grad}
        self.phases = objective.phases()
        self.optimizers = {
            (phase.name, owner): accelerator.prepare(build_optimizer(phase, self.model.encoder, self.training))
            for phase in self.phases
            for owner in dict.fromkeys(self._owner(phase.name, task) for task in data)
        }
        self.progress = Progress(average_weights=snapshot(self.parameters) if self.training.average_decay else {})
        self.log = MetricsLog(accelerator)

    def run(self, folder: RunFolder) -> None:
        """Follow the plan to its end or to an early stop, and leave the chosen weights in the model."""
        training, progress, total = self.training, self.progress, len(self.plan)
        quiet = not self.accelerator.is_main_process
        with tqdm(total=total, initial=progress.step, desc="Training", disable=quiet or None) as bar:
            while not self.finished():
                step = self.plan[progress.step]
                self.take_step(step)
                done = progress.step
                validate = done == total or (done % n == 0 if (n := training.evaluate_every) else step.ends_epoch)
                if validate or done % training.log_every == 0:
                    bar.set_postfix(self.log.write_means(done, step.epoch), refresh=False)
                if validate:
                    self._validate(step)
                if self.finished() or done % training.save_every == 0:
                    self.log.require_finite(done)
                    folder.save_checkpoint(done, self.state_dict())
                bar.update()
        assign(self.parameters, progress.best_weights or progress.average_weights)

    def take_step(self, step: Step) -> None:
        accelerator, training, number = self.accelerator, self.training, self.progress.step
        self._set_training_mode()
        # Seeding each step leaves no random state to save.
        seeds = np.random.SeedSequence([self.recipe.seed, number, accelerator.process_index])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        parts = self.micro_batches(step)
        for phase in self.phases:
            for index, (batch, share) in enumerate(parts, 1):
                with contextlib.nullcontext() if index == len(parts) else accelerator.no_sync(self.module):
                    loss, measures = self.module(batch, phase.name)
                    accelerator.backward(loss * (share * accelerator.num_processes))  # DDP takes the mean
                self.log.add(measures, share)
            optimizer = self.optimizers[phase.name, self._owner(phase.name, step.task)]
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * schedule(number, len(self.plan), training)
            if training.max_grad_norm is not None:
                accelerator.unscale_gradients(optimizer)
                torch.nn.utils.clip_grad_norm_(phase.parameters, training.max_grad_norm, foreach=True)
            optimizer.step()
            self.objective.zero_grad()
        update_average(self.progress.average_weights, self.parameters, training.average_decay, number)
        self.progress.step += 1

    def _owner(self, phase: str, task: str) -> str:
        return task if self.training.optimizer_per_task and phase == "model" else ""

    def finished(self) -> bool:
        patience = self.training.patience
        exhausted = patience is not None and self.progress.validations_since_best >= patience
        return exhausted or self.progress.step == len(self.plan)

    def _set_training_mode(self) -> None:
        if not self.objective.training or not self.model.training or self.progress.step == 0:
            self.module.train()
            self.model.encoder.train(any(p.requires_grad for p in self.model.encoder.parameters()))

    def micro_batches(self, step: Step) -> list[tuple[Batch, float]]:
        """This process's slices of the global batch, each with its share of it."""
        data, device = self.data[step.task], self.accelerator.device
        mine = np.array_split(step.items, self.accelerator.num_processes)[self.accelerator.process_index]
        slices = [part for part in np.array_split(mine, self.training.accumulation) if len(part)]
        parts = []
        for part in slices or [step.items[:1]]:  # with nothing to do, a process still joins the gradient exchange
            items = [data.items[index] for index in part]
            rows = [row for item in items for row in item]
            tensors = data.task.encoder.collate(rows) | data.task.targets(rows)
            inputs: dict[str, Any] = {
                name: tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
                for name, tensor in tensors.items()
            }
            if data.task.kind == "span":
                inputs["num_items_in_batch"] = len(step.items)
            batch = Batch(data.task, items, inputs, self.recipe.tasks[step.task].weight)
            parts.append((batch, len(part) / len(step.items) if slices else 0.0))
        return parts

    def _validate(self, step: Step) -> None:
        progress, scores, weights = self.progress, [], []
        metrics: dict[str, float] = {}
        self.model.eval()
        with swapped(self.parameters, progress.average_weights), self.accelerator.autocast():
            for name, data in self.data.items():
                if data.validation:
                    measured = values(Predictor(self.model, data.task, shared=True).evaluate(data.validation))
                    metrics |= {f"{name}/{key}": value for key, value in measured.items()}
                    key, best = data.task.main_metric
                    scores.append(measured[key] / best)
                    weights.append(self.recipe.tasks[name].selection_weight)
        if metrics:
            self.log.write(progress.step, step.epoch, "validation", metrics)
        if sum(weights):
            score = float(np.average(scores, weights=weights))
            progress.validations_since_best += 1
            if progress.best_score is None or score > progress.best_score:
                progress.best_score, progress.validations_since_best = score, 0
            if self.training.keep_best and score == progress.best_score:  # of equals, the longer trained
                progress.best_step = progress.step
                progress.best_weights = snapshot(progress.average_weights or self.parameters)

    def state_dict(self) -> dict[str, Any]:
        if not all(parameter.isfinite().all() for parameter in self.parameters.values()):
            raise MtqaError(f"The weights are not finite at step {self.progress.step}. {DIVERGED}")
        scaler = self.accelerator.scaler
        return {
            "weights": {name: p.detach() for name, p in [*self.parameters.items(), *self.objective.named_buffers()]},
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers.values()],
            "scaler": scaler.state_dict() if scaler else None,
            "progress": asdict(self.progress),
            "log": self.log.state_dict(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        assign(self.parameters | dict(self.objective.named_buffers()), state["weights"])
        for optimizer, saved in zip(self.optimizers.values(), state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])
        self.progress = Progress(**state["progress"])
        for weights in (self.progress.best_weights, self.progress.average_weights):
            weights.update({name: value.to(self.accelerator.device) for name, value in weights.items()})
        self.log.load_state_dict(state["log"])
