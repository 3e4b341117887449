"""The error for mistakes that a user can mend, and helpers that word it."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class MtqaError(ValueError):
    """Bad input, or a run that cannot go on. The message names the file, row or key."""


def unknown(kind: str, name: object, known: Iterable[str]) -> MtqaError:
    """Build the error for a name that is not among `known`, with the nearest match."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return MtqaError(f"Unknown {kind} {name!r}.{hint} Known: {', '.join(names) or 'none'}.")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MtqaError(
            f"This needs {module}, which is part of the {extra!r} extra: "
            f'run `pip install ".[{extra}]"` in a clone of hf_mtqa.'
        ) from error
