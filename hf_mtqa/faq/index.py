"""The index of FAQs that answers messages."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from scipy.special import expit
from tqdm.auto import tqdm

from ..data.examples import Faq, Message
from ..data.readers import good_rows, its_part
from ..data.readers.faqs import faqs_from_dicts, read_faqs, read_messages
from ..data.source import Source
from ..errors import MtqaError
from ..files import atomic
from ..inference.loading import load_model, locate
from ..inference.zoo import DEFAULTS
from ..tasks.calibration import Signals, log_odds
from .fitting import JudgedList, fit_index
from .labels import judgements
from .passages import best_passage
from .rerank import Reader, default_heads, digest
from .retrieval import Retriever, embed, load_embedder
from .storage import MANIFEST, FaqTable, Manifest, Weights, check_output, reading

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
CALIBRATION = {"match": 0.27, "answer": 0.29, "cosine": 3.85, "place": -0.53, "bias": -2.29}
"""Weighs the signals until an index is calibrated. `scripts/benchmark_faq.py fit` gives these for the zoo's model."""

_MATCHED = 10  # FAQs whose question is read
_READ = 5  # of those, whose answer is read too
_SCREENING = {"match": 0.3, "cosine": 7.0, "place": -0.5}  # chooses them

Location = str | os.PathLike

logger = logging.getLogger(__name__)


class Candidates(NamedTuple):
    faqs: list[Faq]
    signals: Signals
    query: np.ndarray  # the message's vector


def _source(path: Location, options: Mapping[str, Any]) -> Source:
    return Source.parse({"path": os.fspath(path), **options})


def _device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _check_ids(faqs: Sequence[Faq]) -> None:
    first: dict[str, Faq] = {}
    for faq in faqs:
        if first.setdefault(faq.id, faq) is not faq:
            raise MtqaError(f"{faq.where} has the id {faq.id!r}, as does {first[faq.id].where}. Ids must differ.")


def _unchanged(stored: Weights, given: Location | None, role: str, directory: Path) -> str:
    """The name under which to load a model that the index was built with."""
    name = stored.name if given is None else os.fspath(given)
    if Path(name).is_absolute() and not Path(name).exists():
        raise MtqaError(f"The {role} of {directory} is not at {name}. Say where it is with --{role}.")
    if Weights.of(name).sha256 != stored.sha256:
        change = f"The {role} {name} has changed since {directory} was built"
        if locate(name) == name or name != stored.name:
            raise MtqaError(f"{change}. Build the index again, with `hf-mtqa index ... --overwrite`.")
        # A release may improve a zoo model, and must still open the index.
        logger.warning("%s, so its scores may be off. Build it again with `hf-mtqa index ... --overwrite`.", change)
    return name


