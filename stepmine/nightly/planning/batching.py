"""Shares a night's videos out among tasks."""

import heapq
from collections.abc import Sequence

from stepmine.nightly.records import Upload


def balance(videos: Sequence[Upload], limit: int) -> list[list[Upload]]:
    """At most `limit` batches, whose sizes in bytes differ by no more than the largest video."""
    batches: list[list[Upload]] = [[] for _ in range(min(limit, len(videos)))]
    lightest = [(0, 0, number) for number in range(len(batches))]
    for video in sorted(videos, key=lambda video: (-video.size, video.name)):
        size, count, number = lightest[0]
        batches[number].append(video)
        heapq.heapreplace(lightest, (size + video.size, count + 1, number))
    return batches


def make_batches(new: Sequence[Upload], taken_up: Sequence[Upload], limit: int) -> list[list[Upload]]:
    """Keep videos whose task failed before apart, so that one which kills its task spares the new ones."""
    again = balance(taken_up, limit - min(len(new), limit // 2))
    return balance(new, limit - len(again)) + again
