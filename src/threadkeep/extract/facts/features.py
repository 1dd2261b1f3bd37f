"""What the linear models are told about a value in its setting."""

import re

from threadkeep.extract.facts.claim import IS, SELF, THING, Claim
from threadkeep.extract.facts.news import changes
from threadkeep.extract.facts.settings import PRONOUNS, Setting
from threadkeep.extract.facts.spelling import is_rare
from threadkeep.extract.facts.talk import FIRST_PERSON
from threadkeep.extract.facts.topics import DEFINITE, occasion_of
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import LISTED, STOP, WORDS, class_of, head, tokens

_PLAIN_PREDICATES = ("date", "time", "amount", IS, "place", "owner", "name", "destination", "length", "chose")
_VERB_CLASSES = ("muses", "arranges", "replaces", "shifts", "performs", "happens", "amends", "idle verb")
_KINDS_OF_NOUN = ("event", "sum", "role", "kin", "feature", "setting", "thing", "attribute", "job", "span")
_NOUN_CLASSES = (*_KINDS_OF_NOUN, "possession", "passing", "body", "colour")
_ADJECTIVAL = ("y", "ed", "ive", "ous", "ful", "ble", "ish", "al", "less", "ic", "nt")
_CHOOSES = re.compile(
    r"""\b(?: (?:go|going|went|gone|stick|sticking)\ (?:with|for) | will\ (?:do|use) | must\ (?:be|have) | are\ doing
            | (?:opt\w*|decided)\ for | chose | chosen | picked | (?:settled?|decided|agreed|landed)\ on
            | leaning(?:\ more)?\ to(?:wards?)? | (?:switch|chang|swap|replac)\w*\ .*(?:to|for|with)
            | make\ (?:it|that) | meant | I\ mean | it\ is\ actually )\ (?:actually\ )?(?:(?:the|an?)\ )?$""",
    re.VERBOSE | re.IGNORECASE,
)
_NEAR = 50  # Characters.
_PREFERRED = re.compile(r" (?:instead\b|rather than |it is$|after all$)")
_PASSING = WORDS["passing"] | WORDS["body"]
_INDEFINITE = WORDS["indefinite"] | {"someone", "somebody", "people"}
_FUNCTION_WORDS = PRONOUNS | WORDS["determiner"]


def is_chosen(at: Setting) -> bool:
    """Whether the wording picks the value from among others: "we'll go with oak", "oak it is"."""
    return bool(_CHOOSES.search(at.before, max(0, at.spot.start - _NEAR)) or _PREFERRED.match(at.after))


def cues(at: Setting) -> tuple[str, ...]:
    """The features that also bear on whether the value amends another."""
    clause = at.clause
    order = clause.verb and not at.who and at.form == "base"
    return (
        f"verb={class_of(at.verb, _VERB_CLASSES) or ('be' if at.verb in ('be', 'was') else bool(at.verb))}",
        f"form={'order' if order else at.form}",
        _position(at),
        f"verbless={not (clause.verb and at.main)}",
        f"closes={not at.after}",
        f"itself changes={clause.changed or clause.corrects or changes(at.text)}",
        f"follows on={clause.follows}",
        f"chosen={is_chosen(at)}",
    )


