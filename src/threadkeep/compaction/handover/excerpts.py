"""Chooses what stays of the agent's words: whole sentences in their place, those that the next model needs most.

Most of a sentence's worth comes from where it stands and whether its words are taken up again, which holds in any
language. English cue words only adjust that.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from threadkeep.compaction import checkpoint as labels
from threadkeep.compaction.checkpoint import Entry, entry_line
from threadkeep.extract.sentences import spans
from threadkeep.extract.terms import terms

_GAP = "…"
_READ = 12  # times as much text as there is room for competes for it
_BARE_REPLY = 30  # characters
_RUN = 260  # characters
_REPEATED = 0.7  # the share of its pairs of words, already in the note, from which a piece adds nothing

# Worth, by the entry that a piece is from and by its form.
_WORTH = {labels.ANSWERED: 1.0, labels.NOTED: 0.85, labels.TOOLS: 0.6, labels.DELEGATED: 0.4}
_OF_A_SUMMARY = 2.5
_BULLET, _ROW, _INTENDS, _CODE, _LOOKS = 0.9, 0.6, 0.6, 0.2, 0.1
_LEAST_WORTH = 0.11

_HEADING = re.compile(r"#{1,6} |\*\*[^*]{1,80}\*\*:?$|.{1,120}[:：](?:\*\*)?$")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)]) ")
_INTENTION = re.compile(
    r"(?:(?:now|next|first|then|finally|so|ok(?:ay)?|wait|actually|also|but|good|great|perfect)[,.!]? ){0,2}"
    r"(?:let me|let's|i['’]ll|i need to|now (?:i|update|add|run|fix|check|remove)|i['’]m \w+ing)\b",
    re.IGNORECASE,
)
_LOOKING = re.compile(
    r"\b(?:check|look|read|see|search|find|run|verify|examine|explore|trace|start|know)", re.IGNORECASE
)
_REASON = re.compile(
    r"\b(?:because|since|instead|rather than|to avoid|so that|so (?:it|the|we)|revert|undo)\b", re.IGNORECASE
)
_TELLING = re.compile(
    r"""\b(?: cause[sd]? | because | since | so | means | issue | problem | bug | reason | turns\ out | found
      | confirm\w* | decided | instead | rather | recommend | should | but | only | not | no | never | \w+n't
      | fix(?:ed)? | added | removed | reverted | pass(?:es|ed)? | fail\w* | remain\w* | still | now )\b""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(eq=False)
class _Piece:
    """A line, a block of code, or a few sentences of a long line. `lead` is the line that introduces it."""

    entry: int
    line: int
    text: str
    worth: float
    lead: _Piece | None = None

    def with_leads(self) -> Iterator[_Piece]:
        piece: _Piece | None = self
        while piece:
            yield piece
            piece = piece.lead

    @cached_property
    def words(self) -> list[str]:
        return terms(self.text[:1000])


def excerpts(
    rivals: Sequence[Entry | None], tokens: int, count: Callable[[str], int], following: str = ""
) -> dict[int, Entry]:
    """What stays of the entries that are not the user's, by their place. `following` is what the user says next."""
    entries = [entry or Entry("", "") for entry in rivals]
    pieces = _pieces_by_entry(entries, tokens)
    _weigh(pieces, entries, following)
    chosen: set[_Piece] = set()
    begun: set[int] = set()
    known: set[tuple[str, str]] = set()
    for piece in sorted((p for some in pieces.values() for p in some), key=lambda piece: -piece.worth):
        if piece.worth < _LEAST_WORTH or tokens < 8:
            break
        pairs = set(pairwise(["", *piece.words, ""]))
        if len(pairs & known) >= _REPEATED * len(pairs):
            continue
        new = [each for each in piece.with_leads() if each not in chosen]
        cost = sum(count(each.text) + 2 for each in new)
        cost += 0 if piece.entry in begun else count(entry_line(Entry(entries[piece.entry].label, "«»")))
        if cost <= tokens:
            chosen.update(new)
            begun.add(piece.entry)
            known |= pairs
            tokens -= cost
    return {n: _joined(entries[n], pieces[n], chosen) for n in sorted(begun)}


def _pieces_by_entry(entries: Sequence[Entry], tokens: int) -> dict[int, list[_Piece]]:
    pieces, unread = {}, max(tokens, 2000) * 4 * _READ
    for n in reversed(range(len(entries))):
        label, text = entries[n]
        if text and not entries[n].by_user and (unread > 0 or label in (labels.SUMMARY, labels.EARLIER)):
            pieces[n] = list(_pieces(n, text[1:-1])) if _is_prose(entries[n]) else [_Piece(n, 0, text, 1.0)]
            unread -= len(text)
    return pieces


def _is_prose(entry: Entry) -> bool:
    return entry.text.startswith("«") and entry.text.count("«") == 1 and entry.text.endswith("»")


