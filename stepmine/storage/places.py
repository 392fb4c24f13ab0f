"""Places where files are kept: a folder, or a prefix on any S3 server."""

import hashlib
import io
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from stepmine.storage.ranged import Ranged
from stepmine.storage.walk import walk
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_eventlog.files.atomic import whole_file

_DOWNLOAD_ATTEMPTS = 5
"""A download is given up when its connection drops so many times without getting any further."""


class UnreachableError(StepmineError):
    """A server does not give what was asked for."""

    def __init__(self, place: object, cause: str) -> None:
        super().__init__(f"{place}: {cause}. Check the address, AWS_ENDPOINT_URL and the keys.")
        self.cause = cause


@dataclass(frozen=True)
class StoredFile:
    """A file in a listing."""

    location: "Location"
    relative: str
    """Its path below the listed place, with forward slashes."""
    size: int
    modified_s: float


@dataclass(frozen=True)
class Listing:
    """What lies below a place."""

    files: list[StoredFile]
    unreadable: dict[str, str]
    """The folders and links that could not be read, by their path below the place, with the cause."""


def cause_of(error: OSError | UnreachableError) -> str:
    """What the system or the server said."""
    return error.cause if isinstance(error, UnreachableError) else str(error.strerror)


class Location(ABC):
    """A file or folder, here or on S3. `str()` gives an absolute path or an s3:// address."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The last part of its path."""

    def __truediv__(self, part: str) -> "Location":
        return locate(f"{self}/{part}")

    @abstractmethod
    def stat(self) -> StoredFile | None:
        """This file's size and age, or None if there is no file here."""

    @abstractmethod
    def listing(self) -> Listing:
        """Every file below this place, by name, and what could not be looked into."""

    @abstractmethod
    def folders(self) -> list[str]:
        """The sorted names of the folders directly below this place."""

    @abstractmethod
    def holds(self, other: "Location") -> bool:
        """Whether `other` lies below this place."""

    @abstractmethod
    def read_range(self, start: int, stop: int) -> bytes:
        """These bytes of the file, which must have some."""

    @abstractmethod
    def opened(self) -> BinaryIO:
        """The file, to seek and read in without fetching all of it."""

    @abstractmethod
    def delete(self) -> None:
        """Remove this one file, if it is there."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Path]:
        """A local path with this file's content, for as long as the context lasts."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Path]:
        """A local path to write to, which becomes this file if the context ends well."""

    def files(self) -> list[StoredFile]:
        """Every file below this place that can be reached, by name."""
        return self.listing().files

    def exists(self) -> bool:
        """Whether a file is here."""
        return self.stat() is not None

    def read_bytes(self) -> bytes:
        with self.reading() as path:
            return path.read_bytes()

    def sha256(self) -> str:
        with self.reading() as path, path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def write_bytes(self, content: bytes) -> None:
        with self.writing() as path:
            path.write_bytes(content)

    def copy_to(self, target: "Location") -> None:
        """Copy this file, or every file below this folder."""
        if self.exists():
            with self.reading() as source, target.writing() as draft:
                shutil.copyfile(source, draft)
        else:
            for file in self.files():
                file.location.copy_to(target / file.relative)

    def delete_folder(self) -> None:
        """Remove every file below this place."""
        for file in self.files():
            file.location.delete()

    def download(self, target: Path) -> None:
        self.copy_to(locate(target))

    def upload(self, source: Path) -> None:
        locate(source).copy_to(self)


@dataclass(frozen=True)
class Local(Location):
    """A file or folder of this machine."""

    path: Path

    def __str__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name

    def stat(self) -> StoredFile | None:
        try:
            status = self.path.stat() if self.path.is_file() else None
        except FileNotFoundError:  # an upload or a draft that was renamed just now
            return None
        return None if status is None else StoredFile(self, self.name, status.st_size, status.st_mtime)

    def listing(self) -> Listing:
        listing = Listing([], {})
        for relative, found in sorted(walk(self.path), key=lambda pair: pair[0].split("/")):
            if not isinstance(found, OSError):
                file = StoredFile(Local(self.path / relative), relative, found.st_size, found.st_mtime)
                listing.files.append(file)
            elif relative:
                listing.unreadable[relative] = cause_of(found)
            else:
                raise InputError(f"{self}: {cause_of(found)}. Check the folder's permissions.")
        return listing

    def folders(self) -> list[str]:
        return sorted(path.name for path in self.path.glob("*/"))

    def holds(self, other: Location) -> bool:
        return isinstance(other, Local) and other.path.is_relative_to(self.path)

    def read_range(self, start: int, stop: int) -> bytes:
        with self.opened() as file:
            file.seek(start)
            return file.read(stop - start)

    def opened(self) -> BinaryIO:
        return self.path.open("rb")

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)

    def delete_folder(self) -> None:
        if self.path.is_dir():
            shutil.rmtree(self.path)

    def reading(self) -> AbstractContextManager[Path]:
        return nullcontext(self.path)

    def writing(self) -> AbstractContextManager[Path]:
        return whole_file(self.path)


