"""mem0's hybrid search as a contender for `bench recall`, on the passages that the others rank.

It stores them with `infer=False`. Its extraction needs a model that can read a prompt of over 8,500 tokens, and gives
memories that no longer say which turn they came from.
"""

import tempfile
from functools import cache

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from fastembed.sparse.bm25 import Bm25
from mem0 import Memory
from spacy.lang.en import STOP_WORDS

from threadkeep.bench.recall.retrievers import NoMemory

EMBEDDER, DIMENSIONS = "Xenova/all-MiniLM-L6-v2", 384
HITS = 100  # more than any budget here holds

TextEmbedding.add_custom_model(EMBEDDER, PoolingType.MEAN, True, ModelSource(hf=EMBEDDER), DIMENSIONS)


class Mem0(NoMemory):
    def __init__(self, history):
        super().__init__(history)
        self._folder = tempfile.TemporaryDirectory()
        self._memory = Memory.from_config(
            {
                "embedder": {"provider": "fastembed", "config": {"model": EMBEDDER}},
                "vector_store": {"config": {"path": self._folder.name, "embedding_model_dims": DIMENSIONS}},
                "llm": {"config": {"api_key": "never used"}},
                "history_db_path": ":memory:",
            }
        )
        # Left alone it downloads a list of stop words, and if that fails it quietly goes without keyword search.
        keywords = Bm25("Qdrant/bm25", stopwords=STOP_WORDS, specific_model_path=self._folder.name)
        self._memory.vector_store._bm25_encoder = keywords
        for n, passage in enumerate(self._passages):
            message = {"role": passage.document.role, "content": f"{passage.document.author}: {passage.text}"}
            self._memory.add([message], user_id="all", metadata={"passage": n}, infer=False)
        self._search = cache(lambda query: self._memory.search(query, filters={"user_id": "all"}, top_k=HITS))

    def _ranked(self, query):
        for hit in self._search(query)["results"]:
            yield self._passages[hit["metadata"]["passage"]]._replace(score=hit["score"])

    def close(self):
        self._memory.vector_store.client.close()
        self._folder.cleanup()
