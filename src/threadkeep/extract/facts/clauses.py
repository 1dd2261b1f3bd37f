"""Split a sentence into clauses, and work out which of them the speaker stands behind, and how firmly."""

import re
from dataclasses import replace

from threadkeep.extract.facts.grammar import Clause, parse
from threadkeep.extract.facts.words import LABELS, head

_BOUNDARY = re.compile(
    r"""( ,\ (?:and\ |but\ |so\ |or\ )? | ;\ | :\ | \ ?[—–]\ ?(?!\d) | \ --?\ | \ \( | \)\ ? | \.{2,}\ ? | …\ ?
        | \ (?: and | but | because | although | though | while | whereas | which | considering | so(?!\ far|\ much) )\
        | \ (?: since | as | where | when | now\ that | given\ that | given | cause | cos | if | unless | until | once | before | after )
          \ (?= (?: I | i | we | my | our | she | he | it )\  )
        )""".replace("\\\n", "\\ \n"),
    re.VERBOSE,
)
_CORRECTS = r"""actually | sorry | oops | whoops | wait | no | nope | correction | my\ (?:bad|mistake) | typo | hang\ on
    | (?:scratch|scrap|strike|forget|ignore)\ that | never\ ?mind | change\ of\ plans? | on\ second\ thoughts? | or\ rather
    | i\ (?:misspoke|was\ wrong|got\ (?:that|it)\ wrong|made\ a\ mistake|lied) | that\ (?:is|was)\ (?:wrong|not\ right)
    | (?:small|quick|slight|one)\ (?:correction|change) | update | edit | turns\ out | it\ turns\ out | in\ fact"""
_HEDGES = r"""maybe | perhaps | probably | possibly | hopefully | apparently | tentatively | supposedly | ideally
    | (?:i|we)\ (?:think|guess|believe|suspect|reckon|hope|assume|expect|heard) | (?:it\ )?(?:looks|seems|sounds)\ like
    | i\ am\ (?:pretty|fairly|almost|not)\ (?:\S+\ )?(?:sure|certain)(?:\ if|\ whether|\ yet)? | not\ sure(?:\ yet)?
    | there\ is\ (?:a\ (?:\w+\ )?(?:chance|possibility)|talk) | chances\ are | rumou?r\ has\ it | i\ am\ thinking(?!\ of|\ about)"""
_IDLE = r"""oh | ah | um+ | uh+ | hm+ | well | so | and | but | also | plus | then | ok(?:ay)? | yes | yeah | yep | hi(?:\ there)? | hey | hello
    | anyway | btw | fyi | by\ the\ way | heads[\ -]up | honestly | basically | personally | frankly | luckily | sadly | ugh
    | unfortunately | (?:just\ )?so\ you\ know | by\ (?:trade|profession|training) | for\ (?:the\ record|context|reference|future\ reference|a\ living|work|now)
    | (?:please\ )?(?:remember|note|keep\ in\ mind|bear\ in\ mind|do\ not\ forget) | (?:big|good|bad)\ news | guess\ what
    | i\ (?:should|forgot\ to|want(?:ed)?\ to)\ (?:mention|say|add|tell\ you|let\ you\ know) | you\ should\ know | p\.?s\.?
    | (?:i|we)\ (?:just\ )?(?:realized|realised|found\ out|learned|confirmed|remembered) | since | because | as(?=\ (?:i|we|my)\b)
    | considering | given | although | though | however | currently | finally | recently | lately | officially | please"""
_CHANGED = r"now(?:adays)? | these\ days | from\ now\ on | going\ forward | as\ of\ \w+(?:\ (?:week|month))? | instead"
_ADJUNCT = r"""today | yesterday | (?:last|this)\ \w+ | every\ \w+ | on\ \w+days | most\ \w+s | so\ far | at\ (?:work|home|the\ moment)
    | (?:after|before|in|at|for|on|with|since|despite)\ (?:\S+\ ){1,6}?(?=(?:i|we)\ )"""
_OPENER = re.compile(
    rf"""(?: (?P<corrects> {_CORRECTS} ) | (?P<hedges> {_HEDGES} ) | (?P<changed> {_CHANGED} ) | {_IDLE}
           | (?P<adjunct> (?:{_ADJUNCT}) (?=\ ?(?:i|we|my|our)\ ) )
         ) (?: \ that(?!\ is) )? (?: $ | [\ !.]+ | (?<=\ ) )""",
    re.VERBOSE | re.IGNORECASE,
)
_DOUBT = re.compile(
    r"""\b(?: not\ (?:yet\ )?(?:been\ )?(?:100%\ )?(?:sure|certain|confirmed|final\w*|decided|definite|settled|official|set\ in\ stone)
                (?!\ (?:if|wh\w+|how|about|of)\b)
            | nothing\ (?:is\ )?(?:\w+\ )?(?:confirmed|final|decided|booked|signed|definite|certain|set) | quote\ me | tb[cd]
            | up\ in\ the\ air | to\ be\ confirmed | unconfirmed | (?:could|might|may)\ (?:be\ wrong|change) | we\ will\ see
            | fingers\ crossed | (?:need|have)\ to\ (?:double-)?(?:check|confirm) | still\ deciding | undecided | pending
            | (?:i\ think|i\ guess|i\ believe|maybe|probably|perhaps|possibly|hopefully)$ )\b""",
    re.VERBOSE,
)
_DOUBT_WORDS = frozenset(
    """not nothing quote tbc tbd air confirmed unconfirmed wrong change see crossed check double-check confirm deciding
    undecided pending think guess believe maybe probably perhaps possibly hopefully""".split()  # noqa: SIM905
)
_CONDITION = re.compile(
    r"(?:if|unless|assuming|provided|supposing|in case|whether|once|when|whenever|wish|i wish)\b", re.I
)
_REPORTS = frozenset({"say", "tell", "claim", "think", "insist", "joke", "believe", "reckon", "ask", "assume"})
_FIRST_PERSON = ("i", "we")


