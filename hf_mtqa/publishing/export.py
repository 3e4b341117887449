"""Exporting a model to a clean folder."""

import logging
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from ..data.readers import read_examples
from ..data.source import Source
from ..errors import MtqaError
from ..files import atomic, require_unused
from ..inference.loading import choose_head, load_model, locate
from ..inference.predictor import Predictor
from ..models.modeling import MultiTaskModel
from ..tasks.base import task_for
from .onnx_export import write_onnx
from .packing import write_packed

Form = Literal["torch", "packed", "onnx", "onnx-int8"]

MAX_COST = 0.5  # points of a head's main metric
_DOCUMENTS = ("README.md", "recipe.yaml", "results.json")

logger = logging.getLogger(__name__)


def _check_cost(model: MultiTaskModel, exported: Any, tokenizer: Any, head: str, source: Source) -> None:
    task = task_for(choose_head(model, head), tokenizer, model.config)
    examples, (metric, best) = read_examples([source], task.kind), task.main_metric
    before, after = (100 / best * Predictor(m, task).evaluate(examples)[metric].value() for m in (model, exported))
    logger.info("Head %s on %s: %s %.2f in torch, %.2f exported", head, source, metric, before, after)
    if before - after > MAX_COST:
        raise MtqaError(
            f"The export costs head {head!r} {before - after:.2f} points, over {MAX_COST}, and was not kept."
        )


def export(name: str, directory: Path, form: Form, checks: Mapping[str, Source]) -> None:
    """Write the model, its tokenizer and its documents, without the state for resuming. `checks` is data by head."""
    require_unused(directory)
    model, tokenizer = load_model(name)
    if not isinstance(model, MultiTaskModel):
        raise MtqaError(f"{name} is not an hf_mtqa checkpoint with torch weights, so it cannot be exported.")
    with atomic(directory) as scratch:
        if form == "packed":
            write_packed(model, tokenizer, scratch)
        else:
            tokenizer.save_pretrained(scratch)
            if form == "torch":
                model.save_pretrained(scratch)
            else:
                write_onnx(model, tokenizer, scratch, int8=form == "onnx-int8")
        for head, source in checks.items():
            _check_cost(model, load_model(str(scratch))[0], tokenizer, head, source)
        for document in _DOCUMENTS:
            if (original := Path(locate(name)) / document).is_file():
                shutil.copyfile(original, scratch / document)
