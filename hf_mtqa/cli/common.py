"""Arguments and output that several commands share."""

import argparse
import json
from collections.abc import Mapping
from typing import Any

from ..data.source import Source
from ..errors import MtqaError
from ..inference.loading import choose_head, load_model
from ..inference.predictor import Predictor
from ..inference.processes import join_processes
from ..tasks.base import task_for


def add_file_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--columns", action="append", default=[], metavar="FIELD=NAME", help="such as text=Message")
    parser.add_argument("--sheet", help="the sheet of an xlsx file")
    parser.add_argument("--encoding", help="the text encoding, if it is not UTF-8, UTF-16 or Windows-1252")
    parser.add_argument("--reader", help="a reader from `hf-mtqa list`; by default the file's name and content tell")


def source_of(path: str, args: argparse.Namespace) -> Source:
    entries = [entry for given in args.columns for entry in (given.split(",") if given.count("=") > 1 else [given])]
    if not all("=" in entry for entry in entries):
        raise MtqaError(f"--columns takes FIELD=NAME, such as text=Message, not {' '.join(args.columns)!r}.")
    columns = dict(entry.split("=", 1) for entry in entries)
    options = {"sheet": args.sheet, "encoding": args.encoding, "reader": args.reader}
    return Source.parse({"path": path, "columns": columns, **options})


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a folder, a Hub id or a zoo name")
    parser.add_argument("file", help="the examples")
    parser.add_argument("--head", help="the head to run; needed if the model has several")
    parser.add_argument("--token-budget", type=int, metavar="N", help="the most tokens in a batch")
    add_file_options(parser)


def open_predictor(name: str, args: argparse.Namespace) -> Predictor:
    """Under `accelerate launch`, the processes share the work."""
    device = join_processes().device
    model, tokenizer = load_model(name)
    task = task_for(choose_head(model, args.head), tokenizer, model.config)
    return Predictor(model.to(device), task, args.token_budget, shared=True)


def print_scores(scores: Mapping[str, Any], as_json: bool) -> None:
    """`scores` has a value for each metric, and their `intervals`."""
    if as_json:
        print(json.dumps(scores))
        return
    for name, (low, high) in scores["intervals"].items():
        print(f"{name:<18}{scores[name]:8.4f}   95%: {low:.4f} to {high:.4f}")
