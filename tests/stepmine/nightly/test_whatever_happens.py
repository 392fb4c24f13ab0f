"""Whatever happens to videos, tasks, stations, exports and the storage, each video is judged once.

No verdict, clip or serial number is lost, and no verdict changes without trace.
"""

import itertools
import json
import os
import random
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

import stepmine
from stepmine.nightly import tasks
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.publishing import whole_night
from stepmine.nightly.running import workspace
from stepmine.nightly.running.reopening import reopened
from stepmine.nightly.store import night_name
from stepmine.storage.editions import Editions
from stepmine.storage.places import S3, Local
from stepmine.warehouse.publish import publish_tables
from stepmine_eventlog.errors import InputError, StepmineError
from tests.plant import cases, configure
from tests.stepmine.nightly.make_believe import MakeBelievePlant, sha256

ROUNDS = int(os.environ.get("STEPMINE_FUZZ_ROUNDS", "20"))
NAMES = ["cam", "cam.1", "a/x", "b/x"]
STATIONS = ["", "press", "stamping"]
CHANGES = [
    "arrive",
    "arrive",
    "arrive",
    "corrupt",
    "rename",
    "rename",
    "touch",
    "archive",
    "delete",
    "delete",
]
MISHAPS = [None, None, None, "decoder", "batch", "find", "gather", "publish", "publish, and retried"]
# Hypothesis picks the rules. Their details come from a seed, as its own small values leave a night dull.
seeds = st.integers()


class Killed(BaseException):
    pass


