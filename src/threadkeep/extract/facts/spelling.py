"""Spell a sentence in one way: no contractions, shorthand or quotations, and capitals on names."""

import re
from functools import lru_cache

from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import LISTED, NOUNS, STOP, WORDS, any_of, pairs, singular
from threadkeep.tokens import Model, tokenizer_for

_QUOTED = re.compile(
    r""""([^"]{1,300}+)"|“([^”]{1,300}+)”|(?<!\S)'((?:[^']|(?<=\w)'(?=\w)){2,200}+)'|`([^`]{1,300}+)`"""
)
_SPEAKS = re.compile(r"\b(?:i|my|we|our|is|are)\b", re.IGNORECASE)
_CONTRACTION = re.compile(r"\b(\w++)'(s|m|re|ve|ll|d|t)\b(?= ?(\S*))", re.IGNORECASE)
_SHORTHAND = pairs("shorthand")
_SHORT = re.compile(
    rf"""(?<![\w'./-]) (?: {"|".join(_SHORTHAND)} ) (?![\w'/-]|\.\w)
       | (?: ^ | (?<=,\ ) | (?<=so\ ) | (?<=and\ ) | (?<=but\ ) | (?<=actually\ ) ) (?: were | ill | id | lets ) \b
       | \bits (?=\ (?:on|at|in|now|an?|not|actually|the|for|been|just|off|due|\w+ed|\w+day|\d\S*)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_UNMARKED = {"were": "we are", "ill": "I will", "id": "I would", "lets": "we will", "its": "it is"}
_SHORT_WORDS = frozenset({*_UNMARKED, *(word.rstrip("/") for word in _SHORTHAND)})
_SIGNS = {" + ": " and ", " -> ": " moved to ", " → ": " moved to ", " = ": " is ", " @ ": " at ", "cannot": "can not"}
_SIGNS |= {"no later than": "by", "no more than": "at most", "No more than": "At most", " which means ": ", so "}
_SIGNS |= {"in favour of": "for", "in favor of": "for", "born and raised": "born", "y other half": "y partner"}
_FULL = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_NEGATED = {"can": "can", "won": "will", "ain": "am", "shan": "shall"}
_DECORATION = re.compile(r"[*\U0001f000-\U0001faff\u2600-\u27bf\ufe0f]+|[:;]-?[)(D](?!\w)")
_TITLED = re.compile(r"[A-Z][a-z]")
_INTRODUCED = re.compile(
    rf"\b((?:my (?:{any_of('kin')}|{any_of('role')})|(?:Dr|Mrs?|Ms|Prof)\.?|(?<!it )called|named) )([a-z]{{3,}})"
    r"(?<!ed)(?<!ing)(?=$|[,.!]| (?:is|and|has|will)\b)"
)
_DOUBLED = re.compile(r"^((?:My|Our|my|our) \w+(?: [A-Z]\w+)?),? (?:s?he|it)\b")  # "My son he likes chess."
_LOWER_WORD = re.compile(
    r"(?<![\w'./@-])(?<!\ba )(?<!\ban )(?<!^the )(?<!\bmy )(?<!\bour )(?<!\b[Ii] )[^\W\d_]{3,}+(?![./@_-]\w|\d)"
)
_PLACED_WORD = re.compile(r"(?:(?<= (?:in|at|to|is|am) )|(?<= for )|(?<= (?:from|with) ))[^\W\d_]{3,}+(?![./@_-]\w|\d)")
_AFTER_NAME = re.compile(r"\b([A-Z][a-z]+) ([a-z]{3,})\b(?= ?(\w*))")
_PREDICATIVE = WORDS["fault"] | WORDS["adjective"]
_TITLE = re.compile(
    r"\b(?:(?:is|be) called|(?:call|nam|renam|retitl)\w+ it(?: to)?|(?:name|title)(?: is(?: now)?|:)) "
    r"(?!(?:a|an|my|off|that|this|it|not|now|too|so|still|taken)\b)"
    r"([a-z][\w-]*(?: [\w-]+){0,2}?)(?=$|[,.!]| (?:now|instead)\b)"
)
_DERIVED = ("ing", "ed", "ly", "tion", "ment", "ness", "able", "ful", "ous", "ive", "ish", "less", "ers", "ist", "est")
_NO_TITLES = _PREDICATIVE | WORDS["judgement"]
_THINGS = NOUNS - WORDS["kin"]


def spelled(said: str, tokens: list[str], *, cased: bool = False) -> str:
    """`said`, whose lower-cased words are `tokens`, as the grammar reads it. A `cased` writer marks names already."""
    marked = cased or _TITLED.search(said) or (said.startswith("I") and not said[1:].replace("I", "").islower())
    if '"' in said or "“" in said or " '" in said or "`" in said:
        said = _QUOTED.sub(_title, said)
    said = (
        said.replace("I'm ", "I am ")
        .replace("I've ", "I have ")
        .replace("I'll ", "I will ")
        .replace("it's a", "it is a")
    )  # The commonest, without a regex.
    if "'" in said:
        said = _CONTRACTION.sub(_expanded, said)
    if not _SHORT_WORDS.isdisjoint(tokens):
        said = _SHORT.sub(_written_out, said)
    for sign, word in _SIGNS.items():
        if sign in said:
            said = said.replace(sign, word)
    if not said.isascii() or "*" in said or ")" in said:
        said = _DECORATION.sub("", said)
    if not marked and len(tokens) < 40:
        said = re.sub(
            r"\b(?:dr|mr|mrs|ms|prof|may(?= \d)|(?<=\d\w\w )may|(?<=\d )may|(?<=in )may)\b",
            lambda word: word[0].title(),
            said,
        )
        said = _TITLE.sub(lambda found: found[0].removesuffix(found[1]) + _titled(found[1]), said)
        said = _INTRODUCED.sub(
            lambda word: word[0] if word[2] in LISTED or word[2] in VERBS else word[1] + word[2].title(), said
        )
        # A keyboard may capitalise only the first word, so its user's names are looked for after prepositions.
        said = (_PLACED_WORD if said[:1].isupper() else _LOWER_WORD).sub(_capitalised, said)
        said = _AFTER_NAME.sub(_whole_name, said)
    said = f"I have {said[4:]}" if said.startswith(("Got a ", "Got an ", "got a ", "got an ")) else said
    said = _DOUBLED.sub(r"\1", said) if tokens[:1] in (["my"], ["our"]) else said
    return " ".join(said.split()).rstrip(".!… ")


@lru_cache(maxsize=20_000)
def is_name(word: str) -> bool:
    """Whether a word is a name, where its capital or lack of one tells nothing.

    A tokenizer's vocabulary knows: it has one token for " Lisbon" but two for " lisbon", and the reverse for
    " groceries". A word that is rare either way is a name unless it is built like an English one.
    """
    lower = word.lower()
    if lower in WORDS["given name"]:
        return True
    if lower in LISTED or lower in VERBS or singular(lower) in LISTED or len(lower) > 20:
        return False
    count = tokenizer_for("o200k_base", Model()).count
    plain, capital = count(f" {lower}"), count(f" {lower.title()}")
    if plain != capital or plain == 1:
        return capital < plain
    stem = lower.removesuffix("s").removeprefix("re").removeprefix("un")
    return not lower.endswith(_DERIVED) and (stem == lower or count(f" {stem}") > 1) and not re.search(r"(.)\1$", lower)


@lru_cache(maxsize=20_000)
def is_rare(word: str) -> bool:
    """Whether a word is too rare to have a token of its own."""
    return tokenizer_for("o200k_base", Model()).count(f" {word}") > 1


def may_be_name(word: str) -> bool:
    """Whether a word that opens a sentence is better taken for a name: it is one, or is rare and no plural."""
    lower = word.lower()
    if is_name(word) or lower in LISTED or lower in VERBS or singular(lower) != lower:
        return is_name(word)
    return not lower.endswith(_DERIVED) and is_rare(lower)


def _capitalised(word: re.Match[str]) -> str:
    return word[0].title() if word[0].islower() and is_name(word[0]) else word[0]


def _titled(words: str) -> str:
    return words if words in _NO_TITLES else words.title().replace(" And ", " & ")


def _whole_name(found: re.Match[str]) -> str:
    """In text without capitals, the word after a name is mostly its second half."""
    word, closes = found[2], not found[3] or found[3] in STOP
    verb = word in VERBS and not (VERBS[word][1] in ("s", "base") and (not found[3] or found[3] in WORDS["after name"]))
    apart = verb or word in STOP or singular(word) in WORDS["event"] or word.endswith(("ed", "ly", "ing"))
    return found[0] if apart or not closes or found[1].lower() in LISTED else f"{found[1]} {word.title()}"


def _written_out(found: re.Match[str]) -> str:
    word = found[0].lower()
    return found[0] if found[0].isupper() else _SHORTHAND.get(word) or _UNMARKED[word]


def _title(quoted: re.Match[str]) -> str:
    """A short quotation is a name or a title. A longer one is someone else's words."""
    inside = quoted[quoted.lastindex or 0]
    return "[quote]" if inside.count(" ") > 4 or _SPEAKS.search(inside) else inside


def _expanded(found: re.Match[str]) -> str:
    word, ending, following = found[1], found[2].lower(), found[3].rstrip(",.!")
    if ending == "t":
        return f"{_NEGATED.get(word.lower(), word[:-1])} not"
    if ending != "s":
        return f"{word} {_FULL[ending]}"
    lower = word.lower()
    if lower == "let":
        return "we will"
    if following in ("been", "got", "gone", "moved", "changed", "slipped", "dropped", "left", "pulled", "fallen"):
        return f"{word} has"
    verbal = following.endswith("ed") or (following.endswith("ing") and following in VERBS and following not in NOUNS)
    if verbal or following in WORDS["after is"] or following in _PREDICATIVE or lower in WORDS["before is"]:
        return f"{word} is"
    names_value = following[:1].isdigit() or following[:1].isupper() or following[:1] in "$€£"
    return f"{word} is" if names_value and following and lower in _THINGS else found[0]
