"""The title that opens an answer, as in "Gout (Treatment): Rest the joint."."""

import re

_TITLE = re.compile(r"([^\n]{1,200}?)(?:: |:?\r?\n)\s*(?=\S)")


def split_title(answer: str) -> tuple[str | None, str]:
    """The text before a first colon or line break, unless a sentence has ended by then; and the rest."""
    found = _TITLE.match(answer)
    if (
        not found
        or re.search(r"[a-z]{3}(?:[.!](?: |$)|\? )", re.sub(r"\(.*\)", "", found[1]))
        or len(found[1].split()) > 25
    ):
        return None, answer
    return found[1], answer[found.end() :]
