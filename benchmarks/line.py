"""A month of a line: six stations of 600 cases a night, one fault in 200, and fifteen minutes of review.

The simulated reviewer watches the whole queue, sees a fault if a clip shows its moment, and is wrong 2% of
the time. Videos, models and runs are kept in WORK and reused, so delete them after changing the recogniser.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, groupby, islice
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.line_drift import Drifting, signals_of
from benchmarks.line_nights import CASES, FAULT_RATE, STATIONS, WRONG, Judge, run_line
from benchmarks.line_pools import Pool, changed_runs, drawn_pool, suturing_pool
from benchmarks.table import row
from stepmine.findings.escapes import escaped_share
from stepmine.findings.reviewed import Tally

FROM_NIGHT = 3
VIDEOS_A_NIGHT = 3
_STATED = (0.02, 0.1, 0.3, 0.7, 0.9, 1)
_REPLAYS, _DRIFT_MONTHS, _CHANGES = 400, 20, 100


def drawn_nights(pool: Pool, nights: int, random: np.random.Generator) -> Iterator[list[list[str]]]:
    """Each station goes through the pool in an order of its own, and starts again when it is used up."""
    is_fault = pool.truth["fault_s"].notna()
    stations = [
        [cycle(random.permutation(pool.truth.index[chosen]).tolist()) for chosen in (~is_fault, is_fault)]
        for _ in range(STATIONS)
    ]
    for _ in range(nights):
        counts = random.binomial(CASES, FAULT_RATE, STATIONS)
        yield [
            [*islice(good, CASES - n), *islice(bad, n)]
            for (good, bad), n in zip(stations, counts, strict=True)
        ]


def suturing_nights(pool: Pool, random: np.random.Generator) -> Iterator[list[list[str]]]:
    """A station's night draws on a few videos that none of its earlier nights did, until none is left."""
    truth, is_fault = pool.truth, pool.truth["fault_s"].notna()
    orders = [random.permutation(truth["source"].unique()) for _ in range(STATIONS)]
    for first in range(0, len(orders[0]) - VIDEOS_A_NIGHT + 1, VIDEOS_A_NIGHT):
        yield [
            [
                *random.choice(truth.index[tonight & ~is_fault], CASES - faults).tolist(),
                *random.choice(truth.index[tonight & is_fault], faults).tolist(),
            ]
            for order in orders
            for tonight in [truth["source"].isin(order[first : first + VIDEOS_A_NIGHT])]
            for faults in [random.binomial(CASES, FAULT_RATE)]
        ]


def escapes(cases: pd.DataFrame, random: np.random.Generator) -> tuple[float, float, float]:
    """The true share and its interval, with the month's spot checks and the reviewer's slips drawn anew."""
    verdict, is_fault, count = cases["verdict"].to_numpy(), cases["is_fault"].to_numpy(), len(cases)
    is_alarm, is_drawn = verdict == "deviates", np.zeros(count, bool)
    passed = np.flatnonzero(~is_alarm & (verdict != "unchecked"))
    is_drawn[random.choice(passed, cases["is_spot_check"].sum(), replace=False)] = True
    is_flagged = (cases["is_queued"] & ~cases["is_spot_check"]).to_numpy()
    sees = np.where(is_drawn, is_fault, cases["is_in_clip"])
    says = (is_drawn | is_flagged) & (sees != (random.random(count) < WRONG))
    # A fault that only a spot check reports gets a second look.
    says &= ~(is_drawn & (verdict == "conforms")) | (is_fault != (random.random(count) < WRONG))
    outcome = np.where(says, "confirmed", np.where(verdict == "conforms", "", "dismissed"))
    watched = is_drawn | is_flagged
    counts = Counter(
        zip(verdict[watched], outcome[watched].tolist(), is_drawn[watched].tolist(), strict=True)
    )
    counts.update({("deviates", "", False): int((is_alarm & ~watched).sum())})
    counts.update({("conforms", "", False): int((~watched[passed]).sum())})
    share, is_checked = escaped_share(Tally.of(counts)), verdict != "unchecked"
    has_escaped = is_fault & is_checked & ~says & (watched | ~is_alarm)
    return has_escaped.sum() / (is_fault & is_checked).sum(), share.low, share.high


def _share(flags: pd.Series, digits: int = 0) -> str:
    return f"{flags.mean():.{digits}%} of {len(flags):,}" if len(flags) else "none"


