"""Reading and changing files for the model, inside one folder."""

import difflib
import os
from pathlib import Path
from typing import NamedTuple

from threadkeep.agent.terminal import UTF16_MARKS
from threadkeep.errors import UsageError
from threadkeep.files import write_file
from threadkeep.transcripts.decoding import decode

MAX_FILE_BYTES = 16 * 2**20


class FileChange(NamedTuple):
    path: str
    before: str | None
    """None for a new file."""
    after: str

    def diff(self) -> str:
        old, new = (text.replace("\r\n", "\n").split("\n") if text else [] for text in (self.before, self.after))
        return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])


class Folder:
    """A mistake of the model's is a `UsageError` whose message tells it what to do."""

    def __init__(self, path: Path) -> None:
        self.root = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - Path's methods raise on odd paths
        if not os.path.isdir(self.root):  # noqa: PTH112
            raise UsageError(f"{path} is not a folder.")

    def read(self, path: str, line: int, characters: int) -> str:
        """A page of a file or of a folder's list, and how to get the next."""
        target = self._inside(path)
        if target.is_dir():
            lines = sorted(f"{each.name}{'/' * each.is_dir()}\n" for each in target.iterdir())
        elif (text := self._text(path, errors="replace")) is None:
            raise UsageError(f"There is no file {path}.")
        else:
            # Only at line feeds, so that the numbers are those of grep and of tracebacks.
            *whole, last = text.removeprefix("\ufeff").split("\n")
            lines = [f"{each}\n" for each in whole] + [last] * bool(last)
        if not 1 <= line <= len(lines):
            return f"{path} has {len(lines)} lines." if lines else f"{path} is empty."
        end, room = line, characters - len(lines[line - 1])
        while end < len(lines) and (room := room - len(lines[end])) >= 0:
            end += 1
        page = "".join(lines[line - 1 : end])
        if len(page) > characters:
            page = f"{page[:characters]}\n[The rest of this line was left out. The shell can show it.]\n"
        more = f"[Lines {line}-{end} of {len(lines)}. For more, read from line {end + 1}.]"
        return page + more * (end < len(lines))

    def written(self, path: str, content: str) -> FileChange:
        return FileChange(self._name(path), self._text(path), content)

    def edited(self, path: str, old: str, new: str) -> FileChange:
        if (text := self._text(path)) is None:
            raise UsageError(f"There is no file {path}. Create it with write_file.")
        if "\r\n" in text and text.count("\n") == text.count("\r\n"):  # models write bare line feeds
            old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
        if not old or old not in text:
            raise UsageError(f"old_str is not in {path}. Read the file, and copy the text exactly.")
        if text.find(old) != text.rfind(old):
            raise UsageError(f"old_str is in {path} more than once. Add the lines around it.")
        return FileChange(self._name(path), text, text.replace(old, new))

    def apply(self, change: FileChange) -> None:
        """Checks again, since the user may have taken a while to agree."""
        if self._text(change.path) != change.before:
            raise UsageError(f"{change.path} has changed meanwhile. Read it again.")
        target = self._inside(change.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_file(target, [change.after.encode(errors="replace")])

    def _inside(self, path: str) -> Path:
        try:
            target = (self.root / path).resolve()
        except (ValueError, RuntimeError):
            raise UsageError(f"{path!r} is no usable path.") from None
        # At a loop of links, resolve() may stop early and leave later links unfollowed.
        if not target.is_relative_to(self.root) or target.resolve() != target:
            raise UsageError(f"{path} is outside the working folder, and the file tools stay inside it.")
        return target

    def _name(self, path: str) -> str:
        """The user is asked about the file that would really change, not about a link to it."""
        return self._inside(path).relative_to(self.root).as_posix()

    def _text(self, path: str, errors: str = "strict") -> str | None:
        target = self._inside(path)
        if not target.exists():
            return None
        if not target.is_file():
            raise UsageError(f"{path} is not a regular file.")
        if target.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is too large for the file tools. Use the shell.")
        data = target.read_bytes()
        wide = data.startswith(UTF16_MARKS)
        if b"\0" in data and not wide:
            raise UsageError(f"{path} is a binary file.")
        try:
            return decode(data, path, []) if wide and errors != "strict" else data.decode(errors=errors)
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8, so a change here could damage it. Use the shell.") from None
