"""Damaged and odd files give a result or a clear refusal, within caps on time and memory.

STEPMINE_FUZZ_ROUNDS sets how many files each reader gets, and STEPMINE_FUZZ_SEED which.
"""

import gzip
import io
import json
import os
import random
import re
import resource
import time
import warnings
import zipfile

import openpyxl
import pytest

from stepmine_conformance.reference.blocks import net_from_document
from stepmine_conformance.reference.pnml import write_pnml
from stepmine_conformance.reference.read import read_reference
from stepmine_conformance.timing import rules_of
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.formats.elan import elan_text
from stepmine_eventlog.formats.segments import Segment, Track
from stepmine_eventlog.labels import read_labels
from stepmine_eventlog.read import read_log
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.units.export import read_units
from stepmine_eventlog.units.matching import match_units
from stepmine_eventlog.write import write_log

ROUNDS = int(os.environ.get("STEPMINE_FUZZ_ROUNDS", "20"))
SEED = os.environ.get("STEPMINE_FUZZ_SEED", "0")
MOST_CPU_S = 20
"""Some thousand times what a file takes, so that only a search without end reaches it."""
MOST_GROWTH_KB = 500_000

WORDS = [
    *(
        "",
        " ",
        "0",
        "1",
        "-1",
        "1.5",
        "1,250",
        "1.250",
        "1e308",
        "1e999",
        "nan",
        "9" * 9,
        "9" * 19,
        "9" * 5000,
    ),
    *("1:05", "23:59:59", "99:99", "2026-03-29 02:30", "0001-01-01", "9999-12-31T23:59:59-23:59", "1/2/26"),
    *("13/13/2026", "31 Feb 2026", "46023.5", "1772438400", "20261301", "\u0663", "\u00b2", "3s-8s", "0s+"),
    *("start", "complete", "end", "time", "date", "case_id", "activity", "lifecycle", "from", "Total", "yes"),
    *(
        "null",
        "true",
        "[]",
        "{}",
        "{x}",
        "%s",
        "*a",
        "&a",
        "!!int",
        '"',
        "'",
        "\0",
        "\n",
        "\ufeff",
        "\\ud800",
    ),
    *(
        "x" * 200_000,
        "a",
        "b",
        "p0",
        "t1",
        "repeat",
        "wait",
        "parallelGateway",
        "subProcess",
        "boundaryEvent",
    ),
]
TIMES = [
    ("0", "1:05.5", "70"),
    ("2026-03-29T01:00:00+01:00", "2026-03-29T01:01:00Z", "2026-03-30 08:00:00+02:00"),
    ("01/02/2026 9:05 AM", "01/02/2026 9:06 AM", "02/02/2026 1:00 PM"),
    ("08:00:00", "08:01:00", "08:02:00"),
    ("1772438400000", "1772438460000", "1772438520000"),
    ("2026-01-01", "2026-01-02", "2026-01-03"),
    ("start", "complete", "start"),
    ("1", "0", "1"),
]
HEADS = ["start", "end", "time", "date", "from", "to", "start_s", "end_ms", "start_frame", "start date", "x"]
SETTINGS = [ReadSettings(), ReadSettings(time_zone="Europe/Berlin", decimal_mark=",", fps=25)]

