"""The metrics log: means since the last entry, kept on the device so that a step never waits for the host."""

import json
import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import Tensor

from ..errors import MtqaError

DIVERGED = (
    "Train into a new folder with a lower training.learning_rate or objective weight, or training.precision=fp32. "
    "Any checkpoint-N saved so far is whole, and can be its model.init."
)

logger = logging.getLogger(__name__)


class MetricsLog:
    def __init__(self, accelerator: Accelerator) -> None:
        self.accelerator = accelerator
        self.path: Path | None = None
        self.entries: list[dict[str, Any]] = []
        self._sums: dict[str, tuple[Any, float]] = {}

    def attach(self, path: Path) -> None:
        """Write to `path` from now on. Entries from after the checkpoint that a run resumes from are dropped."""
        if self.accelerator.is_main_process:
            self.path = path
            path.write_text("".join(json.dumps(entry) + "\n" for entry in self.entries))

    def add(self, measures: Mapping[str, Tensor], share: float) -> None:
        for name, value in measures.items():
            total, weight = self._sums.get(name, (0.0, 0.0))
            self._sums[name] = total + value.detach() * share, weight + share

    def _gathered(self) -> dict[str, tuple[float, float]]:
        sums: dict[str, tuple[float, float]] = {}
        for name, total, weight in gather_object([(n, float(t), w) for n, (t, w) in self._sums.items()]):
            old_total, old_weight = sums.get(name, (0.0, 0.0))
            sums[name] = old_total + total, old_weight + weight
        return sums

    def require_finite(self, step: int) -> dict[str, float]:
        """The means over all processes since the last entry."""
        means = {name: total / weight for name, (total, weight) in sorted(self._gathered().items())}
        for name, mean in means.items():
            if not math.isfinite(mean):
                raise MtqaError(f"Stopped at step {step}: {name} is not finite. {DIVERGED}")
        return means

    def write_means(self, step: int, epoch: int) -> dict[str, float]:
        means = self.require_finite(step)
        self._sums.clear()
        self.write(step, epoch, "train", means)
        return means

    def write(self, step: int, epoch: int, split: str, metrics: Mapping[str, float]) -> None:
        self.entries.append({"step": step, "epoch": epoch, "split": split, **metrics})
        self.accelerator.log({f"{split}/{name}": value for name, value in metrics.items()}, step=step)
        if self.path is not None:
            with self.path.open("a") as file:
                file.write(json.dumps(self.entries[-1]) + "\n")
        if split == "validation":
            logger.info("Step %d: %s", step, ", ".join(f"{name} {value:.4g}" for name, value in metrics.items()))

    def state_dict(self) -> dict[str, Any]:
        return {"entries": self.entries, "sums": self._gathered()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.entries = state["entries"]
        self._sums = state["sums"] if self.accelerator.is_main_process else {}
