"""Small files that would take minutes or gigabytes."""

import gzip
import io
import zipfile

import openpyxl
import pytest

from stepmine_eventlog.errors import LimitError
from stepmine_eventlog.files import limits
from stepmine_eventlog.formats import xes
from stepmine_eventlog.tables import sheets


def workbook(part, old, new):
    book, saved, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["case", "activity"])
    book.active.append(["1", "a"])
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(edited, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new if name.endswith(part) else old))
    return edited.getvalue()


@pytest.mark.parametrize(
    ("part", "old", "new", "message"),
    [
        ("sheet1.xml", b'<row r="2"', b'<row r="999999999"', "past row 1,048,576"),
        ("styles.xml", b"</cellXfs>", b"<xf/>" * 300_000 + b"</cellXfs>", "styles"),
        ("sheet1.xml", b"</sheetData>", b"<row/>" * 4_000_000 + b"</sheetData>", "times its size"),
    ],
    ids=["row", "styles", "packing"],
)
def test_workbooks(read, part, old, new, message):
    with pytest.raises(LimitError, match=message):
        read(workbook(part, old, new), "log.xlsx")


@pytest.mark.parametrize(
    ("name", "head", "piece"),
    [
        ("log.xes.gz", b"<log>", b"<trace/>"),
        ("log.xes.gz", b"<log>", b" "),
        ("log.csv.gz", b"case,activity\n", b"1,a\n"),
        ("log.csv.gz", b"case,activity\n", b"\n"),
    ],
)
def test_a_packed_file_is_refused_before_it_is_parsed(read, monkeypatch, name, head, piece):
    monkeypatch.delattr(xes, "_XesReader")
    monkeypatch.delattr(sheets, "sheet_of")
    with pytest.raises(LimitError):
        read(gzip.compress(head) + gzip.compress(piece * 1_000_000) * 50, name)


def test_empty_traces_count_whatever_their_prefix(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EVENTS", 2)
    with pytest.raises(LimitError):
        read("<x:log>" + "<x:trace/>" * 3 + "</x:log>", "log.xes")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("log.csv", "case,activity\n" + "," * 2_000_000, "line 2: it is longer"),
        ("log.csv", "case,activity" + ",x" * 3_000 + "\n1,a\n", "2,000 columns"),
        ("log.csv", "case,activity" + ",x" * 1_900 + "\n" + "1,a\n" * 200_000, "under a tenth"),
        ("log.xes", "<log>" + "<list>" * 200, "nested too deeply"),
    ],
    ids=["line", "columns", "short rows", "depth"],
)
def test_shapes(read, name, text, message):
    with pytest.raises(LimitError, match=message):
        read(text, name)
