"""Words as the answer scorers compare them."""

import re
import unicodedata

from threadkeep.extract.terms import terms

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:\.\d+)*|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=\d{3}\b)")
_ARTICLES = ("a", "an", "the")


def words(text: str) -> list[str]:
    """Whole words and numbers, without case, English inflection or articles. Small words such as "not" stay."""
    found = _WORD.findall(_THOUSANDS.sub("", unicodedata.normalize("NFKC", text).casefold()))
    return [(terms(word) or [word])[0] for word in found if word not in _ARTICLES]
