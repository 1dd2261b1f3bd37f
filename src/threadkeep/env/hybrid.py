"""A policy in which a model judges salience and ambiguity, and code writes the memory."""

import json
from collections.abc import Callable
from dataclasses import replace

from threadkeep.extract.facts import Extractor, PatternExtractor, Turn
from threadkeep.facts import Fact, Ledger, Operation
from threadkeep.models import Client, ModelError

SYSTEM = """You help decide what an assistant remembers. You get a user's message, and numbered facts found in it.
Judge each fact:
- "keep": the user states it, and it will matter later.
- "tentative": it will matter, but the user is unsure or has not decided.
- "drop": it is a joke, a supposition, hearsay, a passing remark or a misreading.
Reply with only a JSON list that has one verdict for each fact, in order, such as ["keep", "drop"]."""
_VERDICTS = ("keep", "tentative", "drop")
_WRITES = ("append_memory", "update_memory")
_TIMEOUT = 30
_PATIENCE = 3


class Judge:
    """Asks a model about facts. After three failures in a row it stops asking, so a dead endpoint costs little."""

    def __init__(self, client: Client, warn: Callable[[str], None]) -> None:
        self._client, self._warn = client, warn
        self._failures = 0

    def verdicts(self, turn: Turn, facts: list[Fact]) -> list[str] | None:
        if self._failures >= _PATIENCE:
            return None
        shown = {"assistant": turn.previous, "user": turn.text, "facts": dict(enumerate(map(Fact.describe, facts), 1))}
        try:
            prompt = json.dumps(shown, ensure_ascii=False, indent=1)
            reply = self._client.ask(prompt, system=SYSTEM, max_tokens=40 + 8 * len(facts), timeout=_TIMEOUT)
            verdicts = _parsed(reply, len(facts))
        except ModelError as error:
            self._failures += 1
            extent = "from here on" if self._failures == _PATIENCE else "for this turn"
            self._warn(f"The model failed, so the extractor runs alone {extent}. {error}")
            return None
        self._failures = 0
        return verdicts


class JudgedExtractor:
    """The model can drop a fact or mark it tentative. It cannot write one, so it cannot invent one."""

    def __init__(self, judge: Judge, extractor: Extractor | None = None) -> None:
        self._judge, self._extractor = judge, extractor or PatternExtractor()

    def extract(self, turn: Turn, ledger: Ledger) -> list[Operation]:
        operations = self._extractor.extract(turn, ledger)
        facts = [item for operation in operations if operation.operation in _WRITES for item in operation.memory_items]
        if not facts or (verdicts := self._judge.verdicts(turn, facts)) is None:
            return operations
        judged, left = [], iter(verdicts)
        for operation in operations:
            if operation.operation not in _WRITES:
                judged.append(operation)
            elif items := tuple(filter(None, (_judged(item, next(left)) for item in operation.memory_items))):
                judged.append(replace(operation, memory_items=items))
        return judged


def _judged(fact: Fact, verdict: str) -> Fact | None:
    if verdict == "tentative":
        return replace(fact, requires_confirmation=True, confidence=min(fact.confidence, 0.5))
    return fact if verdict == "keep" else None


def _parsed(reply: str, wanted: int) -> list[str]:
    """Models like to wrap JSON in prose or a code fence."""
    try:
        verdicts = [str(verdict).lower() for verdict in json.loads(reply[reply.find("[") : reply.rfind("]") + 1])]
    except (ValueError, RecursionError):
        verdicts = []
    if len(verdicts) != wanted or not all(verdict in _VERDICTS for verdict in verdicts):
        raise ModelError(f"Its reply is no list of {wanted} verdicts: {reply!r:.80}")
    return verdicts
