"""The project that this Airflow serves."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from airflow.sdk import Asset, conf

from stepmine.nightly.deployment import PROJECT_VARIABLE, Deployment
from stepmine_eventlog.errors import InputError

NIGHTLY_DAG = "nightly_conformance"
URL_PREFIX = "/stepmine"
PUBLISHED_NIGHT = Asset("stepmine_night")
"""Each night that is published is an event of this asset, on which other DAGs can be scheduled."""


def current_deployment() -> Deployment:
    """Read the project's settings. Wrong ones show in Airflow as an import error of the DAG."""
    if PROJECT_VARIABLE not in os.environ:
        raise InputError(f"Set the environment variable {PROJECT_VARIABLE} to the project folder.")
    return Deployment.open(Path(os.environ[PROJECT_VARIABLE]))


def page_url(path: str = "") -> str:
    """The address of one of the plugin's pages, whole if `[api] base_url` is set."""
    return f"{(conf.get('api', 'base_url', fallback='') or '').rstrip('/')}{URL_PREFIX}/{path}"


def page_path(path: str = "") -> str:
    """The same without the host, for a browser that is there already, under whatever name."""
    return urlsplit(page_url(path)).path
