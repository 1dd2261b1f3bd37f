"""The default strategy: a checkpoint with the goal, rules, digest and details, then the recent turns verbatim."""

from __future__ import annotations

from dataclasses import replace

from threadkeep.compaction.brief import Brief, fingerprint
from threadkeep.compaction.checkpoint import SECTION_TOKENS, Checkpoint, Entry, entry_line, quote, rule_line
from threadkeep.compaction.clip import clip
from threadkeep.compaction.details import Details
from threadkeep.compaction.digest import Digest, open_todos
from threadkeep.compaction.evidence import evidence
from threadkeep.compaction.recent import carried, recent
from threadkeep.compaction.scenes import Scene, scenes_of
from threadkeep.compaction.shrink import fair_shares, shrink, smallest
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.errors import BudgetError
from threadkeep.wire import Message
from threadkeep.wire.meter import MESSAGE_TOKENS

# Who gets room, in this order, up to this share of it. What is left goes to older turns.
_LADDER = (
    ("latest", 0.25),
    ("goal", 0.25),
    ("rules", 0.40),
    ("latest", 0.45),
    ("goal", 0.45),
    ("last step", 0.12),
    ("rules", 0.70),
    ("carried", 0.20),
    ("closing", 0.10),
    ("todos", 0.08),
    ("digest", 0.08),
    ("details", 0.42),
    ("last step", 0.18),
    ("digest", 0.17),
)
_DETAILS_OF_BUDGET = 0.35
_OVERSIZED = 0.20  # of the room; a larger step may be clipped
_LEAST_REQUEST = 40  # tokens for a few words of the request, under their heading
_HINT = "Ask the user if you need the rest."


class Keep:
    name = "keep"

    def compact(self, job: Job) -> Draft:
        scenes = scenes_of(job)
        brief = Brief(scenes, job)
        return _clipped_only(job, scenes, brief) or _Plan(job, scenes, brief).draft()


def _clipped_only(job: Job, scenes: list[Scene], brief: Brief) -> Draft | None:
    """A short history with one huge message needs no checkpoint."""
    if job.previous or job.goal or job.rules or scenes[0].role != "user" or len(scenes) * MESSAGE_TOKENS > job.room:
        return None
    sizes = [job.meter.messages(scene.step) for scene in scenes]
    shares = fair_shares(sizes, job.room - job.reserved)
    cut = [(size, share) for size, share in zip(sizes, shares, strict=True) if share < size]
    if len(cut) > 1 or any(share < job.room * 0.45 for _, share in cut):
        return None
    messages = _messages(job, scenes, brief, dict(enumerate(shares)))
    if messages is None:
        return None
    said = "\n".join(message.text for message in messages if message.role == "user")
    # What lifts a rule must stay as surely as the rule.
    needed = [rule.text for rule in brief.rules] + brief.sequels
    return Draft(messages, rules=[rule.text for rule in brief.rules]) if all(s in said for s in needed) else None


def _messages(job: Job, scenes: list[Scene], brief: Brief, shares: dict[int, int]) -> list[Message] | None:
    query, keep = (brief.latest or brief.goal)[:2000], [rule.text for rule in brief.rules] + brief.sequels
    messages: list[Message] = []
    for n, share in sorted(shares.items()):
        scene = scenes[n]
        if scene.role == "user":  # a question about pasted material is at one of its ends
            step = shrink(scene.step, share, job.meter, _ends(query if n != brief.latest_at else scene.typed), keep)
        else:
            step = shrink(scene.step, share, job.meter, f"{query}\n{scene.said[-500:]}")
        if step is None:
            return None
        messages += step
    return messages


def _ends(text: str) -> str:
    lines = text.strip().splitlines() or [""]
    return text if len(text) < 600 else f"{lines[0][:200]} {lines[-1][-300:]}"


