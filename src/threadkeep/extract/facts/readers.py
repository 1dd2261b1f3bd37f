"""The readers that frames name. Each takes the words after a frame's lead, and returns a value or ""."""

import re
from collections.abc import Callable
from functools import cache

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts.values import (
    DEICTIC,
    MONEY,
    NOT_NAMES,
    NUMBER,
    count,
    leading,
    name,
    phrase,
    proper,
    quantity,
    words,
)
from threadkeep.extract.facts.words import NOUNS, RIVALS, STOP, WORDS, head, singular

Reader = Callable[[str], str]

_AGE = re.compile(
    rf"({NUMBER})(?:[- ]years?[- ]old\b|(?: ?yo)?(?=$|[,;]| (?:and|now|today|last|this|in|on|but|yesterday|btw)\b))",
    re.I,
)
_CODE = re.compile(
    r"""[\w.+-]+@[\w-]+\.[\w.-]*\w | @\w+ | https?://[^\s,]+    # an email address, a handle or a URL
      | \+?\(?\d[\d\ ()-]{5,}\d\b                              # a telephone number
      | \w+/[\w/-]+ | [\w-]*\w[._-]\w[\w./-]*(?<!\.)            # a path or an identifier""",
    re.VERBOSE,
)
_ZONE = re.compile(r"(?:UTC|GMT)[+-]?\d*|[A-Z]{1,3}[SD]?T\b|\w+(?= time ?zone| time\b)")
_ADDRESS = re.compile(
    r"(?:\d+\w? )?(?:[A-Z][\w']+ ){1,3}(?i:street|st|road|rd|avenue|ave|lane|drive|way)\b|\d+ [A-Z]\w+(?: [A-Z]\w+)?"
)
_JOB_ENDING = re.compile(r"\w{3,}(?:ist|ician)")
_DRUG_ENDING = re.compile(
    r"\w{3,}(?:pril|olol|statin|formin|oxetine|aline|pram|azole|cillin|oxine|sartan|ipine|azepam|mab|tide|pentin|isone)"
)
_NOT_EMPLOYERS = (WORDS["software"] | WORDS["social"]) - {"stripe", "oracle", "github", "gitlab", "figma", "vercel"}
_GOES_ON = re.compile(r" (?:about|the|an?|my|to|that|how|it|them|out|up|down|with|around)\b")
_NARROWED = re.compile(r" (?:that|with|who|where|which)\b")
_LIGHT_GERUNDS = (
    "being",
    "having",
    "getting",
    "using",
    "doing",
    "trying",
    "making",
    "seeing",
    "going",
    "hearing",
    "buying",
)
_NO_OPENERS = STOP - {"the", "a", "an"}


def place(text: str) -> str:
    """A named place, past words such as "downtown" and "the north of"."""
    lead = re.match(r"(?:the \w+ of |(?:a|an) (?:\w+ ){1,2}(?:in|near|outside|called) |[a-z]+ (?=[A-Z]))", text)
    found = name(text[lead.end() :]) if lead and text.split(" ")[0] not in _NO_OPENERS else ""
    found = found or proper(text) or (phrase(text) if phrase(text) in ("suburbs", "countryside", "coast") else "")
    return "" if found.endswith("'s") or DATE.match(found) or found.lower() in WORDS["software"] else found


def _town(text: str) -> str:
    """One moves to "the Azores" to live, but not to "the Marriott"."""
    if re.match(r"the (?!\S*s\b|UK|USA|Bay|Hague|\w+ (?:States|Kingdom|Coast|Area))[A-Z]", text):
        return ""
    return place(text) if not text.islower() or " " not in text or text.startswith("the ") else ""


def company(text: str) -> str:
    """A named organisation: not a place of the moment such as "home", nor a person's."""
    found = name(text)
    return (
        ""
        if DATE.match(found) or found.lower() in _NOT_EMPLOYERS or (text.startswith("the ") and not found.isupper())
        else found
    )


def employer(text: str) -> str:
    if named := re.match(r"an? (?:\S+ ){1,3}(?:called|named) |the (?=\w+ of [A-Z])\w+ of ", text):
        return proper(text[named.end() :])
    found = proper(text) if text[:1].islower() and text.islower() else name(text)
    return (
        ""
        if DATE.match(found)
        else found or (phrase(text) if head(phrase(text)) in WORDS["institution"] and text[:4] != "the " else "")
    )


def person(text: str) -> str:
    """A name that is all there is to the clause: "I am Ana", but not "I am Ana's friend" or "I am SO tired"."""
    found = name(text)
    after = text[len(found) :]
    if found.lower() in NOT_NAMES or "'" in found[2:] or found.isupper() or not text.startswith(found):
        return ""
    return found if not after or after.startswith((",", " and", " from", " by the way", " btw", " (", " -")) else ""


def job(text: str) -> str:
    if title := re.match(r"(?i)(?:head|director|vp|professor|manager) of \w+", text):
        return title[0]
    found = re.sub(r"^\d+[- ]years?[- ]old ", "", re.sub(r"^(?:full|part)-time ", "", text))
    found = phrase(found)
    last = head(found)
    is_job = last in WORDS["job"] or (_JOB_ENDING.fullmatch(last) and last not in WORDS["not job"])
    judged = found.partition(" ")[0] in WORDS["judges a worker"]
    return found if is_job and not judged else ""


