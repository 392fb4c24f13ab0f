"""Holds stored clips and stills to today's regions. Each file ends with a stamp that says what it hides."""

import hashlib
import json
import logging
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import av
import cv2

from stepmine.pictures.encoding import clip_encoder, encoded
from stepmine.pictures.gate import Gate, Shown, masked
from stepmine.recordings.manifest import Framing
from stepmine.storage.places import Location, StoredFile
from stepmine.storage.records import write_record
from stepmine.storage.retention import CLIPS, is_clip
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_eventlog.names import tidy
from stepmine_ml.camera.masking import TRACKED_SIDE, surroundings
from stepmine_ml.settings import Region

logger = logging.getLogger(__name__)

_STAMP_END = struct.Struct(">I8s")
_MARK = b"stepmine"
_CHECKED = ".checked.json"
_GATHERED = "stages/log.json"
"""Where the releases that wrote no stamps kept a report's manifest."""


class Stamp(Record):
    """What a clip or still shows, and what was masked in each of its pictures.

    It is stored as a `free` box, which players of MP4 skip, and which readers of JPEG never reach.
    """

    format: Literal[1] = 1
    station: str | None = None
    region: Region | None = None
    hidden: tuple[Region, ...] = ()
    made_s: float | None = None
    """When it was first stored, if it was masked again since."""

    def add_to(self, path: Path) -> None:
        content = self.model_dump_json().encode()
        box = b"free" + content + _STAMP_END.pack(len(content), _MARK)
        with path.open("ab") as file:
            file.write((4 + len(box)).to_bytes(4) + box)

    @classmethod
    def of(cls, path: Path) -> "Stamp | None":
        """None for a file of a release that wrote no stamps."""
        with path.open("rb") as file, suppress(OSError, InputError):
            end = file.seek(-_STAMP_END.size, os.SEEK_END)
            length, mark = _STAMP_END.unpack(file.read())
            if mark == _MARK:
                file.seek(end - length)
                return cls.parse(file.read(length), path)
        return None


def _made_s(file: StoredFile, local: Path) -> float:
    """A file on S3 cannot keep its age when it is masked again, so its stamp does."""
    stamp = Stamp.of(local)
    return min(file.modified_s, (stamp and stamp.made_s) or file.modified_s)


class _Checked(Record):
    """Spares each night the reading of a folder in which nothing has changed."""

    format: Literal[1] = 1
    fingerprint: str
    oldest_s: float


@dataclass(frozen=True)
class StoredClips:
    """The clips and stills of one report."""

    gate: Gate
    report: Location
    stages: Callable[[], Location]
    """Gives the folder with the report's stage files, which tell the stations of files without a stamp."""

    @contextmanager
    def reading(self, file: StoredFile) -> Iterator[Path]:
        """A local file with the pictures as they may be shown today. The stored one is left as it is."""
        self.gate.admit(file.modified_s)
        with file.location.reading() as local:
            self.gate.admit(made_s := _made_s(file, local))
            if self._is_masked(local):
                yield local
                return
            with TemporaryDirectory(prefix="stepmine-") as folder:
                self._mask(local, target := Path(folder, local.name), made_s)
                yield target

    @property
    def _hides_nothing(self) -> bool:
        camera = self.gate.settings.camera
        return not (camera.blank or any(map(surroundings, camera.stations.values())))

    def _is_masked(self, local: Path) -> bool:
        """Whether a file hides all that it must today."""
        return self._hides_nothing or all(
            set(self.gate.hidden(stamp.station, stamp.region)) <= set(stamp.hidden)
            for stamp in self._stamps(local)
        )

    def _mask(self, local: Path, target: Path, made_s: float) -> None:
        """Write a file's pictures again, masked for today. One that cannot be read raises `InputError`."""
        stamps = self._stamps(local)
        with ExitStack() as stack:
            add = None
            for shown in self._pictures(local, stamps):
                if local.suffix == ".jpg":
                    target.write_bytes(encoded(shown))
                else:
                    add = add or stack.enter_context(clip_encoder(target, *shown.pixels.shape[:2]))
                    add(shown)
        if not target.exists():
            raise InputError(f"{local.name}: it holds no picture. Check the night again to cut it anew.")
        if len(stamps) == 1:
            (stamp,) = stamps
            hidden = dict.fromkeys((*stamp.hidden, *self.gate.hidden(stamp.station, stamp.region)))
            stamp.model_copy(update={"hidden": tuple(hidden), "made_s": made_s}).add_to(target)

    def mask_all(self) -> None:
        """Mask each file that needs it, in place. It keeps its age, and the name that its page knows."""
        if self._hides_nothing:
            return
        marker = self.report / CLIPS / _CHECKED
        with suppress(InputError):
            checked = _Checked.parse(marker.read_bytes(), marker) if marker.exists() else None
            is_unchanged = checked and checked.fingerprint == self._fingerprint()
            if checked and is_unchanged and not self.gate.has_expired(checked.oldest_s):
                return
        if ages_s := [made_s for file in self._files() if (made_s := self._mask_in_place(file))]:
            write_record(_Checked(fingerprint=self._fingerprint(), oldest_s=min(ages_s)), marker)
        else:
            marker.delete()

    def _mask_in_place(self, file: StoredFile) -> float | None:
        """Gives the time at which it was made, or None if it was removed."""
        with file.location.reading() as local:
            made_s = _made_s(file, local)
            try:
                if not self.gate.has_expired(made_s):
                    if not self._is_masked(local):
                        with file.location.writing() as draft:
                            self._mask(local, draft, made_s)
                            os.utime(draft, (made_s, made_s))
                    return made_s
            except InputError as error:
                logger.warning("%s is removed, as it cannot be masked. %s", file.location, error)
        file.location.delete()
        return None

    def _files(self) -> list[StoredFile]:
        files = (self.report / CLIPS).files()
        return [file for file in files if is_clip(file.relative) and not file.relative.startswith(".")]

    def _fingerprint(self) -> str:
        files = [(file.relative, file.size, file.modified_s) for file in self._files()]
        return hashlib.sha256(repr((Framing.of(self.gate.settings.camera), files)).encode()).hexdigest()

    def _stamps(self, local: Path) -> list[Stamp]:
        """The file's own; or else one for each station that it may show, with nothing masked for sure."""
        return [stamp] if (stamp := Stamp.of(local)) else self._stations

    @cached_property
    def _stations(self) -> list[Stamp]:
        framing = Framing.of(self.gate.settings.camera)
        with suppress(ValueError, LookupError, TypeError):
            if (gathered := self.stages() / _GATHERED).exists():
                framing = Framing.model_validate(json.loads(gathered.read_bytes())["manifest"]["camera"])
        return [Stamp(station=tidy(name), region=own) for name, own in framing.stations.items()] or [Stamp()]

    def _pictures(self, local: Path, stamps: list[Stamp]) -> Iterator[Shown]:
        """Each is masked for every station that it matches, and withheld if it matches none."""
        stations = [self.gate.maskers(stamp.station, stamp.region) for stamp in stamps]
        try:
            with av.open(local, format="mjpeg" if local.suffix == ".jpg" else "mp4") as container:
                for frame in container.decode(video=0):
                    picture = frame.to_ndarray(format="rgb24")
                    scale = min(1.0, TRACKED_SIDE / max(picture.shape))
                    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                    tried = [masked(picture, maskers, small) for maskers in stations]
                    yield next((shown for shown in tried if not shown.withheld), tried[0])
        except (av.FFmpegError, IndexError) as error:
            raise InputError(
                f"{local.name}: it cannot be read. Check the night again to cut it anew."
            ) from error
