"""Commands that look through months of nights."""

import sys
from pathlib import Path
from typing import Annotated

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
    every: Annotated[
        bool, typer.Option("--all", help="Give all that are found, not the latest 200.")
    ] = False,
    as_json: AsJson = False,
    params: Params = None,
) -> None:
    """Find a unit's cases in all nights, the latest first, each with its report and earlier verdicts."""
    from stepmine.warehouse import finding

    nights = stepmine.open_nights(place, since=since, until=until, params=params)
    found = nights.find(text, None if every else finding.MOST_FOUND)
    if found.empty:
        print(*finding.caveats(found, text), file=sys.stderr)
    if as_json:
        print(found.to_json(orient="records", date_format="iso", force_ascii=False))
        return
    for row in found.to_dict("records"):
        name = "no case" if row["found_as"] == "booking" else row["case_id"]
        marks = "".join(f" [{mark}]" for mark in finding.marks(row))
        print(f"{row['verdict']}: {name} ({finding.about_unit(row)}){marks}")
        address = f"{row['report']}#{finding.place_in_report(row)}"
        print(*(f"  {line}" for line in (row["reason"], address, *finding.history(row))), sep="\n")
    if len(found) and (rest := found["found_in_all"].iloc[0] - len(found)):
        print(f"... and {rest:,} more. Add --all to see them.")


@app.command()
def summarize(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the CSV files.")],
    place: Place = ".",
    since: Day = None,
    until: Day = None,
    by: Annotated[
        str, typer.Option(help="Any of these, with commas; or none, as ''.")
    ] = "station,shift,variant",
    params: Params = None,
) -> None:
    """Write a period's commonest deviations, cycle times and escapes, by station, shift and variant."""
    from stepmine.storage.outputs import own_file
    from stepmine.warehouse.nights import FIGURES
    from stepmine_eventlog.write import write_table

    nights = stepmine.open_nights(place, since=since, until=until, params=params)
    tables = {name: figures(nights, by.replace(",", " ").split()) for name, figures in FIGURES.items()}
    for name, table in tables.items():
        with own_file(out / f"{name}.csv") as draft:
            write_table(table, draft)
        print(out / f"{name}.csv")
