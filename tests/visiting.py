"""A project's app in this process, as a test outside the app's own uses it."""

from fastapi.testclient import TestClient

from stepmine.serve.app import create_app
from stepmine.serve.standalone import Alone
from tests.stepmine.serve.reviewing.test_routes import Page


def client_of(folder):
    host = Alone(folder)
    return TestClient(
        create_app(host), "http://127.0.0.1:8765", headers={"Authorization": f"Bearer {host.token}"}
    )


def dismiss(folder, case, report="report"):
    """Dismiss all findings of a case, and wait until the report's files have followed."""
    page = Page(client_of(folder), report)
    page.send(*(page.entry(case, "dismiss", number) for number in range(len(page.case(case)["deviations"]))))
    page.published()
