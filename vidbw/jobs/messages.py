"""The warnings of jobs: collect them for a report or a page, and show each only once."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("vidbw")


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Drop repeated warnings in the block. One about settings is the same for a thousand inputs."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        is_repeat = (message := record.getMessage()) in said
        said.add(message)
        return not is_repeat

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


@contextmanager
def collecting_warnings(collect: Callable[[str], object]) -> Iterator[None]:
    """Give `collect` the text of each warning that any thread logs during the block."""

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if not record.exc_info:
                collect(record.getMessage())

    log.addHandler(collector := Collector(logging.WARNING))
    try:
        yield
    finally:
        log.removeHandler(collector)
