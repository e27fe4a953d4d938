"""What a job file's runs have written, as JSON Lines beside it.

A line is appended before the thing that it tells of happens, so a kill at any moment leaves no
file of ours that the journal does not know.
"""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from filelock import FileLock, Timeout

from vidbw.batches.folder import ProjectFolder, shown
from vidbw.errors import VidbwError, write_error
from vidbw.io.leftovers import remove_hidden_folder
from vidbw.io.outputs import Target
from vidbw.io.publishing import stamp

VERSION = 1
DRAFT_PREFIX = ".vidbw-draft-"

Stamps: TypeAlias = dict[str, list[int]]
"""Each file's `stamp`, by the names that `Target.file` takes: a single file's is empty."""

_HEADER = {"format": "vidbw batch journal", "version": VERSION}
_DRAFT_NAME = re.compile(re.escape(DRAFT_PREFIX) + "[0-9a-f]+")


class OutputRecord(NamedTuple):
    """A journal's line about one target. Its fields' names are the stored keys."""

    recipe: str
    """A digest of the inputs and settings that made the output."""
    files: Stamps
    replaces: Stamps
    """What was there before. It still is, if the run was killed before the renaming."""
    error: str = ""
    """Why the job stopped early, though it wrote its outputs."""


class Journal:
    """Reads the journal at once. Lines may be noted only within `writing`."""

    def __init__(self, job_file: Path, folder: ProjectFolder) -> None:
        self._folder = folder
        self._home = Path(folder.path, f".{job_file.name}.vidbw")
        self._path = self._home / "journal.jsonl"
        self._read()

    @property
    def exists(self) -> bool:
        return self._stamp is not None

    def record_of(self, name: str) -> OutputRecord | None:
        """Return the latest record of the target that has this absolute `Target.name`."""
        return self._records.get(self._folder.relative(name))

    def own_paths(self) -> set[str]:
        """Every file that the batch has written, and the folders around them."""
        own: set[str] = set()
        for name, record in self._records.items():
            target = Target.of(self._folder.absolute(name))
            own.update(map(target.file, ("", *record.files, *record.replaces)))
            path = target.path
            while (path := os.path.dirname(path)) not in own:
                own.add(path)
        return own

    @contextmanager
    def writing(self) -> Iterator[bool]:
        """Wait for other runs of this job file. Yields whether one has written meanwhile."""
        with self._saving():
            self._home.mkdir(exist_ok=True)
            lock = FileLock(self._home / "lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
                logging.getLogger("vidbw").warning("waiting for another run of this job file")
                lock.acquire()
        try:
            if has_changed := stamp(self._path) != self._stamp:
                self._read()
            self._tidy()
            try:
                yield has_changed
            finally:
                self._tidy()
        finally:
            lock.release()

    def note_drafts(self, drafts: Iterable[str]) -> None:
        """Note hidden folders before they are made, so that any later run removes them."""
        names = [self._folder.relative(draft) for draft in drafts]
        self._drafts += names
        self._append({"draft": name} for name in names)

    def note_outputs(self, records: dict[str, OutputRecord]) -> None:
        """Note targets, by their absolute `Target.name`, before they are published."""
        named = {self._folder.relative(name): record for name, record in records.items()}
        self._records |= named
        self._append(_lines(named))

    def sync(self) -> None:
        """Make what was noted survive a power cut."""
        self._append([], durably=True)

    def _read(self) -> None:
        self._records: dict[str, OutputRecord] = {}
        self._drafts: list[str] = []
        self._stamp = stamp(self._path)
        self._is_tidy = False
        if self._stamp is None:
            return
        try:
            header, *lines = self._path.read_bytes().split(b"\n")
        except OSError as error:
            raise VidbwError(shown(f"{self._path}: cannot be read: {error.strerror}")) from None
        found = re.search(rb'"version": *(\d{1,9})', header)
        if found and int(found[1]) > VERSION:
            raise VidbwError(shown(f"{self._path}: a newer vidbw wrote it. Upgrade this one."))
        for line in lines:
            self._take(line)
        self._is_tidy = bool(found) and lines[len(self._records) :] == [b""]

    def _take(self, line: bytes) -> None:
        """A torn or damaged line is passed over. At worst, an output is not known as ours."""
        with suppress(ValueError):
            match json.loads(line):
                case {"draft": str(name)} if _DRAFT_NAME.fullmatch(os.path.basename(name)):
                    self._drafts.append(name)
                case {
                    "output": str(name),
                    "recipe": str(recipe),
                    "files": dict(files),
                    "replaces": dict(replaces),
                    "error": str(error),
                }:
                    self._records[name] = OutputRecord(recipe, files, replaces, error)

    def _tidy(self) -> None:
        """Remove the drafts that are left, and write each output's last line only."""
        if self._is_tidy:
            return
        drafts = {name: self._folder.absolute(name) for name in self._drafts}
        for path in filter(os.path.lexists, drafts.values()):
            remove_hidden_folder(path)
        self._drafts = [name for name, path in drafts.items() if os.path.lexists(path)]
        lines = [_HEADER, *_lines(self._records), *({"draft": name} for name in self._drafts)]
        fresh = self._path.with_suffix(".new")
        with self._saving():
            _write(fresh, "wb", lines, durably=True)
            fresh.replace(self._path)
        self._is_tidy = True

    def _append(self, lines: Iterable[object], *, durably: bool = False) -> None:
        self._is_tidy = False
        with self._saving():
            _write(self._path, "ab", lines, durably=durably)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise JournalError(str(write_error(shown(str(self._path)), error))) from error


class JournalError(VidbwError):
    """Nothing more can be recorded, so the whole batch must stop."""


def _lines(records: dict[str, OutputRecord]) -> Iterator[object]:
    return ({"output": name, **record._asdict()} for name, record in records.items())


def _write(path: Path, mode: str, lines: Iterable[object], *, durably: bool) -> None:
    with path.open(mode) as file:
        file.write("".join(json.dumps(line) + "\n" for line in lines).encode())
        if durably:
            file.flush()
            os.fsync(file.fileno())
