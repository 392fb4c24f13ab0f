"""The DAGs as real pods, on a real S3 server. docs/development.md says what this needs."""

import json
import secrets
from datetime import UTC, datetime

import pytest
import yaml

from benchmarks.dag_runs import DagRun, reload_dags
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.local_airflow import local_airflow
from stepmine.nightly.models.registry import kept_models
from tests.dags.cluster import PODS, namespace_of_pods, pods_of_a_disturbed_night, recognises
from tests.dags.servers import S3, handed_over, seaweed
from tests.plant import configure, verdicts

pytestmark = pytest.mark.cluster

NAMESPACE = f"stepmine-test-{secrets.token_hex(3)}"
CLUSTER = PODS | {"namespace": NAMESPACE, "kubeconfig": "kubeconfig"}


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("s3")) as bucket:
        yield bucket


@pytest.fixture(scope="module")
def cluster(reproduced):
    """The API as its administrator. Airflow gets a kubeconfig with the rights of rbac.yaml, and no more."""
    with namespace_of_pods(NAMESPACE, airflow_in=NAMESPACE) as api:
        api.create_namespaced_service_account(NAMESPACE, {"metadata": {"name": "airflow-scheduler"}})
        request = {"spec": {"audiences": [], "expirationSeconds": 7200}}
        token = api.create_namespaced_service_account_token(
            "airflow-scheduler", NAMESPACE, request
        ).status.token
        server = api.api_client.configuration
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
    run = DagRun.trigger(airflow)
    seen = pods_of_a_disturbed_night(run, cluster, NAMESPACE)
    assert run.wait() == "success"
    assert [task["task_id"] for task in run.tasks() if task["try_number"] > 1] == ["videos.recognize"]
    report = Deployment.open(reproduced).store.night(run.night()).report
    assert (report / "events.csv").read_bytes() == (reproduced / "run/events.csv").read_bytes()
    assert verdicts(report) == verdicts(reproduced / "report")

    assert len(seen) == 3 + 3 + 1 + 4, "preprocess, recognise, one retry, and the four last tasks"
    for pod in seen:
        has_gpu = "nvidia.com/gpu" in pod.spec.containers[0].resources.limits
        assert has_gpu == recognises(pod)
    logs = task_logs(airflow)
    assert "No GPU was found, so recognition runs on the CPU" in logs or "Recognising on " in logs
    specs = json.dumps([pod.to_dict() for pod in seen], default=str)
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
    volume = {"project_volume": {"hostPath": {"path": str(reproduced)}}, "user": handed_over(reproduced)}
    configure(reproduced, airflow={"kubernetes": CLUSTER | volume}, train={"seed": 1})
    reload_dags(airflow)
    run = DagRun.trigger(airflow, "train_model")
    assert run.wait() == "success"
    assert {task["operator"] for task in run.tasks()} == {"KubernetesPodOperator"}
    assert kept_models(Deployment.open(reproduced).store)[-1].revision.startswith("model-")
