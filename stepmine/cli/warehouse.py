"""Commands that look through months of nights."""

import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

import stepmine
from stepmine.cli.options import AsJson, Params

app = typer.Typer()

Place = Annotated[
    str, typer.Option("--nights", metavar="DIR|s3://", help="A project, or what its airflow.storage names.")
]
Day = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="That day counts.")]


@app.command()
def find(
    text: Annotated[str, typer.Argument(help="A serial number, any other unit's value, or a case's name.")],
    place: Place = ".",
    since: Day = None,
    until: Day = None,
    as_json: AsJson = False,
    params: Params = None,
) -> None:
    """Find a unit's cases in all nights, the latest first, each with its report."""
    from stepmine.warehouse.nights import MOST_FOUND, about_unit

    found = stepmine.open_nights(place, since=since, until=until, params=params).find(text)
    if len(found) in (0, MOST_FOUND):
        print(
            f"These are the latest {MOST_FOUND}." if len(found) else f'No case has "{text}".', file=sys.stderr
        )
    if as_json:
        print(found.to_json(orient="records", date_format="iso", force_ascii=False))
        return
    for case in found.to_dict("records"):
        print(f"{case['verdict']}: {case['case_id']} ({about_unit(case)})\n  {case['reason']}")
        print(f"  {case['report']}#{urlencode({'case': case['case_id']})}")


@app.command()
def summarize(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the two CSV files.")],
    place: Place = ".",
    since: Day = None,
    until: Day = None,
    by: Annotated[
        str, typer.Option(help="Any of these, with commas; or none, as ''.")
    ] = "station,shift,variant",
    params: Params = None,
) -> None:
    """Write a period's commonest deviations and cycle times, by station, shift and variant."""
    from stepmine.storage.outputs import own_file
    from stepmine_eventlog.write import write_table

    nights, groups = (
        stepmine.open_nights(place, since=since, until=until, params=params),
        by.replace(",", " ").split(),
    )
    tables = {
        "commonest-deviations": nights.commonest_deviations(groups),
        "cycle-times": nights.cycle_times(groups),
    }
    for name, table in tables.items():
        with own_file(out / f"{name}.csv") as draft:
            write_table(table, draft)
        print(out / f"{name}.csv")
