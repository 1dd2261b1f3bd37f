"""The rules, facts and pins that the page lists, and the changes that it can make to them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from threadkeep.errors import NotFoundError, UsageError
from threadkeep.extract import origin
from threadkeep.extract.rules import RuleBook
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact, Operation
from threadkeep.facts.fact import normal
from threadkeep.memory.knowledge.entries import pieces_of, spans_of
from threadkeep.memory.memory import Memory
from threadkeep.serve.inspector.timeline import Timeline


def rules_in(timeline: Timeline) -> list[dict[str, Any]]:
    """Those in force and then those that were withdrawn, each with the message that it came from."""
    said = {
        e.ref: timeline.masked(origin.typed(spans_of(e, pieces_of(e)))) for e in timeline.entries if e.role == "user"
    }
    book = RuleBook()
    book.read(list(said.values()))

    def source(sentence: str | None) -> dict[str, Any] | None:
        # A rule under a heading is kept with that heading, so only its end may stand in the message.
        pieces = (sentence, sentence.rpartition(": ")[2]) if sentence else ()
        ref = next((ref for piece in pieces for ref in reversed(said) if piece in said[ref]), None)
        return {"text": sentence, "ref": ref} if pieces else None

    rules = [(rule.text, rule.later, False) for rule in book.rules]
    rules += [(each.rule, each.by, True) for each in book.withdrawals if each.rule]
    return [{"rule": source(text), "later": source(later), "withdrawn": ended} for text, later, ended in rules]


def listing(memory: Memory) -> dict[str, Any]:
    pins = [{"ref": pin.ref, "text": mask(pin.text), "at": pin.at} for pin in memory.pins()]
    return {"pins": pins, "facts": [fact.to_dict() for fact in reversed(memory.facts(history=True))]}


def grounds(memory: Memory, fact: str) -> dict[str, Any]:
    why = memory.why(fact)
    sources = [{"ref": ref, "message": text} for ref, text in why.sources.items()]
    return {"sources": sources, "history": [each.to_dict() for each in why.history]}


def change(memory: Memory, given: Mapping[str, str]) -> None:
    match given:
        case {"action": "pin", "text": text}:
            memory.pin(text)
        case {"action": "pin", "fact": name}:
            memory.pin(_active(memory, name).describe())
        case {"action": "unpin", "pin": pin}:
            memory.unpin(pin)
        case {"action": "correct", "fact": name, "text": value}:
            _correct(memory, _active(memory, name), value.strip())
        case {"action": "confirm", "fact": name}:
            _restate(memory, _active(memory, name))
        case {"action": "forget", "fact": name}:
            memory.forget(fact=name)
        case {"action": "forget", "message": ref}:
            memory.forget(message=ref)
        case _:
            raise UsageError("A change is one of pin, unpin, correct, confirm and forget, with what it applies to.")


def _active(memory: Memory, name: str) -> Fact:
    if fact := next((fact for fact in memory.facts() if fact.memory_id == name), None):
        return fact
    raise NotFoundError(f"No fact {name!r:.60} holds now. Reload the page.")


def _correct(memory: Memory, fact: Fact, value: str) -> None:
    if not value:
        raise UsageError("Give the right value, or forget the fact.")
    if value == fact.object:
        raise UsageError("That is its value already.")
    if normal(value) != normal(fact.object):
        _restate(memory, replace(fact, object=value, date=None, expires_at=None))
    else:  # the ledger would take another spelling for a repetition
        _restate(
            memory,
            replace(fact, object=value),
            Operation("delete_memory", (replace(fact, updated_from_memory_id=None),)),
        )


def _restate(memory: Memory, fact: Fact, *first: Operation) -> None:
    """As firm, and in its author's name, or it would only dispute what they said."""
    unsourced = replace(fact, source_turn_ids=(), source_text="", updated_from_memory_id=None)
    firm = replace(unsourced, confidence=1.0, requires_confirmation=False)
    memory.apply([*first, Operation("update_memory", (firm,), rationale="Set in the inspector.")], author=fact.author)
