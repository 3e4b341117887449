"""Finding the FAQs that are worth a closer look: by their words, and by the meaning of their questions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import bm25s
import numpy as np
import Stemmer
import torch
from tqdm.auto import tqdm

from ..data.examples import Faq
from ..errors import MtqaError
from ..inference.loading import loading
from ..inference.onednn import fast_linear_layers

_FIELDS = ("questions", "whole")
_VECTORS = "vectors.npy"
FILES = (_VECTORS, *(f"bm25-{field}" for field in _FIELDS))
_EMBEDDED_AT_ONCE = 2048
_RANK_OFFSET = 10  # of reciprocal rank fusion: the higher, the less a first place counts
_FUSED = 100  # of each ranking


def stems(texts: Sequence[str], **options: Any) -> Any:
    """Words without their English endings. A single letter or digit counts, as in "hepatitis B"."""
    options = {"return_ids": False, "token_pattern": r"\w+", "show_progress": False} | options
    return bm25s.tokenize(list(texts), stemmer=Stemmer.Stemmer("english"), **options)


def load_embedder(name: str, device: torch.device) -> Any:
    from sentence_transformers import SentenceTransformer  # takes seconds

    with loading(name):
        return SentenceTransformer(name, device=str(device), model_kwargs={"use_safetensors": True}).eval()


def embed(embedder: Any, texts: Sequence[str]) -> np.ndarray:
    with torch.inference_mode(), fast_linear_layers(embedder.device):
        return embedder.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, best first."""
    places = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return places[np.lexsort((places, -scores[places]))]


class Retriever:
    """BM25 over the questions and over the whole FAQs, and the cosine of the questions' embeddings."""

    def __init__(self, words: dict[str, Any], embedder: Any, vectors: np.ndarray) -> None:
        self.words, self.embedder, self.vectors = words, embedder, vectors

    @classmethod
    def build(cls, faqs: Sequence[Faq], embedder: Any) -> Self:
        questions, words = [faq.question for faq in faqs], {field: bm25s.BM25() for field in _FIELDS}
        for field, texts in zip(_FIELDS, (questions, [f"{faq.question} {faq.answer}" for faq in faqs]), strict=True):
            tokens = stems(texts, return_ids=True)
            if not any(tokens.vocab):
                raise MtqaError("The FAQs' questions have no words to search for.")
            words[field].index(tokens, show_progress=False)
        starts = tqdm(
            range(0, len(questions), _EMBEDDED_AT_ONCE), desc="Embedding", unit_scale=_EMBEDDED_AT_ONCE, disable=None
        )
        vectors = [embed(embedder, questions[start : start + _EMBEDDED_AT_ONCE]) for start in starts]
        return cls(words, embedder, np.concatenate(vectors))

    def save(self, directory: Path) -> None:
        for field, index in self.words.items():
            index.save(directory / f"bm25-{field}", show_progress=False)
        np.save(directory / _VECTORS, self.vectors, allow_pickle=False)

    @classmethod
    def load(cls, directory: Path, embedder: Any) -> Self:
        """The arrays stay on disk, and are paged in as needed."""
        words = {
            field: bm25s.BM25.load(directory / f"bm25-{field}", mmap=True, show_progress=False) for field in _FIELDS
        }
        return cls(words, embedder, np.load(directory / _VECTORS, mmap_mode="c", allow_pickle=False))

    def bm25(self, message: str, field: str) -> np.ndarray:
        index = self.words[field]
        return index.get_scores_from_ids(index.get_tokens_ids(stems([message])[0]))

    def candidates(self, message: str, query: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The best FAQs of the three rankings fused, and the cosine of each with `query`, the message's vector."""
        # In torch, since NumPy's threads would fight the model's.
        cosines = (torch.from_numpy(self.vectors) @ torch.from_numpy(query)).numpy()
        fused = np.zeros(len(cosines))
        for scores, weight in ((cosines + 2, 2), *((self.bm25(message, field), 1) for field in _FIELDS)):
            top = best(scores, _FUSED)
            fused[top] += weight * (scores[top] > 0) / (_RANK_OFFSET + np.arange(len(top)))
        places = best(fused, count)
        return places, cosines[places]
