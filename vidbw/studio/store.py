"""Keep each clip's work in the folder, with what was drawn in files that the commands read."""

import zlib
from pathlib import Path
from threading import RLock
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import ValidationError

from vidbw.errors import VidbwError
from vidbw.frames import Size
from vidbw.io.exports.coco import CocoFile, encode_rle
from vidbw.io.staging import Staging
from vidbw.io.stills import write_still
from vidbw.studio.folder import WORK_FOLDER, StudioFolder
from vidbw.studio.shapes import mask_of
from vidbw.studio.work import Work


class DrawingFiles(NamedTuple):
    """Where a job finds what was drawn."""

    outlines: Path
    scribbles: Path

    def stage(self, work: Work, staging: Staging, outlines: bool, scribbles: bool) -> None:
        """Write each file whose flag is set, as `--outlines` and `--scribbles` take them."""
        if outlines:
            write_outlines(work, staging.add_file(self.outlines))
        if scribbles:
            write_still(staging.add_file(self.scribbles), work.scribbles.picture(work.size))


class Store:
    """The files under vidbw-studio/, in a folder for each clip."""

    def __init__(self, folder: StudioFolder) -> None:
        self._folder = folder
        self._lock = RLock()

    def load(self, clip: str, size: Size) -> tuple[Work, int]:
        """Return a clip's work, and the revision that `save` will ask for."""
        path = self._file(clip, "work.json")
        with self._lock:
            if not path.is_file():
                return Work(size=size), 0
            data = path.read_bytes()
        try:
            work = Work.model_validate_json(data)
        except ValidationError:
            raise VidbwError(
                f"{path}: damaged, or saved by a newer vidbw. Upgrade, or move it to start afresh."
            ) from None
        if work.size != size:
            raise VidbwError(
                f"{path}: made on a picture of {work.size}, but {clip} is now {size}. "
                "Move it away to start afresh."
            )
        return work, zlib.crc32(data)

    def save(self, clip: str, work: Work, revision: int) -> int:
        """Store the work, if `revision` is still the stored one, and return the new revision."""
        with self._lock:
            before, current = self.load(clip, work.size)
            if revision != current:
                raise VidbwError(f"{clip}: its work was changed in another tab. Reload this one.")
            data = work.model_dump_json().encode()
            with Staging(overwrite=True) as staging:
                staging.add_file(self._file(clip, "work.json")).write_bytes(data)
                is_new = (work.outlines, work.names) != (before.outlines, before.names)
                self.drawings(clip).stage(work, staging, is_new, work.scribbles != before.scribbles)
            return zlib.crc32(data)

    def drawings(self, clip: str) -> DrawingFiles:
        """Return where a clip's outlines and scribbles are kept. They may not exist yet."""
        return DrawingFiles(self._file(clip, "outlines.json"), self._file(clip, "scribbles.png"))

    def write_drawings(self, clip: str, work: Work) -> DrawingFiles:
        """Write them afresh for a job that is about to start."""
        drawings = self.drawings(clip)
        with self._lock, Staging(overwrite=True) as staging:
            drawings.stage(work, staging, bool(work.outlines), not work.scribbles.is_empty)
        return drawings

    def _file(self, clip: str, name: str) -> Path:
        return self._folder.path(Path(WORK_FOLDER, clip, name))


def write_outlines(work: Work, path: Path) -> None:
    """COCO with run lengths, which keeps every pixel, each id and name, and the frames' numbers."""
    with CocoFile(path) as coco:
        coco.begin("Outlines from vidbw studio")
        for frame, shapes in sorted(work.outlines.items()):
            coco.add_image(frame, work.size)
            for id, shape in shapes.items():
                mask = np.asfortranarray(mask_of(shape, work.size), np.uint8)  # COCO's order.
                top, left, height, width = cv2.boundingRect(mask.T)
                box, area = (left, top, width, height), cv2.countNonZero(mask.T)
                coco.add_object(frame, id, work.label(id), box, area, encode_rle(mask))
