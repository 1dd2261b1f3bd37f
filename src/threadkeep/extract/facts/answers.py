"""Read an answer with the question before it: "Ghent." after "Where do you live?" says "I live in Ghent"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from threadkeep.extract.facts.claim import IS, SELF, THING, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.grammar import parse
from threadkeep.extract.facts.phrases import phrases
from threadkeep.extract.facts.topics import is_empty, occasion_of
from threadkeep.extract.facts.values import MAX_WORDS, WORDY, kind_of
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import LINK_AFTER, NOUNS, STOP, WORDS, head, third_person, tokens

_ASKS = re.compile(
    r"""(?: ^ | (?<=,\ ) | (?<=\band\ ) | (?<=\bso\ ) ) (?: (?P<link> in|at|on|to|for|by|with|from )\ )?
        (?: (?P<time> what\ time ) | (?P<date> when | (?:what|which)\ (?:\w+\ )?(?:dates?|days?|month) )
          | (?P<money> how\ much ) | (?P<number> how\ (?:many|big|large|long|old|often|far) )
          | (?P<place> where(?:abouts)? ) | (?P<person> whom? ) | (?P<manner> how(?!\ about) )
          | (?P<thing> what(?!\ about) | which )
          | (?P<any> (?:(?:is|are)\ there|do\ you\ have|have\ you(?=\ an?\ )
                    |have\ you\ (?:got|picked|chosen|booked|found|\w+ed\ on))
                     (?:\ (?:any|an?))? | (?:got\ )?any | and(?=\ (?:the|your|an?)\ ) ) )\b\ ?""",
    re.VERBOSE | re.IGNORECASE,
)
_INVERTED = re.compile(
    r"""(?P<noun> (?:\S+\ ){0,4}? ) (?P<aux> is|are|do|does|did|will|would|should|shall|can|may|must|have|has )\x20
        (?P<rest> .+ )""",
    re.VERBOSE,
)
_OFFERS = re.compile(
    r"\b(?:help|assist|like (?:me(?! to (?:send|contact|reach|address))|to know)|want me|can I do|else|you think"
    r"|(?:shall|should) I(?! call| contact| reach| get| expect)|on your mind|next|going\?|you doing|how are|it go)\b",
    re.IGNORECASE,
)
_LEAD = re.compile(
    r"""(?: (?:oh|ah|um|uh|hm+|well|sure|yes|yeah|yep|right|ok(?:ay)?|easy|honestly|just|only|mostly|mainly|definitely
             |about|around|roughly|max|at\ (?:least|most))
            \b[,.]?\x20
          | (?:it|that|they|s?he)(?:'s|'d\ be|'ll\ be|'re|\ is|\ are|\ would\ be|\ will\ be|\ has\ to\ be)\x20
          | (?:i|we)(?:\ went|'re\ going|'m\ going)\ (?:with|for)\x20 | (?:i|we)\ (?:chose|picked)\x20
          | (?:i'd|i\ would|let's)\ say\x20 | (?P<hedge>maybe|probably|possibly|perhaps|i\ think),?\x20
          | (?:over|up(?=\ in)|down|out|in|at|on|by|for|to|from|with|via|outside|near|(?:an?\ \w+\ )?called)\x20 )*""",
    re.VERBOSE | re.IGNORECASE,
)
_TRAIL = re.compile(
    r"(?: (?:is|does|actually|please|mainly|mostly|these days|for sure|of course|now|at the moment|tops))*[.!]*$"
)
_EVASION = re.compile(
    r"""(?: no | nope | nah | none | not | nothing | why | what | never | dunno | idk | guess | skip | pass | later
          | sorry | thanks? | hm+ | yes | yeah | yep | sure | ok(?:ay)? | please | either | whatever | whichever
          | any\w* | good | both | up\ to\ you | surprise | right | oh | well | fine | great | (?:ha)+h? | lol )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_SUBJECTS = WORDS["determiner"] | {"you", "it", "he", "she", "they", "we", "home", "work", "people"}
