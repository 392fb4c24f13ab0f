import numpy as np

from stepmine_ml.engines.interface import Recognition
from stepmine_ml.engines.segments import decode_steps
from stepmine_ml.training.label_errors import suspect_labels
from tests.simulated import FPS, STEPS, film, with_slip


def test_a_forgotten_label_comes_before_the_recognisers_own_slips():
    films = {f"{n}.mp4": with_slip(film("abcdef", n), "f", 30 + n, frames=12) for n in range(8)}
    videos = {
        (name, None): (one.segments, Recognition(one.probabilities, decode_steps(one.probabilities, 3)))
        for name, one in films.items()
    }
    labels, found = videos["5.mp4", None]
    start, end, _ = labels[3]
    labels[2, 1] = end
    videos["5.mp4", None] = np.delete(labels, 3, axis=0), found
    first, *others = suspect_labels(videos, STEPS, FPS)
    assert (first.video, first.label, first.seen) == ("5.mp4", "c", "d")
    assert np.allclose([first.start_s, first.end_s], [start / FPS, end / FPS], atol=0.5)
    assert others
