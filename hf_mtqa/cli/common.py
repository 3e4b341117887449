"""Arguments and output that several commands share."""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..data.source import Source
from ..errors import MtqaError
from ..faq.index import FaqIndex
from ..inference.loading import choose_head, load_model
from ..inference.predictor import Predictor
from ..inference.processes import join_processes
from ..reporting.sheets import check_sheet_name
from ..tasks.base import task_for

_READING_OPTIONS = ("sheet", "encoding", "reader", "skip_bad_rows", "part")


def add_file_options(parser: argparse.ArgumentParser, reader: bool = False, skip_bad_rows: bool = False) -> None:
    parser.add_argument("--columns", action="append", default=[], metavar="FIELD=NAME", help="such as text=Message")
    parser.add_argument("--sheet", help="the sheet of an xlsx file")
    parser.add_argument("--encoding", help="the text encoding, if it is not UTF-8, UTF-16 or Windows-1252")
    if reader:
        parser.add_argument("--reader", help="one from `hf-mtqa list`; by default the file's name and content tell")
    if skip_bad_rows:
        parser.add_argument("--skip-bad-rows", action="store_true", help="count them instead of stopping")


def add_part_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--part", nargs=2, type=float, metavar=("FROM", "TO"), help="only this share of the questions, as in a recipe"
    )


def check_output_file(path: Path | None, *others: str | Path | None) -> None:
    """Refuse, before any work, to write over a folder or over one of the command's `others` files."""
    if path and (path.is_dir() or path.resolve() in [Path(other).resolve() for other in others if other]):
        raise MtqaError(f"{path} is a folder or the input file, or is named twice. Choose another name.")


def check_new_sheet(path: Path, overwrite: bool) -> None:
    check_sheet_name(path)
    if path.exists() and not overwrite:
        raise MtqaError(f"{path} already exists, and may hold your notes. Choose another name, or add --overwrite.")


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    entries = [entry for given in args.columns for entry in (given.split(",") if given.count("=") > 1 else [given])]
    if not all("=" in entry for entry in entries):
        raise MtqaError(f"--columns takes FIELD=NAME, such as text=Message, not {' '.join(args.columns)!r}.")
    options = {key: value for key, value in vars(args).items() if key in _READING_OPTIONS}
    return {"columns": dict(entry.split("=", 1) for entry in entries), **options}


def source_of(path: str, args: argparse.Namespace) -> Source:
    return Source.parse({"path": path, **reading_options(args)})


def add_index_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", type=Path, help="a folder from `hf-mtqa index`")
    for role in ("model", "embedder"):
        parser.add_argument(f"--{role}", help=f"where the index's {role} is, if it has moved")


def open_index(args: argparse.Namespace) -> FaqIndex:
    return FaqIndex.load(args.index, model=args.model, embedder=args.embedder)


def add_model_arguments(parser: argparse.ArgumentParser, skip_bad_rows: bool = False) -> None:
    parser.add_argument("model", help="a folder, a Hub id or a zoo name")
    parser.add_argument("file", help="the examples")
    parser.add_argument("--head", help="the head to run; needed if the model has several")
    parser.add_argument("--token-budget", type=int, metavar="N", help="the most tokens in a batch")
    add_file_options(parser, reader=True, skip_bad_rows=skip_bad_rows)


def open_predictor(name: str, head: str | None, args: argparse.Namespace, option: str = "--head") -> Predictor:
    """Under `accelerate launch`, the processes share the work."""
    device = join_processes().device
    model, tokenizer = load_model(name)
    task = task_for(choose_head(model, head, option), tokenizer, model.config)
    return Predictor(model.to(device), task, args.token_budget, shared=True)


def print_scores(scores: Mapping[str, Any], as_json: bool) -> None:
    """`scores` has a value for each metric, and their `intervals`."""
    if as_json:
        print(json.dumps(scores))
        return
    for name, (low, high) in scores["intervals"].items():
        print(f"{name:<18}{scores[name]:8.4f}   95%: {low:.4f} to {high:.4f}")
