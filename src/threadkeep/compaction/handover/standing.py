"""What holds wherever in the history it came: the project's instructions, loaded skills, the mode, and the plan."""

import re
from collections.abc import Collection, Sequence

from threadkeep.compaction.checkpoint import Entry
from threadkeep.compaction.scenes import Scene, ToolUse
from threadkeep.extract import clients
from threadkeep.extract.goals import calls_off, verdict
from threadkeep.extract.secrets import mask

_LABELS = {"instructions": "Project instructions", "environment": "Environment", "skill": "Loaded skill"}
_MODE, _PLAN, _PROPOSAL = "Mode", "Plan that the user approved", "Plan that was proposed, and is not approved"
_MOST_CARRIED = 12
_THE_PLAN = re.compile(r"(?:\w+ ){0,2}plano?\b.{0,20}", re.IGNORECASE)


class Standing:
    """Follows the history, and keeps the newest of each thing."""

    def __init__(self, scenes: Sequence[Scene], previous: Sequence[Entry]) -> None:
        # Each with the number of the scene that it came in. None stands for that scene's own message.
        self._held: dict[str, tuple[int, Entry | None]] = {_key(entry): (-1, entry) for entry in previous}
        for n, scene in enumerate(scenes):
            if scene.role == "system" or scene.is_from_an_agent:
                self._read_message(n, scene)
            elif scene.role == "user":
                self._read_user(n, scene)
            else:
                self._read_agent(n, scene)

    def entries(self, without: Collection[int] = ()) -> list[Entry]:
        """For the note. What came in the scenes `without` is still to be seen there."""
        return [entry for n, entry in self._held.values() if entry and n not in without]

    @property
    def scenes(self) -> list[int]:
        """Those that stay as messages: a system message has an authority, and a task may have a cipher, of its own."""
        held = sorted(n for n, entry in self._held.values() if entry is None)
        return held[:1] + held[1:][-_MOST_CARRIED:]

    def _read_message(self, n: int, scene: Scene) -> None:
        text = scene.step[0].text
        kind = clients.notice(text).kind
        if kind in ("planning", "not planning"):
            self._held[_MODE] = n, None
        elif scene.role != "system":
            self._held |= {f"task {n}": (n, None)} if kind != "report" else {}
        elif text.strip() and not clients.is_reminder(text):
            self._held[text.partition(">")[0] if text.startswith("<") else text] = n, None

    def _read_user(self, n: int, scene: Scene) -> None:
        for kind, text in scene.notices:
            if kind in _LABELS:
                self._hold(n, _LABELS[kind], text)
            elif kind == "planning" and _MODE not in self._held:  # later reminders only point back to the first
                self._hold(n, _MODE, text)
            elif kind == "not planning":
                self._held.pop(_MODE, None)
        if _PLAN in self._held and any(_THE_PLAN.fullmatch(what) for what in calls_off(scene.typed)):
            del self._held[_PLAN]
        if _PROPOSAL in self._held and (accepted := verdict(scene.typed)) is not None:
            at, proposal = self._held.pop(_PROPOSAL)
            if accepted and proposal:
                self._hold(at, _PLAN, proposal.text)

    def _read_agent(self, n: int, scene: Scene) -> None:
        for use in scene.uses:
            if not use.flagged and use.refusal is None:
                self._read_use(n, use)
        for message in scene.step:
            if message.role == "assistant" and (proposed := clients.PROPOSED_PLAN.search(message.text)):
                self._hold(n, _PROPOSAL, proposed[1])

    def _read_use(self, n: int, use: ToolUse) -> None:
        if use.tool in clients.ENTERS_PLANNING:
            self._hold(n, _MODE, use.result)
        elif use.tool in clients.PRESENTS_PLAN and clients.APPROVAL.search(use.result[:200]):
            self._held.pop(_MODE, None)
            self._hold(n, _PLAN, clients.approved_plan(use.arguments, use.result))
        elif use.tool in clients.SKILL_TOOLS and not use.result.startswith(clients.SKILL_FOLLOWS):
            self._hold(n, _LABELS["skill"], use.result)
        elif _PROPOSAL in self._held and any(action.verb == "changed" for action in use.actions):
            # The work went on after a reply that we could not read, so we cannot say that the plan was refused.
            at, proposal = self._held.pop(_PROPOSAL)
            self._hold(
                at, "Plan that was proposed; the user's reply is in the conversation", proposal.text if proposal else ""
            )

    def _hold(self, n: int, label: str, text: str) -> None:
        if text.strip():
            entry = Entry(label, mask(text.strip()))
            self._held[_key(entry)] = n, entry


def _key(entry: Entry) -> str:
    """There may be several sets of instructions and several skills. Their opening tells them apart."""
    several = entry.label in (_LABELS["instructions"], _LABELS["skill"])
    return f"{entry.label} {entry.text[:80]}" if several else entry.label
