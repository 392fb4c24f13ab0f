"""Trains a model through DVC, and makes it current if it catches as many faults in recent cases.

`stepmine model list` shows the versions, and `stepmine model use VERSION` goes back to one.
"""

from contextlib import nullcontext
from functools import partial

from airflow.sdk import DAG, CronTriggerTimetable, Param, TaskGroup

from stepmine_operators.project import current_deployment
from stepmine_operators.tasks import Tasks, skip_unless_chosen

TAG = "model-{{ dag_run.run_after.strftime('%Y%m%d-%H%M%S') }}"

tasks = Tasks(current_deployment())
stations, settings = tasks.deployment.stations(), tasks.deployment.settings.airflow
cron = settings.training.schedule

with DAG(
    "train_model",
    doc_md=__doc__,
    schedule=CronTriggerTimetable(cron, timezone=settings.time_zone) if cron else None,
    catchup=False,
    # DVC allows one writer in a workspace.
    max_active_runs=1,
    max_active_tasks=1,
    params={"stations": Param(None, type=["null", "array"], description="Empty: all of them.")}
    if tasks.deployment.layout.has_index
    else {},
    default_args=tasks.defaults,
    tags={"stepmine"},
) as dag:
    for name, station in stations.items():
        tag, chosen = f"{TAG}-{name}" if name else TAG, partial(skip_unless_chosen, name)
        with TaskGroup(name) if name else nullcontext():
            train = tasks.model("train_and_push", "train", tag, station.folder, pre_execute=chosen)
            train >> tasks.model("promote_if_no_worse", "promote", tag, station.folder)
