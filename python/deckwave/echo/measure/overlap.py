"""Overlapping the stages of a scan, while holding only a bounded part of the survey."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_QUICK_S, _PATIENCE_S = 1e-3, 30e-3


def pool_of(threads: int, cores: int) -> AbstractContextManager[Executor | None]:
    """On one core there is no pool, since handing work to a thread would only cost time."""
    return ThreadPoolExecutor(threads) if cores > 1 else nullcontext()


def ahead(
    pool: Executor | None, work: Callable[[Item], Result], items: Iterable[Item], depth: int
) -> Iterator[Result]:
    """Yield `work(item)` in order. Unlike `pool.map`, start at most `depth` items beyond the one awaited."""
    if pool is None:
        yield from map(work, items)
        return
    started: deque[Future[Result]] = deque()
    try:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > depth:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        for future in started:
            future.cancel()


def ahead_if_slow(
    pool: Executor | None, work: Callable[[Item], Result], items: Iterable[Item], depth: int
) -> Iterator[Result]:
    """As `ahead`, but in this thread for as long as the items are quick.

    Threads that each need the interpreter every few microseconds take twice as long as one. Timing the work,
    unlike weighing the file, also finds a slow disk.
    """
    waiting, overrun_s = iter(items), 0.0
    for item in waiting:
        started_s = time.perf_counter()
        result = work(item)
        taken_s = min(time.perf_counter() - started_s, 0.6 * _PATIENCE_S)  # one pause proves nothing
        overrun_s = max(0.0, overrun_s + taken_s - _QUICK_S)
        yield result
        if overrun_s > _PATIENCE_S:
            break
    yield from ahead(pool, work, waiting, depth)


def batched(items: Iterable[Item], size_of: Callable[[Item], int], enough: int) -> Iterator[list[Item]]:
    """Yield runs of items, each ended by the item that brings its size to `enough`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= enough:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