class FaqIndex:
    """Answers messages from FAQs. Make one with `build`, and open it again with `load`."""

    def __init__(self, directory: Path, manifest: Manifest, model: tuple[Any, Any], embedder: Any) -> None:
        self._directory, self._manifest = directory, manifest
        self._match, self._answer = (Reader(*model, head) for head in (manifest.match_head, manifest.answer_head))
        with reading(directory):
            self._faqs, self._retriever = FaqTable(directory), Retriever.load(directory, embedder)

    @classmethod
    def build(
        cls,
        faqs: Location | Iterable[Mapping[str, Any]],
        output: Location,
        *,
        model: Location = DEFAULTS["pair"],
        match_head: str | None = None,
        answer_head: str | None = None,
        embedder: Location = EMBEDDER,
        overwrite: bool = False,
        **reading_options: Any,
    ) -> Self:
        """Index a file, or dicts with `question`, `answer` and perhaps `id` and `source`, into the folder `output`.

        `reading_options` are `columns`, `sheet`, `encoding` and `skip_bad_rows`. With `overwrite`, an index there is
        replaced, and its calibration is kept if the models are the same.
        """
        directory, model, embedder = Path(output), os.fspath(model), os.fspath(embedder)
        check_output(directory, overwrite)
        source = _source(faqs if isinstance(faqs, str | os.PathLike) else "The FAQs", reading_options)
        rows = read_faqs(source) if isinstance(faqs, str | os.PathLike) else faqs_from_dicts(faqs, source)
        entries = good_rows(rows, source)
        if not entries:
            raise MtqaError(f"{source}: there is no FAQ with a question and an answer.")
        _check_ids(entries)

        network, tokenizer = load_model(model)
        heads = [
            given or default for given, default in zip((match_head, answer_head), default_heads(network), strict=True)
        ]
        for head in heads:
            Reader(network, tokenizer, head)  # so that a wrong head fails before the long part
        encoder = load_embedder(embedder, _device())
        parts: dict[str, Any] = {"model": Weights.of(model), "embedder": Weights.of(embedder)}
        manifest = Manifest(**parts, match_head=heads[0], answer_head=heads[1], calibration=CALIBRATION)
        if (directory / MANIFEST).is_file():
            manifest = manifest.inheriting(directory)

        retriever = Retriever.build(entries, encoder)
        with atomic(directory, replace_folder=True) as scratch:
            scratch.mkdir()
            FaqTable.write(scratch, entries)
            retriever.save(scratch)
            manifest.write(scratch)
        return cls(directory, manifest, (network.to(_device()), tokenizer), encoder)

    @classmethod
    def load(cls, directory: Location, *, model: Location | None = None, embedder: Location | None = None) -> Self:
        """`model` and `embedder` say where those are, if they have moved. Their weights must be the same."""
        path = Path(directory)
        manifest = Manifest.read(path)
        network, tokenizer = load_model(_unchanged(manifest.model, model, "model", path))
        encoder = load_embedder(_unchanged(manifest.embedder, embedder, "embedder", path), _device())
        return cls(path, manifest, (network.to(_device()), tokenizer), encoder)

    def __len__(self) -> int:
        return len(self._faqs)

    def _candidates(self, message: str) -> Candidates:
        query = embed(self._retriever.embedder, [message])[0]
        places, cosines = self._retriever.candidates(message, query, _MATCHED)
        faqs = [self._faqs[place] for place in places]
        match = self._match.log_odds(message, [faq.question for faq in faqs])
        signals = {"match": match, "cosine": cosines, "place": np.log1p(np.arange(len(faqs)))}
        by_answer: dict[str, int] = {}  # of FAQs with the same answer, the best
        for index in np.argsort(-log_odds(signals, _SCREENING), kind="stable"):
            by_answer.setdefault(faqs[index].answer, index)
        kept = list(by_answer.values())[:_READ]
        answer = self._answer.log_odds(message, [digest(message, faqs[index]) for index in kept])
        signals = {name: column[kept] for name, column in signals.items()} | {"answer": answer}
        return Candidates([faqs[index] for index in kept], signals, query)

    def ask(self, message: str, *, top_k: int = 3, threshold: float | None = None) -> dict[str, Any]:
        """Return `{"answers": [...]}`, best first: at most `top_k`, and none whose score is under the threshold.

        Each has `id`, `question`, `answer`, `source`, `score`, and a `passage` that is `answer[start:end]`.
        """
        threshold = self._manifest.threshold if threshold is None else threshold
        if not (isinstance(top_k, int) and 1 <= top_k <= _READ):
            raise MtqaError(f"top_k must be from 1 to {_READ}, not {top_k!r}.")
        if not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
            raise MtqaError(f"threshold must be from 0 to 1, not {threshold!r}.")
        message = Message("", message, where="The message").text.strip()
        faqs, signals, query = self._candidates(message)
        scores, answers = expit(log_odds(signals, self._manifest.calibration)), []
        for index in np.argsort(-scores, kind="stable")[: min(top_k, (scores >= threshold).sum())]:
            faq = faqs[index]
            start, end = best_passage(message, query, faq.answer, self._retriever.embedder)
            found = {"id": faq.id, "question": faq.question, "answer": faq.answer, "source": faq.source}
            answers.append(
                found | {"score": float(scores[index]), "passage": faq.answer[start:end], "start": start, "end": end}
            )
        return {"answers": answers} | ({"truncated": True} if self._match.cuts(message, faqs[0].question) else {})

    def calibrate(self, labels: Location, *, precision: float | None = None, **reading_options: Any) -> dict[str, Any]:
        """Fit the scores to a file of labelled messages, and the threshold so that first answers reach `precision`.

        The fit is saved in the index. Returns the threshold, with its precision and coverage on these messages.
        """
        if precision is not None and not 0 < precision <= 1:
            raise MtqaError(f"precision must be above 0 and at most 1, such as 0.9, not {precision!r}.")
        source = _source(labels, reading_options)
        messages = its_part(good_rows(read_messages(source), source), source)
        if not messages:
            raise MtqaError(f"{source} has no messages left to calibrate on.")
        judged = judgements(messages, self._faqs, self._match.task.head.labels)
        if not any(judgement.right for judgement in judged.values()):
            raise MtqaError(f"{source} names no FAQ that fits a message. Name its column with --columns faq=NAME.")
        lists = []
        for message, judgement in tqdm(judged.items(), unit=" messages", disable=None):
            faqs, signals, _ = self._candidates(message)
            lists.append(JudgedList(signals, [judgement.of(faq.id) for faq in faqs]))
        fitted, summary = fit_index(lists, CALIBRATION, precision)
        if not Manifest.read(self._directory).reads_like(self._manifest):
            raise MtqaError(f"{self._directory} has been built again with other models. Load it again.")
        self._manifest = self._manifest.model_copy(update=fitted)
        self._manifest.write(self._directory)
        return summary
