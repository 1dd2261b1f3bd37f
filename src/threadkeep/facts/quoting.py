"""A fact as a model is shown it: in the user's own words, so that a wrong label puts none in anyone's mouth."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from threadkeep.facts.fact import USER, Fact

_SPEAKS_FOR_ITSELF = 4  # words
_LINE = re.compile(r'(?:\d{4}-\d\d-\d\d: )?(?:"(?P<sentence>.*)" \((?P<label>[^"]* / .*)\)|(?P<alone>.*))')


def quoted(fact: Fact, others: Iterable[Fact] = (), *, labelled: bool = False) -> str:
    """Such as `2025-03-03: "I live in Porto."`.

    Its label follows if it is `labelled`, or if the sentence means little alone. The label stands by itself if
    there is no sentence, or if that also gave one of `others` which no longer holds.
    """
    day, sentence = f"{fact.stated_at:%Y-%m-%d}" if fact.stated_at else "", " ".join(fact.source_text.split())
    if not sentence or any(_is_overtaken_part(other, fact) for other in others):
        line = fact.describe()
    elif labelled or _needs_label(fact, sentence):
        line = f'"{sentence}" ({fact.describe()})'
    else:
        day = ", ".join(filter(None, [day, " ".join(fact.author.split()) if fact.author != USER else ""]))
        line = f'"{sentence}"'
    return f"{day}: {line}" if day else line


def unquoted(line: str) -> Fact:
    """Reads back a line of `quoted` that has its label. Raises UsageError for any other."""
    match = _LINE.match(line.strip())
    assert match
    return replace(Fact.from_description(match["label"] or match["alone"]), source_text=match["sentence"] or "")


def by_sentence(facts: Sequence[Fact], known: Iterable[Fact], *, labelled: bool = False) -> dict[str, list[Fact]]:
    """The lines for these facts, in their order, each with the facts that it stands for."""
    ended: dict[str, list[Fact]] = {}
    for fact in known:
        if fact.status != "active":
            ended.setdefault(fact.source_text, []).append(fact)
    lines: dict[str, list[Fact]] = {}
    for fact in facts:
        lines.setdefault(quoted(fact, ended.get(fact.source_text, ()), labelled=labelled), []).append(fact)
    return lines


def age(fact: Fact) -> tuple[datetime, int, str]:
    """Sorts the oldest first, so that of two statements which both stay, the later has the last word."""
    return fact.stated_at or datetime.min.replace(tzinfo=UTC), len(fact.memory_id), fact.memory_id


def _needs_label(fact: Fact, sentence: str) -> bool:
    """A bare answer does, as does a correction such as "make that 40", and whatever the label adds a remark to."""
    is_bare = len(sentence.split()) < _SPEAKS_FOR_ITSELF and len(sentence.encode(errors="replace")) < 2 * len(sentence)
    remarks = fact.date or fact.requires_confirmation or fact.conflicts_with or fact.updated_from_memory_id
    return bool(is_bare or remarks) or fact.object.casefold() not in sentence.casefold()


def _is_overtaken_part(other: Fact, fact: Fact) -> bool:
    same = (other.source_text, other.source_turn_ids[:1]) == (fact.source_text, fact.source_turn_ids[:1])
    # "I moved from A to B" ends A itself, and says so.
    return same and other.status != "active" and other.object != fact.object and other.ended_by != fact.source_turn_ids
