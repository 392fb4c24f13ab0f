"""Files that appear whole or not at all."""

import errno
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

FULL_DISK = (errno.ENOSPC, errno.EDQUOT)


class DiskFullError(OSError):
    """Its `filename` is the folder that was written to. The system names none, or the file being read."""


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """Give a hidden path with the same ending to write to, which replaces `target` on success."""
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if error.errno in FULL_DISK and not isinstance(error, DiskFullError):
            raise DiskFullError(error.errno, error.strerror, str(target.parent)) from error
        raise


@contextmanager
def whole_files(folder: Path, names: Iterable[str]) -> Iterator[dict[str, Path]]:
    """Like `whole_file` for several files. None appears before all are written; the last named comes last."""
    with ExitStack() as stack:
        yield {name: stack.enter_context(whole_file(folder / name)) for name in reversed(list(names))}
