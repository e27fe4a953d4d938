"""Keep each clip's work in the folder, with what was drawn in files that the commands read."""

import json
import zlib
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from vidbw.errors import VidbwError
from vidbw.frames import Size
from vidbw.io.outputs import FOLDER_PATTERN, frame_name
from vidbw.io.staging import Staging
from vidbw.io.stills import write_still
from vidbw.studio.folder import WORK_FOLDER, StudioFolder
from vidbw.studio.shapes import mask_of
from vidbw.studio.work import Work


class DrawingFiles(NamedTuple):
    """Where a job finds what was drawn."""

    outlines: Path
    scribbles: Path


class Store:
    """The files under vidbw-studio/, in a folder for each clip."""

    def __init__(self, folder: StudioFolder) -> None:
        self._folder = folder
        self._lock = Lock()

    def load(self, clip: str, size: Size) -> tuple[Work, int]:
        """Return a clip's work, and the revision that `save` will ask for."""
        with self._lock:
            return self._read(clip, size)

    def save(self, clip: str, work: Work, revision: int) -> int:
        """Store the work, if `revision` is still the stored one, and return the new revision."""
        with self._lock:
            before, current = self._read(clip, work.size)
            if revision != current:
                raise VidbwError(f"{clip}: its work was changed in another tab. Reload this one.")
            data = work.model_dump_json().encode()
            with Staging(overwrite=True) as staging:
                staging.file(self._file(clip, "work.json")).write_bytes(data)
                drawings = self.drawings(clip)
                if (work.outlines, work.names) != (before.outlines, before.names):
                    write_outlines(work, staging.file(drawings.outlines))
                if work.scribbles != before.scribbles:
                    write_scribbles(work, staging.file(drawings.scribbles))
            return zlib.crc32(data)

    def drawings(self, clip: str) -> DrawingFiles:
        """Return where a clip's outlines and scribbles are kept. They may not exist yet."""
        return DrawingFiles(self._file(clip, "outlines.json"), self._file(clip, "scribbles.png"))

    def write_drawings(self, clip: str, work: Work) -> DrawingFiles:
        """Write them afresh for a job that is about to start."""
        drawings = self.drawings(clip)
        with self._lock, Staging(overwrite=True) as staging:
            if work.outlines:
                write_outlines(work, staging.file(drawings.outlines))
            if work.scribbles.ink or work.scribbles.paper:
                write_scribbles(work, staging.file(drawings.scribbles))
        return drawings

    def _file(self, clip: str, name: str) -> Path:
        return self._folder.path(Path(WORK_FOLDER, clip, name))

    def _read(self, clip: str, size: Size) -> tuple[Work, int]:
        path = self._file(clip, "work.json")
        if not path.is_file():
            return Work(size=size), 0
        try:
            work = Work.model_validate_json(data := path.read_bytes())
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


def write_scribbles(work: Work, path: Path) -> None:
    """Write the PNG that `--scribbles` takes. Without strokes it is all transparent."""
    picture = work.scribbles.picture(work.size)
    write_still(path, np.zeros((*work.size.shape, 4), np.uint8) if picture is None else picture)


def write_outlines(work: Work, path: Path) -> None:
    """COCO with run lengths, which keeps every pixel, each id and name, and the frames' numbers."""
    width, height = work.size
    categories: dict[str, int] = {}
    annotations: list[dict[str, object]] = []
    for frame, shapes in sorted(work.outlines.items()):
        for id, shape in shapes.items():
            rows, columns = np.divmod(np.array(shape or [0, 0]), width + 1)
            left, top = int(columns.min()), int(rows.min())
            pixels = mask_of(shape, work.size).ravel(order="F")
            changes = np.flatnonzero(np.diff(pixels, prepend=False))
            counts = np.diff([0, *changes, pixels.size]).tolist()
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": frame,
                    "category_id": categories.setdefault(work.label(id), len(categories) + 1),
                    "track_id": id,
                    "bbox": [left, top, int(columns.max()) - left, int(rows.max()) + 1 - top],
                    "area": sum(counts[1::2]),
                    "iscrowd": 0,
                    "segmentation": {"size": [height, width], "counts": counts},
                }
            )
    images = [
        {
            "id": frame,
            "file_name": frame_name(FOLDER_PATTERN, frame),
            "width": width,
            "height": height,
            "frame_number": frame,
        }
        for frame in sorted(work.outlines)
    ]
    document = {
        "info": {"description": "Outlines from vidbw studio", "version": "1"},
        "images": images,
        "categories": [{"id": id, "name": name} for name, id in categories.items()],
        "annotations": annotations,
    }
    path.write_text(json.dumps(document), encoding="ascii")
