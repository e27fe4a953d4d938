"""Text that must be written in another order than it arrives in."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager


class Spool:
    """Keeps it in a temporary file, and hands it back by key and then by arrival."""

    def __init__(self) -> None:
        self._store = sqlite3.connect("")  # SQLite's name for a file that goes when it is closed.
        self._store.execute("CREATE TABLE pieces (key, text)")

    def add(self, key: int, text: str) -> None:
        with _as_file_errors():
            self._store.execute("INSERT INTO pieces VALUES (?, ?)", (int(key), text))

    def __iter__(self) -> Iterator[tuple[int, str]]:
        with _as_file_errors():
            yield from self._store.execute("SELECT key, text FROM pieces ORDER BY key, rowid")

    def close(self) -> None:
        self._store.close()


@contextmanager
def _as_file_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, f"in the folder for temporary files, {error}") from error
