"""Pick out the sentences in which the speaker asserts something."""

import re
from collections.abc import Iterator

from threadkeep.extract.facts.gate import is_remote, may_inform, may_state, without_requests
from threadkeep.extract.facts.spelling import spelled
from threadkeep.extract.facts.words import WORDS, tokens
from threadkeep.extract.sentences import sentences

_READ = 10_000  # Characters read at each end of a message: what lies between was pasted, not said.
_LONGEST_SENTENCE = 1_000

# From here to the end of the message, "I" is someone else or nothing is real.
_MAKE_BELIEVE = re.compile(
    r"""(?: ^ | \b(?:you|please|let'?s|and|now|to|just)\ | [,:]\ )
        (?: pretend | imagine | suppose | role-?\ ?play | act\ as | play\ (?:a\ game|the\ (?:role|part))
          | translate | proofread | rephrase | paraphrase | repeat\ after | assume(?=\ (?:that\ )?(?:i|we|my|our)\b)
          | (?:correct|fix|check|rewrite|edit|improve)\ (?:this|the\ following|the\ grammar|my\ grammar)(?=[^.]{0,30}:)
          | (?:write|tell|draft|compose)\ (?:me\ )?an?\ (?:\w+\ ){0,2}
            (?:story|poem|song|scene|monologue|joke|script) )\b
      | ^(?: (?:let'?s\ (?:just\ )?)?say\ (?:that\ )?(?:i|we|my|our|the) | hypothetical(?:ly)? | in\ theory
        | you\ are\ (?:now\ )?an?
           | for\ (?:the\ sake\ of\ argument|argument's\ sake)
           | (?:example|sample|test)\ (?:sentence|input|text|data) )\b
      | \b(?: (?:in|for)\ (?:this|my|the|our)\ (?:\w+\ )?
              (?:story|novel|game|dream|scenario|role-?play|campaign|screenplay)(?:,?\ i|(?=,?\ the\ ))
            | (?:my|main)\ character | protagonist | the\ (?:villain|hero|heroine|narrator)
            | in\ chapter\ \w+,?\ (?:his|her|the|he|she)
            | i\ (?:dream(?:t|ed)|(?:sometimes\ |often\ )?(?:joke|daydream|fantasi[sz]e)) )\b""",
    re.VERBOSE,
)
_CODE = re.compile(r"""^(?:[;/#+.-]|"\w+": )(?! ?[A-Za-z]{2,} |\w+$)|^[;/] |\t|\w=\S|_\w+ =|[{}]""")
_FICTION = re.compile(r"\b(?:novel|book|film|movie|show|story|series) where\b")
_IRONY = re.compile(
    r"""(?: oh,?\ (?:great|sure|yes|yeah|wonderful|joy|perfect|fantastic|brilliant|lovely|how)
        | yeah,?\ (?:right|sure|because)
          | (?:sure|right),?\ (?:and|because) | as\ if | (?:great|wonderful|fantastic),?\ (?:just\ what|another) )\b""",
    re.VERBOSE,
)
_JOKE = re.compile(r"\W*(?:(?:i'?m |i was )?(?:just |only )?(?:kidding|joking)|jk|not|as if|yeah,? right)\W*$")
_JOKE_ENDINGS = tuple(WORDS["ends a joke"])
_QUESTION = re.compile(
    r"""(?: (?:and|but|so|also|hey|hi|ok|okay|now|well|oh),?\ )*+
        (?: wh(?:at|o|ere|en|y) | which(?!\ (?:\w+ly|means|puts|makes|brings|leaves|pushes|takes|gives)\b) | how | any
          | (?: can | could | would | should | do | does | are | is | will | (?:has|was|did)(?=.*\?$) | did(?!\ the) )
            (?=.*\?$ | \ (?:i|we|you|u|it|they|he|she|the|th[ai][ts]|there|my|an?)\b)
          | (?:is|does)(?=\ (?!\w+ed\b|(?:on|at|in|now|not|due)\b)) )\b""",
    re.VERBOSE,
)
_ASKS = re.compile(
    r"(?:Do|Does|Did|What|How|Why|Who|Whe|Which|Are|Is|Has|Have|Was|Were|Any|Can|Could|Would|Should)\w?\w?\b"
)
_TELLS_TOO = re.compile(
    r"\b(?:I|my|we|our|it to|that to|make|always|instead|move|push|change|bump|raise|lower"
    r"|plan|organi.e|pretend|role|act)\b"
)
_GROUNDS = re.compile(
    r"(?:\b(?:since|because|considering|given|as|now that|remember|note|mention|mind)(?: that)?|[,;:–—-]) "
    r"(?=(?:i|my|we|our)\b)"
)
# A request can take facts for granted, and a polite question can be a correction.
_PLANNING = re.compile(
    r"""(?: .{0,20}?\b(?:help\ (?:me|us)|(?:need|like|want|love|use)\ (?:some\ |your\ )?help)\ (?:to\ |with\ )?
          | (?:(?:can|could)\ you\ )?(?:please\ )? ) (?:plan(?:ning)?|organi[sz](?:e|ing))\ (?=(?:an?|my|our)\ )""",
    re.VERBOSE,
)
_AMENDING = re.compile(
    r"""(?:\w+,?\ ){0,2}?(?:can|could)\ (?:we|you|u)\ (?:please\ |actually\ )?
        (?= (?:always|make\ (?:it|that)|move|push|change|switch|bump|shift|update|swap|drop|raise|lower)\x20
          | .*\ instead )""",
    re.VERBOSE,
)
_FLOATS = re.compile(r"(?:[\w']+ ){0,5}(?:maybe|probably|possibly) [^,]+\?")  # A doubt, which asks for no answer.