def print_verdicts(cases: pd.DataFrame, findings: pd.DataFrame) -> None:
    is_new = ~cases.duplicated(["line", "station", "name"]) | (
        cases["night"] == cases.groupby(["line", "station", "name"])["night"].transform("min")
    )
    late = cases[cases["night"] >= FROM_NIGHT]
    good, faults = late[~late["is_fault"]], late[late["is_fault"]]
    row("Good cases called `deviates`", _share(good["verdict"] == "deviates", 2))
    row(
        "Of those that are new to their station", _share(good[is_new[good.index]]["verdict"] == "deviates", 2)
    )
    for night, own in cases[~cases["is_fault"] & (cases["night"] < FROM_NIGHT)].groupby("night"):
        row(f"The same on night {night}", _share(own["verdict"] == "deviates", 2))
    for verdict in ("unsure", "unchecked"):
        row(f"Good cases called `{verdict}`", _share(good["verdict"] == verdict, 1))
    row("Faults that are in the queue, and in its clips", _share(faults["is_seen"]))
    for verdict in ("deviates", "conforms", "unchecked"):
        row(f"Faults called `{verdict}`", _share(faults["verdict"] == verdict))
    row("Alarms that are real", _share(late[late["verdict"] == "deviates"]["is_fault"]))
    unwatched = late[~late["is_queued"]].dropna(subset="p")
    row(
        "Faults outside the queue, and as many as it says",
        f"{unwatched['is_fault'].sum()}, {unwatched['p'].sum():.0f}",
    )
    findings = findings[findings["night"] >= FROM_NIGHT]
    row("Findings with a percentage", _share(findings["is_stated"]))
    stated, worded = findings[findings["is_stated"]], findings[~findings["is_stated"]]
    for span, own in stated.groupby(pd.cut(stated["p"], _STATED), observed=True):
        row(
            f"Findings stated as {span.left:.0%} to {span.right:.0%} likely that are real",
            _share(own["is_real"]),
        )
    for is_strong, own in worded.groupby(worded["p"] >= 0.5):
        row(f"Findings of {'strong' if is_strong else 'weak'} evidence that are real", _share(own["is_real"]))


def print_escapes(cases: pd.DataFrame, random: np.random.Generator) -> None:
    months = [own for _, own in cases.groupby("line")]
    true, low, high = np.array([escapes(month, random) for month in islice(cycle(months), _REPLAYS)]).T
    row("The interval for escapes holds the true share", _share(pd.Series((low <= true) & (true <= high))))
    row(
        "The true share and the interval, as medians",
        "{:.0%}; {:.0%} to {:.0%}".format(*np.median([true, low, high], axis=1)),
    )


def print_drift(judge: Judge, pool: Pool, given: argparse.Namespace, random: np.random.Generator) -> None:
    line = Drifting(signals_of(judge), pool.truth, random)
    alarms = [line.false_alarms(given.nights) for _ in range(_DRIFT_MONTHS)]
    row(
        "Drift alarms in a month of the line with no change",
        f"{np.mean(alarms):.2f}, at most {max(alarms)} in {len(alarms)} months",
    )
    for change, runs in groupby(changed_runs(given.work, given.seed), lambda found: found[0]):
        changed = [signals_of(Judge(Pool(run, pool.reference, pool.truth))) for _, _, run in runs]
        delays = pd.Series([line.delay(changed) for _ in range(_CHANGES)])
        row(
            f"A slow change is named within 3 nights: {change}",
            f"{_share(delays <= 3)}; median night {delays.median():g}",
        )


def main(given: argparse.Namespace) -> None:
    given.work.mkdir(parents=True, exist_ok=True)
    is_drawn, random = given.data is None, np.random.default_rng(given.seed)
    pool = (
        drawn_pool(given.work, given.seed, *given.pool) if is_drawn else suturing_pool(given.data, given.work)
    )
    judge, cases, findings = Judge(pool), [], []
    for line in range(given.lines):
        nights = drawn_nights(pool, given.nights, random) if is_drawn else suturing_nights(pool, random)
        own, found = run_line(judge, nights, random, not given.no_reviews)
        cases.append(own.assign(line=line))
        findings.append(found)
    row(f"From night {FROM_NIGHT} on", "Drawn" if is_drawn else "Suturing")
    row("---", "---")
    print_verdicts(table := pd.concat(cases, ignore_index=True), pd.concat(findings))
    if is_drawn and not given.no_reviews:
        print_escapes(table, random)
        print_drift(judge, pool, given, random)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).absolute(), metavar="WORK")
    parser.add_argument(
        "--suturing", dest="data", type=Path, metavar="DATA_FOLDER", help="in place of drawn videos"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pool", type=int, nargs=2, default=(3600, 210), metavar=("GOOD", "FAULTY"))
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--lines", type=int, default=1, help="how often the whole is run")
    parser.add_argument("--no-reviews", action="store_true", help="nobody watches the queue")
    main(parser.parse_args())
