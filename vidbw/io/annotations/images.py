"""Find the pictures that annotations were made on."""

from collections.abc import Callable, Sequence
from functools import partial
from os.path import isdir, isfile
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from vidbw.frames import Pixels
from vidbw.io.annotations.sheets import Sheet
from vidbw.io.stills import read_still

ReadImage: TypeAlias = Callable[[], Pixels]


def images_of(sheets: Sequence[Sheet], path: Path, footage: str) -> dict[int, ReadImage]:
    """By the sheet's place, how to read each picture that is in the file at `path` or near it."""
    # CVAT and Datumaro put COCO in annotations/, and its pictures in images/SUBSET/ beside that.
    tops = [path.parent / "images", path.absolute().parent.parent / "images"]
    subsets = [entry for top in filter(isdir, tops) for entry in top.glob("*/")]
    named = [it for it in subsets if it.name in (footage, path.stem.rpartition("_")[2])]
    found: dict[int, ReadImage] = {}
    for place, sheet in enumerate(sheets):
        if sheet.embedded:
            found[place] = sheet.embedded
            continue
        files = _files(sheet, [path.parent, *tops, *named])[:1] or _files(sheet, subsets)
        if len(files) == 1:  # Recordings' frames have the same names.
            found[place] = partial(read_still, files[0])
    return found


def _files(sheet: Sheet, folders: Sequence[Path]) -> list[Path]:
    written = PureWindowsPath(sheet.name)  # It takes both kinds of slash.
    names = dict.fromkeys((written.as_posix(), written.name))
    return list(filter(isfile, (folder / name for name in names for folder in folders)))
