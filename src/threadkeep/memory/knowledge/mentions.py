"""Tells a sentence that states or echoes a fact from one that merely has the same word in it."""

import re
from collections.abc import Collection

from threadkeep.extract.sentences import sentences
from threadkeep.extract.terms import terms
from threadkeep.facts import USER, Fact
from threadkeep.memory.knowledge.tombstones import wording

_YOU = re.compile(
    r"\b(?:your?|yours|tus?|usted|vous|votre|ton|ta|du|deine?|você|seu|sua)\b|[你您]|あなた", re.IGNORECASE
)
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


class Mentions:
    """Each method gives the sentences of a text that hold the fact's value, in the way that it names."""

    def __init__(self, fact: Fact) -> None:
        self.fact = fact
        # Chinese and Japanese have no spaces to end a word.
        letter = r"[a-zà-öø-ž\d]"
        self.value = re.compile(rf"(?<!{letter}){re.escape(fact.object)}(?!{letter})", re.IGNORECASE)
        about = f"{fact.source_text} {fact.predicate} {fact.subject if fact.subject != USER else ''}"
        self._context = set(terms(self.value.sub(" ", about)))
        self._is_name = len(fact.object) > 1 and fact.object != fact.object.lower()

    def all(self, text: str) -> list[str]:
        if not self.value.search(text):
            return []
        return list(filter(self.value.search, sentences(text))) or self.value.findall(text)

    def repeats(self, said: Collection[str], text: str) -> list[str]:
        """Word for word, one of the sentences that stated it."""
        return [each for each in self.all(text) if wording(each) in said]

    def statements(self, text: str) -> list[str]:
        """With another word of the fact, or with no other word at all."""
        return [each for each in self.all(text) if not (rest := self._rest(each)) or rest & self._context]

    def echoes(self, text: str, *, has_other_source: bool) -> list[str]:
        """In a later reply. If the model could have the value from nowhere else, a slighter sign will do."""
        found = []
        for each in self.all(_CODE.sub("\n", text)):
            signs = [bool(self._rest(each) & self._context), bool(_YOU.search(each))]
            if all(signs) if has_other_source else any(signs) or (self._is_name and self.fact.object in each):
                found.append(each)
        return found

    def _rest(self, sentence: str) -> set[str]:
        return set(terms(self.value.sub(" ", sentence)))
