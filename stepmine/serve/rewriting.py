"""Replaces the content of a file that belongs to the user."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_file


def rewrite(path: Path, content: bytes, check: Callable[[Path], object] | None = None) -> None:
    """The file appears whole or not at all. A link stays a link, and the permissions stay as they are.

    A read-only file is how DVC protects its cache, so a link to one is replaced, as `dvc unprotect` does.
    `check` reads the new content from a file beside it, and may refuse it.
    """
    if check:
        with NamedTemporaryFile(dir=path.parent, prefix=".stepmine-", suffix=path.suffix) as trial:
            Path(trial.name).write_bytes(content)
            try:
                check(Path(trial.name))
            except InputError as error:
                raise InputError(str(error).replace(trial.name, str(path))) from None
    mode = path.stat().st_mode if path.exists() else None
    is_protected = mode is not None and not mode & stat.S_IWUSR
    with whole_file(path if is_protected else path.resolve()) as draft, draft.open("wb") as out:
        if mode is not None:
            draft.chmod(stat.S_IMODE(mode) | stat.S_IWUSR)
        out.write(content)
        out.flush()
        os.fsync(out.fileno())
