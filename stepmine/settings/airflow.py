"""When and where the DAGs run."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from stepmine_eventlog.section import Section

Quantity = Annotated[str, BeforeValidator(str), Field(pattern=r"^\d+(\.\d+)?([mkMGT]|[KMGT]i)?$")]
"""An amount as Kubernetes writes it: `2`, `500m`, `4Gi`."""


class PodSettings(Section):
    """The size and the placing of one kind of pod."""

    cpu: Quantity = "1"
    memory: Quantity = "4Gi"
    """Both the request and the limit."""
    disk: Quantity = "10Gi"
    """The ephemeral storage that it requests, for the videos that it downloads."""
    node_selector: dict[str, str] = {}
    tolerations: list[dict[str, Any]] = []
    runtime_class: str | None = None
    """Where the node's default runtime has no GPU driver, as on k3s: `nvidia`."""


class GpuPodSettings(PodSettings):
    """The pods that recognise steps."""

    gpus: int = Field(1, ge=0)
    """How many `nvidia.com/gpu` each asks for."""
    max_parallel: int = Field(2, ge=1)
    without_gpu: Literal["fail", "cpu"] = "fail"
    """What a pod does that was given a GPU and cannot use it."""
    image: str | None = None
    """The CUDA build, if `kubernetes.image` is the smaller CPU one."""


class KubernetesSettings(Section):
    """How tasks run as pods."""

    image: str | None = None
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = "IfNotPresent"
    image_pull_secrets: list[str] = []
    namespace: str = "stepmine"
    kubeconfig: str | None = None
    """Without one, Airflow must itself run in the cluster."""
    service_account: str | None = None
    secrets: list[str] = []
    """Kubernetes secrets whose keys become environment variables, such as AWS_SECRET_ACCESS_KEY."""
    project_volume: dict[str, Any] | None = None
    """A volume source that holds the project folder, such as `{persistentVolumeClaim: {claimName: p}}`."""
    user: int = Field(50000, ge=1)
    """The pods' user id. The default is Airflow's, so that both may write to one volume."""
    host_network: bool = False
    wait_minutes: float = Field(60, gt=0)
    """How long a pod may wait for a node or a free GPU, and again for its image."""
    cpu_pods: PodSettings = PodSettings()
    gpu_pods: GpuPodSettings = GpuPodSettings()


class NotifySettings(Section):
    """Who hears of a bad night, and when."""

    notifier: str = Field(pattern=r"^\w+(\.\w+)+$")
    """The import path of an Airflow notifier class."""
    arguments: dict[str, Any] = {}
    """Its arguments, in which `{{ alert }}`, `{{ report_url }}` and `{{ queue_url }}` are filled in."""
    deviating_share: float = Field(0.2, ge=0, le=1)
    no_videos: bool = True
    digest: bool = False
    """Whether every scheduled night sends its figures and the length of its queue, also a good one."""


class PromotionSettings(Section):
    """What `train_model` learns from, and how it compares a new model with the current one."""

    schedule: str | None = Field(None, pattern=r"^\S+( \S+){4}$")
    """When `train_model` runs by itself, as cron's five fields: `0 12 * * sun` is noon each Sunday."""
    recent_nights: int = Field(7, ge=0)
    """The videos of so many nights join the training, unlabelled."""
    held_out_videos: str = "data/held-out"
    """Further videos that never train. Only the paper's engine needs any, and their labels."""
    held_out_labels: str = "data/held-out.csv"
    timeout_minutes: float = Field(720, gt=0)


class AirflowSettings(Section):
    """When and where the DAGs run. Paths start at the project folder."""

    run_on: Literal["local", "kubernetes"] = "local"
    videos: str = "data/videos"
    """The folder or s3:// prefix that the cameras write to."""
    storage: str = "nights"
    """The folder or s3:// prefix for reports, the ledger and finished work."""
    reference: str = "reference.yaml"
    corrections: str = "corrections"

    hour: int | tuple[int, ...] = 2
    """When a night is checked. A list, such as [6, 14, 22], gives a report after each shift."""
    minute: int = Field(0, ge=0, le=59)
    time_zone: str = "UTC"
    settle_minutes: float = Field(5, ge=0)
    """A file written to more recently than this may still be uploading, and waits for the next night."""
    take_up_nights: int = Field(3, ge=0)
    """How many further nights try a video whose task or decoder failed."""

    max_batches: int = Field(32, ge=2, le=1024)
    """Up to this many videos get tasks of their own; on a bigger night they share this many.

    A plant's stations divide it among them, and each gets at least 2."""
    parallel_tasks: int = Field(4, ge=1)
    retries: int = Field(2, ge=0)
    retry_delay_s: float = Field(60, ge=0)
    timeout_minutes: float = Field(240, gt=0)

    notify: NotifySettings | None = None
    training: PromotionSettings = PromotionSettings()
    kubernetes: KubernetesSettings = KubernetesSettings()

    @property
    def hours(self) -> list[int]:
        return [self.hour] if isinstance(self.hour, int) else sorted(set(self.hour))

    def run_before(self, at: datetime) -> datetime:
        """When the scheduled run before the one of this time was due.

        >>> print(AirflowSettings(hour=[6, 14, 22]).run_before(datetime.fromisoformat("2027-03-04T06:00Z")))
        2027-03-03 22:00:00+00:00
        """
        local = at.astimezone(ZoneInfo(self.time_zone))
        own = min(self.hours, key=lambda hour: (local.hour - hour) % 24)
        return local - timedelta(hours=min((own - hour) % 24 or 24 for hour in self.hours))

    @field_validator("hour", mode="wrap")
    @classmethod
    def _hours_of_a_day(cls, given: object, parse: ValidatorFunctionWrapHandler) -> int | tuple[int, ...]:
        with suppress(ValidationError):
            hour = parse(given)
            if (hours := {hour} if isinstance(hour, int) else set(hour)) and hours <= set(range(24)):
                return hour
        raise ValueError("give an hour from 0 to 23, or a list of them such as [6, 14, 22]")

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f'"{name}" is no time zone. Use a name such as Europe/Berlin') from None
        return name

    @model_validator(mode="after")
    def _pods_have_an_image(self) -> Self:
        if self.run_on == "kubernetes" and self.kubernetes.image is None:
            raise ValueError("run_on is kubernetes, so set kubernetes.image to the worker image")
        return self

    def is_in_sight(self, place: str) -> bool:
        """Whether the tasks can read a folder or an s3:// prefix, where they run."""
        return self.run_on == "local" or place.startswith("s3://") or bool(self.kubernetes.project_volume)