def taste(text: str) -> str:
    """What is liked in general, as against something in this conversation ("the second one", "your idea")."""
    if text.startswith("to ") or re.match(r"(?i)(?:option|plan|path|number|version|idea|approach) \w\b", text):
        return ""
    if DEICTIC.match(text) and not text.startswith(("a good ", "an aisle", "a window")):
        found = phrase(text)
        return (
            found if head(found) in ("seat", "outdoor", "beach", "mountain", "sea", "ocean", "aisle", "theatre") else ""
        )
    found = phrase(text) or (words(text) if re.match(r"\w+ing (?:in|from|at) ", text) else "")
    if found.endswith("ing") and re.match(r" (?:from|in|at|with) (?!the|my|an?\b)", text[len(found) :]):
        found = words(text.replace(" from ", " from_", 1).replace(" in ", " in_", 1)).replace("_", " ")
    dangling = found.endswith("ing") and " " not in found and _GOES_ON.match(text, len(found))
    partial = " " not in found and _NARROWED.match(text, len(found))  # "Clothes that fit" is not "clothes".
    partial = partial or re.match(r"\w+ing \w+, \w+ \w+", text)
    return "" if dangling or partial or found.startswith(_LIGHT_GERUNDS) else found


def tool(text: str) -> str:
    first = text.partition(" ")[0].rstrip(",")
    found = first if first.lower() in WORDS["software"] and first.islower() else name(re.sub(r"^an? ", "", text))
    return (
        ""
        if DATE.match(found) or found.startswith(("Dr.", "Dr ")) or found.lower() in NOUNS
        else found.removesuffix("'s")
    )


def _matching(pattern: re.Pattern[str], group: int = 0) -> Reader:
    return lambda text: found[group] if (found := pattern.match(text)) else ""


@cache
def _headed_by(*classes: str, last: bool = True) -> Reader:
    """A reader of phrases whose last word, or with `last=False` any word, is of one of these classes."""
    members = frozenset[str]().union(*(WORDS[name] for name in classes))

    def read(text: str) -> str:
        found = phrase(text)
        tested = [head(found), found.lower()] if last else [singular(word) for word in found.split()]
        return "" if members.isdisjoint(tested) else found

    return read


def _dated(text: str) -> str:
    found = DATE.match(f"on {text}", 7 if text.startswith("the ") else 3) or DATE.match(f"in {text}", 3)
    return found[0] if found else ""


def _drug(text: str) -> str:
    found = phrase(text)
    return (
        found if any(singular(w) in WORDS["drug"] or _DRUG_ENDING.fullmatch(w) for w in found.lower().split()) else ""
    )


def _condition(text: str) -> str:
    found = phrase(text)
    return found if found.lower().endswith(("itis", "phobia")) else _headed_by("condition")(text)


def _car(text: str) -> str:
    found = _headed_by("vehicle", last=False)(text)
    return "" if {"seat", "mini", "golf"} & set(found.split()) else found  # Makes only when capitalised.


def _preferred(text: str) -> str:
    """A preference may be for a kind of answer or day, which would be too vague as a liking."""
    if found := taste(text):
        return found
    found = words(text)
    return found if (" " in found or found in RIVALS) and found.split()[0] not in STOP and head(found) != "one" else ""


def _destination(text: str) -> str:
    found = name(text)
    return "" if found.lower() in WORDS["errand"] or found.endswith(("'s", "Museum")) else found


def _subject(text: str) -> str:
    found = "" if DEICTIC.match(text) else phrase(text)
    return "" if found in ("hard", "late", "abroad") else found


def _word_of(name: str) -> Reader:
    return lambda text: next((word for word in phrase(text).split()[:2] if word.lower() in WORDS[name]), "")


_possession = _headed_by("possession", "gadget")
READERS: dict[str, Reader] = {
    "phrase": phrase,
    "before": lambda text: text if text in ("morning", "night") or phrase(text) == text else "",
    "hobby": lambda text: found if (found := words(text)) in WORDS["hobby"] else "",
    "destination": _destination,
    "choice of": _preferred,
    "option": lambda text: found if " " in (found := phrase(text)) or not found.islower() else "",
    "trade": _headed_by("trade"),
    "drink": _headed_by("drink"),
    "aid": _headed_by("aid"),
    "words": words,
    "word": lambda text: "".join(leading(text)[:1]),
    "label": lambda text: " ".join(leading(text)[:2]),
    "nothing": lambda text: "",
    "name": name,
    "proper": proper,
    "person": person,
    "place": place,
    "town": _town,
    "company": company,
    "employer": employer,
    "hotel": lambda text: name(text) if re.search(r"Hotel|Inn|Hilton|Marriott|Hyatt|Resort|Hostel", name(text)) else "",
    "address": _matching(_ADDRESS),
    "zone": _matching(_ZONE),
    "code": _matching(_CODE),
    "age": _matching(_AGE, 1),
    "amount": lambda text: quantity(text).partition(" ")[0],
    "money": _matching(MONEY),
    "time": lambda text: found[0] if (found := TIME.match(f"at {text}", 3)) else "",
    "date": _dated,
    "quantity": quantity,
    "count": count,
    "job": job,
    "field": lambda text: "" if DEICTIC.match(text) else phrase(text),
    "subject": _subject,
    "taste": taste,
    "tool": tool,
    "choice": lambda text: tool(text) or _headed_by("software", last=False)(text),
    "software": lambda text: tool(text) if _word_of("software")(text) else "",
    "diet": _word_of("diet"),
    "language": lambda text: _word_of("language")(text) or name(text),
    "drug": _drug,
    "condition": _condition,
    "car": _car,
    "possession": lambda text: _possession(text) or _headed_by("gadget", last=False)(text),
    "business": _headed_by("business"),
    "activity": lambda text: taste(text) if taste(text).endswith("ing") else _headed_by("pastime")(text),
    "skill": _headed_by("language", "pastime", "software"),
    "goal": _headed_by("possession", "race"),
    "location": lambda text: words(text),
    **{name: _headed_by(name) for name in ("pet", "kin", "ailment", "body", "trait", "pastime")},
}