def _pieces(entry: int, text: str) -> Iterator[_Piece]:
    """Each with the worth of its form."""
    leads: list[tuple[int, _Piece]] = []  # that are open, each with its depth
    for n, line in _lines(text):
        listed, is_heading = bool(_ITEM.match(line)) or line.startswith("|"), line.startswith("#")
        depth = 0 if is_heading else 2 + len(line) - len(line.lstrip()) if listed or "```" in line else 1
        leads = [(above, piece) for above, piece in leads if above < depth]
        lead, plain = leads[-1][1] if leads else None, line.replace("**", "")
        if line.lstrip().startswith("```"):
            found = [_Piece(entry, n, line, _CODE, lead)]
        elif _HEADING.match(line.strip()) and not _INTENTION.search(line) and len(line) < 90:
            found = [_Piece(entry, n, plain, 0.0, lead)]
        else:
            form = _ROW if line.startswith("|") else _BULLET if listed and not line.lstrip()[0].isdigit() else 1.0
            found = [_Piece(entry, n, run, form * _substance(run), lead) for run in _runs(plain)]
        yield from found
        if listed or not found[-1].worth or found[-1].text.endswith((":", "：")):
            leads.append((depth, found[0] if listed else found[-1]))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those with words in them. A block of code counts as one."""
    lines = iter(enumerate(text.split("\n")))
    for n, line in lines:
        for _, inner in lines if line.lstrip().startswith("```") else ():
            line += f"\n{inner}"
            if inner.lstrip().startswith("```"):
                break
        if any(map(str.isalnum, line)):
            yield n, line


def _substance(run: str) -> float:
    """A sentence that announces the next call says little, unless it gives a reason or a course of action."""
    if not (_INTENTION.match(run) or (run.endswith((":", "：")) and len(spans(run)) == 1)):
        return 1.0
    return 1.0 if _REASON.search(run) else _LOOKS if _LOOKING.search(run[:40]) else _INTENDS


def _runs(line: str) -> list[str]:
    """Sentences that follow each other lean on each other, so they stay together up to a length."""
    starts, announced = [0], False
    for start, end in spans(line):
        announces = bool(_INTENTION.match(line, start))
        if start > starts[-1] + 8 and (announces != announced or end - starts[-1] > _RUN):
            starts.append(start)
        announced = announces
    return [line[start:end].rstrip() for start, end in pairwise([*starts, len(line)])]


def _weigh(pieces: dict[int, list[_Piece]], entries: Sequence[Entry], following: str) -> None:
    """An entry ages with each later message of the user's, and a little with each stretch of work."""
    spread = Counter(word for some in pieces.values() for word in {word for piece in some for word in piece.words})
    rarity = {word: math.log(1 + len(pieces) / entries_with) for word, entries_with in spread.items()}
    reply, later, age = following, set[str](), 0.0
    for n in reversed(range(min(pieces, default=0), len(entries))):
        label, some = entries[n].label, pieces.get(n, [])
        if entries[n].by_user:
            reply, age = entries[n].text, age + 1
            later.update(terms(reply[:2000]))
        echoed = set(terms(reply[:2000])) if some else set()
        is_pointer = label.startswith(labels.TOOLS)
        for place, piece in enumerate(some):
            piece.worth *= _WORTH.get(labels.TOOLS if is_pointer else label, _OF_A_SUMMARY)
            piece.worth *= (1.3 if age < 1 else 1) / (1 + age / 4) ** 0.4 / len(some) ** 0.1
            if not is_pointer:
                ends = _at_the_ends(piece, place, len(some), reply) if label == labels.ANSWERED else 0
                piece.worth *= (1 + ends + _taken_up(piece, echoed, later, rarity) + _cues(piece)) * _size(piece)
        _keep_lists_together(some)
        later.update(word for piece in some for word in piece.words if label == labels.ANSWERED and age < 2)
        age += 0.25 * is_pointer
    newest = next((some for n, some in pieces.items() if entries[n].label == labels.NOTED), None)
    if newest and not following and not any(entry.by_user for entry in entries[newest[-1].entry :]):
        newest[-1].worth = _OF_A_SUMMARY  # where the agent stopped


def _keep_lists_together(pieces: list[_Piece]) -> None:
    """One of several numbered steps or options misleads without the others."""
    numbered = (piece for piece in pieces if _ITEM.match(piece.text) and piece.text.lstrip()[0].isdigit())
    for lead, group in groupby(numbered, lambda piece: piece.lead):
        items = list(group)
        best = max(each.worth for each in (lead, *items) if each)
        for item in items:
            item.worth = max(item.worth, 0.85 * best)


def _at_the_ends(piece: _Piece, place: int, pieces: int, reply: str) -> float:
    """An answer opens with its verdict, and closes with what the user then replies to."""
    asks = place >= pieces - 3 and any(mark in piece.text for mark in "?？")
    is_agreed_to = 0 < len(reply) <= _BARE_REPLY  # "yes" or "1+2" means nothing without it
    return 0.3 * (place in (0, pieces - 1)) + 0.8 * asks + 0.5 * is_agreed_to


def _taken_up(piece: _Piece, reply: set[str], later: set[str], rarity: Mapping[str, float]) -> float:
    """By the user's next message, and by the rest of the conversation."""
    words = set(piece.words)
    in_reply, in_later, in_all = (sum(rarity[word] for word in some) for some in (words & reply, words & later, words))
    return 0.6 * min(1, in_reply / 6) + 0.6 * in_later / (in_all + 6)


def _cues(piece: _Piece) -> float:
    return 0.3 * min(2, len(_TELLING.findall(piece.text)))


def _size(piece: _Piece) -> float:
    """A few words say little, and many cost much."""
    return min(1, len(set(piece.words)) / 5) * math.pow(20 / max(20, len(piece.words)), 0.25)


def _joined(entry: Entry, pieces: list[_Piece], chosen: set[_Piece]) -> Entry:
    """An ellipsis stands for what is left out."""
    if not _is_prose(entry):
        return entry
    text, line = "", None
    for piece in pieces:
        if piece in chosen:
            text += (" " if piece.line == line or text == _GAP else "\n" if text else "") + piece.text
            line = piece.line
        elif piece.worth >= _LEAST_WORTH or piece.text.startswith("```"):
            text += "" if text.endswith((_GAP, "```")) else f" {_GAP}" if text else _GAP
    return Entry(entry.label, f"«{text}»")
