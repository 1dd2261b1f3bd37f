"""The agent's to-do list, followed through its planning calls and its checklists."""

import re
from collections.abc import Iterable, Mapping

from threadkeep.extract.goals import calls_off, calls_off_everything
from threadkeep.extract.terms import terms

_TITLE_KEYS = ("content", "step", "subject", "title", "task", "description", "text")
_DONE = ("completed", "complete", "done", "cancelled", "canceled", "deleted", "skipped")
_PLANNING_TOOL = re.compile(
    r"todo|to_do|task_?(?:create|update)|(?:create|update|add)_?task|update_?plan", re.IGNORECASE
)
_CHECKBOX = re.compile(r"^[ \t]{0,8}[-*] \[([ xX])\] (.{1,300})$", re.MULTILINE)
_NUMBERED = re.compile(r"#(\w{1,12}) (.*)")
_STATUS = re.compile(r" \(\w{1,20}\)$")
_NEW_ID = re.compile(r"""(?:#|\bid"?: ?"?)(\w{1,12})""")


def is_planning(tool: str) -> bool:
    return bool(_PLANNING_TOOL.search(tool))


class Todos:
    """The items that are still open. One that its tool numbered reads "#3 Write the tests"."""

    def __init__(self, still_open: Iterable[str] = ()) -> None:
        self._open = {(match[1] if (match := _NUMBERED.match(item)) else item): item for item in still_open}

    @property
    def open(self) -> list[str]:
        return list(self._open.values())

    def read_call(self, arguments: object, result: str) -> None:
        """A planning call either gives the whole list, adds one item, or changes the status of one."""
        if not isinstance(arguments, Mapping):
            return
        whole = next((value for key, value in arguments.items() if _is_list_of_items(key, value)), None)
        known = next((str(value) for key, value in arguments.items() if key.lower() in ("id", "taskid", "task_id")), "")
        if whole is not None:
            self._open = {_title(item): _with_status(item) for item in whole if _title(item) and not _is_done(item)}
        elif _is_done(arguments):
            self._open.pop(known or _title(arguments), None)
        elif known in self._open:
            self._open[known] = _with_status(
                {"title": _STATUS.sub("", self._open[known]), "status": arguments.get("status")}
            )
        elif not known and (title := _title(arguments)):
            number = _NEW_ID.search(result[:200])
            self._open[number[1] if number else title] = f"#{number[1]} {title}" if number else title

    def read_text(self, text: str) -> bool:
        """Whether the agent's words hold a checklist."""
        if boxes := _CHECKBOX.findall(text):
            self._open = {title: title for mark, title in boxes if mark == " "}
        return bool(boxes)

    def read_request(self, typed: str) -> None:
        """The user may call off the items that they name, or all of them."""
        if calls_off_everything(typed):
            self._open = {}
        for what in calls_off(typed):
            named = set(terms(what))
            shared = {key: len(named.intersection(terms(item))) for key, item in self._open.items()}
            most = max(shared.values(), default=0)
            self._open = {key: item for key, item in self._open.items() if shared[key] < max(most, 1)}


def _is_list_of_items(key: str, value: object) -> bool:
    if not isinstance(value, list):
        return False
    return all(isinstance(item, Mapping) for item in value) if value else key in ("todos", "plan", "tasks", "items")


def _title(item: Mapping[str, object]) -> str:
    return next((title for key in _TITLE_KEYS if isinstance(title := item.get(key), str) and title.strip()), "")


def _with_status(item: Mapping[str, object]) -> str:
    status = item.get("status")
    return f"{_title(item)} ({status})" if isinstance(status, str) and status != "pending" else _title(item)


def _is_done(item: Mapping[str, object]) -> bool:
    return str(item.get("status")).lower() in _DONE or True in (item.get("done"), item.get("completed"))
