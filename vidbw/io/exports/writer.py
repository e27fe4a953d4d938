"""What the writers of text formats share."""

import errno
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from vidbw.io.file_source import FileSource
from vidbw.outlines import TrackedFrame


class TextFile:
    """A context manager. The file is completed when the block ends well.

    Text that must be written in another order than it arrives in waits in a temporary database.
    """

    _header = ""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", errors="replace", newline="")
        self._file.write(self._header)
        self._spool = sqlite3.connect("")  # SQLite's name for a file that goes when it is closed.
        self._spool.execute("CREATE TABLE pieces (key, text)")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *error: object) -> None:
        with closing(self._spool), self._file:
            if kind is None:
                self._finish()

    def _finish(self) -> None:
        self._file.writelines(text for _, text in self._deferred())

    def _defer(self, key: int, text: str) -> None:
        with _as_file_errors():
            self._spool.execute("INSERT INTO pieces VALUES (?, ?)", (int(key), text))

    def _deferred(self) -> Iterator[tuple[int, str]]:
        """By key, and then by arrival."""
        with _as_file_errors():
            yield from self._spool.execute("SELECT key, text FROM pieces ORDER BY key, rowid")


class TrackWriter(TextFile, ABC):
    """A format that takes the objects of each frame of `source`."""

    def __init__(self, path: Path, source: FileSource) -> None:
        super().__init__(path)
        self._source = source
        self._begin()

    def _begin(self) -> None:
        """Prepare for the first frame."""

    @abstractmethod
    def write(self, tracked: TrackedFrame) -> None:
        """Add the next frame's objects. Frames come in order."""


def decimal(number: float, places: int = 2) -> str:
    """Return a number rounded to `places` decimals, without trailing zeros or a negative zero."""
    return f"{number:z.{places}f}".rstrip("0").rstrip(".")


@contextmanager
def _as_file_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, f"in the folder for temporary files, {error}") from error
