"""A recorder's case that is cut by the end of a night."""

import pytest

from stepmine.nightly import tasks
from stepmine.nightly.planning.run_options import Form
from stepmine_eventlog.errors import InputError
from tests.plant import configure, film_shift, verdicts
from tests.recorder import SPLIT


def in_order(*nights):
    return [verdict for night in nights for _, verdict in sorted(verdicts(night.report).items())]


def test_the_next_night_that_publishes_judges_it_once_though_its_first_file_is_gone(plant):
    configure(plant.folder, **SPLIT)
    early, late = film_shift(plant.folder, ["good-1", "no-plate", "good-2"], [20], plant.folder / "recorder")
    early = early.rename(plant.cameras / early.name)
    first = plant.night()
    late.rename(plant.cameras / late.name)
    stuck = plant.plan()
    plant.recognise(stuck)
    tasks.run(stuck, "gather")
    uncut = plant.night(Form(videos=["*"]))
    early.unlink()
    second, third = plant.night(), plant.night()

    assert [night.outcome().videos for night in (first, second, third)] == [1, 1, 0]
    assert (len(in_order(first)), len(in_order(second, third))) == (1, 2)
    assert "unchecked" not in in_order(uncut)
    assert verdicts(first.report) | verdicts(second.report) | verdicts(third.report) == verdicts(uncut.report)
    assert plant.plan().plan.videos == []
    with pytest.raises(InputError, match="later night"):
        tasks.publish(stuck)

    configure(plant.folder, check={"split": False})
    with pytest.raises(InputError, match="would end at another case"):
        plant.night(again=first)
    assert len(in_order(first)) == 1
