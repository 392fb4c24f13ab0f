"""The real servers that the DAGs are tested with, all on loopback."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import boto3
import pytest
from botocore.exceptions import BotoCoreError, ClientError

from benchmarks.dag_runs import NIGHTLY, DagRun, until
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.store import night_name
from stepmine.storage import places as storage
from tests.plant import configure

S3 = {
    "AWS_ENDPOINT_URL": "http://127.0.0.1:18333",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
AIRFLOW_IMAGE = "localhost/stepmine-airflow:test"
NOTIFIER = """
from airflow.sdk import BaseNotifier

class FileNotifier(BaseNotifier):
    template_fields = ("text",)

    def __init__(self, path, text):
        super().__init__()
        self.path, self.text = path, text

    def notify(self, context):
        with open(self.path, "a") as file:
            print(self.text, file=file)
"""


def prepare_nights(project, **airflow):
    """No night is due for hours, and notifications go to `alerts.txt`."""
    (project / ".airflow/plugins").mkdir(parents=True)
    (project / ".airflow/plugins/file_notifier.py").write_text(NOTIFIER)
    arguments = {"path": str(project / "alerts.txt"), "text": "{{ alert }} {{ report_url }}"}
    notify = {"notifier": "file_notifier.FileNotifier", "arguments": arguments}
    configure(project, airflow={"hour": (datetime.now(UTC).hour + 12) % 24, "notify": notify, **airflow})


def scheduled_nights(project, airflow):
    """Sets the hour to one just past, and so has the scheduler itself start each night."""
    first = datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(minutes=10)
    for number in itertools.count():
        due = first + timedelta(minutes=number)
        configure(project, airflow={"hour": due.hour, "minute": due.minute})
        airflow.call(f"/parseDagFile/{airflow.call(f'/dags/{NIGHTLY}')['file_token']}", method="PUT")
        night = Deployment.open(project).store.night(night_name(due))
        ends = (night.plan_file, night.plant_file, night.failure_file)
        until(lambda ends=ends: any(file.exists() for file in ends), pause_s=0.1)
        yield DagRun(airflow, f"scheduled__{due.isoformat()}"), night


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def postgres(password):
    """A server with the user and database `airflow`. Gives its host and port."""
    assert shutil.which("initdb"), "put PostgreSQL's `initdb` and `postgres` on the PATH"
    owner, port = {"user": "postgres"} if os.getuid() == 0 else {}, free_port()  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, **owner)

        def prepare(*command, text):
            subprocess.run(command, input=text, text=True, cwd=folder, check=True, **owner)

        prepare(
            "initdb",
            "-D",
            "data",
            "-U",
            "airflow",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--pwfile",
            "password",
            text="",
        )
        prepare("postgres", "--single", "-D", "data", "postgres", text="CREATE DATABASE airflow\n")
        command = ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with subprocess.Popen(command, cwd=folder, **owner) as server:
            try:
                yield f"127.0.0.1:{port}"
            finally:
                server.terminate()


def handed_over(project):
    """Give the project to a user whom the images have no name for, and who is not root."""
    user = os.getuid() or 51234
    subprocess.run(["chown", "-R", str(user), project], check=True)
    return user


@contextmanager
def s3_keys(endpoint=S3["AWS_ENDPOINT_URL"]):
    """Point this process at an S3 server on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (S3 | {"AWS_ENDPOINT_URL": endpoint}).items():
            patch.setenv(name, value)
        storage._client.cache_clear()
        yield
    storage._client.cache_clear()


@contextmanager
def seaweed(folder):
    """An S3 server with the keys of `S3`. Gives its bucket."""
    assert shutil.which("weed"), "put SeaweedFS's `weed` on the PATH"
    options = (
        "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=256 "
        "-volume.max=50 -volume.port=18081 -s3 -s3.port=18333 -s3.port.iceberg=0"
    )

    def created():
        with suppress(BotoCoreError, ClientError):
            return (
                boto3.Session()
                .client("s3", endpoint_url=S3["AWS_ENDPOINT_URL"])
                .create_bucket(Bucket="plant")
            )

    with s3_keys(), (folder / "log").open("w") as log:
        command = ["weed", "server", f"-dir={folder}", *options.split()]
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
            try:
                until(created, 120)
                yield storage.locate("s3://plant")
            finally:
                server.kill()
