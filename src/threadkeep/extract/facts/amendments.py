"""New values given without saying in full what they are values of."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts import mentions, things
from threadkeep.extract.facts.claim import IT, Claim
from threadkeep.extract.facts.grammar import Clause
from threadkeep.extract.facts.nouns import noun_phrase
from threadkeep.extract.facts.readers import READERS
from threadkeep.extract.facts.values import MONEY, NUMBER, kind_of, name
from threadkeep.extract.facts.words import WORDS

_OBJECT_TO = re.compile(
    r"((?:\S+ ){1,6}?)(?:(?:back|up|down|forward|out|over) )?((?:from .+? )?(?:to|until|for|at|in|on) .+)"
)
_MEANT = re.compile(r"(?:to (?:say|type|write) )?(?:that |it )?")
_SUPERSEDED = re.compile(r"\b(?:from|not|instead of|rather than) (?:on |at |in |the )?\S+(?: \d\w*)?")
_SUCCESSOR = re.compile(r"(?P<old>(?:\S+ ){1,4}?)(?:over )?(?:to|for|with|in|in favou?r of) (?=[A-Z])")
_LAST_NUMBER = re.compile(rf"(?:^|(?<=\bto )){NUMBER}(?=$| now| instead|,)")
_BEHIND = re.compile(r"today|yesterday|last |.* ago", re.IGNORECASE)
_EDITS = (WORDS["shifts"] | {"schedule", "book", "cap"}) - {"go", "come", "make"}
_ARRANGES = WORDS["shifts"] - {"go", "come", "make", "put", "set", "fall", "cut"} | {
    "extend",
    "approve",
    "settle",
    "agree",
}


def edit(clause: Clause) -> list[Claim] | None:
    """Someone changes a value: "they moved the review to Friday", "make that 40", "I meant June"."""
    if clause.passive or clause.negated or clause.unreal:
        return None
    meant = _MEANT.match(clause.rest)
    if meant and (clause.verb == "mean" or (clause.verb == "make" and clause.rest.startswith(("that ", "it ")))):
        return list(fragment(replace(clause, rest=clause.rest[meant.end() :], corrects=True)))
    if clause.verb not in _EDITS and not (clause.verb in ("hold", "have", "do") and "instead" in clause.rest):
        return None
    found = _OBJECT_TO.fullmatch(clause.rest)
    target = found[1].strip() if found else ""
    if not found or not (target in ("it", "that") or target.startswith(("the ", "my ", "our "))):
        return None
    noun = noun_phrase(target) if " " in target else None
    if " " in target and noun is None:
        return []
    rest = re.sub(r"^at |^(?=[io]n )", "to ", found[2])
    told = list(things.about(noun, replace(clause, verb="rename" if clause.verb == "rename" else "move", rest=rest)))
    for claim in told:
        claim.needs_known |= (
            not clause.subject and clause.tense == "present"
        )  # An order is no fact until it amends one.
    return told or None


def fragment(clause: Clause) -> Iterator[Claim]:
    """A piece with no verb: a bare new value, or a note such as "Deadline Friday"."""
    text = clause.rest
    yield from mentions.fragment(text)
    if not (clause.corrects or clause.changed or re.search(r", not |\binstead\b|^[Nn]ot .*, ", text)) or text.endswith(
        "?"
    ):
        return
    text = re.sub(r"^[Nn]ot [^,]+, ", "", text)
    values = things.readings(text)
    if (
        not values
        and (clause.corrects or not clause.changed)
        and (found := name(text) or READERS["code"](text))
        and re.fullmatch(r"(?:, not .*| instead.*)?", text[len(found) :])
    ):
        values = [("value", found)]
    if text.split(", not ")[0].count(" ") < 6:
        for predicate, value in values:
            when = value if kind_of(value) == "date" and DATE.search(f"on the {value}") else ""
            yield Claim(IT, predicate, value, tentative=clause.hedged, corrects=True, needs_known=True, when=when)


def stray_value(clause: Clause) -> Iterator[Claim]:
    """A value in a clause that no frame reads, but that marks a change: "let's do Friday instead"."""
    if not clause.verb or clause.negated or clause.unreal or clause.bygone or clause.rest.count(" ") > 10:
        return
    if clause.verb in WORDS["replaces"] and clause.tense != "present" and (successor := _successor(clause)):
        yield successor
        return
    plain = clause.corrects or "instead" in clause.rest or re.match(r"(?:it|that) (?:on |at )?\S+$", clause.rest)
    arranges = clause.verb in _ARRANGES or "approval" in clause.rest
    if not (arranges or (clause.tense != "past" and (plain or clause.changed or clause.rest.endswith(" now")))):
        return
    text = _SUPERSEDED.sub("", clause.rest)
    impersonal = clause.subject.lower() in ("we", "they", "it", "that") or (not clause.subject and clause.corrects)
    bare = arranges and re.match(r"(?:approval )?(?:to|for|until|on) ", re.sub(r"^(?:it|us|me) ", "", text))
    impersonal |= clause.rest.startswith(("us ", "me ")) or (clause.able and bool(bare))
    for predicate, pattern in (("date", DATE), ("time", TIME), ("amount", MONEY), ("amount", _LAST_NUMBER)):
        if (found := pattern.search(text)) and not _BEHIND.match(found[0]):
            claim = Claim(IT, predicate, found[0], tentative=clause.hedged, changes=True, needs_known=True)
            yield replace(
                claim, loose=not ((plain or bare) and impersonal), when=found[0] if predicate == "date" else ""
            )
            text = text.replace(found[0], "")


def _successor(clause: Clause) -> Claim | None:
    """The name that something has been changed to: "we rewrote the backend in Rust", "I left Acme for Initech"."""
    found = _SUCCESSOR.match(clause.rest)
    if not found and clause.verb == "rename":
        found = re.match(r"(?P<old>(?:[a-z]+ ){1,3})(?=[A-Z])", clause.rest)
    if not found or not (value := name(clause.rest[found.end() :])):
        return None
    old = found["old"].strip().removeprefix("off ").removeprefix("from ")
    predicate = {"rename": "name", "hand": "owner", "reassign": "owner", "rewrite": "built with"}.get(
        clause.verb, "value"
    )
    claim = Claim(IT, predicate, value, tentative=clause.hedged, changes=True, needs_known=True)
    if old == "it":
        return claim if predicate != "value" else None
    return replace(claim, loose=True, replaces=old)