class _Plan:
    """Shares the room among the parts of one compaction, and then fills each."""

    def __init__(self, job: Job, scenes: list[Scene], brief: Brief) -> None:
        self.job, self.scenes, self.brief = job, scenes, brief
        self.count = job.meter.text
        self.previous = job.previous or Checkpoint()
        self.details = Details(scenes, self.previous.details, self.count)
        self.digest = Digest(scenes, self.previous.digest, brief.rule_sentences, brief.goal_at, self.count)
        self.todos = open_todos(scenes, self.previous.todos)
        self.closing = brief.closing(under_way=bool(scenes and scenes[-1].deeds))
        self.left_out: list[str] = []
        self.base = self._never_cut()
        self.free = job.room - self._size(self.base) - MESSAGE_TOKENS
        self.granted = dict.fromkeys((name for name, _ in _LADDER), 0)

    def draft(self) -> Draft:
        """Without recent turns if the last step is too much even when clipped, as a large batch of calls can be."""
        free = self.free
        if self.scenes and (shares := self._share(keep_last=True)):
            messages = _messages(self.job, self.scenes, self.brief, shares)
            if messages is not None:
                return self._fill(shares, messages)
        self.free, self.granted = free, dict.fromkeys(self.granted, 0)
        self._share(keep_last=False)
        return self._fill({}, [])

    def _never_cut(self) -> Checkpoint:
        job, brief = self.job, self.brief
        # Pins that came from an earlier checkpoint are pins still.
        bare = Checkpoint(goal=brief.goal if job.goal else "", pinned=brief.pinned)
        sections = {name: self.count(text) + 2 for name, text in bare.sections().items()}
        items = {"goal": sections.get("goal", 0), "rules": sections.get("pinned", 0)}
        items["the shortest checkpoint"] = self._size(Checkpoint()) + MESSAGE_TOKENS + _LEAST_REQUEST
        if sum(items.values()) > job.room:
            raise BudgetError(job.room, items)
        full = replace(bare, replaces=999_999, seen="99:abcdef")
        return full if self._size(full) + 4 * _LEAST_REQUEST <= job.room else bare

    def _share(self, *, keep_last: bool) -> dict[int, int]:
        """Grants room to each section, and returns the scenes that stay, with the tokens for each."""
        job, brief, last = self.job, self.brief, len(self.scenes) - 1
        self.carried = carried(self.scenes, int(job.room * dict(_LADDER)["carried"]), job.meter) if keep_last else {}
        wants = self._wants()
        request_is_last = keep_last and brief.latest_at == last
        if request_is_last:
            wants["latest"], wants["last step"] = wants["last step"], 0
            wants["goal"] *= brief.goal_at != last
        floor = smallest(self.scenes[last].step, job.meter) + job.reserved if keep_last else 0
        for name, share in _LADDER:
            most = max(int(job.room * share), _LEAST_REQUEST if name in ("latest", "goal") else 0)
            if name == ("latest" if request_is_last else "last step") and floor <= job.room * 0.6:
                most = max(most, floor)
            self._grant(name, min(wants[name], most))
        # A message gives up its bulk only after older turns have gone, unless it could never be whole.
        for name in ("latest", "goal", "last step", "rules"):
            lacking = wants[name] - self.granted[name]
            self._grant(name, self.granted[name] + (lacking if lacking <= self.free else self.free // 2))
        for_last = self.granted["latest" if request_is_last else "last step"]
        if not keep_last or for_last < floor:
            return {}
        if self.granted["carried"] < wants["carried"]:
            self.carried = carried(self.scenes, self.granted["carried"], job.meter)
        refunds = dict(self.carried)
        for at, name in ((brief.latest_at, "latest"), (brief.goal_at, "goal")):
            if at is not None:
                refunds[at] = refunds.get(at, 0) + self.granted[name]
        oversized = int(job.room * _OVERSIZED)
        return self.carried | recent(self.scenes, for_last - job.reserved, self.free, oversized, refunds, job.meter)

    def _wants(self) -> dict[str, int]:
        job, brief, end = self.job, self.brief, max(0, len(self.scenes) - 1)
        self.most_details = int(min(job.budget * _DETAILS_OF_BUDGET, job.room * dict(_LADDER)["details"]))
        everything = Checkpoint(
            goal="" if job.goal else brief.goal,
            latest=brief.latest,
            rules=brief.rules,
            digest=self.digest.within(job.room // 4, end),
            todos=self.todos,
            details=self.details.within(self.most_details),
        )
        wants = dict.fromkeys(self.granted, 0) | {name: self.count(s) + 3 for name, s in everything.sections().items()}
        return wants | {
            "details": min(wants["details"], self.most_details),
            "closing": self.count(self.closing) + 2,
            "carried": sum(self.carried.values()),
            "last step": job.meter.messages(self.scenes[-1].step) + job.reserved if self.scenes else 0,
        }

    def _grant(self, name: str, tokens: int) -> None:
        more = max(0, min(tokens - self.granted[name], self.free))
        self.granted[name] += more
        self.free -= more

    def _fill(self, shares: dict[int, int], messages: list[Message]) -> Draft:
        job, brief, granted = self.job, self.brief, self.granted
        start = len(self.scenes)
        while start - 1 in shares:
            start -= 1
        cut = {message.index for n in range(start) if n not in shares for message in self.scenes[n].step}
        note = replace(
            self.base,
            replaces=self.base.replaces and self.previous.replaces + len(cut),
            seen=self.base.seen and fingerprint(self._user_messages(shares, messages)),
            closing=self.closing if self.count(self.closing) + 2 <= granted["closing"] else "",
        )
        if not job.goal and brief.goal_at not in shares:
            note.goal = self._request("the goal", brief.goal, granted["goal"])
        if brief.latest_at not in shares:
            note.latest = self._request("the latest request", brief.latest, granted["latest"])
        self._fill_rules(note)
        if self.base.replaces:  # quoted text needs the line that says what it is
            self._fill_history(note, start, messages)
        sections = {name: self.count(text) for name, text in note.sections().items()}
        rules = [*note.pinned, *(rule.text for rule in note.rules)]
        return Draft(messages, note.render(), sections, rules, self.left_out)

    def _user_messages(self, shares: dict[int, int], messages: list[Message]) -> list[Message]:
        asked = {self.scenes[n].step[0].index for n in shares if self.scenes[n].role == "user"}
        return [message for message in messages if message.role == "user" and message.index in asked]

    def _request(self, name: str, text: str, tokens: int) -> str:
        if not text or self.count(Checkpoint(latest=text).sections()["latest"]) <= tokens:
            return text
        self.left_out.append(f"part of {name}")
        query = _ends(self.brief.latest or text)
        return clip(text, max(0, tokens - SECTION_TOKENS), self.count, query=query, hint=_HINT)

    def _fill_rules(self, note: Checkpoint) -> None:
        rules, tokens = self.brief.rules, self.granted["rules"]
        note.rules = rules
        if rules and self.count(note.sections()["rules"]) > tokens:
            tokens -= 2 * SECTION_TOKENS
            kept = set()
            for rule in self.brief.ranked_rules:
                if (cost := self.count(rule_line(rule)) + 1) <= tokens:
                    kept.add(rule)
                    tokens -= cost
            note.rules = [rule for rule in rules if rule in kept]
            note.rules_left_out = len(rules) - len(kept) if tokens >= 0 else 0
            self.left_out += [f"the rule: {rule.text}" for rule in rules if rule not in kept]

    def _fill_history(self, note: Checkpoint, start: int, messages: list[Message]) -> None:
        """To-dos, details and digest, in what the rest has left."""
        job, granted = self.job, self.granted
        room = job.room - MESSAGE_TOKENS - job.meter.messages(messages) - (job.reserved if messages else 0)
        tokens = granted["todos"] - SECTION_TOKENS // 2
        note.todos = [todo for todo in self.todos if (tokens := tokens - self.count(f"- {quote(todo)}")) >= -4]
        last = self._evidence(start, granted["digest"] // 2) if messages else self._last_result(granted["last step"])
        for_digest = granted["digest"] - SECTION_TOKENS // 2 - (self._lines(last) if messages else 0)
        note.digest = self.digest.within(for_digest, start) + last
        shown = [note.render(), *(part.text for message in messages for part in message.parts)]
        tokens = min(self.most_details, room - self._size(note)) - SECTION_TOKENS // 2
        note.details = self.details.within(tokens, "\n".join(shown))
        if (spare := room - self._size(note) - SECTION_TOKENS) > 40:
            note.digest = self.digest.within(for_digest + spare, start) + last
        if len(note.todos) < len(self.todos):
            self.left_out.append(f"{len(self.todos) - len(note.todos)} to-dos")

    def _evidence(self, start: int, tokens: int) -> list[Entry]:
        found = evidence(self.scenes[:start], self.scenes[-1].typed) if self.scenes[-1].role == "user" else []
        return [entry for n, entry in enumerate(found, 1) if self._lines(found[:n]) <= tokens]

    def _lines(self, entries: list[Entry]) -> int:
        return sum(self.count(entry_line(entry)) + 1 for entry in entries)

    def _last_result(self, tokens: int) -> list[Entry]:
        outputs = "\n".join(deed.output for scene in self.scenes[-1:] for deed in scene.deeds)
        empty = Entry("Last result", "")
        tokens -= self.count(entry_line(empty)) + SECTION_TOKENS
        text = clip(outputs, max(0, tokens), lambda text: self.count(quote(text)), query=self.brief.latest)
        return [empty._replace(text=quote(text))] if text else []

    def _size(self, note: Checkpoint) -> int:
        return self.count(note.render())
