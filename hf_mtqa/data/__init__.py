"""Examples, readers, samplers and word vectors. Nothing here knows of models."""
