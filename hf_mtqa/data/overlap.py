"""Finding training questions that also stand, perhaps reworded, in evaluation data."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from .examples import Example, Pair
from .splits import normalise

SHARE = 0.3  # of the shorter text's word trigrams
MIN_SHARED = 4  # fewer is a stock phrase such as "what are the symptoms of"
_CHUNK = 1000


def leak_text(example: Example) -> str:
    """What a leak would repeat: a pair's first text, or a span's context, as its question means little without it."""
    return example.text if isinstance(example, Pair) else example.context


def _trigram_matrix(texts: Sequence[str]) -> sparse.csr_array:
    numbers: dict[str, int] = {}
    columns, ends = [], [0]
    for text in texts:
        words = normalise(text).split()
        trigrams = {" ".join(words[i : i + 3]) for i in range(max(len(words) - 2, 1))}
        columns += [numbers.setdefault(trigram, len(numbers)) for trigram in trigrams]
        ends.append(len(columns))
    return sparse.csr_array((np.ones(len(columns), np.int32), columns, ends))


def overlapping(texts: Sequence[str], references: Sequence[str]) -> dict[str, str]:
    """Map each text that resembles a reference to one such reference."""
    texts, references = list(dict.fromkeys(texts)), list(dict.fromkeys(references))
    if not texts or not references:
        return {}
    matrix = _trigram_matrix([*references, *texts])
    sizes, known = np.diff(matrix.indptr), matrix[: len(references)].T.tocsr()
    found: dict[str, str] = {}
    for start in range(0, len(texts), _CHUNK):
        offset = len(references) + start
        shared = (matrix[offset : offset + _CHUNK] @ known).tocoo()
        shorter, longer = np.sort([sizes[offset + shared.row], sizes[shared.col]], 0)
        alike = (shared.data >= np.maximum(SHARE * shorter, MIN_SHARED)) | (shared.data == longer)
        found |= {texts[start + i]: references[j] for i, j in zip(shared.row[alike], shared.col[alike], strict=True)}
    return found
