"""Find the past messages that answer a query, and pack them into a token budget."""

from threadkeep.recall.corpus import Corpus, Document
from threadkeep.recall.result import Hit, Recall
from threadkeep.recall.retriever import Retriever

__all__ = ["Corpus", "Document", "Hit", "Recall", "Retriever"]
