"""Arabic and Hebrew attach "and", "the", "in" and "my" to a word. These are the forms under which it is indexed."""

import re

_SCRIPT = re.compile("[\u05d0-\u05ea\u0621-\u064a]")
_POINTS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
_SAME_LETTER = str.maketrans("أإآٱى", "ااااي")
_ARTICLE = re.compile("^[وف]?(?:[بك]?ال|لل)(?=..)")
_PARTICLE = re.compile("[وفبلكובלכמהש](?=...)")
_ENDING = re.compile("(?<=...)(?:ها|هم|نا|كم|ات|ون|ين|ان|ية|[يهةكا])$")
_FEMININE = re.compile("(?<=...)ت$")  # The closing ة is written ت before "my" or "her".
_STOP_WORDS = frozenset(
    """
    في من الي علي عن مع ما ماذا هل اين متي كيف كم لماذا اي هو هي هم انا انت نحن هذا هذه ذلك تلك الذي التي
    ان او ثم لا لم لن قد كان كانت كل لي لدي عندي به بها له لها
    של את על עם מה מי איפה מתי איך למה כמה האם אני אתה הוא היא הם זה זאת לא כן גם או כל יש לי שלי
    """.split()  # noqa: SIM905
)


def unpointed(text: str) -> str:
    """Without vowel marks and the variants of a letter, which writers use or leave out as they please."""
    return _POINTS.sub("", text).translate(_SAME_LETTER)


def apply_to(word: str) -> bool:
    return bool(_SCRIPT.match(word))


def may_be_prefixed(word: str) -> bool:
    return bool(_PARTICLE.match(word))


def readings(word: str) -> list[str]:
    """A first letter may be a particle or the word's own, so it is read both ways. Only Arabic's article is sure."""
    if word in _STOP_WORDS or (word[0] in "وفו" and word[1:] in _STOP_WORDS):
        return []
    forms = [_ARTICLE.sub("", word)]
    while forms[0] == word and len(forms) < 3 and may_be_prefixed(forms[-1]):
        forms.append(forms[-1][1:])
    return list(dict.fromkeys(_FEMININE.sub("", _ENDING.sub("", form)) for form in forms))
