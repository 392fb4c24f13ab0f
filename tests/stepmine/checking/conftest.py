from dataclasses import replace

import pandas as pd
import pytest

from stepmine.api.stages import Chain
from stepmine.checking.job import Job
from stepmine.checking.results import Gathered, Judged
from stepmine.settings import Settings
from tests.checks import Check, check
from tests.recorder import SPLIT
from tests.simulated import film, write_simulated_run

QUICK = {"check": {"noise_rates": [0.2], "noise_seeds": 2}, "report": {"clips": False}}


@pytest.fixture
def job(tmp_path):
    """A check of `log.csv` against the steps a to f, in order."""
    (tmp_path / "r.yaml").write_text(
        "{name: Letters, steps: [a, b, c, d, e, f], allow_anywhere: [Wipe hands]}"
    )
    return Check(
        tmp_path / "log.csv", tmp_path / "r.yaml", Settings.model_validate(QUICK), out=tmp_path / "out"
    )


@pytest.fixture
def filmed(job, tmp_path):
    """Makes the check of a run of some simulated videos."""

    def make(videos, split=False, **recordings):
        training = [film("abcdef", seed) for seed in range(100, 125)]
        run = write_simulated_run(tmp_path / "run", videos, training, **recordings)
        settings = Settings.model_validate(QUICK | {"check": QUICK["check"] | {"split": split}})
        return replace(job, source=run.folder, settings=settings)

    return make


@pytest.fixture
def outcome():
    """Runs a check, and gives each case's verdict and deviations as the CSV files have them."""

    def run(job):
        check(job)
        cases, rows = (
            pd.read_csv(job.out / f"{n}.csv", dtype=str, na_filter=False) for n in ("cases", "deviations")
        )
        named = (rows["kind"] + " " + rows["activity"]).groupby(rows["case_id"]).agg(list)
        return {case.case_id: [case.verdict, *named.get(case.case_id, [])] for case in cases.itertuples()}

    return run


@pytest.fixture(scope="session")
def judged(tmp_path_factory):
    """Validates and judges simulated videos, and no more. Gives the two stages' results."""
    training = [film("abcdef", seed) for seed in range(100, 125)]

    def run(videos, reference="[a, b, c, d, e, f]", settings=SPLIT, **more):
        folder = tmp_path_factory.mktemp("judged")
        (folder / "r.yaml").write_text(reference)
        source = write_simulated_run(folder / "run", videos, training).folder
        job = Job(source, folder / "r.yaml", Settings.model_validate(settings), **more)
        chain = Chain(job)
        return chain.result(Gathered), chain.result(Judged)

    return run


@pytest.fixture(scope="module")
def unvalidated():
    """Great Expectations takes a third of a second each time, and has tests of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stepmine.checking.gather.validate_log", lambda *_: [])
        yield