def clauses(sentence: str) -> list[Clause]:
    """The asserted clauses of a sentence, in order. A piece with no verb is kept as a clause with only a `rest`."""
    parts = _BOUNDARY.split(sentence)
    found: list[Clause] = []
    marks: set[str] = set()
    for index in range(0, len(parts), 2):
        joint = parts[index - 1] if index else ""
        piece, adjunct = _without_openers(parts[index].strip(), marks)
        if _CONDITION.match(piece) or _CONDITION.match(joint.strip()):
            if not _survives_condition(found, joint.strip() + " " + piece):
                break
        elif joint == ": " and found and _is_label(found[-1]):
            found[-1] = replace(found[-1], subject=found[-1].rest, verb="be", rest=piece)
        elif piece and not _add(found, piece, joint, adjunct, marks):
            break
    if "corrects" in marks and len(found) == 1:  # "Fifteen, sorry."
        found[0].corrects = True
    if sentence.endswith("?"):  # Only what comes before the question proper is asserted.
        found = [clause for clause in found if clause.verb and not _asks(clause)]
    if not _DOUBT_WORDS.isdisjoint(sentence.lower().split()) and _DOUBT.search(sentence.lower()):
        for clause in found:
            clause.hedged = True
    return found


def corrects(sentence: str) -> bool:
    """Whether a sentence such as "Scratch that." says only that a correction follows."""
    marks: set[str] = set()
    left = [_without_openers(piece, marks)[0] for piece in sentence.split(", ")]
    return "corrects" in marks and not any(left)


def _without_openers(piece: str, marks: set[str]) -> tuple[str, str]:
    adjunct = ""
    while piece and (opener := _OPENER.match(piece)):
        if opener.lastgroup == "adjunct":
            adjunct = opener["adjunct"].strip()
        elif opener.lastgroup:
            marks.add(opener.lastgroup)
        piece = piece[opener.end() :]
    return piece, adjunct


def _survives_condition(found: list[Clause], condition: str) -> bool:
    """Apply a condition to the clause before it. One that comes first governs the whole sentence."""
    lower = condition.lower().lstrip(", ")
    if re.match(r"(?:in case|if) (?:it|that) (?:matters|helps)|in case|if you (?:must|need|were|are)", lower):
        return True
    if found and lower.startswith("when "):
        found[-1].bygone |= bool(re.match(r"when \w+ (?:was|were)\b", lower))
    elif found and found[-1].tense != "past":
        found[-1].hedged = True
    return bool(found)


def _add(found: list[Clause], piece: str, joint: str, adjunct: str, marks: set[str]) -> bool:
    """Add a piece as a clause or as the tail of the last one. False if the rest of the sentence is hearsay."""
    last = found[-1] if found else None
    clause = parse(piece, last if last and last.verb else None)
    if clause and not clause.subject and last and last.verb in _REPORTS:
        clause = None
    if clause is None:
        if last and last.verb and "corrects" not in marks - _marks_of(last):
            last.rest += joint + piece
            return True
        if last and not last.verb and "not " in (piece[:4].lower(), last.rest[:4].lower()):
            last.rest += joint + piece
            return True
        clause = Clause(rest=piece)
    elif not clause.subject and last and _is_aside(found):
        clause.subject = found[-2].rest
    elif clause.verb in _REPORTS and clause.subject.lower() not in _FIRST_PERSON:
        return False
    elif last and not last.verb and joint == " and " and clause.subject.lower() == "i":
        clause.subject = "we"
    clause.rest = (
        f"{clause.rest} {adjunct}" if adjunct.lower().startswith(("last", "every", "on ", "yes")) else clause.rest
    )
    if re.match(
        r"(?:back|before|as a (?:kid|child)|years ago|growing up)\b",
        adjunct or (last.rest if last and not last.verb else ""),
        re.I,
    ):
        clause.bygone = clause.tense == "past"
    clause.hedged |= "hedges" in marks
    clause.corrects |= "corrects" in marks
    clause.changed |= "changed" in marks
    marks -= {"hedges", "changed"} if clause.verb else {"changed"}
    found.append(clause)
    return True


def _is_aside(found: list[Clause]) -> bool:
    """Whether the last piece came between a subject and its verb, as in "our dog, a beagle, is five"."""
    return (
        len(found) > 1
        and not found[-1].verb
        and not found[-2].verb
        and found[-2].rest.lower().startswith(("my ", "our "))
    )


def _is_label(clause: Clause) -> bool:
    """Whether a piece before a colon names what follows it, as in "Deadline: Friday"."""
    return not clause.verb and clause.rest.count(" ") < 3 and head(clause.rest) in LABELS


def _marks_of(clause: Clause) -> set[str]:
    return {"corrects"} if clause.corrects else set()


def _asks(clause: Clause) -> bool:
    """Whether the question mark belongs to this clause, and not to a question tacked on after it."""
    return clause.rest.endswith("?") and not re.search(
        r"[,;:—–-] ?(?!right|no\b|yes|correct|or\b)\w[^,]* ", clause.rest
    )
