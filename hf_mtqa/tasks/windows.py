"""A context's tokens, the windows over them, and the way back to characters."""

from dataclasses import dataclass

import numpy as np
from tokenizers import Encoding

from ..errors import MtqaError


def window_starts(length: int, room: int, overlap: int) -> list[int]:
    """Windows of `room` tokens that share at least `overlap` and leave no token out. The last one is full too."""
    if overlap >= room:
        raise MtqaError(
            f"An overlap of {overlap} tokens needs a longer window, but only {room} are left for the context. "
            "Raise the length limit, or lower the overlap or the question's limit."
        )
    last = max(length - room, 0)
    return [*range(0, last, room - overlap), last]


@dataclass(frozen=True)
class Passage:
    """Offsets point into the original text, which normalising may have lengthened or shortened."""

    text: str
    ids: np.ndarray
    offsets: np.ndarray  # [tokens, 2]
    words: np.ndarray  # each token's word, ascending

    @classmethod
    def of(cls, text: str, encoding: Encoding) -> "Passage":
        offsets = np.array(encoding.offsets, np.int32).reshape(-1, 2)
        return cls(text, np.array(encoding.ids, np.int32), offsets, np.array(encoding.word_ids, np.int32))

    def tokens(self, start: int, end: int) -> tuple[int, int]:
        """The first and last token that overlap the characters `start:end`."""
        return int(self.offsets[:, 1].searchsorted(start, "right")), int(self.offsets[:, 0].searchsorted(end)) - 1

    def characters(self, first: int, last: int, whole_words: bool) -> tuple[int, int]:
        """The characters of a token span, without the white space that some tokenizers count in."""
        if whole_words:
            first = int(self.words.searchsorted(self.words[first]))
            last = int(self.words.searchsorted(self.words[last], "right")) - 1
        start, end = int(self.offsets[first, 0]), int(self.offsets[last, 1])
        piece = self.text[start:end]
        start += len(piece) - len(piece.lstrip())
        return start, start + len(piece.strip())
