"""The lower half of a pretrained multilingual MiniLM, with a smaller vocabulary and heads for our labels."""

import json
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import splintr
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from threadkeep.extract.reader.labels import RELATIONS, Act, Mood, Tag
from threadkeep.extract.reader.pieces import UNKNOWN, Vocabulary

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAYERS, FROZEN_LAYERS, WIDTH, HEADS, POSITIONS = 6, 1, 384, 12, 128
PIECES = 56_000
_CJK = re.compile("▁?[\u3040-\u30ff\u4e00-\u9fff]+")
_LATIN = re.compile("▁?[ -~¡-ÿœŒ€]+")


def pruned_vocabulary(texts: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The pieces to keep, and a record of each: its score, and its vector as bytes with their scale."""
    with open(hf_hub_download(BASE, "tokenizer.json"), encoding="utf-8") as file:  # noqa: PTH123
        pieces, scores = zip(*json.load(file)["model"]["vocab"], strict=True)
    whole, english = Vocabulary(pieces, scores), splintr.Tokenizer.from_pretrained("o200k_base")
    used = Counter(piece.id for text in texts for piece in whole.cut(text))

    def worth(n: int) -> float:
        """The base model's own frequencies are over a hundred languages, so favour ours."""
        piece = pieces[n]
        if n <= UNKNOWN or used[n] > 1 or (len(piece) == 1 and scores[n] > -15):
            return 100
        if _LATIN.fullmatch(piece):
            common = english.encode_ordinary(piece.replace("▁", " "))
            return scores[n] + (3.5 - 2.5 * common[0] / 200_000 if len(common) == 1 else -1)
        return scores[n] + (1.5 + (len(piece) == 1) if _CJK.fullmatch(piece) else -2)

    usable = (n for n, piece in enumerate(pieces) if piece.isprintable())
    kept = sorted(sorted(usable, key=worth, reverse=True)[:PIECES])
    vectors = _weights()["embeddings.word_embeddings.weight"][kept].numpy()
    table = np.zeros(len(kept), [("score", "<f4"), ("scale", "<f4"), ("vector", "i1", WIDTH)])
    table["score"], table["scale"] = [scores[n] for n in kept], np.abs(vectors).max(axis=1) / 127
    table["vector"] = np.round(vectors / table["scale"][:, None])
    return [pieces[n] for n in kept], table


def _weights() -> dict[str, Tensor]:
    return load_file(hf_hub_download(BASE, "model.safetensors"))


class Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], prefix: str) -> None:
        super().__init__()
        self.attend, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH, 1e-12), nn.LayerNorm(WIDTH, 1e-12)
        sources = {
            self.attend: [f"attention.self.{name}" for name in ("query", "key", "value")],
            self.mix: ["attention.output.dense"],
            self.first_norm: ["attention.output.LayerNorm"],
            self.widen: ["intermediate.dense"],
            self.narrow: ["output.dense"],
            self.second_norm: ["output.LayerNorm"],
        }
        for module, names in sources.items():
            module.load_state_dict(
                {part: torch.cat([weights[f"{prefix}.{n}.{part}"] for n in names]) for part in ("weight", "bias")}
            )

    def forward(self, states: Tensor, padding: Tensor | None) -> Tensor:
        batch = 1 if padding is None else len(states)
        query, key, value = self.attend(states).reshape(batch, -1, 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4)
        scores = query @ key.transpose(2, 3) * (WIDTH // HEADS) ** -0.5
        attention = (scores if padding is None else scores.masked_fill(padding[:, None, None], -1e4)).softmax(-1)
        states = self.first_norm(states + self.mix((attention @ value).transpose(1, 2).reshape(batch, -1, WIDTH)))
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))


class Network(nn.Module):
    """From the vectors of a sentence's pieces to scores for its acts, and for each piece's tag, relation and moods."""

    def __init__(self) -> None:
        super().__init__()
        weights = _weights()
        places = weights["embeddings.position_embeddings.weight"][:POSITIONS]
        self.places = nn.Parameter(places + weights["embeddings.token_type_embeddings.weight"][0])
        self.norm = nn.LayerNorm(WIDTH, 1e-12)
        self.norm.load_state_dict({part: weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")})
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{n}") for n in range(LAYERS))
        self.requires_grad_(False)
        self.layers[FROZEN_LAYERS:].requires_grad_(True)
        self.dropout = nn.Dropout(0.1)
        self.sentence_head = nn.Linear(2 * WIDTH, len(Act))
        self.piece_head = nn.Linear(WIDTH, len(Tag) + len(RELATIONS) + len(Mood))
        nn.init.constant_(self.sentence_head.bias, -2.5)

    def forward(self, vectors: Tensor, padding: Tensor | None = None) -> tuple[Tensor, ...]:
        """Without `padding`, the batch is one sentence."""
        states = self.norm(vectors + self.places[: vectors.shape[1]])
        for layer in self.layers:
            states = layer(states, padding)
        states = self.dropout(states)
        if padding is None:
            mean = states.mean(1)
        else:
            mean = (states * ~padding[..., None]).sum(1) / (~padding).sum(1, keepdim=True)
        acts = self.sentence_head(torch.cat([states[:, 0], mean], -1))
        return acts, *self.piece_head(states).split([len(Tag), len(RELATIONS), len(Mood)], -1)
