"""Work with data sets."""

import argparse
from pathlib import Path

from ..data.downloads import DOWNLOADS, download


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    fetch = actions.add_parser("download", help="fetch a public data set and verify its checksums")
    fetch.add_argument("name", help=", ".join(DOWNLOADS))
    fetch.add_argument("--output", type=Path, default=Path("data"), metavar="DIR", help="a recipe's data_dir (data)")
    fetch.add_argument("--mirror", metavar="URL", help="fetch each file by its name from here instead")


def run(args: argparse.Namespace) -> None:
    for path in download(args.name, args.output, args.mirror):
        print(path)
