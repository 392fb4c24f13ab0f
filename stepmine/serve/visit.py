"""What a route may ask for, as FastAPI dependencies: `def route(project: Project, author: Author)`."""

from typing import Annotated

from fastapi import Depends, Request

from stepmine.nightly.deployment import Deployment
from stepmine.serve.host import Visitor


def _project(request: Request) -> Deployment:
    return request.app.state.host.deployment()


def _visitor(request: Request) -> Visitor:
    return request.state.visitor


def _author(request: Request) -> str:
    return request.state.visitor.name


Project = Annotated[Deployment, Depends(_project)]


def _station(request: Request, project: Project, station: str = "") -> Deployment:
    request.state.stations = list(project.settings.stations)
    request.state.station = station or project.layout.stations[0]
    return project.station(request.state.station)


Station = Annotated[Deployment, Depends(_station)]
"""The station that `?station=` names, or else the first."""


def _original(request: Request, station: Station) -> Deployment:
    request.state.station = station.original.name
    return station.original


Original = Annotated[Deployment, Depends(_original)]
"""The same, or the station that it is like."""
Who = Annotated[Visitor, Depends(_visitor)]
Author = Annotated[str, Depends(_author)]
"""Airflow's user; or, alone, the name that was typed into the page, or else the account's."""
