"""The queue as `web/queue/playlist.js` reads it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from stepmine.queue.cases import SPOT_CHECK_SPEED, plant_queue
from stepmine.queue.planning import LOOKS_TO_SETTLE, QueueCase, QueueItem
from stepmine.report.queue_words import alarm_words, faults_left_words, length_words
from stepmine.report.wording import KINDS, SHORT_KINDS, VERDICTS, WHOLE_CASE
from stepmine.serve.queue.stations import StationCases

_DECISIONS = {"open": "", "confirmed": "confirm", "dismissed": "dismiss"}


def playlist(stations: Mapping[str, StationCases]) -> dict[str, Any]:
    """A case whose video was never read cannot be reviewed, and is left out."""
    queue = plant_queue({name: station.offered for name, station in stations.items()})

    def is_shown(case: QueueCase) -> bool:
        return bool(stations[case.station].by_id.get(case.case_id, {}).get("parts"))

    items = [item for item in _with_looks_together(queue.items) if is_shown(item.case)]
    return {
        "length": length_words(queue),
        "items": [_item(item, stations[item.case.station]) for item in items],
        "recurring": [
            {
                "words": alarm_words(group[0]),
                # Confirming a doubt unseen would accuse a worker whom not even the machine accuses.
                "may_confirm": group[0].verdict == "deviates",
                "cases": [_to_decide(case, stations[case.station]) for case in group if is_shown(case)],
            }
            for group in queue.recurring
        ],
        "faults_left": faults_left_words([case for case in queue.cases if case.state == "open"]),
        "delay": " ".join(dict.fromkeys(station.delay for station in stations.values())).strip(),
        "looks_to_settle": LOOKS_TO_SETTLE,
        "spot_check_speed": SPOT_CHECK_SPEED,
        "kinds": SHORT_KINDS,
        "verdicts": VERDICTS,
    }


def _with_looks_together(items: list[QueueItem]) -> list[QueueItem]:
    """The first few cases of a recurring alarm play one after the other, so that they can be compared."""
    first: dict[int, int] = {}
    count: Counter[int] = Counter()

    def turn(rank: int) -> int:
        if (group := items[rank].recurring) is None:
            return rank
        count[group] += 1
        return first.setdefault(group, rank) if count[group] <= LOOKS_TO_SETTLE else rank

    return [items[rank] for rank in sorted(range(len(items)), key=turn)]


def _to_decide(case: QueueCase, station: StationCases, with_reported: bool = False) -> dict[str, Any]:
    """A doubt that only came to light when an alarm was dismissed has no time in the queue."""
    shown = station.by_id[case.case_id]
    unseen = {entry["id"] for entry in shown.get("entries", ()) if entry.get("unseen")}
    findings = [
        {
            key: found[key]
            for key in ("id", "kind", "activity", "at_s", "until_s", "detail", "clip")
            if key in found
        }
        | {
            "words": f"{found['activity'] or WHOLE_CASE} {KINDS[found['kind']][case.verdict == 'unsure']}",
            "decision": _DECISIONS[found["state"]],
            "unseen": bool(found.get("decided_by")) and unseen.issuperset(found["decided_by"]),
            "is_reported": not is_own,
        }
        for found in sorted([*shown["deviations"], *shown.get("dismissed", ())], key=lambda f: f["at_s"] or 0)
        if (is_own := (found["kind"], found["activity"]) in case.findings) or with_reported
    ]
    place = {key: shown.get(key) for key in ("parts", "station", "window")} | {
        "is_cut": station.data["split"]
    }
    return {
        "station": station.name,
        "id": case.case_id,
        "place": place,
        "findings": findings,
        "is_settled": case.state != "open",
    }


def _item(item: QueueItem, station: StationCases) -> dict[str, Any]:
    shown, names = station.by_id[item.case.case_id], station.data["names"]
    return _to_decide(item.case, station, with_reported=item.is_spot_check) | {
        "folder": station.folder,
        "recording": shown["recording"] if station.data["filmed"] else None,
        "verdict": item.case.verdict,
        "seconds": item.seconds,
        "is_critical": item.case.p_critical is not None,
        "recurring": item.recurring,
        "is_spot_check": item.is_spot_check,
        "is_inspected": any(
            e.get("spot_check") and e["state"] != "taken_back" for e in shown.get("entries", ())
        ),
        "started": shown.get("started"),
        "steps": [[names[name], start_s, end_s] for name, start_s, end_s, _ in shown["steps"]],
        "names": names if item.is_spot_check else [],
    }
