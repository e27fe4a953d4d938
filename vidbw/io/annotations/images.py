"""Find the pictures that annotations were made on."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from os.path import isfile
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from vidbw.frames import Pixels
from vidbw.io.annotations.sheets import Sheet
from vidbw.io.sources import read_as_frame

ReadImage: TypeAlias = Callable[[], Pixels]


def images_of(sheets: Sequence[Sheet], path: Path) -> dict[int, ReadImage]:
    """By the sheet's place, how to read each picture that is in the file at `path` or near it."""
    folders = [path.parent]
    # CVAT and Datumaro put COCO in annotations/, and its pictures in images/SUBSET/ beside that.
    for images in path.parent / "images", path.absolute().parent.parent / "images":
        with suppress(OSError):
            folders += [images, *sorted(entry for entry in images.iterdir() if entry.is_dir())]
    found: dict[int, ReadImage] = {}
    for place, sheet in enumerate(sheets):
        written = PureWindowsPath(sheet.name)  # It takes both kinds of slash.
        files = (folder / name for name in (written.as_posix(), written.name) for folder in folders)
        if sheet.embedded:
            found[place] = sheet.embedded
        elif file := next(filter(isfile, files), None):
            found[place] = partial(read_as_frame, file)
    return found
