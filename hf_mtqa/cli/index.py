"""Index a file of FAQs, for `ask`."""

import argparse
from pathlib import Path

from ..faq.index import EMBEDDER, FaqIndex
from ..inference.zoo import DEFAULTS
from .common import add_file_options, reading_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("faq", help="a table with the columns question and answer, and perhaps id and source")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace the index in DIR")
    parser.add_argument("--model", default=DEFAULTS["pair"], help="a folder, a Hub id or a zoo name (%(default)s)")
    parser.add_argument("--match-head", metavar="NAME", help="reads the questions; by default the first that fits")
    parser.add_argument("--answer-head", metavar="NAME", help="reads the answers; by default the first that fits")
    parser.add_argument("--embedder", default=EMBEDDER, help="a sentence-transformers model (%(default)s)")
    add_file_options(parser, skip_bad_rows=True)


def run(args: argparse.Namespace) -> None:
    options = {key: getattr(args, key) for key in ("model", "match_head", "answer_head", "embedder", "overwrite")}
    index = FaqIndex.build(args.faq, args.output, **options, **reading_options(args))
    print(f"{args.output}: {len(index)} FAQs")
