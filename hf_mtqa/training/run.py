"""One run from recipe to finished folder."""

import hashlib
import json
import logging
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from ..errors import MtqaError
from ..inference.predictor import TOKEN_BUDGET, Predictor
from ..inference.processes import on_main
from ..metrics.tally import intervals, values
from ..models.modeling import MultiTaskModel
from ..models.word_vectors import WordVectorsModel
from ..publishing.cards import describe_hardware, render_card
from ..registry import OBJECTIVES
from ..settings import parse_options
from ..tasks.base import task_for
from .building import Start, build_model
from .encoder_cache import EncoderCache
from .hardware import make_accelerator
from .plan import make_plan
from .recipe import Recipe
from .recipe_files import dump_recipe, load_recipe
from .run_folder import RunFolder, check_output, writing
from .splits import Splits, read_splits
from .trainer import TaskData, Trainer
from .tuning import select_trainable

logger = logging.getLogger(__name__)


def _task_data(start: Start, splits: Mapping[str, Splits]) -> dict[str, TaskData]:
    data = {}
    for head in start.model.config.all_heads():
        task, examples = task_for(head, start.tokenizer, start.model.config), splits[head.name]
        task.check_labelled(examples.validation)
        task.check_labelled(examples.test)
        data[head.name] = TaskData(task, task.training_items(examples.train), examples.validation)
        if not data[head.name].items:
            raise MtqaError(f"tasks.{head.name}.train has no example with a usable answer.")
        logger.info("%s: %d training and %d validation examples", head.name, len(examples.train), len(examples.validation))
    return data


def _cache_frozen_encoder(model: MultiTaskModel, data: Iterable[TaskData], gb: float, accelerator: Accelerator) -> None:
    if not gb or isinstance(model.encoder, WordVectorsModel) or any(p.requires_grad for p in model.encoder.parameters()):
        return
    logger.info("Encoding the data once, as the encoder is frozen")
    dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(accelerator.mixed_precision, torch.float32)
    cache = EncoderCache(model.encoder.eval(), gb * 2**30, dtype)
    budget = TOKEN_BUDGET.get(accelerator.device.type, TOKEN_BUDGET["other"])
    with accelerator.autocast():
        for entry in data:
            rows = (row for rows in (*entry.items, *entry.task.featurize(entry.validation)) for row in rows)
            cache.fill(rows, entry.task.encoder, model.config.get_text_config().hidden_size, budget)
    model.encoder_cache = cache


def _fingerprint(splits: Mapping[str, Splits]) -> str:
    digest = hashlib.sha256()
    for name, examples in splits.items():
        for example in (*examples.train, *examples.validation):
            target = getattr(example, "label", None) or getattr(example, "answers", None)
            digest.update(json.dumps([name, example.texts, target]).encode())
    return digest.hexdigest()


def build_trainer(recipe: Recipe, splits: Mapping[str, Splits], accelerator: Accelerator) -> tuple[Trainer, Start]:
    objective_class = OBJECTIVES.get(recipe.objective.name)
    options = parse_options(objective_class, recipe.objective.options, "objective.options")
    torch.manual_seed(recipe.seed)
    start = build_model(recipe, splits)
    select_trainable(start.model, recipe.model)
    objective = objective_class(start.model, **options)
    data = _task_data(start, splits)
    plan = make_plan(recipe, {name: [max(map(len, item)) for item in entry.items] for name, entry in data.items()})
    trainer = Trainer(recipe, objective, data, plan, accelerator)
    _cache_frozen_encoder(start.model, data.values(), recipe.training.cache_gb, accelerator)
    if recipe.training.compile:
        start.model.run_head = torch.compile(start.model.run_head, dynamic=True)  # type: ignore[method-assign]
    return trainer, start


def _measure(trainer: Trainer, splits: Mapping[str, Splits]) -> dict[str, dict[str, Any]]:
    """Score the chosen weights in full precision, as a user who loads them would."""
    trainer.model.eval()
    trainer.model.encoder_cache = None
    results: dict[str, dict[str, Any]] = {"validation": {}, "test": {}}
    for split, scores in results.items():
        for name, entry in trainer.data.items():
            if examples := getattr(splits[name], split):
                tally = Predictor(trainer.model, entry.task, shared=True).evaluate(examples)
                scores[name] = {**values(tally), "intervals": intervals(tally), "examples": len(examples)}
    return results


def train(recipe: str | Path, overrides: Iterable[str] = (), *, output: str | Path, resume: bool = False) -> dict:
    """Train a built-in recipe or a YAML file into the folder `output`, and return what `results.json` holds."""
    began, path = time.monotonic(), Path(output)
    settings = load_recipe(str(recipe), overrides)
    accelerator = make_accelerator(settings.training, path)
    on_main(lambda: check_output(path, settings, resume))
    splits = {name: read_splits(settings, name) for name in settings.tasks}
    trainer, start = build_trainer(settings, splits, accelerator)

    folder = RunFolder(path, settings, start.model, start.tokenizer, _fingerprint(splits))
    if state := folder.open():
        trainer.load_state_dict(state)
    del state
    with writing(path, OSError):
        trainer.log.attach(path / "metrics.jsonl")
        if settings.training.trackers:
            accelerator.init_trackers(path.resolve().name, {"recipe": dump_recipe(settings)})
        trainer.run(folder)

    results = {
        **_measure(trainer, splits),
        "steps": trainer.progress.step,
        "chosen_step": trainer.progress.best_step or trainer.progress.step,
        "training_examples": {name: len(examples.train) for name, examples in splits.items()},
        "unknown_words": start.unknown_rates,
        "hardware": describe_hardware(accelerator.device, accelerator.num_processes, accelerator.mixed_precision),
    }
    card = render_card(path.resolve().name, start.model.config, settings.model_dump(), results)
    folder.save_final({"README.md": card, "results.json": json.dumps(results, indent=2) + "\n"})
    for tracker in accelerator.trackers:
        tracker.finish()
    logger.info("Saved %s after %.0f s", path, time.monotonic() - began)
    return results
