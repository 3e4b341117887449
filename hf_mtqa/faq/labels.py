"""What a sheet of labelled messages says about an index's FAQs."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..data.examples import Message
from ..data.labels import label_index
from ..data.splits import normalise
from ..errors import MtqaError
from .storage import FaqTable

logger = logging.getLogger(__name__)


@dataclass
class Judgement:
    """The ids of the FAQs that fit one message, and of those that do not."""

    right: set[str] = field(default_factory=set)
    wrong: set[str] = field(default_factory=set)
    complete: bool = False  # a row names the right FAQ, or says that there is none, so all others are wrong

    def of(self, faq_id: str) -> bool | None:
        return faq_id in self.right if self.complete or faq_id in self.wrong else None


def judgements(messages: Sequence[Message], faqs: FaqTable, labels: Sequence[str]) -> dict[str, Judgement]:
    """By message. A row names an FAQ by its id or by its question, and says yes, no or one of `labels`."""
    ids, by_question = faqs.column("id"), defaultdict(set)
    for faq_id, question in zip(ids, faqs.column("question"), strict=True):
        by_question[normalise(question)].add(faq_id)
    known, found = set(ids), defaultdict[str, Judgement](Judgement)
    has_labels = any(message.label is not None for message in messages)
    if not has_labels:
        logger.warning("With no label column, each row names a right FAQ. If one says yes or no: --columns label=NAME.")
    for message in messages:
        fits = message.label is None or label_index(message, labels) == 1
        if has_labels and message.label is None and message.faq is not None:
            raise MtqaError(f"{message.where}: the label is empty. Say yes or no, or remove the row.")
        judgement = found[message.text]
        if message.faq is not None:
            named = {message.faq} if message.faq in known else by_question.get(normalise(message.faq))
            if not named:
                raise MtqaError(f"{message.where}: no FAQ in the index has the id or question {message.faq!r:.100}.")
            (judgement.right if fits else judgement.wrong).update(named)
        judgement.complete |= fits or message.faq is None
    if all(judgement.right for judgement in found.values()):
        logger.warning("Every message has an answer. Add some that have none, or the index will seldom abstain.")
    return found
