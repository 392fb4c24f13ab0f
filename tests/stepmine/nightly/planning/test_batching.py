from hypothesis import given
from hypothesis import strategies as st

from stepmine.nightly.planning.batching import balance, make_batches
from stepmine.nightly.records import Upload


def videos(sizes, prefix=""):
    return [
        Upload(name=f"{prefix}{n}", address="", case_id="", size=s, modified_s=0) for n, s in enumerate(sizes)
    ]


sizes = st.lists(st.integers(0, 1000), max_size=40)


@given(sizes, sizes, st.integers(2, 12))
def test_each_video_is_in_one_batch_and_retried_ones_stay_apart(new, again, limit):
    new, again = videos(new), videos(again, "again")
    batches = make_batches(new, again, limit)
    assert sorted(v.name for batch in batches for v in batch) == sorted(v.name for v in new + again)
    assert len(batches) == min(limit, len(new + again))
    assert all(batch and (set(batch) <= set(new) or set(batch) <= set(again)) for batch in batches)


def test_a_big_night_is_balanced_by_size():
    batches = balance(videos(n * n % 997 for n in range(5000)), 32)
    loads = [sum(video.size for video in batch) for batch in batches]
    assert (len(batches), sum(map(len, batches))) == (32, 5000)
    assert max(loads) - min(loads) < 997