@cache
def _client() -> Any:
    """Endpoint and keys come from the usual AWS variables and files, such as AWS_ENDPOINT_URL."""
    import boto3
    from botocore.config import Config

    # Several servers other than Amazon's refuse the checksums that boto3 would add to every request.
    sparing = Config(
        request_checksum_calculation="when_required", response_checksum_validation="when_required"
    )
    return boto3.Session().client("s3", config=sparing)


@dataclass(frozen=True)
class S3(Location):
    """An object or a prefix in a bucket."""

    bucket: str
    key: str

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}".removesuffix("/")

    @property
    def name(self) -> str:
        return PurePosixPath(str(self)).name

    @contextmanager
    def _server(self) -> Iterator[Any]:
        from boto3.exceptions import Boto3Error
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield _client()
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise UnreachableError(self, str(error)) from error

    def _listed(self, item: dict[str, Any], relative: str) -> StoredFile:
        return StoredFile(
            S3(self.bucket, item["Key"]), relative, item["Size"], item["LastModified"].timestamp()
        )

    def stat(self) -> StoredFile | None:
        with self._server() as server:
            first = server.list_objects_v2(Bucket=self.bucket, Prefix=self.key, MaxKeys=1).get("Contents", [])
        return self._listed(first[0], self.name) if first and first[0]["Key"] == self.key else None

    @property
    def _prefix(self) -> str:
        return f"{self.key}/" if self.key else ""

    def _list(self, section: str, **options: str) -> list[dict[str, Any]]:
        with self._server() as server:
            lister = server.get_paginator("list_objects_v2")
            pages = lister.paginate(Bucket=self.bucket, Prefix=self._prefix, **options)
            return [item for page in pages for item in page.get(section, [])]

    def listing(self) -> Listing:
        items = (item for item in self._list("Contents") if not item["Key"].endswith("/"))
        return Listing([self._listed(item, item["Key"].removeprefix(self._prefix)) for item in items], {})

    def folders(self) -> list[str]:
        below = self._list("CommonPrefixes", Delimiter="/")
        return sorted(item["Prefix"].removeprefix(self._prefix).removesuffix("/") for item in below)

    def holds(self, other: Location) -> bool:
        return str(other).startswith(f"{self}/")

    def _fetch(self, file: BinaryIO, start: int = 0, stop: int | None = None) -> None:
        """Fill an empty file with these bytes, all from one version of the object.

        A download whose connection drops resumes where it stopped, or restarts if the object was replaced.
        """
        from botocore.exceptions import HTTPClientError, IncompleteReadError
        from urllib3.exceptions import HTTPError

        dropped = HTTPClientError, IncompleteReadError, HTTPError
        version: dict[str, str] = {}
        most_received = failures = 0
        with self._server() as server:
            while failures < _DOWNLOAD_ATTEMPTS:
                first, last = start + file.tell(), "" if stop is None else stop - 1
                part = {"Range": f"bytes={first}-{last}"} if first or stop else {}
                try:
                    answer = server.get_object(Bucket=self.bucket, Key=self.key, **part, **version)
                except server.exceptions.ClientError as error:
                    if error.response["Error"]["Code"] != "PreconditionFailed":
                        raise
                    version.clear()
                    file.truncate(file.seek(0))
                    continue
                version["IfMatch"] = answer["ETag"]
                with (
                    suppress(*dropped),
                    closing(answer["Body"]) as body,
                ):
                    return shutil.copyfileobj(body, file)
                failures = 1 if file.tell() > most_received else failures + 1
                most_received = max(most_received, file.tell())
        raise UnreachableError(self, f"the connection dropped {failures} times in a row during the download")

    def read_range(self, start: int, stop: int) -> bytes:
        self._fetch(content := io.BytesIO(), start, stop)
        return content.getvalue()

    def opened(self) -> BinaryIO:
        if (file := self.stat()) is None:
            raise UnreachableError(self, "there is no such object")
        return io.BufferedReader(Ranged(self.read_range, file.size), 1 << 20)

    def delete(self) -> None:
        with self._server() as server:
            server.delete_object(Bucket=self.bucket, Key=self.key)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="stepmine-") as folder:
            yield Path(folder, "file" + PurePosixPath(self.key).suffix)

    @contextmanager
    def reading(self) -> Iterator[Path]:
        with self._scratch() as path:
            with path.open("wb") as file:
                self._fetch(file)
            yield path

    @contextmanager
    def writing(self) -> Iterator[Path]:
        with self._scratch() as path:
            yield path
            with self._server() as server:
                server.upload_file(str(path), self.bucket, self.key)


def locate(place: str | Path | Location) -> Location:
    """The location that a path or an s3:// address names.

    >>> str(locate("s3://plant/videos/") / "a.mp4")
    's3://plant/videos/a.mp4'
    """
    if isinstance(place, Location):
        return place
    if isinstance(place, str) and place.startswith("s3://"):
        bucket, _, key = place.removeprefix("s3://").partition("/")
        if not bucket:
            raise InputError(f"{place}: the address names no bucket. Write s3://BUCKET/PREFIX.")
        return S3(bucket, key.rstrip("/"))
    return Local(Path(place).absolute())
