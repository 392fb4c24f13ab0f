import errno
import sys
import tempfile
from pathlib import Path

import pytest

from stepmine import cli
from stepmine_eventlog.files.atomic import whole_file


@pytest.mark.parametrize(
    "arguments",
    ["check run --reference a.yaml --out o --reference=b.yaml", "night find n --model a --model b"],
)
def test_an_option_that_takes_one_value_is_refused_twice(stepmine, arguments):
    assert "is given 2 times" in stepmine(*arguments.split(), code=2).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize("scratch", [False, True])
def test_a_full_disk_is_named_by_its_folder(tmp_path, monkeypatch, scratch):
    def command(prog_name):
        if scratch:
            raise OSError(errno.ENOSPC, "No space left on device", "the file that was read")
        with whole_file(tmp_path / "cases.csv") as draft:
            draft.symlink_to("/dev/full")
            draft.write_text("row")

    monkeypatch.setattr(cli, "app", command)
    monkeypatch.setattr(cli, "_log_to_stderr", lambda: None)
    monkeypatch.setattr(sys, "stdout", (tmp_path / ".out").open("w"))
    with pytest.raises(SystemExit) as stopped:
        cli.main()
    assert stopped.value.code.startswith(f"{tempfile.gettempdir() if scratch else tmp_path}: the disk")
    assert not (tmp_path / "cases.csv").exists()
