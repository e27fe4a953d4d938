"""Overlap the stages of a stream of frames, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")


def map_ahead(
    function: Callable[[Item], Output], items: Iterable[Item], *, threads: int = 1, ahead: int = 2
) -> Generator[Output, None, None]:
    """Like `map`, but on other threads and up to `ahead` items in advance.

    With one thread the calls are made in order, so `function` may keep state. `items` is only
    ever advanced by the caller's thread; if it fails, the results before the failure come first.
    """
    pending: deque[Future[Output]] = deque()
    pool = ThreadPoolExecutor(threads)
    source = iter(items)
    try:
        while True:
            try:
                item = next(source)
            except Exception as end:
                while pending:
                    yield pending.popleft().result()
                if isinstance(end, StopIteration):
                    return
                raise
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
