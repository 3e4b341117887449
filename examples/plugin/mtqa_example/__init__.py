"""An example plugin for hf_mtqa. Each module is imported only when its part is asked for."""
