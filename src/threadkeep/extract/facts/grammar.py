"""Find the subject and verb of a clause, with its tense, negation and hedges."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from threadkeep.extract.facts.frames import FRAMES
from threadkeep.extract.facts.words import NOUNS, STOP, WORDS, inflections, singular

_VERB_CLASSES = ("verb", "shifts", "happens", "replaces", "dies", "arranges", "performs", "muses", "amends")
VERBS = inflections(set(FRAMES).union(*(WORDS[name] for name in _VERB_CLASSES)) - {"be"})

_PRONOUNS = frozenset({"today", "yesterday", "i", "we", "he", "she", "it", "they", "you", "that", "this", "there"})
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
_FINITE = frozenset({*_MODALS, "am", "is", "are", "was", "were", "has", "have", "had", "do", "does", "did", "got"})
_ADVERBS = dict.fromkeys(WORDS["adverb"], "") | dict.fromkeys(("not", "never", "no"), "negated")
_ADVERBS |= dict.fromkeys(("now", "longer", "since"), "changed") | {"actually": "corrects", "also": "adds"}
_ADVERBS |= dict.fromkeys(("just", "already"), "fresh")
_ADVERBS |= dict.fromkeys(WORDS["hedge"], "hedged") | dict.fromkeys(("once", "formerly", "previously"), "bygone")
_ADVERBS |= dict.fromkeys(("almost", "nearly"), "unreal")
_ADVERBS |= dict.fromkeys(("always", "only", "usually"), "habit")
_NOT_IN_SUBJECT = STOP - WORDS["determiner"] - {"of", "for", "with", "to", "at", "in", "next", "last", "best", "first"}
_NOT_IN_SUBJECT -= {"me", "week", "weekly", "daily", "monthly", "this", "due"}
_HEADLINES = frozenset({"book", "schedule", "plan", "confirm", "cap", "pencil", "slate"})
_SCHEDULING = {form for form, (verb, kind) in VERBS.items() if verb in WORDS["happens"] and kind == "s"}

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


@dataclass(slots=True)
class Clause:
    subject: str = ""
    verb: str = ""
    """In its base form; empty for a fragment."""
    rest: str = ""
    tense: str = "present"
    """present, past, perfect or future."""
    progressive: bool = False
    passive: bool = False
    negated: bool = False
    hedged: bool = False
    changed: bool = False
    corrects: bool = False
    adds: bool = False
    fresh: bool = False
    """It has "just" or "already"."""
    bygone: bool = False
    needed: bool = False
    able: bool = False
    unreal: bool = False
    decided: bool = False
    doubted: bool = False
    """It is hedged by words outside it, such as "I think" or "but nothing is confirmed"."""
    follows: bool = False
    """It is a consequence: it comes after "so"."""
    habit: bool = False
    """It has "always" or "only"."""
    text: str = ""
    """Its own words, without those of its `tails`."""
    tails: list["Clause"] = field(default_factory=list)
    """The pieces with no verb that follow it. They are also part of `rest`."""


def parse(piece: str, before: Clause | None = None, start: int | None = None) -> Clause | None:
    """`piece` as a clause, or None if it has no finite verb. Without a subject it takes that of the clause `before`."""
    words = piece.split(" ")
    lower = piece.lower().split(" ")
    if "May" in words:
        lower = ["May" if word == "May" else other for word, other in zip(words, lower, strict=True)]
    start = start or _verb_position(words, lower, before)
    if start is None:
        return None
    clause = Clause(subject=" ".join(words[:start]))
    if not start and before:
        clause.subject, clause.hedged = before.subject, before.hedged
        if VERBS.get(lower[0], ("", ""))[1] in ("base", "ing") and lower[0] not in _FINITE:
            clause.tense = before.tense if before.tense == "future" or before.progressive else "present"
            infinitive = (
                before.rest.split(" ")[-2:-1] == ["to"] and before.rest.rpartition(" ")[2] in VERBS
            )  # "to live and work"
            clause.unreal, clause.bygone = before.unreal or infinitive, before.bygone
    end = _read_verbs(clause, lower, start)
    if clause.progressive and end == len(lower) and lower[-1] not in VERBS:  # "My job is bookkeeping."
        clause.verb, clause.progressive, end = "be", False, end - 1
    clause.rest = " ".join(words[end:])
    if clause.rest.startswith("no "):
        clause.negated, clause.rest = True, clause.rest[3:]
    return clause if clause.verb else None


def parse_openly(piece: str) -> Clause | None:
    """As `parse`, for a determiner, a few nouns and any verb, which is told by its agreement with the last noun."""
    run = list(takewhile(lambda word: word not in STOP and word not in _FINITE, piece.split(" ")[1:6]))
    following = piece.split(" ")[len(run) + 1 :][:1]
    if _FINITE.isdisjoint(following):
        plural = [singular(word) != word.lower() for word in run]
        places = [n for n in range(1, len(run) - (not following)) if plural[n] != plural[n - 1] and run[n].islower()]
        past = next((n for n in range(1, len(run)) if VERBS.get(run[n], ("", ""))[1] == "ed"), len(run))
        places = [n for n in places if n < past and not run[n].endswith(("ed", "ing", "ly", ","))]
        if places:
            return parse(piece, start=1 + min(places, key=lambda n: (run[n] not in VERBS or not plural[n], n)))
    return parse(piece)


def _verb_position(words: list[str], lower: list[str], before: Clause | None) -> int | None:
    if (
        lower[0] in _PRONOUNS
        and len(lower) > 1
        and (lower[0] not in ("this", "that", "today", "yesterday") or lower[1] in _FINITE)
    ):
        return 1
    if _opens_with_verb(words, lower, before):
        return 0
    guess = None
    for index in range(1, min(len(lower), 9)):
        word, prior = lower[index], lower[index - 1]
        if prior in _NOT_IN_SUBJECT and prior not in _ADVERBS:
            break
        if prior in WORDS["determiner"] or prior in ("to", "of", "for") or words[index][:1].isupper():
            continue
        form = VERBS.get(word, ("", ""))[1]
        if word in _FINITE and (guess is None or index - guess < 3):
            guess = index
            break
        if guess is None and (form in ("s", "ed") or (form == "base" and singular(prior) != prior)):
            guess = index
    while guess and guess > 1 and lower[guess - 1] in _ADVERBS:
        guess -= 1
    return guess


def _opens_with_verb(words: list[str], lower: list[str], before: Clause | None) -> bool:
    """Whether the subject is left out, as in "Just moved to Lyon" and "... and work at Acme"."""
    index = 0
    while index < len(lower) - 1 and lower[index] in _ADVERBS and lower[index] != "not":
        index += 1
    word = lower[index]
    if word in _FINITE or word == "been":
        return len(lower) > index + 1 and lower[index + 1] not in _PRONOUNS - {"that", "this"}
    if word not in VERBS or len(lower) == index + 1:
        return False
    if before and (word == "like" or (VERBS[word][1] == "s" and before.subject.lower() in ("i", "we"))):
        return False
    following = lower[index + 1]
    if following == "of" or (not before and word in NOUNS | {"like"} and not following[:1].isalpha()):
        return False
    third = lower[index + 2] if len(lower) > index + 2 and following not in STOP else ""
    if following in _FINITE or third in ("is", "are") or (third in _SCHEDULING and VERBS[word][1] == "base"):
        return False
    if singular(word) in NOUNS and VERBS.get(following, ("", ""))[1] in ("ed", "s"):
        return False
    if before and VERBS[word][1] == "ing" and not before.progressive:
        return False
    return not (before and words[index][:1].isupper())


def _read_verbs(clause: Clause, lower: list[str], index: int) -> int:
    """Walk the auxiliaries and chained verbs to the main verb, and return the position after it."""
    helper = ""
    while index < len(lower):
        word = lower[index]
        if word == "rather" and clause.unreal and index + 2 < len(lower):
            clause.verb, clause.unreal = "prefer", False
            return index + (2 if lower[index + 1] in ("have", "take", "use", "get", "eat", "drink", "do") else 1)
        if word in _ADVERBS:
            _mark(clause, _ADVERBS[word])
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
    if word not in _FINITE and word not in ("get", "gets", "getting"):
        return ""
    following = next((other for other in lower[index + 1 : index + 5] if other not in _ADVERBS), "")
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
