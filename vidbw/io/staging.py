"""Whole-or-nothing output: write under temporary names, and rename when all went well."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self

from vidbw import interrupts
from vidbw.errors import UsageError, VidbwError
from vidbw.io.leftovers import Lease, Swap, remove, remove_leftovers
from vidbw.io.outputs import FOLDER_PATTERN, FRAME_MARK, frame_name
from vidbw.io.spellings import Spellings, folded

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
        self._outputs: dict[_Output, Path] = {}  # Each with its temporary place.
        self._leases: list[Lease] = []
        self._temporaries: dict[Path, Path] = {}  # Each with the output that it serves.
        self._new_folders: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with interrupts.held():
            try:
                if error is None:
                    self._commit()
                elif isinstance(error, OSError):
                    raise self._explained(error) from error
            finally:
                for temporary in self._temporaries:
                    remove(temporary)
                for lease in self._leases:
                    lease.release()
                for folder in reversed(self._new_folders):
                    with suppress(OSError):  # Only an empty folder goes.
                        folder.rmdir()

    def file(self, path: Path | str) -> Path:
        """Return an empty file, with the same suffix, that will become `path`."""
        path = Path(path)
        with _writing(path):
            output = _Output(path, _real(path))
            temporary = self._admit(output, output.target.parent, path.suffix)
            temporary.touch()
        return temporary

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
            temporary = self._admit(_Output(path, target, pattern), place, ".part")
            temporary.mkdir()
        return temporary

    def scratch(self, staged: Path, suffix: str) -> Path:
        """Return a name for a working file beside a staged one. It is always removed."""
        path = staged.with_name(f"{staged.stem}-{len(self._temporaries)}{suffix}")
        self._temporaries[path] = self._temporaries[staged]
        return path

    def _admit(self, output: "_Output", place: Path, suffix: str) -> Path:
        """Check an output, and return a name for its temporary file or folder."""
        spellings = Spellings()
        for source in self._inputs:
            _refuse_overlap(output, source, spellings)
        if any(output.collides_with(other, spellings) for other in self._outputs):
            raise UsageError(f"{output.name}: two outputs have this name. Rename one of them.")
        remove_leftovers(output.files, self._inputs)
        self._replaced_by(output)
        with interrupts.held():
            for folder in reversed([place, *place.parents]):
                if not folder.exists():
                    folder.mkdir(exist_ok=True)
                    self._new_folders.append(folder)
            self._leases.append(lease := Lease(place, output.files))
            temporary = self._outputs[output] = Path(f"{lease.stem}{suffix}")
            self._temporaries[temporary] = output.name
        return temporary

    def _replaced_by(self, output: "_Output") -> list[Path]:
        """Return the files that are in an output's way, if they may be replaced."""
        existing = output.existing()
        if existing and not self._overwrite:
            fault = "already holds frames" if output.pattern else "already exists"
            raise VidbwError(f"{output.name}: {fault}. Use --overwrite, or another name.")
        return existing

    def _commit(self) -> None:
        swaps = []
        with ExitStack() as undo:
            for (output, temporary), lease in zip(self._outputs.items(), self._leases, strict=True):
                with _writing(output.name):
                    # Looked at again, as the job may have taken hours.
                    old = self._replaced_by(output)
                    if output.pattern and output.target.is_dir():
                        new = {path.name: path for path in temporary.iterdir()}
                    elif old:
                        new = {output.target.name: temporary}
                    else:
                        temporary.replace(output.target)
                        undo.callback(remove, output.target)
                        continue
                    swaps.append(swap := Swap(lease.stem, output.files.parent))
                    undo.callback(swap.undo)
                    swap.make(old, new)
            undo.pop_all()
        for swap in swaps:
            swap.keep()

    def _explained(self, error: OSError) -> VidbwError:
        if error.filename is None:
            return write_error(", ".join(str(output.name) for output in self._outputs), error)
        path = Path(str(error.filename))
        name = self._temporaries.get(path) or self._temporaries.get(path.parent)
        return write_error(name, error) if name else VidbwError(f"{path}: {error.strerror}")


def write_error(name: Path | str, error: OSError) -> VidbwError:
    reason = _ADVICE.get(error.errno or 0) or error.strerror or error
    return VidbwError(f"{name}: cannot be written: {reason}")


@dataclass(frozen=True)
class _Output:
    name: Path
    """As the user gave it."""
    target: Path
    pattern: str | None = None

    @property
    def files(self) -> Path:
        """The file, or the pattern within its folder."""
        return self.target / self.pattern if self.pattern else self.target

    def owns(self, path: Path, spellings: Spellings) -> bool:
        """Tell whether this sequence could write the file."""
        if self.pattern is None:
            return False
        parts = map(re.escape, folded(self.pattern).split(FRAME_MARK))
        # Six digits, or a number that needs more: 20240131.png may be a date, and is not taken.
        number = re.fullmatch("([0-9]{6}|[1-9][0-9]{6})".join(parts), folded(path.name))
        if number is None:
            return False
        frame = self.target / frame_name(self.pattern, int(number[1]))
        return frame == path or spellings.of(frame) == spellings.of(path)

    def collides_with(self, other: "_Output", spellings: Spellings) -> bool:
        if self.pattern and other.pattern and spellings.of(self.files) == spellings.of(other.files):
            return True
        if spellings.of(self.target) == spellings.of(other.target):
            return None in (self.pattern, other.pattern)
        return self.owns(other.target, spellings) or other.owns(self.target, spellings)

    def existing(self) -> list[Path]:
        if not self.target.exists():
            return []
        if self.pattern and self.target.is_dir():
            spellings, entries = Spellings(), self.target.iterdir()
            return [path for path in entries if self.owns(path, spellings) and path.is_file()]
        if not self.pattern and self.target.is_file():
            return [self.target]
        wanted = "a folder" if self.pattern else "an ordinary file"
        raise VidbwError(f"{self.name}: exists and is not {wanted}. Choose another name.")


def _refuse_overlap(output: _Output, source: Path, spellings: Spellings) -> None:
    real, target = (Path(spellings.of(path)) for path in (_real(source), output.target))
    if _same(target, real):
        fault = "is also an input"
    elif any(_same(folder, real) for folder in target.parents):
        fault = f"lies in the input {source}"
    elif any(_same(target, folder) for folder in real.parents):
        fault = f"contains the input {source}"
    elif real.is_dir() and any(
        (linked := Path(spellings.of(_real(entry)))) == target or output.owns(linked, spellings)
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


@contextmanager
def _writing(name: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise write_error(name, error) from error
