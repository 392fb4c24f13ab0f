"""What earlier editions of a report said of its cases."""

import json
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from stepmine.privacy.columns import CANDIDATES, MATCH
from stepmine.storage.editions import Editions
from stepmine.warehouse.schema import PRODUCED_BY


class CaseHistories:
    """An earlier verdict has the model and reference that gave it, and when and by what it was replaced."""

    def __init__(self, editions: Editions) -> None:
        self._said = editions.by_case()

    def earlier_verdicts(self, case: Mapping[str, str]) -> str:
        """For a row of the cases' table: as JSON, the earliest first; empty if there are none."""
        earlier = self._replaced(case["case_id"])
        machine = case.get("machine_verdict")
        if (
            machine
            and machine != case["verdict"]
            and not any((one["verdict"], one["replaced_by"]) == (machine, "review") for one in earlier)
        ):
            # The review was there before this edition, or an earlier release published the report.
            judge = {name: case[name] or None for name in PRODUCED_BY}
            earlier.append({"verdict": machine, **judge, "replaced_by": "review", "replaced_at": None})
        return as_text(earlier)

    def withdrawn(self) -> Iterator[tuple[str, dict[str, str], str]]:
        """Each case that is gone or has lost its unit, with that unit and the verdicts until then."""
        for name, said in self._said.items():
            now = said[-1][1]
            for count, ((_, case), (_, following)) in enumerate(pairwise(said), start=2):
                if case is None or (following and following.unit == case.unit):
                    continue
                unit = {column: text for column, text in case.unit.items() if column != MATCH and text}
                own = {text for column, text in unit.items() if column != CANDIDATES}
                if now is None or own - set(now.unit.values()):
                    yield name, unit, as_text(self._replaced(name, count))

    def _replaced(self, name: str, count: int | None = None) -> list[dict[str, Any]]:
        """With a `count` of entries, the verdict before the last of them is given even if it stayed."""
        said, earlier = self._said.get(name, [])[:count], []
        for (edition, case), (later, following) in pairwise(said):
            judge, later_judge = (one.model_dump(include=set(PRODUCED_BY)) for one in (edition, later))
            is_same = case and following and (case.verdict, judge) == (following.verdict, later_judge)
            if case and (not is_same or (count and later is said[-1][0])):
                replaced = {"replaced_by": later.cause, "replaced_at": later.at.isoformat(timespec="seconds")}
                earlier.append({"verdict": case.verdict, **judge, **replaced})
        return earlier


def as_text(earlier: list[dict[str, Any]]) -> str:
    return json.dumps(earlier, ensure_ascii=False) if earlier else ""
