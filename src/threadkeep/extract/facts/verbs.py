"""Read the verbs of a clause: the main one, and the tense, negation and hedges that those before it give."""

import re

from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.frames import FRAMES
from threadkeep.extract.facts.words import STOP, WORDS, inflections

_VERB_CLASSES = ("verb", "shifts", "happens", "replaces", "dies", "arranges", "performs", "muses", "amends")
VERBS = inflections(set(FRAMES).union(*(WORDS[name] for name in _VERB_CLASSES)) - {"be"})

_BE = {
    "am": "present",
    "is": "present",
    "are": "present",
    "was": "past",
    "were": "past",
    "be": "",
    "been": "perfect",
    "being": "",
}
_MODALS = {"will": "future", "shall": "future", "gonna": "future", "can": "able", "must": "needed", "would": "unreal"}
_MODALS |= dict.fromkeys(("might", "may", "could", "should"), "hedged")
FINITE = frozenset({*_MODALS, "am", "is", "are", "was", "were", "has", "have", "had", "do", "does", "did", "got"})
ADVERBS = dict.fromkeys(WORDS["adverb"], "") | dict.fromkeys(("not", "never", "no"), "negated")
ADVERBS |= dict.fromkeys(("now", "longer", "since"), "changed") | {"actually": "corrects", "also": "adds"}
ADVERBS |= dict.fromkeys(("just", "already"), "fresh")
ADVERBS |= dict.fromkeys(WORDS["hedge"], "hedged") | dict.fromkeys(("once", "formerly", "previously"), "bygone")
ADVERBS |= dict.fromkeys(("almost", "nearly"), "unreal")
ADVERBS |= dict.fromkeys(("always", "only", "usually"), "habit")
_HEADLINES = frozenset({"book", "schedule", "plan", "confirm", "cap", "pencil", "slate"})

# Verbs that pass their subject on to the next verb, and what they make of it.
_CHAIN = re.compile(
    r"""(?: (?P<bygone> used\ to | (?:supposed|meant)\ to )
          | (?P<future> (?:going|about|due|set|scheduled)\ to | (?:decided|agreed|chose|chosen|opted)\ to )
          | (?P<hedged> (?:thinking|thought|dreaming)\ (?:of|about) | considering | toying\ with(?:\ the\ idea\ of)?
              | (?:hop(?:e|es|ing)|wants?|like|love|looking|likely|expected|tempted)\ to | leaning\ towards?
              | debating )
          | (?P<planned> (?:plan(?:s|ning)?|intend(?:s|ing)?|aiming)\ (?:to|on) )
          | (?P<needed> (?:have|has|needs?|got)\ to )
          | (?P<ceased> stopped | quit | (?:given|gave)\ up )
          | (?P<begun> started(?:\ to)? | began(?:\ to)? | begun | ended\ up | switched\ to | (?:gone|went)\ back\ to )
          | (?P<forced> had\ to )
          | (?P<same> end\ up | tends?\ to | managed\ to | happen\ to | keeps? | try\ to )
        )\ (?=\w)""",
    re.VERBOSE,
)
_CHAIN_STARTS = {*re.findall(r"[a-z]+", _CHAIN.pattern), "hope", "hopes", "hoping", "want", "wants", "need", "tend"}
_CHAIN_STARTS |= {"plan", "plans", "planning", "intend", "intending", "keep", "toward"}


def read_verbs(clause: Clause, lower: list[str], index: int) -> int:
    """Walk the auxiliaries and chained verbs to the main verb, and return the position after it."""
    helper = ""
    while index < len(lower):
        word = lower[index]
        if word == "rather" and clause.unreal and index + 2 < len(lower):
            clause.verb, clause.unreal = "prefer", False
            return index + (2 if lower[index + 1] in ("have", "take", "use", "get", "eat", "drink", "do") else 1)
        if word in ADVERBS:
            _mark(clause, ADVERBS[word])
        elif word in _MODALS:
            _mark(clause, _MODALS[word])
            helper = "modal"
        elif word in _CHAIN_STARTS and (length := _chain(clause, lower, index, helper)):
            index, helper = index + length - 1, "chain"
        elif aux := _auxiliary(clause, lower, index):
            helper = aux
        else:
            return _main_verb(clause, word, helper, index)
        index += 1
    clause.verb = "be" if helper == "be" else ""
    return index


