"""Where an answer's first sentence ends."""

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


def first_sentence(text: str) -> str:
    """A title belongs to the sentence after it."""
    end = _SENTENCE_END.search(text, len(text) - len(split_title(text)[1]))
    return text[: end.end()] if end else text
