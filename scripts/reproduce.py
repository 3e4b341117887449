"""Run a table of one of the papers, and print our figures beside theirs. Run it again to resume.

python scripts/reproduce.py amtn-4 [key.path=value ...] [--size reduced] [--seeds 0 1 2]
"""

import argparse
import hashlib
import json
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from experiments import SIZES, TABLES, Column, Row, Size, Table
from task_probe import probe

import hf_mtqa
from hf_mtqa.files import atomic
from hf_mtqa.inference.loading import load_model
from hf_mtqa.inference.predictor import Predictor
from hf_mtqa.inference.processes import join_processes
from hf_mtqa.metrics.tally import RESAMPLES, Ratio
from hf_mtqa.models.configuration import Head
from hf_mtqa.tasks import task_for
from hf_mtqa.training.recipe_files import dump_recipe, load_recipe
from hf_mtqa.training.splits import Splits, read_splits

logger = logging.getLogger("hf_mtqa.reproduce")


class Runs:
    """The runs of one paper at one size. A folder is named by its recipe, so tables share their common runs."""

    def __init__(self, size: Size, overrides: Sequence[str], folder: Path) -> None:
        self.size, self.folder = size, folder.resolve()
        self.common = [
            *size.overrides,
            *overrides,
            "training={score_test: false, check_overlap: false, keep_checkpoints: 1}",
        ]
        self.base = load_recipe(size.recipe, self.common)

    @cached_property
    def splits(self) -> dict[str, Splits]:
        return read_splits(self.base)

    def overrides(self, row: Row, seed: int, folder: Path = Path()) -> list[str]:
        embedding = self.size.embeddings[row.embedding] if row.embedding else ()
        start = [f"model.init={json.dumps(str(folder / self.path(row.after, seed).name))}"] if row.after else []
        return [*self.common, *embedding, *row.overrides, *start, f"seed={seed}"]

    def path(self, row: Row, seed: int) -> Path:
        recipe = dump_recipe(load_recipe(self.size.recipe, self.overrides(row, seed)))
        return self.folder / f"{self.size.recipe}-{hashlib.sha256(recipe.encode()).hexdigest()[:10]}"

    def trained(self, row: Row, seed: int) -> Path:
        path = self.path(row, seed)
        if not (path / "config.json").is_file():
            if row.after:
                self.trained(row.after, seed)
            logger.info("\n%s, seed %d: %s", row.name, seed, path)
            hf_mtqa.train(self.size.recipe, self.overrides(row, seed, self.folder), output=path, resume=True)
        return path

    def _score(self, path: Path, column: Column) -> Mapping[str, Ratio]:
        """In percent."""
        if column.metric == "unknown_words":
            rates = json.loads((path / "results.json").read_text())["unknown_words"]
            return {column.metric: Ratio(np.array([100 * list(rates.values())[-1]["words"]]), np.ones(1))}
        model, tokenizer = load_model(str(path))
        model.to(join_processes().device)
        if column.metric == "probe":
            tally: Any = {"probe": probe(model, tokenizer, {name: s.validation for name, s in self.splits.items()})}
            scale = 100.0
        else:
            # A single-task network is scored on the other task too, with the one classifier that it has.
            recipe, heads = self.base.tasks[column.task], {head.name: head for head in model.config.all_heads()}
            borrowed = Head(
                name=next(iter(heads)), task=recipe.type, labels=recipe.labels or (), settings=recipe.settings
            )
            task = task_for(heads.get(column.task, borrowed), tokenizer, model.config)
            tally = Predictor(model, task).evaluate(getattr(self.splits[column.task], column.split))
            scale = 100 / task.main_metric[1]
        return {name: Ratio(scale * ratio.numerator, ratio.denominator) for name, ratio in tally.items()}

    def measure(self, row: Row, seed: int, column: Column) -> Ratio:
        """A run is scored once, and its terms for each question are kept beside it."""
        path = self.trained(row, seed)
        file = path / f"terms-{column.task or column.metric}-{column.split}.json"
        if not file.is_file():
            terms = {
                name: [r.numerator.tolist(), r.denominator.tolist()] for name, r in self._score(path, column).items()
            }
            with atomic(file) as scratch:
                scratch.write_text(json.dumps(terms))
        return Ratio(*np.array(json.loads(file.read_text())[column.metric]))


def resampled(ratios: Sequence[Ratio]) -> np.ndarray:
    """The mean over seeds, with the questions and the seeds drawn anew. All rows get the same draws, so they pair."""
    rng, size, means = np.random.default_rng(0), len(ratios[0].numerator), []
    for _ in range(RESAMPLES):
        weights = np.bincount(rng.integers(size, size=size), minlength=size).astype(float)
        means.append(np.mean([ratios[seed].value(weights) for seed in rng.integers(len(ratios), size=len(ratios))]))
    return np.array(means)


def cells(ratios: Sequence[Ratio], baseline: Sequence[Ratio]) -> list[str]:
    mean, other = (np.mean([ratio.value() for ratio in row]) for row in (ratios, baseline))
    lead = mean - other
    if len(ratios[0].numerator) == 1:  # a count, not a sample
        return [f"{mean:.1f}", "", "" if ratios is baseline else f"{lead:+.1f}"]
    ours = resampled(ratios)
    (low, high), (least, most) = np.percentile([ours, ours - resampled(baseline)], [2.5, 97.5], axis=1).T
    return [
        f"{mean:.1f} ({low:.1f} to {high:.1f})",
        ", ".join(f"{ratio.value():.1f}" for ratio in ratios) if len(ratios) > 1 else "",
        "" if ratios is baseline else f"{lead:+.1f} ({least:+.1f} to {most:+.1f})",
    ]


def reproduce(table: Table, runs: Runs, seeds: Sequence[int]) -> Iterator[str]:
    """The lines of a Markdown table."""
    measured = {
        (row.name, column): [runs.measure(row, seed, column) for seed in seeds]
        for row in table.rows
        for column in table.columns
        if column.title in row.paper and (row.embedding is None or row.embedding in runs.size.embeddings)
    }
    yield f"| {table.title} | Measure | The paper | Ours (95% interval) | By seed | Less the first row |\n{'|---' * 6}|"
    for column in table.columns:
        baseline = next(ratios for (_, of), ratios in measured.items() if of == column)
        for row in (row for row in table.rows if column.title in row.paper):
            ours = (
                cells(measured[row.name, column], baseline) if (row.name, column) in measured else ["not run", "", ""]
            )
            yield f"| {row.name} | {column.title} | {row.paper[column.title] or ''} | {' | '.join(ours)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("overrides", nargs="*", metavar="key.path=value", help="changes to every row's recipe")
    parser.add_argument("--size", choices=("full", "reduced"), default="reduced", help="full needs a GPU (%(default)s)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--output", type=Path, default=Path("runs/reproduce"), metavar="DIR")
    args = parser.parse_intermixed_args()
    logging.getLogger("hf_mtqa").addHandler(logging.StreamHandler())
    logging.getLogger("hf_mtqa").setLevel(logging.INFO)
    transformers.logging.disable_progress_bar()
    try:
        runs = Runs(SIZES[args.table.partition("-")[0]][args.size], args.overrides, args.output)
        print(*reproduce(TABLES[args.table], runs, list(dict.fromkeys(args.seeds))), sep="\n")
    except hf_mtqa.MtqaError as error:
        print(f"reproduce: error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
