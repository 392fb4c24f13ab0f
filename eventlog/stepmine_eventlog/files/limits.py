"""The sizes past which labels, logs and references are refused."""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

from stepmine_eventlog.errors import InputError, LimitError

MEGABYTE = 1_000_000
MAX_EVENTS = 5_000_000
"""Also of a table's lines, and of an XES file's traces."""
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_LINE_LENGTH = 1_000_000
MAX_LOG_BYTES = 4000 * MEGABYTE
"""For files that are read as a stream (CSV, Excel, XES), once unpacked."""
MAX_PACKING = 200
"""How many times its size a file may unpack to, past `FREELY_UNPACKED`. Real logs stay under 100."""
FREELY_UNPACKED = 20 * MEGABYTE
MAX_DOCUMENT_BYTES = 100 * MEGABYTE
"""For XML and JSON files that are read whole."""
MAX_XML_TAGS = 2_000_000
MAX_DEPTH = 120
"""Of nested YAML and XML."""
MAX_YAML_BYTES = 1 * MEGABYTE
MAX_YAML_VALUES = 200_000
"""Both hold with every alias written out."""


def check_bytes(path: Path, size: int, limit: int) -> None:
    """Refuse a file whose content is larger than `limit`."""
    if size > limit:
        raise LimitError(
            f"{path}: the content is larger than {limit // MEGABYTE:,} MB, the limit for this kind of file. "
            "Split it into smaller files."
        )


def check_unpacked(path: Path, size: int) -> None:
    """Refuse a log that unpacks to `size` bytes, if that is too much for any file or for one so small."""
    check_bytes(path, size, MAX_LOG_BYTES)
    if size > max(FREELY_UNPACKED, MAX_PACKING * path.stat().st_size):
        raise LimitError(
            f"{path}: it unpacks to more than {MAX_PACKING} times its size, which is the limit. "
            "If it is a real log, unpack it or save it as CSV."
        )


def check_stream(path: Path, marks: Sequence[bytes], most: int) -> None:
    """Refuse a log, gzipped or not, that is too large or has one of `marks` more than `most` times.

    Counting takes a small part of the time that reading takes, and no memory.
    """
    counts = dict.fromkeys(marks, 0)
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while chunk := file.read(1 << 20):
                check_unpacked(path, file.tell())
                counts = {mark: count + chunk.count(mark) for mark, count in counts.items()}
                if max(counts.values()) > most:
                    raise too_many_events(path)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: this is not a whole gzip file ({error}). Copy or pack it again.") from None


def too_many_events(path: Path) -> LimitError:
    """The refusal of a log that is past `MAX_EVENTS`."""
    return LimitError(
        f"{path}: more than {MAX_EVENTS:,} events, traces or lines, which is the limit. Split it by case."
    )


def too_deep(path: Path, line: int) -> LimitError:
    """The refusal of a document that is past `MAX_DEPTH`."""
    return LimitError(f"{path}, line {line}: it is nested too deeply, past {MAX_DEPTH} levels. Flatten it.")
