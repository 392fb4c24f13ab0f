"""Runs a stepmine command as a pod. Slow to import, so only `run_on: kubernetes` loads it."""

from typing import Any

from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

from stepmine.nightly.deployment import Deployment
from stepmine_operators.links import ReportLink


class PublishPodOperator(KubernetesPodOperator):
    """A pod whose task links to the report."""

    operator_extra_links = (ReportLink(),)


def pod_options(deployment: Deployment, *, gpu: bool) -> dict[str, Any]:
    """The arguments of a KubernetesPodOperator whose image has `stepmine` as its entry point."""
    cluster = deployment.settings.airflow.kubernetes
    wait_s = round(cluster.wait_minutes * 60)
    return {
        "image": (cluster.gpu_pods.image if gpu else None) or cluster.image,
        "namespace": cluster.namespace,
        "pod_template_dict": _pod(deployment, gpu),
        "hostnetwork": cluster.host_network,
        # Left open, these two make the client try whichever cluster the machine happens to know.
        "in_cluster": cluster.kubeconfig is None,
        "config_file": cluster.kubeconfig and str(deployment.folder / cluster.kubeconfig),
        "kubernetes_conn_id": None,
        "schedule_timeout_seconds": wait_s,
        "startup_timeout_seconds": wait_s,
        "startup_check_interval_seconds": 1,
        "log_pod_spec_on_failure": False,
        "log_events_on_failure": True,
        "termination_message_policy": "FallbackToLogsOnError",
    }


def _pod(deployment: Deployment, gpu: bool) -> dict[str, Any]:
    cluster = deployment.settings.airflow.kubernetes
    size = cluster.gpu_pods if gpu else cluster.cpu_pods
    requests = {"cpu": size.cpu, "memory": size.memory, "ephemeral-storage": size.disk}
    limits = {"memory": size.memory}
    if gpu and cluster.gpu_pods.gpus:
        limits["nvidia.com/gpu"] = str(cluster.gpu_pods.gpus)
    container: dict[str, Any] = {
        "name": KubernetesPodOperator.BASE_CONTAINER_NAME,
        "imagePullPolicy": cluster.image_pull_policy,
        "env": [
            {"name": "TQDM_DISABLE", "value": "1"},
            # A request is no quota, so the pod would see all of the node's cores. This rounds it up.
            {"name": "STEPMINE_CORES", "valueFrom": {"resourceFieldRef": {"resource": "requests.cpu"}}},
        ],
        "envFrom": [{"secretRef": {"name": name}} for name in cluster.secrets],
        "resources": {"requests": requests, "limits": limits},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec: dict[str, Any] = {
        "containers": [container],
        "serviceAccountName": cluster.service_account,
        "automountServiceAccountToken": False,
        "imagePullSecrets": [{"name": name} for name in cluster.image_pull_secrets],
        "runtimeClassName": size.runtime_class,
        "nodeSelector": size.node_selector,
        "tolerations": size.tolerations,
        "securityContext": {"runAsNonRoot": True, "runAsUser": cluster.user},
    }
    if cluster.project_volume:
        spec["volumes"] = [{"name": "project", **cluster.project_volume}]
        container["volumeMounts"] = [{"name": "project", "mountPath": str(deployment.folder)}]
    return {"metadata": {"labels": {"app.kubernetes.io/name": "stepmine"}}, "spec": spec}
