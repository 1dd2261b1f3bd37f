"""The reader of last resort, for short messages: any verb, and whatever noun phrase completes it.

It knows no values, so it goes by what a clause is about, and keeps the speaker's own verb as the predicate.
"""

import re
from dataclasses import replace

from threadkeep.extract.facts.claim import IS, PERSON, SELF, TEAM, THING, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.grammar import parse_openly
from threadkeep.extract.facts.markers import is_wanted
from threadkeep.extract.facts.mentions import relation
from threadkeep.extract.facts.nouns import Noun, noun_phrase
from threadkeep.extract.facts.talk import Talk
from threadkeep.extract.facts.values import complement, kind_of, name
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import RELATIONS, WORDS, head, participle, singular, third_person, tokens

_IDLE = WORDS["muses"] - {"learn", "try", "read"} | WORDS["idle verb"]
_PASSING = WORDS["passing"] | WORDS["body"]
_WEIGHED = WORDS["happens"] | {"be", "do", "have"}
FORM = re.compile(r"(?:me |us )?(?:all )?(?:my |our |your |the )?((?:[\w-]+ ){1,2}?)(?=(?:in|as|with|under) )")
_LIMIT = re.compile(
    r"(?:^| )(?=(?:before|after|until|past|under|over|within|at night|in the \w+ings?|on (?i:\w+days|weekends))\b)"
)
RECURS = r"(?: (?:before|after) (?:\d|noon)|\b(?i:\w+days|weekends|mornings|evenings|nights)\b)"
_TASTE = re.compile(r"like (?:my \w+ \w+|to \w+ (?:before|after)|[a-z]+ \w+s$)|want all .+ in ")
_AHEAD = re.compile(r"\b(?:(?:this|next|a|per) (?:year|summer|winter|spring|autumn)|by|some ?day|one day|eventually)\b")
# Hearsay, grumbles, guesses, and things that all the world knows by name.
_IN_PASSING = re.compile(r"\b(?:says|thinks|keeps \w+ing|always|could|wants to|great)\b|^The (?:\w+ of )?[A-Z][a-z]")
_UNDERTAKES = re.compile(
    r"""(?: (?: \b(?=\w+ing\ ) | (?:\w+ed|want)\ to\x20 | must\x20 )
            (?P<verb>\w+)\ (?:(?P<particle>on|up|in|out)\ )? (?=(?:an?|my|our|the)\ )
          | put\ in\ charge\ of\x20 | have\ (?:got\ )?(?=(?:an?|my|our)\ .*\ coming(?:\ up)?$) ) (?P<what>.+)""",
    re.VERBOSE,
)
_PHRASAL = ("carry out", "put in", "put on", "set up")
_STANDS_IN = re.compile(r"\bin (?:his|her) place")
_INTRODUCED = re.compile(r"(?:on )?(?:an?|my|our) ")


def of_clause(clause: Clause, talk: Talk) -> Claim | None:
    """The statement that a clause makes. What it introduces is what "it" means next."""
    if clause.text.endswith("?") or clause.bygone or not (clause := _reread(clause)).verb:
        return None
    if clause.needed and not clause.subject and clause.verbs.lower().startswith(("needs", "has", "must be")):
        clause = replace(clause, subject="it")
    own = clause.subject.lower() in ("i", "we", "")
    claim = (
        _change(clause, talk)
        or _mooted(clause)
        or _undertaking(clause)
        or (_of_speaker if own else _of_thing)(clause, talk)
    )
    if own and _INTRODUCED.match(clause.rest):
        talk.thing = complement(clause.rest)[1]
    elif (noun := not own and noun_phrase(clause.subject)) and noun.head not in WORDS["job"]:
        talk.thing = noun.noun
    if not (claim and claim.value):
        return None
    changes = claim.changes or clause.changed or clause.corrects or clause.rest.endswith((" now", " instead"))
    return replace(claim, fallback=True, changes=changes, many=claim.many and (own or not changes))


def _reread(clause: Clause) -> Clause:
    """The clause with a verb that no list has, and "my aim is to swim" as "I aim to swim"."""
    if clause.text.lower().startswith(("the ", "my ", "our ")) and (other := parse_openly(clause.text)):
        other.hedged |= clause.doubted
        clause = replace(other, text=clause.text, changed=clause.changed, corrects=clause.corrects)
    subject = re.sub(r" (?:this|for|next) .*", "", clause.subject)
    verb = {"goal": "aim", "aim": "aim", "target": "aim", "preference": "prefer"}.get(head(subject))
    if verb and clause.verb == "be" and clause.tense == "present" and clause.rest.startswith(("to ", "for ")):
        return replace(clause, subject="we" if clause.subject[0] in "Oo" else "I", verb=verb)
    return clause


