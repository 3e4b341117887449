"""From labels as files spell them to class indices."""

from collections.abc import Iterable, Sequence

from ..errors import MtqaError
from .examples import Message, Pair

_BINARY = dict.fromkeys(("0", "false", "no", "n", "f"), 0) | dict.fromkeys(("1", "true", "yes", "y", "t"), 1)
_MOST_INFERRED = 50  # more suggests that the column does not hold labels


def _spelling(label: str) -> str:
    label = label.strip().casefold()
    whole, _, fraction = label.replace(",", ".").partition(".")
    return whole if whole.isdigit() and not fraction.strip("0") else label


def class_of(label: str) -> str:
    """One spelling for all that mean the same, such as yes, TRUE and 1.0."""
    return str(_BINARY.get(_spelling(label), _spelling(label)))


def is_yes(label: str | None) -> bool:
    return label is not None and _BINARY.get(_spelling(label)) == 1


def label_index(pair: Pair | Message, labels: Sequence[str]) -> int:
    """Match a label by name in any case, as yes or no if there are two, or as an index."""
    if pair.label is None:
        raise MtqaError(
            f"{pair.where or pair.id} has no label. If its column has another name, use --columns label=NAME."
        )
    spelling, names = _spelling(pair.label), [_spelling(name) for name in labels]
    if spelling in names:
        return names.index(spelling)
    if len(labels) == 2 and spelling in _BINARY:
        return _BINARY[spelling]
    if spelling.isdecimal() and int(spelling) < len(labels) and not any(name.isdigit() for name in names):
        return int(spelling)
    also = ", yes or no" if len(labels) == 2 else ""
    raise MtqaError(
        f"{pair.where or pair.id}: the label {pair.label!r} is not one of {list(labels)}{also}. "
        "In a recipe, a source's label_map renames labels."
    )


def infer_labels(pairs: Iterable[Pair], key: str) -> tuple[str, ...]:
    """Name the classes of a task whose recipe, at `key`, does not."""
    found = {_spelling(pair.label): pair.label for pair in pairs if pair.label is not None}
    if found.keys() <= _BINARY.keys():
        return "no", "yes"
    if all(spelling.isdecimal() for spelling in found) and len(found) > 1:
        return tuple(sorted(found, key=int))
    if 2 < len(found) <= _MOST_INFERRED and not found.keys() & _BINARY.keys():
        return tuple(sorted(found.values()))
    raise MtqaError(
        f"The data has the labels {sorted(found.values())!s:.200}. "
        f"List the classes in {key}; of two, the positive last."
    )
