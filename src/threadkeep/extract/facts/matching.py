"""Find the known facts that a new claim replaces or ends. In doubt there are none, and both stay."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from threadkeep.embeddings import static
from threadkeep.extract.facts.filing import FILINGS, OF_THINGS, TEAM, UNNAMED, kind
from threadkeep.extract.reader import Claim, Mood
from threadkeep.extract.terms import terms
from threadkeep.facts import USER, Fact, accumulates
from threadkeep.facts.fact import normal, utc

_JUST_SAID = timedelta(days=2)  # How far back "make that 40" reaches.
_LATEST = 12  # and over how many facts
_NEARBY = 300  # The characters of a message in which the old value may be named.
_ALIKE = 0.2  # The cosine from which two values, such as two databases, may be of one sort.
_PERSONAL = {filing.predicate for relation, filing in FILINGS.items() if relation not in OF_THINGS} - {"is"}
_VITAL = {filing.predicate for filing in FILINGS.values() if filing.vital}
_OPEN_TO_CHANGE = {"uses", "works on", "travels to", "plans", "goal", "prefers", "name"}
_KEPT_BESIDE = {"did", "allergic to", "health", "likes", "dislikes", "avoids", "pet", "speaks", "has", "does", "takes"}
"""Predicates whose values end only when the user names them."""
_FOR_GOOD = re.compile(
    r"\b(?:no longer|any ?more|stopped|quit|off|not|instead|out|outgr\w+|switch\w+|replac\w+|mehr|plus|ya no|mais)\b",
    re.IGNORECASE,
)
_WORK = {"works at", "job", "studies at"}
_COMMON = frozenset(terms("actually instead make change move say"))
_GENERAL = {filing.predicate for filing in FILINGS.values()}


def words(text: str) -> set[str]:
    return set(terms(text)) - {USER} or {normal(text)} - {USER, ""}


def same_value(one: str, other: str) -> bool:
    ours, theirs = words(one), words(other)
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours)


def names(subject: str, known: Sequence[Fact]) -> set[str]:
    """What a subject is called: once the only sister is Eva, either word means her."""
    subject = normal(subject).removeprefix(f"{USER}'s ")
    pairs = {
        (normal(fact.subject if fact.predicate == "name" else fact.predicate), normal(fact.object))
        for fact in known
        if (fact.subject == fact.author) != (fact.predicate == "name") and fact.predicate not in _GENERAL - {"name"}
    }
    mine = [pair for pair in pairs if subject in pair]
    unique = len(mine) == 1 and sum(role == mine[0][0] for role, _ in pairs) == 1
    return {subject, f"{USER}'s {subject}", *(mine[0] if unique else ())}


def replaced(claim: Claim, fact: Fact, known: Sequence[Fact], message: str) -> Fact | None:
    """The one of `known`, which are latest first, that `fact` takes the place of."""
    if Mood.ADDED in claim.moods:
        return None
    changed, called = Mood.CHANGED in claim.moods, names(fact.subject, known)
    # Two values in one breath are a list. A correction there names the value that it ends.
    others = [old for old in known if old.memory_id or old.source_text != fact.source_text]
    slot = [old for old in others if normal(old.subject) in called and normal(old.predicate) == fact.predicate]
    guessed = Mood.EARLIER in claim.moods and not claim.subject
    if FILINGS[claim.relation].single and fact.predicate == FILINGS[claim.relation].predicate:
        rivals = [old for old in slot if claim.relation != "born" or old.object.isdigit() == fact.object.isdigit()]
        if (rival := _only(rivals)) and (changed or not guessed):
            return rival
    elif not guessed and (rival := _only([old for old in others if _same_matter(claim, fact, old, called)])):
        return rival
    if not changed or fact.predicate in _KEPT_BESIDE or (FILINGS[claim.relation].single and not guessed):
        return None
    if fact.predicate in _VITAL - {"name"}:
        return _only(slot) if not guessed and _are_alike(slot[0].object if slot else "", fact.object) else None
    return _corrected(claim, fact, others, called, words(message[:_NEARBY]) | words(fact.source_text))


def _only(facts: Sequence[Fact]) -> Fact | None:
    firm = [fact for fact in facts if not fact.requires_confirmation] or facts
    return firm[0] if len(firm) == 1 else None


def _label(fact: Fact) -> set[str]:
    """The words that say what a fact is of, whether they were filed as its subject or as its predicate."""
    subject = set() if fact.subject in (fact.author, TEAM, UNNAMED) else words(fact.subject)
    return subject | (set() if fact.predicate in _GENERAL else words(fact.predicate))


def _same_matter(claim: Claim, fact: Fact, old: Fact, called: set[str]) -> bool:
    """Whether the label is so exact that a new value under it can only be a replacement."""
    sort = kind(fact.predicate, fact.object)
    if kind(old.predicate, old.object) != sort or (old.subject == old.author != fact.author):
        return False
    if old.predicate in _PERSONAL or (accumulates(fact.predicate) and fact.predicate not in _GENERAL):
        return False
    if not _label(fact) or not (
        _label(old) == _label(fact) or (normal(old.subject) in called and old.predicate == fact.predicate)
    ):
        return False
    if sort == "number" and _unit(old.object) != _unit(fact.object) and not claim.attribute:
        return False
    same = old.predicate == fact.predicate
    if claim.attribute:
        return same or sort != "words" or (claim.relation == "who" and old.predicate != "place")
    return bool(claim.subject) and same and claim.relation in OF_THINGS - {"x", "who"}


def _corrected(claim: Claim, fact: Fact, known: Sequence[Fact], called: set[str], around: set[str]) -> Fact | None:
    """The fact of the same sort of value that the sentence names best, or else the one that was just said."""
    sort, said = kind(fact.predicate, fact.object), words(fact.source_text)
    label = words(f"{claim.subject} {claim.attribute}")
    ranked = []
    for age, old in enumerate(known):
        if not _may_amend(claim, fact, old) or (claim.subject and _is_another_thing(claim, old, called)):
            continue
        named = len(_label(old) & said) + (bool(claim.subject) and normal(old.subject) in called)
        named += 2 * (_is_mentioned(old, around) and not same_value(old.object, fact.object))
        mentioned = len((label or said - words(fact.object) - _COMMON) & words(old.source_text))
        units, same = len(_unit(old.object) & _unit(fact.object)), normal(old.predicate) == fact.predicate
        if sort == "number" and _unit(old.object) and _unit(fact.object) and not (units or same):
            continue
        alike = sort == "words" and _are_alike(old.object, fact.object)
        alone = age < 3 and sum(each.predicate == old.predicate for each in known) == 1
        plain = same and (named or alone or claim.relation in OF_THINGS | {"name"})
        akin = label & (words(old.source_text) | _label(old)) and old.object.istitle() == fact.object.istitle()
        if sort == "words" and not (alike or named > 1 or plain or akin or not (old.memory_id or label)):
            continue
        near = not (claim.subject and _label(old)) or units or alike or _are_alike(claim.subject, old.source_text)
        if named or (mentioned and label) or (near and age < _LATEST and just_said(old, fact.stated_at)):
            ranked.append((2 * named + min(mentioned, 2) + 2 * units + same + alike + 1 / (1 + age), age))
    return known[max(ranked)[1]] if ranked else None


def _is_mentioned(old: Fact, said: set[str]) -> bool:
    """By its value, or by a part of it if that is a person's name."""
    is_person = old.predicate == "person" or (old.predicate not in _GENERAL and old.object.istitle())
    return not said.isdisjoint(words(old.object)) if is_person else words(old.object) <= said