TABLE = (
    "case_id,activity,start_s,end_s,confidence,station,serial,reviewed\n"
    "1,a,0,1.5,0.5,left,007,yes\n1,b,2,3,1,left,007,yes\n2,a,0,1,1,right,008,no\n3,,,,,,,\n"
)
CLOCKED = "case,step,time,status\n1,a,2026-01-01 10:00,start\n1,a,2026-01-01 10:01,complete\n2,,,\n"
YAML = """name: x
lasts: 0s-2min
steps:
  - &a a
  - wait: 3s-8s
  - {repeat: [b, optional: *a], between: c, times: 2-3}
  - any_order: [{step: d, lasts: 1s+}, one_of: [e, f]]
rules: [{after: a, wait: 1s+, before: d}]
allow_anywhere: [w]
not_filmed: [e]
"""
BPMN = """<definitions><process id="p"><startEvent id="s"/><inclusiveGateway id="g" default="f"/>
<task id="a" name="a"><standardLoopCharacteristics loopMaximum="2"/></task>
<subProcess id="b"><task id="c" name="c"><multiInstanceLoopCharacteristics>
<loopCardinality>2</loopCardinality></multiInstanceLoopCharacteristics></task>
<endEvent id="x"><errorEventDefinition/></endEvent><sequenceFlow sourceRef="c" targetRef="x"/>
<task id="d" name="d"/></subProcess>
<boundaryEvent id="o" attachedToRef="b" cancelActivity="true"><errorEventDefinition/></boundaryEvent>
<inclusiveGateway id="j"/><endEvent id="e"/>
<sequenceFlow sourceRef="s" targetRef="g"/><sequenceFlow id="f" sourceRef="g" targetRef="a"/>
<sequenceFlow sourceRef="g" targetRef="b"/><sequenceFlow sourceRef="a" targetRef="j"/>
<sequenceFlow sourceRef="b" targetRef="j"/><sequenceFlow sourceRef="o" targetRef="j"/>
<sequenceFlow sourceRef="j" targetRef="e"/></process></definitions>"""
RESULT = {"from_name": "steps", "value": {"ranges": [{"start": 1, "end": 9}], "timelinelabels": ["a"]}}
LABEL_STUDIO = [{"data": {"video": "http://x/a.mp4", "fps": 5}, "annotations": [{"result": [RESULT]}]}]
VIA = {
    "attribute": {"1": {"aname": "steps", "type": 4, "options": {"0": "a"}}},
    "file": {"1": {"fname": "a.mp4"}},
    "view": {"1": {"fid_list": [1]}},
    "metadata": {"x": {"vid": "1", "z": [1, 2.5], "xy": [], "av": {"1": "0"}}},
}


def changed(text, chance):
    """With up to three words, tags, lines or signs replaced, lost, doubled or swapped."""
    for _ in range(chance.randint(1, 3)):
        pattern = chance.choice(
            [r"(\w+)", r"([\d.:-]+)", r'(?<==")([^"]*)', r"(<[^>]*/>)", r"(.*\n)", r"(\W)"]
        )
        parts = re.split(pattern, text)
        if len(parts) > 1:
            at, other = (chance.randrange(1, len(parts), 2) for _ in range(2))
            twice = parts[at] * chance.choice([2, 2, 30]) if len(parts[at]) < 1000 else ""
            parts[at] = chance.choice([chance.choice(WORDS)] * 2 + [parts[other]] * 2 + ["", twice])
        text = "".join(parts)
    return text


