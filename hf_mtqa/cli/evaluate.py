"""Score a model on a labelled file."""

import argparse

from ..data.readers import read_examples
from ..inference.processes import join_processes
from ..metrics.tally import summarise
from .common import add_model_arguments, open_predictor, print_scores, source_of


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    source = source_of(args.file, args)
    predictor = open_predictor(args.model, args)
    examples = read_examples([source], predictor.task.kind)
    predictor.task.check_labelled(examples)
    tally = predictor.evaluate(examples)
    if join_processes().is_main_process:
        print_scores(summarise(tally) | {"examples": len(examples)}, args.json)
