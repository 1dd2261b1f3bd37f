"""Pick out the sentences in which the speaker asserts something, and spell them in one way."""

import re
from collections.abc import Iterator

from threadkeep.extract.facts.gate import may_inform
from threadkeep.extract.facts.words import NOUNS, WORDS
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
              (?:story|novel|game|dream|scenario|role-?play|campaign|screenplay),?\ i
            | my\ character | i\ dream(?:t|ed) )\b""",
    re.VERBOSE,
)
_CUES = frozenset(
    """pretend imagine suppose role roleplay act play translate proofread rephrase paraphrase repeat assume correct fix
    check rewrite edit improve story poem song scene monologue joke script say hypothetical hypothetically theory
    argument sample example test novel game dream dreamt dreamed scenario campaign screenplay character
    """.split()  # noqa: SIM905
)
_BLANKED = bytes(code if chr(code).isalnum() else 32 for code in range(128)).decode()
_TOKEN = re.compile(r"[^\W_]+")
_IRONY = re.compile(
    r"""(?: oh,?\ (?:great|sure|yes|yeah|wonderful|joy|perfect|fantastic|brilliant|lovely|how)
        | yeah,?\ (?:right|sure|because)
          | (?:sure|right),?\ (?:and|because) | as\ if | (?:great|wonderful|fantastic),?\ (?:just\ what|another) )\b""",
    re.VERBOSE,
)
_JOKE = re.compile(r"\W*(?:(?:i'?m |i was )?(?:just |only )?(?:kidding|joking)|jk|not|as if|yeah,? right)\W*$")
_JOKE_ENDINGS = (
    "/s",
    "jk",
    "kidding",
    "joking",
    "🙄",
    "said no one ever",
    "in my dreams",
    "i wish",
    "... not",
    "… not",
)
_QUESTION = re.compile(
    r"""(?: (?:and|but|so|also|hey|hi|ok|okay|now|well|oh),?\ )*+
        (?: wh(?:at|o|ere|en|y|ich) | how | can | could | would | should | do | does | did | are | is | will
            | any )\b""",
    re.VERBOSE,
)
_GROUNDS = re.compile(
    r"(?:\b(?:since|because|considering|given|as|now that|remember|note|mention|mind)(?: that)?|[,;:–—-]) "
    r"(?=(?:i|my|we|our)\b)"
)
_QUOTED = re.compile(
    r""""([^"]{1,300}+)"|“([^”]{1,300}+)”|(?<!\S)'((?:[^']|(?<=\w)'(?=\w)){2,200}+)'|`([^`]{1,300}+)`"""
)
_SPEAKS = re.compile(r"\b(?:i|my|we|our|is|are)\b", re.IGNORECASE)
_CONTRACTION = re.compile(r"\b(\w++)'(s|m|re|ve|ll|d|t)\b(?= ?(\S*))", re.IGNORECASE)
_UNMARKED = re.compile(r"\b(?:im|ive|dont|doesnt|cant|isnt|its(?= (?:on|at|in|now|an?|not|actually|\d)))\b")
_SPELLED = {"im": "I am", "ive": "I have", "dont": "do not", "doesnt": "does not", "cant": "can not", "its": "it is"}
_FULL = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_NEGATED = {"can": "can", "won": "will", "ain": "am", "shan": "shall"}
_AFTER_IS = {"on", "at", "in", "a", "an", "the", "now", "not", "called", "named", "due", "actually", "off", "still"}
_AFTER_IS |= {"just", "going", "moving", "allergic", "about", "set", "turning", "up", "down", "no", "this", "taking"}
_DECORATION = re.compile(r"[*\U0001f000-\U0001faff\u2600-\u27bf\ufe0f]+|[:;]-?[)(D](?!\w)")


def assertions(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence that may assert something, and the part of it that does, without contractions and quotations."""
    if len(text) > 2 * _READ:
        text = text[:_READ].rpartition(". ")[0] + "\n" + text[-_READ:].partition(". ")[2]
    if "```" in text:
        text = "\n".join(text.split("```")[::2])
    if "> " in text:
        text = "\n".join(line for line in text.splitlines() if not line.startswith(">"))
    found = sentences(text)
    for index, sentence in enumerate(found):
        said = sentence[:_LONGEST_SENTENCE].replace("’", "'")
        lower = said.lower()
        tokens = lower.translate(_BLANKED).split() if lower.isascii() else _TOKEN.findall(lower)
        cued = not _CUES.isdisjoint(tokens) or lower.startswith("you are")
        if cued and (game := _MAKE_BELIEVE.search(lower)):
            yield sentence, _spelled(said[: game.start()]) if not _QUESTION.match(lower) else ""
            return
        if not may_inform(said, tokens):
            continue
        if _IRONY.match(lower) or lower.rstrip(".!) ").endswith(_JOKE_ENDINGS):
            continue
        if index + 1 < len(found) and len(found[index + 1]) < 30 and _JOKE.match(found[index + 1].lower()):
            continue
        if _QUESTION.match(lower) and (lower.endswith("?") or not said[1:2].isupper()) and not _is_name(said):
            grounds = _GROUNDS.search(lower)
            if not grounds or " if " in lower[: grounds.end()]:
                continue
            said = said[grounds.end() :].rstrip("?")
        yield sentence, _spelled(said)


def _is_name(said: str) -> bool:
    return said.startswith("Will ") and said.split()[1:2] in (["is"], ["has"], ["owns"], ["works"], ["lives"])


def _spelled(said: str) -> str:
    if '"' in said or "“" in said or " '" in said or "`" in said:
        said = _QUOTED.sub(_title, said)
    said = said.replace("I'm ", "I am ").replace("I've ", "I have ")  # The commonest, without a regex.
    if "'" in said:
        said = _CONTRACTION.sub(_expanded, said)
    elif "I " not in said:
        said = _UNMARKED.sub(lambda word: _SPELLED.get(word[0], "is not"), said)
    if not said.isascii() or "*" in said or ")" in said:
        said = _DECORATION.sub("", said)
    return " ".join(
        said.replace("cannot", "can not")
        .replace("born and raised", "born")
        .replace("y other half", "y partner")
        .split()
    ).rstrip(".!… ")


def _title(quoted: re.Match[str]) -> str:
    """A short quotation is a name or a title. A longer one is someone else's words."""
    inside = quoted[quoted.lastindex or 0]
    return "[quote]" if inside.count(" ") > 4 or _SPEAKS.search(inside) else inside


def _expanded(found: re.Match[str]) -> str:
    word, ending, following = found[1], found[2].lower(), found[3]
    if ending == "t":
        return f"{_NEGATED.get(word.lower(), word[:-1])} not"
    if ending != "s":
        return f"{word} {_FULL[ending]}"
    lower = word.lower()
    if lower == "let":
        return "we will"
    if following in ("been", "got") or (following.endswith("ed") and following not in _AFTER_IS):
        return f"{word} has" if following in ("been", "got", "moved", "changed", "slipped") else f"{word} is"
    names_value = following[:1].isdigit() or following[:1].isupper() or following[:1] in "$€£"
    if lower in ("name", "it", "he", "she", "that", "there", "here", "what", "who") or following in _AFTER_IS:
        return f"{word} is"
    return f"{word} is" if names_value and following and lower in NOUNS - WORDS["kin"] else found[0]
