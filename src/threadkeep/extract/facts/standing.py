"""Whether the speaker puts a value forward as holding now, or only recalls, denies, pastes or muses on it."""

import re
from itertools import pairwise

from threadkeep.extract.facts.news import changes
from threadkeep.extract.facts.settings import Setting
from threadkeep.extract.facts.topics import DEFINITE
from threadkeep.extract.facts.values import WORDY
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import NOUNS, WORDS, head

_NO_DATE = re.compile(
    r"today|tonight|this year|yesterday|last |.* ago|\d{4}$|daily|weekly|every (?!\w+day|other)", re.IGNORECASE
)
_BOUND = re.compile(r"\b(?:until|till|before|than|over|above|below|under|past|exceed\w*|beyond) (?:the )?$")
_SETTLES = WORDS["arranges"] - {"tell"}
_RECALLED = {"remember", *(word for word, (_, form) in VERBS.items() if form == "ed")}
_ANCHORS = WORDS["event"] | WORDS["sum"] | WORDS["role"]
_OF_PEOPLE = WORDS["human verb"] | WORDS["shifts"] | {"be", "have", "leave", "get"}
_MOST_PHRASES = 3
_TASTES = ("dislikes", "avoids", "allergic to", "intolerant to", "likes")
_PLACES = _SETTLES | WORDS["performs"]
_PLANNED = WORDS["feature"] | WORDS["event"]


def is_asserted(at: Setting) -> bool:
    clause = at.clause
    if clause.bygone or at.after.startswith(" ago") or (at.spot.kind == "date" and _NO_DATE.match(at.spot.text)):
        return False
    if at.who in ("someone", "somebody") or (at.who == "it" and at.verb == "take" and "me" in at.lead):
        return False
    if at.link == "by" and at.unit in WORDS["span"]:
        return False
    if clause.tense == "past" and clause.verb in WORDS["state"] and not clause.passive:
        return False
    if (at.talk.aside and not _stands_out(at)) or _is_over(at) or _is_mused_on(at) or _is_no_value(at):
        return False
    denied = {"not", "never", "no"}.intersection(at.lead) and not _BOUND.search(at.before)
    if denied or (clause.negated and clause.subject == at.spot.text):  # Tastes are often put as a denial.
        return bool(at.field and at.field.predicate in _TASTES) and not (clause.changed and clause.negated)
    return True


def may_amend(at: Setting) -> bool:
    """Whether a value that is no fact by itself could still replace one."""
    talk = at.talk
    if at.unit in WORDS["span"] and re.match(r" (?:earlier|later|early|late|back|to)\b", at.after):
        return False  # "Two weeks earlier" says how far, not to what.
    if at.spot.kind in WORDY and "\n" in talk.message and not talk.changing:
        return False
    if at.spot.kind == "text" and not (talk.changing or at.clause.corrects):
        return False
    cued = talk.changing or at.clause.follows or not (at.spot.kind in WORDY or talk.aside)
    cued |= talk.pointed and bool(at.topic) and at.who.startswith(("the ", "our ", "my "))
    return talk.plain and (cued or not (at.before or talk.aside)) and not at.after.startswith("'s ")


def is_anchored(at: Setting) -> bool:
    """Whether anything ties the value to the speaker. A pasted list or a remark on the world has no such tie."""
    talk = at.talk
    if at.answers or at.who == "we":
        return True
    if not (talk.speaks or talk.changing) and "\n" in talk.message:
        return head(at.topic) in _ANCHORS and at.is_complement()
    if talk.speaks or head(at.topic) in _ANCHORS:
        return not _is_remark(at) or bool(at.field)
    if not (talk.pointed or talk.changing):
        return False
    return (_is_note(at) and not _is_remark(at)) or bool(at.field and at.holder and "person" in at.field.flags)


def _is_remark(at: Setting) -> bool:
    """Whether a name comes late in a clause about something else: "there are many birds in Yellowstone"."""
    if at.spot.kind != "name" or len(at.lead) <= 5 or at.is_complement() or at.who == f"the {at.topic}":
        return False
    if at.who == "i" and at.talk.curt and at.clause.tense != "past" and at.clause.verb not in WORDS["muses"]:
        return False
    placed = at.verb in _PLACES or at.travels or at.spot.text.lower() in WORDS["software"]
    return bool(at.topic) and head(at.topic) not in NOUNS and not (placed or at.talk.changing)