class Nights(RuleBasedStateMachine):
    def __init__(self, bucket):
        super().__init__()
        self.folder, self.patch = Path(tempfile.mkdtemp()), pytest.MonkeyPatch()
        self.plant = MakeBelievePlant(self.folder, self.patch, bucket and bucket / self.folder.name)
        configure(self.folder, airflow={"take_up_nights": 99})
        self.store, self.numbers = self.plant.deployment.store, itertools.count(1)
        self.there, self.arrived, self.runs, self.runs_before_renaming = {}, [], [], 0
        self.verdicts, self.clips, self.serials = set(), set(), set()
        self.exports, self.dismissed, self.with_tables = {}, set(), False
        self.writes_left, self.chance = None, random.Random(0)
        for kind in (Local, S3):
            self.patch.setattr(kind, "writing", self._mortal(kind.writing))

    def _mortal(self, writing):
        def write(place):
            if self.writes_left is not None and self.store.top.holds(place):
                if not self.writes_left:
                    raise Killed
                self.writes_left -= 1
            return writing(place)

        return write

    def stir(self, seed):
        self.chance.seed(f"{self.chance.random()} {seed}")

    def change_videos(self, most):
        for _ in range(self.chance.randint(0, most)):
            what = self.chance.choice(CHANGES)
            names = NAMES if what in ("arrive", "corrupt") else sorted(self.there) or NAMES
            self.change(what, self.chance.choice(names), self.chance.choice(NAMES))

    def change(self, what, name, other):
        cameras, number = self.plant.cameras, next(self.numbers)
        if what in ("arrive", "corrupt"):
            # On S3 a time has whole seconds, and this test is quicker than that. So the sizes differ there.
            self.there[name] = f"{what} {number:04}" + "." * number * isinstance(cameras, S3)
            self.plant.film(name, self.there[name])
            self.arrived.append(self.there[name])
        elif name in self.there:
            target = {"rename": other, "touch": name, "archive": f"archive/{number}"}.get(what)
            content = self.there.pop(name)
            (cameras / f"{name}.mp4").delete()
            if target:
                self.there[target] = content
                self.plant.film(target, content)

    def change_model_and_settings(self):
        # An open case whose file moves on the very day that the model changes is rightly `unchecked`.
        self.plant.change_model(0 if self.split else self.chance.randint(0, 1))
        region = {"left": 0, "top": 0, "right": self.chance.choice([0.1, 0.2]), "bottom": 0.1}
        configure(self.folder, camera={"blank": {"door": region}})
        (self.folder / "reference.yaml").write_text(f"steps: [a, {self.chance.choice('bc')}]")

    def change_exports(self):
        """An export may book videos of any night. Another may be rotated out."""
        if self.exports and self.chance.random() < 0.5:
            del self.exports[name := self.chance.choice(sorted(self.exports))]
            (self.folder / f"units/{name}.csv").unlink()
        if self.chance.random() < 0.4:
            name = f"export-{next(self.numbers)}"
            self.exports[name] = self.chance.sample(self.arrived, 3)
            self.plant.export(name, self.exports[name])

    @initialize(seed=seeds)
    def the_first_night(self, seed):
        self.stir(seed)
        self.split, self.with_tables = self.chance.random() < 0.4, self.chance.random() < 0.15
        if self.with_tables:
            self.patch.setattr(whole_night, "publish_tables", publish_tables)
        configure(self.folder, check={"split": self.split})
        self.plant.name_station(self.chance.choice(STATIONS[:2]))
        for name in NAMES[:3]:
            self.change("arrive", name, None)
        self.change_exports()
        self.run(self._next(None), None)

    @rule(seed=seeds)
    def night(self, seed):
        self.stir(seed)
        self.change_videos(4)
        self.change_exports()
        self.run(self._next(Form() if self.chance.random() < 0.1 else None), self.chance.choice(MISHAPS))

    @rule(seed=seeds)
    def night_again(self, seed):
        self.stir(seed)
        self.change_videos(2)
        self.change_model_and_settings()
        self.change_exports()
        self.run(self.chance.choice(self.runs[-3:]), self.chance.choice(MISHAPS))

    @rule(seed=seeds)
    def last_tasks_again(self, seed):
        self.stir(seed)
        self.change_videos(2)
        night = self.store.night(self.chance.choice(self.runs[-3:])[0])
        with suppress(StepmineError):  # such as that it was never planned
            self.chance.choice([self.plant.finish, tasks.publish])(night)
        self.check()

    @rule(seed=seeds)
    def upheaval(self, seed):
        self.stir(seed)
        what = self.chance.choice(["rename", "rename and move", "ledger", "damaged ledger", "tables"])
        if what.startswith("rename"):
            elsewhere = self.plant.deployment.locate(f"{self.store.top}-cameras-{next(self.numbers)}")
            is_moved = what.endswith("move") and self.there
            self.plant.name_station(self.chance.choice(STATIONS), elsewhere if is_moved else None)
            self.runs_before_renaming = len(self.runs)
        elif what == "tables":
            (self.store.top / "tables").delete_folder()
        else:
            for store in self.store.of_all_stations():
                store.ledger.delete() if what == "ledger" else store.ledger.write_bytes(b"{")

    @rule(seed=seeds)
    def review(self, seed):
        """The server saves a dismissal, and may stop before the report has followed."""
        self.stir(seed)
        night = self.chance.choice(list(self.published()))
        if judged := [row["sha256"] for row in cases(night.report).values() if row["verdict"] != "unchecked"]:
            (night.store.reviews / night.name / f"review-{judged[0][:16]}-1.json").write_bytes(b"")
            self.dismissed.add((night.store, judged[0]))
            if self.chance.random() < 0.5:
                with reopened(*self.plant.deployment.of_report(night.name, night.store.station)) as report:
                    for stage in ("validate", "report"):
                        workspace.run_stage(stage, report.job, report.destination)
                    report.publish()
        self.check()

    def _next(self, form):
        at = next(self.plant._days)
        self.runs.append((night_name(at, form and "by hand"), at, form))
        return self.runs[-1]

    def run(self, start, mishap):
        name, at, form = start
        night = self.store.night(name)
        was_published = any(one.name == name for one in self.published())

        def task(doomed, work, *arguments):
            self.writes_left = self.chance.randint(0, 6 if work is tasks.find else 20) if doomed else None
            try:
                return work(*arguments)
            finally:
                self.writes_left = None

        # A night is refused where it would no longer end at the case that the next one went on from, and
        # where other stations have followed its own.
        may_be_refused = (self.split and was_published) or start in self.runs[: self.runs_before_renaming]
        with suppress(Killed, *[InputError] * may_be_refused):
            count = task(mishap == "find", tasks.find, self.plant.deployment, name, at, form)
            dying = [content for content in self.there.values() if self.chance.random() < 0.5]
            self.plant.dying = {sha256(content.encode()) for content in dying if mishap == "decoder"}
            for number in range(count):
                tasks.preprocess(night, number)
                self.change_videos(1 if mishap else 0)
                with suppress(Killed):
                    task(mishap == "batch" and number == 0, tasks.recognize, night, number)
            task(mishap == "gather", tasks.run, night, "gather")
            if mishap == "publish" and not was_published:
                task(True, tasks.publish, night)
            elif mishap:
                with suppress(Killed):
                    task(True, tasks.publish, night)
            tasks.publish(night)
            if not may_be_refused:
                assert [own.failure() for own in map(night.at_station, night.layout.stations)] == [None]
        self.check()

    def published(self):
        for store in self.store.of_all_stations():
            yield from (night for night in store.published_nights() if not night.outcome().stations)

    def check(self):
        """Gives the rows in which scheduled nights have judged each content."""
        clips, serials, counted, traced, judged = set(), set(), {}, set(), set()
        for night in self.published():
            assert self.plant.deployment.of_report(night.name, night.store.station)[1].report == night.report
            rows = [row for row in cases(night.report).values() if row["verdict"] != "unchecked"]
            made = json.loads((night.report / "summary.json").read_bytes())["produced_by"]
            self.verdicts |= {
                (
                    night,
                    row["case_id"],
                    row["sha256"],
                    row["verdict"],
                    made["model"],
                    made["reference_sha256"],
                )
                for row in rows
            }
            judged |= {(night, row["case_id"], row["sha256"]) for row in rows}
            serials |= {(night, row["sha256"], row["serial"]) for row in rows if row["serial"]}
            clips |= {(night, clip.location.read_bytes()) for clip in (night.report / "clips").files()}
            for case, said in Editions.read(night.report).by_case().items():
                traced |= {(night, case, c.verdict, by.model, by.reference_sha256) for by, c in said if c}
            for row in rows if "manual" not in night.name else ():
                assert row["sha256"] not in counted, "a video is judged twice"
                counted[row["sha256"]] = night, row
        assert judged >= {verdict[:3] for verdict in self.verdicts}, "a published verdict is lost"
        assert traced >= {verdict[:2] + verdict[3:] for verdict in self.verdicts}, "a verdict left no trace"
        assert set((self.store.top / "references").folders()) >= {verdict[-1] for verdict in self.verdicts}
        assert clips >= self.clips, "a published clip is lost"
        assert serials >= self.serials, "a serial number is lost"
        self.clips, self.serials = clips, serials
        return counted

    def teardown(self):
        try:
            if self.runs:
                for _ in range(1 + self.split):
                    self.run(self._next(None), None)
                self.check_the_end(self.check())
        finally:
            self.patch.undo()
            shutil.rmtree(self.folder)

    def check_the_end(self, counted):
        sound = [content for content in self.there.values() if not content.startswith("corrupt")]
        assert [content for content in sound if sha256(content.encode()) not in counted] == []
        booked = {sha256(content.encode()): content for export in self.exports.values() for content in export}
        for video, (night, row) in counted.items():
            assert row["serial"] == booked.get(video, row["serial"]), "an export is not matched"
            assert (night.store, video) not in self.dismissed or row["verdict"] == "conforms"
        if self.with_tables:
            table = stepmine.open_nights(self.folder).cases.query("verdict != 'unchecked'")
            in_reports = Counter(
                (night.name, row["case_id"], row["verdict"]) for night, row in counted.values()
            )
            assert Counter(table[["night", "case_id", "verdict"]].itertuples(index=False)) == in_reports
        assert not any(self.plant.plan().plant.batches.values())


def play(bucket, examples, steps):
    limits = settings(
        max_examples=examples,
        stateful_step_count=steps,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(lambda: Nights(bucket), settings=limits)


def test_in_a_folder():
    play(None, ROUNDS // 2, steps=12)


def test_on_s3(bucket):
    play(bucket, max(2, ROUNDS // 10), steps=4)
