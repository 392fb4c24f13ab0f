"""An example DAG: after each published night, it lists the units that should be put on hold.

Copy it into Airflow's folder of DAGs, and replace `put_on_hold` with a call to your manufacturing system.
"""

import csv
from pathlib import Path

from airflow.sdk import dag, get_current_context, task

from stepmine_operators.project import PUBLISHED_NIGHT, current_deployment


def put_on_hold(night: str, units: list[list[str]]) -> None:
    folder = Path(current_deployment().folder, "holds")
    folder.mkdir(exist_ok=True)
    with (folder / f"{night}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["unit", "station", "reason"], *units])


@dag(schedule=PUBLISHED_NIGHT, is_paused_upon_creation=False)
def hold_units() -> None:
    @task
    def hold_deviating_units() -> None:
        import pandas as pd

        for event in get_current_context()["triggering_asset_events"][PUBLISHED_NIGHT]:
            if event.extra["scheduled"]:  # a run by hand is only a trial
                cases = pd.read_csv(event.extra["cases"], dtype=str).fillna("")
                units = [
                    [case.get("serial") or case["case_id"], case["station"], case["reason"]]
                    for case in cases.to_dict("records")
                    if case["verdict"] == "deviates"
                ]
                put_on_hold(str(event.extra["night"]), units)

    hold_deviating_units()


hold_units()
