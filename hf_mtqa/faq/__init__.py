"""Answering messages from a collection of FAQs: retrieve, rerank, and point at a passage."""
