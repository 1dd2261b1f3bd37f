"""Words that frame a clause without being part of it: they correct, hedge, mark a change, or mean nothing."""

import re

from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.words import WORDS, tokens

_CORRECTS = r"""actually | sorry | oops | whoops | wait
            | no(?=$|\W*(?:it|i|we|that|the|my|wait|sorry|no|not|make|actually|\d\w*)\b) | nope | correction | typo
            | update | edit | in\ fact
    | my\ (?:bad|mistake) | hang\ on | or\ rather | (?:it\ )?turns\ out | never\ ?mind | change\ of\ \w+ | \w+\ change
    | (?:scratch|scrap|strike|forget|ignore)\ that | on\ second\ thoughts? | that\ (?:is|was)\ (?:wrong|not\ right)
    | i\ (?:misspoke | was\ (?:wrong|mistaken) | (?:got|had)\ (?:\S+\ ){1,3}wrong
        | (?:mixed|muddled|messed)\ (?:\w+\ ){0,2}up | misremembered | stand\ corrected
        | made\ a\ mistake(?:\ earlier)? | lied)
    | i\ (?:have\ )?changed\ my\ mind | (?:small|quick|slight|one)\ (?:correction|change|update)
    | i\ mistyped | forget\ (?!it$)\w+$"""
_HEDGES = r"""maybe | perhaps | probably | possibly | hopefully | apparently | tentatively | supposedly | ideally
    | (?:i|we)\ (?:think|guess|believe|suspect|reckon|hope|assume|expect
                |(?:have\ )?heard(?!\ (?:on|in|from)\ )) | (?:it\ )?(?:looks|seems|sounds)\ like
    | i\ am\ (?:pretty|fairly|almost|not)\ (?:\S+\ )?(?:sure|certain)(?:\ yet)? | not\ sure(?:\ yet)?
    | there\ is\ (?:a\ (?:\w+\ )?(?:chance|possibility)|talk) | chances\ are | it\ is\ (?:possible|likely) | word\ is
    | rumou?r\ has\ it
    | i\ am\ thinking(?!\ of|\ about)"""
_CHANGED = r"now(?:adays)? | these\ days | from\ now\ on | going\ forward | as\ of\ \w+(?:\ (?:week|month))? | instead"
_IDLE = r"""o+h+ | ah+ | um+ | uh+ | hm+ | well | so+ | and | but | also | plus | then | ok(?:ay)?
    | yes | yeah | yep | ugh | omg | lol | haha | wow | yay | nah | alright | meanwhile
    | in\ the\ (?:end|meantime) | hi+(?:\ there)? | hey+
    | hello | please | anyway | btw | fyi | p\.?s\.? | by\ the\ way | heads[\ -]up | guess\ what
    | you\ know\ what | right\ now | regrettably | context | in\ that\ case | on\ reflection
    | honestly | basically | personally | frankly | luckily | sadly | unfortunately | officially | currently | finally
    | recently | lately | because | considering(?=\ (?:i|we|my|our|that)\b) | given | although | though | however
    | as(?=\ (?:i|we|my)\b)
    | (?:just\ )?so\ you\ know | you\ should\ know | (?:big|good|bad)\ news | by\ (?:trade|profession|training)
    | for\ (?:the\ record | context | (?:future\ )?reference | a\ living | work | now)
    | since(?=\ (?:i|we|my|our|the|it)\b) | (?:just\ )?a\ (?:quick\ )?reminder | we\ (?:have\ )?agreed(?=\ that)
    | i\ (?:was|have\ been)\ told(?:\ (?:last\ \w+|today|yesterday))?
    | remember | note | (?:keep|bear)\ in\ mind | do\ not\ forget
    | i\ (?:should|forgot\ to|want(?:ed)?\ to)\ (?:mention | say | add | tell\ you | let\ you\ know)
    | i\ am\ (?:\w+\ )?(?:happy|proud|glad|pleased|excited|sorry|sad)\ to\ (?:say|report|share|announce)
    | (?:i|we)\ (?:have\ )?(?:just\ )?(?:noticed | reali[sz]ed | found\ out | learned | confirmed | remembered)"""
_ADJUNCT = r"""today | yesterday | (?:last|this|every)\ \w+ | on\ \w+days | most\ \w+s | so\ far | (?:\w+\ ){1,2}ago
    | day\ to\ day | \w+-wise
    | (?:after|before|in|at|for|on|with|since|despite|outside|during|from|by|as\ of|\w+\ to)
      \ (?:\S+\ ){1,6}?(?=(?:i|we)\ )"""
