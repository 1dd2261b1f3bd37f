"""Train the encoder that reads rules and facts, and write it into the package.

Usage: python training/reader/train.py FOLDER_OF_PUBLIC_TEXTS
"""

import argparse
import random
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from linear import fitted_screen
from network import WIDTH, Network, pruned_vocabulary
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from variety import Variety

from examples import Example, labelled, public_texts, relation_and_moods, written
from threadkeep.extract.reader.labels import RELATIONS, Act, Mood, Tag
from threadkeep.extract.reader.pieces import UNKNOWN, Vocabulary

MODEL = Path(__file__).parents[2] / "src/threadkeep/extract/reader/model"
BATCH_PIECES = 560
UNLABELLED = -100
PLENTIFUL = ("arena", "arena2", "memora", "others")  # sources of mostly easy sentences
TAGS = list(Tag)


@dataclass
class Batch:
    ids: Tensor
    acts: Tensor
    tags: Tensor
    relations: Tensor
    moods: Tensor


def targets(example: Example, vocabulary: Vocabulary) -> tuple[Tensor, ...]:
    pieces = vocabulary.encode(example.sentence, example.question)
    acts = [float(act in example.acts) for act in Act]
    acts[list(Act).index(Act.FACT)] = float(example.states_a_fact) if example.facts_known else UNLABELLED
    tags = [0 if example.facts_known else UNLABELLED] * len(pieces)
    relations, moods = [UNLABELLED] * len(pieces), [[0.0] * len(Mood)] * len(pieces)
    for start, end, label in example.marks:
        inside = [n for n, piece in enumerate(pieces) if piece.start < end and piece.end > start]
        for n in inside:
            if label in ("subject", "attribute"):
                tags[n] = TAGS.index(Tag(label))
            else:
                relation, signs = relation_and_moods(label)
                tags[n] = TAGS.index(Tag.VALUE if n == inside[0] else Tag.MORE_VALUE)
                relations[n], moods[n] = RELATIONS.index(relation), [float(mood in signs) for mood in Mood]
    return tuple(map(torch.tensor, ([piece.id for piece in pieces], acts, tags, relations, moods)))


def batches(rows: list[tuple[Tensor, ...]], chance: random.Random) -> list[tuple[list[int], Batch]]:
    """Sentences of like length go together, so that little is padding."""
    groups: list[list[int]] = [[]]
    for n in sorted(range(len(rows)), key=lambda n: len(rows[n][0]) + 2 * chance.random()):
        if (len(groups[-1]) + 1) * (len(rows[n][0]) + 2) > BATCH_PIECES:
            groups.append([])
        groups[-1].append(n)
    chance.shuffle(groups)
    return [
        (group, Batch(*(pad_sequence(list(c), True, UNLABELLED) for c in zip(*(rows[n] for n in group), strict=True))))
        for group in groups
    ]


def run(network: Network, vectors: Tensor, batch: Batch) -> tuple[Tensor, ...]:
    ids = batch.ids.clamp(min=0)
    if network.training:  # Hiding a few pieces makes it lean on their context, as it must for unseen names.
        ids = ids.masked_fill((torch.rand(ids.shape) < 0.025) & (ids > UNKNOWN), UNKNOWN)
    return network(vectors[ids], batch.ids == UNLABELLED)


def losses(outputs: tuple[Tensor, ...], batch: Batch) -> Tensor:
    """One for each sentence."""
    acts, tags, relations, moods = outputs
    binary, values = functional.binary_cross_entropy_with_logits, batch.relations != UNLABELLED
    act = (binary(acts, batch.acts.clamp(min=0), reduction="none") * (batch.acts != UNLABELLED)).sum(1)
    tag = functional.cross_entropy(tags.transpose(1, 2), batch.tags, reduction="none").sum(1)
    relation = functional.cross_entropy(relations.transpose(1, 2), batch.relations, reduction="none").sum(1)
    mood = (
        binary(moods, batch.moods.clamp(min=0), reduction="none", pos_weight=torch.tensor(1.5)).sum(2) * values
    ).sum(1)
    return 1.5 * act + 0.5 * tag + (relation + mood) / values.sum(1).clamp(min=1) ** 0.7


