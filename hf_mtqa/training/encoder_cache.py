"""A frozen encoder's outputs, computed once for all epochs."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ..inference.batching import token_batches
from ..tasks.encoding import Feature, PairEncoder


class EncoderCache:
    """Holds states in main memory, up to `max_bytes`; what does not fit is encoded each time it is needed.

    It is filled before training and in a fixed order, so a resumed run sees the very same numbers.
    """

    def __init__(self, encoder: nn.Module, max_bytes: float, dtype: torch.dtype) -> None:
        self.encoder, self.free_bytes, self.dtype = encoder, max_bytes, dtype
        self.states: dict[bytes, Tensor] = {}

    def _encode(self, inputs: Mapping[str, Tensor]) -> Tensor:
        device = next(self.encoder.parameters()).device
        with torch.no_grad():
            return self.encoder(**{name: ids.to(device) for name, ids in inputs.items()}).last_hidden_state.to(
                self.dtype
            )

    def fill(self, features: Iterable[Feature], pair_encoder: PairEncoder, width: int, token_budget: int) -> None:
        new: dict[bytes, dict[str, np.ndarray]] = {}
        for row in (row for feature in features for row in pair_encoder.sequences(feature)):
            key, size = row["input_ids"].tobytes(), len(row["input_ids"]) * width * self.dtype.itemsize
            if key not in new and key not in self.states and size <= self.free_bytes:
                new[key] = row
                self.free_bytes -= size
        keys, lengths = list(new), [len(row["input_ids"]) for row in new.values()]
        # One block, since many small tensors among the encoder's temporaries would fragment the heap.
        slots = torch.empty(sum(lengths), width, dtype=self.dtype).split(lengths)
        for batch in token_batches(np.argsort(lengths, kind="stable").tolist(), lengths, token_budget):
            states = self._encode(pair_encoder.stack([new[keys[index]] for index in batch])).cpu()
            for index, state in zip(batch, states, strict=True):
                self.states[keys[index]] = slots[index].copy_(state[: lengths[index]])

    def __call__(self, inputs: Mapping[str, Tensor]) -> Tensor:
        ids, lengths = inputs["input_ids"], inputs["attention_mask"].sum(1).tolist()
        found = [self.states.get(row[:n].tobytes()) for row, n in zip(ids.cpu().numpy(), lengths, strict=True)]
        missing = [index for index, state in enumerate(found) if state is None]
        fresh = iter(self._encode({name: rows[missing] for name, rows in inputs.items()}) if missing else ())
        rows = [next(fresh)[:n] if s is None else s.to(ids.device) for s, n in zip(found, lengths, strict=True)]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True)
