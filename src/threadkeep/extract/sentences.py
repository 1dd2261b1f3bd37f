"""Split text into sentences: verbatim pieces that never cross a line break and carry no list bullet."""

import re

# A full stop after one of these never ends a sentence.
_ABBREVIATIONS = """
    mr mrs ms dr prof sr sra srta jr st mt mme mlle hr fr dott sig dhr mevr vs cf viz approx incl excl esp resp
    eg ie e.g i.e z.b d.h u.a bzw ggf ca evtl inkl vgl bijv bv d.w.z o.a p.ej ej p.ex т.е напр
"""
# A full stop after one of these ends a sentence only if a capital follows.
_MAY_END = """
    etc usw enz ecc inc ltd co corp dept nr fig vol ch p pp sec min max mins hrs ft oz lb lbs tsp tbsp ave rd
    jan feb mar apr jun jul aug sep sept oct nov dec mon tue thu fri ver ref т.д т.п др руб стр
"""
_NEVER_LAST, _SOMETIMES_LAST = frozenset(_ABBREVIATIONS.split()), frozenset(_MAY_END.split())

_LINE = re.compile(r"\S[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*+")
_BULLET = re.compile(
    r"""(?:
        (?: [-*+–—>]{1,3} | \#{1,6}            # Markdown bullets, quotes and headings
          | \(?\d{1,3}[.)] | \(?[a-z]\)        # numbered and lettered items
          | \[[ xX]\]                          # check boxes
        ) (?: \s++ | $ )
      | (?: [•‣◦▪●・] | \d{1,3}[、）] ) \s*+    # these need no space after them
    ){1,4}""",
    re.VERBOSE,
)
_STOP = re.compile(
    r"""[.!?…।؟。！？] (?:
        (?<=[。！？]) [。！？!?]*+ [」』”’）)]*+ (?![とっ])          # CJK needs no space; と goes on after a quote
      | (?<![.!?…।؟]{2}) [.!?…।؟]*+ ["'”’»)\]*_]{0,4}+ (?=\s)     # from the first mark of a run, so runs cost once
      | (?<=[\u3040-\u9fff][!?]) (?=[\u3040-\u9fff])
    )""",
    re.VERBOSE,
)
# Bounded, so that an unclosed mark can neither swallow a paragraph nor cost quadratic time.
_ENCLOSED = re.compile(
    r"""`[^`]{1,200}+` | "(?<!\w")[^"\s][^"]{0,120}+" | “[^“”]{1,120}+” | 「[^「」]{1,80}+」""", re.VERBOSE
)
_OPENER = re.compile(r'[`"“「]')
_NOT_SPACE = re.compile(r"\S")
_DOTTED = re.compile(r"(?:[^\W\d]\.)+[^\W\d]")


def sentences(text: str) -> list[str]:
    """The sentences of `text`, in order."""
    return [text[start:end] for start, end in spans(text)]


def spans(text: str) -> list[tuple[int, int]]:
    """The start and end offset of each sentence of `text`, in order. Takes linear time."""
    found: list[tuple[int, int]] = []
    for line in _LINE.finditer(text):
        start = line.start()
        end = start + len(line[0].rstrip())
        if bullet := _BULLET.match(text, start, end):
            start = bullet.end()
        _split_line(text, start, end, found)
    return found


def _split_line(text: str, start: int, end: int, found: list[tuple[int, int]]) -> None:
    enclosed = (
        [m.span() for m in _ENCLOSED.finditer(text, start, end)][::-1] if _OPENER.search(text, start, end) else []
    )
    for stop in _STOP.finditer(text, start, end):
        cut = stop.end()
        while enclosed and enclosed[-1][1] <= cut:
            enclosed.pop()
        if enclosed and enclosed[-1][0] < cut:
            continue
        following = _NOT_SPACE.search(text, cut, end)
        if following and _ends_sentence(text[max(start, stop.start() - 12) : stop.start()], stop[0], following[0]):
            found.append((start, cut))
            start = following.start()
    if start < end:
        found.append((start, end))


def _ends_sentence(before: str, marks: str, following: str) -> bool:
    """Whether `marks` end a sentence, given the few characters before them and the next letter."""
    if not before:
        return False
    if marks != ".":
        trails_on = marks[-1] in "\"'”’»)].…"  # An ellipsis, or a quotation inside a longer sentence.
        return not (trails_on and following.islower())
    word = before.rpartition(" ")[2].lstrip("(\"'“")
    lower = word.lower()
    if lower in _NEVER_LAST:
        return word.isupper() and word.isalpha() and following.isupper()  # "CA" and "HR" are not "ca." and "Hr."
    if lower == "no":
        return not following.isdigit()
    if len(word) == 1 and word.isupper():
        # An initial comes first or after a name; "plan B." and "written in C." end their sentences.
        earlier = before.split()[:-1]
        return bool(earlier) and earlier[-1][-1:].isalnum() and earlier[-1].islower()
    if not word or lower in _SOMETIMES_LAST or ("." in word and _DOTTED.fullmatch(word)):
        return following.isupper()
    return not (word.isdigit() and word == before)  # A bare number is an item's label.
