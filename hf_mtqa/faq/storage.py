"""An index's folder: its manifest, its FAQs, and how it recognises its models."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from transformers.utils import cached_file

from ..data.examples import Faq
from ..errors import MtqaError
from ..files import PARTIAL, atomic, require_unused
from ..inference.loading import loading, locate
from ..settings import Settings
from .retrieval import FILES

FORMAT_VERSION = 1
MANIFEST = "index.json"
_FAQS = "faqs.arrow"
_LITTER = (".DS_Store", "Thumbs.db")  # left by file managers
_COLUMNS = ("id", "question", "answer", "source")

logger = logging.getLogger(__name__)


class Weights(Settings):
    """A model by its zoo name, Hub id or absolute path, and a checksum of its weights' files."""

    name: str
    sha256: str

    @classmethod
    def of(cls, name: str) -> Self:
        with loading(name):
            folder = Path(cached_file(locate(name), "config.json")).parent
        digest = hashlib.sha256()
        for path in sorted(path for path in folder.iterdir() if path.suffix in (".safetensors", ".onnx")):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        own_folder = locate(name) == name and Path(name).is_dir()
        return cls(name=str(Path(name).resolve()) if own_folder else name, sha256=digest.hexdigest())


class Manifest(Settings):
    format_version: int = FORMAT_VERSION
    model: Weights
    match_head: str
    answer_head: str
    embedder: Weights
    calibration: dict[str, float]
    threshold: float = 0.5

    @classmethod
    def read(cls, directory: Path) -> Self:
        if not (directory / MANIFEST).is_file():
            raise MtqaError(f"{directory} is not an FAQ index: it has no {MANIFEST}. `hf-mtqa index` builds one.")
        with reading(directory):
            content = json.loads((directory / MANIFEST).read_text(encoding="utf-8"))
            if content["format_version"] <= FORMAT_VERSION:
                return cls.parse(content)
        raise MtqaError(f"{directory} has index format {content['format_version']}; upgrade hf_mtqa to read it.")

    def reads_like(self, other: Self) -> bool:
        return len({(m.model.sha256, m.embedder.sha256, m.match_head, m.answer_head) for m in (self, other)}) == 1

    def inheriting(self, directory: Path) -> Self:
        """Take over the calibration of the index that this one replaces, if that read with the same weights."""
        try:
            old = self.read(directory)
        except MtqaError:  # building again is the cure for a damaged index
            return self
        if not self.reads_like(old):
            logger.warning("The models have changed, so any calibration of %s is dropped.", directory)
            return self
        return self.model_copy(update={"calibration": old.calibration, "threshold": old.threshold})

    def write(self, directory: Path) -> None:
        with atomic(directory / MANIFEST) as scratch:
            scratch.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


@contextmanager
def reading(directory: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        raise MtqaError(f"The index in {directory} is damaged. Build it again. ({error})") from error


def check_output(directory: Path, overwrite: bool) -> None:
    """Only an index is ever replaced, and only if nothing else lies in its folder."""
    if not (directory / MANIFEST).is_file():
        require_unused(directory)
    elif not overwrite:
        raise MtqaError(f"{directory} already holds an index. Add --overwrite to replace it.")
    elif others := [
        p.name for p in directory.iterdir() if p.name not in (MANIFEST, _FAQS, *FILES, *_LITTER) and p.suffix != PARTIAL
    ]:
        raise MtqaError(f"{directory} also holds {others[0]}, which replacing the index would delete. Move it.")


class FaqTable:
    """The FAQs stay on disk, and are paged in as needed."""

    def __init__(self, directory: Path) -> None:
        self.table: Any = pa.ipc.open_file(pa.memory_map(str(directory / _FAQS))).read_all()

    @staticmethod
    def write(directory: Path, faqs: Sequence[Faq]) -> None:
        table = pa.table({name: pa.array([getattr(faq, name) for faq in faqs], pa.large_string()) for name in _COLUMNS})
        with pa.ipc.new_file(str(directory / _FAQS), table.schema) as file:
            file.write_table(table)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, place: int) -> Faq:
        return Faq(**self.table.slice(place, 1).to_pylist()[0])

    def column(self, name: str) -> list[str]:
        return self.table[name].to_pylist()
