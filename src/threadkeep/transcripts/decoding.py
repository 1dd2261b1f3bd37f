"""From a file or its bytes to text: archives, encodings and line ends."""

from __future__ import annotations

import codecs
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

ZIP_MAGIC, SQLITE_MAGIC = b"PK\x03\x04", b"SQLite format 3\0"
CHUNK = 2**20

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE = 4096
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c\x1d\x1f]")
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
    check_size(len(data), name)
    if data.startswith(SQLITE_MAGIC):
        raise FormatError(f"{name}: a database, not JSON or text. If it is a store: threadkeep threads --db {name}")
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, name, notes)
    elif data.startswith(ZIP_MAGIC):
        data = unzip(io.BytesIO(data), name)
    encoding = _wide_encoding(data)
    text = _decode_wide(data, encoding, name) if encoding else _decode_narrow(data, notes)
    # A crash can leave a log padded with zero bytes, and DOS tools end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").rstrip("\0\x1a")
    sample = text[:_SAMPLE]
    if "\0" in sample or len(_CONTROL.findall(sample)) > len(sample) / 20 or sample.startswith("%PDF-"):
        raise _binary(name)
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
        raise FormatError(f"{name}: a zip archive with no conversations.json. Unpack it and name the file to read.")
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


def _wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, by the byte order mark or else by where the zero bytes of ASCII characters fall."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE].rstrip(b"\0")
    if b"\0" not in sample[:256]:
        return None
    zeros = [sample[offset::4].count(0) for offset in range(4)]
    most = len(sample) // 4 * 0.8
    if min(zeros[2:]) >= most:
        return "utf-32-le"
    if min(zeros[:2]) >= most:
        return "utf-32-be"
    return "utf-16-le" if zeros[1] + zeros[3] >= zeros[0] + zeros[2] else "utf-16-be"


def _decode_wide(data: bytes, encoding: str, name: str) -> str:
    try:
        # An incremental decoder holds back a last character that is cut in two.
        return codecs.getincrementaldecoder(encoding)().decode(data)
    except UnicodeDecodeError as error:
        if not any(data.startswith(mark) for mark, _ in _MARKS):
            raise _binary(name) from None
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise FormatError(f"{name}, line {line}: not valid {encoding.upper()} ({error.reason}).") from None


def _decode_narrow(data: bytes, notes: list[str]) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        first_bad, is_cut = error.start, error.reason == "unexpected end of data"
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if is_cut and (good or text.lstrip().startswith(("{", "["))):
        return text
    if good >= bad or data.startswith(codecs.BOM_UTF8):
        # A few damaged bytes must not turn all the rest of a UTF-8 file into mojibake.
        line = data.count(b"\n", 0, first_bad) + 1
        notes.append(f"bytes that are not UTF-8 were replaced with U+FFFD, first on line {line}")
        return text
    notes.append("the file is not UTF-8 and was read as Windows-1252")
    return data.decode("cp1252", "replace")


def _binary(name: str) -> FormatError:
    return FormatError(f"{name}: a binary file, not JSON or text.")