def _mark(clause: Clause, mark: str) -> None:
    if mark in ("future", "planned"):
        clause.tense = "future"
    elif mark == "forced":
        clause.tense = "past"
    elif mark == "ceased":
        clause.negated, clause.changed, clause.tense = True, True, "present"
    elif mark == "begun":
        clause.changed, clause.tense = True, "present"
    elif mark and mark != "same":
        setattr(clause, mark, True)


def _chain(clause: Clause, lower: list[str], index: int, helper: str) -> int:
    link = _CHAIN.match(" ".join(lower[index : index + 7]))
    if not link or not link.lastgroup:
        return 0
    length, mark = link[0].count(" "), link.lastgroup
    following = lower[index + length]
    form = "base" if following == "be" else VERBS.get(following, ("", "ing" if following.endswith("ing") else ""))[1]
    form = form or ("base" if mark == "needed" and following not in STOP else "")
    wanted = "base" if link[0].endswith("to ") and "switched" not in link[0] and "back" not in link[0] else "ing"
    if form != wanted and not (wanted == "base" and VERBS.get(following, ("",))[0] == following):
        return 0
    if link[0].startswith(("like", "love")) and not clause.unreal:  # "I like to get up at six" is a habit.
        return length if following in ("wake", "get", "go", "take", "keep") else 0
    if following.endswith("ing") and lower[index + length + 1 :][:1] == ["as"] and following != "working":
        return 0  # "Considering sailing as a hobby."
    if mark == "ceased" and index + length + 1 == len(lower):
        return 0
    if mark == "bygone" and helper == "be" and clause.tense != "past":
        mark = "unreal" if link[0].startswith("used") else "hedged"
    elif mark in ("future", "planned") and helper == "be" and clause.tense == "past":
        mark = "bygone"
    _mark(clause, mark)
    clause.decided |= link[0].startswith(("decided", "agreed", "chose", "opted"))
    if mark in ("hedged", "needed") and link[0] != "supposed to " and clause.tense != "past":
        clause.tense, clause.unreal = "future", False
    return length


def _auxiliary(clause: Clause, lower: list[str], index: int) -> str:
    """Which auxiliary the word at `index` is, if any, with its effect on the tense."""
    word = lower[index]
    if word in _BE:
        clause.tense = _BE[word] if _BE[word] in ("past", "perfect") and clause.tense == "present" else clause.tense
        return "be"
    if word not in FINITE and word not in ("get", "gets", "getting"):
        return ""
    following = next((other for other in lower[index + 1 : index + 5] if other not in ADVERBS), "")
    form = VERBS.get(following, ("", "ed" if following.endswith("ed") else ""))[1]
    if word in ("has", "have", "had") and following == "got":
        return "have"
    if word in ("has", "have", "had") and (form == "ed" or following in ("been", "run", "come", "become")):
        clause.tense = "past" if word == "had" else "perfect"
        return "have"
    if word in ("do", "does", "did") and (
        lower[index + 1 : index + 2] == ["not"] or following in ("like", "have", "love")
    ):
        clause.tense = "past" if word == "did" else clause.tense
        return "do"
    if word.startswith(("get", "got")) and form == "ed" and following in VERBS and following != "married":
        clause.tense = "past" if word == "got" else clause.tense
        return "be"
    return ""


def _main_verb(clause: Clause, word: str, helper: str, index: int) -> int:
    verb, form = VERBS.get(word) or _guess(word)
    if helper == "be":
        form = "ed" if word == "run" else form
        if form not in ("ing", "ed") or (word not in VERBS and form == "ed") or word in ("married", "engaged"):
            clause.verb = "be"
            return index
        clause.passive = form == "ed"
    elif word == "got" and helper == "have":
        verb = "have"
    elif (
        form == "ed"
        and not helper
        and clause.subject.lower() not in ("i", "we")
        and (verb == "base" or verb in _HEADLINES)
    ):
        clause.passive = True  # "Demo booked for Friday."
    elif form == "ed" and not helper and clause.tense == "present":
        clause.tense = "past"
    clause.progressive = form == "ing" and helper != "chain"
    clause.verb = verb
    return index + 1


def _guess(word: str) -> tuple[str, str]:
    """An unlisted verb keeps its spelling, since only its form matters."""
    if word.endswith("ing") and len(word) > 5:
        return word, "ing"
    return word, "ed" if word.endswith("ed") else "base"
