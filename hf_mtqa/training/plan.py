"""The whole run's batches, fixed by the seed. Every process makes the same plan, and resuming is an index into it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..data import samplers  # noqa: F401  (registers them)
from ..errors import MtqaError
from ..registry import SAMPLERS
from ..settings import parse_options
from .recipe import Recipe

_SORTED_TOGETHER = 50  # batches


class Step(NamedTuple):
    """One update: a global batch of a single task."""

    task: str
    items: np.ndarray
    epoch: int
    ends_epoch: bool


def _batches(lengths: np.ndarray, size: int, grouped: bool, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Shuffled passes over one task's items, without end."""
    while True:
        order = rng.permutation(len(lengths))
        if grouped:
            pools = np.split(order, range(size * _SORTED_TOGETHER, len(order), size * _SORTED_TOGETHER))
            order = np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])
        batches = np.split(order, range(size, len(order), size))
        yield from (batches[index] for index in rng.permutation(len(batches)))


def batch_sizes(recipe: Recipe, num_items: Mapping[str, int]) -> dict[str, int]:
    """`match_batches` gives a task the smallest size with no more batches than the other (Wang and Huang, 3.2.3)."""
    sizes = {name: task.batch_size or recipe.training.batch_size for name, task in recipe.tasks.items()}
    for name, task in recipe.tasks.items():
        if other := task.match_batches:
            allowed = _batch_count(recipe, other, num_items[other], sizes[other])
            sizes[name] = math.ceil(num_items[name] / max(math.floor(allowed / task.repeat), 1))
    return sizes


def _batch_count(recipe: Recipe, name: str, num_items: int, size: int) -> int:
    return max(round(recipe.tasks[name].repeat * math.ceil(num_items / size)), 1)


def make_plan(recipe: Recipe, lengths: Mapping[str, Sequence[int]]) -> list[Step]:
    """`lengths` has the length of each training item of each task."""
    training, sampler = recipe.training, SAMPLERS.get(recipe.sampler.name)
    options = parse_options(sampler, recipe.sampler.options, "sampler.options")
    sizes = batch_sizes(recipe, {name: len(items) for name, items in lengths.items()})
    counts = {name: _batch_count(recipe, name, len(lengths[name]), size) for name, size in sizes.items()}
    rng, *task_rngs = np.random.default_rng(recipe.seed).spawn(len(sizes) + 1)
    streams = {
        name: _batches(np.array(lengths[name]), size, training.group_by_length, task_rng)
        for (name, size), task_rng in zip(sizes.items(), task_rngs, strict=True)
    }
    plan: list[Step] = []
    for epoch in range(training.epochs):
        order = list(sampler(counts, rng, epoch / max(training.epochs - 1, 1), **options))
        if not order or not set(order) <= set(counts):
            raise MtqaError(
                f"The sampler {recipe.sampler.name!r} must return some of {list(counts)}, not {order!r:.80}."
            )
        plan += [Step(task, next(streams[task]), epoch + 1, place == len(order)) for place, task in enumerate(order, 1)]
        if training.max_steps is not None and len(plan) >= training.max_steps:
            break
    return plan[: training.max_steps]
