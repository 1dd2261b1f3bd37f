"""Wording that bears on what was said before: it changes, is called off, or is confirmed."""

import re
from collections.abc import Iterator
from functools import lru_cache

from threadkeep.extract.facts.claim import IT, SELF, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.values import NUMBER, phrase
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import WORDS, any_of, head, tokens

_CHANGES = re.compile(
    r"""\b(?: (?<!right\ )(?<!for\ )(?<!hs\ )(?<!rs\ )(?<!ks\ )now(?!\ that|\ for) | instead
            | (?:^|(?<=,\ )|(?<=is\ )|(?<=are\ )) actually | actually$ | these\ days
            | so\ (?=(?:[$€£\d]\S*|\w+teen|\w+ty|twelve|eleven|ten)(?:\ \S+)?$)
            | after\ all | in\ the\ end | rather\ than | end(?:ed)?\ up
            | in\ (?:his|her|its|their)\ (?:place|stead)
            | make\ (?:it|that) | meant | on\ reflection | turn(?:s|ed)\ out
            | chang(?:e|es|ed|ing) | switch\w* | swap\w* | replac\w+ | revis\w+ | updat\w+ | correct(?:ion|ed)
            | mov(?:e|ed|es|ing)\ (?:\S+\ ){0,4}?(?:to|up|forward|back) | push\w* | bump\w* | shift\w* | slip\w*
            | re(?:schedul|book|nam|titl|assign|locat|duc)\w+ | defer\w* | negotiated | postpon\w+ | delay\w*
            | extend\w* | extension
            | (?:transferr|relicens)\w+ | (?:a|\w+)\ (?:day|week|month)s?\ (?:earlier|later) | increase
            | brought\ (?:\w+\ ){0,3}forward | sooner
            | not\ (?:\w+\ ){1,3}till | pulled\ (?:\w+\ ){0,2}forward | put\ (?:\w+\ )?(?:back|off)
            | (?:will|give\ \w+)\ only | is\ better
            | adjourn\w* | amend\w* | migrat\w+ | upgrad\w+ | rewr\w+
            | can\ (?:\w+\ )?only | any\ ?more
            | (?:up|down)\ (?:\w+\ )?to | rais(?:e|ed|ing)(?!\ [$€£\d]) | lower(?:ed|ing)? | cut | increas\w+
            | upp(?:ed|ing) | stretch
            | (?:dropp?|grow|grew|rose|rise|jump|shr[aiu]nk|fell|hand)\w*\ (?:\w+\ ){0,3}to | as\ (?:low|high)\ as
            | more\ like
            | (?:(?:^|(?<=,\ )|(?<=so\ ))(?:(?:the|our|my)\ )?|have\ (?:a\ )?|found\ (?:a\ )?|is\ (?:the|our|my)\ )new
            | succeeds? | (?:tak\w+|took)\ (?:it\ on|(?:his|her)\ (?:place|job|role))
            | from\ here\ on | ,\ (?:making|leaving)
            | inherit\w+ | works\ better | take[sn]?\ over
            | taking\ over | took\ over | (?:stepp|fill)(?:ing|ed)\ in | covering | covers | which\ (?:makes|brings)
            | a\ raise | sorry | wrong | mistake | my\ bad
            | not\ (?:\w+\ ){1,3}until | ,\ not(?!\ (?:sure|yet|certain|\w+ed)\b) | scratch | going\ forward )\b""",
    re.VERBOSE,
)
_SHIFTS = frozenset(form for form, (verb, _) in VERBS.items() if verb in WORDS["shifts"] - {"set", "come", "go", "put"})
_TO_A_FIGURE = re.compile(rf" to (?:[$€£]|{NUMBER}\b)")
_OVER = re.compile(
    r"""(?P<what>(?:\S+\ ){1,5}?)
        (?:(?:is|are|was|were|has|have|had|been|got|just|now|being|officially|fully|all|sadly|totally|also|to)\ )*
        (?: (?: off | out | dead | gone | full | left | closed | closing | a\ no(?:-go)?
              | off\ the\ (?:table|list|cards|job|project)
            | passed ) (?= $ | \ (?:now|down|after|for\ good|the\ (?:team|project|company))\b )
          | cancell?ed | scrapped | shelved | abandoned | axed | postponed\ indefinitely
          | (?:called|written|cried|cry)\ off | sold(?:\ out|$)
          | booked\ (?:up|out|solid) | unavailable
          | f[ae]ll(?:en)?\ through | withdr[ea]wn? | (?:dropped|pulled|backed|drop|pull)\ out
          | (?:quit|resigned)(?!\ (?:from\ )?(?-i:[A-Z]))
          | (?:stood|stepped)\ down | bailed | let\ (?:us|me)\ down | went\ (?:bust|under) | ghosted
          | double-booked | turned\ (?:us|me|it)\ down | declined | is\ taken | said\ no
          | (?:will\ )?(?:not|no\ longer)\ (?:be\ )?
            (?:happen\w*|go(?:ing)?\ ahead|available|coming|joining|needed|an\ option)
          | (?:can|could)\ not\ (?:make\ it|come|do\ it|join)(?!\ (?:until|till|before))
          | (?:does|did|will)\ not\ work(?:\ out)?(?=$|\ for|\ any) )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_DROPS = re.compile(
    r"""\b(?: (?:dropp?|skipp?|scrapp?|cancell?|ditch|abandon|shelv|postpon(?=.*indefinitely))(?:ed|ing|e)?
            | forget(?:\ about)? | scratch
            | never\ mind | call(?:ed|ing)?\ off | call(?:ed|ing)?(?=\ .*\ off$)
            | (?:pull|dropp?|back)(?:ed|ing)?\ out\ of | withdr\w+\ from
            | (?:giv\w+|gave)\ up(?:\ on)? | pack(?:ed|ing)\ in | (?:ended|terminated)(?=\ (?:the|our|my)\ )
            | ruled?\ out | parted\ ways\ with | fired | nixed | vetoed | let(?=\ .*\ go$)
            | (?:am|are|is)\ (?:so\ )?(?:done\ with|over(?=\ [a-z]+$)) | decided\ against | turned\ down | no\ more
            | lost\ interest\ in | there\ (?:will\ not\ be|will\ be\ no|is\ not\ going\ to\ be)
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
_FOR_A_WHILE = re.compile(r" (?:until|today|tonight|yesterday|for (?:a (?:second|moment|minute|bit)|now))\b")
_PRONOUN = re.compile(r"(?:it|that|them|they|everything|the whole thing)(?: (?:off|after all|now|any ?more))?", re.I)
_CALLED_OFF = re.compile(r"\b(?:cancell?ed|off|through|scrapped|happening|ahead)\b")
_PASSIVE = re.compile(r"\b(?:is|are|was|were|been|got|being) (?:\w+ly |now )?$")
_OF_IT = re.compile(r"(?:it|that) |\w+$|.* it(?: in)?$", re.IGNORECASE)


@lru_cache(maxsize=16)  # Each value in a clause asks again.
def changes(sentence: str, *, surely: bool = False) -> bool:
    """Whether the sentence says that some value gives way to another; `surely`, in a word that means nothing else."""
    if surely and WORDS["surely changing"].isdisjoint(tokens(sentence)):
        return False
    words = tokens(sentence)
    if not _SHIFTS.isdisjoint(words) and _TO_A_FIGURE.search(sentence):
        return True
    return not WORDS["changing"].isdisjoint(words) and bool(_CHANGES.search(sentence.lower()))


def claims(piece: Clause, clause: Clause, topic: str) -> Iterator[Claim]:
    """What one `piece` of a `clause` calls off or confirms. "It" is the turn's `topic`, if there is one."""
    text = piece.text
    if WORDS["settling"].isdisjoint(tokens(text)) or clause.hedged or clause.unreal:
        return
    if _FOR_A_WHILE.search(text) or text.endswith("?"):
        return
    if what := "it" if _STAYING.fullmatch(text) else _ended(text):
        what = topic if what == "it" else what
        yield Claim(SELF if what else IT, "*", what, denied=True, spotted=True)
    elif _CONFIRMS.search(text) and not clause.negated and not re.search(r"\b(?:not|nothing|once|to be)\b", text):
        yield Claim(IT, "", "", confirms=True, vague=bool(_OF_IT.match(text)))


def _ended(text: str) -> str:
    """The words for what is called off or has become unavailable, if anything is."""
    if " is about " in text:  # "It is about abandoned mines."
        return ""
    over, drops = _OVER.match(text), _DROPS.search(text)
    if (
        over
        and not re.search(r"\b(?:not|never|I|we)\b", over["what"], re.IGNORECASE)
        and (not drops or _PASSIVE.search(text, 0, drops.start()))
    ):
        words = over["what"].strip()
    elif drops and not re.search(r"\b(?:not|never) (?:\w+ ){0,2}$", text[: drops.start()]):
        words = text[drops.end() :]
    else:
        return ""
    words = re.sub(r"^(?:[Tt]he )?(?:[Ww]hole|[Ee]ntire) (?!thing)| go$", "", words)
    if _PRONOUN.fullmatch(words):  # "Forget it" and "that won't work" are said of a reply as often as of a plan.
        return "it" if _CALLED_OFF.search(text) else ""
    if words.lower().startswith(("that ", "this ", "it ")) or re.search(r"\bto (?:[$€£]|\d)", words):
        return ""  # "Drop it to 40" ends nothing.
    what = phrase(words)
    named = re.match(r" (?:to|with|in|at) ((?:[A-Z]\w+ ?){1,3})", words.partition(what or "#")[2])
    if named and head(what) in WORDS["arrangement"]:  # To cancel the contract with Acme is to drop Acme.
        return named[1].strip()
    what = re.sub(rf" {any_of('arrangement')}$", "", what)
    return f"{what} {named[1].strip()}" if named and head(what) in WORDS["event"] else what
