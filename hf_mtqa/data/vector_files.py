"""Streaming word vectors from GloVe text, word2vec text and word2vec binary files."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from ..errors import MtqaError
from ..files import open_bytes, plain_suffix

_HEADER = re.compile(rb"(\d+) (\d+)\s*")
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")

Wanted = Callable[[int, str], bool]


def _text(file: IO[bytes], path: Path, wanted: Wanted) -> Iterator[tuple[str, np.ndarray]]:
    first = file.readline().removeprefix(b"\xef\xbb\xbf")
    header = _HEADER.fullmatch(first)
    if header:
        width = int(header[2])
    else:
        fields = first.rstrip().split(b" ")[1:]
        width = next(
            (count for count, field in enumerate(reversed(fields)) if not _NUMBER.fullmatch(field)), len(fields)
        )
    if not width:
        raise MtqaError(f"{path}, line 1: expected a word and its numbers. A word2vec binary file must be named .bin.")
    for rank, line in enumerate(file if header else chain([first], file)):
        line = line.rstrip(b" \r\n")
        if not line:
            continue
        where = f"{path}, line {rank + 1 + bool(header)}"
        # A word may contain spaces, so the numbers are counted from the right.
        spaces_in_word = line.count(b" ") - width
        if spaces_in_word < 0:
            raise MtqaError(f"{where} has {line.count(b' ')} numbers, not {width}.")
        *parts, numbers = line.split(b" ", spaces_in_word + 1)
        word = b" ".join(parts).decode(errors="replace")
        if wanted(rank, word):
            try:
                yield word, np.array(numbers.split(b" "), np.float32)
            except ValueError:
                raise MtqaError(f"{where} does not end in {width} numbers.") from None


def _binary(file: IO[bytes], path: Path, wanted: Wanted) -> Iterator[tuple[str, np.ndarray]]:
    header = _HEADER.fullmatch(file.readline(100))
    if not header:
        raise MtqaError(f"{path} does not start with word2vec's word count and width.")
    count, size = int(header[1]), 4 * int(header[2])
    for rank in range(count):
        letters = bytearray()
        while (letter := file.read(1)) not in (b" ", b""):
            letters += letter
        word, numbers = letters.lstrip(b"\n").decode(errors="replace"), file.read(size)
        if len(numbers) < size:
            raise MtqaError(f"{path} ends after {rank} of its {count} words.")
        if wanted(rank, word):
            yield word, np.frombuffer(numbers, "<f4")


def read_vectors(path: Path, wanted: Wanted = lambda rank, word: True) -> dict[str, np.ndarray]:
    """Keep the words that `wanted` accepts, in the file's order. Memory is set by these alone."""
    vectors: dict[str, np.ndarray] = {}
    with open_bytes(path) as raw:
        file = io.BufferedReader(raw, 2**20)  # type: ignore[type-var]
        for word, vector in (_binary if plain_suffix(path) == ".bin" else _text)(file, path, wanted):
            if not np.isfinite(vector).all():
                raise MtqaError(f"{path}: the vector of {word!r} is not finite.")
            vectors.setdefault(word, vector)
    return vectors
