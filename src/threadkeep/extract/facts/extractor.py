"""The model-free extractor."""

import re

from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.sentences import sentences
from threadkeep.facts import Fact, Ledger, Operation

_NAME = r" ([A-Z][\w-]*(?: [A-Z][\w-]*){0,3})"
_STATEMENTS = {
    "name": re.compile(r"\b(?i:my name is|call me)" + _NAME),
    "lives in": re.compile(r"\bI(?:'ve| have)? (?:live in|(?:just )?moved to)" + _NAME),
    "works at": re.compile(r"\bI (?:now )?work (?:at|for)" + _NAME),
}


class PatternExtractor:
    """Reads statements by their grammar."""

    def extract(self, turn: Turn, ledger: Ledger) -> list[Operation]:
        facts = [
            Fact(subject=turn.author, predicate=name, object=found[1], source_turn_ids=(turn.id,), source_text=sentence)
            for sentence in sentences(turn.text)
            for name, pattern in _STATEMENTS.items()
            if not sentence.endswith("?") and (found := pattern.search(sentence))
        ]
        return [Operation("update_memory", (fact,)) for fact in facts]
