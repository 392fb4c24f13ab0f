"""A post-renderer for Helm. The test cluster has no network for pods, so they share the node's loopback."""

import sys

import yaml

if __name__ == "__main__":
    objects = [one for one in yaml.safe_load_all(sys.stdin) if one]
    for pod in (one["spec"]["template"]["spec"] for one in objects if "template" in one.get("spec", {})):
        pod["hostNetwork"] = True
        for part in (part for container in pod["containers"] for part in container.values()):
            if isinstance(part, dict) and "httpGet" in part:
                part["httpGet"]["host"] = "127.0.0.1"
    yaml.safe_dump_all(objects, sys.stdout)
