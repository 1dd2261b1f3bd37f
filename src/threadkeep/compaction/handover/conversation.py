"""The history as entries of the note, before anything gives way: the user's words, the agent's, and its work."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from threadkeep.compaction import checkpoint as labels
from threadkeep.compaction.checkpoint import Entry, quote, quote_lines
from threadkeep.compaction.scenes import Scene, ToolUse
from threadkeep.compaction.strategy import Job
from threadkeep.extract import clients
from threadkeep.extract.actions import process_polled
from threadkeep.extract.chatter import is_chatter
from threadkeep.extract.gist import shorten
from threadkeep.wire import Message

LEFT_OUT = Entry("Left out", "older messages, some of the user's among them")

_STRETCH = 15  # steps of work that one line stands for
_RECENT = 600  # scenes, at least, in which the agent's part is read
_RELAYED = "Passed on by a tool as the user's words"
_PLAN_APPROVED = Entry("Plan", "the user approved it")


def conversation(earlier: Sequence[Entry], scenes: Sequence[Scene], job: Job) -> list[Entry]:
    """The entries of an earlier note, and then those of the scenes."""
    far = max(0, len(scenes) - max(_RECENT, job.most // 20))
    entries = [*earlier]
    for scene in scenes[:far]:
        entries += [*(entry for entry in _from_others(scene) if entry.label == labels.EARLIER), *_from_user(scene)]
    entries += _told(scenes[far:], job.ref)
    entries = [entry for entry, _ in groupby(entries)]  # a user who retries says the same again
    for n, entry in enumerate(entries):
        if entry.label in (labels.FIRST_REQUEST, labels.EARLIER, LEFT_OUT.label):
            break
        if entry.label == labels.USER and not is_chatter(entry.text):
            entries[n] = Entry(labels.FIRST_REQUEST, entry.text)
            break
    return entries


def _told(scenes: Sequence[Scene], ref: Callable[[Message], str]) -> Iterator[Entry]:
    stretch: list[Scene] = []
    for scene in scenes:
        stretch += [scene] if scene.uses else []
        told = [*_from_others(scene), *_from_user(scene)]
        if scene.role == "assistant" and not scene.uses and (said := _said(scene)):
            told.append(Entry(labels.ANSWERED, quote_lines(said)))
        if told or len(stretch) == _STRETCH:
            yield from (*_folded(stretch, ref), *told)
            stretch = []
    yield from _folded(stretch, ref)


def _from_user(scene: Scene) -> Iterator[Entry]:
    if scene.request:
        command = next((f"{text} " for kind, text in scene.notices if kind == "command"), "")
        local = "<local-command" in scene.step[0].text  # it went to the client, and what follows is another request
        yield Entry(labels.USER, ("" if local else command) + scene.masked_request)
    for use in scene.uses:
        if use.answers:
            yield Entry(labels.USER_CHOSE, scene.secrets.mask(use.answers))
        elif use.refusal:
            what = "the plan" if use.tool in clients.PRESENTS_PLAN else "a tool call"
            # Without the client's mark, a file or a page that the tool fetched could have said the same.
            is_sure = use.flagged or all(action.verb in ("changed", "deleted") for action in use.actions)
            said = scene.secrets.mask(use.refusal)
            yield Entry(f"{labels.USER} (refusing {what})", said) if is_sure else Entry(_RELAYED, quote_lines(said))
        elif use.tool in clients.PRESENTS_PLAN and clients.APPROVAL.search(use.result[:200]) and not use.flagged:
            yield _PLAN_APPROVED
        elif relayed := clients.TYPED_MEANWHILE.match(clients.without_reminder(use.result)[1]):
            yield Entry(_RELAYED, quote_lines(scene.secrets.mask(relayed[1])))


def _from_others(scene: Scene) -> Iterator[Entry]:
    for kind, text in scene.notices:
        if kind in ("summary", "report"):
            yield Entry(
                labels.EARLIER if kind == "summary" else labels.DELEGATED, quote_lines(scene.secrets.readable(text))
            )
    for use in scene.uses:
        reports = use.tool in clients.DELEGATING_TOOLS and not use.result.startswith(clients.DELEGATED_IN_BACKGROUND)
        if reports and not use.flagged and use.output.strip():
            yield Entry(labels.DELEGATED, quote_lines(use.output))


def _said(scene: Scene) -> str:
    """Less what stands elsewhere: a plan, a provider's summary, or the command that the agent gave in its text."""
    text = clients.PROPOSED_PLAN.sub("", scene.said) if "<proposed_plan>" in scene.said else scene.said
    if scene.notices:
        text = text.partition(scene.secrets.readable(scene.notices[0].text)[-200:])[2]
    if scene.uses and not scene.uses[-1].tool:
        text = text.partition("```")[0].removeprefix("THOUGHT:")
    return text.strip()


def _folded(stretch: Sequence[Scene], ref: Callable[[Message], str]) -> Iterator[Entry]:
    """What the agent said along the way, and one line for what it did."""
    if said := "\n".join(filter(None, map(_said, stretch))):
        yield Entry(labels.NOTED, quote_lines(said))
    if did := _did([use for scene in stretch for use in scene.uses]):
        first, last = ref(stretch[0].step[0]), ref(stretch[-1].step[-1])
        yield Entry(f"{labels.TOOLS} ({first}-{last})" if first and last else labels.TOOLS, did)


def _did(uses: list[ToolUse]) -> str:
    done: dict[str, dict[str, None]] = {
        verb: {} for verb in ("read", "searched", "changed", "deleted", "ran", "called")
    }
    for use in uses:
        for verb, target, _ in use.actions if not process_polled(use.arguments) else ():
            name = target.rstrip("/").rpartition("/")[2] if verb in ("read", "changed", "deleted") else target
            if use.refusal is not None:
                done.setdefault(f"the user refused to have {verb}", {})[name] = None
            elif verb in ("ran", "called") or not use.flagged:
                done[verb][name] = None
    return "; ".join(_listed(verb, list(names)) for verb, names in done.items() if names)


def _listed(verb: str, names: list[str]) -> str:
    if verb == "searched":
        return verb
    most = 4 if verb in ("read", "changed", "deleted") else 2
    shown = [shorten(name, 70) for name in names[-most:]]
    listed = quote(", ".join(shown)) if most == 4 else ", ".join(map(quote, shown))
    return f"{verb} {listed}" + (f" and {len(names) - most} more" if len(names) > most else "")
