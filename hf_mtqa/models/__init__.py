"""The architectures. Importing this package registers them with transformers' Auto classes."""

from . import amtn, dcn, word_vectors

__all__ = ["amtn", "dcn", "word_vectors"]
