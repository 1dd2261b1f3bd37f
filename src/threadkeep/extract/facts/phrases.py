"""Cut a piece of a clause into its phrases: the typed values, and the runs of nouns between them."""

import re

from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.spelling import is_rare
from threadkeep.extract.facts.spots import Spot, mark_olds, spots
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import FILLER, LISTED, NOUNS, STOP, WORDS, head, is_adjective, singular

_WORD = re.compile(r"[^\s,:;!?()]+")
_ARTICLES = WORDS["determiner"] | {"this", "that", "these", "those", "your", "each", "every", "no"}
_OBJECTS = _ARTICLES | {"me", "us", "it", "them", "him", "you", "myself"}
_SKIPPED = FILLER | WORDS["former"]
_BREAKS = STOP | WORDS["adverb"] | WORDS["hedge"] | WORDS["no noun"]
_PERSONAL = (
    "allergic",
    "in charge",
    "responsible",
    "on call",
    "the one",
    "the person",
    "an allergy",
    "a job",
    "a new job",
    "by ",
)
_PARTICLES = frozenset({"up", "out", "off", "down", "back", "over", "away", "around"})
_ACTS = WORDS["performs"] | WORDS["human verb"]


def phrases(
    piece: Clause, *, wordy: bool = True, nouns: bool = True, opening: bool = True, uncased: bool = False
) -> list[Spot]:
    """The phrases of `piece` in order, each with the article and preposition before it.

    Without `nouns`, these are of no interest unless there is a typed value for them to be the topic of.
    """
    text = piece.text
    typed = spots(text, wordy=wordy, opening=opening)
    if not (typed or (wordy and nouns)):
        return []
    verb = f" {text} ".find(f" {piece.verbs} ") if piece.verbs else -1
    verbs = range(verb, verb + len(piece.verbs) if verb >= 0 else verb)
    words = list(_WORD.finditer(text))
    found: list[Spot] = []
    article = link = prior = ""
    run: Spot | None = None
    lowers = [word[0].lower() for word in words]
    for word, lower, following in zip(words, lowers, [*lowers[1:], ""], strict=False):
        run = run if run and run.end + 1 == word.start() else None
        if typed and (spot := next((s for s in typed if s.start < word.end() and word.start() < s.end), None)):
            if not found or found[-1] is not spot:
                spot.article, spot.link = article, link
                found.append(spot)
            run, article = None, "'s" if lower.endswith("'s") else article
        elif lower in _ARTICLES:
            run, article, link = None, lower, link if prior == link else ""
        elif word.start() not in verbs and not run and lower in _SKIPPED and following not in _BREAKS:
            article = "former" if lower in WORDS["former"] - {"first", "last"} else article
        elif word.start() in verbs or _ends_run(lower, prior, following, inside=bool(run)):
            run, article, link = None, "", lower if lower in WORDS["link"] and word.start() not in verbs else ""
        elif run:
            run.text, run.end = f"{run.text} {word[0]}", word.end()
        else:
            first = lower if not word.start() and word[0].istitle() else word[0]
            found.append(run := Spot("text", first, word.start(), word.end(), article, link))
        prior = lower
    found = _joined(found, uncased)
    for spot in found:
        spot.subject = spot.end <= verb
        if spot.kind == "text" and not spot.article and _is_name(spot, piece, uncased):
            spot.kind, spot.text = "name", text[spot.start : spot.end]
    mark_olds(text, found)
    return found


def _joined(found: list[Spot], uncased: bool) -> list[Spot]:
    """Join the halves of a name of which only one has a capital: "grand Tetons", "the Scout hut"."""
    kept: list[Spot] = []
    for spot in found:
        if kept and _is_one_name(last := kept[-1], spot, uncased):
            last.kind, last.text, last.end = "name", f"{last.text} {spot.text}", spot.end
        else:
            kept.append(spot)
    return kept


def _is_one_name(first: Spot, second: Spot, uncased: bool) -> bool:
    if first.end + 1 != second.start or first.article not in ("", "the", "a"):
        return False
    if not uncased:
        if first.article == "a" and {first.kind, second.kind} == {"name", "text"}:  # "A QR code."
            return first.text.isupper() or second.text.isupper()
        return first.kind == "name" and first.article == "the" and second.text in WORDS["ends a name"]
    placed = first.link in ("at", "to") and not first.article
    if (first.kind, second.kind) == ("text", "number"):
        return placed and second.text.isalpha()
    if (first.kind, second.kind) == ("text", "name"):
        return placed or head(first.text) in WORDS["lodging"] or head(first.text) not in NOUNS
    return (
        (first.kind, second.kind) == ("name", "text")
        and first.text.lower() not in LISTED
        and head(second.text) not in NOUNS
    )


def _is_name(noun: Spot, clause: Clause, uncased: bool) -> bool:
    """Whether its place in the clause makes a name of words that have no telling capital."""
    words = noun.text.split(" ")
    if words[-1] in LISTED or singular(words[-1]) in LISTED or words[0] in VERBS or words[-1].endswith("ing"):
        return uncased and " " in noun.text and words[-1] in WORDS["lodging"] | WORDS["ends a name"]
    if noun.subject and not noun.link:  # A plural does not take a singular verb.
        singly = clause.verbs.partition(" ")[0].endswith("s") or singular(words[-1]) == words[-1]
        acts = clause.verb in _ACTS or clause.rest.startswith(_PERSONAL)
        acts |= not (clause.verb == "be" or clause.passive) and clause.rest.partition(" ")[0] in ("the", "it", "our")
        return singly and acts and (uncased or len(words) == 1)
    placed = noun.link in ("at", "to", "with", "for", "in", "by", "from") or clause.verb in WORDS["arranges"]
    return uncased and (words[-1] in WORDS["ends a name"] or (placed and (len(words) > 1 or is_rare(words[0]))))


def _ends_run(word: str, prior: str, following: str, *, inside: bool) -> bool:
    """Whether a word other than the clause's own verb is no part of a noun phrase."""
    if not word[0].isalpha() or (word in _BREAKS and not (word == "due" and following == "date")):
        return True
    if word.endswith("ly") and word not in WORDS["noun in -ly"]:
        return True
    if prior in _ARTICLES or prior.endswith("'s"):
        return False
    closes = not following or following in _BREAKS
    if inside and closes and is_adjective(word):
        return True
    form = VERBS[word][1] if word in VERBS else "ed" if word.endswith("ed") and not word.endswith("eed") else ""
    form = form or ("ing" if word.endswith("ing") and len(word) > 5 else "")
    if prior in WORDS["before verb"] and (prior not in ("to", "not") or form == "base"):
        return prior != "to" or singular(word) not in NOUNS or following in _OBJECTS
    if not form or (head(word) in NOUNS and (form == "ing" or following not in _OBJECTS)):
        return False
    if form == "ed":  # "A torn sail", but "guests invited".
        return closes or inside
    if form == "ing":  # "Rock climbing", but "a friend staying with us".
        return following in _OBJECTS or (inside and (head(prior) in NOUNS or singular(prior) != prior))
    return following in _OBJECTS or following in _PARTICLES
