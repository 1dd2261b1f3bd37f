"""Gemini CLI's sessions: one document or, from later versions, a header and then records that add to it or amend it."""

import json
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile
from typing import Any

from threadkeep.transcripts.fields import Json, as_dict, as_str, dicts, files_of
from threadkeep.transcripts.history import History, call, injected, media, result, text
from threadkeep.transcripts.notes import SUMMARY_KEPT, left_out
from threadkeep.transcripts.transcript import Transcript
from threadkeep.usage import Usage

_SUMMARY = "<state_snapshot>"
_CONTEXT = ("<session_context>", "<hook_context>", "This is the Gemini CLI. ", "System: ", _SUMMARY, "<scratchpad>")
_ATTACHED = "--- Content from referenced files ---"


def matches(row: Json) -> bool:
    return {"sessionId", "projectHash"} <= row.keys()


def read(rows: list[Json], name: str) -> list[Transcript]:
    found = []
    for header, *records in files_of(rows, matches):
        session = _Session()
        for record in ({"$set": header}, *records):
            session.replay(record)
        found.append(session.transcript())
    return found


@dataclass
class _Session:
    about: Json = field(default_factory=dict)
    messages: dict[str, Json] = field(default_factory=dict)
    """By id: a message is written again whenever one of its calls moves on."""
    rewound: int = 0
    summaries: set[str] = field(default_factory=set)

    def replay(self, record: Json) -> None:
        changes = as_dict(record.get("$set"))
        listed = {as_str(each.get("id")) or str(n): each for n, each in enumerate(dicts(changes.get("messages")))}
        self.about |= changes
        if "$rewindTo" in record:
            self.rewound += self._cut_at(as_str(record["$rewindTo"]))
        elif id := as_str(record.get("id")):
            self.messages[id] = record
        elif not any(each.get("type") == "gemini" for each in self.messages.values()):
            self.messages |= listed
        elif listed or "removeIds" in as_dict(record.get("$patch")):
            self._keep_the_original(listed)

    def _keep_the_original(self, shortened: dict[str, Json]) -> None:
        """A compaction may also have been logged as new messages: the summary, and a second copy of the latest."""
        after_a_reply = dropwhile(lambda entry: entry[1].get("type") != "gemini", (self.messages | shortened).items())
        if id := next((id for id, each in after_a_reply if id not in self.summaries and _is_summary(each)), None):
            self._cut_at(id)
            self.summaries.add(id)
            self.messages[id] = {"type": "compaction"}

    def _cut_at(self, id: str) -> int:
        before, self.messages = self.messages, dict(takewhile(lambda entry: entry[0] != id, self.messages.items()))
        return len(before) - len(self.messages)

    def transcript(self) -> Transcript:
        history, unanswered = History(), set[str]()
        for message in self.messages.values():
            parts, time = _parts(message.get("content")), message.get("timestamp")
            if message.get("type") == "compaction":
                history.compacted()
            elif message.get("type") == "user":
                history.user(_from_the_user(parts, unanswered, _is_summary(message)), time)
            elif message.get("type") == "gemini":
                calls = dicts(message.get("toolCalls")) or dicts([part.get("functionCall") for part in parts])
                blocks = [text(part.get("text")) for part in parts if not part.get("thought")]
                blocks += [call(each.get("id"), each.get("name"), each.get("args")) for each in calls]
                history.assistant(blocks, time, message.get("model"), _usage(message.get("tokens")))
                unanswered = {as_str(each.get("id")) for each in calls}
                for each in calls:
                    history.user([_result(each, unanswered)], each.get("timestamp"))
        notes = [SUMMARY_KEPT] * any(map(_is_summary, self.messages.values()))
        return history.transcript(
            "gemini-cli",
            id=self.about.get("sessionId"),
            title=self.about.get("summary"),
            delegated=self.about.get("kind") == "subagent",
            notes=notes + left_out(self.rewound, "message", "that the user rewound"),
        )


def _parts(content: Any) -> list[Json]:
    listed = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else as_dict(part) for part in listed]


def _is_summary(message: Json) -> bool:
    said = "".join(as_str(part.get("text")) for part in _parts(message.get("content")))
    return message.get("type") == "user" and _SUMMARY in said and "</state_snapshot>" in said


def _from_the_user(parts: list[Json], unanswered: set[str], is_injected: bool) -> list[Json]:
    """Results are logged with their calls, and by later versions as a message of the user's too."""
    if responses := dicts([part.get("functionResponse") for part in parts]):
        return [_result({"id": each.get("id"), "result": parts}, unanswered) for each in responses]
    said = "".join(as_str(part.get("text")) for part in parts)
    typed, mark, attached = said.partition(_ATTACHED)
    words = (
        [injected(said)]
        if is_injected or said.lstrip().startswith(_CONTEXT)
        else [text(typed.rstrip()), injected(mark + attached)]
    )
    return [*words, *_media(parts)]


def _result(logged: Json, unanswered: set[str]) -> Json:
    """What is logged for one call may hold the responses to its neighbours as well."""
    if (id := as_str(logged.get("id"))) not in unanswered or not logged.get("result"):
        return {}
    unanswered.remove(id)
    parts = _parts(logged["result"])
    responses = dicts([part.get("functionResponse") for part in parts])
    own = as_dict(next((each.get("response") for each in responses if each.get("id", id) == id), None))
    output = own.get("output") or own.get("error") or ("" if "output" in own else own)
    blocks = [text(output if isinstance(output, str) else output and json.dumps(output, ensure_ascii=False))]
    if len(responses) < 2:
        blocks += [*(text(part.get("text")) for part in parts), *_media(parts)]
    return result(id, blocks, "error" in own)


def _media(parts: list[Json]) -> list[Json]:
    return [media(data.get("mimeType"), data.get("data")) for data in dicts([part.get("inlineData") for part in parts])]


def _usage(tokens: Any) -> Usage:
    usage = Usage.of(tokens, "input", "cached", "", "", "output").plus(Usage.of(tokens, "tool", "", "", "", "thoughts"))
    return usage._replace(input=max(0, usage.input - usage.cache_read))
