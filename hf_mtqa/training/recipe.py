"""What a recipe can say. docs/training.md describes each key."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from ..data.source import Source
from ..errors import MtqaError
from ..settings import Settings

RECIPE_VERSION = 1
WORD_VECTORS = "word-vectors"


def _sources(value: Any) -> list[Any]:
    entries = [] if value is None else value if isinstance(value, list | tuple) else [value]
    return [{"path": entry} if isinstance(entry, str) else entry for entry in entries]


Sources = Annotated[list[Source], BeforeValidator(_sources)]
Label = Annotated[str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)]
Fraction = Annotated[float, Field(ge=0, lt=1)]


class Choice(Settings):
    """A registered sampler or objective with its options. A plain string stands for `name`."""

    name: str
    options: dict[str, Any] = {}


Chosen = Annotated[Choice, BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)]


class VectorsRecipe(Settings):
    path: str | None = None
    size: PositiveInt = 100
    lowercase: bool = False
    unknown_words: Literal["case", "split", "spelling"] = "split"
    keep_first: NonNegativeInt = 100_000


class LoraRecipe(Settings):
    rank: PositiveInt = 8
    alpha: PositiveFloat = 16
    dropout: Fraction = 0
    targets: list[str] | None = None


class ModelRecipe(Settings):
    type: str | None = None
    encoder: str | None = None
    init: str | None = None
    settings: dict[str, Any] = {}
    encoder_settings: Annotated[dict[str, Any], BeforeValidator(lambda value: {} if value is None else value)] = {}
    vectors: VectorsRecipe = VectorsRecipe()
    freeze: list[str] = []
    lora: LoraRecipe | None = None

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if self.init is None and self.encoder is None:
            raise MtqaError("Give encoder to build a new model, or init to start from a checkpoint.")
        return self


class TeacherRecipe(Settings):
    model: str
    head: str | None = None
    weight: Annotated[float, Field(gt=0, le=1)] = 0.5


class TaskRecipe(Settings):
    type: str = "pair-classification"
    labels: tuple[Label, ...] | None = None
    settings: dict[str, Any] = {}
    train: Sources
    validation: Sources = []
    test: Sources = []
    holdout: Fraction | None = None
    batch_size: PositiveInt | None = None
    match_batches: str | None = None
    repeat: PositiveFloat = 1
    weight: NonNegativeFloat = 1
    selection_weight: NonNegativeFloat = 1
    calibrate: Literal["accuracy", "f1"] | Annotated[float, Field(gt=0, le=1, strict=True)] | None = None
    teacher: TeacherRecipe | None = None


class TrainingRecipe(Settings):
    epochs: PositiveInt = 3
    max_steps: PositiveInt | None = None
    batch_size: PositiveInt = 16
    accumulation: PositiveInt = 1
    group_by_length: bool = True
    learning_rate: PositiveFloat = 1e-4
    encoder_learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat = 0.01
    schedule: Literal["constant", "linear", "cosine"] = "linear"
    warmup: Fraction = 0.06
    max_grad_norm: PositiveFloat | None = 1.0
    optimizer_per_task: bool = False
    average_decay: Fraction = 0
    precision: Literal["auto", "fast", "fp32", "bf16", "fp16"] = "auto"
    compile: bool = False
    cache_gb: NonNegativeFloat = 2
    evaluate_every: PositiveInt | None = None
    patience: PositiveInt | None = None
    keep_best: bool = True
    save_every: PositiveInt = 500
    keep_checkpoints: PositiveInt = 2
    log_every: PositiveInt = 50
    check_overlap: bool = True
    score_test: bool = True
    trackers: list[str] = []


class Recipe(Settings):
    version: int = RECIPE_VERSION
    description: str = ""
    seed: NonNegativeInt = 0
    data_dir: str = "data"
    model: ModelRecipe
    tasks: Annotated[dict[str, TaskRecipe], Field(min_length=1)]
    sampler: Chosen = Choice(name="proportional")
    objective: Chosen = Choice(name="supervised")
    training: TrainingRecipe = TrainingRecipe()

    @field_validator("tasks", mode="before")
    @classmethod
    def _drop_null_tasks(cls, tasks: Any) -> Any:
        return {name: task for name, task in tasks.items() if task is not None} if isinstance(tasks, dict) else tasks

    @model_validator(mode="after")
    def _check_tasks(self) -> Self:
        for name, task in self.tasks.items():
            if not task.train:
                raise MtqaError(f"tasks.{name}.train names no data.")
            sized = [other for other in self.tasks if self.tasks[other].match_batches is None]
            if task.match_batches is not None and task.match_batches not in sized:
                raise MtqaError(
                    f"tasks.{name}.match_batches must be null or one of {sized}, not {task.match_batches!r}."
                )
        return self
