"""Divides the latest nights' videos between training a model and comparing it with the current one."""

import math
from collections.abc import Sequence
from itertools import islice

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.records import Outcome, Plan
from stepmine.recordings.videos import Video, find_videos, holds_video, name_videos
from stepmine_ml.card import Card

_HOLD_BACK_EVERY = 4


def videos_to_learn_from(deployment: Deployment) -> list[str]:
    """The addresses of the recent videos, less a quarter that the comparison needs, as neither model saw it.

    The latest stretch of videos is held back, and every fourth before it. The more videos there are, the
    more stretches they give and the longer those are, so that they hold whole cases of every shift.
    """
    held_out = {video.location.sha256() for video in held_out_videos(deployment)}
    latest_first = [a for a, sha256 in reversed(_recent(deployment).items()) if sha256 not in held_out]
    count = len(latest_first)
    stretches = _HOLD_BACK_EVERY * max(1, math.isqrt(count) // _HOLD_BACK_EVERY)
    return sorted(a for n, a in enumerate(latest_first) if n * stretches // count % _HOLD_BACK_EVERY)


def unseen_videos(deployment: Deployment, cards: Sequence[Card]) -> list[Video]:
    """The recent and the held-out videos that none of these models learnt from."""
    seen = {video.sha256 for card in cards for video in (*card.videos, *card.unlabelled)}
    hashes = _recent(deployment) | {v.address: v.location.sha256() for v in held_out_videos(deployment)}
    distinct = {sha256: address for address, sha256 in hashes.items() if sha256 not in seen}
    return name_videos(distinct.values())


def held_out_videos(deployment: Deployment) -> list[Video]:
    """Those that the user keeps apart, if any."""
    place = deployment.locate(deployment.settings.airflow.training.held_out_videos)
    return find_videos([place]) if holds_video(place) else []


def _recent(deployment: Deployment) -> dict[str, str]:
    """By address, the hash of each recent video that gave a verdict and is still there, oldest first.

    A station that is like another has its view still to learn, so a video counts though it seemed unlike.
    """
    is_a_copy = deployment.original is not deployment
    store, count = deployment.store, deployment.settings.airflow.training.recent_nights
    nights = ((night, Outcome.read_if_sound(night.outcome_file)) for night in store.published_nights())
    judged: dict[tuple[str, tuple[int, float]], str] = {}
    for night in islice((night for night, end in nights if end and end.scheduled and end.videos), count):
        if (statuses := night.statuses()) and (plan := Plan.read_if_sound(night.plan_file)):
            judged |= {
                (v.address, v.stamp): statuses.judged[v.name]
                for v in plan.new_videos
                if statuses.gave_verdict(v.name) or (is_a_copy and v.name in statuses.judged)
            }
    if not judged:
        return {}
    files = deployment.locate(deployment.settings.airflow.videos).files()
    keys = ((str(f.location), (f.size, f.modified_s)) for f in sorted(files, key=lambda f: f.modified_s))
    return {key[0]: judged[key] for key in keys if key in judged}
