"""Wording that bears on what was said before: it changes, is called off, or is confirmed."""

import re
from collections.abc import Iterator

from threadkeep.extract.facts.claim import IT, SELF, Claim
from threadkeep.extract.facts.grammar import Clause
from threadkeep.extract.facts.values import phrase
from threadkeep.extract.facts.words import WORDS, tokens

_CHANGES = re.compile(
    r"""\b(?: (?<!right\ )(?<!for\ )(?<!hs\ )(?<!rs\ )(?<!ks\ )now(?!\ that|\ for) | instead
            | (?:^|(?<=,\ )|(?<=is\ )|(?<=are\ )) actually | actually$ | these\ days | so\ (?=\S+(?:\ \S+)?$) |
            after\ all | in\ the\ end | rather\ than | end(?:ed)?\ up
            | in\ (?:his|her|its|their)\ place | make\ (?:it|that) | meant | on\ reflection | turn(?:s|ed)\ out
            | chang(?:e|es|ed|ing) | switch\w* | swap\w* | replac\w+ | revis\w+ | updat\w+ | correct(?:ion|ed)
            | mov(?:e|ed|es|ing)\ (?:\S+\ ){0,4}?(?:to|up|forward|back) | push\w* | bump\w* | shift\w* | slip\w*
            | re(?:schedul|book|nam|assign|locat|duc)\w+ | defer\w* | negotiated | postpon\w+ | delay\w* | extend\w*
            | extension | (?:transferr|relicens)\w+ | (?:a|\w+)\ (?:day|week|month)s?\ (?:earlier|later) | increase
            | brought\ (?:\w+\ ){0,3}forward | adjourn\w* | amend\w* | migrat\w+ | upgrad\w+ | rewr\w+
            | can\ (?:\w+\ )?only | any\ ?more
            | (?:up|down)\ (?:\w+\ )?to | rais(?:e|ed|ing)(?!\ [$€£\d]) | lower(?:ed|ing)? | cut | increas\w+
            | upp(?:ed|ing) | stretch
            | (?:dropp?|grow|grew|rose|rise|jump|shr[aiu]nk|fell|hand)\w*\ (?:\w+\ ){0,3}to | as\ (?:low|high)\ as
            | more\ like
            | (?:(?:^|(?<=,\ )|(?<=so\ ))(?:(?:the|our|my)\ )?|have\ (?:a\ )?|found\ (?:a\ )?)new | take[sn]?\ over
            | taking\ over | took\ over | (?:stepp|fill)(?:ing|ed)\ in | covering | covers | which\ (?:makes|brings)
            | a\ raise | sorry | wrong | mistake | my\ bad
            | not\ (?:\w+\ ){1,3}until | ,\ not | scratch | going\ forward )\b""",
    re.VERBOSE,
)
_OVER = re.compile(
    r"""(?P<what>(?:\S+\ ){1,5}?)
        (?:(?:is|are|was|were|has|have|had|been|got|just|now|being|officially|fully|all|sadly|totally|also|to)\ )*
        (?: (?: off | out | dead | gone | full | left | closed | closing | a\ no(?:-go)?
              | off\ the\ (?:table|list|cards)
            | passed ) (?= $ | \ (?:now|down|after|for\ good|the\ (?:team|project|company))\b )
          | cancell?ed | postponed\ indefinitely | called\ off | scrapped | shelved | abandoned | axed | sold\ out
          | booked\ (?:up|out|solid) | unavailable
          | f[ae]ll(?:en)?\ through | withdr[ea]wn? | (?:dropped|pulled|backed|drop|pull)\ out | quit | resigned
          | bailed | went\ (?:bust|under) | ghosted
          | double-booked | turned\ (?:us|me|it)\ down | declined | is\ taken | said\ no
          | (?:will\ )?(?:not|no\ longer)\ (?:be\ )?
            (?:happen\w*|go(?:ing)?\ ahead|available|coming|joining|needed|an\ option)
          | (?:can|could)\ not\ (?:make\ it|come|do\ it|join)
          | (?:does|did|will)\ not\ work(?:\ out)?(?=$|\ for|\ any) )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_DROPS = re.compile(
    r"""\b(?: (?:dropp?|skipp?|scrapp?|cancell?|ditch|abandon|shelv|postpon(?=.*indefinitely))(?:ed|ing|e)?
            | forget(?:\ about)? | scratch
            | never\ mind | call(?:ed|ing)?\ off | call(?:ed|ing)?(?=\ .*\ off$)
            | (?:pull|dropp?|back)(?:ed|ing)?\ out\ of | withdr\w+\ from
            | (?:giv\w+|gave)\ up\ on | ruled?\ out | parted\ ways\ with | fired | nixed | vetoed | let(?=\ .*\ go$)
            | (?:am|are|is)\ (?:so\ )?(?:done\ with|over(?=\ [a-z]+$)) | decided\ against | turned\ down | no\ more
            | ^no(?=\ .*\ (?:after\ all|any\ ?more|for\ us$))
            | (?:not|no\ longer)\ (?:be\ |to\ )?(?: go(?:ing)?\ (?:to|with|ahead\ with|on) | doing | using | taking
            | visiting | attending
                                      | staying\ at | having | moving\ to | getting | renting | buying )
            | can\ not\ (?:use|do|make) )\ (?=\w)""",
    re.VERBOSE | re.IGNORECASE,
)
_CONFIRMS = re.compile(
    r"""\b(?: confirm(?:ed|ing)? | signed | booked | lock(?:ed)?\ (?:it\ |that\ )?in | official | definite
            | definitely(?=$|\ (?:going|happening|on|doing)) | final(?:i[sz]ed)? | settled
            | go(?:ing)?\ ahead | is\ (?:on|a\ go|happening)$ | for\ sure | approved | decided | it\ is$ | accepted
            | said\ yes )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_STAYING = re.compile(
    r"(?:(?:I am|we are) )?(?:not|no longer) (?:going|moving)(?: any ?more| after all| now)?"
    r"|(?:I am|we are) staying put",
    re.I,
)
_PRONOUNS = ("it", "that", "this", "them", "they", "everything", "the whole thing")


def changes(sentence: str, *, surely: bool = False) -> bool:
    """Whether the sentence says that some value gives way to another; `surely`, in a word that means nothing else."""
    if surely and WORDS["surely changing"].isdisjoint(tokens(sentence)):
        return False
    return not WORDS["changing"].isdisjoint(tokens(sentence)) and bool(_CHANGES.search(sentence.lower()))


def claims(piece: Clause, clause: Clause, topic: str) -> Iterator[Claim]:
    """What one `piece` of a `clause` calls off or confirms. "It" is the turn's `topic`, if there is one."""
    text = piece.text
    if (
        WORDS["settling"].isdisjoint(tokens(text))
        or clause.hedged
        or clause.unreal
        or " until " in text
        or text.endswith("?")
    ):
        return
    if _STAYING.fullmatch(text):
        yield Claim(IT, "*", "", denied=True)
    over, drops = _OVER.match(text), _DROPS.search(text)
    if drops and not re.search(r"\b(?:not|never) (?:\w+ ){0,2}$", text[: drops.start()]):
        what = text[drops.end() :]
        if (
            not re.search(r"\bto (?:[$€£]|\d)", what)
            and not what.startswith("that")
            and (drops.start() < 12 or not what.startswith("it"))
        ):  # "Drop it to 40" ends nothing.
            yield from _ending(what, topic)
    elif over and not re.search(r"\b(?:not|never|I|we)\b", over["what"], re.IGNORECASE):
        yield from _ending(over["what"].strip(), topic)
    elif _CONFIRMS.search(text) and not clause.negated and not re.search(r"\b(?:not|nothing|once|to be)\b", text):
        yield Claim(
            IT, "", "", confirms=True, vague=bool(re.match(r"(?:it|that) |\w+$|.* it(?: in)?$", text, re.IGNORECASE))
        )


def _ending(words: str, topic: str) -> Iterator[Claim]:
    words = re.sub(r"^(?:[Tt]he )?(?:[Ww]hole|[Ee]ntire) (?!thing)", "", words)
    if re.sub(r" (?:off|after all|now|any ?more|then|altogether)$", "", words.lower()) in _PRONOUNS:
        yield Claim(SELF if topic else IT, "*", topic, denied=True)
    elif not words.lower().startswith(("that ", "this ")) and (what := phrase(words.removesuffix(" go"))):
        named = re.match(r" (?:to|with|in|at) ((?:[A-Z]\w+ ?){1,3})", words.partition(what)[2])
        yield Claim(SELF, "*", f"{what} {named[1].strip()}" if named else what, denied=True)
