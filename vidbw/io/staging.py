"""Whole-or-nothing output: write under temporary names, and rename when all went well."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from vidbw import interrupts
from vidbw.errors import VidbwError, write_error, writing
from vidbw.io.clashes import NEVER_WRITTEN, ClashError, TargetIndex, existing_files
from vidbw.io.leftovers import locked_stem, remove_leftovers
from vidbw.io.outputs import FOLDER_PATTERN, Target
from vidbw.io.publishing import Move, publish, real_path, remove


class Staging(AbstractContextManager["Staging"]):
    """Hands out temporary places. All become outputs when the block ends well; otherwise none.

    An output may replace an existing file only with `overwrite`, and never one of the `inputs`.
    """

    def __init__(self, *, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
        self._overwrite = overwrite
        self._inputs = [Path(path) for path in inputs]
        self._staged: dict[Target, Path] = {}
        self._contents: dict[Target, bytes] = {}
        self._temporaries: dict[Path, str] = {}  # Each with the output that it serves.
        self._clean_up = ExitStack()

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        with interrupts.held(), self._clean_up:
            if error is None:
                self._finish()
            elif isinstance(error, OSError):
                raise self._explained(error) from error

    def add_file(self, path: Path | str) -> Path:
        """Create and return an empty file, with the same suffix, that will become `path`."""
        with writing(path):
            temporary = self._stage(Target(str(Path(path))))
            temporary.touch()
        return temporary

    def write_once(self, path: Path, data: bytes) -> None:
        """Stage a file's bytes. An existing file with the very same bytes is left as it is."""
        self._contents[Target(str(path))] = data
        self.add_file(path).write_bytes(data)

    def add_folder(self, path: Path | str, pattern: str = FOLDER_PATTERN) -> Path:
        """Create and return an empty folder whose files will go into `path`.

        The files in `path` that fit `pattern` are an earlier run's output, which this one
        replaces. All its other files are left alone.
        """
        with writing(path):
            temporary = self._stage(Target(str(Path(path)), pattern))
            temporary.mkdir(exist_ok=True)
        return temporary

    def add_scratch(self, staged: Path, suffix: str) -> Path:
        """Return a name for a working file beside a staged one. It is always removed."""
        path = staged.with_name(f"{staged.stem}-{len(self._temporaries)}{suffix}")
        self._temporaries[path] = self._temporaries[staged]
        self._clean_up.callback(remove, path)
        return path

    def _stage(self, target: Target) -> Path:
        index = TargetIndex((each, None) for each in (*self._staged, target))
        index.check(dict.fromkeys(map(str, self._inputs)))
        _refuse_holder(target, self._inputs)
        temporary = self._staged[target] = self._reserve(target)
        self._temporaries[temporary] = target.path
        return temporary

    def _reserve(self, target: Target) -> Path:
        """Lock and return an unused name on the target's disk, if the target may be written."""
        real = real_path(target.path)
        files = real / (target.pattern or "")
        # Inside a folder that exists: its parent may be read-only, or on another disk.
        place = real if target.pattern and real.is_dir() else real.parent
        remove_leftovers(files, self._inputs)
        if not self._is_written(target):
            self._replaced_by(target)
        with interrupts.held():
            for folder in reversed([place, *place.parents]):
                if not folder.exists():
                    folder.mkdir(exist_ok=True)
                    self._clean_up.callback(_remove_if_empty, folder)
            stem = self._clean_up.enter_context(locked_stem(place, files))
            temporary = Path(f"{stem}{'.part' if target.pattern else Path(target.path).suffix}")
            self._clean_up.callback(remove, temporary)
        return temporary

    def _finish(self) -> None:
        """Publish the outputs. The targets are looked at again, as the job may have taken hours."""
        wanted = [item for item in self._staged.items() if not self._is_written(item[0])]
        publish([Move(staged, target, self._replaced_by(target)) for target, staged in wanted])

    def _is_written(self, target: Target) -> bool:
        data, path = self._contents.get(target), Path(target.path)
        with writing(path):
            is_as_long = data is not None and path.is_file() and path.stat().st_size == len(data)
            return is_as_long and path.read_bytes() == data

    def _replaced_by(self, target: Target) -> list[str]:
        """Return the files that are in a target's way, if they may be replaced."""
        with writing(target.path):
            existing = existing_files(target)
        if existing and not self._overwrite:
            reason = "already holds frames" if target.pattern else "already exists"
            raise VidbwError(f"{target.path}: {reason}. Use --overwrite, or another name.")
        return existing

    def _explained(self, error: OSError) -> VidbwError:
        if error.filename is None:
            return write_error(", ".join(target.path for target in self._staged), error)
        path = Path(str(error.filename))
        name = self._temporaries.get(path) or self._temporaries.get(path.parent)
        return write_error(name, error) if name else VidbwError(f"{path}: {error.strerror}")


def _refuse_holder(target: Target, inputs: list[Path]) -> None:
    """Refuse a hard link to an input, and a folder that holds one.

    Neither would lose data, so a batch allows them: its globs tell its outputs from its sources.
    """
    for source in inputs if Path(target.path).exists() else ():
        real = real_path(source)
        for path in (real, *real.parents):
            if path.exists() and path.samefile(target.path):
                reason = "is also an input" if path is real else f"contains the input {source}"
                raise ClashError(f"{target.path}: {reason}, {NEVER_WRITTEN}")


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
