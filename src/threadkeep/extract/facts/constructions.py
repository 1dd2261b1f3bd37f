"""Put a sentence that stresses or postpones its value back in plain order, so that one grammar reads them all."""

import re

from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.phrases import phrases
from threadkeep.extract.facts.topics import is_empty
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import (
    LINK_AFTER,
    NOUNS,
    RELATIONS,
    STOP,
    VAGUE,
    WORDS,
    head,
    is_adjective,
    third_person,
)

_START = r"(?:^|(?<=,\ )|(?<=:\ )|(?<=\ and\ )|(?<=\ but\ )|(?<=\ so\ ))"
_VALUE = r"(?!(?:[Tt]h(?:at|is|ere)|[Ii]t|[Hh]ere|and|but|so)\ )(?P<value>[^\ ,]+(?:\ [^\ ,]+){0,3}?)"
_CLAUSE = r"(?P<clause>(?:[Ii]|we|s?he|(?:my|our|the)\ \w+|[A-Z]\w+)\ [^,]+)"
_CLEFTS = [
    re.compile(_START + pattern, re.VERBOSE)
    for pattern in (
        rf"""{_VALUE}\ (?:is|are)\ (?:(?:now|actually|really|still)\ )?
             (?: (?P<wh>where|when|how|what|who) | (?:the|one|a)\ (?:(?:one|only)\ )?(?P<noun>[a-z]+)
                 (?=\ (?:that|[Ii]|we)\ )
               | something | all )\ (?:that\ )?{_CLAUSE}""",
        rf"[Ii]t\ is\ (?:actually\ |really\ )?{_VALUE}\ (?:that\ |(?=(?:[Ii]|we)\ )){_CLAUSE}",
        rf"""(?: (?P<wh>[Ww]h(?:at|ere)) | [Aa]ll | [Ss]omething
               | (?:[Tt]he(?:\ only|\ one)?|[Oo]ne|[Aa])\ (?P<noun>\w+)(?:\ that)?(?=\ (?:[Ii]|we)\ ) )
             \ {_CLAUSE}\ is\ {_VALUE}(?=$|,)""",
    )
]
_LINKS = {"where": "in", "when": "on", "how": "with"}
_RELATIVE = re.compile(r"\b((?:in|at|from) [A-Z][^,]*), (?:which is )?where ((?:[Ii]|we|s?he) \w+)(?: now)?$")
_NAME_FIRST = re.compile(
    r"(?P<name>(?:Dr\.? )?\b[^\W\da-z_][\w-]+|(?:^|(?<=to ))[a-z]+), (?P<who>(?:my|our) (?:[a-z]+ )?[a-z]+)(?:,|$)"
)
_HAS_ONE = re.compile(
    r"\b(?:[Ii]|[Ww]e) have (?:got )?an? ((?:\w+ )??\w+) (?:(?:who|that) (?=\w+s )|(\w+ing) |(?=(?:in|over in) [A-Z]))"
)
_TITLE = re.compile(
    r"((?:(?:is|be) called|name is|titled?(?: is)?|(?:renam|call)\w+ it(?: to)?) [A-Z]\w+) and (?=[A-Z]\w+(?:$|,))"
)
_TOGETHER = re.compile(r"\b[Mm]e and (?:an?|my|some) (?:\w+ )?\w+(?= (?:are|have|will) )")
_DOER = r"[Tt]he (?:one|person) (?:who (?P<does>\w+s)|(?P<doing>\w+ing|in charge|responsible)) (?P<what>[^,]+?)"
_DOER_FIRST = re.compile(rf"(?P<who>\b\w+) is {_DOER}(?=$|,)")
_DOER_LAST = re.compile(rf"{_DOER} is (?P<who>\w+(?: [A-Z]\w+)?)(?=$|,)")
_PLACING = ("in", "at", "to", "from", "near")
_DANGLING = re.compile(r"(?:(?:\w+ly |very )?(?P<bare>allergic|intolerant)(?: to (?:it|them))?|it|them|the stuff)")
_NO_NAMES = STOP | WORDS["not name"] | WORDS["adverb"] | WORDS["no noun"] | {"anyway"}
_NAMING = RELATIONS | {"name"}


