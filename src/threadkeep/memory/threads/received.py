"""A request as a thread receives it, and what its new messages mean to that thread."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from threadkeep.compaction.options import OriginChoice, checked_origin
from threadkeep.errors import FormatError
from threadkeep.extract import origin
from threadkeep.extract.facts import PatternExtractor
from threadkeep.facts import Ledger
from threadkeep.memory.knowledge.intake import Source
from threadkeep.memory.knowledge.learning import TurnReader, learn
from threadkeep.memory.scope import Scope, moment
from threadkeep.memory.threads.incoming import ClientHistory, Incoming
from threadkeep.memory.threads.outgoing import Sent
from threadkeep.memory.threads.placement import Placement, place
from threadkeep.memory.threads.signing import Signer
from threadkeep.memory.threads.tails import without_tail
from threadkeep.store import LogEntry, Session, View

_MOST_QUESTIONS = 3
_LONG = 200  # messages
_MOST_REHEARSED = 1_500_000  # bytes, whose sentences the encoder's cache can hold


@dataclass
class Received:
    """`history` outlives the request: it is what spares reading the messages that the thread saw last time."""

    thread: str
    given: Sent
    history: ClientHistory
    origins: OriginChoice | None
    _read_with: Signer | None = None
    _views: dict[tuple[bytes, int], View | None] = field(default_factory=dict)

    @property
    def sent(self) -> Sent:
        return replace(self.given, format=self.history.format)

    def read(self, key: bytes) -> None:
        """Hashes the messages that the last request did not have. The key changes if the scope is pruned."""
        if (signer := Signer(key, self.thread)) != self._read_with:
            self.history.update(self.given.given, self.given.body, self.given.originals, self.given.head, signer)
            self._read_with = signer

    def rehearse(self, scope: Scope, *, seen: int) -> None:
        """Reads a long new history once before the store is locked, since the encoder is slow and caches its work.

        `seen` is how many messages the thread's last request had.
        """
        if len(self.history.messages) - seen < _LONG or not isinstance(scope.extractor, PatternExtractor):
            return
        with scope.session() as session:
            first, reader = self.place(session).first_new, TurnReader(session.secrets.first_given())
        turns, room, now = [], _MOST_REHEARSED, moment()
        for n, message in enumerate(self.history.messages[first:], first):
            known = "current", False, message.format.name, message.role, "", self._origin(n) or "", now, message.item
            turn = reader.read(LogEntry._make((n, self.thread, n, 0, b"", b"", *known)), message.pieces)[1]
            if turn and (room := room - len(turn.text.encode(errors="replace"))) >= 0:
                turns.append(turn)
        learn(scope.extractor, Ledger(), turns)

    def place(self, session: Session) -> Placement:
        self.read(session.scope.key)
        placement = place(session, self.thread, self.history)
        if not (self.history.messages or placement.last_known):
            raise FormatError("The request has no messages beside its system prompt.")
        return placement

    def new(self, placement: Placement) -> tuple[list[Incoming], Sequence[bytes]]:
        """The messages that the log lacks, and their chains."""
        return self.history.messages[placement.first_new :], placement.chains[placement.first_new - placement.skip :]

    def view(self, session: Session, placement: Placement) -> View | None:
        """The compaction that stands. It is large, so one call of `fit` reads it once."""
        epoch = session.scope.key, session.scope.generation
        self._views[epoch] = view = session.newest_view(self.thread, placement.start, self._views.get(epoch))
        return view

    def source(self, first: int) -> Source:
        """Of the messages from this one on."""
        now = moment()
        return Source(lambda n: self._time(first + n) or now, lambda n: self._origin(first + n), live=True)

    def questions(self, first_new: int, tail: str | None) -> dict[int, str]:
        """What the user has newly typed since the model last spoke, by the number of its message, likeliest first.

        It need not end the request: clients add system messages, the first words of the reply, or a `tail`.
        """
        messages, found = self.history.messages, {}
        for n in range(len(messages) - 1, first_new - 1, -1):
            pieces = messages[n].pieces
            is_prefill = n == len(messages) - 1 and pieces[0].role == "assistant" and not pieces[0].calls
            if pieces[0].role == "user" and self._origin(n) in (None, "typed"):
                after = messages[n - 1].pieces[0].text if n else ""
                typed = origin.typed(origin.split(pieces[0].text, after=after))
                if typed := typed if tail is None else without_tail(typed, tail):
                    found[n] = typed
            if len(found) == _MOST_QUESTIONS or not (pieces[0].role in ("user", "system") or is_prefill):
                break
        # The time or a count is mostly digits.
        return dict(sorted(found.items(), key=lambda each: 5 * sum(map(str.isdigit, each[1])) > len(each[1])))

    def _index(self, n: int) -> int:
        return self.given.head + self.history.places[n]

    def _origin(self, n: int) -> origin.Origin | None:
        choice, item = self.origins, self.history.messages[n].item
        if choice is None or self.history.messages[n].pieces[-1].role != "user":
            return None
        return checked_origin(choice(item) if callable(choice) else choice.get(self._index(n)))

    def _time(self, n: int) -> datetime | None:
        return self.given.times[self._index(n)] if self.given.times else None