def _change(clause: Clause, talk: Talk) -> Claim | None:
    """A successor, a new name or a new measure: "renaming it Egret", "cut the lessons to 45 minutes"."""
    gone = name(clause.rest) if clause.verb == "replace" else talk.thing if _STANDS_IN.search(clause.rest) else ""
    if gone.istitle() and not clause.negated:
        return Claim(gone, "is replaced by", name(clause.subject), tentative=clause.hedged)
    found = re.match(r"(?:it|(?:the|my|our) ([a-z -]+?)) (?:(to|as) |(?=[A-Z]))(.+)", clause.rest)
    order = not (clause.subject or clause.progressive) and (clause.tense != "past" or clause.verb in ("set", "put"))
    if not found or order or clause.negated or clause.unreal:
        return None
    value = complement(found[3])[1]
    if clause.verb == "rename" or (clause.verb in ("call", "name") and not found[2]):
        return Claim(found[1] or talk.thing or THING, "name", value, tentative=clause.hedged, changes=True)
    kind = "length" if kind_of(value) == "number" and head(value) in WORDS["span"] else kind_of(value)
    moved = clause.tense == "past" and clause.verb in WORDS["shifts"] and found[1] and kind not in ("name", "text")
    return Claim(found[1], "amount" if kind in ("money", "number") else kind, value, changes=True) if moved else None


def _undertaking(clause: Clause) -> Claim | None:
    """What the speaker is making or arranging, which is what "it" will mean."""
    found = _UNDERTAKES.search(clause.text) if clause.subject.lower() in ("i", "we", "") else None
    if (
        not found
        or (clause.hedged and not is_wanted(clause))
        or clause.negated
        or clause.unreal
        or clause.tense == "past"
    ):
        return None
    verb = VERBS.get(found["verb"] or "", ("",))[0]
    creates = verb in WORDS["creates"] or f"{verb} {found['particle']}" in _PHRASAL
    value = complement(found["what"])[1] if creates or not found["verb"] else ""
    value = re.sub(r" (?:set|coming|\w+ed)$", "", value)
    return Claim(TEAM if clause.subject.lower() == "we" else SELF, "works on", value, many=True) if value else None


def _mooted(clause: Clause) -> Claim | None:
    """ "There may be a raffle", "a raffle is an option"."""
    if clause.subject.lower() == "there":
        idea = clause.rest if clause.verbs.endswith(" be") and clause.hedged and _INTRODUCED.match(clause.rest) else ""
    else:
        mooted = not WORDS["mooted"].isdisjoint(tokens(f"{clause.verbs} {clause.rest}")[:4]) and not clause.negated
        idea = clause.subject.partition(" ")[2] if mooted and clause.subject.lower().startswith(("a ", "an ")) else ""
    value = complement(idea)[1]
    return Claim(THING, "might have", value, "plan", many=True, tentative=True) if value else None


def _of_speaker(clause: Clause, talk: Talk) -> Claim | None:
    who, verb, rest = TEAM if clause.subject.lower() == "we" else SELF, clause.verb, clause.rest
    if clause.tense == "past" or clause.passive:
        return None
    if clause.negated:
        passing = verb in _IDLE or re.match(r"the |my |it\b|th[ai]", rest)
        lasting = not passing and (clause.able or re.search(RECURS, rest))
        return _doing(who, f"cannot {verb}", rest, "constraint") if lasting else None
    if verb == "prefer" or (verb in ("like", "want") and _TASTE.match(f"{verb} {rest}")):
        return (
            None
            if clause.hedged or " to be " in f" {rest}"
            else _preference(re.sub(r"^it (?:when|if) you ", "to ", rest))
        )
    aims = verb in ("aim", "want", "hope", "try", "learn") and rest.startswith("to ")
    if aims and verb != "learn":
        _, verb, rest = f"{rest} ".split(" ", 2)
    if (verb in _IDLE and verb != "want") or rest.startswith("as well") or " a go " in f"{rest} ":
        return None
    if verb == "learn" and (aims or clause.progressive or is_wanted(clause)):
        return Claim(who, "learning", complement(rest)[1], "goal", many=True)
    if aims or re.search(r"\b(?:want|hope|hoping) to ", clause.text):
        return _doing(who, f"aims to {verb}", rest, "goal") if clause.verb == "aim" or _AHEAD.search(rest) else None
    return _plan(who, clause, talk)


def _plan(who: str, clause: Clause, talk: Talk) -> Claim | None:
    """What may be done. "I think I'll try the stew" only takes up a suggestion, and "I may have misread" is past."""
    if not (clause.hedged or clause.progressive) or " could be " in clause.text:
        return None
    said, (link, value) = set(tokens(clause.text.replace(" May", ""))), complement(clause.rest)
    ponders = clause.progressive and clause.verb in ("consider", "think") and " or " not in clause.rest
    if said & {"might", "may"} or (
        "could" in said
        and (clause.doubted or (clause.text.lower().startswith(("we ", "could ")) and "use" not in said))
    ):
        ahead = not (clause.verb in ("have", "be") and value.endswith(("ed", "ead")))
    else:
        idly = who == SELF and ("think " in talk.sentence or (talk.asks and said & {"thinking", "considering"}))
        ahead = not idly and (ponders or (clause.hedged and clause.tense == "future" and not is_wanted(clause)))
    plan = "is considering" if clause.verb.endswith("ing") and clause.verb not in VERBS else "plans to"
    plan = "is considering" if ponders else f"{plan} {clause.verb} {link}".strip()
    return Claim(who, plan, value, "plan", many=True, tentative=True) if ahead else None