_SPEAKER = {"you": "I", "your": "my", "yourself": "myself", "yours": "mine", "I": "you"}
_LINKS = {"date": "on", "time": "at", "place": "in", "manner": "by"}
_MENU = 200  # Characters. A longer message that ends in "which?" mostly offers a list to pick from.
_TAKES = {
    "date": ("date", "time"),
    "time": ("time", "number"),
    "money": ("money", "number"),
    "number": ("number", "money"),
    **dict.fromkeys(("place", "person", "manner"), WORDY),
    **dict.fromkeys(("thing", "any"), (*WORDY, "number", "money", "time", "date")),
}
_ENDS_A_NOUN = STOP - {"of", "for", "the", "my"}


@dataclass(frozen=True, slots=True)
class Question:
    """What the assistant asked for: for each sort of value, the statement with a gap for it, and its topic."""

    asks: dict[str, tuple[str, str]] = field(default_factory=dict)
    words: str = ""

    def takes(self, kind: str) -> str:
        """The sort that a value of this kind answers best, if any."""
        if not self.asks:
            return ""
        fitting = (sort for sort in self.asks if kind in _TAKES[sort])
        return min(fitting, key=lambda sort: _TAKES[sort].index(kind), default="")

    def topic(self, kind: str) -> str:
        return self.asks[sort][1] if (sort := self.takes(kind)) else ""

    def answered(self, sentence: str) -> tuple[str, str]:
        """The sentence with the bare answer that opens it made a statement, and that answer, if there is one."""
        lead = _LEAD.match(sentence)
        first, comma, rest = sentence[lead.end() if lead else 0 :].partition(", ")
        value = _TRAIL.sub("", first, count=1)
        comma, rest = ("", "") if rest == "actually" else (comma, rest)  # It corrects nothing.
        if not value or value.count(" ") > 5 or "?" in value or _EVASION.match(value):
            return sentence, ""
        compound = value.count(" ") == 1 and STOP.isdisjoint(tokens(value))  # "Text message" is no order.
        clause = None if value.istitle() or compound else parse(value)
        if (clause and (clause.rest or not clause.subject or clause.subject.lower() in STOP)) or value in STOP:
            return sentence, ""
        spots = phrases(Clause(text=value), opening=not (value.istitle() and set(self.asks) <= {"place", "person"}))
        sort = self.takes(spots[0].kind if spots else kind_of(value))
        if not sort or not spots or (value.isdigit() and sort == "thing"):  # A pick from a list.
            return sentence, ""
        last = spots[-1]
        if value.startswith(("very ", "pretty ", "quite ")) or (
            last.kind == "text" and is_empty(last) and " " not in last.text
        ):
            return sentence, ""
        common = value.startswith(("A ", "An ", "The ", "My ")) or (spots[0].kind == "text" and not spots[0].start)
        value = value[0].lower() + value[1:] if common else value
        statement = self.asks[sort][0].replace("{}", value)
        return ("Maybe " if lead and lead["hedge"] else "") + statement + comma + rest, value

    def claims(self, answer: str, *, tentative: bool) -> Iterator[Claim]:
        """An answer under the question's own words, for when its statement is more than the grammar can read."""
        statement, topic = self.asks.get(self.takes(kind_of(answer)), ("", ""))
        words = [word for word in tokens(statement) if word not in STOP and word not in tokens(topic)]
        value = re.sub(r"^(?:an?|the) ", "", answer)
        if (topic or words) and value.count(" ") < MAX_WORDS:
            own = statement.startswith("I ")
            predicate = " ".join([*words, topic] if own else words).strip() or IS
            yield Claim(SELF if own else topic or THING, predicate, value, tentative=tentative, spotted=True)


UNASKED = Question()