_OPENER = re.compile(
    rf"""(?: (?P<corrects> {_CORRECTS} ) | (?P<hedges> {_HEDGES} ) | (?P<changed> {_CHANGED} ) | {_IDLE}
           | (?P<adjunct> (?:{_ADJUNCT}) (?=\ ?(?:i|we|my|our)\ ) )
         ) (?: \ that(?!\ is) )? (?: $ | [\ !.]+ | (?<=\ ) )""",
    re.VERBOSE,
)
_DOUBT = re.compile(
    r"""\b(?: not\ (?:yet\ |been\ |100%\ )*
              (?: sure | certain | confirmed | final\w* | decided | definite | settled | official | set\ in\ stone
                | committed | booked | decide | (?:really\ )?agreed | fixed | approved | promised )
              (?!\ (?:if|wh\w+|how|about|of)\b)
            | nothing\ (?:is\ )?(?:\w+\ )?(?:confirmed|final|decided|booked|signed|definite|certain|set|settled)
            | nothing\ (?:is\ )?(?:agreed|fixed|reserved|firm) | dunno | no\ idea$ | idk
            | (?:just|only|is)\ an?\ (?:thought|guess)
            | (?:just|only)\ an\ idea | ,\ (?:but\ )?(?:\w+\ ){0,2}(?:no|not)\ (?:\w+\ ){1,3}yet$ | depend(?:s|ing)\ on
            | (?:hard|early|soon)\ to\ (?:say|tell) | waiting\ (?:on|for)\ (?:an?\ |the\ )?(?:quote|confirm\w+|approval)
            | quote\ me | tb[cd] | up\ in\ the\ air | to\ be\ confirmed | unconfirmed
            | no\ (?:commitment|decision|promises) | on\ the\ fence | subject\ to | undecided | pending | permitting
            | (?:could|might|may)\ (?:be\ wrong|change) | we\ will\ see | fingers\ crossed | still\ deciding
            | (?:need|have)\ to\ (?:double-)?(?:check|confirm)
            | (?:i\ think|i\ guess|i\ believe|maybe|probably|perhaps|possibly|hopefully)$ )\b""",
    re.VERBOSE,
)
HEDGED = re.compile(
    r"""\b(?: probably | maybe | possibly | perhaps | might | (?-i:may)\ (?=[a-z]) | tentative\w* | provisional\w*
            | pencil\w* | either | leaning | thinking | considering | evaluating | eyeing | depending | think\ to
            | hop(?:e|ing) | trial+ing | interviewing | applying | likely | looking\ (?:at|into) | supposed\w*
            | apparently | hopefully | weighing | toying | flirting | wondering\ (?:about|whether) | best\ guess
            | tempted | shortlist\w* | half\ a\ mind | front-runner
            | (?:an?|one)\ (?:possibility|option|idea|candidate|contender) )\b
        | \ or\ (?!more|less|so\b|there)""",
    re.VERBOSE | re.IGNORECASE,
)
_SOFT = re.compile(r"\b(?:would|could|want|wants|should|ideally|expect|expected)\b", re.IGNORECASE)


def without_openers(piece: str, marks: set[str]) -> tuple[str, str]:
    """`piece` without its opening markers, whose kinds join `marks`, and the time or place that opened it."""
    adjunct = ""
    while piece and (opener := _OPENER.match(piece.lower())):
        if opener.lastgroup == "adjunct":
            adjunct = piece[: opener.end("adjunct")].strip()
        elif opener.lastgroup:
            marks.add(opener.lastgroup)
        piece = piece[opener.end() :]
    return piece, adjunct


def is_wanted(clause: Clause) -> bool:
    """Whether a clause is hedged only as a wish is: "I would like to stay under $900"."""
    return not clause.doubted and bool(_SOFT.search(clause.text)) and not HEDGED.search(clause.text)


def corrects(sentence: str) -> bool:
    """Whether a sentence such as "Scratch that." says only that a correction follows."""
    marks: set[str] = set()
    left = [without_openers(piece, marks)[0] for piece in sentence.split(", ")]
    return "corrects" in marks and not any(left)


def doubts(sentence: str) -> bool:
    """Whether the sentence takes back its certainty, as with "but nothing is confirmed"."""
    lower = sentence.lower()
    return not WORDS["doubting"].isdisjoint(tokens(sentence)) and bool(_DOUBT.search(lower))
