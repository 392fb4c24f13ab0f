"""Nights without a network or a decoder. A video is a line of text, and all around the stages is real."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

import pandas as pd
from pydantic import BaseModel

from stepmine.nightly.publishing import whole_night
from stepmine.nightly.running import checking, recognising, workspace
from stepmine.recognition.recognize import Recognised
from stepmine.recordings.manifest import Framing, Recordings
from stepmine.recordings.problems import Problem
from stepmine.recordings.recording import recordings_of
from stepmine.recordings.run import Run
from stepmine.recordings.timelines import OpenEnd
from stepmine.storage.places import UnreachableError
from stepmine.storage.records import read_record, write_record
from stepmine_ml.model import CARD, WEIGHTS
from tests.plant import Plant, configure
from tests.simulated import film, write_simulated_run


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class MakeBelievePlant(Plant):
    def __init__(self, folder, patch, place=None):
        """`place` holds the cameras' folder and the storage, if those are not in the project."""
        self.folder, self.dying = folder, set()
        self._days = (datetime(2027, 3, 1, 2, tzinfo=UTC) + timedelta(days=n) for n in range(9999))
        (folder / "cameras").mkdir()
        (folder / "reference.yaml").write_text("steps: [a, b]")
        below = f"{place}/" if place else ""
        airflow = {"videos": f"{below}cameras", "storage": f"{below}nights", "settle_minutes": 0}
        (folder / "params.yaml").write_text(json.dumps({"airflow": airflow, "camera": {}, "report": {}}))
        configure(folder, airflow={"max_batches": 2})
        self.cameras = self.deployment.locate(airflow["videos"])
        run = write_simulated_run(folder / "simulated", {"v": film("ab", 0)}, [])
        self._found = run.recognition("v")
        (folder / "simulated-model").rename(folder / "model")
        self.change_model(0)
        patch.setattr(recognising, "preprocess", self._preprocess)
        patch.setattr(recognising, "recognize", self._recognize)
        patch.setattr(recognising, "_device", lambda need_gpu: "cpu")
        patch.setattr(whole_night, "publish_tables", lambda *_: None)
        patch.setattr(checking, "Gathered", _Validated)
        patch.setattr(workspace, "run_stage", _run_stage)

    def change_model(self, number):
        card = json.loads((self.folder / "model" / CARD).read_text())
        (self.folder / "model" / WEIGHTS).write_bytes(b"")
        card["id"], card["files"][WEIGHTS] = f"{number:016x}", sha256(b"")
        (self.folder / "model" / CARD).write_text(json.dumps(card))

    def film(self, name, content=None):
        (video := self.cameras / f"{name}.mp4").write_bytes((content or name).encode())
        return video

    def _preprocess(self, videos, model, out, camera, work):
        recordings = [self._read(recording) for recording in recordings_of(videos, camera)]
        write_record(Recordings(camera=Framing.of(camera), recordings=recordings), out / "prepared.json")

    def _read(self, recording):
        try:
            content = recording.video.location.read_bytes()
        except (OSError, UnreachableError):
            return recording.with_problems([Problem(kind="unreachable")])
        recording = recording.with_video(sha256=sha256(content))
        if content.startswith(b"corrupt"):
            return recording.with_problems([Problem(kind="unreadable")])
        if sha256(content) in self.dying:
            return recording.with_problems([Problem(kind="decoder_died")])
        return recording.with_times(10, None)

    def _recognize(self, sources, model, work, camera, device):
        recordings = read_record(Recordings, sources[0] / "prepared.json").recordings
        return Recognised(
            model, camera, recordings, {r.name: self._found for r in recordings if not r.problems}
        )


class _Validated(BaseModel):
    open_ends: list[OpenEnd]

    @classmethod
    def load(cls, out):
        return cls.model_validate_json((out / "stages/validate.json").read_bytes())


def _run_stage(name, job, to):
    """Every video that was read deviates, and has a clip if one can be cut or is there already.

    With the split, one of a night's new videos is a case that is still open.
    """
    if name not in ("validate", "report"):
        return
    recordings = Run.open(job.source).manifest.recordings
    resumed = {end.videos[0].sha256 for end in job.resumed}
    new = [r.video for r in recordings if not r.problems and r.video.sha256 not in resumed]
    held = sorted(new, key=lambda video: video.sha256)[-1:] * (job.more_to_come and job.settings.check.split)
    ends = [OpenEnd(videos=[video], station=None, from_s=0, cases_named=0) for video in held]
    (to.out / "stages").mkdir(parents=True, exist_ok=True)
    (to.out / "stages" / f"{name}.json").write_text(_Validated(open_ends=ends).model_dump_json())
    if name != "report":
        return
    (to.out / "clips").mkdir(exist_ok=True)
    recordings, wanted = [r for r in recordings if r.video not in held], set()
    for video in (recording.video for recording in recordings if not recording.problems):
        wanted.add(
            clip := to.out / f"clips/clip-{sha256(f'{video.sha256}{job.settings.camera}'.encode())[:20]}.mp4"
        )
        if not clip.exists() and video.location.exists() and video.location.sha256() == video.sha256:
            clip.write_text(video.sha256)
    for clip in set((to.out / "clips").iterdir()) - wanted:
        clip.unlink()
    rows = [
        (r.name, "unchecked" if r.problems else "deviates", r.video.sha256, r.problems and r.problems[0].kind)
        for r in recordings
    ]
    cases = pd.DataFrame(rows, columns=["case_id", "verdict", "sha256", "reason"])
    cases.to_csv(to.out / "cases.csv", index=False)
    (to.out / "deviations.csv").write_text("case_id,kind,activity\n")
    made = {"version": "0", "model": Run.open(job.source).manifest.model.id, "reference": job.reference.name}
    summary = {"verdicts": cases["verdict"].value_counts().to_dict(), "notes": job.notes}
    summary["produced_by"] = made | {"reference_sha256": job.references.sha256}
    to.history.mkdir(exist_ok=True)
    for file in (to.out / "summary.json", to.out / "report.html", to.history / f"{to.night}.json"):
        file.write_text(json.dumps(summary))
