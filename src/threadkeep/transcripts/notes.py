"""What several readers tell the user, in the same words. Each function gives no note for a count of zero."""

from threadkeep.plurals import counted

SUMMARY_KEPT = "the history before an earlier compaction is not in the file, so its summary stands for it"


def left_out(count: int, noun: str, where: str) -> list[str]:
    return [f"{counted(count, noun)} {where} left out"] if count else []


def undone(count: int) -> list[str]:
    if not count:
        return []
    return [f"{counted(count, 'compaction')} by the client undone, since the original history is in the file"]
