"""The `hf-mtqa` command. Results go to standard output and progress to standard error."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import transformers

from ..errors import MtqaError
from ..version import __version__
from . import ask, calibrate, data, evaluate, export, index, listing, predict, score, train

__all__ = ["main"]

COMMANDS = {
    "train": train,
    "predict": predict,
    "evaluate": evaluate,
    "score": score,
    "export": export,
    "list": listing,
    "data": data,
    "index": index,
    "ask": ask,
    "calibrate": calibrate,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MtqaError(f"{message} (see `{self.prog} --help`)")


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="hf-mtqa", description="Train and use multi-task question-answering models.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.configure(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    args, rest = parser.parse_known_args(arguments)
    if args.command == "train" and not any(word.startswith("-") for word in rest):
        args.overrides += rest  # they may also follow the options
    elif args.command == "ask" and args.message is None and len(rest) == 1 and (" " in rest[0] or rest[0][:1] != "-"):
        args.message = rest[0]  # and so may the message
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return args


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code: 2 for a user's mistake."""
    logger, handler = logging.getLogger("hf_mtqa"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    transformers.logging.disable_progress_bar()
    try:
        args = _parse(arguments)
        COMMANDS[args.command].run(args)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (MtqaError, OSError) as error:
        print("hf-mtqa: error:", *str(error).split("\n"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    return 0
