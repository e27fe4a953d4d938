"""Whole-or-nothing output: write under temporary names, and rename when all went well."""

import errno
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self

from vidbw.errors import UsageError, VidbwError
from vidbw.io.outputs import FOLDER_PATTERN, FRAME_MARK

_ADVICE = {
    errno.ENOSPC: "the disk is full. Free some space, or write elsewhere.",
    errno.EACCES: "permission denied. Choose a folder that you may write to.",
    errno.EROFS: "the disk is read-only. Write elsewhere.",
}


class Staging:
    """Hands out temporary places. All become outputs when the block ends well; otherwise none."""

    def __init__(self, *, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
        self._overwrite = overwrite
        self._inputs = [Path(path) for path in inputs]
        self._outputs: list[_Output] = []
        self._temporaries: dict[Path, Path] = {}  # Each with the output that it serves.
        self._new_folders: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                self._commit()
            elif isinstance(error, OSError):
                raise self._explained(error) from error
        finally:
            for temporary in self._temporaries:
                _remove(temporary)
            for folder in reversed(self._new_folders):
                with suppress(OSError):  # Only an empty folder goes.
                    folder.rmdir()

    def file(self, path: Path | str) -> Path:
        """Return an empty file, with the same suffix, that will become `path`."""
        path = Path(path)
        with _writing(path):
            target = _real(path)
            output = _Output(path, target, _temporary(target.parent, target, path.suffix))
            self._admit(output)
            output.temporary.touch()
        return output.temporary

    def folder(self, path: Path | str, pattern: str = FOLDER_PATTERN) -> Path:
        """Return an empty folder whose files will go into `path`.

        The files in `path` that fit `pattern` are an earlier run's output, which this one
        replaces. All its other files are left alone.
        """
        path = Path(path)
        with _writing(path):
            target = _real(path)
            # Inside a folder that exists: its parent may be read-only, or on another disk.
            place = target if target.is_dir() else target.parent
            output = _Output(path, target, _temporary(place, target / pattern), pattern)
            self._admit(output)
            output.temporary.mkdir()
        return output.temporary

    def scratch(self, staged: Path, suffix: str) -> Path:
        """Return a name for a working file beside a staged one. It is always removed."""
        path = staged.with_name(f"{staged.stem}-{len(self._temporaries)}{suffix}")
        self._temporaries[path] = self._temporaries[staged]
        return path

    def _admit(self, output: "_Output") -> None:
        for source in self._inputs:
            _refuse_overlap(output, source)
        if any(output.collides_with(other) for other in self._outputs):
            raise UsageError(f"{output.name}: two outputs have this name. Rename one of them.")
        self._replaced_by(output)
        place = output.temporary.parent
        for folder in reversed([place, *place.parents]):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                self._new_folders.append(folder)
        self._outputs.append(output)
        self._temporaries[output.temporary] = output.name

    def _replaced_by(self, output: "_Output") -> list[Path]:
        """Return the files that are in an output's way, if they may be replaced."""
        existing = output.existing()
        if existing and not self._overwrite:
            fault = "already holds frames" if output.pattern else "already exists"
            raise VidbwError(f"{output.name}: {fault}. Use --overwrite, or another name.")
        return existing

    def _commit(self) -> None:
        with ExitStack() as undo:

            def move(old: Path, new: Path) -> None:
                old.replace(new)
                undo.callback(new.replace, old)

            for output in self._outputs:
                with _writing(output.name):
                    # Looked at again, as the job may have taken hours.
                    if replaced := self._replaced_by(output):
                        aside = self.scratch(output.temporary, ".old")
                        aside.mkdir()
                        for path in replaced:
                            move(path, aside / path.name)
                    if output.pattern and output.target.is_dir():
                        for path in output.temporary.iterdir():
                            move(path, output.target / path.name)
                    else:
                        move(output.temporary, output.target)
            undo.pop_all()

    def _explained(self, error: OSError) -> VidbwError:
        if error.filename is None:
            return write_error(", ".join(str(output.name) for output in self._outputs), error)
        path = Path(str(error.filename))
        name = self._temporaries.get(path) or self._temporaries.get(path.parent)
        return write_error(name, error) if name else VidbwError(f"{path}: {error.strerror}")


def write_error(name: Path | str, error: OSError) -> VidbwError:
    reason = _ADVICE.get(error.errno or 0) or error.strerror or error
    return VidbwError(f"{name}: cannot be written: {reason}")


def remove_leftovers(output: Path | str) -> None:
    """Remove the temporary files that a killed job left for an output, named as on `-o`."""
    path = Path(output)
    if FRAME_MARK in path.name:
        targets = [_real(path.parent) / path.name]
    else:
        targets = [_real(path), _real(path) / FOLDER_PATTERN]
    for target in targets:
        for place in target.parents[:2]:
            with suppress(OSError):
                for entry in place.iterdir():
                    if entry.name.startswith(_prefix(target)):
                        _remove(entry)


@dataclass(frozen=True)
class _Output:
    name: Path
    """As the user gave it."""
    target: Path
    temporary: Path
    pattern: str | None = None

    def owns(self, path: Path) -> bool:
        """Tell whether this sequence could write the file."""
        if self.pattern is None or path.parent != self.target:
            return False
        parts = map(re.escape, self.pattern.split(FRAME_MARK))
        # Six digits, or a number that needs more: 20240131.png may be a date, and is not taken.
        return bool(re.fullmatch("(?:[0-9]{6}|[1-9][0-9]{6})".join(parts), path.name))

    def collides_with(self, other: "_Output") -> bool:
        if self.target == other.target:
            return self.pattern == other.pattern or None in (self.pattern, other.pattern)
        return self.owns(other.target) or other.owns(self.target)

    def existing(self) -> list[Path]:
        if not self.target.exists():
            return []
        if self.pattern and self.target.is_dir():
            return [path for path in self.target.iterdir() if self.owns(path) and path.is_file()]
        if not self.pattern and self.target.is_file():
            return [self.target]
        wanted = "a folder" if self.pattern else "an ordinary file"
        raise VidbwError(f"{self.name}: exists and is not {wanted}. Choose another name.")


def _refuse_overlap(output: _Output, source: Path) -> None:
    real = _real(source)
    if _same(output.target, real):
        fault = "is also an input"
    elif any(_same(folder, real) for folder in output.target.parents):
        fault = f"lies in the input {source}"
    elif any(_same(output.target, folder) for folder in real.parents):
        fault = f"contains the input {source}"
    elif real.is_dir() and any(
        (linked := _real(entry)) == output.target or output.owns(linked)
        for entry in real.iterdir()
        if entry.is_symlink()
    ):
        fault = f"holds frames that the input {source} links to"
    else:
        return
    raise UsageError(f"{output.name}: {fault}, and inputs are never written to. Write elsewhere.")


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _prefix(target: Path) -> str:
    # The name is cut to leave room within the system's limit; the checksum keeps it unique.
    name = target.parent.name if FRAME_MARK in target.name else target.name
    return f".{name[:40]}.vidbw-{zlib.crc32(os.fsencode(target)):08x}-"


def _temporary(place: Path, target: Path, suffix: str = ".part") -> Path:
    return place / f"{_prefix(target)}{os.urandom(4).hex()}{suffix}"


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


@contextmanager
def _writing(name: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise write_error(name, error) from error
