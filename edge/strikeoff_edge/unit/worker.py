"""A thread that takes slow work off the frame path."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


class Worker:
    """Does jobs in order on one thread. One that fails raises its error in the next call here."""

    def __init__(self, name: str) -> None:
        self._pool = ThreadPoolExecutor(1, name)
        self._jobs: deque[Future[Any]] = deque()

    def waiting(self) -> int:
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft().result()
        return len(self._jobs)

    def wait_until(self, waiting: int) -> None:
        while self.waiting() > waiting:
            self._jobs.popleft().result()

    def submit(self, job: Callable[..., Any], *arguments: Any) -> None:
        self._jobs.append(self._pool.submit(job, *arguments))

    def close(self) -> None:
        self._pool.shutdown()
        self.waiting()
