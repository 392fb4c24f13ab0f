"""The DAGs as real pods, on a real S3 server. docs/development.md says what this needs."""

import json
import os
import secrets
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml
from kubernetes import client, config, utils

from benchmarks.dag_runs import DagRun, reload_dags, until
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.local_airflow import local_airflow
from stepmine.nightly.models.registry import kept_models
from tests.dags.servers import S3, seaweed
from tests.plant import configure, verdicts

pytestmark = pytest.mark.cluster

RBAC = Path(__file__).parents[2] / "docker/helm/rbac.yaml"
NAMESPACE = f"stepmine-test-{secrets.token_hex(3)}"
CLUSTER = {
    "image": os.environ.get("STEPMINE_IMAGE", "localhost/stepmine:test"),
    "image_pull_policy": "Never",
    "host_network": True,
    "namespace": NAMESPACE,
    "kubeconfig": "kubeconfig",
    "secrets": ["s3"],
    "cpu_pods": {"cpu": "100m", "memory": "2Gi"},
    "gpu_pods": {"cpu": "100m", "memory": "2Gi", "max_parallel": 1, "without_gpu": "cpu"},
}


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("s3")) as bucket:
        yield bucket


@pytest.fixture(scope="module")
def cluster(reproduced):
    """The API as its administrator. Airflow gets a kubeconfig with the rights of rbac.yaml, and no more."""
    assert os.environ.get("KUBECONFIG"), "set KUBECONFIG to a cluster that is meant for tests"
    connection = config.new_client_from_config(os.environ["KUBECONFIG"])
    api = client.CoreV1Api(connection)
    rules = (
        RBAC.read_text()
        .replace(": stepmine\n", f": {NAMESPACE}\n")
        .replace(": airflow\n", f": {NAMESPACE}\n")
    )
    utils.create_from_yaml(connection, yaml_objects=list(yaml.safe_load_all(rules)))
    try:
        api.create_namespaced_secret(NAMESPACE, {"metadata": {"name": "s3"}, "stringData": S3})
        api.create_namespaced_service_account(NAMESPACE, {"metadata": {"name": "airflow-scheduler"}})
        request = {"spec": {"audiences": [], "expirationSeconds": 7200}}
        token = api.create_namespaced_service_account_token(
            "airflow-scheduler", NAMESPACE, request
        ).status.token
        server = connection.configuration
        kubeconfig = {
            "clusters": [
                {"name": "t", "cluster": {"server": server.host, "certificate-authority": server.ssl_ca_cert}}
            ],
            "users": [{"name": "t", "user": {"token": token}}],
            "contexts": [{"name": "t", "context": {"cluster": "t", "user": "t"}}],
            "current-context": "t",
        }
        (reproduced / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
        yield api
    finally:
        api.delete_namespace(NAMESPACE)


@pytest.fixture(scope="module")
def airflow(reproduced, bucket, cluster):
    (bucket / "videos").upload(reproduced / "data/videos")
    places = {
        "videos": f"{bucket}/videos",
        "storage": f"{bucket}/nights",
        "hour": (datetime.now(UTC).hour + 12) % 24,
    }
    configure(
        reproduced, airflow={"run_on": "kubernetes", "kubernetes": CLUSTER, "retry_delay_s": 1, **places}
    )
    with local_airflow(Deployment.open(reproduced), port=0) as server:
        yield server


def task_logs(airflow):
    return "".join(path.read_text() for path in (airflow.home / "logs").rglob("*.log"))


def test_pods_give_what_dvc_repro_gave_although_one_is_deleted(reproduced, airflow, cluster):
    run, seen, deleted = DagRun.trigger(airflow), {}, []

    def watch():
        pods = cluster.list_namespaced_pod(NAMESPACE).items
        seen.update({pod.metadata.name: pod for pod in pods})
        on_gpu = [
            p
            for p in pods
            if p.metadata.labels["task_id"] == "videos.recognize" and p.status.phase == "Running"
        ]
        assert len([pod for pod in on_gpu if not pod.metadata.deletion_timestamp]) <= 1
        if on_gpu and not deleted:
            deleted.append(cluster.delete_namespaced_pod(on_gpu[0].metadata.name, NAMESPACE))
        return airflow.call(run.path)["state"] in ("success", "failed")

    until(watch, pause_s=0.5)
    assert run.wait() == "success"
    assert [task["task_id"] for task in run.tasks() if task["try_number"] > 1] == ["videos.recognize"]
    report = Deployment.open(reproduced).store.night(run.night()).report
    assert (report / "events.csv").read_bytes() == (reproduced / "run/events.csv").read_bytes()
    assert verdicts(report) == verdicts(reproduced / "report")

    assert len(seen) == 3 + 3 + 1 + 4, "preprocess, recognise, one retry, and the four last tasks"
    for pod in seen.values():
        has_gpu = "nvidia.com/gpu" in pod.spec.containers[0].resources.limits
        assert has_gpu == (pod.metadata.labels["task_id"] == "videos.recognize")
    logs = task_logs(airflow)
    assert "No GPU was found, so recognition runs on the CPU" in logs or "Recognising on " in logs
    specs = json.dumps([pod.to_dict() for pod in seen.values()], default=str)
    assert S3["AWS_SECRET_ACCESS_KEY"] not in logs + specs + (reproduced / "params.yaml").read_text()


def test_a_pod_without_its_gpu_fails_and_the_report_still_appears(reproduced, airflow):
    strict = CLUSTER | {"gpu_pods": CLUSTER["gpu_pods"] | {"without_gpu": "fail"}}
    configure(reproduced, airflow={"kubernetes": strict, "retries": 0})
    reload_dags(airflow)
    run = DagRun.trigger(airflow, videos=["good-1"])
    assert run.wait() == "failed"
    assert "This task was given a GPU, but" in task_logs(airflow)
    assert verdicts(Deployment.open(reproduced).store.night(run.night()).report) == {"good-1": "unchecked"}


def test_train_model_runs_in_pods_on_the_projects_volume(reproduced, airflow):
    user = os.getuid() or 51234  # the image has no name for it
    volume = {"project_volume": {"hostPath": {"path": str(reproduced)}}, "user": user}
    configure(reproduced, airflow={"kubernetes": CLUSTER | volume}, train={"seed": 1})
    subprocess.run(["chown", "-R", str(user), reproduced], check=True)
    reload_dags(airflow)
    run = DagRun.trigger(airflow, "train_model")
    assert run.wait() == "success"
    assert {task["operator"] for task in run.tasks()} == {"KubernetesPodOperator"}
    assert kept_models(Deployment.open(reproduced).store)[-1].revision.startswith("model-")
