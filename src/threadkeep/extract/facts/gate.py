"""Cheap tests that spare most of a long message from being parsed."""

import re

from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import PEOPLE, WORDS

_LOWER_CASE = "pet possession trait diet marital condition ailment body drug pastime software gadget vehicle race"
_THINGS = {re.split(r"[ '-]", noun + s)[0] for name in _LOWER_CASE.split() for noun in WORDS[name] for s in ("", "s")}
_THINGS -= {"go", "back", "self", "e", "low", "right"}
_MEASURES = WORDS["number"] | WORDS["calendar"] | {"every"}
_MEASURES -= {"one", "may", "week", "weeks", "month", "months", "fall"}
_BEHIND = frozenset({"ago", "last", "recently", "yesterday", "attended", "went", "was"})
_MEASURED = WORDS["event"] | WORDS["sum"] | {"due", "by", "so"}
_CUES = WORDS["cue"] | WORDS["surely changing"]
_ENDS = WORDS["settling"] - {"not", "no", "go", "out", "sure", "through", "over", "yes", "mind"}
_NAMING = WORDS["naming verb"] | WORDS["arranges"] | {"be", "have", "get", "buy", "start", "like"}
_COUNTING = _NAMING | WORDS["holding verb"] | WORDS["counting verb"]
_HELPERS = dict.fromkeys(WORDS["adverb"] | WORDS["helper"], "") | dict.fromkeys(("ve", "have", "has"), "have")
_HELPERS |= dict.fromkeys(("m", "am", "re", "are", "s", "is", "been"), "be")
_TO_VERB = frozenset(f"to {verb}" for verb, _ in VERBS.values())
_OWNED = PEOPLE | WORDS["belonging"] | WORDS["pet"] | WORDS["attribute"] | WORDS["feature"]
_OWNERS = frozenset({"my", "our", "his", "her"})
_SPEAKER = _OWNERS | {"i", "we", "me", "us", "im", "he", "she"}
_IDLY = re.compile(
    r"I (?:have (?:also |just )?been|have already|have actually|think I|will (?:definitely|try|check|make)|remember) "
    r"|planning to "
)
_BROWSING = ["wondering", "looking for", "I've been", "I've a", "y the way", "lanning to", "hinking", "I remember"]
_BROWSING += ["I'll def", "I'll try", "I'll check", "think I'll"]
_PERSONAL = (" my ", " we ", " we'", " our ", " i'm ", " i am ", " i've ", " i live", " i work", "deadline", "budget")
_CHATTY, _ESSAY, _DOCUMENT = 240, 600, 2000  # Characters of a message.
_BRIEF = 11  # Words of a sentence.
_NAME = re.compile(r"[A-HJ-Z]|I[^ ']")
_LONG = 80  # Characters of a sentence.
_SENTENCE_END = re.compile(r"[.?!] ")
_NEAR = re.compile(r"\b(?:i|[Mm]y|[Ww]e|[Oo]ur|[Ss]?[Hh]e|instead|cancel\w+|pretend|[Ii]magine|deadline)\b")
_REACTS = tuple(WORDS["reacts"])
_RESUMED = re.compile(r"\d|[,-] (?:I|my|we)\b|(?:since|but) (?:I|my|we)\b| [A-HJ-Z]\w+day")
_VALUED = re.compile(r"\d| (?:is|be|to|by|on) [A-Z]")
_NUMBER = re.compile(r"\d")
_EQUATES = re.compile(r" (?:is|are|be) (?:the |now |at |on |\w+ed by )?[A-HJ-Z\d$€£]")
_IDENTITY = re.compile(r"(?:'m| am|'ve been| have been) (?:\w+ )?(?:an?|on|into|off|at|in|from|[A-Z]\w+)\b")
_SEEKS = r"""(?: i (?:'m|\ am|\ was|'ve\ been) \ (?:\w+ly\ |also\ |just\ |still\ |a\ bit\ )*
                   (?: wondering | curious | looking\ for | hoping\ (?:you|to\ (?:get|find|learn)) | interested\ in
            | excited | glad
                     | trying\ to\ (?:find|figure|get|decide|learn|come) | not\ sure\ (?:wh|how|if) | worried
                     | concerned | open\ to
                     | having\ (?:some\ )?trouble | struggling | (?:meaning|wanting)\ to
                     | (?:thinking\ (?:of|about)|considering|planning\ to)
                       \ (?:get|try|buy|mak|us|add|watch|tak|start|do|creat|incorporat) )
               | (?:i\ think\ )? i'll\ (?!be\ |need\ |have\ [^t]) | i\ (?:remember|feel|think\ (?:that|it))\b
               | i(?:'d|\ would)\ (?:also\ )?(?:like|love)\ to\ (?:know|hear|learn|explore|get\ (?:some|your)|try)
               | i(?:'ve|\ have)\ (?:heard|never\ heard) | i\ (?:really\ )?(?:like|love)\ the
               | i\ (?:need|want)\ (?:some|help|to\ (?:know|make\ sure))
               | (?:can|could|would|do)\ you
               | (?:that|those|these|this)(?:'s|\ is|\ are|\ sounds?)(?!.*\ (?:now|so\ far)\b) | thanks )"""
