"""The hidden files of an output: whose they are, and what becomes of them after a kill.

A run locks a numbered file for each output, and the system unlocks it however the run ends. So a
later run tells the dead from the living, and finds them by name without listing the folder.
"""

import json
import logging
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from filelock import lock_descriptor

from vidbw.io.outputs import FRAME_MARK, Target

_USUAL_SLOTS = 4
"""More runs than this seldom write one output at once. Beyond them, a gap ends the search."""


class Lease:
    """While it is held, the files whose names begin with `stem` are in use."""

    def __init__(self, place: Path, target: Path) -> None:
        for slot in count():
            self._path = _lock_path(place, target, slot)
            with suppress(FileExistsError):
                self._file = self._path.open("xb", buffering=0)
                with suppress(OSError):  # On a disk without locks, no run is ever taken for dead.
                    lock_descriptor(self._file.fileno())
                if self._path.exists():  # Until it was locked, it looked like a leftover.
                    break
                self._file.close()
        # Not the slot alone: a killed run's ffmpeg may still be writing.
        self.stem = place / f"{self._path.stem}-{os.urandom(4).hex()}"

    def release(self) -> None:
        """Unlock and remove the lock file. The files under `stem` must be gone by now."""
        _remove_lock(self._path, self._file)


class Swap:
    """Puts new files in the place of old ones, in a way that even a later run can undo."""

    def __init__(self, stem: Path, folder: Path) -> None:
        self._folder = folder
        self._aside, self._list, self._spent = (
            Path(f"{stem}-{part}") for part in ("old", "list", "spent")
        )

    def make(self, old: Iterable[Path], new: dict[str, Path]) -> None:
        """Set the `old` files aside, and move each `new` one into the folder, under its key."""
        self._aside.mkdir()
        for path in old:
            path.replace(self._aside / path.name)
        self._list.write_text(json.dumps({name: _stamp(new[name]) for name in new}), "utf-8")
        for name, path in new.items():
            path.replace(self._folder / name)

    def keep(self) -> None:
        """Delete the old files, after which the swap cannot be undone."""
        with suppress(OSError):  # In one step, lest a kill leave half of them to be put back.
            self._aside.replace(self._spent)
        for path in (self._list, self._spent):
            remove(path)

    def undo(self) -> None:
        """Put the old files back, unless something other than the new ones is in their way."""
        with suppress(OSError):
            old, new = _names_in(self._aside), self._arrivals()
            if not any(os.path.lexists(self._folder / name) for name in old - new):
                for name in new:
                    (self._folder / name).unlink()
                self._list.unlink(missing_ok=True)
                for name in old:
                    (self._aside / name).replace(self._folder / name)
            self._aside.rmdir()
        remove(self._list)
        if self._aside.exists():
            logging.getLogger("vidbw").warning(
                "%s: holds an earlier output that could not be put back. Move it, or delete it.",
                self._aside,
            )

    def _arrivals(self) -> set[str]:
        """The new files that reached their places, and that nobody has changed since."""
        try:
            stamps = json.loads(self._list.read_bytes())
        except (FileNotFoundError, ValueError):  # None moves before the list is whole.
            return set()
        there = stamps.keys() & _names_in(self._folder)
        return {name for name in there if _stamp(self._folder / name) == stamps[name]}


def remove_leftovers(output: Path | str, inputs: Sequence[Path] = ()) -> None:
    """Undo what killed runs did to an output, named as on `-o`, but spare any `inputs`."""
    path, pattern, _ = Target.of(str(output))
    target = Path(os.path.realpath(path), pattern or "")
    for place in target.parents[: 2 if pattern else 1]:
        for slot in count():
            lock = _lock_path(place, target, slot)
            if not os.path.lexists(lock):
                if slot >= _USUAL_SLOTS:
                    break
            elif not any(lock.stem in str(source) for source in inputs):
                with suppress(OSError):
                    _clear_if_dead(lock, target.parent)


def remove_hidden_folder(path: Path | str) -> None:
    """Remove a folder of staged outputs, and undo the swaps that they began in the one above."""
    folder = Path(path)
    with suppress(OSError):
        if not folder.is_symlink():
            _clear(folder.iterdir(), folder.parent)
            folder.rmdir()


def remove(path: Path) -> None:
    """Remove a file or a whole folder, as far as that is possible. Never raises."""
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _clear_if_dead(lock: Path, folder: Path) -> None:
    with lock.open("r+b", buffering=0) as file:
        if not lock_descriptor(file.fileno(), blocking=False):
            return
        if not os.path.samestat(os.fstat(file.fileno()), lock.stat()):
            return  # Its run has just ended, and another has taken the slot.
        names = [name for name in _names_in(lock.parent) if name.startswith(f"{lock.stem}-")]
        _clear(map(lock.with_name, names), folder)
        _remove_lock(lock, file)


def _clear(paths: Iterable[Path], folder: Path) -> None:
    # An undo comes first, as it reads its list.
    for path in sorted(paths, key=lambda path: not path.name.endswith("-old")):
        if path.name.endswith("-old"):
            Swap(path.with_name(path.name.removesuffix("-old")), folder).undo()
        else:
            remove(path)


def _remove_lock(path: Path, file: BinaryIO) -> None:
    if sys.platform == "win32":  # An open file cannot be removed there.
        file.close()
    remove(path)
    file.close()


def _lock_path(place: Path, target: Path, slot: int) -> Path:
    # Not named after the folders above, as they may be moved, or mounted elsewhere.
    relative = target.relative_to(place)
    # The name is cut to leave room within the system's limit; the checksum keeps it unique.
    name = relative.parts[0].replace(FRAME_MARK, "")[:40]
    return place / f".{name}.vidbw-{zlib.crc32(os.fsencode(relative.as_posix())):08x}-{slot}.lock"


def _names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
