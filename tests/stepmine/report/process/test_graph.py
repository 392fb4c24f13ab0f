from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from stepmine.report.process import graph
from stepmine.report.process.graph import draw_graph
from stepmine.report.process.model_comparison import describe_likeness
from stepmine.report.process.variants import count_variants
from stepmine_conformance.graph import graph_of
from stepmine_conformance.reference.blocks import net_from_document


def parts(picture, kind):
    groups = ElementTree.fromstring(picture).findall("{*}g")
    return [group for group in groups if group.get("class").startswith(kind)]


def bounds(box):
    x, y, width, height = (float(box.find("{*}rect").get(name)) for name in ("x", "y", "width", "height"))
    return x, y, x + width, y + height


def distance(point, box):
    (x, y), (left, top, right, bottom) = point, bounds(box)
    return max(left - x, x - right, top - y, y - bottom, 0)


NAMES = st.sampled_from(["a", "b", "Start", "<b>", "a & \\N", "工位", "a long name " * 3, "W" * 200])


@given(st.lists(st.tuples(NAMES, NAMES), max_size=14))
def test_every_arrow_points_at_its_step_and_no_boxes_overlap(edges):
    steps = nx.DiGraph(edges)
    picture = draw_graph(steps)
    boxes = {box.findtext("{*}title"): box for box in parts(picture, "box")}
    assert set(boxes) == set(steps)
    arrows = {tuple(arrow.findtext("{*}title").split(" → ")): arrow for arrow in parts(picture, "arrow")}
    assert set(arrows) == set(steps.edges)
    for (tail, head), arrow in arrows.items():
        start, tip = arrow.find("{*}path").get("d")[1:], arrow.find("{*}polygon").get("points")
        for points, step in ((start, tail), (tip, head)):
            assert distance(map(float, points.split()[0].split(",")), boxes[step]) < 4
    for a, b in combinations(map(bounds, boxes.values()), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_loop_is_drawn_in_the_order_of_its_steps():
    picture = draw_graph(nx.DiGraph(["za", "am", "mz"]), starts=["z"], ends=["m"])
    downward = sorted(parts(picture, "box"), key=lambda box: bounds(box)[1])
    assert [box.findtext("{*}title") for box in downward] == ["Start", "z", "a", "m", "End"]


def test_past_the_limit_the_rarest_arrows_are_left_out_and_counted(monkeypatch):
    monkeypatch.setattr(graph, "MAX_ARROWS", 1)
    picture = draw_graph(nx.DiGraph([("a", "b", {"count": 1}), ("b", "c", {"count": 9})]))
    assert [arrow.findtext("{*}title") for arrow in parts(picture, "arrow")] == ["b → c: 9 times"]
    assert "0 steps and 1 arrow" in picture


def test_the_two_models_have_frequencies_and_what_differs_is_marked(night):
    likeness = describe_likeness(night[1])
    sides = {arrow.findtext("{*}title"): arrow.get("class") for arrow in parts(likeness.picture, "arrow")}
    assert sides["a → b: 4 times"] == "arrow both"
    assert sides["c → x: 1 time"] == "arrow seen"
    assert ("x", 1) in likeness.only_discovered
    assert [variant.cases for variant in count_variants(night[1], night[1].cases)] == [2, 1, 1]


def test_the_count_of_a_repeat_is_drawn():
    blocks = [{"repeat": "a", "between": "b", "times": 3}, {"repeat": "c", "times": "2-5"}, {"repeat": "d"}]
    picture = draw_graph(graph_of(net_from_document(blocks, "r.yaml")))
    assert picture.count("rounds)") == 2 and "(3 rounds)" in picture and "(2 to 5 rounds)" in picture
