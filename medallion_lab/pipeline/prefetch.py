"""Let the gate work on the next batch while PostgreSQL takes this one."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def prefetched(items: Iterator[T]) -> Iterator[Iterator[T]]:
    """On leaving, the other thread has stopped. No item may be None."""
    with ThreadPoolExecutor(1, "gate") as worker:

        def ahead() -> Iterator[T]:
            pending = worker.submit(next, items, None)
            while (item := pending.result()) is not None:
                pending = worker.submit(next, items, None)
                yield item

        yield ahead()
