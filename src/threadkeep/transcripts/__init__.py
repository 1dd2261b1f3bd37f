"""Readers for saved conversations. docs/files.md says what is read and how."""

from threadkeep.transcripts.reading import parse, read, read_stream
from threadkeep.transcripts.transcript import Transcript, choose

__all__ = ["Transcript", "choose", "parse", "read", "read_stream"]
