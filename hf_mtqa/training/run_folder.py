"""A run's folder: the finished model at the top, and the state for resuming in `checkpoint-N`."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from ..errors import MtqaError
from ..files import PARTIAL, atomic, remove, require_unused
from ..inference.processes import on_main
from ..models.modeling import MultiTaskModel
from .recipe import Recipe
from .recipe_files import dump_recipe, load_recipe
from .tuning import merged_weights

STATE_VERSION = 1
_STATE = "training_state.pt"
# These keys do not affect the weights, so a resumed run may change them. The data is compared by its content.
_FREE_KEYS = {
    "description": True,
    "data_dir": True,
    "tasks": {"__all__": {"test", "calibrate"}},
    "training": {
        "save_every",
        "keep_checkpoints",
        "log_every",
        "trackers",
        "accumulation",
        "score_test",
        "check_overlap",
    },
}

logger = logging.getLogger(__name__)


def _differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            yield from _differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield f"{key} was {old!r:.80}, not {new!r:.80}"


def check_output(path: Path, recipe: Recipe, resume: bool) -> None:
    """Refuse a folder that is in use, unless it is this recipe's run and is being resumed."""
    if not (resume and (path / "recipe.yaml").is_file()):
        ours = (path / "recipe.yaml").is_file()
        require_unused(
            path, "Add --resume to continue its run, or choose another." if ours else "Choose another folder."
        )
        return
    old, new = (r.model_dump(exclude=_FREE_KEYS) for r in (load_recipe(str(path / "recipe.yaml")), recipe))  # type: ignore[arg-type]
    if changed := list(_differences(old, new)):
        raise MtqaError(f"{path} was started with another recipe: {'; '.join(changed)}. Choose another folder.")


@contextmanager
def writing(path: Path, errors: type[Exception] = Exception) -> Iterator[None]:
    """Word a failed write. On a full disk torch, safetensors and tokenizers each raise their own error."""
    try:
        yield
    except errors as error:
        reason = error.__context__ if isinstance(error.__context__, OSError) else error
        raise MtqaError(
            f"Cannot write to {path}: {reason}. If the disk is full, make room and use --resume; "
            "earlier checkpoints are whole."
        ) from error


class RunFolder:
    """Only the main process touches the folder, so machines need not share a file system."""

    def __init__(self, path: Path, recipe: Recipe, model: MultiTaskModel, tokenizer: Any, fingerprint: str) -> None:
        self.path, self.recipe, self.model, self.tokenizer = path, recipe, model, tokenizer
        self.fingerprint = fingerprint

    def _checkpoints(self) -> list[Path]:
        found = [path for path in self.path.glob("checkpoint-*") if path.name.partition("-")[2].isdecimal()]
        return sorted(found, key=lambda path: int(path.name.partition("-")[2]))

    def open(self) -> dict[str, Any] | None:
        """Claim the folder, and return the latest checkpoint's state if there is one."""
        return on_main(self._open)

    def _open(self) -> dict[str, Any] | None:
        state = None
        if checkpoints := self._checkpoints():
            try:
                state = torch.load(checkpoints[-1] / _STATE, map_location="cpu", weights_only=True)
            except Exception as error:
                raise MtqaError(f"{checkpoints[-1]} is damaged. Delete it to resume from the one before.") from error
            if state["version"] > STATE_VERSION:
                raise MtqaError(f"{checkpoints[-1]} has format {state['version']}; upgrade hf_mtqa to resume it.")
            if state["fingerprint"] != self.fingerprint:
                raise MtqaError(f"The training or validation data has changed since {checkpoints[-1]} was saved.")
            logger.info("Resuming from %s", checkpoints[-1])
        elif (self.path / "config.json").is_file():
            raise MtqaError(f"{self.path} holds a finished model and no checkpoint, so there is nothing to resume.")
        with writing(self.path):
            for leftover in self.path.glob(f".*{PARTIAL}"):
                remove(leftover)
            with atomic(self.path / "recipe.yaml") as scratch:
                scratch.write_text(dump_recipe(self.recipe), encoding="utf-8")
        return state

    def _save_model(self, directory: Path) -> None:
        self.model.save_pretrained(directory, state_dict=merged_weights(self.model))
        self.tokenizer.save_pretrained(directory)

    def save_checkpoint(self, step: int, state: Mapping[str, Any]) -> None:
        on_main(lambda: self._save_checkpoint(step, state))

    def _save_checkpoint(self, step: int, state: Mapping[str, Any]) -> None:
        with writing(self.path):
            with atomic(self.path / f"checkpoint-{step}") as scratch:
                self._save_model(scratch)
                with (scratch / _STATE).open("wb") as file:
                    torch.save({**state, "version": STATE_VERSION, "fingerprint": self.fingerprint}, file)
            for old in self._checkpoints()[: -self.recipe.training.keep_checkpoints]:
                remove(old.rename(old.with_name(f".{old.name}{PARTIAL}")))  # no half-deleted checkpoint keeps its name

    def save_final(self, texts: Mapping[str, str]) -> None:
        """Write the model and `texts` by file name. `config.json` comes last, so a folder that has it is whole."""
        on_main(lambda: self._save_final(texts))

    def _save_final(self, texts: Mapping[str, str]) -> None:
        staging = self.path / f".model{PARTIAL}"
        with writing(self.path):
            with atomic(staging) as scratch:
                self._save_model(scratch)
                for name, text in texts.items():
                    (scratch / name).write_text(text, encoding="utf-8")
            for file in sorted(staging.iterdir(), key=lambda file: file.name == "config.json"):
                file.replace(self.path / file.name)
            staging.rmdir()
