"""Requests that their provider accepts, with every kind of item that it documents and some that it does not.

`generated(seed)` gives a format, a request, and whether its model binds thinking to its prefix. `tried` holds a
compaction of one to the promises. `python -m support.generated COUNT [FIRST_SEED]` tries that many, from tests/.
"""

import copy
import json
import random
import sys
from collections import Counter
from contextlib import suppress

import threadkeep
from support import provider, refusals
from support.refusals import digest, thinking_signature

_WORDS = "the a ledger parser failed passes under src/app.py row 17 because 账本 cache retry 🙂 never round up".split()  # noqa: SIM905
_DEFERRED = ("weather", "stocks", "tides")
_MARK = {"cache_control": {"type": "ephemeral"}}


class _History:
    """A subclass adds to `items` in `ask`, `work`, `answer` and `extra`."""

    def __init__(self, chance, model):
        self.chance, self.model, self.items, self.step, self.open = chance, model, [], 0, []
        self.bound, self.in_loop, self.body = model.endswith("5-1"), False, {"model": model}
        self.calls_at = []
        """How many of the items there were at each call of the model."""

    def one(self, *choices):
        return self.chance.choice(choices)

    def sometimes(self, share=0.2):
        return self.chance.random() < share

    def words(self):
        return " ".join(self.chance.choices(_WORDS, k=self.one(2, 5, 12, 30, 30, 200)))

    def tool(self):
        return self.one("read", "run", *_DEFERRED)

    def ids(self, thought=False):
        return [f"{'call' if thought else 'plain'}_{self.step}_{n}" for n in range(self.one(1, 1, 1, 2, 3))]

    def played(self):
        self.ask()
        for step in range(self.one(1, 3, 5, 8, 12)):
            self.step = step
            self.extra()
            self.calls_at.append(len(self.items))
            if self.sometimes(0.65):
                self.work()
                self.in_loop = True
            else:
                self.answer()
                self.ask()
                self.in_loop = False
        self.extra()
        return self.body