def features(at: Setting, claim: Claim) -> list[str]:
    """What the model of facts weighs: each feature alone, and again with the kind of value."""
    clause, talk, words = at.clause, at.talk, tokens(at.text)
    first = at.who.partition(" ")[0]
    who = first if first in _FUNCTION_WORDS else "name" if clause.subject.istitle() else bool(first)
    following = tokens(at.after)[:1]
    named = claim.predicate if claim.predicate in _PLAIN_PREDICATES else claim.predicate.startswith("number")
    rare = at.spot.kind == "text" and is_rare(head(at.spot.text))
    definite = at.noun and at.noun.article in DEFINITE
    general = [
        "bias",
        *cues(at),
        f"seeks={talk.aside}",
        f"message={min(len(talk.message) // 80, 4)}",
        f"sentence={min(talk.sentence.count(' ') // 6, 5)}",
        f"speaks={talk.speaks}",
        f"plain={talk.plain}",
        f"who={who}",
        f"who={who} {at.form} {clause.tense}",
        f"named={named} {claim.vague}",
        f"tense={clause.tense} {clause.progressive}",
        f"topic={class_of(head(at.topic), _NOUN_CLASSES) or bool(at.topic)}",
        f"topic is={at.noun and (definite, at.noun.link if at.noun.link in ('', 'for') else 'other')}",
        f"clause={class_of(clause.verb, _VERB_CLASSES) or clause.verb == 'be'}",
        f"shape={_shape(at)}",
        f"article={at.spot.article}",
        f"layout={_position(at) if not at.link else 'linked'} {definite} {clause.tense == 'past'} {talk.speaks}",
        f"words={min(len(words) // 4, 4)}",
        f"next={following[0] if following and following[0] in STOP else bool(following)}",
        f"field at={_position(at) if at.field else None}",
        f"field={at.field and (at.field.takes(at.spot.text), at.holder == SELF)}",
        f"speaker={at.holder == SELF} {clause.tense} {clause.progressive} {rare}",
        *(f"first={word}" for word in sorted(FIRST_PERSON.intersection(words))),
    ]
    flags = {
        "muses": not WORDS["muses"].isdisjoint(VERBS[word][0] for word in at.lead if word in VERBS),
        "has was": "was" in at.lead or "were" in at.lead,
        "answers": at.question,
        "indefinite subject": first in _INDEFINITE,
        "passing topic": head(at.topic) in _PASSING,
        "quantities": sum(spot.kind == at.spot.kind for spot in at.found) > 1,
        "has field": at.field,
        "predicative": clause.verb in ("be", "make", "get", "feel")
        and not (at.link or at.spot.article or at.spot.subject),
        "adjectival": at.spot.text.endswith(_ADJECTIVAL),
        "has aspect": at.aspect,
        "hedged": clause.hedged,
        "unreal": clause.unreal,
        "habit": clause.habit or not WORDS["habitual"].isdisjoint(words),
        "changing": talk.changing,
        "about it": claim.subject == THING,
        "carried": talk.topic,
        "occasion": occasion_of(at.before),
        "travels": at.travels,
        "follows": at.follows,
        "headcount": at.is_headcount(),
        "bounded": WORDS["bounds"].intersection(words),
        "judges": WORDS["judgement"].intersection(words),
        "fleeting": WORDS["fleeting"].intersection(tokens(talk.sentence)),
        "addresses": "you" in words or "your" in words,
    }
    general += (name for name, holds in flags.items() if holds)
    return [
        *general,
        *(f"{at.spot.kind} {feature}" for feature in general),
        f"lemma={at.verb or clause.verb}",
        f"head={head(at.topic)}",
    ]


def _position(at: Setting) -> str:
    return "opens" if not at.before else "complement" if at.is_complement() else f"link={at.link}"


def _shape(at: Setting) -> str:
    text = at.spot.text
    if at.spot.kind == "text":
        last = head(text)
        return class_of(last, _NOUN_CLASSES) or ("listed" if last in LISTED else f"{is_rare(last)} {' ' in text}")
    if at.spot.kind == "name":
        listed = class_of(text.lower().partition(" ")[0], ("software", "given name", "nationality"))
        return listed or ("acronym" if text.isupper() else f"{min(text.count(' '), 2)}")
    if at.spot.kind == "date":
        numbered = any(map(str.isdigit, text))
        return "numbered" if numbered else "loose" if " " in text else "day" if "day" in text else "month"
    return class_of(at.unit, ("span",)) or ("unit" if at.unit else "whole" if text.isdigit() else "other")
