"""Check the tasks against each other and the disk, and find which must wait for which."""

import os
import stat
from collections.abc import Hashable, Sequence
from functools import cache

from vidbw.batches.document import Fault
from vidbw.batches.tasks import Target, Task, patterns_of
from vidbw.errors import UsageError
from vidbw.io.spellings import Spellings

_NEVER = "and inputs are never written to. Write elsewhere."


def check_and_link(tasks: Sequence[Task], job_file: str, report: str | None) -> None:
    files = _Files()
    for task in tasks:
        for target in task.targets:
            files.add_output(target, task)
    earlier: set[Task] = set()
    for task in tasks:
        for path in (task.source, *_links_in(task.source)):
            files.add_input(path, task)
        for extra in task.extras:
            saver = files.saver_of(extra)
            if saver is None or saver is task:
                files.add_input(extra, task)
                if not os.path.exists(extra):
                    raise Fault(task.line, f"{extra}: no such file, which {task.source} needs.")
            elif saver in earlier:
                task.needs.append(saver)
            else:
                raise Fault(task.line, f"{extra}: is saved on line {saver.line}. Move that job up.")
        earlier.add(task)
    files.inputs.add(files.identity(job_file))
    for task in tasks:
        for target in task.targets:
            if fault := files.overlap(target, task):
                raise Fault(task.line, fault)
    if report and (files.writer_of(report) or files.overlap(Target(report), None)):
        raise UsageError(f"{report}: the jobs use this place. Give the report another name.")


class _Files:
    """Who reads and writes what, under whichever name."""

    def __init__(self) -> None:
        self.inputs: set[Hashable] = set()
        self._writers: dict[Hashable, dict[str | None, tuple[Target, Task]]] = {}
        self._has_sequences = False
        self._spellings = Spellings()
        self.identity = cache(self._identity)
        self._around = cache(self._folders_around)

    def add_output(self, target: Target, task: Task) -> None:
        self._has_sequences |= target.pattern is not None
        writers = self._writers.setdefault(self.identity(target.path), {})
        own = target.pattern and self._spelled(target.path, target.pattern)
        rivals = (own, None) if own else writers
        if rival := next((writers[pattern] for pattern in rivals if pattern in writers), None):
            raise Fault(task.line, _written_twice(target, task, rival[1]))
        writers[own] = target, task

    def add_input(self, path: str, reader: Task) -> None:
        if writer := self.writer_of(path):
            raise Fault(
                writer.line,
                f"{path}: is an output and also an input (line {reader.line}), {_NEVER}",
            )
        self.inputs.add(self.identity(path))

    def saver_of(self, path: str) -> Task | None:
        """The task that saves a model, or the like, under this name."""
        writer = self._writers.get(self.identity(path), {}).get(None)
        return writer[1] if writer and writer[0].is_option else None

    def writer_of(self, path: str) -> Task | None:
        if writers := self._writers.get(self.identity(path)):
            return next(iter(writers.values()))[1]
        return self._sequence_with(path)

    def overlap(self, target: Target, task: Task | None) -> str | None:
        if self.identity(target.path) in self.inputs:
            return f"{target.name}: is also an input, {_NEVER}"
        if not self.inputs.isdisjoint(self._around(os.path.dirname(target.path))):
            return f"{target.name}: lies in a folder that is an input, {_NEVER}"
        if task and (rival := self._sequence_with(target.path)):
            return _written_twice(target, task, rival)
        return None

    def _sequence_with(self, path: str) -> Task | None:
        if not self._has_sequences:
            return None
        parent, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        writers = self._writers.get(self.identity(parent), {})
        patterns = (self._spelled(parent, pattern) for pattern in patterns_of(name))
        return next((writers[key][1] for key in patterns if key in writers), None)

    def _spelled(self, folder: str, pattern: str) -> str:
        return os.path.basename(self._spellings.of(os.path.join(folder, pattern)))

    def _identity(self, path: str) -> Hashable:
        """The same for all of a file's names: through links, and in either case if that is so."""
        path = self._spellings.of(path)
        try:
            status = os.stat(path)
        except OSError:
            parent, name = os.path.split(path)
            return (self.identity(parent), name) if name else path
        # Hard links are replaced one by one, and some network drives number no files.
        if status.st_ino and (status.st_nlink == 1 or stat.S_ISDIR(status.st_mode)):
            return status.st_dev, status.st_ino
        return self._spellings.of(os.path.realpath(path))

    def _folders_around(self, folder: str) -> tuple[Hashable, ...]:
        real = os.path.realpath(folder) if os.path.islink(folder) else folder
        parent = os.path.dirname(real)
        return self.identity(real), *(self._around(parent) if parent != real else ())


def _links_in(source: str) -> list[str]:
    """A folder of frames may be made of links to files elsewhere."""
    try:
        with os.scandir(source) as entries:
            return [entry.path for entry in entries if entry.is_symlink()]
    except OSError:
        return []


def _written_twice(target: Target, task: Task, rival: Task) -> str:
    if rival is task:
        return f"{target.name}: two outputs have this name. Rename one of them."
    return (
        f"{target.name}: both {rival.source} (line {rival.line}) and {task.source} would write it."
        "\nTell them apart with {stem} or {folder} in the name, or give each its own job."
    )
