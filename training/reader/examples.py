"""The labelled sentences: those written for the project, and public texts whose labels are kept by hash and offset."""

import gzip
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from threadkeep.extract.reader.labels import RELATIONS, Act, Mood

HERE = Path(__file__).parent
_ACTS = re.compile(r"([RWPEQD]{1,3}) ")
_MARK = re.compile(r"\[([^\[\]|]+)\|([a-z]+[?!+@^-]*)\]|<([^<>]+)>|\{([^{}]+)\}")


@dataclass
class Example:
    source: str
    sentence: str
    question: str = ""
    acts: str = ""
    marks: list[tuple[int, int, str]] = field(default_factory=list)
    """Offsets in `question + sentence`, with "subject", "attribute", or a relation and its moods."""
    facts_known: bool = True
    """False where only rules were labelled."""

    @property
    def states_a_fact(self) -> bool:
        return any(label not in ("subject", "attribute") for _, _, label in self.marks)

    @property
    def held_out(self) -> bool:
        return hashlib.sha256(self.sentence.encode()).digest()[0] < 13  # one in twenty


def relation_and_moods(label: str) -> tuple[str, str]:
    relation = label.rstrip("".join(Mood))
    return relation, label[len(relation) :]


def parse(line: str, source: str) -> Example:
    """Read a line in the format that README.md describes."""
    acts = _ACTS.match(line)
    parts, text, marks = line[acts.end() if acts else 0 :].split(" >> ", 1), "", []
    lengths = []
    for part in parts:
        done = 0
        for mark in _MARK.finditer(part):
            text += part[done : mark.start()]
            words = mark[1] or mark[3] or mark[4]
            if mark[2] and relation_and_moods(mark[2])[0] not in RELATIONS:
                raise ValueError(f"{source}: unknown relation in {line!r}")
            marks.append((len(text), len(text) + len(words), mark[2] or ("subject" if mark[3] else "attribute")))
            text, done = text + words, mark.end()
        text += part[done:]
        lengths.append(len(text))
    cut = lengths[0] if len(parts) > 1 else 0
    return Example(source, text[cut:], text[:cut], acts[1] if acts else "", marks)


def written() -> Iterator[Example]:
    for path in sorted((HERE / "written").glob("*.txt")):
        yield from (parse(line, path.stem) for line in _lines(path))
    for path in sorted((HERE / "written" / "rules-only").glob("*.txt")):
        for line in _lines(path):
            acts = _ACTS.match(line)
            yield Example(path.stem, line[acts.end() if acts else 0 :], acts=acts[1] if acts else "", facts_known=False)


def public_texts(folder: Path) -> dict[str, str]:
    """Every string in the folder's files, by the start of its SHA-256."""
    texts = (
        text
        for path in sorted(folder.glob("*.json.gz"))
        for text in _strings(json.loads(gzip.decompress(path.read_bytes())))
    )
    return {hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:10]: text for text in texts}


def labelled(texts: dict[str, str]) -> Iterator[Example]:
    for path in sorted((HERE / "labels").glob("*.txt")):
        for line in _lines(path):
            key, start, end, *labels = line.split()
            if key not in texts:
                raise ValueError(f"{path.name} labels a text, {key}, that is not in the folder of public texts.")
            marks = [(int(a), int(b), name) for a, b, name in (each.split(":") for each in labels if ":" in each)]
            acts = "".join(each for each in labels if ":" not in each)
            only_rules = path.stem == "cursorrules" or (Act.RULE in acts and not marks)
            yield Example(path.stem, texts[key][int(start) : int(end)], "", acts, marks, not only_rules)


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").splitlines() if line and not line.startswith("# ")]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
