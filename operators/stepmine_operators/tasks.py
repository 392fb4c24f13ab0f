"""Makes a task of a stepmine command, wherever the settings say that it runs."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, cast

from airflow.sdk import BaseOperator, Context, TaskGroup, TriggerRule
from airflow.sdk.exceptions import AirflowSkipException

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.order import FIND, NightTask, Round
from stepmine.nightly.records import Task
from stepmine.settings.layout import UNNAMED
from stepmine_operators.links import NIGHT_KEY
from stepmine_operators.local import StepmineOperator
from stepmine_operators.night import (
    FindVideosOperator,
    PublishOperator,
    describe_asset_event,
    planned_night,
    record_failure,
)
from stepmine_operators.project import PUBLISHED_NIGHT

NIGHT = f"{{{{ ti.xcom_pull(task_ids='{FIND.name}', key='{NIGHT_KEY}') }}}}"
BATCH = "--batch={{ ti.map_index }}"
_EVEN_AFTER_FAILURES: dict[str, Any] = {"trigger_rule": TriggerRule.ALL_DONE, "pre_execute": planned_night}


def skip_unless_chosen(station: str, context: Context) -> None:
    if station not in (context["params"].get("stations") or [station]):
        raise AirflowSkipException("The form names other stations.")


@dataclass(frozen=True)
class Tasks:
    """The tasks of one project."""

    deployment: Deployment

    @property
    def defaults(self) -> dict[str, Any]:
        settings = self.deployment.settings.airflow
        return {
            "owner": "stepmine",
            "retries": settings.retries,
            "retry_delay": timedelta(seconds=settings.retry_delay_s),
            "execution_timeout": timedelta(minutes=settings.timeout_minutes),
        }

    def find(self) -> BaseOperator:
        arguments = ["night", FIND.command, f"--project={self.deployment.folder}"]
        callback = partial(record_failure, "find", UNNAMED)
        return FindVideosOperator(task_id=FIND.name, arguments=arguments, on_failure_callback=callback)

    def of_batch(self, task: NightTask) -> BaseOperator:
        if task.command != "recognize" or not self._in_pods:
            return self._command(task, BATCH)
        pods = self.deployment.settings.airflow.kubernetes.gpu_pods
        options = [BATCH, "--need-gpu"] if pods.gpus and pods.without_gpu == "fail" else [BATCH]
        return self._command(task, *options, gpu=True, max_active_tis_per_dag=pods.max_parallel)

    def of_round(self, step: Round) -> BaseOperator | TaskGroup:
        """Tasks without which a station publishes nothing."""
        with TaskGroup(step.group) if step.group else nullcontext() as group:
            made = [self._check(task) for task in step.tasks]
        return made[0] if group is None else group

    def _check(self, task: NightTask) -> BaseOperator:
        first = "gather" if task.command == "check" else task.command
        callback = partial(record_failure, cast(Task, first), task.station)
        options = _EVEN_AFTER_FAILURES if task.after_failures else {}
        if task.command == "publish":
            options = options | {"outlets": [PUBLISHED_NIGHT], "post_execute": describe_asset_event}
        return self._command(task, on_failure_callback=callback, **options)

    def _command(self, task: NightTask, *options: str, gpu: bool = False, **more: Any) -> BaseOperator:
        """An operator that runs the task's command on the run's night."""
        arguments = [*task.arguments(NIGHT, self.deployment.store.root), *options]
        if not self._in_pods:
            local = PublishOperator if task.command == "publish" else StepmineOperator
            return local(task_id=task.name, arguments=arguments, **more)
        return self._pod(task.name, arguments, gpu=gpu, link=task.command == "publish", **more)

    def model(self, task_id: str, command: str, revision: str, folder: Path, **task: Any) -> BaseOperator:
        """A task that runs `stepmine model COMMAND`. Only a pod with the project's volume can."""
        settings = self.deployment.settings.airflow
        arguments = ["model", command, revision, f"--project={folder}"]
        timeout = timedelta(minutes=settings.training.timeout_minutes)
        if self._in_pods and settings.kubernetes.project_volume:
            return self._pod(task_id, arguments, gpu=False, link=False, execution_timeout=timeout, **task)
        return StepmineOperator(task_id=task_id, arguments=arguments, execution_timeout=timeout, **task)

    @property
    def _in_pods(self) -> bool:
        return self.deployment.settings.airflow.run_on == "kubernetes"

    def _pod(self, task_id: str, arguments: list[str], *, gpu: bool, link: bool, **task: Any) -> BaseOperator:
        from stepmine_operators.pods import KubernetesPodOperator, PublishPodOperator, pod_options

        operator = PublishPodOperator if link else KubernetesPodOperator
        return operator(task_id=task_id, arguments=arguments, **pod_options(self.deployment, gpu=gpu), **task)
