"""Task files in the benchmark's own format."""

from pathlib import Path

from threadkeep.bench.shapes import Fields, read_objects
from threadkeep.bench.smb.task import Gold, SmbTask, TaskSession, Utterance


def read_tasks(path: Path) -> list[SmbTask]:
    tasks: dict[str, SmbTask] = {}
    for fields in read_objects(path, "task"):
        task = _task(fields)
        if tasks.setdefault(task.id, task) is not task:
            raise fields.wrong(f"an earlier task has the id {task.id!r:.60} too")
    return list(tasks.values())


def _task(fields: Fields) -> SmbTask:
    name, suite, question = (fields.get(key, str) for key in ("id", "suite", "question"))
    sessions = sorted(map(_session, fields.objects("sessions")), key=lambda session: session.session_id)
    if not sessions:
        raise fields.wrong("it has no sessions")
    gold = fields.object("gold")
    facts = gold.texts("required_facts", []), gold.texts("forbidden_stale_facts", [])
    return SmbTask(name, suite, tuple(sessions), question, Gold(gold.get("answer", str), *facts))


def _session(fields: Fields) -> TaskSession:
    turns = (Utterance(turn.get("role", str), turn.get("content", str)) for turn in fields.objects("turns"))
    return TaskSession(fields.get("session_id", int), fields.get("agent", str, ""), tuple(turns))
