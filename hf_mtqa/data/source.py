"""Where examples come from."""

from typing import Any, Self

from pydantic import PositiveInt, model_validator

from ..errors import MtqaError, unknown
from ..settings import Settings

COLUMNS = {
    "pair": ("text", "text_pair", "label", "id", "group", "grade", "rank", "reference_rank"),
    "span": ("question", "context", "answers", "answer", "answer_start", "id", "group"),
}
"""The columns that each kind of example is made from. The first two are required."""


class Source(Settings):
    """A file or a `datasets` data set. A plain string stands for `path`."""

    path: str | None = None
    dataset: str | None = None
    name: str | None = None
    split: str = "train"
    reader: str | None = None
    options: dict[str, Any] = {}
    columns: dict[str, str] = {}
    sheet: str | None = None
    encoding: str | None = None
    limit: PositiveInt | None = None
    skip_bad_rows: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.path is None) == (self.dataset is None):
            raise MtqaError("Give either path or dataset.")
        known = dict.fromkeys(COLUMNS["pair"] + COLUMNS["span"])
        for column in self.columns:
            if column not in known:
                raise unknown("column", column, known)
        return self

    def __str__(self) -> str:
        return self.path or f"{self.dataset}[{self.split}]"
