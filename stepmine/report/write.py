"""Writes the report: one page that holds its own styles, scripts and data, and a folder of clips."""

import base64
import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from stepmine.findings.cases import Findings
from stepmine.findings.norm_words import news
from stepmine.history.nights import History
from stepmine.privacy.expiry import remove_expired
from stepmine.queue.cases import QueueCases, queue_cases
from stepmine.report.cases.page_data import case_data
from stepmine.report.cases.typical import typical_cases
from stepmine.report.clips.selection import (
    mask_stored_clips,
    only_kept,
    plan_clips,
    remove_other_clips,
    write_clips,
)
from stepmine.report.process.model_comparison import describe_likeness
from stepmine.report.process.section import describe_processes, selections
from stepmine.report.scripts import linked
from stepmine.report.summary import trend
from stepmine.report.summary.history import sum_up, write_night
from stepmine.report.summary.overview import commonest_deviations
from stepmine.report.templating import render
from stepmine.report.times.section import describe_times
from stepmine.report.wording import KINDS, VERDICTS
from stepmine.settings import Settings
from stepmine.storage.places import locate
from stepmine.storage.retention import CLIPS, remove_old_clips
from stepmine_eventlog.files.atomic import whole_file


def write_report(
    findings: Findings,
    out: Path,
    settings: Settings,
    history: Path | None = None,
    kept_clips: Collection[str] | None = None,
    run: Path | None = None,
    offered: QueueCases | None = None,
) -> Path:
    """Write `report.html` and its clips into `out`, and give the page's path.

    With a `history` folder, the page shows the nights before this one, this night is recorded there, and
    the earlier reports lose their clips that are past `report.keep_days`. With `kept_clips`, the addresses
    of the clips that `out` has, no clip is cut or removed. `run` is the folder that was checked.
    """
    known = History(locate(history)).nights() if history else []
    tonight = sum_up(findings, known)
    nights = [*(night for night in known if night.name < tonight.name), tonight][-trend.MAX_NIGHTS :]
    recent = trend.recent_nights(nights)
    earlier = {history / night.report for night in known if history and night.report}
    for folder in earlier:
        if folder.resolve() == out.resolve():  # its names are about to be written anew
            remove_old_clips(folder / CLIPS, settings.report.keep_days)
        else:
            remove_expired(folder, settings)
    typical = typical_cases(findings)
    offered = offered or queue_cases(findings, settings)
    planned = plan_clips(findings, typical, settings, run, _queued(offered))
    clips = write_clips(planned, out) if kept_clips is None else only_kept(planned, kept_clips)
    data, processes = case_data(findings, typical, clips, offered.queue), describe_processes(findings)
    script = linked("report/main.js")
    page = render(
        "report.html",
        findings=findings,
        settings=settings,
        verdicts=VERDICTS,
        kinds=KINDS,
        tonight=tonight,
        queue=None if offered.is_shared else offered.queue,
        nights=nights,
        news=news(findings.standing),
        common=commonest_deviations(findings.cases),
        recent=recent,
        figures=trend.key_figures(tonight, recent),
        processes=processes,
        likeness=describe_likeness(findings) if tonight.checked else None,
        times=describe_times(findings),
        trend=trend.trend_charts(nights),
        changes=trend.changes(nights),
        keeps_history=history is not None,
        data=data | {"selections": selections(processes, [case["id"] for case in data["cases"]])},
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with whole_file(out / "report.html") as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    if kept_clips is None:
        remove_other_clips(out, clips)
        mask_stored_clips([out, *earlier], findings, settings, run)
    if history:
        write_night(tonight, findings, history, out)
    return out / "report.html"


def page_data(
    findings: Findings, settings: Settings, kept_clips: Collection[str], offered: QueueCases
) -> dict[str, Any]:
    """The page's cases alone, as its `replaceData` takes them."""
    typical = typical_cases(findings)
    planned = plan_clips(findings, typical, settings, queued=_queued(offered))
    return case_data(findings, typical, only_kept(planned, kept_clips), offered.queue)


def _queued(offered: QueueCases) -> list[str]:
    return [item.case.case_id for item in offered.queue.items]
