"""Predict each row of a file."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from tqdm.auto import tqdm

from ..data.examples import BadRow, Example
from ..data.readers import read_rows
from ..errors import MtqaError
from ..files import atomic
from ..inference.processes import join_processes
from ..inference.submissions import FORMATS, format_predictions
from .common import add_model_arguments, check_output_file, open_predictor, source_of

logger = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--format", choices=FORMATS, default="jsonl")
    parser.add_argument("--output", type=Path, metavar="FILE", help="by default, standard output")


def run(args: argparse.Namespace) -> None:
    source, main = source_of(args.file, args), join_processes().is_main_process
    check_output_file(args.output, args.file)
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

    with ExitStack() as stack:
        file = sys.stdout
        if main and args.output:
            regular = args.output.is_file() or not args.output.exists()  # a pipe or a device cannot be replaced
            path = stack.enter_context(atomic(args.output)) if regular else args.output
            file = stack.enter_context(path.open("w", encoding="utf-8"))
        for text in format_predictions(args.format, predictor.task, windows()):
            if main:
                file.write(text)
    if cut:
        logger.warning("%d rows were cut to the model's length limit.", cut)
    if bad and main:
        raise MtqaError(f"{source}: {bad} bad rows, listed above, have no prediction. All others do.")
