"""Write a model to a clean folder, ready to publish or serve."""

import argparse
from pathlib import Path

from ..data.source import Source
from ..errors import MtqaError
from ..publishing.export import MAX_COST, Form, export


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a folder, a Hub id or a zoo name")
    parser.add_argument("directory", type=Path, help="a new folder")
    parser.add_argument("--onnx", action="store_true", help="write one ONNX graph for each head")
    parser.add_argument("--int8", action="store_true", help="with --onnx: quantise the weights to 8 bits")
    parser.add_argument("--packed", action="store_true", help="write only what was trained, as the zoo does")
    parser.add_argument(
        "--check",
        action="append",
        default=[],
        metavar="HEAD=FILE",
        help=f"score the export on labelled data, and keep it only if it loses at most {MAX_COST} points",
    )


def run(args: argparse.Namespace) -> None:
    if (args.int8 and not args.onnx) or (args.packed and args.onnx):
        raise MtqaError("--int8 needs --onnx, and --packed excludes it.")
    if not all("=" in check for check in args.check):
        raise MtqaError(f"--check takes HEAD=FILE, not {' '.join(args.check)!r}.")
    checks = {head: Source(path=path) for head, path in (check.split("=", 1) for check in args.check)}
    form: Form = "onnx-int8" if args.int8 else "onnx" if args.onnx else "packed" if args.packed else "torch"
    export(args.model, args.directory, form, checks)
    print(args.directory)
