"""Giving the words of a corpus their vectors, by the three levels of Wang and Huang (2017), section 3.1."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import MtqaError, require
from .vector_files import read_vectors

LEVELS = ("case", "split", "spelling")
_SYMBOLS = re.compile(r"[-/:.<>*|^+,=]")
_DICTIONARY_SIZE = 100_000  # the file's first words, which are its most frequent, are the spelling dictionary

Vectors = Mapping[str, np.ndarray]


class Vocabulary(NamedTuple):
    vectors: dict[str, np.ndarray]
    unknown_rates: dict[str, dict[str, float]]  # after each level, as shares of distinct `words` and of `tokens`


def _variants(word: str) -> tuple[str, ...]:
    return word, word.capitalize(), word.lower(), word.upper()


def _parts(word: str) -> list[str]:
    return [part for part in _SYMBOLS.split(word.encode("ascii", "ignore").decode()) if part]


def _by_case(word: str, vectors: Vectors) -> np.ndarray | None:
    return next((vectors[variant] for variant in _variants(word) if variant in vectors), None)


def _by_parts(word: str, vectors: Vectors) -> np.ndarray | None:
    """The word without symbols and non-ASCII letters, or else the mean of its known parts."""
    parts = _parts(word)
    if parts and (stripped := _by_case("".join(parts), vectors)) is not None:
        return stripped
    known = [vector for part in parts if (vector := _by_case(part, vectors)) is not None]
    return np.mean(known, axis=0) if known else None


def _speller(dictionary: Iterable[str]) -> Callable[[str, Vectors], np.ndarray | None]:
    symspell = require("symspellpy", "spelling")
    checker = symspell.SymSpell(max_dictionary_edit_distance=2)
    for rank, word in enumerate(dictionary):
        if word.isalpha():
            checker.create_dictionary_entry(word.lower(), _DICTIONARY_SIZE // (rank + 1))  # Zipf's law

    def by_spelling(word: str, vectors: Vectors) -> np.ndarray | None:
        if not word.isalpha() or len(word) < 4:  # two edits turn a number or a short word into anything
            return None
        suggestions = checker.lookup(word.lower(), symspell.Verbosity.TOP)
        return _by_case(suggestions[0].term, vectors) if suggestions else None

    return by_spelling


def build_vocabulary(counts: Counter[str], path: Path, level: str, keep_first: int) -> Vocabulary:
    """Find vectors for the counted words, up to `level`, and add the file's first `keep_first` words."""
    levels = LEVELS[: LEVELS.index(level) + 1]
    forms = {form for word in counts for form in (word, "".join(_parts(word)), *_parts(word))}
    spellings = {variant for form in forms for variant in _variants(form)}
    first = max(keep_first, _DICTIONARY_SIZE if "spelling" in levels else 1)
    vectors = read_vectors(path, lambda rank, word: rank < first or word in spellings)
    if not vectors:
        raise MtqaError(f"{path} has no word vectors.")

    finders: list[Callable[[str, Vectors], np.ndarray | None]] = [_by_case, _by_parts]
    if "spelling" in levels:
        finders.append(_speller(islice(vectors, _DICTIONARY_SIZE)))
    found, rates = dict(islice(vectors.items(), keep_first)), {}
    missing = sorted(counts)
    for name, find in zip(levels, finders, strict=False):
        found |= {word: vector for word in missing if (vector := find(word, vectors)) is not None}
        missing = [word for word in missing if word not in found]
        tokens = sum(counts[word] for word in missing)
        rates[name] = {"words": len(missing) / len(counts), "tokens": tokens / counts.total()}
    if not found:
        raise MtqaError(f"{path} has a vector for none of the training words.")
    return Vocabulary(found, rates)
