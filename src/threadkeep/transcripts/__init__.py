"""Readers for saved conversations. docs/files.md says what is read and how."""

from threadkeep.transcripts.detect import files_in, parse, read, read_stream
from threadkeep.transcripts.transcript import NoConversationError, Transcript, choose

__all__ = ["NoConversationError", "Transcript", "choose", "files_in", "parse", "read", "read_stream"]