def _preference(rest: str) -> Claim | None:
    if action := re.match(r"(to|not to|not) (\w+)\b ?(.*)|(\w+ing) ((?:in|at|on|by|from) .+)", rest):
        verb = action[4] or f"{'not to' if action[1] != 'to' else 'to'} {action[2]}"
        return _doing(SELF, f"prefers {verb}", action[5] or action[3], "preference")
    if form := FORM.match(rest) or re.match(r"my (\w+ )(?=[a-z]+$)", rest):
        link, value = complement(rest[form.end() :])
        return Claim(SELF, f"prefers {form[1]}{link}".strip(), value, "preference")
    return Claim(SELF, "prefers", complement(rest)[1], "preference", many=True)


def _doing(who: str, predicate: str, rest: str, kind: str) -> Claim:
    """Where an action has a limit, the limit is the value: "cannot do calls: before 10"."""
    limit = _LIMIT.search(rest)
    if limit and rest.count(" ", 0, limit.start()) < 3:
        link, value = complement(rest[limit.end() :], measured=True)
        return Claim(who, f"{predicate} {rest[: limit.start()]}".strip(), value and f"{link} {value}", kind)
    link, value = complement(rest)
    return Claim(who, f"{predicate} {link}".strip(), value, kind, many=True)


def _of_thing(clause: Clause, talk: Talk) -> Claim | None:
    noun, (link, value) = noun_phrase(clause.subject), complement(clause.rest)
    subject, kind = _subject(clause, noun, talk), kind_of(value)
    pet = subject.startswith((PERSON, SELF)) or (clause.subject.istitle() and " " not in clause.subject and noun)
    if pet and clause.verb == "be" and clause.rest.startswith(("a ", "an ")) and _holds(clause, link):
        return Claim(subject or clause.subject, "breed", value, tentative=clause.hedged)
    if not (subject and _holds(clause, link)) or VERBS.get(value, ("", ""))[1] == "ed":
        return None
    own = clause.needed or bool(noun and noun.article != "the")
    weighed = clause.verb in _WEIGHED and not (own or " " in subject or " only " in clause.text)
    if kind in ("number", "time") and (weighed or subject == THING):
        return None  # The model of typed values has had its say.
    names = kind == "text" and not value.endswith(("ed", "ing")) and (own or (noun and clause.tense == "future"))
    if clause.verb == "be" and not (link or names or kind == "number"):
        return None  # Most such clauses only pass judgement.
    predicate = f"{_verb_as_said(clause)} {link}".strip()
    return Claim(
        subject,
        IS if predicate == "is" else predicate,
        value,
        "constraint" if predicate.startswith(("must", "should", "cannot")) else "fact",
        many=not (link or clause.verb == "be" or kind == "number"),
        mine=bool(noun and noun.article == "my") and SELF not in subject,
        tentative=clause.hedged and not is_wanted(clause),
    )


def _subject(clause: Clause, noun: Noun | None, talk: Talk) -> str:
    """A definite thing or person of the speaker's. Far into a sentence, "the" mostly points back at part of it."""
    if (pronoun := clause.subject.lower()) in ("it", "he", "she"):
        return talk.thing or talk.asked_about or THING if pronoun == "it" else PERSON
    if not noun or noun.article not in ("the", "my", "our") or noun.head in _PASSING:
        return ""
    if noun.article == "the" and (clause.subject not in clause.text or talk.sentence.find(clause.subject) > 40):
        return ""
    if noun.head in RELATIONS and noun.article != "the" and not noun.owner:
        return f"{SELF}'s {relation(noun.noun)}"
    return clause.subject.partition(" ")[2].removeprefix("new ")


def _holds(clause: Clause, link: str) -> bool:
    """Whether the clause says how a thing is or will be, and not what happened to it or how it strikes one."""
    return not (
        {clause.verb, singular(clause.verb)} & _IDLE
        or clause.unreal
        or clause.tense in ("past", "perfect")
        or (clause.negated and not clause.able)
        or (clause.progressive and clause.verb != "study")
        or (clause.passive and not link)
        or (clause.tense == "future" and clause.subject not in clause.text)
        or (clause.verb == "be" and (link in ("to", "out of") or (clause.doubted and "might" not in clause.text)))
        or _IN_PASSING.search(clause.text)
    )


def _verb_as_said(clause: Clause) -> str:
    verb = f"be {participle(clause.verb)}" if clause.passive else clause.verb
    if clause.negated or clause.needed:
        return f"{'cannot' if clause.negated else 'must'} {verb}"
    if clause.tense == "future" or clause.hedged:
        return f"{'should' if is_wanted(clause) else 'will'} {verb}"
    if clause.passive or verb in ("be", "have"):
        return "has" if verb == "have" else f"is{verb[2:]}"
    return third_person(verb) if verb in VERBS and f" {verb} " not in clause.text else verb
