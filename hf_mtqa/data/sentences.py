"""Where sentences end."""

import re

from .titles import split_title

_SENTENCE_END = re.compile(
    r"""
    (?<!\b[A-Z]) (?<!\b(?:Dr|Mr|Ms|St|vs|No)) (?<!\b(?:Mrs|Fig|e\.g|i\.e)) (?<!^\d) (?<!:\ \d)
        \.["')\]]* (?=\s+[^a-z\s])                          # a full stop, but not of an abbreviation or a list's number
    | (?<=\b[A-Z]) (?<!\.[A-Z]) \. (?=\s+[A-Z][a-z]*\s+[a-z])  # "Hepatitis B. It is", but not "U.S. Army staff"
    | [!?]["')\]]* (?=\s)
    | [。！？]
    """,
    re.VERBOSE,
)


_BLOCK_END = r"| \n(?=[^\S\n]*(?:\n|[-*•]\s|\d+[.)]\s))"  # before a blank line or a list's item; other breaks only wrap
_ANY_END = re.compile(_SENTENCE_END.pattern + _BLOCK_END, re.VERBOSE | re.MULTILINE)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Each sentence's start and end, without the white space around it."""
    spans, start = [], 0
    for end in (*(found.end() for found in _ANY_END.finditer(text)), len(text)):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
        start = end
    return spans


def first_sentence(text: str) -> str:
    """A title belongs to the sentence after it."""
    end = _SENTENCE_END.search(text, len(text) - len(split_title(text)[1]))
    return text[: end.end()] if end else text
