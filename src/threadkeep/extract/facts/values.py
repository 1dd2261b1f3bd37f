"""Read a value from the start of a clause's remainder. Each reader returns "" if no value of its kind is there."""

import re
from collections.abc import Callable
from functools import lru_cache

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts.words import FILLER, NOUNS, STOP, VAGUE, WORDS, any_of, head, singular

Reader = Callable[[str], str]

MAX_WORDS = 4
NUMBER = rf"(?:\d[\d,.:]*(?<![,.:])[km]?|{any_of('number')}(?:[- ]{any_of('number')})?)"
ROUGHLY = r"(?:(?:about|around|roughly|approximately|nearly|almost|over|only|just|exactly|like|close to|up to|~) ?)*"
MONEY = re.compile(
    rf"""[$€£¥₹]\ ?\d[\d,.]*(?<![,.])(?:[km]\b|\ (?:million|thousand|billion))?
       | \b{NUMBER}\ ?(?:million\ |thousand\ )?(?:(?:dollars|euros?|bucks|quid|grand|usd|eur|gbp|chf|yen|rupees)\b|[€$£])""",
    re.VERBOSE | re.IGNORECASE,
)
FREQUENCY = re.compile(
    rf"""\b(?: (?:once|twice|{NUMBER}(?:-\d)?\ (?:times|days|nights|mornings|hours)|\dx)\ (?:a|per|each|every)\ (?:day|week|month|year)
             | every\ (?:other\ |second\ |single\ |{NUMBER}\ )?(?:\w*days?|weeks?|weekends?|months?|morning|evening|night)
             | (?:mon|tues|wednes|thurs|fri|satur|sun|week)days | \w+day\ (?:mornings|afternoons|evenings|nights) | daily$ | weekly$
           )\b (?:\ (?:and|&)\ \w+days?)?""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER = re.compile(rf"{ROUGHLY}({NUMBER}(?:%|[a-z]{{1,3}}\b)?)(?![\w/-])", re.IGNORECASE)
_AGE = re.compile(
    rf"({NUMBER})(?:[- ]years?[- ]old\b|(?: ?yo)?(?=$|[,;]| (?:and|now|today|last|this|in|on|but|yesterday|btw)\b))",
    re.I,
)
_CODE = re.compile(
    r"[\w.+-]+@[\w-]+\.[\w.-]*\w|@\w+|https?://[^\s,]+|\+?\(?\d[\d ()-]{5,}\d\b|\w+/[\w/-]+|[\w-]*\w[._-]\w[\w./-]*(?<!\.)"
)
_ZONE = re.compile(r"(?:UTC|GMT)[+-]?\d*|[A-Z]{1,3}[SD]?T\b|\w+(?= time ?zone| time\b)")
_ADDRESS = re.compile(
    r"(?:\d+\w? )?(?:[A-Z][\w']+ ){1,3}(?i:street|st|road|rd|avenue|ave|lane|drive|way)\b|\d+ [A-Z]\w+(?: [A-Z]\w+)?"
)
_PARTICLES = frozenset({"of", "de", "del", "da", "do", "van", "von", "der", "la", "le", "am", "upon", "&", "al", "bin"})
_DETERMINERS = WORDS["determiner"]
_DEICTIC = re.compile(r"(?:the|an?|some|all|both|those|these|any|his|her|their)\b(?! (?-i:[A-Z]))", re.IGNORECASE)
_JOB_ENDING = re.compile(r"\w{3,}(?:ist|ician)")
_DRUG_ENDING = re.compile(
    r"\w{3,}(?:pril|olol|statin|formin|oxetine|aline|pram|azole|cillin|oxine|sartan|ipine|azepam|mab|tide|pentin|isone)"
)
_WORD = re.compile(r"[^\W_][\w&+#%'./:-]*|&")
_NOT_NAMES = WORDS["not name"] | WORDS["nationality"] | WORDS["trait"] | WORDS["diet"] | WORDS["marital"]
_NOT_EMPLOYERS = (WORDS["software"] | WORDS["social"]) - {"stripe", "oracle", "github", "gitlab", "figma", "vercel"}
_GOES_ON = [
    [word] for word in ("about", "the", "a", "an", "my", "to", "that", "how", "it", "them", "out", "up", "with")
]
_LIGHT_GERUNDS = ("being", "having", "getting", "using", "doing", "trying", "making", "seeing", "going", "hearing")
_INSTITUTIONS = frozenset(
    "hospital school university bank startup firm company agency library clinic museum charity nonprofit restaurant "  # noqa: SIM905
    "bakery cafe café shop store studio lab factory council government shelter bookstore pharmacy consultancy".split()
)


def _leading(text: str) -> list[str]:
    """The words before the first punctuation."""
    found = []
    for token in text.split(" ", 9)[:9]:
        word = token.rstrip(",;:)?!")
        if not _WORD.fullmatch(word):
            break
        found.append(word)
        if word is not token:
            break
    return found


@lru_cache(maxsize=256)  # Several frames read the same words.
def phrase(text: str) -> str:
    """A noun phrase without its determiner, praise and trailing modifiers."""
    tokens = _leading(text)
    while len(tokens) > 1 and (tokens[0].lower() in _DETERMINERS or tokens[0] in FILLER):
        tokens.pop(0)
    found: list[str] = []
    for word in tokens:
        if word in STOP or word == "I" or (found and _is_modifier(word, found[-1])):
            break
        found.append(word)
    if len(found) > MAX_WORDS or not found or (found[-1].islower() and singular(found[-1]) in VAGUE):
        return ""
    return " ".join(found)


def _is_modifier(word: str, before: str) -> bool:
    """Whether `word` starts a participle clause or an adverb after the noun `before`."""
    after_noun = singular(before) in NOUNS or before in WORDS["job"] or before[0].isupper() or before.endswith("s")
    return (
        word.islower()
        and len(word) > 4
        and after_noun
        and word.endswith(("ed", "ing", "lly", "tly"))
        and word not in NOUNS
    )


def words(text: str) -> str:
    """The first few words as they are."""
    found = _leading(text)
    for index, word in enumerate(found[1:], 1):
        if word in STOP and word not in ("to", "with", "of", "the", "my", "a", "no"):
            found = found[:index]
            break
    found = found[:MAX_WORDS]
    while found and found[-1] in STOP - {"remotely", "part-time", "full-time"}:
        found.pop()
    return " ".join(found)


def name(text: str) -> str:
    """A run of capitalised words."""
    tokens = _leading(text)
    tokens = tokens[1:] if tokens[:1] == ["the"] else tokens
    found: list[str] = []
    for index, word in enumerate(tokens):
        joins = found and (word in _PARTICLES or word.isdigit()) and tokens[index + 1 : index + 2] > [""]
        if word != "I" and not word.islower() and word[0].isalpha():
            found.append(word)
        elif joins and tokens[index + 1][0].isupper() and tokens[index + 1] != "I":
            found.append(word)
        elif found and word[0].isdigit() and len(word) < 6 and not TIME.match(word):
            found.append(word)
        else:
            break
    value = " ".join(found[: MAX_WORDS + 1])
    if value.lower() in WORDS["not name"] or (DATE.match(value) and value not in ("April", "May", "June", "August")):
        return ""
    return value


def proper(text: str) -> str:
    """A name, also from someone who types no capitals, if it is no word that we know."""
    if (found := name(text)) or _DEICTIC.match(text) or text.startswith(("my ", "our ")):
        return found
    found = phrase(text)
    if found and text.startswith("new ") and found.isalpha():
        return f"new {found}" if found in ("york", "orleans", "delhi", "zealand", "jersey", "mexico") else ""
    known = any(singular(word) in NOUNS or word in _NOT_NAMES or word.endswith("ing") for word in found.split())
    return "" if known or found.count(" ") > 1 or not found[:1].isalpha() or DATE.match(found) else found


def place(text: str) -> str:
    """A named place, past words such as "downtown" and "the north of"."""
    lead = re.match(r"(?:the \w+ of |(?:a|an) (?:\w+ ){1,2}(?:in|near|outside|called) |[a-z]+ (?=[A-Z]))", text)
    found = name(text[lead.end() :]) if lead and text.split(" ")[0] not in STOP - {"the", "a", "an"} else ""
    found = found or proper(text)
    return "" if found.endswith("'s") or DATE.match(found) or found.lower() in WORDS["software"] else found


def company(text: str) -> str:
    """A named organisation: not a place of the moment such as "home", nor a person's."""
    found = name(text)
    return "" if DATE.match(found) or found.lower() in _NOT_EMPLOYERS else found


def employer(text: str) -> str:
    if named := re.match(r"an? (?:\S+ ){1,3}(?:called|named) ", text):
        return proper(text[named.end() :])
    found = proper(text) if text[:1].islower() and text.islower() else name(text)
    return "" if DATE.match(found) else found or (phrase(text) if head(phrase(text)) in _INSTITUTIONS else "")


def person(text: str) -> str:
    """A name that is all there is to the clause: "I am Ana", but not "I am Ana's friend" or "I am SO tired"."""
    found = name(text)
    after = text[len(found) :]
    if found.lower() in _NOT_NAMES or "'" in found[2:] or found.isupper() or not text.startswith(found):
        return ""
    return found if not after or after.startswith((",", " and", " from", " by the way", " btw", " (", " -")) else ""


def job(text: str) -> str:
    if title := re.match(r"(?i)(?:head|director|vp|professor|manager) of \w+", text):
        return title[0]
    found = re.sub(r"^\d+[- ]years?[- ]old ", "", re.sub(r"^(?:full|part)-time ", "", text))
    found = phrase(found)
    last = head(found)
    is_job = last in WORDS["job"] or (_JOB_ENDING.fullmatch(last) and last not in WORDS["not job"])
    judged = found.partition(" ")[0] in (
        "former",
        "terrible",
        "bad",
        "slow",
        "fast",
        "hard",
        "aspiring",
        "poor",
        "avid",
    )
    return found if is_job and not judged else ""


def quantity(text: str) -> str:
    """A number with its unit, if it has one."""
    if not (found := _NUMBER.match(text)):
        return ""
    unit = _leading(text[found.end() :].removeprefix(" "))[:3]
    count = next(
        (n for n, word in enumerate(unit) if word in STOP or (n and _is_modifier(word, unit[n - 1]))), len(unit)
    )
    plural = next((n + 1 for n, word in enumerate(unit[:count]) if word.islower() and singular(word) != word), count)
    return " ".join([found[1], *unit[:plural]])


def count(text: str) -> str:
    """A number of countable things."""
    found = quantity(text)
    last = head(found)
    if " " not in found or last in VAGUE or MONEY.match(found) or " more " in f"{text[: len(found) + 6]}":
        return ""
    return found if last != found.rpartition(" ")[2].lower() or last in NOUNS else ""


def taste(text: str) -> str:
    """What is liked in general, as against something in this conversation ("the second one", "your idea")."""
    if text.startswith("to "):
        return ""
    if _DEICTIC.match(text) and not text.startswith(("a good ", "an aisle", "a window")):
        found = phrase(text)
        return (
            found if head(found) in ("seat", "outdoor", "beach", "mountain", "sea", "ocean", "aisle", "theatre") else ""
        )
    found = phrase(text) or (words(text) if re.match(r"\w+ing (?:in|from|at) ", text) else "")
    if found.endswith("ing") and re.match(r" (?:from|in|at|with) (?!the|my|an?\b)", text[len(found) :]):
        found = words(text.replace(" from ", " from_", 1).replace(" in ", " in_", 1)).replace("_", " ")
    dangling = found.endswith("ing") and " " not in found and text[len(found) :].split()[:1] in _GOES_ON
    return "" if dangling or found.startswith(_LIGHT_GERUNDS) else found


def tool(text: str) -> str:
    first = text.partition(" ")[0].rstrip(",")
    found = first if first.lower() in WORDS["software"] and first.islower() else name(re.sub(r"^an? ", "", text))
    return (
        ""
        if DATE.match(found) or found.startswith(("Dr.", "Dr ")) or found.lower() in NOUNS
        else found.removesuffix("'s")
    )


def kind_of(value: str) -> str:
    """date, time, money, number, name or text: a correction replaces a value of its own kind."""
    if DATE.search(f"on the {value}" if value[-2:] in ("st", "nd", "rd", "th") else f"on {value}") or FREQUENCY.match(
        value
    ):
        return "date"
    if MONEY.match(value):
        return "money"
    if TIME.fullmatch(value):
        return "time"
    return "number" if _NUMBER.match(value) else "text" if value.islower() else "name"


def _matching(pattern: re.Pattern[str], group: int = 0) -> Reader:
    return lambda text: found[group] if (found := pattern.match(text)) else ""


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
    return (
        ""
        if found.islower() and head(found) in ("seat", "mini", "golf") or found.startswith(("mini ", "golf ", "seat "))
        else found
    )


def _preferred(text: str) -> str:
    """A preference may be for a kind of answer or day, which would be too vague as a liking."""
    if found := taste(text):
        return found
    found = words(text)
    return found if " " in found and found.split()[0] not in STOP and head(found) != "one" else ""


def _destination(text: str) -> str:
    found = name(text)
    return "" if found.lower() in WORDS["errand"] or found.endswith(("'s", "Museum")) else found


def _subject(text: str) -> str:
    found = "" if _DEICTIC.match(text) else phrase(text)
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
    "trade": _headed_by("trade"),
    "drink": _headed_by("drink"),
    "aid": _headed_by("aid"),
    "words": words,
    "word": lambda text: "".join(_leading(text)[:1]),
    "nothing": lambda text: "",
    "name": name,
    "proper": proper,
    "person": person,
    "place": place,
    "town": lambda text: place(text) if not text.islower() or " " not in text else "",
    "company": company,
    "employer": employer,
    "hotel": lambda text: name(text) if re.search(r"Hotel|Inn|Hilton|Marriott|Hyatt|Resort|Hostel", name(text)) else "",
    "address": _matching(_ADDRESS),
    "zone": _matching(_ZONE),
    "code": _matching(_CODE),
    "age": _matching(_AGE, 1),
    "amount": _matching(_NUMBER, 1),
    "money": _matching(MONEY),
    "time": lambda text: found[0] if (found := TIME.match(f"at {text}", 3)) else "",
    "date": _dated,
    "quantity": quantity,
    "count": count,
    "job": job,
    "field": lambda text: "" if _DEICTIC.match(text) else phrase(text),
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
    "goal": _headed_by("event", "possession", "race"),
    "location": lambda text: words(text),
    **{name: _headed_by(name) for name in ("pet", "kin", "ailment", "body", "trait", "pastime")},
}
