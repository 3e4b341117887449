"""Fit an index's scores and threshold to labelled messages."""

import argparse

from .common import add_file_options, add_index_arguments, add_part_option, open_index, print_scores, reading_options


def configure(parser: argparse.ArgumentParser) -> None:
    add_index_arguments(parser)
    parser.add_argument("labels", help="a table with the columns text and faq, and perhaps label")
    parser.add_argument("--precision", type=float, help="the share of first answers that should be right, such as 0.9")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_file_options(parser, skip_bad_rows=True)
    add_part_option(parser)


def run(args: argparse.Namespace) -> None:
    summary = open_index(args).calibrate(args.labels, precision=args.precision, **reading_options(args))
    if not args.json:
        print(f"The threshold is now {summary['threshold']:.3f}. On these {summary['messages']} messages:")
    print_scores(summary, args.json)
