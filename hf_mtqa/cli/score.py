"""Score a submission file in an official format: MEDIQA's CSV or SQuAD's JSON."""

import argparse
from pathlib import Path

from ..inference.submissions import score_submission
from ..metrics.tally import summarise
from .common import print_scores


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, help="a ground-truth file, labelled MEDIQA XML, or SQuAD JSON")
    parser.add_argument("predictions", type=Path)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    print_scores(summarise(score_submission(args.gold, args.predictions)), args.json)
