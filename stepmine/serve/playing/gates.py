"""The gate for a station's training videos, and the app's answer for a picture that is withheld."""

from collections.abc import Iterator, Sequence

from fastapi import HTTPException

from stepmine.nightly.deployment import Deployment
from stepmine.pictures.gate import Gate
from stepmine.pictures.homes import of_model, of_videos
from stepmine.pictures.withheld import WithheldError
from stepmine.storage.places import Location, locate
from stepmine_ml.model import CARD


def refusing_withheld() -> Iterator[None]:
    """A dependency of the routes that give pictures, which answers for the gate."""
    try:
        yield
    except WithheldError as error:
        raise HTTPException(403 if error.reason == "switched_off" else 410, str(error)) from None


def training_gate(project: Deployment, videos: Sequence[Location]) -> Gate:
    """Regions lie as they do for the station's model or, until it has one, in most of these videos."""
    model = locate(project.model)
    return Gate(project.settings, (of_model(model) if (model / CARD).exists() else of_videos(videos),))