def _may_amend(claim: Claim, fact: Fact, old: Fact) -> bool:
    if kind(old.predicate, old.object) != kind(fact.predicate, fact.object) or old.subject == old.author != fact.author:
        return False
    if not old.memory_id and claim.relation in OF_THINGS | {"name"} and not (claim.subject or claim.attribute):
        return True  # "I live in Porto. Sorry, I mean Braga."
    if _is_tie(old) and not words(old.predicate) <= words(fact.source_text):
        return False
    if old.predicate == "name":
        return old.subject != old.author and claim.relation in ("name", "who")
    return old.predicate not in _PERSONAL - _OPEN_TO_CHANGE - {fact.predicate, "age"}


def _is_another_thing(claim: Claim, old: Fact, called: set[str]) -> bool:
    """ "The staging database" is not "the analytics database", nor "the launch party" "the launch"."""
    ours, theirs = terms(claim.subject), terms(old.subject.removeprefix(f"{USER}'s "))
    if normal(old.subject) in called or not ours or not theirs or old.subject == old.author:
        return False
    if claim.attribute and words(claim.attribute) == set(theirs):
        return False
    if set(ours) <= words(old.predicate) | words(old.source_text) and not set(ours) & set(theirs):
        return False
    return not (same_value(claim.subject, old.subject) and ours[-1] == theirs[-1])


