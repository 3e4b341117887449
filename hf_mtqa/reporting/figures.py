"""The report's charts, as SVG."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_STYLE: Any = {
    "text.parse_math": False,  # a dollar sign is text
    "svg.fonttype": "none",
    "svg.hashsalt": "hf_mtqa",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_SIZE = (4.3, 3.1)
_BINS = 10


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # in an SVG the browser's fonts draw it
        yield


def _axes(**settings: Any) -> Any:
    return Figure(_SIZE, layout="constrained").add_subplot(**settings)


def _svg(axes: Any) -> str:
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


@styled()
def curves(title: str, lines: Mapping[str, Sequence[tuple[int, float]]], shares: bool) -> str:
    axes = _axes(title=title, xlabel="step")
    drawn = [axes.plot(*zip(*points, strict=True), marker=".")[0] for points in lines.values()]
    axes.legend(drawn, list(lines))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.set_ylim(0, 1.03 if shares else None)
    return _svg(axes)


@styled()
def precision_against_coverage(scores: np.ndarray, outcomes: np.ndarray, threshold: float | None) -> str:
    order = np.argsort(-scores, kind="stable")
    ranked, accepted = scores[order], np.arange(1, len(scores) + 1)
    cuts = np.append(ranked[1:] < ranked[:-1], True)  # no threshold parts equal scores
    coverage, precision = (accepted / len(scores))[cuts], (np.cumsum(outcomes[order]) / accepted)[cuts]
    axes = _axes(xlabel="coverage: share of the examples accepted", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.03))
    axes.plot(coverage, precision, marker="." if len(coverage) < 50 else None)
    if threshold is not None and (count := int((ranked[cuts] >= threshold).sum())):
        axes.plot(coverage[count - 1], precision[count - 1], "o", label=f"the model's threshold, {threshold:.2f}")
        axes.legend(loc="lower left")
    return _svg(axes)


def calibration_bins(scores: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The size, mean score and true share of each tenth of the scale that is in use."""
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    sizes, said, was = (np.bincount(bins, weights)[np.unique(bins)] for weights in (None, scores, outcomes))
    return sizes, said / sizes, was / sizes


@styled()
def calibration(scores: np.ndarray, outcomes: np.ndarray) -> str:
    sizes, said, was = calibration_bins(scores, outcomes)
    axes = _axes(xlabel="score", ylabel="share that is so", xlim=(-0.03, 1.03), ylim=(-0.03, 1.1))
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot(said, was, marker="o")
    for size, *point in zip(sizes, said, was, strict=True):
        axes.annotate(str(size), point, xytext=(0, 6), textcoords="offset points", ha="center", fontsize=8)
    return _svg(axes)
