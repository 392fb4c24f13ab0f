"""The tasks of a night that stay on the Airflow worker, because they need the project or Airflow itself."""

from datetime import UTC
from typing import Any
from zoneinfo import ZoneInfo

from airflow.sdk import BaseOperator, Context, Param
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
from airflow.sdk.module_loading import import_string

from stepmine.nightly.order import FIND
from stepmine.nightly.publishing.alerts import alert_for
from stepmine.nightly.publishing.failures import note_failure
from stepmine.nightly.publishing.overview import night_row
from stepmine.nightly.records import Outcome, Start, Task
from stepmine.nightly.store import Night, night_name
from stepmine_eventlog.names import listed
from stepmine_operators.links import NIGHT_KEY, ReportLink
from stepmine_operators.local import StepmineOperator
from stepmine_operators.project import PUBLISHED_NIGHT, current_deployment, page_url


def trigger_form() -> dict[str, Param]:
    """The fields of a manual run. Each is an option of `stepmine night find`."""

    def field(title: str, description: str, *kinds: str, **schema: Any) -> Param:
        return Param(
            None, type=["null", *(kinds or ["string"])], title=title, description=description, **schema
        )

    return {
        "videos": field(
            "Videos",
            "Names or patterns such as line-2/*.mp4, one a line. With no videos and no dates: "
            "those of the latest night and those that wait for the next.",
            "array",
        ),
        "since": field("From", "Videos written on or after this day.", format="date"),
        "until": field("Until", "Videos written on or before this day.", format="date"),
        "model": field("Model version", "A git tag or commit. Empty: the current model."),
        "reference": field("Reference", "A file in the project folder. Empty: the usual one."),
        # As text, since Airflow's field for a number turns one that is out of range into its limit.
        "noise_rate": field("Noise rate", "Of the noisy baseline, such as 0.1 or 10%.", "string", "number"),
        "station": field("Station", "In a project with several. Empty: all of them."),
    }


class FindVideosOperator(StepmineOperator):
    """Plans the night, and gives one item for each batch to map over."""

    def execute(self, context: Context) -> list[int]:
        night, start = _night_of(context)
        options = ["--scheduled"] if start.scheduled else _form_options(context["params"])
        options += [f"--at={start.at.isoformat()}", f"--run-id={start.run_id}"]
        # Added here, after templating, so that nothing typed into the form is ever rendered.
        self.run_command([*self.arguments, night.name, *options], context)
        context["ti"].xcom_push(NIGHT_KEY, night.name)
        return list(range(sum(night.plant.batches.values())))


def _night_of(context: Context) -> tuple[Night, Start]:
    deployment, run = current_deployment(), context["dag_run"]
    # A manual run may have no logical date, but every run has `run_after`.
    at = run.run_after.astimezone(ZoneInfo(deployment.settings.airflow.time_zone))
    start = Start(at=at, scheduled=run.run_type == "scheduled", run_id=run.run_id)
    return deployment.store.night(night_name(at, None if start.scheduled else run.run_id)), start


def record_failure(task: Task, station: str, context: Context) -> None:
    """A failure callback, for a command that was killed before it could record its own."""
    night, start = _night_of(context)
    night = night.at_station(station)
    if not night.failure_file.exists():
        said = str(context.get("exception") or "It was killed, or ran out of time.").partition("\n")[0]
        note_failure(night, start, task, f"The task {context['ti'].task_id} failed: {said:.300}")


def _form_options(form: dict[str, Any]) -> list[str]:
    options = [f"--video={pattern}" for pattern in form["videos"] or [] if pattern]
    filled = [key for key in trigger_form() if key != "videos" and form[key] not in (None, "")]
    return options + [f"--{key.replace('_', '-')}={form[key]}" for key in filled]


class PublishOperator(StepmineOperator):
    """A process whose task links to the report."""

    operator_extra_links = (ReportLink(),)


def describe_asset_event(context: Context, result: object) -> None:
    """Tell the DAGs that wait for a published night where its verdicts are."""
    night, start = _night_of(context)
    context["outlet_events"][PUBLISHED_NIGHT].extra = {
        "night": night.name,
        "scheduled": start.scheduled,
        "cases": str(night.report / "cases.csv"),
        "deviations": str(night.report / "deviations.csv"),
        "report_url": page_url(f"{night.name}/report.html"),
    }


class ConcludeOperator(BaseOperator):
    """Turns the run red if the report had to do without some videos or stations.

    Airflow colours a run by its last tasks, and those succeed so that the report appears.
    """

    operator_extra_links = (ReportLink(),)

    def execute(self, context: Context) -> None:
        outcome = _outcome(planned_night(context))
        if failed := [name for name, end in outcome.stations.items() if end.failure or not end.outcome]:
            raise AirflowFailException(f"These stations failed: {listed(failed)}. See their tasks' logs.")
        if outcome.failed:
            raise AirflowFailException(
                f"The task or the decoder failed for {outcome.failed} of {outcome.videos} videos. "
                "The report lists those as unchecked."
            )
        self.log.info("Verdicts: %s", outcome.verdicts if outcome.videos else "none, there were no videos")


class NotifyOperator(BaseOperator):
    """Calls the notifier of the settings if the night deserves it, and is skipped otherwise."""

    def execute(self, context: Context) -> None:
        airflow = current_deployment().settings.airflow
        settings = airflow.notify
        night, start = _night_of(context)
        row = night_row(night, start.at.tzinfo or UTC)
        if settings is None or row is None or (alert := alert_for(row, settings, len(airflow.hours))) is None:
            raise AirflowSkipException("There is nothing to tell.")
        notifier = import_string(settings.notifier)(**settings.arguments)
        page = "" if row.failure else f"{night.name}/report.html"
        queue = "" if row.failure else f"{night.name}/queue"
        notifier({**context, "alert": alert, "report_url": page_url(page), "queue_url": page_url(queue)})


def planned_night(context: Context) -> Night:
    """The night of a run. Fails the task at once if `find_videos` did not succeed."""
    name = context["ti"].xcom_pull(task_ids=FIND.name, key=NIGHT_KEY)
    if name is None:
        raise AirflowFailException(f"The night was not planned. See the log of {FIND.name}.")
    return current_deployment().store.night(name)


def _outcome(night: Night) -> Outcome:
    if (outcome := night.outcome()) is None:
        raise AirflowFailException(f"Night {night.name} has published no report.")
    return outcome
