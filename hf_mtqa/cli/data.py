"""Download public data sets, or check your own."""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..data.downloads import DOWNLOADS, download
from ..reporting.data_check import check_files
from .common import add_file_options, source_of

_SHOWN = 10
_LISTS = {
    "bad_rows": "Empty cells and other bad rows",
    "unlabelled": "Rows without a label",
    "wrong_offsets": "Answers that are not at their offset",
    "duplicates": "Duplicates",
    "conflicts": "Conflicting labels",
    "cut": "Rows that the model will cut",
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    fetch = actions.add_parser("download", help="fetch a public data set and verify its checksums")
    fetch.add_argument("name", help=", ".join(DOWNLOADS))
    fetch.add_argument("--output", type=Path, default=Path("data"), metavar="DIR", help="a recipe's data_dir (data)")
    fetch.add_argument("--mirror", metavar="URL", help="fetch each file by its name from here instead")
    check = actions.add_parser("check", help="report what may be wrong with labelled files, and leaks between them")
    check.add_argument("files", nargs="+", metavar="FILE")
    check.add_argument("--model", help="whose length limit to check; by default the zoo's")
    check.add_argument("--head", help="by default its first that fits")
    check.add_argument("--json", action="store_true", help="print one JSON object, with every row")
    add_file_options(check, reader=True)


def _listed(title: str, entries: Sequence[Any] | None, joint: str = ", ") -> Iterator[str]:
    yield f"{title}: {'not checked' if entries is None else len(entries) or 'none'}"
    for entry in (entries or [])[:_SHOWN]:
        yield (
            f"  {entry}"
            if isinstance(entry, str)
            else f"  {joint.join(entry[:_SHOWN])}{', ...' * (len(entry) > _SHOWN)}"
        )
    if entries and len(entries) > _SHOWN:
        yield f"  and {len(entries) - _SHOWN} more, which --json lists"


def _describe(file: Mapping[str, Any]) -> Iterator[str]:
    if file["kind"] == "pair":
        total = sum(file["labels"].values())
        yield "Labels: " + (", ".join(f"{k} {n} ({n / total:.0%})" for k, n in file["labels"].items()) or "none")
    for key, title in _LISTS.items():
        if key != "wrong_offsets" or file["kind"] == "span":
            yield from _listed(title, file[key])
    if overlap := file["word_overlap"]:
        solved = "labels" if file["kind"] == "pair" else "finds the answer's sentence for"
        yield f"Word overlap alone {solved} {overlap['accuracy']:.0%}; a blind guess, {overlap['chance']:.0%}"


def run(args: argparse.Namespace) -> None:
    if args.action == "download":
        print(*download(args.name, args.output, args.mirror), sep="\n")
        return
    findings = check_files([source_of(file, args) for file in args.files], args.model, args.head)
    if args.json:
        print(json.dumps(findings))
        return
    for file in findings["files"]:
        print(f"{file['file']}: {file['rows']} rows", *_describe(file), sep="\n  ")
    if len(args.files) > 1:
        print(*_listed("Leaks between the files", findings["leaks"], " resembles "), sep="\n")
