"""Split a sentence into clauses, and work out which of them the speaker stands behind, and how firmly."""

import re
from dataclasses import replace

from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.grammar import parse
from threadkeep.extract.facts.markers import doubts, without_openers
from threadkeep.extract.facts.news import changes
from threadkeep.extract.facts.words import LABELS, WORDS, head, singular, tokens

# Every branch opens with a literal character, which lets the search skip all the others.
_BOUNDARY = re.compile(
    r"""( ,[ ](?:(?:and|but|so|or|who|even[ ](?:if|though|when))[ ])?
        | ;[ ] | :[ ] | —(?!\d) | –(?!\d) | \) | \.\.+ | …
        | [ ] (?: --?[ ] | \(
                | (?: and(?![ ](?:Sons?|Daughters|Co|Partners|Company)\b)
                    | but | because | (?:al)?though | (?<!\ba[ ])while | whereas | which | who
                    | so(?![ ]far|[ ]much) ) [ ]
                | (?: since | as | where | when | now[ ]that | given(?:[ ]that)? | cause | cos | if | unless | until
                    | once | before | after | considering ) [ ] (?= (?: I | i | we | my | our | she | he | it ) [ ] ) )
        )""",
    re.VERBOSE,
)
_BYGONE = re.compile(r"(?:back|before|as a (?:kid|child)|(?:\w+ )?years ago|growing up)\b", re.IGNORECASE)
_NAME_AT_END = re.compile(r"(?:\b[A-Z]\w+ )?\b[A-Z]\w+$")
_CONDITION = re.compile(
    r"(?:if|unless|assuming|provided|supposing|in case|whether|once|when|whenever|wish|i wish)\b", re.I
)
_RUMOUR = re.compile(
    r"(?:on|in|from) (?:an?|the) \w+ that |(?:somewhere|online) |an? (?:\w+ )?(?:article|advert|ad|post)\b"
)
_REPORTS = frozenset(
    {"say", "tell", "claim", "think", "insist", "joke", "believe", "reckon", "ask", "assume", "inform"}
)
_ADVISERS = WORDS["role"] | WORDS["institution"]


def clauses(sentence: str) -> list[Clause]:
    """The asserted clauses of a sentence, in order. A piece with no verb is kept as a clause with only a `rest`."""
    parts = _BOUNDARY.split(sentence.replace("asked if we could ", "asked to "))
    found: list[Clause] = []
    marks: set[str] = set()
    hearsay = False
    for index in range(0, len(parts), 2):
        joint = parts[index - 1] if index else ""
        doubting = "hedges" in marks  # The "if" of "I am not sure if" is no condition.
        piece, adjunct = without_openers(parts[index].strip(), marks)
        if _CONDITION.match(piece) or _CONDITION.match(joint.strip()):
            if joint.strip(", ") in ("so", "but", "and") or not (
                doubting or _survives_condition(found, f"{joint.strip()} {piece}")
            ):
                break
        elif joint == ": " and found and _is_label(found[-1]):
            found[-1] = replace(
                found[-1],
                subject=found[-1].rest,
                verb="be",
                verbs="is",
                rest=piece,
                text=f"{found[-1].rest} is {piece}",
            )
        elif piece and (not hearsay or joint.strip(", ") in ("so", "but")):
            hearsay = not _add(found, piece, joint, adjunct, marks)
    if "corrects" in marks and len(found) == 1:  # "Fifteen, sorry."
        found[0].corrects = True
    if sentence.endswith("?"):  # Only what comes before the question proper is asserted.
        found = [clause for clause in found if clause.verb and not _asks(clause)]
    if found and doubts(sentence):
        for clause in found:
            clause.hedged = clause.doubted = True
    return found


def _survives_condition(found: list[Clause], condition: str) -> bool:
    """Apply a condition to the clause before it. One that comes first governs the whole sentence."""
    lower = condition.lower().lstrip(", ")
    if re.match(r"(?:in case|if) (?:it|that) (?:matters|helps)|in case|if you (?:must|need|were|are)", lower):
        return True
    if found and lower.startswith("when "):
        found[-1].bygone |= bool(re.match(r"when \w+ (?:was|were)\b", lower))
    elif found and found[-1].tense != "past":
        found[-1].hedged = found[-1].doubted = True
    return bool(found)


