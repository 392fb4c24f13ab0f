"""Places where files are kept: a folder, or a prefix on any S3 server."""

import hashlib
import io
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from stepmine.storage.ranged import Ranged
from stepmine.storage.walk import walk
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_eventlog.files.atomic import whole_file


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

    def listing(self) -> Listing:
        prefix = f"{self.key}/" if self.key else ""
        with self._server() as server:
            pages = server.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix)
            items = [item for page in pages for item in page.get("Contents", []) if item["Key"][-1] != "/"]
        return Listing([self._listed(item, item["Key"].removeprefix(prefix)) for item in items], {})

    def holds(self, other: Location) -> bool:
        return str(other).startswith(f"{self}/")

    def read_range(self, start: int, stop: int) -> bytes:
        with self._server() as server:
            answer = server.get_object(Bucket=self.bucket, Key=self.key, Range=f"bytes={start}-{stop - 1}")
            return answer["Body"].read()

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
            # One request gives one version of the object, even if it is replaced meanwhile.
            with self._server() as server, path.open("wb") as file:
                shutil.copyfileobj(server.get_object(Bucket=self.bucket, Key=self.key)["Body"], file, 1 << 20)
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
