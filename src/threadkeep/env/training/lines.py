"""The one prompt and the one parser, for training, the policy and the extractor.

Both are as short as they can be, since on a CPU every token is time:

    Known: user | home city | Lyon
    User: We moved to Graz last week.
    Memory: change user | home city | Graz | fact
"""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from threadkeep.extract.facts import Turn
from threadkeep.extract.sentences import sentences
from threadkeep.extract.terms import terms
from threadkeep.facts import TYPES, USER, Fact, Ledger, Operation, accumulates
from threadkeep.facts.fact import normal
from threadkeep.facts.judgements import overdue

VERBS = ("add", "change", "maybe", "drop")
NONE = " none"
PASSAGE, MAX_PASSAGES = 400, 8
"""A turn is read in passages of so many characters, and no further than so many of them."""

_RELATED, _LATEST, _QUESTION, _FIELD, _PER_WORD = 3, 1, 120, 80, 8
_LINE = re.compile(rf"({'|'.join(VERBS)}) ([^|]+)\|([^|]+)\|([^|]+)(?:\|([^|]*))?")
_WORD = re.compile(r"\w+")


class Parsed(NamedTuple):
    operations: list[Operation]
    refused: list[str]
    """The lines that were malformed or had no support."""


class Prompt:
    """What the model is shown of one passage, and what its reply may therefore change."""

    def __init__(self, turn: Turn, ledger: Ledger) -> None:
        self._turn, self._ledger = turn, ledger
        self._said = _flat(turn.text)[:PASSAGE]
        asked = turn.previous.rstrip().endswith("?")
        question = _flat("".join(sentences(turn.previous[-_QUESTION:])[-1:])) if asked else ""
        self._known = _related(self._said, turn, ledger)
        # "It" and "make that Friday" share no word with the fact that they mean, which is often the latest.
        latest = [fact for fact in ledger.latest(_LATEST) if not overdue(fact, turn.at)]
        known = list(dict.fromkeys(map(self._fields, [*self._known, *latest])))
        lines = [f"Known: {fields}" for fields in known]
        lines += [f"Assistant: {question}"] if question else []
        self._shown = " ".join([*known, question, self._said])
        self.text = "\n".join([*lines, f"User: {self._said}", "Memory:"])

    def parse(self, reply: str) -> Parsed:
        parsed = Parsed([], [])
        if reply.strip() != NONE.strip():
            for line in dict.fromkeys(map(str.strip, reply.strip().split("\n"))):
                if operation := self._operation(line):
                    parsed.operations.append(operation)
                else:
                    parsed.refused.append(line)
        return parsed

    def reply(self, operation: Operation) -> str:
        """The words that `parse` reads as this operation: the target for supervised training."""
        lines = []
        for item in operation.memory_items:
            if operation.operation == "delete_memory":
                lines.append(f"drop {self._fields(self._ledger.get(item.memory_id) or item)}")
                continue
            verb = "maybe" if item.requires_confirmation else "change" if item.updated_from_memory_id else "add"
            # In the turn's own spelling, so that the model learns to copy.
            subject, value = (_quoted(text, self._said) or text for text in (item.subject, item.object))
            subject = subject if item.subject[0].isupper() else item.subject
            lines.append(f"{verb} {self._fields(replace(item, subject=subject, object=value))} | {item.type}")
        return " " + "\n".join(lines) if lines else NONE

    def _fields(self, fact: Fact) -> str:
        subject = USER if normal(fact.subject) == normal(self._turn.author) else fact.subject
        return " | ".join(_flat(text)[:_FIELD] for text in (subject, fact.predicate, fact.object))

    def _operation(self, line: str) -> Operation | None:
        if not (match := _LINE.fullmatch(line)):
            return None
        verb, subject, predicate, value, kind = (_flat(field) for field in match.groups(""))
        if not all(_WORD.search(field) and len(field) <= _FIELD for field in (subject, predicate, value)):
            return None
        if normal(subject) == USER:
            subject = self._turn.author
        elif subject[0].isupper() and not _quoted(subject, self._shown):  # A name that nobody gave.
            return None
        held = self._ledger.about(subject, predicate, limit=_PER_WORD)
        shown = [fact for fact in self._known if fact in held]
        if verb == "drop":
            return self._drop(shown, value)
        if not (quoted := _quoted(value, self._said)):
            return None
        # Of several values, only the one that the turn points to gives way.
        old = [f for f in shown or held[: len(held) == 1] if normal(f.object) != normal(quoted)]
        replaced = old[0].memory_id if old and verb == "change" else None
        fact = Fact(
            type=kind if kind in TYPES else "fact",
            subject=subject,
            predicate=predicate,
            object=quoted,
            confidence=0.5 if verb == "maybe" else 0.8,
            requires_confirmation=verb == "maybe",
            source_turn_ids=(self._turn.id,),
            source_text=self._said,
            updated_from_memory_id=replaced,
        )
        return Operation("append_memory" if accumulates(predicate) and not replaced else "update_memory", (fact,))

    def _drop(self, shown: Iterable[Fact], value: str) -> Operation | None:
        for fact in shown:
            if normal(_flat(fact.object)[:_FIELD]) == normal(value):
                item = replace(fact, source_turn_ids=(self._turn.id,), updated_from_memory_id=None)
                return Operation("delete_memory", (item,))
        return None


def prompts(turn: Turn, ledger: Ledger) -> list[Prompt]:
    """One for each passage of the turn, cut between sentences where that is possible."""
    text, passages = turn.text[: PASSAGE * MAX_PASSAGES], list[str]()
    for sentence in [text] if len(text) <= PASSAGE else sentences(text):
        for piece in textwrap.wrap(sentence, PASSAGE):
            if passages and len(passages[-1]) + len(piece) < PASSAGE:
                passages[-1] += f" {piece}"
            else:
                passages.append(piece)
    return [
        Prompt(replace(turn, text=passage, previous="" if n else turn.previous), ledger)
        for n, passage in enumerate(passages[:MAX_PASSAGES])
    ]


def may_write(start: str) -> bool:
    """Whether a reply that starts so can still change anything. If not, generating the rest is wasted."""
    start = start.lstrip()
    return any(f"{verb} ".startswith(start[: len(verb) + 1]) for verb in VERBS)


def at_type(start: str) -> bool:
    """Whether the type of a fact comes next. No reward depends on it, so trying several would teach nothing."""
    return start.endswith("|") and start.rpartition("\n")[2].count("|") == 3


def _related(said: str, turn: Turn, ledger: Ledger) -> list[Fact]:
    """The stored facts that share most words with the passage."""
    words = [word for word in dict.fromkeys(_WORD.findall(said.casefold())) if word != USER and terms(word)]
    shared: dict[Fact, int] = {}
    for word in words:
        for fact in ledger.mentioning(word, limit=_PER_WORD):
            if not overdue(fact, turn.at):
                shared[fact] = shared.get(fact, 0) + 1
    return sorted(shared, key=lambda fact: (-shared[fact], normal(fact.describe())))[:_RELATED]


def _quoted(value: str, text: str) -> str | None:
    """`value` as `text` spells it, if it stands there whole: "5,000" is not in "25,000", nor "$1" in "$1,150"."""
    match = re.search(rf"(?<!\w)(?<!\d[,.:]){re.escape(value)}(?!\w|[,.:]\d)", text, re.IGNORECASE)
    return match and match[0]


def _flat(text: str) -> str:
    """On one line and without bars, so that it cannot imitate the prompt; tokenizers refuse lone surrogates."""
    return " ".join(text.encode(errors="replace").decode().replace("|", " ").split())
