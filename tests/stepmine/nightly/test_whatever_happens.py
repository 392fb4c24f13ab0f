"""Whatever happens to videos, tasks, models and settings, each video is judged once and nothing is lost."""

import itertools
import os
import random
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from stepmine.nightly import tasks
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.running.recognising import preprocess_batch, recognize_batch
from stepmine.nightly.store import night_name
from stepmine.storage.places import S3, Local
from stepmine_eventlog.errors import InputError, StepmineError
from tests.plant import cases, configure
from tests.stepmine.nightly.make_believe import MakeBelievePlant, sha256

ROUNDS = int(os.environ.get("STEPMINE_FUZZ_ROUNDS", "20"))
NAMES = ["cam", "cam.1", "a/x", "b/x"]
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
        self.there, self.runs, self.verdicts, self.clips = {}, [], set(), set()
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

    @initialize(seed=seeds)
    def the_first_night(self, seed):
        self.stir(seed)
        self.split = self.chance.random() < 0.4
        configure(self.folder, check={"split": self.split})
        for name in NAMES[:3]:
            self.change("arrive", name, None)
        self.run(self._next(None), None)

    @rule(seed=seeds)
    def night(self, seed):
        self.stir(seed)
        self.change_videos(4)
        self.run(self._next(Form() if self.chance.random() < 0.1 else None), self.chance.choice(MISHAPS))

    @rule(seed=seeds)
    def night_again(self, seed):
        self.stir(seed)
        self.change_videos(2)
        self.change_model_and_settings()
        self.run(self.chance.choice(self.runs[-3:]), self.chance.choice(MISHAPS))

    @rule(seed=seeds)
    def last_tasks_again(self, seed):
        self.stir(seed)
        self.change_videos(2)
        night = self.store.night(self.chance.choice(self.runs[-3:])[0])
        with suppress(StepmineError):  # such as that it was never planned
            self.chance.choice([self.plant.finish, tasks.publish])(night)
        self.check()

    def _next(self, form):
        at = next(self.plant._days)
        self.runs.append((night_name(at, form and "by hand"), at, form))
        return self.runs[-1]

    def run(self, start, mishap):
        name, at, form = start
        night = self.store.night(name)
        was_published = night.outcome_file.exists()

        def task(doomed, work, *arguments):
            self.writes_left = self.chance.randint(0, 3 if work is tasks.find else 11) if doomed else None
            try:
                return work(*arguments)
            finally:
                self.writes_left = None

        # A night is refused where it would no longer end at the case that the next one went on from.
        with suppress(Killed, *[InputError] * (self.split and was_published)):
            count = task(mishap == "find", tasks.find, self.plant.deployment, name, at, form)
            dying = [content for content in self.there.values() if self.chance.random() < 0.5]
            self.plant.dying = {sha256(content.encode()) for content in dying if mishap == "decoder"}
            for number in range(count):
                preprocess_batch(night, number)
                self.change_videos(1 if mishap else 0)
                with suppress(Killed):
                    task(mishap == "batch" and number == 0, recognize_batch, night, number)
            task(mishap == "gather", tasks.run, night, "gather")
            if mishap == "publish" and not was_published:
                task(True, tasks.publish, night)
            elif mishap:
                with suppress(Killed):
                    task(True, tasks.publish, night)
            tasks.publish(night)
        self.check()

    def check(self):
        """Gives how often each content has been judged by a scheduled night."""
        verdicts, clips, counts = set(), set(), Counter()
        for night in self.store.published_nights():
            rows = cases(night.report).values()
            verdicts |= {(night.name, r["case_id"], r["sha256"]) for r in rows if r["verdict"] == "deviates"}
            clips |= {(night.name, clip.location.read_bytes()) for clip in (night.report / "clips").files()}
            if "manual" not in night.name:
                counts.update(r["sha256"] for r in rows if r["verdict"] == "deviates")
        assert verdicts >= self.verdicts, "a published verdict is lost"
        assert clips >= self.clips, "a published clip is lost"
        assert max(counts.values(), default=0) <= 1, "a video is judged twice"
        self.verdicts, self.clips = verdicts, clips
        return counts

    def teardown(self):
        try:
            if self.runs:
                for _ in range(1 + self.split):
                    self.run(self._next(None), None)
                counts = self.check()
                sound = [content for content in self.there.values() if not content.startswith("corrupt")]
                assert [content for content in sound if not counts[sha256(content.encode())]] == []
                assert self.plant.plan().plan.videos == []
        finally:
            self.patch.undo()
            shutil.rmtree(self.folder)


def play(bucket, examples, steps):
    limits = settings(
        max_examples=examples, stateful_step_count=steps, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Nights(bucket), settings=limits)


def test_in_a_folder():
    play(None, ROUNDS * 3 // 4, steps=12)


def test_on_s3(bucket):
    play(bucket, max(2, ROUNDS // 10), steps=4)
