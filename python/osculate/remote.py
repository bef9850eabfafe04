"""Sends the tasks of a sweep or a fit through a `concurrent.futures.Executor`.

The tasks of a job share a setup, with its scenes, meshes and recordings. A worker keeps what it
makes of that, so the setup travels only to a worker that does not have it yet.
"""

import hashlib
import itertools
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any, Generic, Protocol, TypeVar

Answer = TypeVar("Answer")
Answer_co = TypeVar("Answer_co", covariant=True)

_MOST_KEPT = 4
_MOST_IN_FLIGHT = 1024
_SMALL_SETUP = 1 << 16
"""A setup of fewer bytes goes with every task, which is cheaper than being asked for it."""


class Worker(Protocol[Answer_co]):
    """What a process makes of a setup."""

    def answer(self, task: Any, /) -> Answer_co: ...


_workers: OrderedDict[bytes, Worker[Any]] = OrderedDict()
_lock = threading.Lock()


def _serve(
    make: Callable[[bytes], Worker[Answer]], key: bytes, setup: bytes | None, task: object
) -> Answer | None:
    """On a worker: the task's answer, or `None` if that needs the setup."""
    with _lock:
        if key not in _workers:
            if setup is None:
                return None
            _workers[key] = make(setup)
        _workers.move_to_end(key)
        worker: Worker[Answer] = _workers[key]
        if len(_workers) > _MOST_KEPT:
            _workers.popitem(last=False)
    return worker.answer(task)


def as_executor(executor: Any) -> Executor:
    """The executor itself, or that of a Dask client."""
    found: Executor = executor.get_executor() if hasattr(executor, "get_executor") else executor
    return found


class Delivery(Generic[Answer]):
    """Tasks on their way."""

    answers: dict[int, Answer]
    """Those that have come, by the task's index."""

    def __init__(
        self,
        executor: Executor,
        make: Callable[[bytes], Worker[Answer]],
        setup: bytes,
        tasks: Iterable[object],
    ) -> None:
        self.answers = {}
        self._executor, self._make, self._setup = executor, make, setup
        self._key = hashlib.sha256(setup).digest()
        self._waiting: Iterator[tuple[int, object]] = enumerate(tasks)
        self._sent: dict[Future[Answer | None], tuple[int, object]] = {}

    def add(self, tasks: Iterable[object]) -> None:
        """More tasks, whose answers come after those of the others."""
        earlier = list(self._waiting)
        first = len(self.answers) + len(self._sent) + len(earlier)
        self._waiting = itertools.chain(earlier, enumerate(tasks, first))

    def _send(self, index: int, task: object, with_setup: bool) -> None:
        setup = self._setup if with_setup else None
        self._sent[self._executor.submit(_serve, self._make, self._key, setup, task)] = index, task

    def wait(self, seconds: float) -> list[Answer] | None:
        """All the answers in order, or `None` if some are still to come after up to `seconds`."""
        try:
            for index, task in itertools.islice(self._waiting, _MOST_IN_FLIGHT - len(self._sent)):
                self._send(index, task, len(self._setup) < _SMALL_SETUP)
            if not self._sent:
                return [self.answers[index] for index in range(len(self.answers))]
            for future in wait(self._sent, seconds, FIRST_COMPLETED).done:
                index, task = self._sent.pop(future)
                if (answer := future.result()) is None:
                    self._send(index, task, True)
                else:
                    self.answers[index] = answer
        except BaseException:
            self.cancel()
            raise
        return None

    def cancel(self) -> None:
        """Withdraws the tasks that have not begun."""
        for future in self._sent:
            future.cancel()
