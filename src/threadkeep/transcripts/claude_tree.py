"""Which rows of a Claude Code log form a conversation. Each row names its parent, so a log is a forest."""

from dataclasses import dataclass

from threadkeep.transcripts.fields import Json, as_dict, as_str


@dataclass(frozen=True)
class ClaudeSession:
    id: str
    rows: list[Json]
    """All its rows in file order, those on abandoned branches included."""
    live: list[Json]
    """The rows from the first to the latest message."""
    gaps: int
    """How many live rows name a parent that is not in the file."""


def is_message(row: Json) -> bool:
    if row.get("type") == "attachment":
        return as_dict(row.get("attachment")).get("type") == "queued_command"
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def sessions(rows: list[Json]) -> list[ClaudeSession]:
    nodes, index = _nodes(rows)
    parents, gaps = _parents(nodes, index)
    roots = _roots(parents)
    # A resumed conversation changes its session id midway, so a tree goes by its last message.
    owners = {root: _session_key(node) for root, node in zip(roots, nodes, strict=True) if is_message(node)}
    members: dict[str, list[int]] = {}
    for number, root in enumerate(roots):
        if root in owners:
            members.setdefault(owners[root], []).append(number)
    found = []
    for key, numbers in members.items():
        path = []
        at: int | None = next(number for number in reversed(numbers) if is_message(nodes[number]))
        while at is not None:
            path.append(at)
            at = parents[at]
        live = [nodes[number] for number in reversed(path)]
        found.append(ClaudeSession(key, [nodes[number] for number in numbers], live, len(gaps.intersection(path))))
    return found


def _session_key(row: Json) -> str:
    agent = row.get("agentId") if row.get("isSidechain") else None
    return as_str(agent or row.get("sessionId") or row.get("session_id"))


def _nodes(rows: list[Json]) -> tuple[list[Json], dict[str, int]]:
    """The rows that can be in a chain, and their places by uuid. Resuming can write a row a second time."""
    nodes: list[Json] = []
    index: dict[str, int] = {}
    for row in rows:
        uuid = as_str(row.get("uuid"))
        if uuid not in index and (uuid or is_message(row)):
            if uuid:
                index[uuid] = len(nodes)
            nodes.append(row)
    return nodes, index


def _parents(nodes: list[Json], index: dict[str, int]) -> tuple[list[int | None], set[int]]:
    """Claude Code often names parents that it never wrote. The session's previous row stands in for those."""
    parents: list[int | None] = []
    gaps: set[int] = set()
    latest: dict[str, int] = {}
    for number, node in enumerate(nodes):
        key = _session_key(node)
        previous = latest.get(key)
        named = as_str(node.get("parentUuid"))
        if named in index:
            parent: int | None = index[named]
        elif node.get("subtype") == "compact_boundary":
            logical = index.get(as_str(node.get("logicalParentUuid")), number)
            parent = logical if logical < number else previous
        elif named or "parentUuid" not in node:  # `--output-format stream-json` names no parents
            parent = previous
            if named and previous is not None:
                gaps.add(number)
        else:
            parent = None
        parents.append(parent)
        latest[key] = number
    return parents, gaps


def _roots(parents: list[int | None]) -> list[int]:
    """The root above each node. Cuts each cycle in `parents` at its earliest node."""
    roots: dict[int, int] = {}
    for start in range(len(parents)):
        path: set[int] = set()
        at = start
        while at not in roots:
            parent = parents[at]
            if parent is None or at in path:
                root = at if parent is None else min(_cycle(parents, at))
                parents[root] = None
                roots[at] = root
            else:
                path.add(at)
                at = parent
        roots.update(dict.fromkeys(path, roots[at]))
    return [roots[number] for number in range(len(parents))]


def _cycle(parents: list[int | None], start: int) -> list[int]:
    cycle = [start]
    while (parent := parents[cycle[-1]]) is not None and parent != start:
        cycle.append(parent)
    return cycle
