"""What `run.json` and `prepared.json` hold."""

from typing import Any, Literal, Self

from pydantic import BaseModel

from stepmine.recordings.recording import Recording
from stepmine.recordings.videos import name_videos
from stepmine_eventlog.files.records import Record
from stepmine_ml.settings import CameraSettings, Region


class ModelIdentity(BaseModel, frozen=True):
    """Which model made a run."""

    id: str
    """A hash of the weights and the card."""
    engine: str
    steps: list[str]
    fps: float
    """Row i of the probabilities stands for the time from i / fps to (i + 1) / fps."""


class Framing(BaseModel, frozen=True):
    """The regions with which videos were read."""

    blank: dict[str, Region] = {}
    stations: dict[str, Region] = {}

    @classmethod
    def of(cls, camera: CameraSettings) -> Self:
        return cls(blank=camera.blank, stations=camera.stations)

    def as_settings(self) -> CameraSettings:
        return CameraSettings(blank=self.blank, stations=self.stations)


class Recordings(Record):
    """The content of `prepared.json`."""

    remedy = "Make it again with `stepmine preprocess`."

    format: Literal[2] = 2
    camera: Framing
    recordings: list[Recording]

    @classmethod
    def upgrade(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 has a video's address in place of `parts`, and a sentence in place of `problems`."""
        videos = {video.address: video for video in name_videos(r["video"] for r in content["recordings"])}

        def upgraded(old: dict[str, Any]) -> dict[str, Any]:
            video = videos[old["video"]].model_copy(update={"sha256": old["sha256"]})
            kind = "unlike" if old["unlike"] else "damaged"
            problems = [{"kind": kind, "start_s": start, "end_s": end} for start, end in old["lost"]]
            if old["problem"] and not problems:
                problems = [{"kind": "unreadable", "detail": old["problem"]}]
            parts = [{"video": video, "duration_s": old["duration_s"]}]
            return old | {"name": old["case_id"], "parts": parts, "problems": problems}

        return content | {"recordings": [upgraded(old) for old in content["recordings"]]}


class Manifest(Recordings):
    """The content of `run.json`."""

    remedy = "Make it again with `stepmine recognize`."

    model: ModelIdentity
    written_in: str | None = None
    """Where the run folder was. If its project has moved since, the videos are looked for there."""
