import shutil

import pytest
from fastapi.testclient import TestClient

from stepmine.serve.app import create_app
from stepmine.serve.standalone import Alone
from tests.films import write_film
from tests.served import Server, chromium, numbered, visitors


@pytest.fixture
def client_of():
    """Gives a client of a project's app, in this process, that has the token."""

    def client(folder):
        host = Alone(folder)
        headers = {"Authorization": f"Bearer {host.token}"}
        return TestClient(create_app(host), "http://127.0.0.1:8765", headers=headers)

    return client


@pytest.fixture
def serving():
    """Starts `stepmine serve` on a project, as a process of its own."""
    servers = []

    def start(folder):
        servers.append(Server(folder))
        return servers[-1].start()

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens an address as a new person. A script's error, or a request to another host, fails the test."""
    with visitors(browser) as open_page:
        yield open_page


@pytest.fixture
def to_label(tmp_path):
    """A project with the videos `a` and `b` to label: 20 s at 10 frames a second, each showing its number."""
    (tmp_path / "params.yaml").write_text("")
    shutil.copy(write_film(tmp_path / "data/train/a.mp4", numbered(200)), tmp_path / "data/train/b.mp4")
    return tmp_path