def question_in(previous: str) -> Question:
    """What the closing questions of the assistant's message ask about the user or their plans."""
    if (end := previous.rfind("?", -300)) < 0:
        return UNASKED
    asked = re.split(r"[.!:\n]\s", previous[max(0, end - 240) : end].replace("’", "'"))[-1]
    asks: dict[str, tuple[str, str]] = {}
    for part in re.split(r"\? |,? and (?=wh|how|do|is|are|for)", re.sub(r"\b([Ww]h\w+|[Hh]ow)'s", r"\1 is", asked)):
        if _OFFERS.search(part) or not (found := _ASKS.search(part)) or not (sort := found.lastgroup):
            if " or " in part and len(previous) < _MENU and len(tokens(part)) < 9 and not _OFFERS.search(part):
                asks.setdefault("thing", ("I prefer {}", ""))
            continue
        rest = " ".join(_SPEAKER.get(word, word) for word in part[found.end() :].replace("you're", "I am").split())
        rest = re.sub(
            r"\b(reach|contact|call|email|message|hold of|touch with|for|with|to|suits?) I\b(?! am)", r"\1 me", rest
        )
        rest = re.sub(r"^(?:kind|sort|type) of |\bcan't\b", lambda m: "can not" * ("'" in m[0]), rest.split(", ")[0])
        statement = _statement(sort, (found["link"] or "").lower(), rest)
        topic = _topic(statement.replace("{}", "it")) or occasion_of(rest)
        sort = "money" if sort in ("thing", "any") and head(topic) in WORDS["sum"] else sort
        personal = sort in ("date", "time", "money") or head(topic) in NOUNS or " my " in f" {rest}"
        if (len(previous) < _MENU or personal) and statement != "it is {}":
            asks.setdefault(sort, (statement, "" if head(topic) in ("date", "timeline") else topic))
    return Question(asks, asked)


def _topic(statement: str) -> str:
    clause = parse(statement) or Clause()
    clause.text = statement
    return next((spot.text for spot in phrases(clause) if spot.kind == "text" and not is_empty(spot)), "")


def _statement(sort: str, link: str, rest: str) -> str:
    """The words after the question word, put back in the order of a statement, with {} for the answer."""
    inverted = _INVERTED.fullmatch(rest)
    if sort == "any":
        noun, own, clause = re.sub(r" (?:in mind|yet|you should .*|to .*)$", "", rest).partition(" I ")
        return f"I {clause} {{}}" if own else f"my {re.sub('^(?:the|my|an?) ', '', noun)} is {{}}"
    if not inverted or (
        inverted["noun"] and inverted["rest"].split(" ")[0] in WORDS["no noun"]
    ):  # "Who runs the shop?"
        return f"{{}} {rest}"
    noun, aux, words = inverted["noun"], inverted["aux"], inverted["rest"].removesuffix(" like").split(" ")
    if words[0] not in _SUBJECTS and words[0].islower():  # "Who is coming?"
        return f"{{}} {noun if sort == 'number' else ''}{aux} {' '.join(words)}"
    named = 1 + (words[0] in WORDS["determiner"])
    forms = ("ing", "ed") if aux in ("is", "are", "has", "have") else ("base",)
    verbs = [n for n in range(named, len(words)) if VERBS.get(words[n], ("", ""))[1] in forms or words[n] == "be"]
    verbs = [n for n in verbs if words[n - 1] not in WORDS["determiner"] and words[n] != "place"]
    verbs = [n for n in verbs if n + 1 not in verbs or words[n] == "be"]
    at = named if named == 1 else verbs[0] if verbs else len(words)
    at = next((n for n in range(named, at) if words[n] in _ENDS_A_NOUN), at)
    at = len(words) if "to" in words[at : at + 1] and aux == "is" else at
    if words[at - 1 : at] in (["being"], ["of"], ["for"]) and at > named:
        at -= 1
    subject, after = words[:at], words[at:]
    if aux in ("do", "does") and after:
        after[0] = third_person(after[0]) if aux == "does" else after[0]
    elif aux not in ("did", "should", "would", "shall"):  # The modal is the asker's politeness, and no doubt.
        after.insert(0, "am" if subject == ["I"] and aux == "are" else aux)
    verb = next((VERBS.get(word, (word,))[0] for word in after if VERBS.get(word, (word,))[0] in LINK_AFTER), "")
    verb = "go" if "off" in after else verb
    link = link or (LINK_AFTER[verb] if sort == "place" and verb else _LINKS.get(sort, ""))
    gap = f"{{}} {noun}".strip() if sort == "number" else "{}"
    if after[-1:] and after[-1] in WORDS["link"]:
        return " ".join([*subject, *after, gap])
    if sort == "thing" and noun and aux == "is" and len(after) == 1:  # "What colour is the van?"
        return f"the {noun}of {' '.join(subject)} is {{}}"
    # An object follows its verb; a time or a place comes last.
    place = next((n for n, word in enumerate(after) if n and word in WORDS["link"] - {"to"}), len(after))
    place = len(after) if link and link != "to" else place
    return " ".join(filter(None, [*subject, *after[:place], link, gap, *after[place:]]))
