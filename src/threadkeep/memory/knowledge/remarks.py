"""The note beside a recalled passage whose facts were corrected later, or are disputed."""

from threadkeep.facts import Fact, Ledger
from threadkeep.recall import Document


def remark(ledger: Ledger, document: Document, passage: str) -> str:
    if document.role == "tool":
        return ""
    notes = []
    for fact in stated_in(ledger, document, passage):
        notes += [f"{rival.author} says {_value_and_source(rival)}" for rival in rivals(ledger, fact)]
        notes += [_overtaken(fact, ledger, f"m{document.number}")] if fact.status != "active" else []
    return "; ".join(dict.fromkeys(filter(None, notes)))


def stated_in(ledger: Ledger, document: Document, text: str) -> list[Fact]:
    """The facts that a part of a message gave, less those that the message itself ended."""
    ref, text = f"m{document.number}", text.casefold()
    return [fact for fact in ledger.citing(ref) if ref not in fact.ended_by and fact.object.casefold() in text]


def rivals(ledger: Ledger, fact: Fact) -> list[Fact]:
    return list(filter(None, map(ledger.get, fact.conflicts_with)))


def _overtaken(fact: Fact, ledger: Ledger, ref: str) -> str:
    now = [each for each in ledger.history(fact.memory_id) if each.status == "active"]
    if any(each.object == fact.object or ref in each.source_turn_ids for each in now):
        return ""
    return f"later corrected to {_value_and_source(now[-1])}" if now else f"no longer holds: {fact.object}"


def _value_and_source(fact: Fact) -> str:
    """`citations` finds the source by this wording, so that the remark is erased with it."""
    return fact.object + "".join(f", in {source}" for source in fact.source_turn_ids[:1])
