"""The button that leads from a task to its report."""

from typing import Any

from airflow.sdk import BaseOperator, BaseOperatorLink
from airflow.sdk.execution_time.xcom import XCom

from stepmine.nightly.order import FIND
from stepmine_operators.project import page_path

NIGHT_KEY = "night"
"""The XCom under which the first task leaves the night's name."""


class ReportLink(BaseOperatorLink):
    """Links to the report of the task's own run."""

    name = "Report"

    def get_link(self, operator: BaseOperator, *, ti_key: Any) -> str:
        night = XCom.get_one(key=NIGHT_KEY, dag_id=ti_key.dag_id, task_id=FIND.name, run_id=ti_key.run_id)
        return page_path(f"{night}/report.html")
