"""A reader for lines such as `yes: message -> FAQ`."""

import re
from collections.abc import Iterator
from pathlib import Path

from hf_mtqa.plugins import BadRow, Pair, Source


def read_arrows(source: Source, kind: str, *, arrow: str = "->") -> Iterator[Pair | BadRow]:
    for number, line in enumerate(Path(str(source.path)).read_text(encoding="utf-8-sig").splitlines(), 1):
        where = f"{source}, line {number}"
        if found := re.fullmatch(rf"(\w+): (\S.*) {re.escape(arrow)} (\S.*)", line):
            yield Pair(str(number), found[2], found[3], label=found[1], where=where)
        elif line.strip():
            yield BadRow(f"{where} does not look like `yes: message {arrow} FAQ`.")
