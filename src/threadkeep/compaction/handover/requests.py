"""The user's words in the note: whole while they fit. Then pasted bulk gives way, and after it the oldest messages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from threadkeep.compaction.checkpoint import FIRST_REQUEST, USER, Entry, entry_line
from threadkeep.compaction.clip import clip
from threadkeep.compaction.clip.steps import ASK_THE_USER, fair_shares, question_in
from threadkeep.compaction.handover.conversation import LEFT_OUT
from threadkeep.compaction.handover.stated import Stated
from threadkeep.extract import origin
from threadkeep.extract.chatter import is_chatter
from threadkeep.plurals import counted

_PASTED = 200  # tokens of a message's pasted material that count as the user's words
_PASTED_IN_A_TASK = 1000
_SHORT = 300  # tokens that each message gets before any gets more
_LEAST = 24
_RECENT = 10  # messages


class Requests:
    """`first` and `latest` are the places of those two requests among the entries. A bare "yes" is neither."""

    def __init__(
        self, entries: Sequence[Entry], stated: Stated, count: Callable[[str], int], *, with_latest: bool
    ) -> None:
        self._entries, self._stated, self._count = entries, stated, count
        self._said = [n for n, entry in enumerate(entries) if entry.by_user]
        self.first = next((n for n in self._said if entries[n].label == FIRST_REQUEST), None)
        typed = (n for n in reversed(self._said) if entries[n].label == USER and not is_chatter(entries[n].text))
        self.latest = next(typed, None) if with_latest else None
        if with_latest and self.latest is None:
            self.first, self.latest = None, self.first
        self.size, self._typed_size = cache(self._size), cache(lambda n: count(_typed(entries[n].text)))

    def others(self, tokens: int) -> list[int]:
        """The other messages, newest first, as far as `tokens` reach if each is kept short."""
        said = [n for n in reversed(self._said) if n not in (self.first, self.latest)]
        if len(fitting := self._fitting(said, tokens)) == len(said):
            return fitting
        # A hundred times "go on" must not push out a request.
        telling = (n for age, n in enumerate(said) if age < _RECENT or not is_chatter(self._entries[n].text))
        return self._fitting(telling, tokens)

    def _fitting(self, places: Iterable[int], tokens: int) -> list[int]:
        fitting = []
        for n in places:
            if (tokens := tokens - self._least(n)) < 0:
                break
            fitting.append(n)
        return fitting

    def within(self, granted: Mapping[str, int], query: str, left_out: list[str]) -> dict[int, Entry]:
        """What stays, by its place. `left_out` is told what does not."""
        shares = {n: granted[name] for name, n in (("first", self.first), ("latest", self.latest)) if n is not None}
        others, gap = self.others(granted["user"]), self._count(entry_line(LEFT_OUT)) + 1
        chosen = {n: entry for n, entry in enumerate(self._entries) if entry == LEFT_OUT}
        if len(shares) + len(others) < len(self._said):
            others = self.others(granted["user"] - gap)
            gone = sorted(set(self._said) - {*shares, *others})
            left_out.append(counted(len(gone), "older message") + " of the user's")
            # The mark stands after the last real request that went.
            last = next(
                (n for n in reversed(gone) if not is_chatter(self._entries[n].text)), max(chosen, default=gone[0])
            )
            chosen = {last: LEFT_OUT} if granted["user"] >= gap else {}
        shares |= {n: self._least(n) for n in others}
        tokens = sum(granted[name] for name in ("first", "latest", "user", "pasted")) - gap * len(chosen)
        for goal in (self.want, self.size):
            lacking = [max(0, goal(n) - share) for n, share in shares.items()]
            more = fair_shares(lacking, tokens - sum(shares.values()))
            shares = {n: share + extra for (n, share), extra in zip(shares.items(), more, strict=True)}
        for n, share in shares.items():
            entry = self._marked(self._entries[n])
            if share < self.size(n):
                left_out.append(f"part of the user's message: {' '.join(entry.text[:60].split())}…")
                entry = self._marked(self._clipped(self._entries[n], share, query))
                # A mark is added after clipping, so that it is never parted from its sentence.
                if (excess := self._count(entry_line(entry)) + 1 - share) > 0:
                    entry = self._marked(self._clipped(self._entries[n], share - excess, query))
            chosen |= {n: entry} if entry.text else {}
        return dict(sorted(chosen.items()))

    def _size(self, n: int | None) -> int:
        return 0 if n is None else self._count(entry_line(self._marked(self._entries[n]))) + 1

    def want(self, n: int | None) -> int:
        """The tokens for all that was typed in a message, and some of what was pasted."""
        return self._with_pasted(n, _PASTED_IN_A_TASK if n in (self.first, self.latest) else _PASTED)

    def _least(self, n: int) -> int:
        return min(self._with_pasted(n, _LEAST * 2), _SHORT)

    def _with_pasted(self, n: int | None, tokens: int) -> int:
        return self.size(n) if self.size(n) <= _SHORT else min(self.size(n), self._typed_size(n) + tokens)

    def _marked(self, entry: Entry) -> Entry:
        return Entry(entry.label, self._stated.marked(entry.text))

    def _clipped(self, entry: Entry, tokens: int, query: str) -> Entry:
        typed, tokens = _typed(entry.text), tokens - self._count(entry_line(Entry(entry.label, "\n")))
        keep = self._stated.sentences_to_keep
        if self._count(typed) < tokens:
            keep = [*keep, *filter(None, map(str.strip, typed.splitlines()))]
        text = clip(entry.text, tokens, self._count, query=query or question_in(typed), keep=keep, hint=ASK_THE_USER)
        return Entry(entry.label, text if tokens >= _LEAST else "")


def _typed(text: str) -> str:
    return origin.typed(origin.split(text))
