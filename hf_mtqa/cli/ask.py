"""Answer a message, or a file of them, from an index."""

import argparse
import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ..data.examples import BadRow, Message
from ..data.readers.faqs import read_messages
from ..errors import MtqaError
from ..reporting.sheets import write_sheet
from .common import add_file_options, add_index_arguments, check_new_sheet, check_output_file, open_index, source_of

_COLUMNS = ("id", "text", "faq_id", "question", "score", "passage", "answer", "source")

logger = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_index_arguments(parser)
    parser.add_argument("message", nargs="?")
    parser.add_argument("--file", help="a table with the column text, or a .txt file with a message on each line")
    parser.add_argument("--top-k", type=int, default=3, metavar="N", help="the most answers to give (%(default)s)")
    parser.add_argument("--threshold", type=float, help="the least score; by default the index's")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object for each message")
    form.add_argument("--output", type=Path, metavar="FILE", help="write an xlsx, CSV or JSONL sheet")
    parser.add_argument("--overwrite", action="store_true", help="replace a sheet that exists")
    add_file_options(parser)


def _sheet_rows(results: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """A row for each answer, and one for a message that has none."""
    for result in results:
        for answer in result["answers"] or [{}]:
            yield {**answer, "faq_id": answer.get("id"), "id": result["id"], "text": result["text"]}


def _describe(result: Mapping[str, Any]) -> Iterator[str]:
    for answer in result["answers"]:
        yield f"{answer['score']:.2f}  {answer['question']}  [{answer['id']}]"
        yield from (f"      {' '.join(answer[key].split())}" for key in ("passage", "source") if answer[key])
    if not result["answers"]:
        yield "No good answer."


def run(args: argparse.Namespace) -> None:
    if (args.message is None) == (args.file is None):
        raise MtqaError('Give either a "message" or --file.')
    if args.output:
        check_output_file(args.output, args.file)
        check_new_sheet(args.output, args.overwrite)
    if args.file is None and len(args.message.split()) == 1 and os.path.isfile(args.message):  # noqa: PTH113
        raise MtqaError(f"{args.message} is a file. To answer the messages in it, use --file.")
    rows = read_messages(source_of(args.file, args)) if args.file else [Message("1", args.message, where="The message")]
    index, bad, cut = open_index(args), 0, 0

    def results() -> Iterator[dict[str, Any]]:
        nonlocal bad, cut
        for row in tqdm(rows, unit=" messages", disable=None if args.output else True):
            if isinstance(row, BadRow):
                logger.warning("Skipped %s", row.message)
                bad += 1
                continue
            result = index.ask(row.text, top_k=args.top_k, threshold=args.threshold)
            cut += "truncated" in result
            yield {"id": row.id, "text": row.text, **result} if args.file or args.output else result

    if args.output:
        write_sheet(args.output, _COLUMNS, _sheet_rows(results()))
    else:
        for result in results():
            heading = [f"\n> {' '.join(result['text'].split())}"] if args.file else []
            print(*([json.dumps(result)] if args.json else [*heading, *_describe(result)]), sep="\n", flush=True)
    if cut:
        logger.warning("%d messages were cut to the model's length limit.", cut)
    if bad:
        raise MtqaError(f"{args.file}: {bad} bad rows, listed above, were not answered. All others were.")
