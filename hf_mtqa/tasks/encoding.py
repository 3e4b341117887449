"""From text to token ids, and from token ids to a model's padded inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer

from ..errors import MtqaError


@dataclass(frozen=True, slots=True)
class Feature:
    """One row of a model's input: two texts as token ids, without special tokens."""

    first: np.ndarray
    second: np.ndarray
    target: Any = None  # class probabilities, or the first and last token of a span in `second`
    note: Any = None  # whatever the task needs to decode this row

    def __len__(self) -> int:
        return len(self.first) + len(self.second)


def pad(rows: Sequence[np.ndarray], value: int) -> torch.Tensor:
    padded = np.full((len(rows), max(map(len, rows))), value, np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded)


def cut_longest(first: np.ndarray, second: np.ndarray, room: int) -> tuple[np.ndarray, np.ndarray]:
    """Shorten the longer text first, so that each keeps at least half of `room` if it needs it."""
    kept = min(len(first), max(room - len(second), room // 2))
    return first[:kept], second[: room - kept]


class PairEncoder:
    """Tokenises texts one by one, so that a repeated text costs once, and joins them as the tokenizer would."""

    def __init__(self, tokenizer: Any, apart: bool) -> None:
        """With `apart`, the model gets the two texts as separate sequences."""
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise MtqaError(f"{type(tokenizer).__name__} gives no character offsets. Use a fast tokenizer.")
        self.apart = apart
        self.pad_id = tokenizer.pad_token_id or 0
        self.has_segment_ids = "token_type_ids" in tokenizer.model_input_names and not apart
        self.backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True  # a literal "[SEP]" is text

        probe = self.backend.encode("a", "b")
        a, b = ([i for i, owner in enumerate(probe.sequence_ids) if owner == text] for text in (0, 1))
        ids = np.array(probe.ids)
        self.prefix, self.middle, self.suffix = ids[: a[0]], ids[a[-1] + 1 : b[0]], ids[b[-1] + 1 :]
        self.second_segment_id = probe.type_ids[b[0]]
        self.num_special = len(self.prefix) + len(self.middle) + len(self.suffix)

    def ids(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        distinct = list(dict.fromkeys(texts))
        encodings = self.backend.encode_batch_fast(distinct, add_special_tokens=False)
        return {text: np.array(encoding.ids, np.int32) for text, encoding in zip(distinct, encodings, strict=True)}

    def with_offsets(self, texts: Iterable[str]) -> dict[str, Encoding]:
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, self.backend.encode_batch(distinct, add_special_tokens=False), strict=True))

    def second_start(self, feature: Feature) -> int:
        """Where the second text begins in the sequence that holds it."""
        return len(self.prefix) + (0 if self.apart else len(feature.first) + len(self.middle))

    def sequences(self, feature: Feature) -> list[dict[str, np.ndarray]]:
        """What the model's encoder reads for one feature: a joined pair, or the two texts."""
        if self.apart:
            return [
                {"input_ids": np.concatenate([self.prefix, t, self.suffix])} for t in (feature.first, feature.second)
            ]
        ids = np.concatenate([self.prefix, feature.first, self.middle, feature.second, self.suffix])
        if not self.has_segment_ids:
            return [{"input_ids": ids}]
        segments = (np.arange(len(ids)) >= self.second_start(feature)) * self.second_segment_id
        return [{"input_ids": ids, "token_type_ids": segments}]

    def stack(self, rows: Sequence[dict[str, np.ndarray]]) -> dict[str, torch.Tensor]:
        inputs = {name: pad([row[name] for row in rows], self.pad_id * (name == "input_ids")) for name in rows[0]}
        return inputs | {"attention_mask": pad([np.ones_like(row["input_ids"]) for row in rows], 0)}

    def collate(self, features: Sequence[Feature]) -> dict[str, torch.Tensor]:
        rows = [self.sequences(feature) for feature in features]
        inputs = self.stack([row[0] for row in rows])
        if self.apart:
            keys = [feature.second.tobytes() for feature in features]
            distinct = dict(zip(keys, (row[1] for row in rows), strict=True))
            passages, places = self.stack(list(distinct.values())), {key: i for i, key in enumerate(distinct)}
            inputs["passage_ids"], inputs["passage_attention_mask"] = passages["input_ids"], passages["attention_mask"]
            inputs["passage_index"] = torch.tensor([places[key] for key in keys])
        return inputs
