"""Drawing what a model looked at in one example."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from ..data.examples import Pair, SpanQuestion
from ..errors import MtqaError
from ..inference.loading import choose_head, load_model
from ..models.modeling import MultiTaskModel
from ..tasks.base import task_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELL = 0.16  # inches


def _heat_map(axes: Any, title: str, weights: np.ndarray, rows: list[str], columns: list[str]) -> None:
    axes.figure.colorbar(axes.imshow(weights, cmap="Blues", aspect="auto"), ax=axes, pad=0.02)
    axes.set_title(title, loc="left")
    axes.set_yticks(range(len(rows)), rows)
    axes.set_xticks(range(len(columns)), columns, rotation=90)


def _pointer_moves(axes: Any, pointers: np.ndarray, columns: list[str]) -> None:
    rounds = np.arange(1, len(pointers) + 1)
    for places, label, marker in zip(pointers.T, ("start", "end"), (">-", "<-"), strict=True):
        axes.plot(places, rounds, marker, label=label, alpha=0.8)
    axes.set_title("Where the pointers stand after each round", loc="left")
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rounds) + 0.5, 0.5), yticks=rounds)
    axes.set_xticks(range(len(columns)), columns, rotation=90)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw_attention(
    model: str | os.PathLike,
    text: str,
    text_pair: str,
    output: str | os.PathLike | None = None,
    *,
    head: str | None = None,
) -> "Figure":
    """Draw AMTN's cross-attention, or DCN's coattention and pointer moves, and save it if `output` names a file.

    `head` is by default the first. Of a long passage, the first window is drawn.
    """
    from matplotlib.figure import Figure  # takes a second

    from .figures import styled

    loaded, tokenizer = load_model(os.fspath(model))
    if not isinstance(loaded, MultiTaskModel):
        raise MtqaError(f"{model} is not an hf_mtqa checkpoint with torch weights, so its attention cannot be drawn.")
    task = task_for(choose_head(loaded, head or loaded.config.get_head().name), tokenizer, loaded.config)
    feature = task.featurize([(Pair if task.kind == "pair" else SpanQuestion)("", text, text_pair)])[0][0]
    inputs: dict[str, Any] = task.encoder.collate([feature])
    with torch.inference_mode():
        result = loaded.run(head=task.head.name, output_attentions=True, **inputs)
    if not result.attentions or getattr(loaded.config, "sentence_encoder", None) == "transformer":
        raise MtqaError(f"{model} has no attention between its two texts.")

    rows, columns = ([tokenizer.decode([token]).strip() for token in ids] for ids in (feature.first, feature.second))
    first, second = (
        slice(start, start + len(tokens))
        for start, tokens in ((len(task.encoder.prefix), rows), (task.encoder.second_start(feature), columns))
    )
    if task.encoder.apart:
        forward, backward = (weights[0, second, first].T for weights in result.attentions)
    else:
        weights = result.attentions[0][0].mean(0)  # the first block reads the words themselves; its heads averaged
        forward, backward = weights[first, second], weights[second, first].T

    heights = [len(rows)] * 2 + ([] if result.pointers is None else [result.pointers.shape[1] * 1.5])
    with styled():
        size = max(_CELL * len(columns), 4.5) + 2, _CELL * sum(heights) + 1.3 * len(heights)
        figure = Figure(size, layout="constrained")
        panels = figure.subplots(len(heights), height_ratios=heights)
        _heat_map(panels[0], "Where each word of the first text looks (along a row)", forward.numpy(), rows, columns)
        _heat_map(
            panels[1], "Where each word of the second text looks (down a column)", backward.numpy(), rows, columns
        )
        if result.pointers is not None:
            _pointer_moves(panels[2], result.pointers[0].numpy(), columns)
        if output is not None:
            Path(output).parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(output, dpi=120)
    return figure