def _is_note(at: Setting) -> bool:
    """Whether a value is put as notes are: in few words, with a verb or beside the words for what it is."""
    spot, noun = at.spot, at.noun
    if len(at.found) > _MOST_PHRASES + bool(at.clause.verb) or (spot.kind in WORDY and at.link == "of"):
        return False
    if at.clause.verb or spot.kind not in WORDY:
        general = (
            at.clause.able and noun and noun.subject and noun.article not in DEFINITE
        )  # "Carbon can form four bonds."
        return not general and (bool(at.topic) or "%" not in spot.text)
    return not noun or at.is_hedged() or noun.article in DEFINITE or 0 < spot.start - noun.end <= len(" on the ")


def _is_changing(at: Setting) -> bool:
    """In a message that rambles, a change that one clause tells of says nothing of the next."""
    return at.talk.changing and (not at.talk.aside or at.clause.follows or not at.main or changes(at.text))


def _is_no_value(at: Setting) -> bool:
    """Whether it is the holder, as in "Bo is with Acme now", or describes: "the Uffizi in Florence", "very meta"."""
    spot, names = at.spot, [other for other in at.found if other.kind == "name" and other is not at.spot]
    if spot.kind == "text":
        return not WORDS["degree"].isdisjoint(at.lead[-1:]) or (at.who == "there" and not at.clause.hedged)
    holds = spot.subject and names and at.clause.verb in _OF_PEOPLE and (not at.topic or names[-1].link == "to")
    locates = at.link == "in" and any(name.end + len(" in ") == spot.start for name in names)
    return spot.kind == "name" and bool(holds or (locates and at.talk.asks))


def _is_over(at: Setting) -> bool:
    """Whether the value belongs to something that has happened. An arrangement still stands."""
    clause, talk = at.clause, at.talk
    verb, form = (at.verb, at.form) if at.verb else (clause.verb, clause.tense)
    stands = verb in _SETTLES or _is_changing(at)
    if at.link == "since" or (clause.negated and clause.tense == "past" and at.main):
        return True
    if talk.aside and not (talk.plain and stands):
        recalls = (word in ("i", "we") and following in _RECALLED for word, following in pairwise(at.lead))
        if any(recalls):
            return True
    if form not in ("past", "was", "perfect") and not (talk.aside and clause.tense == "past"):
        return False
    if at.spot.kind in ("date", "time") and at.link in ("on", "in", "at") and verb in WORDS["attends"]:
        return form == "past" or verb != "get"
    if form == "past" and at.link == "for" and at.unit in WORDS["span"] and verb not in _SETTLES:
        return True
    happened = form == "past" and at.spot.kind == "date" and at.link == "on"
    return (talk.aside or happened) and not stands


def _stands_out(at: Setting) -> bool:
    """Whether a value is put forward, in a message that names many things only in order to ask about them."""
    spot, changing = at.spot, _is_changing(at)
    if at.clause.unreal or (at.clause.hedged and at.who == "i" and spot.kind != "date"):
        return False
    if at.link == "for" and at.unit in WORDS["span"] and not at.travels:
        return False
    if (at.is_complement() and not at.follows) or at.verb in _SETTLES or (changing and changes(at.text)):
        return True
    if spot.kind in ("date", "time"):
        numbered = spot.kind == "date" and any(map(str.isdigit, spot.text))
        event = head(at.topic) in WORDS["event"] and not spot.text.startswith("this ")
        return numbered or event or (changing and spot.kind == "date") or at.verb == "see"
    if spot.kind == "money":
        return at.who == "we" or head(at.topic) in WORDS["sum"] or changing
    if spot.kind == "number":
        return at.is_headcount() or at.travels or changing or (at.verb == "have" and at.main)
    placed = at.link in ("at", "by", "called", "named") or at.verb == "stay" or (changing and at.main)
    performs = at.clause.subject == spot.text and at.verb in WORDS["performs"]
    return performs or (placed and at.who != "i") or (at.travels and at.who == "we" and at.link in ("to", "in"))


def _is_mused_on(at: Setting) -> bool:
    """Whether it is a shopping thought, such as "I might get a Dell", and names no plan or setting."""
    if at.who != "i" or not (at.clause.hedged or at.clause.unreal) or at.spot.kind not in (*WORDY, "number"):
        return False
    if at.talk.asks and not (at.clause.doubted or at.answers or at.talk.changing):
        return not at.travels or at.clause.unreal
    planned = at.travels or head(at.topic) in _PLANNED or at.field
    return not (planned or at.question or at.talk.changing or at.unit)