def assertions(text: str, *, sparing: bool = True, pointed: bool = False) -> Iterator[tuple[str, str]]:
    """Each sentence that may assert something, and the part of it that does, without contractions and quotations.

    `sparing` skips those that show no sign of a fact, but for the plain statements of a `pointed` message.
    """
    found = [text.rstrip(".")] if text.rstrip(".").isdigit() else sentences(_typed(text))  # "19." opens no list.
    for index, sentence in enumerate(found):
        if sentence.endswith("?") and _ASKS.match(sentence) and not _TELLS_TOO.search(sentence):
            continue
        strict = sparing and not (pointed and may_state(sentence))
        if strict and (index or sentence.startswith("Th")) and is_remote(sentence, len(text)):
            continue
        if _is_code(sentence):
            continue
        said = sentence[:_LONGEST_SENTENCE].replace("’", "'")
        lower, words = said.lower(), tokens(said)
        cued = not WORDS["make-believe"].isdisjoint(words) or lower.startswith("you are")
        if cued and (game := _MAKE_BELIEVE.search(lower)):
            yield sentence, spelled(said[: game.start()], words) if not _QUESTION.match(lower) else ""
            return
        if (strict and words and not may_inform(said, words)) or ("where" in words and _FICTION.search(lower)):
            continue
        if _IRONY.match(lower) or lower.rstrip(".!) ").endswith(_JOKE_ENDINGS):
            continue
        if index + 1 < len(found) and len(found[index + 1]) < 30 and _JOKE.match(found[index + 1].lower()):
            continue
        said = _telling_part(said, lower)
        if strict and (kept := without_requests(said)) != said:
            said = kept if kept and may_inform(kept, words := tokens(kept)) else ""
        if said:
            yield sentence, spelled(said, words, cased=sparing and sentence[0].isupper())


def _is_code(sentence: str) -> bool:
    """Whether a line was pasted from a program or a table."""
    suspect = not sentence[:1].isalpha() or "=" in sentence or "{" in sentence or "\t" in sentence
    return suspect and bool(_CODE.search(sentence, 0, _LONGEST_SENTENCE))


def _typed(text: str) -> str:
    """The text without code, quoted lines, and the middle of a huge message."""
    if len(text) > 2 * _READ:
        text = text[:_READ].rpartition(". ")[0] + "\n" + text[-_READ:].partition(". ")[2]
    if "```" in text:
        text = "\n".join(text.split("```")[::2])
    return "\n".join(line for line in text.splitlines() if not line.startswith(">")) if "> " in text else text


def _telling_part(said: str, lower: str) -> str:
    """A statement whole; of a question or request, only what it takes for granted."""
    if ("plan" in lower or "organi" in lower) and (request := _PLANNING.match(lower)):
        return "I am planning " + said[request.end() :].rstrip("?")
    if lower.endswith("?") and (request := _AMENDING.match(lower)):
        return said[request.end() :].rstrip("?")
    if not _QUESTION.match(lower) and _FLOATS.fullmatch(lower):
        return said.rstrip("?")
    if not _QUESTION.match(lower) or (not lower.endswith("?") and said[1:2].isupper()):
        return said
    grounds = _GROUNDS.search(lower)
    return said[grounds.end() :].rstrip("?") if grounds and " if " not in lower[: grounds.end()] else ""
