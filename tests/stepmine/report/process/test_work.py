"""The graph of the work, against counts that are worked out anew from the check's tables."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations, groupby, pairwise
from urllib.parse import parse_qs

import networkx as nx
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from stepmine.report.process.lanes import assign_lanes, row_order
from stepmine.report.process.section import describe_processes
from stepmine.report.process.work import END, START
from stepmine.verdicts.findings import Finding
from stepmine_conformance.results import Deviation
from tests.checks import check


def from_tables(out, models):
    """The cases behind every possible count, by the rule in the docs."""
    cases, steps, found = (
        pd.read_csv(out / f"{name}.csv", dtype={"case_id": str}, keep_default_na=False, na_values=[""])
        for name in ("cases", "steps", "deviations")
    )
    stage = {step: step for step in models.reference.nodes}
    stage |= {step: block.nodes[0] for block in models.blocks for step in block.nodes}
    steps, found = (dict(list(table.groupby("case_id"))) for table in (steps, found.fillna({"activity": ""})))
    counts = defaultdict(set)
    for case in cases[cases["verdict"] != "unchecked"].itertuples():
        rows = list(steps[case.case_id].itertuples()) if case.case_id in steps else []
        findings = list(found[case.case_id].itertuples()) if case.case_id in found else []
        places = {}
        for one in findings:
            same = [row for row in rows if row.activity == one.activity and row.Index not in places.values()]
            meant = [
                row for row in same if row.start_s <= one.until_s and one.at_s <= max(row.start_s, row.end_s)
            ]
            if one.kind in ("extra", "repeated", "out_of_order") and meant:
                places[one.Index] = min(meant, key=lambda row: abs(row.start_s - one.at_s)).Index
        path = [row for row in rows if row.activity in stage and row.Index not in places.values()]
        names = [row.activity for row in path]
        keys = {("step", name) for name in names} | {
            ("again", name) for name in names if names.count(name) > 1
        }
        keys |= {("order", a, b) for n, a in enumerate(names) for b in set(names[n + 1 :])}
        keys |= {
            ("move", *pair)
            for pair in pairwise([START, *(s for s, _ in groupby(map(stage.get, names))), END])
        }
        for one in findings:
            place = one.activity or END
            if one.kind in ("extra", "unknown"):
                at = places.get(one.Index)
                earlier = [r.activity for r in path if (r.start_s < one.at_s if at is None else r.Index < at)]
                place = stage[earlier[-1]] if earlier else START
            keys.add((one.kind, one.activity, case.verdict, place))
        for key in keys:
            counts[key].add(case.case_id)
    return counts


def drawn(flow, arrow="move"):
    counts = {
        (arrow, flow.rows[link.tail].name, flow.rows[link.head].name): link.count for link in flow.links
    }
    for row in flow.rows:
        counts |= {(kind, row.name): c for kind, c in (("step", row.count), ("again", row.again)) if c}
        counts |= {(mark.kind, mark.step, mark.verdict, row.name): count for mark, count in row.marks}
        counts |= drawn(row.block, "order") if row.block else {}
    return counts


def assert_counts_hold(job, findings):
    (process,) = describe_processes(findings)
    expected, counts = from_tables(job.out, findings.comparison), drawn(process.flow)
    assert {key: sorted(c.cases) for key, c in counts.items()} == {
        key: sorted(expected[key]) for key in counts
    }
    assert {key for key in expected if len(key) == 4} <= set(counts), "every finding is drawn"
    return {key: len(count.cases) for key, count in counts.items()}


def checked(night, folder, source, reference, with_settings):
    job = with_settings(night[0], report={"clips": False}, check={"noise_rates": []})
    job = replace(job, source=source, reference=reference, out=folder / "out")
    return job, check(job)


def test_the_counts_of_sepsis(night, data, tmp_path, with_settings):
    files = data / "logs/sepsis.xes.gz", data / "models/sepsis.pnml"
    counts = assert_counts_hold(*checked(night, tmp_path, *files, with_settings))
    assert [cases for key, cases in counts.items() if key[:2] == ("extra", "Release B")] == [56]


def test_the_counts_of_a_recipe(night, data, tmp_path, with_settings):
    files = data / "recipes/coffee.csv", data / "recipes/coffee.pnml"
    counts = assert_counts_hold(*checked(night, tmp_path, *files, with_settings))
    assert [cases for key, cases in counts.items() if key[0] == "move" and key[1].startswith("Pour-")] == [15]


def test_the_counts_of_the_drawn_kitchen(night, kitchen, kitchen_run, tmp_path, with_settings):
    job, findings = checked(night, tmp_path, kitchen_run, kitchen / "reference.yaml", with_settings)
    assert assert_counts_hold(job, findings)["step", "Take the spoon"] == 3


def test_each_number_on_the_page_opens_as_many_cases(night, visit, tmp_path, with_settings):
    runs = ["abcde", "adbce", "abdcee", "acbde", "abxcde", "xabcd", "abcdexe", "aabcde"]
    rows = [f"{run},{step},{2 * n},{2 * n + 1}\n" for run in runs for n, step in enumerate(run)]
    (tmp_path / "log.csv").write_text("case_id,activity,start_s,end_s\n" + "".join(rows))
    (tmp_path / "r.yaml").write_text("[a, {any_order: [[b, c], d]}, {repeat: e}]")
    job, findings = checked(night, tmp_path, tmp_path / "log.csv", tmp_path / "r.yaml", with_settings)
    counts = assert_counts_hold(job, findings)
    page = visit(job.out / "report.html")
    expect(page.locator(".block .node-name")).to_have_text(list("bcd"))
    expect(page.locator(".block .foot .chip")).to_have_text(["extra step “x” in 1 case"])
    opened = page.locator(".flow a").evaluate_all(
        """(links) => links.map((link) => {
          link.click();
          return [Number(link.textContent.match(/\\d+/)), document.querySelectorAll(".case").length];
        })"""
    )
    assert sorted(opened) == sorted([cases, cases] for cases in counts.values() if cases)


def test_a_slip_of_the_recogniser_is_not_marked(night):
    findings = night[1]
    cleared = [case.model_copy(update={"verdict": "conforms", "findings": ()}) for case in findings.cases[:2]]
    (process,) = describe_processes(replace(findings, cases=cleared))
    assert [row.name for row in process.flow.rows] == [START, *"abcdef", END]
    assert not any(row.marks for row in process.flow.rows)
    assert not any(variant.faulted for variant in process.variants)


def test_breaches_of_time_and_unknown_work_stand_where_they_happened(night):
    findings = night[1]
    case, events = findings.cases[-1], findings.log.events
    at_s = events[events["case_id"] == case.case_id]["end_s"].iloc[1]
    found = [
        Deviation("too_soon", "d", at_s, step=3),
        Deviation("too_long", "", 0),
        Deviation("unknown", "", at_s),
    ]
    case = case.model_copy(update={"verdict": "unsure", "findings": tuple(map(Finding, found))})
    (process,) = describe_processes(replace(findings, cases=[case]))
    marks = {
        row.name: parse_qs(count.address[1:])["kind"] for row in process.flow.rows for _, count in row.marks
    }
    assert marks == {"b": ["unknown"], "d": ["too_soon"], END: ["too_long"]}
    assert all(len(link.count.cases) == 1 for link in process.flow.links)


@given(st.lists(st.tuples(*[st.sampled_from("abcdefgh")] * 2).filter(lambda arrow: len(set(arrow)) == 2)))
def test_every_step_has_a_row_and_no_two_arrows_share_a_stretch_of_lane(arrows):
    graph = nx.DiGraph(arrows)
    rows = row_order(graph)
    assert sorted(rows) == sorted(graph)
    if nx.is_directed_acyclic_graph(graph):
        assert all(rows.index(tail) < rows.index(head) for tail, head in arrows)
    lanes = assign_lanes(rows, dict.fromkeys(arrows, 1))
    spans = {(a, b): sorted((rows.index(a) + 0.3, rows.index(b) - 0.3)) for a, b in lanes}
    for one, other in combinations(lanes, 2):
        if lanes[one] == lanes[other]:
            assert spans[one][1] < spans[other][0] or spans[other][1] < spans[one][0]
