"""Calls a function in a second process, so that its library loads while this process does other work."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import parent_process
from threading import Thread
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Aside:
    """Outside `started`, calls stay in this process."""

    def __init__(self, load: Callable[[], object]) -> None:
        self._load = load
        self._pool: ProcessPoolExecutor | None = None

    @contextmanager
    def started(self) -> Iterator[None]:
        """For a program that has no threads yet, as it may fork."""
        self._pool = pool = ProcessPoolExecutor(1, initializer=_follow_parent)
        worker = pool.submit(os.getpid).result()
        pool.submit(self._load)
        try:
            yield
        finally:
            self._pool = None
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGTERM)  # a refusal need not wait for the library
            pool.shutdown()

    def call(self, function: Callable[P, R], *arguments: P.args, **options: P.kwargs) -> R:
        if self._pool is None:
            return function(*arguments, **options)
        return self._pool.submit(function, *arguments, **options).result()


def _follow_parent() -> None:
    def end_with_parent() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