def fit(
    network: Network, vectors: Tensor, vocabulary: Vocabulary, examples: list[Example], epochs: int, rate: float
) -> Iterator[Network]:
    """After each epoch, the running average of the weights, which is steadier on new text than the latest ones."""
    chance = random.Random(len(examples))
    variety = Variety(examples, chance)
    examples = examples + [e for e in examples if e.source == "remarks"] * 3  # few, and each against a known mistake
    last_loss = [float(bool(e.marks) or e.source not in PLENTIFUL) for e in examples]
    heads = [*network.sentence_head.parameters(), *network.piece_head.parameters()]
    groups = [{"params": heads, "peak": 8 * rate}, {"params": list(network.layers.parameters()), "peak": rate}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.985))
    for epoch in range(epochs):
        network.train()
        # Most of what is already learnt is left out, which saves a third of the time.
        chosen = [n for n, loss in enumerate(last_loss) if loss > 0.15 or chance.random() < 0.4]
        steps = batches([targets(variety.of(examples[n]), vocabulary) for n in chosen], chance)
        for step, (group, batch) in enumerate(steps):
            done = (epoch + (step + 1) / len(steps)) / epochs
            for each in optimizer.param_groups:
                each["lr"] = each["peak"] * min(done / 0.03, 1.15 - done)
            outputs = run(network, vectors, batch)
            loss = losses(outputs, batch)
            # Large scores cost a little, so that a chance near 1 has to be earned and thresholds have room to act.
            ((loss.sum() + 0.004 * outputs[0][:, :2].square().sum()) / 32).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 10.0)
            optimizer.step()
            optimizer.zero_grad()
            if step % 10 == 0:
                average.update_parameters(network)
            for n, value in zip(group, loss.tolist(), strict=True):
                last_loss[chosen[n]] = value
            if step % 100 == 0:
                print(f"{time.strftime('%X')} epoch {epoch + 1}, step {step} of {len(steps)}", flush=True)
        yield average.module


@torch.no_grad()
def scores(network: Network, vectors: Tensor, vocabulary: Vocabulary, examples: list[Example]) -> str:
    network.eval()
    counts, right = torch.zeros(3, len(Act)), {"tags": [], "relations": [], "moods": []}
    for _, batch in batches([targets(example, vocabulary) for example in examples], random.Random(0)):
        acts, tags, relations, moods = run(network, vectors, batch)
        said, true = (acts > 0) & (batch.acts != UNLABELLED), batch.acts == 1
        counts += torch.stack([said & true, said, true]).sum(1)
        values = batch.relations != UNLABELLED
        right["tags"] += (tags.argmax(2) == batch.tags)[batch.tags > 0].tolist()
        right["relations"] += (relations.argmax(2) == batch.relations)[values].tolist()
        right["moods"] += ((moods > 0) == (batch.moods == 1)).all(2)[values].tolist()
    found = [f"{act.name} {a:.0f} of {c:.0f}, {b - a:.0f} false" for act, (a, b, c) in zip(Act, counts.T, strict=True)]
    return "; ".join([*found, *(f"{name} {np.mean(each):.2f}" for name, each in right.items())])


def export(network: Network, folder: Path) -> None:
    names = ["acts", "tags", "relations", "moods"]
    axes = {name: {1: "pieces"} for name in ["vectors", *names[1:]]}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        exact = f"{scratch}/exact.onnx"
        sample = (torch.zeros(1, 7, WIDTH),)
        torch.onnx.export(
            network.eval(), sample, exact, input_names=["vectors"], output_names=names, dynamic_axes=axes, dynamo=False
        )
        # With seven bits, sums cannot saturate on processors that lack VNNI.
        quantize_dynamic(exact, folder / "encoder.onnx", ["MatMul"], per_channel=True, reduce_range=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="the folder of public texts that README.md describes")
    parser.add_argument("--epochs", type=int, default=14)
    parser.add_argument("--rate", type=float, default=2e-4)
    parser.add_argument("--out", type=Path, default=MODEL)
    parser.add_argument(
        "--checkpoint", type=Path, help="start from this file if it is there, and save each epoch to it"
    )
    arguments = parser.parse_args()
    torch.manual_seed(0)
    examples = [*written(), *labelled(public_texts(arguments.texts))]
    trained, held_out = [e for e in examples if not e.held_out], [e for e in examples if e.held_out]
    print(f"{len(trained)} sentences to train on, {len(held_out)} held out")

    pieces, table = pruned_vocabulary(f"{e.question} {e.sentence}" for e in trained)
    vocabulary = Vocabulary(pieces, table["score"].tolist())
    vectors = torch.from_numpy(table["vector"] * table["scale"][:, None])
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "pieces.txt").write_text("\n".join(pieces), "utf-8", newline="\n")
    np.save(arguments.out / "pieces.npy", table)
    np.save(arguments.out / "screen.npy", fitted_screen(trained))

    network = Network()
    if arguments.checkpoint and arguments.checkpoint.exists():
        network.load_state_dict(torch.load(arguments.checkpoint))
    for fitted in fit(network, vectors, vocabulary, trained, arguments.epochs, arguments.rate):
        print(scores(fitted, vectors, vocabulary, held_out), flush=True)
        export(fitted, arguments.out)
        if arguments.checkpoint:
            torch.save(fitted.state_dict(), arguments.checkpoint)


if __name__ == "__main__":
    main()
