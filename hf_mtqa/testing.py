"""Checks that every architecture must pass, ours and those of plugins."""

import tempfile
from collections.abc import Sequence
from typing import Any

import torch
from torch.testing import assert_close
from transformers import AutoModel

from .data.examples import Answer, Example, Pair, SpanQuestion
from .inference.predictor import Predictor
from .models.modeling import MultiTaskModel
from .models.views import registered_model
from .models.word_vectors import WordVectorsConfig, WordVectorsModel
from .models.word_vectors.tokenization_word_vectors import build_tokenizer, count_words
from .tasks.base import Task, task_for

__all__ = ["check_model"]

_TEXTS = [
    ("What causes flu?", "A virus causes it."),
    ("Which of the many things that people try will treat a cough?", "Rest helps, and so do fluids. " * 6),
    ("Why", "Because"),
]


def _examples(task: Task) -> list[Example]:
    if task.kind == "pair":
        return [Pair(str(number), *texts, label=str(number % 2)) for number, texts in enumerate(_TEXTS)]
    return [SpanQuestion("", question, text, (Answer(text.split()[0], 0),)) for question, text in _TEXTS]


def _scores(model: MultiTaskModel, task: Task, examples: Sequence[Example]) -> list[float]:
    return [prediction["score"] for prediction in Predictor(model.eval(), task).predict(examples)]


def _check_gradients(model: MultiTaskModel, tasks: Sequence[Task]) -> None:
    """Every weight serves some head, and the shared features have the declared size."""
    for task in tasks:
        rows = [row for item in task.training_items(_examples(task)) for row in item]
        output = model.train()(head=task.head.name, **task.encoder.collate(rows), **task.targets(rows))
        assert output.pooler_output.shape == (len(rows), model.feature_size), "pooler_output is not feature_size wide"
        output.loss.backward()
    idle = [name for name, p in model.named_parameters() if p.grad is None or not p.grad.isfinite().all()]
    assert not idle, f"These weights get no finite gradient from any head: {idle}"


def _check_padding(model: MultiTaskModel, task: Task) -> None:
    alone = [score for example in _examples(task) for score in _scores(model, task, [example])]
    message = f"Head {task.head.name!r} scores an example differently beside a longer one"
    assert_close(_scores(model, task, _examples(task)), alone, atol=1e-5, rtol=0, msg=message)


def _check_reload(model: MultiTaskModel, tasks: Sequence[Task]) -> None:
    with tempfile.TemporaryDirectory() as directory:
        model.save_pretrained(directory)
        loaded = AutoModel.from_pretrained(directory)
        assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
        assert_close(dict(loaded.named_buffers()), dict(model.named_buffers()), atol=0, rtol=0)
        for task in tasks:
            assert_close(_scores(loaded, task, _examples(task)), _scores(model, task, _examples(task)))


def check_model(model_type: str, *, spans: bool = False, **settings: Any) -> None:
    """Build a tiny model of a registered type, and raise at its first fault.

    The model gets two pair heads and, with `spans`, a span head. `settings` go to its configuration.
    """
    heads: list[dict[str, Any]] = [{"name": "two", "labels": ["a", "b"]}, {"name": "one", "labels": ["c", "d"]}]
    heads += [{"name": "span", "task": "extractive-qa"}] * spans
    tokenizer = build_tokenizer(count_words((text for texts in _TEXTS for text in texts), False), False)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        encoder = WordVectorsModel(WordVectorsConfig(vocab_size=len(tokenizer), hidden_size=16))
        model = registered_model(model_type, settings).from_encoder(encoder, tokenizer, heads=heads, **settings)
        tasks = [task_for(head, tokenizer, model.config) for head in model.config.all_heads()]
        _check_gradients(model, tasks)
        for task in tasks:
            _check_padding(model, task)
        _check_reload(model, tasks)
