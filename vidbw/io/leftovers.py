"""The hidden files of an output: whose they are, and what becomes of them after a kill.

A run locks a numbered file for each output, and the system unlocks it however the run ends. So a
later run tells the dead from the living, and finds them by name without listing the folder.
"""

import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from filelock import lock_descriptor

from vidbw.io.outputs import FRAME_MARK, Target
from vidbw.io.publishing import Swap, remove

_USUAL_SLOTS = 4
"""More runs than this seldom write one output at once. Beyond them, a gap ends the search."""


@contextmanager
def locked_stem(place: Path, target: Path) -> Iterator[Path]:
    """Yield a new stem in `place` for a target's hidden files, which other runs spare meanwhile.

    The files whose names begin with it must be gone when the block ends.
    """
    for slot in count():
        lock = _lock_path(place, target, slot)
        with suppress(FileExistsError):
            file = lock.open("xb", buffering=0)
            with suppress(OSError):  # On a disk without locks, no run is ever taken for dead.
                lock_descriptor(file.fileno())
            if lock.exists():  # Until it was locked, it looked like a leftover.
                break
            file.close()
    try:  # Not the slot alone: a killed run's ffmpeg may still be writing.
        yield place / f"{lock.stem}-{os.urandom(4).hex()}"
    finally:
        _remove_lock(lock, file)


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


def _clear_if_dead(lock: Path, folder: Path) -> None:
    with lock.open("r+b", buffering=0) as file:
        if not lock_descriptor(file.fileno(), blocking=False):
            return
        if not os.path.samestat(os.fstat(file.fileno()), lock.stat()):
            return  # Its run has just ended, and another has taken the slot.
        _clear((it for it in lock.parent.iterdir() if it.name.startswith(f"{lock.stem}-")), folder)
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
