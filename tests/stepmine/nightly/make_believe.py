"""Nights without a network or a decoder. A video is a line of text, and all around the stages is real."""

import hashlib
import json
import re
from datetime import UTC, datetime, timedelta

import pandas as pd
import yaml
from pydantic import BaseModel

from stepmine.findings.tables import CASE_COLUMNS, DEVIATION_COLUMNS
from stepmine.nightly.publishing import whole_night
from stepmine.nightly.running import checking, recognising, workspace
from stepmine.recognition.recognize import Recognised
from stepmine.recordings.manifest import Framing, Recordings
from stepmine.recordings.open_end import OpenEnd
from stepmine.recordings.problems import Problem
from stepmine.recordings.recording import recordings_of
from stepmine.recordings.run import Run
from stepmine.storage.places import Local, UnreachableError, locate
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.write import write_table
from stepmine_ml.model import CARD, WEIGHTS
from tests.plant import Plant, configure
from tests.simulated import film, write_simulated_run


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def filmed_at(content):
    """A video with a number in it was filmed at a time of its own."""
    number = re.search(r"\d{4}", content[:100])
    return number and datetime(2027, 2, 1, tzinfo=UTC) + timedelta(minutes=10 * int(number[0]))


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
        patch.setattr(whole_night, "mask_stored_clips", lambda *_: None)
        patch.setattr(checking, "Gathered", _Validated)
        patch.setattr(checking, "_periods", lambda validated: validated.periods)
        patch.setattr(workspace, "run_stage", _run_stage)

    def name_station(self, name, cameras=None):
        """Give the one station another name, or none. Its videos may move to the place `cameras`."""
        for video in self.cameras.files() if cameras else ():
            video.location.copy_to(cameras / video.relative)
            video.location.delete()
        self.cameras = cameras or self.cameras
        if isinstance(self.cameras, Local):
            self.cameras.path.mkdir(exist_ok=True)
        if name and not (home := self.folder / "stations" / name).exists():
            home.mkdir(parents=True)
            for shared in ("model", "reference.yaml"):
                (home / shared).symlink_to(self.folder / shared)
        params = yaml.safe_load((self.folder / "params.yaml").read_text())
        params["stations"] = {name: {"videos": str(self.cameras)}} if name else {}
        params["airflow"]["videos"] = str(self.cameras)
        (self.folder / "params.yaml").write_text(json.dumps(params))

    def export(self, name, contents):
        """Book a unit for each of these videos. Its serial number is the video's content."""
        times = [filmed_at(content) for content in contents]
        ends = [time + timedelta(seconds=10) for time in times]
        write_table(
            pd.DataFrame({"start": times, "end": ends, "serial": contents}), self.folder / f"units/{name}.csv"
        )

    def change_model(self, number):
        card = json.loads((self.folder / "model" / CARD).read_text())
        (self.folder / "model" / WEIGHTS).write_bytes(b"")
        card["id"], card["files"][WEIGHTS] = f"{number:016x}", sha256(b"")
        (self.folder / "model" / CARD).write_text(json.dumps(card))

    def film(self, name, content=None):
        (video := self.cameras / f"{name}.mp4").write_bytes((content or name).encode())
        return video

    def _preprocess(self, videos, model, out, camera, work, forgotten):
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
        return recording.with_times(10, filmed_at(content.decode()))

    def _recognize(self, sources, model, work, camera, device):
        recordings = read_record(Recordings, sources[0] / "prepared.json").recordings
        return Recognised(
            model, camera, recordings, {r.name: self._found for r in recordings if not r.problems}
        )


class _Validated(BaseModel):
    open_ends: list[OpenEnd]
    periods: list[tuple[datetime, datetime]]
    cases: list[dict[str, str]]
    names_expired: bool = False

    @classmethod
    def load(cls, out):
        return cls.model_validate_json((out / "stages/validate.json").read_bytes())


def _run_stage(name, job, to):
    if name == "validate":
        _validate(job, to.out)
    elif name == "report":
        _report(job, to)


def _validate(job, out):
    """Every video that was read deviates, unless a review is named after it.

    With the split, one of a night's new videos is a case that is still open.
    """
    recordings = Run.open(job.source).manifest.recordings
    resumed = {(end.videos[0].sha256, end.station) for end in job.resumed}
    new = [r for r in recordings if not r.problems and (r.video.sha256, r.station) not in resumed]
    held = sorted(new, key=lambda r: r.video.sha256)[-1:] * (job.more_to_come and job.settings.check.split)
    serials = (
        dict(zip(job.units.times["start"], job.units.columns["serial"], strict=True)) if job.units else {}
    )
    reviews = " ".join(file.relative for file in job.reviews.files())
    cases = [
        {
            "case_id": r.name,
            "verdict": "unchecked"
            if r.problems
            else "conforms"
            if r.video.sha256[:16] in reviews
            else "deviates",
            "sha256": r.video.sha256 or "",
            "reason": r.problems[0].kind if r.problems else "",
            "video": r.video.address,
            "serial": serials.get(r.started_at, ""),
        }
        for r in recordings
        if r not in held
    ]
    validated = _Validated(
        open_ends=[OpenEnd(videos=[r.video], station=r.station, from_s=0, cases_named=0) for r in held],
        periods=[(r.started_at, r.started_at) for r in recordings if r.started_at],
        cases=cases,
    )
    (out / "stages").mkdir(parents=True, exist_ok=True)
    (out / "stages/validate.json").write_text(validated.model_dump_json())
    (out / "steps.csv").write_text("case_id,activity\n")


def _report(job, to):
    """Every case that was judged has a clip, if one can be cut or is there already."""
    cases = pd.DataFrame(_Validated.load(to.out).cases, columns=[*CASE_COLUMNS, "sha256", "serial"])
    (to.out / "clips").mkdir(exist_ok=True)
    wanted = set()
    for case in cases.query("verdict != 'unchecked'").itertuples():
        video, name = locate(case.video), sha256(f"{case.sha256}{job.settings.camera}".encode())[:20]
        wanted.add(clip := to.out / f"clips/clip-{name}.mp4")
        if not clip.exists() and video.exists() and video.sha256() == case.sha256:
            clip.write_text(case.sha256)
    for clip in set((to.out / "clips").iterdir()) - wanted:
        clip.unlink()
    cases.to_csv(to.out / "cases.csv", index=False)
    (to.out / "deviations.csv").write_text(f"case_id,{','.join(DEVIATION_COLUMNS)}\n")
    made = {"version": "0", "model": Run.open(job.source).manifest.model.id, "reference": job.reference.name}
    summary = {"verdicts": cases["verdict"].value_counts().to_dict(), "notes": job.notes}
    summary["produced_by"] = made | {"reference_sha256": job.references.sha256}
    to.history.mkdir(exist_ok=True)
    for file in (to.out / "summary.json", to.out / "report.html", to.history / f"{to.night}.json"):
        file.write_text(json.dumps(summary))
