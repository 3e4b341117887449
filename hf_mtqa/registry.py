"""Named models, encoders, readers, tasks, samplers and objectives."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any, TypeVar

from .errors import MtqaError, unknown

T = TypeVar("T")


class Registry:
    """Things of one kind by name. A miss loads the entry point of that name in the group `hf_mtqa.<kind>s`."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.group = f"hf_mtqa.{kind}s"
        self._entries: dict[str, Any] = {}

    def register(self, name: str) -> Callable[[T], T]:
        def add(entry: T) -> T:
            if self._entries.setdefault(name, entry) is not entry:
                raise MtqaError(f"A {self.kind} named {name!r} is already registered; choose another name.")
            return entry

        return add

    def get(self, name: str) -> Any:
        if name not in self._entries:
            points = entry_points(group=self.group, name=name)
            if len(places := sorted({point.value for point in points})) > 1:
                raise MtqaError(f"Two plugins offer the {self.kind} {name!r}: {' and '.join(places)}. Uninstall one.")
            for point in points:
                try:
                    entry = point.load()
                except Exception as error:
                    raise MtqaError(f"The {self.kind} {name!r} failed to load from {point.value}: {error}") from error
                self.register(name)(entry)
        if name not in self._entries:
            raise unknown(self.kind, name, self.names())
        return self._entries[name]

    def names(self) -> list[str]:
        """List the names without importing any plugin, so that a broken one hurts only its users."""
        return sorted({*self._entries, *entry_points(group=self.group).names})


MODELS = Registry("model")
ENCODERS = Registry("encoder")
READERS = Registry("reader")
TASKS = Registry("task")
SAMPLERS = Registry("sampler")
OBJECTIVES = Registry("objective")