def plain(said: str) -> str:
    """ "Ghent is where I live" as "I live in Ghent"; "Bo, my son," as "my son Bo"; and the like."""
    if " is " in said or " are " in said:
        for cleft in _CLEFTS:
            said = cleft.sub(_uncleft, said, count=1)
    if " and " in said:
        said = _TOGETHER.sub("we", _TITLE.sub(r"\1 & ", said))
    if " one " in said or " person " in said:
        said = _DOER_FIRST.sub(_does, _DOER_LAST.sub(_does, said))
    if " where " in said:
        said = _RELATIVE.sub(lambda found: f"{found[1]}, and {found[2]} in {found[1].partition(' ')[2]}", said)
    if ", my " in said or ", our " in said:
        said = _NAME_FIRST.sub(_name_last, said)
    return _HAS_ONE.sub(_owned, said) if " have " in said else said


def _uncleft(found: re.Match[str]) -> str:
    words, value = found["clause"].split(" "), found["value"]
    lead = re.match(r"(?:(?:[Aa]ctually|[Ss]orry|[Nn]ow|[Tt]urns out|[Tt]hese days) )*", value)
    before, value = (lead[0], value[lead.end() :]) if lead else ("", value)
    if value.lower() in STOP or (words[0].istitle() and words[0] != "I" and len(words) < 3):
        return found[0]
    if is_adjective(value):  # "It is possible that"
        return found[0]
    if (noun := found.groupdict().get("noun")) and (
        noun in WORDS["role"] or (words[-1] == "use" and noun not in VAGUE)
    ):  # "Bo is the vet I go to."
        return f"{before}my {noun} is {value}"
    value = next((spot.text for spot in phrases(Clause(text=value)) if spot.text == value.lower()), value)
    wh = (found.groupdict().get("wh") or "").lower()
    verb = next((VERBS[word][0] for word in reversed(words) if word in VERBS), "")
    link = LINK_AFTER.get(verb, "in") if wh == "where" else _LINKS.get(wh, "")
    stranded = words[-1] in WORDS["link"]
    at = next((n for n, word in enumerate(words) if n > 1 and word in WORDS["link"] - {"to"}), len(words))
    at = len(words) if stranded or wh in ("when", "how") else at
    return before + " ".join(filter(None, [*words[:at], "" if stranded else link, value, *words[at:]]))


def _does(found: re.Match[str]) -> str:
    return f"{found['who']} {found['does'] or 'is ' + found['doing']} {found['what']}"


def _name_last(found: re.Match[str]) -> str:
    known = found["name"].lower() in _NO_NAMES
    opens = found.end() == len(found.string) or found[0].endswith(",")
    fits = head(found["who"]) in RELATIONS and opens and not known and head(found["name"]) not in NOUNS
    return f"{found['who']} {found['name'][0].upper()}{found['name'][1:]}" if fits else found[0]


def _owned(found: re.Match[str]) -> str:
    if head(found[1]) not in WORDS["kin"] or (found[2] and found[2] not in VERBS):
        return found[0]
    verb = third_person(VERBS[found[2]][0]) if found[2] else "" if found[0].endswith(("who ", "that ")) else "lives"
    return f"my {found[1]} {verb} ".replace("  ", " ")


def fill_gaps(parsed: list[Clause], lead_in: str) -> None:
    """Name what pronouns stand for: "no okra, I hate it", "Okra? Hate it", "ask Bo, he is the cook"."""
    asked = [Clause(text=lead_in[:-1])] if lead_in.endswith("?") and lead_in.count(" ") < 2 else []
    for index, clause in enumerate(parsed):
        gap = _DANGLING.fullmatch(clause.rest)
        lacks = gap and (gap["bare"] or clause.verb in WORDS["feels about"])
        if not (earlier := asked + parsed[:index]) or not (lacks or clause.subject in ("he", "she")):
            continue
        found = [spot for piece in earlier for spot in phrases(piece) if not is_empty(spot)]
        people = [s.text for s in found if s.kind == "name" and " " not in s.text and s.link not in _PLACING]
        if clause.subject in ("he", "she") and people and not any(head(s.text) in _NAMING for s in found):
            clause.subject, clause.text = people[-1], clause.text.replace(clause.subject, people[-1], 1)
        # "The logo is loud, I hate it" tells of no taste.
        things = [s.text for s in found if s.kind == "text" and s.article in ("", "no", "any", "the" * (not s.subject))]
        if gap and lacks and things:
            rest = f"{gap['bare']} to {things[0]}" if gap["bare"] else things[0]
            clause.text, clause.rest = clause.text.removesuffix(clause.rest) + rest, rest
            clause.subject = clause.subject or "I"
