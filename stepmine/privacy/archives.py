"""Takes the workers' names out of a night's archive of inputs."""

import csv
import io
import re
import zipfile
from pathlib import PurePosixPath

from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import roles_of

_PERSON = re.compile(rb'("person"\s*:\s*)"(?:[^"\\]|\\.)+"')


def correction_without_people(name: str, content: bytes, settings: ReadSettings) -> bytes:
    """A file of reviews or corrections with `person` left empty, which no check needs."""
    ending = PurePosixPath(name).suffix.lower()
    if ending == ".json":
        return _PERSON.sub(rb'\1""', content)
    if ending not in (".csv", ".tsv"):
        return content
    text = content.decode(settings.encoding, errors="surrogateescape")
    separator = max(",;\t", key=text.partition("\n")[0].count)
    header, *rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)) or [[]]
    places = roles_of(header, settings).get("person", [])
    blanked = [["" if place in places else cell for place, cell in enumerate(row)] for row in rows]
    if blanked == rows:
        return content
    csv.writer(written := io.StringIO(), delimiter=separator).writerows([header, *blanked])
    return written.getvalue().encode(settings.encoding, errors="surrogateescape")


def archive_without_people(content: bytes, corrections: str, exports: str, settings: ReadSettings) -> bytes:
    """A zip archive with the same done to the folder `corrections`, and without the folder `exports`.

    A damaged one raises `zipfile.BadZipFile`.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        before = {member: archive.read(member) for member in archive.infolist()}
    after = {
        member: correction_without_people(name, own, settings) if name.startswith(f"{corrections}/") else own
        for member, own in before.items()
        if not (name := member.filename).startswith(f"{exports}/")
    }
    if after == before:
        return content
    with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
        for member, own in after.items():
            archive.writestr(member, own)
    return written.getvalue()
