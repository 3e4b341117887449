"""Predict each row of a file."""

import argparse
import logging
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from tqdm.auto import tqdm

from ..data.examples import BadRow, Example
from ..data.readers import read_rows
from ..errors import MtqaError
from ..files import atomic
from ..inference.processes import join_processes
from ..inference.submissions import FORMATS, format_predictions
from ..reporting.sheets import write_sheet
from .common import add_model_arguments, check_new_sheet, check_output_file, open_predictor, source_of

_SHEET_COLUMNS = {
    "pair": ("id", "text", "text_pair", "predicted", "score", "truncated"),
    "span": ("id", "question", "context", "predicted", "score", "start", "end", "truncated"),
}

logger = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--format", choices=FORMATS, default="jsonl")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="by default, standard output; .xlsx or .csv is a sheet"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace a sheet that exists")


def _write_sheet(path: Path, kind: str, windows: Iterable[tuple[list, list]]) -> None:
    """The prediction is not named `label` or `answer`, so that the sheet is never read back as gold."""
    columns, said = _SHEET_COLUMNS[kind], "label" if kind == "pair" else "answer"
    rows = (
        prediction | dict(zip(columns[1:4], (*example.texts, prediction[said]), strict=True))
        for window in windows
        for example, prediction in zip(*window, strict=True)
    )
    write_sheet(path, columns, rows)


def _write_text(path: Path | None, pieces: Iterable[str]) -> None:
    if path is None:
        sys.stdout.writelines(pieces)
        return
    regular = path.is_file() or not path.exists()  # a pipe or a device cannot be replaced
    with atomic(path) if regular else nullcontext(path) as target, target.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def run(args: argparse.Namespace) -> None:
    source, main = source_of(args.file, args), join_processes().is_main_process
    check_output_file(args.output, args.file)
    sheet = args.format == "jsonl" and args.output and args.output.suffix.lower() in (".xlsx", ".csv", ".tsv")
    if sheet:
        check_new_sheet(args.output, args.overwrite)
    predictor = open_predictor(args.model, args.head, args)
    bad = cut = 0

    def examples() -> Iterator[Example]:
        nonlocal bad
        for row in tqdm(read_rows(source, predictor.task.kind), unit=" rows", disable=not main or None):
            if isinstance(row, BadRow):
                logger.warning("Skipped %s", row.message)
                bad += not row.expected
            else:
                yield row

    def windows() -> Iterator[tuple[list, list]]:
        nonlocal cut
        for window, predictions in predictor.predict_windows(examples()):
            cut += sum(prediction["truncated"] for prediction in predictions)
            yield window, predictions

    if not main:
        deque(windows(), maxlen=0)  # do this process's share of the work
    elif sheet:
        _write_sheet(args.output, predictor.task.kind, windows())
    else:
        _write_text(args.output, format_predictions(args.format, predictor.task, windows()))
    if cut:
        logger.warning("%d rows were cut to the model's length limit.", cut)
    if bad and main:
        raise MtqaError(f"{source}: {bad} bad rows, listed above, have no prediction. All others do.")
