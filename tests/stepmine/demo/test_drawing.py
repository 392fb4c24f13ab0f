from random import Random

import numpy as np
import pytest

from stepmine.demo import figure
from stepmine.demo.acting import Performance
from stepmine.demo.cases import TO_CHECK, TRAINING
from stepmine.demo.filming import film
from stepmine.demo.project import REFERENCE
from stepmine_conformance.automaton import automaton_of
from stepmine_conformance.graph import graph_of
from stepmine_conformance.reference.read import read_reference
from stepmine_eventlog.labels import read_labels
from stepmine_ml.video.reader import frame_times


def test_the_reference_is_the_papers_net_and_training_shows_every_step():
    graph = graph_of(read_reference(REFERENCE))
    assert (len(graph.nodes), len(graph.edges)) == (21, 23)
    assert {step for case in TRAINING for step in case.steps} == set(graph.nodes)


def test_three_deviations_are_planted():
    automaton = automaton_of(read_reference(REFERENCE))
    deviating = [case.name for case in TO_CHECK if not automaton.accepts(case.steps)]
    assert deviating == ["table-03", "table-06", "table-09"]


@pytest.mark.parametrize("case", TRAINING[-8:] + TO_CHECK[:4], ids=lambda case: case.name)
def test_every_step_lasts_long_enough_and_moves_something(case):
    worker = max(figure.WORKERS, key=lambda worker: worker.pace)
    performance = Performance(case.steps, worker.pace, Random(0))
    assert tuple(step for step, _, _ in performance.steps) == case.steps
    for _, start_s, end_s in performance.steps:
        assert end_s - start_s >= 1.2
        first, later = (figure.draw(worker, performance.pose(start_s + offset_s)) for offset_s in (0, 0.7))
        assert np.any(first != later, axis=2).sum() > 200


def test_the_seed_decides_the_video_and_the_labels_fit_it(tmp_path):
    def drawn(name, seed):
        film(TO_CHECK[1:2], tmp_path / name, tmp_path / f"{name}.csv", seed, width=64)
        return (tmp_path / name / "table-02.mp4").read_bytes()

    assert drawn("first", 1) == drawn("again", 1) != drawn("other", 2)
    labels = read_labels([tmp_path / "first.csv"])
    assert labels.traces() == {"table-02": TO_CHECK[1].steps}
    assert 0 < frame_times(tmp_path / "first/table-02.mp4")[-1] - labels.events["end_s"].max() < 1.5
