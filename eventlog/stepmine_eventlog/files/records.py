"""The versioned JSON that stepmine stores. It outlives the code, so every record is read here."""

import json
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from stepmine_eventlog.errors import InputError


class DamagedRecordError(InputError):
    """A stored file is cut short or is not what its name says."""


class Record(BaseModel):
    """A stored file's content.

    Each kind has a field `format`, a literal that is raised whenever an earlier release would misread the
    file. Its fields are types of its own and never the live settings, which may lose a key.
    """

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")
    remedy: ClassVar[str] = "Restore it from a backup."
    """What to do about a damaged one."""

    @classmethod
    def upgrade(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        """Content of the format `version`, as the next format has it."""
        return content

    @classmethod
    def parse(cls, content: bytes, source: object) -> Self:
        """Read a record of this or any earlier format. `source` names it in messages."""
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            version = next((f["input"] for f in error.errors() if f["loc"] == ("format",)), None)
            if not isinstance(version, int) or version < 1:
                raise cls._damaged(source, error.errors()[0]["msg"]) from None
        current = cls.model_fields["format"].default
        if version > current:
            raise InputError(
                f"{source}: it is in format {version}, and this version reads up to {current}. "
                "Upgrade stepmine."
            )
        try:
            older = json.loads(content)
            for each in range(version, current):
                older = cls.upgrade(older, each)
            return cls.model_validate(older | {"format": current})
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f"or stepmine failed to upgrade it from format {version}: {str(error).splitlines()[0]}"
            raise cls._damaged(source, cause) from error

    @classmethod
    def _damaged(cls, source: object, cause: str) -> DamagedRecordError:
        return DamagedRecordError(f"{source}: it is damaged ({cause}). {cls.remedy}")
