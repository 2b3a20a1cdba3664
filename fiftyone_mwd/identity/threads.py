"""Work on every core. OpenCV, PyTorch, Faiss and Pillow all let other threads run."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import local
from typing import TypeVar

from fiftyone_mwd.workers.pool import usable_cores

T = TypeVar("T")
R = TypeVar("R")
_thread = local()


def on_every_core(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, which runs only a little ahead of its caller, so that a stopped run stops soon."""
    import torch

    if getattr(_thread, "has_a_core", False):
        yield from map(function, items)
        return
    cores, threads, running = usable_cores(), torch.get_num_threads(), deque[Future[R]]()
    try:
        with ThreadPoolExecutor(cores, initializer=_take_a_core) as pool:
            for item in items:
                running.append(pool.submit(function, item))
                if len(running) > 2 * cores:
                    yield running.popleft().result()
            yield from (future.result() for future in running)
    finally:
        torch.set_num_threads(threads)


def _take_a_core() -> None:
    import torch

    _thread.has_a_core = True
    torch.set_num_threads(1)
