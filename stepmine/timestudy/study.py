"""The public call that studies the times of steps and stations."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from stepmine.api.arguments import Params, PathLike, project_for
from stepmine.api.warehouse import open_nights
from stepmine.report.templating import render
from stepmine.report.wording import duration, percent
from stepmine.settings import Settings
from stepmine.settings.project import PARAMS, Project
from stepmine.timestudy import comparing, examples, figures, sources
from stepmine.timestudy.pages import on_disk
from stepmine.timestudy.shots import Addresses, write_folder
from stepmine.timestudy.work import StationWork, by_station
from stepmine.warehouse.nights import Nights
from stepmine_conformance.spans import parse_seconds
from stepmine_eventlog.errors import InputError, LimitError

MOST_STEPS = 200
_UNITS_ON_THE_PAGE = 300
"""So many of a station's units stand for its spread when a step is moved."""


class Study:
    """What `study` found. Nothing is written until `write` is called."""

    def __init__(
        self,
        timed: sources.Timed,
        takt: str | float | None = None,
        compare: str | None = None,
        breaks: str | float | None = None,
        notice: str = "",
    ) -> None:
        self._timed, self._notice = timed, notice
        self.takt_s = None if takt is None else parse_seconds(takt, "takt")
        every = list(
            by_station(timed.cases, timed.steps, None if breaks is None else parse_seconds(breaks, "break"))
        )
        self._work = work = [one for one in every if one.cases["work_s"].any()]
        if not work:
            raise InputError(
                "There is no checked case whose steps have times. Study another period or source."
            )
        if crowded := [one for one in work if len(one.names) > MOST_STEPS]:
            raise LimitError(
                f"A station has {len(crowded[0].names):,} steps, and a study takes {MOST_STEPS}."
            )
        self.step_times = _table(
            row for one in work for row in figures.step_rows(one, timed.values(one.name))
        )
        """A row for each station and step, with the columns of `step-times.csv`."""
        self.stations = _table(figures.station_row(one, self.takt_s) for one in every)
        """The same for `stations.csv`."""
        self.balance = figures.Balance.of(self.stations)
        """The line's `bottleneck` and `efficiency`."""
        groups = [(one, own) for one in work if (own := figures.tenths(one))]
        self.tenths = _table(
            (row for pair in groups for row in figures.tenth_rows(*pair)), figures.TENTH_COLUMNS
        )
        """The fastest and the slowest tenth, as in `tenths.csv`."""
        sides = [(one, two) for one in work if (two := comparing.Sides.of(compare, one.cases))]
        self.comparison = _table(
            (row for pair in sides for row in comparing.comparison_rows(*pair)), comparing.COLUMNS
        )
        """The same for `comparison.csv`."""
        if compare is not None and self.comparison.empty:
            raise comparing.refuse_comparison(compare)
        self._pairs = {one.name: examples.pair_of(one, own) for one, own in groups}
        self._instructions = {one.name: list(examples.instructions(one)) for one in work}

    def tables(self) -> dict[str, pd.DataFrame]:
        """By the names of their CSV files."""
        return {
            "step-times": self.step_times,
            "stations": self.stations,
            "tenths": self.tenths,
            "comparison": self.comparison,
        }

    def content(self, address: Addresses, query: str = "") -> Markup:
        """The page without its frame. `query` follows the names of its files."""
        rows = {
            name: {
                one: own.astype(object).where(own.notna(), None).to_dict("records")
                for one, own in table.groupby("station")
            }
            for name, table in self.tables().items()
        }
        days = sorted({day for one in self._work for day in one.cases["day"].unique()} - {""})
        return Markup(
            render(
                "study.html",
                study=self,
                rows=rows,
                days=days,
                notes=self._timed.notes,
                pairs=self._pairs,
                instructions=self._instructions,
                line={
                    "takt": self.takt_s,
                    "stations": [_units(one, rows["step-times"][one.name]) for one in self._work],
                },
                address=address,
                query=query,
            )
        )

    def write(self, out: PathLike) -> Path:
        """Write `study.html` with its clips and CSV files into the folder `out`, and give the page's path."""
        shots = [shot for pair in self._pairs.values() for shot in pair.shots]
        shots += [shot for own in self._instructions.values() for one in own for *_, shot in one.steps]

        def page(address: Addresses) -> str:
            return on_disk("Time study", self.content(address), self._notice)

        return write_folder(Path(out), "study.html", page, self.tables(), shots, self._timed.filmed)

    def __str__(self) -> str:
        lines = [
            f"{row.station or 'Cases'}: {row.cases:,} timed, median work {duration(row.work_median_s)}"
            + (f"; {percent(row.work_over_takt)} over the takt" if self.takt_s else "")
            for row in self.stations.dropna(subset="work_median_s").itertuples()
        ]
        if lines[1:]:
            lines += [
                f"Bottleneck: {self.balance.bottleneck}",
                f"Line efficiency: {percent(self.balance.efficiency)}",
            ]
        return "\n".join(lines)

    __repr__ = __str__


