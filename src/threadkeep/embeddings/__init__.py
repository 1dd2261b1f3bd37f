"""Vectors for text: the `Embedder` protocol, and static embeddings that need no download."""

from threadkeep.embeddings.protocol import Embedder, Vectors
from threadkeep.embeddings.wordllama import StaticEmbedder, static

__all__ = ["Embedder", "StaticEmbedder", "Vectors", "static"]
