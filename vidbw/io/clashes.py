"""Check outputs against each other, against the inputs, and against the files on disk.

Paths are text here. A batch may hold tens of thousands, and Path objects would take most of the
time.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from typing import Generic, TypeAlias, TypeVar

from vidbw.errors import UsageError, VidbwError
from vidbw.io.outputs import Target, patterns_of
from vidbw.io.spellings import Spellings, folded

Owner = TypeVar("Owner")

FramesByPattern: TypeAlias = dict[str, dict[str, list[str]]]
"""File names, by their pattern's folded name and then by the pattern as it is spelled."""

NEVER_WRITTEN = "and inputs are never written to. Write elsewhere."


class ClashError(UsageError):
    """A target is written twice, or is an input. `writer` is the target's owner."""

    def __init__(self, message: str, writer: object = None) -> None:
        super().__init__(message)
        self.writer = writer


class TargetIndex(Generic[Owner]):
    """Who writes which file, under any of its names: through links, or in another case.

    Messages name an owner by its `str`, and only where two owners are involved.
    """

    def __init__(self, targets: Iterable[tuple[Target, Owner]]) -> None:
        self._spellings = Spellings()
        self._patterns: dict[str, str] = {}
        self._locate = cache(self._look_up)
        self._folders_from = cache(self._list_folders_from)
        self._targets = list(targets)
        self._has_sequences = any(target.pattern for target, _ in self._targets)
        # For each file or folder, its first writer under each pattern; None stands for all of it.
        self._writers: dict[Hashable, dict[str | None, tuple[Target, Owner]]] = defaultdict(dict)
        for entry in self._targets:
            target = entry[0]
            writers = self._writers[self._locate(target.path)[1]]
            writers.setdefault(self._spelled(target.path, target.pattern), entry)

    def check(self, readers: Mapping[str, Owner]) -> None:
        """Raise `ClashError` for the first target that overlaps another, or a path in `readers`."""
        inputs = set()
        for source, reader in readers.items():
            for path in (source, *self._links_in(source)):
                real, identity, _ = self._locate(path)
                writers = self._writers.get(identity, {}).values()
                if entry := next(iter(writers), None) or self._sequence_with(real):
                    whose = "" if reader is entry[1] or reader is None else f" of {reader}"
                    raise ClashError(f"{path}: is also an input{whose}, {NEVER_WRITTEN}", entry[1])
                inputs.add(identity)
        for entry in self._targets:
            target, writer = entry
            folder = os.path.dirname(self._locate(target.path)[0])
            if not inputs.isdisjoint(self._folders_from(folder)):
                message = f"{target.name}: lies in a folder that is an input, {NEVER_WRITTEN}"
                raise ClashError(message, writer)
            if rival := self._rival_of(entry):
                raise ClashError(_written_twice(target, writer, rival[1]), writer)

    def saver_of(self, path: str) -> Owner | None:
        """Return the owner whose option, such as `save_model`, names this file."""
        entry = self._writers.get(self._locate(path)[1], {}).get(None)
        return entry[1] if entry and entry[0].is_option else None

    def _rival_of(self, entry: tuple[Target, Owner]) -> tuple[Target, Owner] | None:
        target, writer = entry
        real, identity, _ = self._locate(target.path)
        writers = self._writers[identity]
        if (first := writers[self._spelled(target.path, target.pattern)]) is not entry:
            return first
        whole = writers.get(None) if target.pattern else None
        # An option may name the folder of its own job's frames, as in `-o out/ --layers out`.
        if whole and not (whole[0].is_option and whole[1] is writer):
            return whole
        return self._sequence_with(real)

    def _sequence_with(self, real: str) -> tuple[Target, Owner] | None:
        """The sequence that could write a file as one of its frames."""
        if not self._has_sequences:
            return None
        parent, name = os.path.split(real)
        writers = self._writers.get(self._locate(parent)[1], {})
        patterns = (self._spelled(parent, pattern) for pattern in patterns_of(name))
        return next((writers[pattern] for pattern in patterns if pattern in writers), None)

    def _links_in(self, source: str) -> list[str]:
        """A folder of frames may be made of links to files elsewhere."""
        try:
            entries = list(os.scandir(source)) if self._locate(source)[2] else []
        except OSError:  # The job will meet the same error, and report it.
            return []
        return [entry.path for entry in entries if entry.is_symlink()]

    def _spelled(self, folder: str, pattern: str | None) -> str | None:
        """One spelling for the patterns that name the same files. Only near twins need the disk."""
        if pattern is None:
            return None
        first = self._patterns.setdefault(folded(pattern), pattern)
        if first != pattern:
            self._spellings.of(os.path.join(folder, first))
            pattern = os.path.basename(self._spellings.of(os.path.join(folder, pattern)))
        return pattern

    def _look_up(self, path: str) -> tuple[str, Hashable, bool]:
        """The path without links, a key that all its names share, and whether it is a folder."""
        path = self._spellings.of(path)
        try:
            if not stat.S_ISREG((status := os.lstat(path)).st_mode):
                path = self._spellings.of(os.path.realpath(path))
                status = os.stat(path)
        except OSError:
            parent, name = os.path.split(path)
            return path, (self._locate(parent)[1], name) if name else path, False
        is_folder = stat.S_ISDIR(status.st_mode)
        # Hard links are replaced one by one, and some network drives number no files.
        is_numbered = status.st_ino and (status.st_nlink == 1 or is_folder)
        return path, (status.st_dev, status.st_ino) if is_numbered else path, is_folder

    def _list_folders_from(self, folder: str) -> tuple[Hashable, ...]:
        """The keys of a folder and of all the folders above it."""
        parent = os.path.dirname(folder)
        return self._locate(folder)[1], *(self._folders_from(parent) if parent != folder else ())


def frames_by_pattern(folder: str) -> FramesByPattern:
    """List the files in a folder that a sequence could have written."""
    frames: FramesByPattern = defaultdict(lambda: defaultdict(list))
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        for pattern in patterns_of(entry.name):
            if entry.is_file():
                frames[folded(pattern)][pattern].append(entry.name)
    return frames


def existing_files(
    target: Target, frames_in: Callable[[str], FramesByPattern] = frames_by_pattern
) -> list[str]:
    """Return the files that are in a target's way, by the names that `Target.file` takes.

    `frames_in` lists a folder, and may be cached. A folder in a file's place, or the reverse,
    raises `VidbwError`.
    """
    path, pattern, is_option = target
    if not os.path.exists(path) or (is_option and os.path.isdir(path)):
        return []
    if not (os.path.isdir(path) if pattern else os.path.isfile(path)):
        wanted = "a folder" if pattern else "an ordinary file"
        raise VidbwError(f"{path}: exists and is not {wanted}. Choose another name.")
    if not pattern:
        return [""]
    spell = Spellings().of
    return [
        name
        for other, names in frames_in(path).get(folded(pattern), {}).items()
        if other == pattern or spell(target.file(other)) == spell(target.file(pattern))
        for name in names
    ]


def _written_twice(target: Target, writer: object, rival: object) -> str:
    if rival is writer:
        return f"{target.name}: two outputs have this name. Rename one of them."
    return (
        f"{target.name}: both {rival} and {writer} would write it.\n"
        "Tell them apart with {stem} or {folder} in the name, or give each its own job."
    )
