"""Checks the new videos against the reference each night, and publishes the report.

A manual run checks the videos that its form names, and takes none from the next scheduled run.
The **Report** button of `publish_report` opens the result.
"""

from datetime import timedelta

from airflow.sdk import DAG, CronTriggerTimetable, TriggerRule, chain, task_group

from stepmine.nightly.order import OF_EACH_BATCH, PUBLISH, after_batches
from stepmine_operators.night import ConcludeOperator, NotifyOperator, trigger_form
from stepmine_operators.project import NIGHTLY_DAG, current_deployment
from stepmine_operators.tasks import Tasks

tasks = Tasks(current_deployment())
settings = tasks.deployment.settings.airflow

with DAG(
    NIGHTLY_DAG,
    doc_md=__doc__,
    schedule=CronTriggerTimetable(
        f"{settings.minute} {','.join(map(str, settings.hours))} * * *",
        timezone=settings.time_zone,
        run_immediately=timedelta(hours=1),
    ),
    # The first night after an outage takes all that was missed, and the ledger has one writer.
    catchup=False,
    max_active_runs=1,
    max_active_tasks=settings.parallel_tasks,
    default_args=tasks.defaults,
    params=trigger_form(),
    tags={"stepmine"},
) as dag:

    @task_group
    def videos(batch: object) -> None:
        chain(*(tasks.of_batch(task) for task in OF_EACH_BATCH))

    batches = videos.expand(batch=tasks.find().output)
    chain(batches, *(tasks.of_round(step) for step in after_batches(tasks.deployment.layout)))
    publish = dag.get_task(PUBLISH.name)
    publish >> ConcludeOperator(task_id="all_videos_done")
    if settings.notify:
        publish >> NotifyOperator(task_id="notify", trigger_rule=TriggerRule.ALL_DONE)
