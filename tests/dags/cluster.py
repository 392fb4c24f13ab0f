"""A namespace on the test cluster, and a night of pods in it. docs/development.md says what this needs."""

import os
from contextlib import contextmanager
from pathlib import Path

import yaml
from kubernetes import client, config, utils

from benchmarks.dag_runs import until
from tests.dags.servers import S3

HELM = Path(__file__).parents[2] / "docker/helm"
PODS = {
    "image": os.environ.get("STEPMINE_IMAGE", "localhost/stepmine:test"),
    "image_pull_policy": "Never",
    "host_network": True,
    "secrets": ["s3"],
    "cpu_pods": {"cpu": "100m", "memory": "2Gi", "disk": "1Gi"},
    "gpu_pods": {"cpu": "100m", "memory": "2Gi", "disk": "1Gi", "max_parallel": 1, "without_gpu": "cpu"},
}


@contextmanager
def namespace_of_pods(name, airflow_in):
    """Applies rbac.yaml under other names, and gives the API as the cluster's administrator."""
    assert os.environ.get("KUBECONFIG"), "set KUBECONFIG to a cluster that is meant for tests"
    connection = config.new_client_from_config(os.environ["KUBECONFIG"])
    api, rules = client.CoreV1Api(connection), (HELM / "rbac.yaml").read_text()
    rules = rules.replace(": stepmine\n", f": {name}\n").replace(": airflow\n", f": {airflow_in}\n")
    utils.create_from_yaml(connection, yaml_objects=list(yaml.safe_load_all(rules)))
    try:
        api.create_namespaced_secret(name, {"metadata": {"name": "s3"}, "stringData": S3})
        yield api
    finally:
        api.delete_namespace(name)


def pods_of_a_disturbed_night(run, api, namespace):
    """Deletes the first pod that recognises, waits for the run's end, and gives every pod that it had."""
    seen, deleted = {}, []

    def watch():
        pods = api.list_namespaced_pod(namespace).items
        seen.update({pod.metadata.name: pod for pod in pods})
        on_gpu = [pod for pod in pods if recognises(pod) and pod.status.phase == "Running"]
        assert len([pod for pod in on_gpu if not pod.metadata.deletion_timestamp]) <= 1
        if on_gpu and not deleted:
            deleted.append(api.delete_namespaced_pod(on_gpu[0].metadata.name, namespace))
        return run.airflow.call(run.path)["state"] in ("success", "failed")

    until(watch, pause_s=0.5)
    return list(seen.values())


def recognises(pod):
    return pod.metadata.labels["task_id"].endswith("videos.recognize")
