"""A fact as a model is shown it: in the user's own words, so that a wrong label puts none in anyone's mouth."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from threadkeep.facts.fact import USER, Fact

_SPEAKS_FOR_ITSELF = 4  # words, or twice as many characters of a script without spaces


def quoted(fact: Fact, others: Iterable[Fact] = ()) -> str:
    """Such as `2025-03-03: "I live in Porto."`. Of `others`, it names what the same sentence said and has changed."""
    day = f"{fact.stated_at:%Y-%m-%d}" if fact.stated_at else ""
    sentence = " ".join(fact.source_text.split())
    if not sentence:
        return f"{day}: {fact.describe()}" if day else fact.describe()
    is_bare = len(sentence.split()) < _SPEAKS_FOR_ITSELF and len(sentence.encode(errors="replace")) < 2 * len(sentence)
    changed = [other.object for other in others if other.status != "active" and _same_sentence(fact, other)]
    notes = [
        f"{fact.subject} / {fact.predicate}: {fact.object}"
        if is_bare or fact.updated_from_memory_id or fact.object.casefold() not in sentence.casefold()
        else None,
        fact.date if fact.date and fact.date not in sentence else None,
        "tentative" if fact.requires_confirmation else None,
        "disputed" if fact.conflicts_with else None,
        f"no longer holds: {', '.join(changed)}" if changed and fact.status == "active" else None,
    ]
    source = ", ".join(filter(None, [day, fact.author if fact.author != USER else ""]))
    line = f'{source}: "{sentence}"' if source else f'"{sentence}"'
    return " ".join([*line.split(), *(f"({' '.join(note.split())})" for note in notes if note)])


def in_time(facts: Sequence[Fact]) -> list[Fact]:
    """Oldest first, so that of two statements which both stay, the later has the last word."""
    start = datetime.min.replace(tzinfo=UTC)
    return sorted(facts, key=lambda fact: (fact.stated_at or start, len(fact.memory_id), fact.memory_id))


def _same_sentence(fact: Fact, other: Fact) -> bool:
    same = (other.source_text, other.source_turn_ids[:1]) == (fact.source_text, fact.source_turn_ids[:1])
    return same and other.object != fact.object and not set(other.ended_by) & set(fact.source_turn_ids)
