"""What the writers of text formats share."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from vidbw.io.exports.spool import Spool
from vidbw.io.source import Source
from vidbw.outlines import TrackedFrame


class TextFile:
    """A context manager. The file is completed when the block ends well."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", errors="replace", newline="")
        self._spool = Spool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *error: object) -> None:
        try:
            with self._file:
                if kind is None:
                    self._finish()
        finally:
            self._spool.close()

    def _finish(self) -> None:
        self._file.writelines(text for _, text in self._spool)


class TrackWriter(TextFile, ABC):
    def __init__(self, path: Path, source: Source) -> None:
        super().__init__(path)
        self._source = source
        self._begin()

    def _begin(self) -> None:
        """Write what comes before the first frame."""

    @abstractmethod
    def write(self, tracked: TrackedFrame) -> None: ...


def decimal(number: float, places: int = 2) -> str:
    return f"{number:z.{places}f}".rstrip("0").rstrip(".")