# A pattern that may start at "^" or elsewhere is tried at every character, so these come in pairs.
_OPENS_SEEKING = re.compile(rf"(?:\w+,\ )?{_SEEKS}", re.VERBOSE)
_SEEKING = re.compile(rf"(?:,|\ -|\ and|\ but|\ so)\ {_SEEKS}", re.VERBOSE)
_RESUMES = re.compile(r"(?:\b(?:since|because|as|and|but)|[,;:–—-]) (?=(?:i|my|we|our|by the way)\b)")
_STATING = r"(?:the|my|our|s?he|always|never|maybe|might|please|from now|can'?t)\b"
_LEANS = r"(?:'d| would)? (?:prefer|rather|might|may|can'?t|have .* in my)"
_OPENS_STATING = re.compile(rf"{_STATING}|it'?s about")
_STATES = re.compile(rf", {_STATING}|: {_STATING}|i(?<!\wi){_LEANS}|we(?<!\wwe){_LEANS}")
_CURT = 60
_POINTS = re.compile(r" (?:[A-HJ-Z\d]|(?:me|my|our|always)\b)|^[A-Z]\w+ (?:is|has|will) ")
_WORTH_KEEPING = re.compile(r"[$€£]|\bmy (?:\w+ )?\w+,? [A-Z]|\b(?:on|for|by|in) (?:[A-Z]\w+ |the )?\d|trip to|instead")


def is_remote(sentence: str, length: int) -> bool:
    """Whether a sentence only reacts, or is long and has no speaker, nor, outside a document, a value."""
    if sentence.startswith(_REACTS):
        return not _RESUMED.search(sentence)
    if len(sentence) <= _LONG or "I" in sentence or _NEAR.search(sentence):
        return False
    return length > _DOCUMENT or not _VALUED.search(sentence)


def may_inform(sentence: str, words: list[str]) -> bool:
    """False if there is most likely no fact in `sentence`, whose lower-cased words are `words`."""
    present = set(words)
    measured = not _MEASURES.isdisjoint(present) or bool(_NUMBER.search(sentence))
    if measured and not _BEHIND.isdisjoint(present) and present.isdisjoint(("ve", "have", "we", "now", "so")):
        measured = False
    if not _CUES.isdisjoint(present) or (measured and not _MEASURED.isdisjoint(present)):
        return True
    named = _NAME.search(sentence, 1) or sentence[0].islower()
    if (named or measured) and len(words) < 2 * _BRIEF and ("we" in present or _EQUATES.search(sentence)):
        return True
    if _SPEAKER.isdisjoint(present):
        if measured and words[0] in ("it", "they") and len(words) < 2 * _BRIEF:
            return True
        return len(words) < _BRIEF and bool(measured or (named and ": " in sentence) or not _ENDS.isdisjoint(present))
    if not (_OWNERS.isdisjoint(present) or _OWNED.isdisjoint(present)) and (named or measured or "is" in present):
        return True
    verbs = _verbs(words)
    if not WORDS["telling verb"].isdisjoint(verbs) or (named and not _NAMING.isdisjoint(verbs)):
        return True
    if measured and ("ve" in present or "now" in present or "have" in present or not _COUNTING.isdisjoint(verbs)):
        return True
    holds = not (WORDS["holding verb"].isdisjoint(verbs) or _THINGS.isdisjoint(present))
    return holds or ("be" in verbs and bool(_IDENTITY.search(sentence)))


def may_state(sentence: str) -> bool:
    """Whether a sentence has the shape of a plain statement, or is curt and names something."""
    if sentence.endswith("?"):
        return False
    lower = sentence.lower()
    states = _OPENS_STATING.match(lower) or _STATES.search(lower)
    return bool(states or (len(sentence) < _CURT and _POINTS.search(sentence)))


def _verbs(words: list[str]) -> set[str]:
    """The verbs that "I", "we", "he" and "she" govern, past auxiliaries and "planning to"."""
    found, helper = set(), None
    for index, word in enumerate(words):
        if word in ("i", "we", "he", "she"):
            helper = ""
        elif helper is None:
            continue
        elif word in _HELPERS or (word in ("going", "planning") and " ".join(words[index + 1 : index + 3]) in _TO_VERB):
            helper = _HELPERS.get(word) or helper
        else:
            verbal = word.endswith(("ing", "ed")) or (helper != "be" and word in VERBS)
            found.add(VERBS.get(word, (word,))[0] if verbal else helper)
            helper = None
    return found


def is_aside(text: str) -> bool:
    """Whether a long message mainly asks for advice or narrates, so that a value in it is seldom its point."""
    if len(text) > (_CHATTY if "?" in text else _ESSAY):
        return True
    return any(map(text.__contains__, _BROWSING)) and max(map(len, _SENTENCE_END.split(text))) > _LONG


def is_impersonal(text: str) -> bool:
    """Whether a message is an essay in which the writer and their plans never appear."""
    return len(text) > _ESSAY and not any(
        map(f" {text.lower()}".replace("\n", " ").replace("’", "'").__contains__, _PERSONAL)
    )


def rambles(sentence: str, words: list[str]) -> bool:
    """Whether a sentence of a long message muses or narrates, so that its names and numbers are not its point."""
    if words[:1] == ["we"]:
        return False
    impersonal = len(words) >= _BRIEF and _SPEAKER.isdisjoint(words) and WORDS["event"].isdisjoint(words)
    return impersonal or not WORDS["rambling"].isdisjoint(words) or bool(_IDLY.search(sentence))


def without_requests(sentence: str) -> str:
    """The sentence without its stretches that only ask for advice or react to it."""
    kept, position, lower = "", 0, sentence.lower()
    seeks = len(lower) == len(sentence) and (_OPENS_SEEKING.match(lower) or _SEEKING.search(lower))
    while seeks:
        resumes = _RESUMES.search(lower, max(seeks.end(), lower.rfind('"')))
        end = resumes.start() if resumes else len(lower)
        kept += sentence[position : end if _WORTH_KEEPING.search(sentence, seeks.end(), end) else seeks.start()]
        position, seeks = end, _SEEKING.search(lower, end)
    rest = sentence[position:]
    return (kept.rstrip(" ,") + (" " if kept and rest[:1].isalpha() else "") + rest).lstrip(" ,;:–—-")
