"""The queue as `queue.csv`."""

import pandas as pd

from stepmine.queue.planning import Queue, QueueItem

QUEUE_TABLE = "queue.csv"
_COLUMNS = (
    *("rank", "station", "case_id", "why", "seconds"),
    *("machine_verdict", "p_deviates", "critical", "recurring", "state"),
)


def queue_table(queue: Queue) -> pd.DataFrame:
    """`recurring` is the number of cases that have the same alarm, where those are grouped."""

    def row(rank: int, item: QueueItem) -> list[object]:
        case = item.case
        why = "spot_check" if item.is_spot_check else "alarm" if case.verdict == "deviates" else "doubt"
        alike = None if item.recurring is None else len(queue.recurring[item.recurring])
        return [
            *(rank, case.station, case.case_id, why, round(item.seconds, 1)),
            *(case.verdict, case.p_deviates, case.p_critical is not None, alike, case.state),
        ]

    rows = [row(rank, item) for rank, item in enumerate(queue.items, 1)]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"recurring": "Int64"})
