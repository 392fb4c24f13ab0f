"""The project's files that a night's tasks need, as one archive in the storage."""

import csv
import logging
import os
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stepmine.checking.references import References
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.store import Night
from stepmine.privacy.archives import correction_without_people
from stepmine.reviews.read import faults_in
from stepmine.storage.places import locate
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings

CORRECTIONS = "corrections"
UNITS = "units"
"""Only the archives of earlier releases have this folder."""


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NightInputs:
    files: dict[str, Path]
    """By their names in the archive."""
    reference: str
    variants: str | None

    @classmethod
    def of(cls, deployment: Deployment, reference: Path) -> "NightInputs":
        """Read them now, so that a wrong one is known before hours of recognition."""
        settings = deployment.settings
        corrections = deployment.folder / settings.airflow.corrections
        for fault in faults_in(corrections, settings.read):
            log.warning(fault)
        # A reference may name its model by a path, so such files keep their places among each other.
        variants = deployment.variants()
        references = References.read(reference, variants)
        linked = references.files
        folders = [file.parent for file in linked] + ([variants] if variants and references.variants else [])
        top = os.path.commonpath([os.path.normpath(folder) for folder in folders])

        def name(path: Path) -> str:
            return Path(os.path.relpath(path, top)).as_posix()

        files = _below(CORRECTIONS, corrections) | {name(file): file for file in linked}
        return cls(files, name(reference), name(variants) if variants and references.variants else None)

    def pack(self, night: Night, settings: ReadSettings) -> None:
        with (
            night.inputs.writing() as draft,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            archive.mkdir(CORRECTIONS)
            for name, file in self.files.items():
                content = file.read_bytes()
                if name.startswith(f"{CORRECTIONS}/"):
                    with suppress(csv.Error, UnicodeError):  # the report names a file that cannot be read
                        content = correction_without_people(name, content, settings)
                archive.writestr(name, content)


def unpack_inputs(night: Night, folder: Path) -> None:
    try:
        with night.inputs.reading() as path, zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, FileNotFoundError) as error:
        raise InputError(
            f"{night.inputs}: it is damaged or missing ({error}). Run the night again from its start."
        ) from None


def _below(folder: str, source: Path) -> dict[str, Path]:
    """A file, or a folder's files, in a folder of the archive."""
    if source.is_file():
        return {f"{folder}/{source.name}": source}
    return {f"{folder}/{file.relative}": source / file.relative for file in locate(source).files()}
