"""Airflow's chart with our values, running a plant as pods. docs/development.md says what this needs."""

import base64
import os
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from benchmarks.dag_runs import DagRun, until
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.local_airflow import LocalAirflow
from tests.dags.cluster import HELM, PODS, namespace_of_pods, pods_of_a_disturbed_night, recognises
from tests.dags.servers import AIRFLOW_IMAGE, S3, postgres, seaweed
from tests.plant import add_stations, configure, verdicts

pytestmark = pytest.mark.cluster

CHART = os.environ.get("STEPMINE_CHART", "apache-airflow/airflow"), "--version", "1.22.0"
OF_AIRFLOW, OF_PODS = (f"{name}-test-{secrets.token_hex(3)}" for name in ("airflow", "stepmine"))
URL, PASSWORD = "http://127.0.0.1:8080", secrets.token_hex(16)
STATIONS = {"laying": ["good-1", "no-plate"], "packing": ["good-2"]}


@pytest.fixture(scope="module")
def project(kitchen, kitchen_model, tmp_path_factory):
    folder = shutil.copytree(kitchen, tmp_path_factory.mktemp("plant") / "project")
    shutil.copytree(kitchen_model, folder / "model")
    add_stations(folder, *STATIONS)
    with seaweed(tmp_path_factory.mktemp("s3")) as bucket:
        for station, names in STATIONS.items():
            for name in names:
                shutil.copy(folder / f"data/videos/{name}.mp4", folder / "cameras" / station)
        (bucket / "cameras").upload(folder / "cameras")
        airflow = {
            "run_on": "kubernetes",
            "kubernetes": PODS | {"namespace": OF_PODS},
            "storage": f"{bucket}/nights",
            "hour": (datetime.now(UTC).hour + 12) % 24,
            "retry_delay_s": 1,
        }
        stations = {name: {"videos": f"{bucket}/cameras/{name}"} for name in STATIONS}
        configure(folder, airflow=airflow, stations=stations)
        yield folder


@pytest.fixture(scope="module")
def cluster():
    with namespace_of_pods(OF_PODS, airflow_in=OF_AIRFLOW) as api:
        yield api


def provide(api, stack, database, project, logs):
    """Make what the guide lists, and a volume for the chart's own claim."""
    api.create_namespace({"metadata": {"name": OF_AIRFLOW}})
    stack.callback(api.delete_namespace, OF_AIRFLOW)
    keys = {name: secrets.token_hex(32) for name in ("api-secret-key", "jwt-secret")}
    contents = {
        "airflow-keys": keys | {"fernet-key": base64.urlsafe_b64encode(os.urandom(32)).decode()},
        "airflow-database": {"connection": f"postgresql://airflow:{PASSWORD}@{database}/airflow"},
        "stepmine-s3": S3,
    }
    for name, content in contents.items():
        api.create_namespaced_secret(OF_AIRFLOW, {"metadata": {"name": name}, "stringData": content})
    size, modes = {"storage": "5Gi"}, {"accessModes": ["ReadWriteMany", "ReadWriteOnce"]}
    for claim, folder in {"stepmine-project": project, "logs-airflow-scheduler-0": logs}.items():
        subprocess.run(["chmod", "-R", "a+rwX", folder], check=True)
        name, bound = f"{OF_AIRFLOW}-{claim}", {"namespace": OF_AIRFLOW, "name": claim}
        volume = {"capacity": size, "hostPath": {"path": str(folder)}, "claimRef": bound, **modes}
        api.create_persistent_volume({"metadata": {"name": name}, "spec": volume})
        stack.callback(api.delete_persistent_volume, name)
    claim = {"metadata": {"name": "stepmine-project"}, "spec": {"resources": {"requests": size}, **modes}}
    api.create_namespaced_persistent_volume_claim(OF_AIRFLOW, claim)


def values_for_one_node(api):
    """The test cluster has no DNS and routes no service, so each address is given as one on loopback."""
    server, (repository, tag) = urlsplit(api.api_client.configuration.host), AIRFLOW_IMAGE.split(":")
    addresses = {"KUBERNETES_SERVICE_HOST": server.hostname, "KUBERNETES_SERVICE_PORT": str(server.port)}
    return {
        "images": {"airflow": {"repository": repository, "tag": tag, "pullPolicy": "Never"}},
        "env": [{"name": name, "value": value} for name, value in addresses.items()],
        "config": {
            "api": {"host": "127.0.0.1", "base_url": URL},
            "core": {"execution_api_server_url": f"{URL}/execution/"},
        },
        "migrateDatabaseJob": {"useHelmHooks": False},  # Helm shows no hook to a post-renderer.
    }


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for name, days in {"old.log": 16, "recent.log": 14}.items():
        (folder / name).touch()
        os.utime(folder / name, (datetime.now(UTC).timestamp() - days * 86400,) * 2)
    return folder


def containers(api):
    pods = api.list_namespaced_pod(OF_AIRFLOW, label_selector="!job-name").items
    return [status for pod in pods for status in pod.status.container_statuses or []]


@pytest.fixture(scope="module")
def airflow(project, cluster, logs):
    with ExitStack() as stack:
        provide(cluster, stack, stack.enter_context(postgres(PASSWORD)), project, logs)
        install = [
            "helm",
            "install",
            "airflow",
            *CHART,
            "-n",
            OF_AIRFLOW,
            "-f",
            HELM / "values.yaml",
            "-f",
            "-",
        ]
        renderer = Path(__file__).with_name("host_network.py")
        install += ["--post-renderer", sys.executable, "--post-renderer-args", renderer]
        subprocess.run(install, input=yaml.safe_dump(values_for_one_node(cluster)), text=True, check=True)
        until(lambda: len(found := containers(cluster)) >= 3 and all(one.ready for one in found), 600)
        user = f"airflow users create -u admin -r Admin -p {PASSWORD} -f Admin -l Test -e admin@example.com"
        subprocess.run(
            f"kubectl -n {OF_AIRFLOW} exec deploy/airflow-api-server -- {user}".split(), check=True
        )
        server = LocalAirflow(logs, URL, PASSWORD)
        server._await_dags()
        yield server


def test_a_plant_gets_its_reports_although_a_pod_is_deleted(project, airflow, cluster):
    run = DagRun.trigger(airflow)
    pods = pods_of_a_disturbed_night(run, cluster, OF_PODS)
    assert run.wait() == "success"
    (retried,) = (task["task_id"] for task in run.tasks() if task["try_number"] > 1)
    assert retried.endswith("videos.recognize")
    assert sum(map(recognises, pods)) == 3 + 1
    night = Deployment.open(project).store.night(run.night())
    assert {name: verdicts(night.at_station(name).report) for name in STATIONS} == {
        "laying": {"good-1 @ laying": "conforms", "no-plate @ laying": "deviates"},
        "packing": {"good-2 @ packing": "conforms"},
    }
    with httpx.Client(base_url=f"{URL}/stepmine/{night.name}", trust_env=False, timeout=120) as web:
        assert web.get("/report.html").status_code == 401
        assert "packing" in web.get("/report.html", headers={"Authorization": f"Bearer {airflow.token}"}).text


def test_the_charts_probes_pass_and_its_sidecar_deletes_only_old_logs(airflow, cluster, logs):
    assert {(one.ready, one.restart_count) for one in containers(cluster)} == {(True, 0)}
    assert [file.name for file in logs.glob("*.log")] == ["recent.log"]