def changed_value(value, chance):
    """JSON that stays JSON."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.15:
        return chance.choice(
            [None, [], {}, [[]], -1, 0, 1e308, 10**400, True, "\ud800", chance.choice(WORDS)]
        )
    value = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = changed_value(value[key], chance)
    if chance.random() < 0.1:
        del value[key]
    return value


def damaged(content, chance):
    """Now and then cut short, or with a byte changed."""
    at = chance.randrange(len(content) + 1)
    return chance.choice(
        [content] * 8 + [content[:at], content[:at] + chance.randbytes(1) + content[at + 1 :]]
    )


def table_of_times(chance):
    columns = [(chance.choice(["case", "video"]), "1", "1", "2"), ("step", "a", "b", "a")]
    columns += [(head, *chance.choice(TIMES)) for head in chance.sample(HEADS, chance.randint(1, 4))]
    rows = [list(row) for row in zip(*columns, strict=True)]
    for _ in range(chance.randint(0, 2)):
        chance.choice(rows[1:])[chance.randrange(len(columns))] = chance.choice(WORDS)
    return "".join(";".join(row) + "\n" for row in rows)


def workbook(chance):
    book, saved, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for line in TABLE.splitlines():
        book.active.append([float(cell) if cell[:1].isdigit() else cell for cell in line.split(",")])
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(edited, "w") as target:
        victim = chance.choice(source.namelist() + ["xl/worksheets/sheet1.xml"] * 9)
        for name in source.namelist():
            text = source.read(name).decode()
            target.writestr(zipfile.ZipInfo(name), changed(text, chance) if name == victim else text)
    return edited.getvalue()


@pytest.fixture(scope="module")
def makers(tmp_path_factory):
    """For each file name, what makes the content of one."""
    folder = tmp_path_factory.mktemp("sound")
    (folder / "log.csv").write_text(CLOCKED)
    write_log(read_log(folder / "log.csv"), folder / "log.xes")
    write_pnml(net_from_document(["a", {"any_order": ["b", {"repeat": "c"}]}], "r"), folder / "net.pnml")
    xes, pnml = (folder / "log.xes").read_text(), (folder / "net.pnml").read_text()
    elan = elan_text(Track("a", "a.mp4", "", [Segment("steps", "a.mp4", "a", n, n + 1) for n in (0, 1)]), "a")
    return {
        "table.csv": lambda chance: changed(chance.choice([TABLE, CLOCKED]), chance),
        "times.csv": table_of_times,
        "units.csv": table_of_times,
        "table.xlsx": workbook,
        "log.xes.gz": lambda chance: gzip.compress(changed(xes, chance).encode(), mtime=0),
        "labels.eaf": lambda chance: changed(elan, chance),
        "studio.json": lambda chance: json.dumps(changed_value(LABEL_STUDIO, chance)),
        "via.json": lambda chance: json.dumps(changed_value(VIA, chance)),
        "reference.yaml": lambda chance: changed(YAML, chance),
        "reference.pnml": lambda chance: changed(pnml, chance),
        "reference.bpmn": lambda chance: changed(BPMN, chance),
    }


def use(path, chance):
    """Read a file, and use what it gave."""
    settings = chance.choice(SETTINGS)
    if path.stem == "reference":
        assert all(map(str, rules_of(read_reference(path))))
    elif path.stem == "units":
        units = read_units(path, settings)
        assert len(match_units([], units).unmatched) == len(units.times)
    else:
        log = read_log(path, settings) if chance.random() < 0.7 else read_labels(path, settings, timed=False)
        assert all(step for trace in log.traces().values() for step in trace)
        write_log(log, path.with_name(chance.choice(["out.csv", "out.xes"])))


@pytest.mark.parametrize(
    "name",
    [
        *("table.csv", "times.csv", "units.csv", "table.xlsx", "log.xes.gz"),
        *("labels.eaf", "studio.json", "via.json", "reference.yaml", "reference.pnml", "reference.bpmn"),
    ],
)
def test_a_reader_gives_a_result_or_a_clear_refusal(makers, tmp_path, name):
    path, failures = tmp_path / name, {}
    for round_ in range(ROUNDS):
        chance = random.Random(f"{SEED} {name} {round_}")
        content = makers[name](chance)
        path.write_bytes(damaged(content if isinstance(content, bytes) else content.encode(), chance))
        began_s, peak_kb = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            try:
                with warnings.catch_warnings(action="error"):
                    use(path, chance)
            except InputError as error:
                assert name in str(error), "the refusal does not name the file"
                assert len(str(error)) < 2000, "the refusal is too long to read"
            assert time.process_time() - began_s < MOST_CPU_S
            assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak_kb < MOST_GROWTH_KB
        except Exception as error:
            where = pytest.ExceptionInfo.from_exception(error).traceback.filter(
                lambda at: "site-packages" not in str(at.path)
            )[-1]
            kept = path.rename(tmp_path / f"{round_}-{name}")
            failures.setdefault(
                f"{type(error).__name__} in {where.name}, line {where.lineno + 1}", f"{kept}: {error}"[:300]
            )
    assert not failures, "\n".join(f"{kind}: {example}" for kind, example in failures.items())