def _unit(value: str) -> set[str]:
    return {word for word in terms(value) if not word[0].isdigit()}


def _are_alike(one: str, other: str) -> bool:
    vectors = static().embed([one, other])
    return float((vectors[0] * vectors[1]).sum()) >= _ALIKE


def just_said(old: Fact, now: datetime | None) -> bool:
    then = old.restated_at or old.stated_at
    return then is None or now is None or utc(now) - then < _JUST_SAID


def ended(claim: Claim, fact: Fact, known: Sequence[Fact]) -> list[Fact]:
    """What no longer holds, given a claim that its value has ended or been called off."""
    called, own = names(fact.subject, known), fact.subject == fact.author
    found = [old for old in known if same_value(old.object, fact.object) and _can_end(old, fact.source_text)]
    exact = [old for old in found if normal(old.subject) in called and old.predicate == fact.predicate]
    # "I've stopped eating nuts" ends no allergy, and my leaving Acme does not end my sister's job there.
    loose = [
        old
        for old in found
        if (old.predicate not in _VITAL or old.type == "plan" or {old.predicate, fact.predicate} <= _WORK)
        and (normal(old.subject) in called or not old.subject == old.author != fact.author)
        and (old.predicate in ("avoids", "dislikes")) == (fact.predicate in ("avoids", "dislikes"))
        and (normal(old.subject) in called or old.predicate not in _PERSONAL - _OPEN_TO_CHANGE)
        and not (claim.subject and _is_another_thing(claim, old, called))
    ]
    found = exact or (loose if claim.relation == "gone" else loose[:1])
    if own and claim.relation in ("gone", "pet", "has", "plan", "project", "trip"):
        thing = names(fact.object, known)
        about = Claim(claim.relation, claim.value, subject=claim.value)
        found += [
            old
            for old in known
            if old not in found
            and old.subject != old.author
            and (
                normal(old.subject) in thing
                or (same_value(old.subject, fact.object) and not _is_another_thing(about, old, thing))
            )
        ]
    return found


def _can_end(old: Fact, sentence: str) -> bool:
    """A missed dose ends no medicine, and "Ana can't come" no marriage. These are too costly to leave to a guess."""
    if old.predicate in ("takes", "allergic to", "health"):
        return not sentence.isascii() or bool(_FOR_GOOD.search(sentence))
    return not _is_tie(old) or bool(_FOR_GOOD.search(sentence)) or old.predicate in sentence


def _is_tie(fact: Fact) -> bool:
    """Whether it names the speaker's wife, boss or the like."""
    is_theirs = fact.subject == fact.author and f"my {fact.predicate} " in fact.source_text.lower()
    return is_theirs and fact.object.istitle() and fact.predicate not in _PERSONAL


def succeeds(fact: Fact, old: Fact) -> bool:
    """Whether `fact` can be the new value, in a sentence that says that `old` has ended."""
    if fact.predicate == old.predicate:
        return True
    personal = {fact.predicate, old.predicate} & (_PERSONAL - _OPEN_TO_CHANGE)
    return not personal and kind(fact.predicate, fact.object) == kind(old.predicate, old.object)
