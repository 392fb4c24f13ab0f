import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from stepmine.nightly.models.revisions import dvc_variables
from stepmine.storage import places

pytest_plugins = ["tests.kitchen"]

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    **dvc_variables(),
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of outside evaluation data."""
    folder = Path(os.environ.get("STEPMINE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the evaluation data is not at {folder}; set STEPMINE_DATA")
    return folder


@pytest.fixture(scope="session")
def stepmine():
    """Runs the command line as a user would, and checks its exit code."""

    def run(*arguments, code=0, **options):
        command = [sys.executable, "-m", "stepmine", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def s3_endpoint():
    """The address of an S3 server on loopback."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    """An empty bucket on that server."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    places._client.cache_clear()
    places._client().create_bucket(Bucket=(name := uuid.uuid4().hex))
    yield places.locate(f"s3://{name}")
    places._client.cache_clear()
