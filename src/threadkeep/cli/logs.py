"""Going through many files and folders of saved conversations, past those that cannot be read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from threadkeep.cli.arguments import name_of, transcripts_in
from threadkeep.console import progress, tell
from threadkeep.errors import FormatError
from threadkeep.plurals import counted

if TYPE_CHECKING:
    from threadkeep.transcripts import Transcript

_MOST_NAMED = 5


class Logs:
    def __init__(self, given: Sequence[str]) -> None:
        self._given = given
        self.failures: list[str] = []
        self.passed_over: list[str] = []
        """Files in a folder that hold no conversation. Clients keep many beside their logs, so it is no failure."""

    def conversations(self, label: str) -> Iterator[tuple[str, Transcript]]:
        """Each with a name for messages. `label` is for the progress bar."""
        from threadkeep.transcripts import NoConversationError

        files = dict.fromkeys(file for given in self._given for file in self._files(given))
        with progress(label, len(files)) as advance:
            for file in files:
                try:
                    found = transcripts_in(file)
                except FormatError as error:
                    if isinstance(error, NoConversationError) and file not in self._given:
                        self.passed_over.append(file)
                    else:
                        self.failures.append(str(error))
                    advance(1)
                    continue
                told: set[str] = set()
                for number, transcript in enumerate(found, 1):
                    for note in (note for note in transcript.notes if note not in told):
                        tell(f"{name_of(file)}: {note}")
                    told.update(transcript.notes)
                    yield name_of(file) + f", conversation {number}" * (len(found) > 1), transcript
                    advance(1 / len(found))
        if self.passed_over:
            more = ", … (--json lists all)" * (len(self.passed_over) > _MOST_NAMED)
            named = ", ".join(self.passed_over[:_MOST_NAMED])
            tell(f"No conversation was found in {counted(len(self.passed_over), 'file')}: {named}{more}")

    def problems(self) -> dict[str, list[str]]:
        return {"errors": self.failures, "passed_over": self.passed_over}

    def raise_failures(self) -> None:
        if self.failures:
            raise FormatError("\n".join(self.failures))

    def _files(self, given: str) -> list[str]:
        from threadkeep.transcripts import files_in

        if given == "-" or not os.path.isdir(given):  # noqa: PTH112 - Path.is_dir may raise
            return [given]
        files, others = files_in(Path(given))
        if others:
            tell(f"{given}: {counted(others, 'file')} of text or other kinds left out. To read one, name it.")
        if not files:
            self.failures.append(f"{given}: the folder holds no logs.")
        return list(map(str, files))
