"""Read what a person typed, a sentence at a time, with a small trained encoder."""

from threadkeep.extract.reader.encoder import read
from threadkeep.extract.reader.labels import Act, Mood
from threadkeep.extract.reader.reading import Claim, Reading
from threadkeep.extract.reader.statements import Statement, speaks_of_self, statements

__all__ = ["Act", "Claim", "Mood", "Reading", "Statement", "read", "speaks_of_self", "statements"]
