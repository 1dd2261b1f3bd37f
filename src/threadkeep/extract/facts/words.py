"""The word classes of words.txt, and the inflections of nouns and verbs."""

import re
from functools import lru_cache
from importlib.resources import files
from itertools import groupby

_IRREGULAR_PLURALS = {"children": "child", "grandchildren": "grandchild", "people": "person", "mice": "mouse"}
_WORD = re.compile(r"[\w+#][\w+#.:'-]*(?<![.:'-])")
_TOKEN = re.compile(r"[^\W_]+")
_BLANKED = bytes(code if chr(code).isalnum() else 32 for code in range(256))


def data(name: str) -> str:
    """A data file of this package, without its comments."""
    return re.sub(r"(?m)^#.*\n", "", files(__package__).joinpath(name).read_text("utf-8"))


def _classes() -> dict[str, frozenset[str]]:
    entries = (paragraph.strip().partition(":") for paragraph in data("words.txt").split("\n\n"))
    return {name: frozenset(m.replace("_", " ") for m in members.split()) for name, _, members in entries if name}


WORDS = _classes()
_PAST = {verb: forms for verb, *forms in (entry.split(":") for entry in WORDS["irregular verb"])}
STOP, VAGUE, FILLER = WORDS["stop"], WORDS["vague"], WORDS["filler"]
PEOPLE = WORDS["kin"] | WORDS["role"]
RELATIONS = PEOPLE | WORDS["pet"]
NOUNS = PEOPLE.union(*(WORDS[name] for name in ("pet", "possession", "event", "thing", "attribute")))
LABELS = WORDS["event"].union(*(WORDS[name] for name in ("sum", "setting", "role", "feature")))
LABELS |= {"date", "time", "birthday", "timezone", "employer", "job", "car", "hobby", "address", "location", "allergy"}
LISTED = frozenset[str]().union(
    *(members for name, members in WORDS.items() if name not in ("vehicle", "social", "errand"))
)
RIVALS = {word: group.partition("/")[0] for group in WORDS["rivals"] for word in group.split("/")}
_SYNONYMS = {word: group.partition("/")[0] for group in WORDS["synonyms"] for word in group.split("/")}
_ADJECTIVES = WORDS["adjective"] | WORDS["judgement"]
_ADJECTIVE = re.compile(r"[a-z]{3,}(?:ous|ful|less|ible|(?<!et)able)")
_UNTELLING = FILLER - {"favourite"}
_KNOWN = NOUNS | VAGUE | WORDS["condition"] | WORDS["pastime"]


def pairs(name: str) -> dict[str, str]:
    """A class whose members are written "key=value"."""
    return {key: value for key, _, value in (member.partition("=") for member in WORDS[name])}


LINK_AFTER = pairs("link after")
"""The preposition that answers "where" after these verbs."""


def any_of(name: str) -> str:
    """A regex for the members of a class. Grouped by first letter, it fails far sooner than a flat list."""
    groups = groupby(sorted(WORDS[name], key=lambda word: (word[0], -len(word), word)), key=lambda word: word[0])
    branches = (f"{re.escape(first)}(?:{'|'.join(re.escape(word[1:]) for word in group)})" for first, group in groups)
    return f"(?:{'|'.join(branches)})"


@lru_cache(maxsize=20_000)
def singular(word: str) -> str:
    word = word.lower()
    if word in _KNOWN or not word.endswith("s") or word.endswith(("ss", "us", "is", "'s")) or len(word) < 4:
        return _IRREGULAR_PLURALS.get(word, word)
    if word[:-1] in _KNOWN or word == "movies":
        return word[:-1]
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("ches", "shes", "sses", "xes")) else word[:-1]


@lru_cache(maxsize=20_000)
def canonical(word: str) -> str:
    """One spelling for a noun, its plural and its synonyms."""
    word = singular(word.removesuffix("'s"))
    return _SYNONYMS.get(word, word)


@lru_cache(maxsize=20_000)
def spellings(word: str) -> list[str]:
    """The commonest words whose canonical form is `word`."""
    return [
        word,
        word + "s",
        word[:-1] + "ies" if word.endswith("y") else word + "es",
        *(other for other, first in _SYNONYMS.items() if first == word != other),
    ]


@lru_cache(maxsize=20_000)
def keywords(text: str) -> frozenset[str]:
    """The canonical content words of a short text."""
    found = _WORD.findall(text.lower())
    return frozenset(canonical(word) for word in found if word == "best" or word not in STOP) - _UNTELLING


@lru_cache(maxsize=64)  # Several readers glance at the same words.
def tokens(text: str) -> list[str]:
    """The runs of letters and digits, in lower case."""
    lower = text.lower()
    return lower.encode().translate(_BLANKED).decode().split() if lower.isascii() else _TOKEN.findall(lower)


def is_adjective(word: str) -> bool:
    """Whether a word says how something is or strikes one, and names nothing."""
    return word in _ADJECTIVES or (word not in NOUNS and bool(_ADJECTIVE.fullmatch(word)))


def class_of(word: str, names: tuple[str, ...]) -> str:
    """The first of these classes that has `word`."""
    return next((name for name in names if word in WORDS[name]), "")


def category(value: str) -> str:
    """The set of alternatives that a value is one of, by its first member."""
    return next((RIVALS[word] for word in reversed(value.lower().split()) if word in RIVALS), "")


def third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("s", "sh", "ch", "o", "x")) else "s")


@lru_cache(maxsize=20_000)
def head(phrase: str) -> str:
    """The last word of a noun phrase, in the singular."""
    return singular(phrase.rpartition(" ")[2])


def participle(verb: str) -> str:
    """The past participle, which also leaves one as it is."""
    if verb in _PAST or verb.endswith("ed"):
        return _PAST[verb][-1] if verb in _PAST else verb
    verb += verb[-1] if re.fullmatch(r"[^aeiou]+[aeiou][bgnpt]", verb) else ""
    return re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"


def inflections(verbs: set[str]) -> dict[str, tuple[str, str]]:
    """Each form of each verb, with its verb and one of "base", "s", "ing" and "ed"."""
    forms: dict[str, tuple[str, str]] = {}
    for verb in sorted(verbs | set(_PAST)):
        stem = verb[:-1] + "i" if re.search(r"[^aeiou]y$", verb) else verb
        stems = {verb.removesuffix("e"), verb + verb[-1]}  # Wrong spellings cost nothing: nobody types them.
        forms |= {f"{s}ing": (verb, "ing") for s in (*stems, verb)}
        forms |= {f"{s}ed": (verb, "ed") for s in (*stems, stem) if len(s) > 1}
        forms |= {f"{verb}s": (verb, "s"), f"{stem}es": (verb, "s")}
    forms |= {verb: (verb, "base") for verb in verbs | set(_PAST)}
    forms |= {form: (verb, "ed") for verb, past in _PAST.items() for form in past if form not in ("run", "come")}
    return forms | {"has": ("have", "s")}