class _Anthropic(_History):
    def __init__(self, chance, model):
        super().__init__(chance, model)
        self.is_recent, self.defined, self.marks = model.endswith(("4-8", "5-1")), set(), 0
        self.is_manual, self.interleaves = "sonnet" in model, self.sometimes(0.5)
        tools = [{"name": name, "input_schema": {}} for name in ("read", "run")]
        tools += [{"name": name, "description": self.words(), "defer_loading": True} for name in _DEFERRED]
        self.body |= {"system": "Be exact.", "messages": self.items, "tools": tools}
        self.body["thinking"] = {"type": "enabled" if self.is_manual else "adaptive"}

    def text(self):
        self.marks += (is_marked := self.marks < 4 and self.sometimes(0.1))
        return {"type": "text", "text": self.words()} | (_MARK if is_marked else {})

    def ask(self, results=()):
        late = [self.result(id) for id in list(self.open) if self.sometimes(0.3)]
        blocks = [*late, *(self.result(id) for id in results)]
        if not blocks or self.sometimes():
            blocks += [self.text(), *[{"type": "hologram", "depth": 3}] * self.sometimes(0.1)]
        self.items.append({"role": "user", "content": blocks})
        self.items += [{"role": "user", "content": self.words()}] * self.sometimes(0.1)
        self.asked = blocks[0]["type"] != "tool_result"

    def result(self, id):
        found = [{"type": "tool_reference", "tool_name": self.one(*_DEFERRED)}]
        block = {"type": "tool_result", "tool_use_id": id, "content": found if self.sometimes(0.1) else self.words()}
        self.open = [each for each in self.open if each != id]
        if self.is_recent and self.sometimes():
            self.open.append(id)
            return block | {"status": "running"}
        return block

    def reply(self, calls):
        thinks = (self.asked or self.interleaves) if self.is_manual else self.sometimes(0.7)
        ids, blocks = self.ids(thinks) if calls else [], []
        if thinks:
            thought = self.one("", self.words())
            signature = thinking_signature(self.body, thought, "".join(ids[:1]))
            blocks.append({"type": "thinking", "thinking": thought, "signature": signature})
        if self.is_recent and self.sometimes(0.05):
            changes = [self.change() for _ in range(2)]
            blocks.append({"type": "compaction", "content": self.words(), "tool_changes": changes})
        if self.sometimes(0.15):
            found = {"tool_references": [{"type": "tool_reference", "tool_name": self.one(*_DEFERRED)}]}
            kind, content = self.one(("tool_search", found), ("web_search", [{"type": "page", "text": self.words()}]))
            blocks.append({"type": "server_tool_use", "id": f"srv_{self.step}", "name": kind, "input": {}})
            blocks.append({"type": f"{kind}_tool_result", "tool_use_id": f"srv_{self.step}", "content": content})
        blocks += [self.text()] if not calls or self.sometimes(0.5) else []
        blocks += [{"type": "tool_use", "id": id, "name": "read", "input": {"path": self.words()}} for id in ids]
        self.items.append({"role": "assistant", "content": blocks})
        return ids

    def work(self):
        self.ask(self.reply(calls=True))

    def answer(self):
        self.reply(calls=False)
        self.items += [self.effort()] * (self.is_recent and self.sometimes(0.1))

    def effort(self):
        return {"role": "system", "content": [], "output_config": {"effort": self.one("low", "high", "max")}}

    def change(self):
        if self.sometimes(0.25):
            self.defined.add(name := self.one("inline", "sandbox"))
            return {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": {"name": name}}}
        tool = {"type": "tool_reference", "name": self.one(self.tool(), *sorted(self.defined))}
        return {"type": self.one("tool_addition", "tool_removal"), "tool": tool}

    def extra(self):
        while self.is_recent and self.sometimes(0.3):
            kind = self.one("effort", "text", "once", "tools", "all")
            content = [self.text()] * (kind != "tools") if kind != "effort" else []
            content += [self.change()] if kind in ("tools", "all") else []
            message = (self.effort() if kind in ("effort", "all") else {}) | {"role": "system", "content": content}
            self.items.append(message | ({"clear_at": "next_user_message"} if kind == "once" else {}))


class _Chat(_History):
    def __init__(self, chance, model):
        super().__init__(chance, model)
        self.items += [{"role": "system", "content": "Be exact."}] * self.sometimes(0.7)
        self.body["messages"], self.gateway = self.items, self.one("reasoning_details", "thinking_blocks")
        self.body |= {"thinking": {"type": "enabled"}} if "sonnet" in model else {}

    def ask(self):
        kind = self.one("audio_url", "video_url", "hologram")
        other = {"type": kind, kind: {"url": "data:audio/ogg;base64," + "T2dn" * 40}}
        content = [{"type": "text", "text": self.words()}, other] if self.sometimes() else self.words()
        self.items.append({"role": "user", "content": content})

    def reply(self, calls):
        thinks = "claude" in self.model and (not self.in_loop or self.sometimes(0.5))
        ids, message = self.ids(thinks) if calls else [], {"role": "assistant", "content": self.words()}
        if thinks:
            thought = self.words()
            signed = {"signature": thinking_signature(self.body, thought, "".join(ids[:1]))}
            detail = {"type": "reasoning.text", "text": thought, "format": "anthropic-claude-v1"}
            block = detail if self.gateway == "reasoning_details" else {"type": "thinking", "thinking": thought}
            message |= {self.gateway: [block | signed], "reasoning": thought}
        elif "stral" in self.model and self.sometimes(0.5):
            said = {"type": "text", "text": self.words()}
            message["content"] = [{"type": "thinking", "thinking": [said]}, said]
        elif calls and self.sometimes(0.5):
            message["content"] = None
        for id in ids:
            call = {"id": id, "function": {"name": "read", "arguments": json.dumps({"path": self.words()})}}
            signature = {"extra_content": refusals.call_signature(id)} if "gemini" in self.model else {}
            message.setdefault("tool_calls", []).append(call | signature)
        self.items += [message, *({"role": "tool", "tool_call_id": id, "content": self.words()} for id in ids)]

    def work(self):
        self.reply(calls=True)

    def answer(self):
        self.reply(calls=False)

    def extra(self):
        if "gpt" in self.model and self.sometimes():
            role = self.one("developer", "system", "user")
            self.items.append({"role": role, "content": self.one("", self.words()), "trace": self.one(None, 7)})


class _Responses(_History):
    def __init__(self, chance, model):
        super().__init__(chance, model)
        tools = [self.function(name) | {"defer_loading": name in _DEFERRED} for name in ("read", "run", *_DEFERRED)]
        self.body |= {"instructions": "Be exact.", "input": self.items, "tools": tools}
        self.extra()

    def function(self, name):
        return {"type": "function", "name": name, "description": f"Gives the {name}."}

    def ask(self):
        task = {"type": "agent_message", "author": "/root", "content": [{"type": "input_text", "text": self.words()}]}
        self.items.append(task if self.sometimes(0.1) else {"role": "user", "content": self.words()})

    def think(self):
        id = f"rs_{self.step}"
        self.items.append({"type": "reasoning", "id": id, "summary": [], "encrypted_content": digest(id)})

    def output(self, id):
        return {"type": "function_call_output", "call_id": id, "output": self.words()}

    def work(self):
        self.think()
        ids = self.ids()
        self.open += [id for id in ids if self.sometimes()]
        for n, id in enumerate(ids):
            call = {"type": "function_call", "id": f"fc_{self.step}_{n}", "call_id": id, "name": "read"}
            arguments = {"arguments": json.dumps({"path": self.words()})}
            self.items.append(call | arguments | ({"async": True} if id in self.open else {}))
        self.items += [{"role": "user", "content": self.words()}] * self.sometimes(0.05)
        self.items += [self.output(id) for id in ids if id not in self.open]

    def answer(self):
        self.think()
        said = [{"type": "output_text", "text": self.one("", self.words(), self.words())}]
        self.items.append({"id": f"msg_{self.step}", "role": "assistant", "phase": "final_answer", "content": said})

    def extra(self):
        while self.sometimes(0.35):
            tools, id = [self.function(self.tool())], f"extra_{len(self.items)}"
            link = self.one({"call_id": id}, {"call_id": None, "execution": "server"})
            setting = self.one(
                {"reasoning": {"effort": self.one("low", "high")}},
                {"text": {"format": {"type": self.one("text", "json_schema")}}},
                {"tools": {self.one("add", "add", "remove", "remove", "replace"): tools}},
            )
            is_apart = not self.items or self.items[-1].get("type") != "configuration_update"
            self.items += self.one(
                [{"type": "configuration_update"} | setting] * is_apart,
                [{"type": "configuration_update"} | setting] * is_apart,
                [
                    {"type": "tool_search_call", "arguments": {}} | link,
                    {"type": "tool_search_output", "tools": tools} | link,
                ],
                [{"type": "additional_tools", "role": "developer", "tools": tools}],
                [{"type": "function_call_output", "name": "timer", "output": self.words()}],
                [{"type": "item_reference", "id": id}, self.output(id)],
                [{"type": "hologram"}],
                [{"role": "developer", "content": self.one("", self.words())}],
            )
        for id in [id for id in self.open if self.sometimes(0.3)]:
            self.open.remove(id)
            self.items.append(self.output(id))


class _Gemini(_History):
    def __init__(self, chance, model):
        super().__init__(chance, model)
        self.body |= {"systemInstruction": {"parts": [{"text": "Be exact."}]}, "contents": self.items}
        self.body["tools"] = [{"functionDeclarations": [{"name": "read"}, {"name": "run"}]}]

    def media(self):
        return self.one({"inlineData": {"mimeType": "audio/ogg", "data": "T2dn" * 40}}, {"hologram": {"depth": 3}})

    def ask(self):
        parts = [{"text": self.words()}, *[self.media()] * self.sometimes()]
        self.items.append({"parts": parts} | self.one({"role": "user"}, {"role": "user"}, {}))

    def work(self):
        named = [{"name": self.one("read", "run"), "id": id} for id in self.ids()]
        hidden = self.one("", "call", "response", "call response")
        calls = [{"functionCall": {"name": each["name"]} if "call" in hidden else dict(each)} for each in named]
        for call in calls:
            call["functionCall"]["args"] = {"path": self.words()}
        calls[0] |= {"thoughtSignature": digest(self.step)} if self.model >= "gemini-3" else {}
        said = [{"text": self.words(), "thought": self.sometimes(0.5)}] * self.sometimes(0.5)
        for parts in [said, calls] if said and self.sometimes() else [said + calls]:
            self.items.append({"role": "model", "parts": parts})
        responses = []
        for each in named:
            response = self.one({"output": self.words()}, {"rows": self.words().split(), "exit": 0})
            who = {"name": each["name"]} if "response" in hidden else each
            responses += [{"functionResponse": who | {"response": response}}, *[self.media()] * self.sometimes(0.1)]
        self.items.append({"role": "user", "parts": responses})

    def answer(self):
        end = [{"text": "", "thoughtSignature": digest(self.step)}] * self.sometimes()
        self.items.append({"role": "model", "parts": [{"text": self.words()}, *end]})

    def extra(self):
        if self.sometimes(0.1):
            self.ask()


_KINDS = {
    "anthropic": (_Anthropic, ("claude-fable-5-1", "claude-opus-4-8", "claude-opus-4-6", "claude-sonnet-4-5")),
    "chat": (_Chat, ("gpt-5", "ministral-3", "gemini-3", "anthropic/claude-fable-5-1", "anthropic/claude-sonnet-4-5")),
    "responses": (_Responses, ("gpt-6",)),
    "gemini": (_Gemini, ("gemini-3-pro", "gemini-2.5-flash")),
}


class AnySteps:
    """Keeps steps by chance, which is all that a strategy is held to."""

    name = "any steps"

    def __repr__(self):
        return "any"

    def compact(self, job):
        chance, room, kept = random.Random(job.budget), job.room - job.reserved - 20, []
        if job.room < 20:
            raise threadkeep.BudgetError(job.room, {"checkpoint": 20})
        for step in reversed(job.steps):
            if chance.random() < 0.6 and (size := job.meter.messages(step)) <= room:
                kept[:0], room = step, room - size
        return threadkeep.Draft(kept, chance.choice([None, "What came before."]))


STRATEGIES = {AnySteps(): 80, "truncate": 8, "keep": 6, "mask": 2, "codex": 2, "semantic": 1, "checkpoint": 1}
"""With their shares of a long run."""


def _history(seed):
    chance = random.Random(seed)
    format = chance.choice(["anthropic", "anthropic", "chat", "responses", "responses", "gemini"])
    kind, models = _KINDS[format]
    return format, kind(chance, chance.choice(models))


def generated(seed):
    format, history = _history(seed)
    return format, history.played(), history.bound


def conversation(seed):
    """The format, and each request on the way to the generated one."""
    format, history = _history(seed)
    body = history.played()
    key = next(key for key, value in body.items() if value is history.items)
    return format, [*(body | {key: history.items[:n]} for n in history.calls_at), body]


def accept(format, body, bound):
    """Raises RefusedError unless the provider would."""
    refusals.check(format, body)
    refusals.check_signatures(format, body, bound=bound)


def budgets(format, body, chance, count):
    """From too little for any of its messages to more than it needs."""
    sections = threadkeep.compact(body, 10**6, tokenizer=provider.tokens, format=format).report.sections_before
    fixed = sections.get("tools", 0) + 50
    return [fixed + int((sum(sections.values()) - fixed + 50) * chance.uniform(0, 1.1)) for _ in range(count)]


def tried(format, body, bound, budget, strategy):
    """Compacts it, asserts every promise that holds for all strategies, and says what came of it."""
    options, outcome = {"strategy": strategy, "tokenizer": provider.tokens, "format": format}, "cut"
    try:
        result = threadkeep.compact(body, budget, **options)
    except threadkeep.BudgetError as error:
        budget, outcome = error.needed, "cut at the budget that its error asked for"
        result = threadkeep.compact(body, budget, **options)
    if result.report.tokens_before <= budget:
        assert result.request == body
        return "unchanged"
    accept(format, result.request, bound)
    assert provider.size(result.request) <= result.report.tokens_after <= budget
    assert refusals.in_force(format, result.request) == refusals.in_force(format, body)
    return outcome


def main(count, first=0):
    """Each history is tried at ten budgets, each with a strategy of its own."""
    outcomes = Counter()
    with suppress(KeyboardInterrupt):
        for seed in range(first, first + count // 10):
            format, body, bound = generated(seed)
            accept(format, body, bound)
            before, chance = copy.deepcopy(body), random.Random(seed)
            for budget in budgets(format, body, chance, 10):
                [strategy] = chance.choices(list(STRATEGIES), STRATEGIES.values())
                try:
                    outcomes[tried(format, body, bound, budget, strategy)] += 1
                    assert body == before
                except Exception as error:  # noqa: BLE001 - each is shown, and the run goes on
                    outcomes["FAILED"] += 1
                    print(seed, body["model"], budget, strategy, repr(error)[:200], flush=True)
            if outcomes.total() % 10_000 == 0:
                print(f"{outcomes.total():,}", dict(outcomes), flush=True)
    print(f"{outcomes.total():,}", dict(outcomes))
    return bool(outcomes["FAILED"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
