"""Rename finished outputs into place, over any old files, in a way that can be undone."""

import json
import logging
import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from vidbw import interrupts
from vidbw.errors import writing
from vidbw.io.outputs import Target


class Move(NamedTuple):
    """A finished file, or folder of files, and where it goes."""

    staged: Path
    target: Target
    replaces: list[str]
    """The files in its way, by the names that `Target.file` takes."""


def publish(moves: Iterable[Move]) -> None:
    """Rename finished outputs into place: all of them or, after an error, none.

    A request to stop waits for the end. `vidbw.io.leftovers` undoes what a kill leaves half done.
    """
    swaps = []
    with interrupts.held(), ExitStack() as undo:
        for staged, target, replaces in moves:
            with writing(target.path):
                real = real_path(target.path)
                if staged.is_dir() and real.is_dir():
                    folder, new = real, {path.name: path for path in staged.iterdir()}
                elif replaces:
                    folder, new = real.parent, {real.name: staged}
                else:
                    staged.replace(real)
                    undo.callback(remove, real)
                    continue
                swaps.append(swap := Swap(staged, folder))
                undo.callback(swap.undo)
                swap.make([real / name for name in replaces], new)
        undo.pop_all()
        for swap in swaps:
            swap.keep()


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
        self._list.write_text(json.dumps({name: stamp(new[name]) for name in new}), "utf-8")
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
            old, new = set(os.listdir(self._aside)), self._arrivals()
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
        there = stamps.keys() & os.listdir(self._folder)
        return {name for name in there if stamp(self._folder / name) == stamps[name]}


def stamp(path: Path | str) -> list[int] | None:
    """Return a file's size and its time of change in nanoseconds, or None if it cannot be found."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns]


def remove(path: Path) -> None:
    """Remove a file or a whole folder, as far as that is possible. Never raises."""
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def real_path(path: Path | str) -> Path:
    """Return the absolute path without links. Unlike `Path.resolve`, a loop raises nothing."""
    return Path(os.path.realpath(path))
