"""Reading each task's training, validation and test examples."""

from dataclasses import dataclass

from ..data.examples import Example
from ..data.readers import read_examples
from ..data.source import Source
from ..data.splits import hold_out
from ..registry import TASKS
from .recipe import Recipe
from .recipe_files import resolve_path

DEFAULT_HOLDOUT = 0.1


@dataclass(frozen=True)
class Splits:
    train: list[Example]
    validation: list[Example]
    test: list[Example]


def read_splits(recipe: Recipe, name: str) -> Splits:
    task = recipe.tasks[name]

    def read(sources: list[Source]) -> list[Example]:
        located = [s.model_copy(update={"path": str(resolve_path(s.path, recipe))}) if s.path else s for s in sources]
        return read_examples(located, TASKS.get(task.type).kind)

    train, validation = read(task.train), read(task.validation)
    fraction = task.holdout if task.holdout is not None else 0 if validation else DEFAULT_HOLDOUT
    if fraction:
        train, held = hold_out(train, fraction, symmetric=bool(task.settings.get("symmetric")))
        validation += held
    return Splits(train, validation, read(task.test))
