"""Our own tasks. Each is a short script in tasks/, buried in exchanges that have nothing to do with it."""

import random
import tomllib
from importlib.resources import files
from typing import Any

from threadkeep.bench.smb.task import Gold, SmbTask, TaskSession, Utterance

SUITES = ("cross_session_synthesis", "belief_revision", "agent_handoff", "policy_persistence", "conflict_resolution")

_FOLDER = files(__package__) / "tasks"
_Exchange = list[Utterance]


def builtin_tasks(seed: int = 0, *, noisy: bool = True) -> list[SmbTask]:
    """The seed decides only where the noise falls."""
    lines = (_FOLDER / "noise.txt").read_text("utf-8").splitlines() if noisy else []
    pairs = [line.split(" | ") for line in lines if not line.startswith("#")]
    noise = [[Utterance("user", said), Utterance("assistant", reply)] for said, reply in pairs]
    return [
        _task(written, suite, noise, random.Random(f"{seed} {written['id']}"))
        for suite in SUITES
        for written in tomllib.loads((_FOLDER / f"{suite}.toml").read_text("utf-8"))["task"]
    ]


def _task(written: dict[str, Any], suite: str, noise: list[_Exchange], chance: random.Random) -> SmbTask:
    script, noise, sessions = _parse(written["script"]), chance.sample(noise, len(noise)), []
    for n, (agent, exchanges) in enumerate(script):
        for exchange in noise[n :: len(script)]:
            exchanges.insert(chance.randint(0, len(exchanges)), exchange)
        sessions.append(TaskSession(n + 1, agent, tuple(turn for exchange in exchanges for turn in exchange)))
    gold = Gold(written["answer"], tuple(written["required"]), tuple(written.get("stale", ())))
    return SmbTask(written["id"], suite, tuple(sessions), written["question"], gold)


def _parse(script: str) -> list[tuple[str, list[_Exchange]]]:
    """A line "= agent" opens a conversation. A reply stays with the turn before it."""
    sessions: list[tuple[str, list[_Exchange]]] = []
    for line in script.splitlines():
        if line.startswith("= "):
            sessions.append((line[2:], []))
            continue
        turn, exchanges = Utterance(*line.split(": ", 1)), sessions[-1][1]
        if turn.role == "user" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(turn)
    return sessions
