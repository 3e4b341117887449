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

from ..data.labels import label_index
from ..errors import MtqaError
from ..inference.predictor import Predictor, default_token_budget
from ..inference.processes import on_main
from ..metrics.tally import summarise
from ..models.word_vectors import WordVectorsModel
from ..publishing.cards import describe_hardware, render_card
from ..registry import OBJECTIVES
from ..settings import parse_options
from ..tasks.base import task_for
from .building import Start, build_model
from .distillation import taught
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


def _task_data(recipe: Recipe, start: Start, splits: Mapping[str, Splits], device: torch.device) -> dict[str, TaskData]:
    data = {}
    for head in start.model.config.all_heads():
        task, examples = task_for(head, start.tokenizer, start.model.config), splits[head.name]
        task.check_labelled(examples.validation)
        task.check_labelled(examples.test)
        teacher, goal = recipe.tasks[head.name].teacher, recipe.tasks[head.name].calibrate
        pairs: list[Any] = examples.validation
        if goal is not None and not (len(head.labels) == 2 and len({label_index(p, head.labels) for p in pairs}) == 2):
            raise MtqaError(f"tasks.{head.name}.calibrate needs a head with two labels, and validation data with both.")
        train = taught(examples.train, task, teacher, device) if teacher else examples.train
        data[head.name] = TaskData(task, task.training_items(train), examples.validation)
        if not data[head.name].items:
            raise MtqaError(f"tasks.{head.name}.train has no example with a usable answer.")
        positive = f"; the positive label is {head.labels[1]!r}" if len(head.labels) == 2 else ""
        counts = len(examples.train), len(examples.validation)
        logger.info("%s: %d training and %d validation examples%s", head.name, *counts, positive)
    return data


def cache_frozen_encoder(trainer: Trainer) -> None:
    model, accelerator, gb = trainer.model, trainer.accelerator, trainer.training.cache_gb
    if (
        not gb
        or isinstance(model.encoder, WordVectorsModel)
        or any(p.requires_grad for p in model.encoder.parameters())
    ):
        return
    logger.info("Encoding the data once, as the encoder is frozen")
    dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(accelerator.mixed_precision, torch.float32)
    cache = EncoderCache(model.encoder.eval(), gb * 2**30, dtype)
    budget = default_token_budget(accelerator.device)
    with accelerator.autocast():
        for entry in trainer.data.values():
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
    data = _task_data(recipe, start, splits, accelerator.device)
    plan = make_plan(recipe, {name: [max(map(len, item)) for item in entry.items] for name, entry in data.items()})
    trainer = Trainer(recipe, objective, data, plan, accelerator)
    if recipe.training.compile:
        start.model.run_head = torch.compile(start.model.run_head, dynamic=True)  # type: ignore[method-assign]
    return trainer, start


def _finish(trainer: Trainer, splits: Mapping[str, Splits]) -> dict[str, dict[str, Any]]:
    """Calibrate and score the chosen weights in full precision, as a user who loads them would run them."""
    model, results = trainer.model.eval(), {"validation": {}, "test": {}}  # type: ignore[var-annotated]
    model.encoder_cache = None
    for index, (name, entry) in enumerate(trainer.data.items()):
        predictor = Predictor(model, entry.task, shared=True)
        tallies = {}
        if (goal := trainer.recipe.tasks[name].calibrate) is not None:
            fitted, tallies["validation"] = predictor.calibrate(entry.validation, goal)
            model.config.heads[index]["settings"] |= fitted
        for split in ("validation", "test") if trainer.training.score_test else ("validation",):
            if examples := getattr(splits[name], split):
                tally = tallies.get(split) or predictor.evaluate(examples)
                results[split][name] = summarise(tally) | {"examples": len(examples)}
    return results


def train(
    recipe: str | Path, overrides: Iterable[str] = (), *, output: str | Path | None = None, resume: bool = False
) -> dict[str, Any]:
    """Train a built-in recipe or a YAML file into `output`, by default `runs/RECIPE`. Returns its `results.json`."""
    began, path = time.monotonic(), Path(output or Path("runs") / Path(recipe).stem)
    settings = load_recipe(str(recipe), overrides)
    accelerator = make_accelerator(settings.training, path)
    on_main(lambda: check_output(path, settings, resume))
    splits = read_splits(settings)
    trainer, start = build_trainer(settings, splits, accelerator)

    folder = RunFolder(path, settings, start.model, start.tokenizer, _fingerprint(splits))
    if state := folder.open():
        trainer.load_state_dict(state)
    del state
    if not trainer.finished():
        cache_frozen_encoder(trainer)
    with writing(path, OSError):
        trainer.log.attach(path / "metrics.jsonl")
        if settings.training.trackers:
            accelerator.init_trackers(path.resolve().name, {"recipe": dump_recipe(settings)})
        trainer.run(folder)

    results = {
        **_finish(trainer, splits),
        "steps": trainer.progress.step,
        "chosen_step": trainer.progress.best_step or trainer.progress.step,
        "training_examples": {name: len(examples.train) for name, examples in splits.items()},
        "overlapping_examples": {name: examples.overlap for name, examples in splits.items()},
        "unknown_words": start.unknown_rates,
        "hardware": describe_hardware(accelerator.device, accelerator.num_processes, accelerator.mixed_precision),
    }
    card = render_card(path.resolve().name, start.model.config, settings.model_dump(), results)
    folder.save_final({"README.md": card, "results.json": json.dumps(results, indent=2) + "\n"})
    for tracker in accelerator.trackers:
        tracker.finish()
    logger.info("Saved %s after %.0f s", path, time.monotonic() - began)
    return results
