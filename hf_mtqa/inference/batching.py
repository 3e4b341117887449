"""Cutting a stream into bounded windows, and a window into batches with little padding."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

T = TypeVar("T")

WINDOW_SIZE = 2048  # examples
WINDOW_CHARACTERS = 4_000_000


def windows(
    examples: Iterable[T], characters: Callable[[T], int], key: Callable[[T], Hashable | None] = lambda _: None
) -> Iterator[list[T]]:
    """Consecutive runs of bounded size. Neighbours with the same key, unless it is None, are never parted."""
    window: list[T] = []
    size = 0
    for example in examples:
        full = len(window) >= WINDOW_SIZE or size >= WINDOW_CHARACTERS
        if full and (key(example) is None or key(example) != key(window[-1])):
            yield window
            window, size = [], 0
        window.append(example)
        size += characters(example)
    if window:
        yield window


def token_batches(
    order: Iterable[int], lengths: Sequence[int], budget: int, key: Callable[[int], Hashable] = lambda index: index
) -> list[list[int]]:
    """Cut `order` into batches that hold at most `budget` tokens once padded, or else a single row.

    Neighbours with the same key are parted only if they do not fit in one batch.
    """
    batches: list[list[int]] = []
    longest = 0
    for _, neighbours in groupby(order, key):
        rows = list(neighbours)
        for part in [rows] if max(lengths[i] for i in rows) * len(rows) <= budget else [[index] for index in rows]:
            own = max(lengths[index] for index in part)
            longest = max(longest, own)
            if not batches or longest * (len(batches[-1]) + len(part)) > budget:
                batches.append([])
                longest = own
            batches[-1] += part
    return batches
