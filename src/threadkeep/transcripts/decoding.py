"""From a file or its bytes to text: archives, encodings and line ends."""

import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from threadkeep import limits
from threadkeep.errors import FormatError
from threadkeep.transcripts.transcript import NoConversationError

ZIP_MAGIC, SQLITE_MAGIC = b"PK\x03\x04", b"SQLite format 3\0"
CHUNK = 2**20

# Given more 8-bit encodings to choose from, a detector misreads short Western texts.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252")
# In JSON Lines, only a record that was torn can end in part of a character.
_TORN_END = re.compile(rb'[\xc2-\xf4][\x80-\xbf]{0,2}(?=\0*+(?:\r?\n|\{"))')
_EXPORTED = re.compile(r"(?:^|/)conversations(?:-\d+)?\.json$")


def check_size(size: int, name: str) -> None:
    if size > limits.MAX_BYTES:
        raise FormatError(f"{name}: larger than the limit of {limits.MAX_BYTES / 2**20:g} MiB. Split the file.")


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Around the reading of a file or a stream, to say in the same words why it failed."""
    try:
        yield
    except FileNotFoundError:
        raise FormatError(f"{name}: no such file.") from None
    except OSError as error:
        if os.path.isdir(name):  # noqa: PTH112 - Path.is_dir may raise
            raise FormatError(f"{name}: a directory. Name one file in it.") from None
        raise FormatError(f"{name}: cannot be read ({error.strerror or error}).") from None


def read_text(path: Path) -> str:
    """In any encoding, gzipped or not, with line feeds for line ends."""
    with explained(str(path)):
        check_size(path.stat().st_size, str(path))
        return decode(path.read_bytes(), str(path), [])


def decode(data: bytes, name: str, notes: list[str]) -> str:
    """The text of a file, with line feeds for line ends. What had to be guessed is added to `notes`."""
    import chardet

    check_size(len(data), name)
    if data.startswith(SQLITE_MAGIC):
        raise NoConversationError(
            f"{name}: a database, not JSON or text. If it is a store: threadkeep threads --db {name}"
        )
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, name, notes)
    elif data.startswith(ZIP_MAGIC):
        data = unzip(io.BytesIO(data), name)
    whole = _TORN_END.sub(b"", data) if data.startswith(b'{"') else data
    encoding = chardet.detect(whole, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    # A crash can leave a log ending in zero bytes or half a character, and DOS tools end a file with Ctrl-Z.
    text = data.decode(encoding, "replace").lstrip("\ufeff").rstrip("\0\ufffd\x1a")
    if text.startswith("%PDF-") or ("\0" in text[:4096] and not text.startswith("{")):
        raise NoConversationError(f"{name}: a binary file, not JSON or text.")
    if encoding == "Windows-1252" and not text.isascii():
        notes.append("the file is not UTF-8 and was read as Windows-1252")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unzip(file: BinaryIO, name: str) -> bytes:
    """The conversations in a ChatGPT export, which newer exports spread over several files."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if _EXPORTED.search(member.filename)]
            check_size(sum(member.file_size for member in members), f"{name} (unpacked)")
            parts = []
            for member in sorted(members, key=lambda member: member.filename):
                with archive.open(member) as stream:
                    # Without a size, a member that understates its own would be inflated whole.
                    parts.append(stream.read(member.file_size))
    except FormatError:
        raise
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
        raise FormatError(f"{name}: the zip archive cannot be unpacked ({error}).") from None
    if not parts:
        raise NoConversationError(
            f"{name}: a zip archive with no conversations.json. Unpack it, and name a file in it."
        )
    return b"\n".join(parts)


def _gunzip(data: bytes, name: str, notes: list[str]) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while chunk := stream.read1(CHUNK):
                unpacked.write(chunk)
                check_size(unpacked.tell(), f"{name} (unpacked)")
    except EOFError:
        if not unpacked.tell():
            raise FormatError(f"{name}: the gzip data is cut off.") from None
        notes.append("the gzip data is cut off and was read as far as it goes")
    except (OSError, zlib.error) as error:
        raise FormatError(f"{name}: the gzip data is damaged ({error}).") from None
    return unpacked.getvalue()
