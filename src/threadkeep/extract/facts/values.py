"""Read a phrase, a name or a quantity from the start of some words. Each reader returns "" if none is there."""

import re
from datetime import datetime
from functools import lru_cache
from itertools import takewhile

from threadkeep.extract.dates import DATE, TIME, Period, resolve
from threadkeep.extract.facts.words import FILLER, NOUNS, STOP, VAGUE, WORDS, any_of, head, is_adjective, singular

MAX_WORDS = 4
WORDY = ("name", "text")
NUMBER = rf"(?:\d[\d,.:]*(?<![,.:])[km]?|{any_of('number')}(?:[- ]{any_of('number')})?)"
ROUGHLY = r"(?:(?:about|around|roughly|approximately|nearly|almost|over|only|just|exactly|like|close to|up to|~) ?)*"
MONEY = re.compile(
    rf"""[$€£¥₹]\ ?\d[\d,.]*(?<![,.])(?:[km]\b|\ (?:million|thousand|billion))? (?:\ ?[-–]\ ?[$€£]?\d[\d,]*(?<!,)k?)?
       | \b(?:usd|eur|gbp|chf|cad|aud|inr|rs\.?)\ ?\d[\d,.]*(?<![,.])k?
       | \b{NUMBER}\ ?(?:million\ |thousand\ )?
         (?:{any_of("currency")}\b|[€$£])""",
    re.VERBOSE | re.IGNORECASE,
)
FREQUENCY = re.compile(
    rf"""\b(?: (?:once|twice|{NUMBER}(?:-\d)?\ (?:times|days|nights|mornings|hours)|\dx)
               \ (?:a|per|each|every)\ (?:day|week|month|year)
             | every\ (?:other\ |second\ |single\ |{NUMBER}\ )?
               (?:\w*days?|weeks?|weekends?|months?|morning|evening|night)
             | (?:mon|tues|wednes|thurs|fri|satur|sun|week)days | \w+day\ (?:mornings|afternoons|evenings|nights)
             | daily$ | weekly$
           )\b (?:(?:,\ \w+days?){{0,4}},?\ (?:and|&)\ \w+days?)?""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER = re.compile(rf"{ROUGHLY}({NUMBER}(?:-\d+)?(?:%|[a-z]{{1,3}}\b)?)(?![\w/-])", re.IGNORECASE)
_PARTICLES = frozenset(
    {"of", "de", "del", "di", "da", "do", "van", "von", "der", "la", "le", "am", "upon", "&", "al", "bin"}
)
_FIRMS = ("Sons", "Son", "Daughters", "Co", "Partners", "Company")
_DETERMINERS = WORDS["determiner"]
DEICTIC = re.compile(
    r"(?:the|an?|some|all|both|those|these|any|his|her|its|their|my|our)\b(?! (?-i:[A-Z]))", re.IGNORECASE
)
_LINKS = re.compile(rf"(?:{any_of('before complement')} )*(?P<link>(?:{any_of('opens complement')} )*)")
_PROFORMS = frozenset({"one", "thing", "stuff", "bit", "lot", "idea", "time", "way", "error", "question", "mess"})
_WORD = re.compile(r"[^\W_][\w&+#%'./:-]*|&")
NOT_NAMES = WORDS["not name"] | WORDS["nationality"] | WORDS["trait"] | WORDS["diet"] | WORDS["marital"]


def leading(text: str) -> list[str]:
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
    tokens = leading(text)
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


def complement(text: str, *, measured: bool = False) -> tuple[str, str]:
    """The prepositions after a verb, and the noun phrase after them, unless it is vague or only passes judgement."""
    lead = _LINKS.match(text)
    link, text = (lead["link"].strip(), text[lead.end() :]) if lead else ("", text)
    if found := FREQUENCY.match(text) or MONEY.match(text) or TIME.match(text):
        return link, found[0]
    if (amount := quantity(text)) and not amount.startswith("one"):
        return link, amount
    if measured and (span := re.match(r"(?:an? |the )?\w+", text)):
        return link, span[0]
    run = leading(text)
    while run and (run[0] in _DETERMINERS or run[0] in FILLER):
        run.pop(0)
    run = list(takewhile(lambda word: word not in STOP and word != "I", run))
    if not run or len(run) > MAX_WORDS or is_adjective(run[-1]) or run[-1].endswith("ly"):
        return link, ""
    vague = head(run[-1]) in VAGUE and run[-1].islower() and run[-1] not in ("mornings", "evenings", "nights")
    if " ".join(run) in WORDS["passing value"] or (vague and (len(run) == 1 or head(run[-1]) in _PROFORMS)):
        return link, ""
    return link, " ".join(run)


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
    found = leading(text)
    for index, word in enumerate(found[1:], 1):
        if word in STOP and word not in ("to", "with", "of", "the", "my", "a", "no"):
            found = found[:index]
            break
    found = found[:MAX_WORDS]
    while found and found[-1] in STOP and found[-1] not in ("remotely", "part-time", "full-time"):
        found.pop()
    return " ".join(found)


@lru_cache(maxsize=256)
def name(text: str) -> str:
    """A run of capitalised words."""
    tokens = leading(text)
    tokens = tokens[1:] if tokens[:1] == ["the"] else tokens
    found: list[str] = []
    for index, word in enumerate(tokens):
        following = tokens[index + 1] if index + 1 < len(tokens) else "I"
        capitalised = word != "I" and word[0].isalpha() and not word.islower()
        joins = (word in _PARTICLES and following[0].isupper() and following != "I") or (
            word == "and" and following in _FIRMS
        )
        numbers = word[0].isdigit() and len(word) < 6 and not TIME.match(word)  # "Postgres 16"
        if not (capitalised or (found and (joins or numbers))):
            break
        found.append(word)
    value = " ".join(found[: MAX_WORDS + 1])
    if value.lower() in WORDS["not name"] or (DATE.match(value) and value not in ("April", "May", "June", "August")):
        return ""
    return value


def proper(text: str) -> str:
    """A name, also from someone who types no capitals, if it is no word that we know."""
    if (found := name(text)) or DEICTIC.match(text) or text.startswith(("my ", "our ")):
        return found
    found = phrase(text)
    if found and text.startswith("new ") and found.isalpha():
        return f"new {found}" if found in ("york", "orleans", "delhi", "zealand", "jersey", "mexico") else ""
    known = any(singular(word) in NOUNS or word in NOT_NAMES or word.endswith("ing") for word in found.split())
    return "" if known or found.count(" ") > 1 or not found[:1].isalpha() or DATE.match(found) else found


def quantity(text: str) -> str:
    """A number with its unit, if it has one."""
    if not (found := _NUMBER.match(text)):
        return ""
    unit = leading(text[found.end() :].removeprefix(" "))[:3]
    unit = unit[:1] if unit[1:2] and unit[1] in ("long", "wide", "deep", "tall", "high") else unit
    count = next(
        (n for n, word in enumerate(unit) if word in STOP or (n and _is_modifier(word, unit[n - 1]))), len(unit)
    )
    plural = next((n + 1 for n, word in enumerate(unit[:count]) if word.islower() and singular(word) != word), count)
    return " ".join([found[1], *unit[:plural]])


def count(text: str) -> str:
    """A number of countable things."""
    found = quantity(text)
    last = head(found)
    if (
        " " not in found
        or (last in VAGUE and last != "person")
        or MONEY.match(found)
        or " more " in f"{text[: len(found) + 6]}"
    ):
        return ""
    return found if last != found.rpartition(" ")[2].lower() or last in NOUNS else ""


def meant(value: str, at: datetime, *, past: bool = False) -> Period | None:
    """The days that a date covers when it stands alone, without the preposition that some dates need."""
    return (resolve(f"on the {value}", at, past=past) or resolve(f"in {value}", at, past=past)) if value else None


def alike(one: str, other: str) -> bool:
    """Whether one value could take the other's place. A bare number can be a time, a sum or a day of the month."""
    kinds = {kind_of(one), kind_of(other)}
    if "number" in kinds and kinds in ({"number", "time"}, {"number", "money"}):
        number = one if kind_of(one) == "number" else other
        bare = " " not in number and ("money" in kinds or len(number) < 3 or number.isalpha())
        return bare or ("time" in kinds and ":" in one + other and "hour" in number)
    return len(kinds) == 1 or kinds == {"name", "text"}


@lru_cache(maxsize=4096)
def kind_of(value: str) -> str:
    """date, time, money, number, name or text: a correction replaces a value of its own kind."""
    if DATE.search(f"on the {value}" if value[-2:] in ("st", "nd", "rd", "th") else f"on {value}") or FREQUENCY.match(
        value
    ):
        return "date"
    if MONEY.match(value):
        return "money"
    if TIME.fullmatch(value) or re.fullmatch(r"\d\d?ish", value):
        return "time"
    return "number" if _NUMBER.match(value) else "text" if value.islower() else "name"
