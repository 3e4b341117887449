"""Train a recipe."""

import argparse

from ..inference.processes import join_processes
from ..training.run import train
from .common import print_scores


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", help="a built-in name or a YAML file")
    parser.add_argument("overrides", nargs="*", metavar="key.path=value", help="changes to the recipe")
    parser.add_argument("--output", metavar="DIR", help="the run's folder, which becomes the model (runs/RECIPE)")
    parser.add_argument("--resume", action="store_true", help="continue from the folder's last checkpoint, if any")


def run(args: argparse.Namespace) -> None:
    results = train(args.recipe, args.overrides, output=args.output, resume=args.resume)
    if join_processes().is_main_process:
        for split in ("validation", "test"):
            for head, scores in results[split].items():
                print(f"{head}, {split}, {scores['examples']} examples")
                print_scores(scores, as_json=False)
