"""The measures of the verdicts' benchmark, with their intervals."""

import numpy as np
import pandas as pd
from scipy.stats import binomtest, mannwhitneyu

from benchmarks.disturbances import DISTURBANCES
from benchmarks.edits import FAULTS, HARMLESS


def share(flags: pd.Series) -> str:
    """With its 95% Wilson interval."""
    if flags.empty:
        return ""
    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.mean():.0%} of {len(flags)} ({100 * low:.0f} to {100 * high:.0f})"


def auroc(deviating: pd.Series, conforming: pd.Series) -> str:
    """With its 95% bootstrap interval. An unchecked case counts as a coin toss."""
    if deviating.empty or conforming.empty:
        return ""
    sides = [side.astype(float).fillna(0.5).to_numpy() for side in (deviating, conforming)]
    random = np.random.default_rng(0)
    drawn = [np.vstack([side, random.choice(side, (2000, len(side)))]) for side in sides]
    areas = mannwhitneyu(*drawn, axis=1, method="asymptotic").statistic / (len(deviating) * len(conforming))
    return "{:.2f} ({:.2f} to {:.2f})".format(areas[0], *np.quantile(areas[1:], [0.025, 0.975]))


def figures(cases: pd.DataFrame) -> dict[str, str]:
    """Each measure of the judged edits. It is empty where there is no such edit."""

    def of(*kinds: str) -> pd.DataFrame:
        return cases[cases["kind"].isin(kinds)]

    stated = of("skip")["stated"].astype(float).mean()
    return {
        "Skip or swap: `deviates`, and rightly named": share(of("skip", "swap")["caught"]),
        "Repeat or redo: `deviates`": share(of("repeat", "redo")["caught"]),
        "Any planted fault: `conforms`": share(of(*FAULTS)["verdict"] == "conforms"),
        "Harmless edit: `deviates`": share(of(*HARMLESS)["verdict"] == "deviates"),
        "Harmless edit: `conforms`": share(of(*HARMLESS)["verdict"] == "conforms"),
        "Disturbed: `deviates`": share(of(*DISTURBANCES)["verdict"] == "deviates"),
        "Disturbed: `conforms`": share(of(*DISTURBANCES)["verdict"] == "conforms"),
        **{f"Caught: {kind}": share(of(kind)["caught"]) for kind in FAULTS},
        "Another task: `conforms`": share(of("other task")["verdict"] == "conforms"),
        "A habitual skip: `conforms`": share(of("habit")["verdict"] == "conforms"),
        "A brief step done 2 to 5 times: the right count": share(of("count")["is_counted"]),
        "Frame accuracy": f"{cases.drop_duplicates('video')['accuracy'].mean():.1f}",
        "Skips caught, as `train` states it": "" if np.isnan(stated) else f"{stated:.0%}",
        "Deviating by the labels: `deviates`": share(of("real")["caught"]),
        "AUROC, those against unedited conforming cases": auroc(
            of("real")["p_deviates"], of("none")["p_deviates"]
        ),
    }
