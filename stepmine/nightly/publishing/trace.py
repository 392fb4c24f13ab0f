"""Keeps what a report said, and the reference that it went by, before the report is replaced."""

import json
import logging
import os
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.checking.references import References
from stepmine.findings.tables import CASE_COLUMNS, read_written
from stepmine.nightly.planning.inputs import unpack_inputs
from stepmine.nightly.store import Night
from stepmine.privacy.columns import CANDIDATES, lasting_columns
from stepmine.settings import Settings
from stepmine.storage.editions import REFERENCES, Cause, Edition, Editions, PublishedCase
from stepmine.storage.places import Location, locate
from stepmine_eventlog.errors import InputError, StepmineError

log = logging.getLogger(__name__)

_OF_PROVENANCE = ("version", "model", "model_revision", "reference", "reference_sha256")


def add_edition(night: Night, out: Path, cause: Cause, settings: Settings) -> None:
    """Record the verdicts in `out`, which are about to be published as the night's report."""
    before = editions = Editions.read(night.report)
    if not editions.editions and (outcome := night.outcome_file.stat()):
        at = datetime.fromtimestamp(outcome.modified_s, UTC)
        try:
            editions = editions.with_edition(*_edition(night.report, at, "run", settings))
            # Earlier releases filled this column with whatever came first in the export, even with names.
            editions = editions.with_columns(lambda name: name != CANDIDATES)
        except (StepmineError, OSError, ValueError, KeyError) as error:
            log.warning(
                "%s: its verdicts so far cannot be read, and so are not kept. %s", night.report, error
            )
    editions = editions.with_edition(*_edition(locate(out), datetime.now(UTC), cause, settings))
    if editions != before:
        editions.write(night.report)


def _edition(
    report: Location, at: datetime, cause: Cause, settings: Settings
) -> tuple[Edition, dict[str, PublishedCase]]:
    with (report / "cases.csv").reading() as first, (report / "deviations.csv").reading() as second:
        cases, deviations = read_written(first), read_written(second)
    found = defaultdict(list)
    for case_id, kind, step in deviations[["case_id", "kind", "activity"]].itertuples(index=False):
        found[case_id].append((kind, step))
    columns = lasting_columns((name for name in cases if name not in CASE_COLUMNS), settings)
    made = json.loads((report / "summary.json").read_bytes())["produced_by"]
    return Edition(at=at, cause=cause, **{key: made.get(key) for key in _OF_PROVENANCE}), {
        row["case_id"]: PublishedCase(
            verdict=row["verdict"],
            deviations=found[row["case_id"]],
            unit={name: row[name] for name in columns if row[name]},
        )
        for row in cases.to_dict("records")
    }


def keep_references(night: Night, references: References, folder: Path) -> None:
    """Copy the files of a night's references, which were unpacked into `folder`, to where they last."""
    for file in references.files:
        relative = Path(os.path.relpath(file, folder)).as_posix()
        if not (kept := night.store.top / REFERENCES / references.sha256 / relative).exists():
            kept.upload(file)


def keep_published_plan(night: Night) -> None:
    """Before a published night is planned anew. Its report goes on following reviews if that run fails."""
    if (statuses := night.statuses()) is None or night.as_published().kept_in:
        return
    kept = night.with_plan_kept(statuses)
    try:
        with TemporaryDirectory(prefix="stepmine-") as folder:
            unpack_inputs(night, top := Path(folder))
            variants = top / night.plan.variants if night.plan.variants else None
            keep_references(night, References.read(top / night.plan.reference, variants), top)
    except InputError as error:
        log.warning("The reference of the report so far cannot be kept. %s", error)
    night.inputs.copy_to(kept.inputs)
    night.plan_file.copy_to(kept.plan_file)
