"""Facts given in passing, inside a noun phrase: "my sister Ana", "a cat called Miso", "as a nurse"."""

import re
from collections.abc import Iterator

from threadkeep.extract.facts.claim import SELF, Claim
from threadkeep.extract.facts.readers import READERS, job
from threadkeep.extract.facts.values import name
from threadkeep.extract.facts.words import FILLER, RELATIONS, STOP, WORDS, canonical, singular

_APPOSITION = re.compile(
    r"""\b(?: [Mm]y | [Oo]ur | (?:[Tt]he|an?)(?=(?:\ [a-z]+){1,2},\ ) )\ (?P<noun>(?:[\w-]++\ ){0,3}?[a-zA-Z][\w-]*+)
        (?P<joint>,?\ |\ \()
        (?P<name>(?:(?:Dr|Mr|Mrs|Ms)\.?\ )?[^\W\da-z_][\w-]++(?:\ [^\W\da-z_][\w-]++)?)(?P<close>[,)]?)""",
    re.VERBOSE,
)
_MAY_INTRODUCE = re.compile(r" \(?[^\W\da-z_][\w-]")  # Far quicker than the full pattern.
_CALLED = re.compile(r"\b(?P<noun>[\w-]+),? (?:called|named) (?P<names>[^\W\d].*)")
_LISTED = re.compile(r"\b(?:have|my|our) (?:\w+ ){0,2}?(\w+s), ((?:[A-Z]\w+, ){0,4}[A-Z]\w+,? and [A-Z]\w+)")
_OWNING = re.compile(r"\b(?:have|has|got|adopted|rescued|my|our|own)\b", re.IGNORECASE)
_UNREAL = re.compile(
    r"\b(?:if|would|wish|had|used to|not|late|old|former|ex|you|said|says|want|thinking)\b", re.IGNORECASE
)
_AS_A = re.compile(r"(?:Speaking )?(?:[Aa]s|Being) an? (?=.*\b(?:I|i|my)\b|.*,)")
_CALL_ME = re.compile(r"\b(?:[Cc]alls? me|[Tt]his is(?= \w+ from)) (\S.*)")
_AVOIDED = re.compile(r"[Nn]o (\w+)(?: please| for (?:me|us))?")
_HERE = re.compile(r"([A-Z]\w+) here")
_NO_NICKNAMES = WORDS["not name"] | STOP


def relation(noun: str) -> str:
    """The word for a relation, keeping only the modifiers that tell two people apart ("best friend")."""
    *modifiers, last = noun.lower().split(" ")
    kept = [word for word in modifiers if word not in FILLER and not word[0].isdigit()]
    return " ".join(
        [*kept, canonical(last)]
        if (singular(last) in WORDS["role"] and kept != ["line"]) or kept in (["best"], ["guinea"])
        else [canonical(last)]
    )


def naming(relation: str, who: str) -> Claim:
    """That the speaker's `relation` is called `who`. One can have several sisters, but one dentist."""
    last = relation.rpartition(" ")[2]
    single = last in WORDS["only one"] or (last in WORDS["role"] and last not in ("client", "customer"))
    return Claim(SELF, relation, who, many=not single)


def introductions(sentence: str) -> tuple[str, list[Claim]]:
    """The claims made in passing, and the sentence with each introduced person under their name alone."""
    found: list[Claim] = []

    def introduce(match: re.Match[str]) -> str:
        words, who = match["noun"].split(" "), match["name"]
        owned = match[0][:2].lower() in ("my", "ou") or sentence.endswith(("have ", "got "), 0, match.start())
        named = RELATIONS if owned else WORDS["role"]
        if singular(words[-1]) not in named or not STOP.isdisjoint(set(words) - {"best"}) or name(who) != who:
            return match[0]
        if not (owned or match["close"]) and re.match(r" \w+s\b", sentence[match.end() :]):
            return match[0]  # "Bo is the editor, Cy writes."
        if _UNREAL.search(sentence, max(0, match.start() - 12), match.end()) or sentence.lower().startswith("if "):
            return match[0]
        found.append(naming(relation(match["noun"]), who))
        return who

    if _MAY_INTRODUCE.search(sentence):
        sentence = _APPOSITION.sub(introduce, sentence)
    if ("called " in sentence or "named " in sentence) and not sentence.endswith("?"):
        found += _called(sentence)
    if (
        (role := _AS_A.match(sentence))
        and (title := job(sentence[role.end() :]))
        and not _UNREAL.search(sentence.split(",")[0])
    ):
        found.append(Claim(SELF, "job", title))
    plural = _LISTED.search(sentence) if "s, " in sentence else None
    if plural and singular(plural[1]) in RELATIONS and not _UNREAL.search(sentence, 0, plural.end()):
        found += (naming(relation(plural[1]), who) for who in re.split(r",? and |, ", plural[2]) if name(who))
    if (
        (" me " in sentence or "his is " in sentence)
        and (call := _CALL_ME.search(sentence))
        and (who := _nickname(call[1]))
    ):
        denied = bool(re.search(r"\b(?:not|never|stop)\b", sentence[max(0, call.start() - 12) : call.start()], re.I))
        found.append(Claim(SELF, "name", who, denied=denied))
    return sentence, found


def fragment(text: str) -> Iterator[Claim]:
    """What a piece with no verb says about the speaker."""
    if (
        (here := _HERE.fullmatch(text))
        and READERS["person"](here[1])
        and not here[1].endswith(("ing", "ed", "er", "ion", "e"))
    ):
        yield Claim(SELF, "name", here[1])
    if (avoided := _AVOIDED.fullmatch(text)) and singular(avoided[1]) in WORDS["food"]:
        yield Claim(SELF, "avoids", avoided[1], "constraint", many=True)


def _called(sentence: str) -> Iterator[Claim]:
    for match in _CALLED.finditer(sentence):
        before = sentence[: match.start()]
        if singular(match["noun"]) in RELATIONS and _OWNING.search(before) and not _UNREAL.search(before):
            for part in re.split(r", | and ", match["names"])[:4]:
                if not (who := READERS["proper"](part)) or (
                    who != part and part is not match["names"] and " " in part and who.islower()
                ):
                    break
                yield naming(relation(match["noun"]), who)
                if who != part or singular(match["noun"]) == match["noun"]:
                    break


def _nickname(text: str) -> str:
    who = name(text) or (text if " " not in text and text not in _NO_NICKNAMES else "")
    return who if who[:1].isalpha() and not who.endswith("?") else ""
