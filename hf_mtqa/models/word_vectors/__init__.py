from transformers import AutoConfig, AutoModel

from .configuration_word_vectors import WordVectorsConfig
from .modeling_word_vectors import WordVectorsModel

__all__ = ["WordVectorsConfig", "WordVectorsModel"]

AutoConfig.register(WordVectorsConfig.model_type, WordVectorsConfig)
AutoModel.register(WordVectorsConfig, WordVectorsModel)