def _table(rows: Iterable[dict[str, Any]], columns: list[str] | None = None) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=columns).round(3)


def _units(work: StationWork, steps: list[dict[str, Any]]) -> dict[str, Any]:
    """For the page: each step's mean, and its time with its wait in units that span the spread."""
    ranked, count = np.argsort(work.cases["work_s"].to_numpy()), min(len(work.cases), _UNITS_ON_THE_PAGE)
    chosen = ranked[((np.arange(count) + 0.5) * len(ranked) / count).astype(int)]
    seconds = (work.step_seconds[chosen] + work.wait_seconds[chosen]).round(2).T.tolist()
    return {
        "name": work.name,
        "steps": [
            {
                "name": s["activity"],
                "mean": s["per_unit_s"],
                "wait": s["wait_per_unit_s"],
                "value": s["value"],
                "units": own,
            }
            for s, own in zip(steps, seconds, strict=True)
        ],
    }


def study(
    source: PathLike | pd.DataFrame | Nights,
    reference: PathLike | None = None,
    *,
    takt: str | float | None = None,
    compare: str | None = None,
    breaks: str | float | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    split: bool | None = None,
    corrections: PathLike | None = None,
    params: Params = None,
) -> Study:
    """Study the times of a run, a log, or the nights of a project or a storage from `since` to `until`.

    A run or a log is checked against the `reference` first, with `split` and `corrections` as in `check`.
    `takt` is the time that a unit may take, as seconds or as "60s". A gap longer than `breaks` is a break.
    `compare` is a day, or "shift", "revision" or "variant", or two of their names with a comma.
    """
    if isinstance(source, pd.DataFrame) or not (isinstance(source, Nights) or _holds_nights(source)):
        if reference is None or since or until:
            raise InputError(
                "A run or a log is studied whole, against a reference. Give that, and no period."
            )
        timed, project = _checked(source, reference, split, corrections, params)
    else:
        nights = (
            source
            if isinstance(source, Nights)
            else open_nights(source, since=since, until=until, params=params)
        )
        project = nights.project
        timed = sources.of_nights(nights, project, None if reference is None else Path(reference))
    return Study(timed, takt, compare, breaks, project.settings.report.notice if project else "")


def _holds_nights(source: PathLike) -> bool:
    return str(source).startswith("s3://") or any(
        Path(source, name).exists() for name in (PARAMS, "published")
    )


def _checked(
    source: PathLike | pd.DataFrame,
    reference: PathLike,
    split: bool | None,
    corrections: PathLike | None,
    params: Params,
) -> tuple[sources.Timed, Project | None]:
    from stepmine.api.checking import job_for
    from stepmine.api.stages import Chain
    from stepmine.checking.results import Gathered, Judged

    project = project_for(params, None if isinstance(source, pd.DataFrame) else source, reference)
    chain = Chain(job := job_for(source, reference, split, corrections, params=project or Settings()))
    gathered, judged = chain.result(Gathered), chain.result(Judged)
    return sources.of_check(gathered, judged, job.settings, job.run_folder, job.references), project