def _add(found: list[Clause], piece: str, joint: str, adjunct: str, marks: set[str]) -> bool:
    """Add a piece as a clause or as the tail of the last one. False if it starts hearsay."""
    last = found[-1] if found else None
    if piece.startswith("which "):
        piece = re.sub(r"^which (?=\w+ )(?!I |we )", "it ", piece).removeprefix("which ")
    clause = parse(piece, last if last and last.verb else None)
    if clause and clause.verb in ("hear", "read", "see") and clause.tense == "past" and _RUMOUR.match(clause.rest):
        return False
    if clause and clause.verb in _REPORTS and clause.subject.lower() not in ("i", "we", ""):
        reported = re.sub(r"^(?:me |us )?(?:that )?", "", clause.rest)
        # News of a change is worth having, and so is the word of someone whose business it is.
        advises = _advises(head(clause.subject))
        if (
            clause.verb in ("say", "tell", "inform", "reckon")
            and reported
            and (advises or changes(piece) or "changed" in marks or reported == "yes")
        ):
            return _add(
                found, reported if reported != "yes" else f"{clause.subject} is confirmed", joint, adjunct, marks
            )
        asked = re.sub("^to ", "", reported)
        return clause.verb == "ask" and changes(asked) and _add(found, f"we will {asked}", joint, adjunct, marks)
    if clause is None and last and _continues(last, piece, joint, marks):
        last.rest += joint + piece
        last.tails.append(Clause(rest=piece, text=piece, hedged="hedges" in marks))
        return True
    clause = clause or Clause(rest=piece)
    clause.text = f"{adjunct} {piece}".strip()
    if last and clause.verb:
        _find_subject(clause, found, joint)
    if adjunct.lower().startswith(("last", "every", "on ", "yesterday")):
        clause.rest += f" {adjunct}"
    if clause.tense == "past" and _BYGONE.match(adjunct or (last.rest if last and not last.verb else "")):
        clause.bygone = True
    if piece.lower().startswith("that should be "):
        clause.hedged, clause.corrects = False, True
    clause.follows = joint.endswith("so ")
    clause.doubted = "hedges" in marks
    clause.hedged |= clause.doubted
    clause.corrects |= "corrects" in marks
    clause.changed |= "changed" in marks or bool(last and last.negated and last.changed)
    marks -= {"hedges", "changed"} if clause.verb else {"changed"}
    found.append(clause)
    return True


def _advises(who: str) -> bool:
    return who in _ADVISERS or who.endswith("ist")


def _continues(last: Clause, piece: str, joint: str, marks: set[str]) -> bool:
    """Whether a piece with no verb belongs to the one before, as the rest of a list or of "not this, that" does."""
    if joint.endswith("so "):
        return False
    if last.verb:
        return last.corrects or "corrects" not in marks
    return piece[:4].lower() == "not "


def _find_subject(clause: Clause, found: list[Clause], joint: str) -> None:
    """Complete a subject that lies in an earlier piece."""
    last = found[-1]
    if joint.endswith("who "):
        named = _NAME_AT_END.search(last.rest) or re.search(r"\b[Mm]y \w+$", last.rest)
        clause.subject = named[0] if named else "you"
    elif last.verb:
        return
    elif joint == " and " and clause.subject.lower() == "i":
        clause.subject = "we"
    elif not clause.subject and len(found) > 1 and found[-2].rest.lower().startswith(("my ", "our ")):
        clause.subject = found[-2].rest  # "Our dog, a beagle, is five."
    elif not clause.subject and not clause.progressive:
        clause.unreal |= last.rest.count(" ") > 5 or not last.rest[:1].isupper()


def _is_label(clause: Clause) -> bool:
    """Whether a piece before a colon names what follows it, as in "Deadline: Friday"."""
    return not clause.verb and clause.rest.count(" ") < 6 and not LABELS.isdisjoint(map(singular, tokens(clause.rest)))


def _asks(clause: Clause) -> bool:
    """Whether the question mark belongs to this clause, and not to a question tacked on after it."""
    return clause.rest.endswith("?") and not re.search(
        r"[,;:—–-] ?(?!right|no\b|yes|correct|or\b)\w[^,]* ", clause.rest
    )
