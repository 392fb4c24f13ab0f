"""Keeps torch to one thread for a while, and gives the caller's number back."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_lock = threading.Lock()
_inside: list[int] = []
"""The caller's number of threads, once for each thread that is inside `one_thread`."""


@contextmanager
def one_thread() -> Iterator[None]:
    """Several threads may be inside at once. One thread must not enter twice."""
    with _lock:
        # A new thread starts with the number that was set last, so only the first to enter can ask.
        own = torch.get_num_threads()
        _inside.append(_inside[0] if _inside else own)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            torch.set_num_threads(_inside.pop())
