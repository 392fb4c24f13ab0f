"""What loading the DAG files gives, and costs. Each load has a process of its own, as in Airflow."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from stepmine.nightly.deployment import Deployment
from stepmine_eventlog.errors import InputError

DESCRIBE = """
import json, sys
from stepmine_dags import nightly_conformance, train_model
import stepmine_operators.plugin

tasks = {task.task_id: task for module in (nightly_conformance, train_model) for task in module.dag.tasks}
loaded = list({"torch", "pandas", "pm4py", "great_expectations", "kubernetes"} & sys.modules.keys())
pods = {
    name: task.build_pod_request_obj(dry_run=True).to_dict()["spec"]
    for name, task in tasks.items() if hasattr(task, "build_pod_request_obj")
}
timetable, cap = nightly_conformance.dag.timetable, tasks["videos.recognize"].max_active_tis_per_dag
after = {name: [sorted(task.upstream_task_ids), task.trigger_rule] for name, task in tasks.items()}
print(json.dumps([loaded, pods, cap, timetable.expression, timetable.timezone, after]))
"""
BATCHES = {
    "find_videos": [[], "all_success"],
    "videos.preprocess": [["find_videos"], "all_success"],
    "videos.recognize": [["videos.preprocess"], "all_success"],
    "all_videos_done": [["publish_report"], "all_success"],
}


def describe(folder, stations=(), **airflow):
    stations = {name: {"videos": name} for name in stations}
    (folder / "params.yaml").write_text(yaml.safe_dump({"airflow": airflow, "stations": stations}))
    environment = {**os.environ, "STEPMINE_PROJECT": str(folder), "AIRFLOW_HOME": str(folder / "home")}
    done = subprocess.run([sys.executable, "-c", DESCRIBE], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_by_default_no_pod_and_nothing_heavy(tmp_path):
    loaded, pods, _, *schedule, after = describe(tmp_path, hour=4, minute=30, time_zone="Asia/Tokyo")
    assert (loaded, pods, schedule) == ([], {}, ["30 4 * * *", "Asia/Tokyo"])
    assert after == BATCHES | {
        "gather_and_validate": [["videos.recognize"], "all_done"],
        "noisy_baseline": [["gather_and_validate"], "all_success"],
        "discover_and_compare": [["noisy_baseline"], "all_success"],
        "publish_report": [["discover_and_compare"], "all_success"],
        "train_and_push": [[], "all_success"],
        "promote_if_no_worse": [["train_and_push"], "all_success"],
    }


def test_each_station_of_a_plant_has_its_own_tasks(tmp_path):
    loaded, _, _, schedule, _, after = describe(tmp_path, stations="ab", hour=[22, 6, 14])
    assert (loaded, schedule) == ([], "0 6,14,22 * * *")
    assert after == BATCHES | {
        "publish_report": [["stations.a", "stations.b"], "all_done"],
        **{f"stations.{name}": [["videos.recognize"], "all_done"] for name in "ab"},
        **{f"{name}.train_and_push": [[], "all_success"] for name in "ab"},
        **{f"{name}.promote_if_no_worse": [[f"{name}.train_and_push"], "all_success"] for name in "ab"},
    }


def test_pods_follow_the_settings(tmp_path):
    placing = {"node_selector": {"pool": "gpu"}, "tolerations": [{"key": "gpu", "operator": "Exists"}]}
    cluster = {
        "image": "cpu",
        "secrets": ["keys"],
        "project_volume": {"persistentVolumeClaim": {"claimName": "project"}},
        "gpu_pods": {"image": "cuda", "max_parallel": 3, "cpu": 2, "runtime_class": "nvidia", **placing},
    }
    loaded, pods, cap, *_ = describe(tmp_path, run_on="kubernetes", kubernetes=cluster)
    assert (loaded, cap) == (["kubernetes"], 3)

    gpu = pods.pop("videos.recognize")
    (container,) = gpu["containers"]
    assert (container["image"], container["resources"]["limits"]["nvidia.com/gpu"]) == ("cuda", "1")
    assert (gpu["node_selector"], gpu["tolerations"][0]["key"]) == ({"pool": "gpu"}, "gpu")
    (cores,) = (variable for variable in container["env"] if variable["name"] == "STEPMINE_CORES")
    assert cores["value_from"]["resource_field_ref"]["resource"] == "requests.cpu"
    assert gpu["runtime_class_name"] == "nvidia"
    assert "--need-gpu" in container["args"]
    assert {"videos.preprocess", "publish_report", "train_and_push"} <= pods.keys()
    for pod in pods.values():
        (container,) = pod["containers"]
        assert (container["image"], list(container["resources"]["limits"])) == ("cpu", ["memory"])
        assert container["resources"]["requests"]["ephemeral-storage"] == "10Gi"
        assert container["env_from"][0]["secret_ref"]["name"] == "keys"
        assert pod["volumes"][0]["persistent_volume_claim"]["claim_name"] == "project"


@pytest.mark.parametrize(
    ("airflow", "message"),
    [
        ({"time_zone": "Mars/Base"}, "no time zone"),
        ({"run_on": "kubernetes"}, "kubernetes.image"),
        ({"run_on": "kubernetes", "kubernetes": {"image": "a"}}, "pods cannot see the folder"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, airflow, message):
    (tmp_path / "params.yaml").write_text(yaml.safe_dump({"airflow": airflow}))
    with pytest.raises(InputError, match=message):
        Deployment.open(tmp_path)
