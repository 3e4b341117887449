"""Any `datasets` data set: on the Hub, or saved to a folder."""

from collections.abc import Iterator
from pathlib import Path

from ...errors import MtqaError, unknown
from ...registry import READERS
from ..examples import BadRow, Example
from ..source import Source
from .records import Columns, to_examples


@READERS.register("datasets")
def read_dataset(source: Source, kind: str) -> Iterator[Example | BadRow]:
    import datasets  # takes a second

    location = source.dataset or str(source.path)
    try:
        if any((Path(location) / marker).is_file() for marker in ("state.json", "dataset_dict.json")):
            data = datasets.load_from_disk(location)
        else:
            data = datasets.load_dataset(location, source.name, split=source.split)
    except (OSError, ValueError, RuntimeError) as error:
        raise MtqaError(f"Cannot load the data set {source}: {error}") from error
    if isinstance(data, datasets.DatasetDict):
        if source.split not in data:
            raise unknown(f"split of {location}:", source.split, data)
        data = data[source.split]

    columns = Columns(kind, source.columns)
    columns.require(data.column_names, source)
    label = columns.find(data.column_names).get("label")
    names = getattr(data.features.get(label), "names", None)
    if names:  # a ClassLabel: data sets order their classes as they like, so only the name is safe; -1 is hidden
        data = ({**row, label: None if row[label] in (-1, None) else names[row[label]]} for row in data)
    return to_examples(((f"{source}, row {number}", row) for number, row in enumerate(data, 1)), columns)
