"""Find where the subject of a clause ends and its verbs begin."""

from itertools import takewhile

from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.verbs import ADVERBS, FINITE, VERBS, read_verbs
from threadkeep.extract.facts.words import NOUNS, STOP, WORDS, singular

_PRONOUNS = frozenset({"today", "yesterday", "i", "we", "he", "she", "it", "they", "you", "that", "this", "there"})
_NOT_IN_SUBJECT = STOP - WORDS["determiner"] - {"of", "for", "with", "to", "at", "in", "next", "last", "best", "first"}
_NOT_IN_SUBJECT -= {"me", "week", "weekly", "daily", "monthly", "this", "due"}
_SCHEDULING = {form for form, (verb, kind) in VERBS.items() if verb in WORDS["happens"] and kind == "s"}
_NO_ORDERS = NOUNS | {"like"}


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
        if VERBS.get(lower[0], ("", ""))[1] in ("base", "ing") and lower[0] not in FINITE:
            clause.tense = before.tense if before.tense == "future" or before.progressive else "present"
            infinitive = (
                before.rest.split(" ")[-2:-1] == ["to"] and before.rest.rpartition(" ")[2] in VERBS
            )  # "to live and work"
            clause.unreal, clause.bygone = before.unreal or infinitive, before.bygone
    end = read_verbs(clause, lower, start)
    pursuit = lower[-1] not in VERBS or (start and lower[start - 1] in WORDS["pursuit"])
    if clause.progressive and end == len(lower) and pursuit:  # "My job is bookkeeping."
        clause.verb, clause.progressive, end = "be", False, end - 1
    clause.verbs, clause.rest = " ".join(words[start:end]), " ".join(words[end:])
    if clause.rest.startswith("no "):
        clause.negated, clause.rest = True, clause.rest[3:]
    return clause if clause.verb else None


def parse_openly(piece: str) -> Clause | None:
    """As `parse`, for a determiner, a few nouns and any verb, which is told by its agreement with the last noun."""
    run = list(takewhile(lambda word: word not in STOP and word not in FINITE, piece.split(" ")[1:6]))
    following = piece.split(" ")[len(run) + 1 :][:1]
    if FINITE.isdisjoint(following):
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
        and (lower[0] not in ("this", "that", "today", "yesterday") or lower[1] in FINITE)
    ):
        return 1
    if _opens_with_verb(words, lower, before):
        return 0
    guess = None
    for index in range(1, min(len(lower), 9)):
        word, prior = lower[index], lower[index - 1]
        if prior in _NOT_IN_SUBJECT and prior not in ADVERBS:
            break
        if prior in WORDS["determiner"] or prior in ("to", "of", "for") or words[index][:1].isupper():
            continue
        form = VERBS.get(word, ("", ""))[1]
        if word in FINITE and (guess is None or index - guess < 3):
            guess = index
            break
        if guess is None and (form in ("s", "ed") or (form == "base" and singular(prior) != prior)):
            guess = index
    if (
        guess and singular(lower[guess]) in NOUNS and lower[guess + 1 :][:1] in (["for"], ["of"])
    ):  # "The tour dates for"
        guess = next((index for index in range(guess, len(lower)) if lower[index] in ("is", "are")), guess)
    while guess and guess > 1 and lower[guess - 1] in ADVERBS:
        guess -= 1
    return guess


def _opens_with_verb(words: list[str], lower: list[str], before: Clause | None) -> bool:
    """Whether the subject is left out, as in "Just moved to Lyon" and "... and work at Acme"."""
    index = 0
    while index < len(lower) - 1 and lower[index] in ADVERBS and lower[index] != "not":
        index += 1
    word = lower[index]
    if word in FINITE or word == "been":
        return len(lower) > index + 1 and lower[index + 1] not in _PRONOUNS - {"that", "this"}
    if word not in VERBS or word == "last" or len(lower) == index + 1:
        return False
    if before and (word == "like" or (VERBS[word][1] == "s" and before.subject.lower() in ("i", "we"))):
        return False
    following = lower[index + 1]
    if following == "of" or (not before and word in _NO_ORDERS and not following[:1].isalpha()):
        return False
    third = lower[index + 2] if len(lower) > index + 2 and following not in STOP else ""
    if following in FINITE or third in ("is", "are") or (third in _SCHEDULING and VERBS[word][1] == "base"):
        return False
    if singular(word) in NOUNS and VERBS.get(following, ("", ""))[1] in ("ed", "s"):
        return False
    if before and VERBS[word][1] == "ing" and not before.progressive:
        return False
    return not (before and words[index][:1].isupper())
