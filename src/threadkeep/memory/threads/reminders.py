"""Recalls passages for a new user turn, unasked."""

from collections.abc import Callable
from dataclasses import dataclass, field

from threadkeep.errors import ThreadkeepError
from threadkeep.memory.knowledge.corpus import StoredCorpus
from threadkeep.memory.scope import Scope
from threadkeep.memory.threads.branches import departure
from threadkeep.memory.threads.received import Received
from threadkeep.recall import Recall
from threadkeep.store import Session

_SHARE_OF_BUDGET, _MOST_TOKENS = 0.08, 800


@dataclass(frozen=True)
class Reminder:
    recall: Recall = field(default_factory=Recall)
    generation: int = 0
    """Of the scope when it was recalled. After an erasure it may hold what was erased."""
    problems: tuple[str, ...] = ()


def reminder_for(
    request: Received, scope: Scope, corpus: StoredCorpus, budget: int, count: Callable[[str], int]
) -> Reminder:
    """Clearly relevant passages that the model cannot see. This may have an index to build, so it locks nothing."""
    with scope.session() as session:
        generation = session.scope.generation
        questions, shown = _questions_and_shown(session, request) if session.scope.messages else ([], set())
        if len(shown) >= session.scope.messages:
            return Reminder()
    room = int(min(budget * _SHARE_OF_BUDGET, _MOST_TOKENS))
    try:
        recalls = (corpus.recall(question, room, count, exclude=shown, only_clear=True) for question in questions)
        return Reminder(next((each for each in recalls if each.hits), Recall()), generation)
    except ThreadkeepError as error:  # an embeddings endpoint may be down, and the turn must go on
        return Reminder(problems=(f"Nothing was recalled: {error}",))


def _questions_and_shown(session: Session, request: Received) -> tuple[list[str], set[int]]:
    placement = request.place(session)
    if not request.questions(placement.first_new, None):
        return [], set()
    leaving = departure(session, request.thread, placement.last_known, *request.new(placement))
    if not (questions := request.questions(placement.first_new, leaving.tail)):
        return [], set()
    view = request.view(session, placement)
    kept = [at for at, _ in view.items or () if at is not None] if view else [placement.start]
    shown = set(session.numbers(request.thread, min(kept, default=view.covers if view else 0)).values())
    if leaving.cause == "restart":  # the model sees none of that any more
        shown -= {entry.number for entry in leaving.left}
    notes = session.notes_after(request.thread, placement.start, view)
    shown |= {int(ref[1:]) for note in notes for ref in note.refs if ref.startswith("m")}
    return list(questions.values()), shown
