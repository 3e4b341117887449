"""Where examples come from."""

import codecs
from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, model_validator

from ..errors import MtqaError, unknown
from ..settings import Settings
from .hard_pairs import HardPairs

Share = Annotated[float, Field(ge=0, le=1)]

COLUMNS = {
    "pair": ("text", "text_pair", "label", "id", "group", "grade", "rank", "reference_rank"),
    "span": ("question", "context", "answers", "answer", "answer_start", "id", "group"),
    "faq": ("question", "answer", "id", "source"),
    "message": ("text", "id", "faq", "label"),
}
"""The columns that each kind of row is made from. The first two are required, or of a message the first."""


class Source(Settings):
    """A file or a `datasets` data set. A plain string stands for `path`."""

    path: str | None = None
    dataset: str | None = None
    name: str | None = None
    split: str = "train"
    reader: str | None = None
    options: dict[str, Any] = {}
    columns: dict[str, str] = {}
    label_map: dict[str, str] = {}
    sheet: str | None = None
    encoding: str | None = None
    limit: PositiveInt | None = None
    skip_bad_rows: bool = False
    part: tuple[Share, Share] | None = None
    drop_overlap: bool = False
    hard_pairs: HardPairs | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.path is None) == (self.dataset is None):
            raise MtqaError("Give either path or dataset.")
        if self.part and self.part[0] >= self.part[1]:
            raise MtqaError(f"part must run from a lower to a higher share, such as [0, 0.2], not {list(self.part)}.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError as error:
            raise MtqaError(f"{error}.") from None
        known = dict.fromkeys(column for columns in COLUMNS.values() for column in columns)
        for column in self.columns:
            if column not in known:
                raise unknown("column", column, known)
        return self

    def __str__(self) -> str:
        return self.path or f"{self.dataset}[{self.split}]"
