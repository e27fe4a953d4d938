"""COCO instances, with a `track_id` on each."""

import json
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco_masks

from vidbw.frames import Size
from vidbw.io.exports.polygons import borders
from vidbw.io.exports.writer import TrackWriter
from vidbw.io.outputs import FOLDER_PATTERN, frame_name
from vidbw.outlines import TrackedFrame
from vidbw.text import printable
from vidbw.tracking.silhouettes import Silhouette, silhouettes


class CocoWriter(TrackWriter):
    """Hidden people are left out: COCO's readers expect pixels of every annotation."""

    def _begin(self) -> None:
        self._categories: dict[str, int] = {}
        self._annotations = 0
        name = printable(self._source.path.name)
        info = {"description": f"Tracks in {name}, by vidbw", "version": "1"}
        self._file.write(f'{{"info":{_json(info)},"licenses":[],"annotations":[')

    def write(self, tracked: TrackedFrame) -> None:
        """Add the frame as an image, and an annotation for each visible object."""
        number, size = tracked.frame.number, Size.of(tracked.ids)
        image = {
            "id": number,
            "file_name": frame_name(FOLDER_PATTERN, number),
            "width": size.width,
            "height": size.height,
            "frame_number": number,
            "time": round(tracked.frame.time, 6),
        }
        self._defer(number, _json(image))
        for silhouette in silhouettes(tracked):
            who, corner, mask = silhouette
            self._annotations += 1
            annotation = {
                "id": self._annotations,
                "image_id": number,
                "category_id": self._categories.setdefault(who.label, len(self._categories) + 1),
                "track_id": int(who.id),
                "attributes": {"track_id": int(who.id)},  # Where Datumaro and CVAT look for it.
                "bbox": [*corner, *Size.of(mask)],
                "area": cv2.countNonZero(mask),
                "iscrowd": 0,
                "segmentation": _segmentation(silhouette, size.shape),
            }
            self._file.write("," * (self._annotations > 1) + "\n" + _json(annotation))

    def _finish(self) -> None:
        self._file.write('\n],"images":[')
        for place, (_, image) in enumerate(self._deferred()):
            self._file.write("," * (place > 0) + "\n" + image)
        categories = [{"id": id, "name": name} for name, id in self._categories.items()]
        self._file.write(f'\n],"categories":{_json(categories)}}}\n')


def _segmentation(silhouette: Silhouette, shape: tuple[int, int]) -> Any:
    polygons, has_holes = borders(silhouette)
    if not has_holes:
        return [polygon.ravel().tolist() for polygon in polygons]
    (left, top), (height, width) = silhouette.corner, silhouette.mask.shape
    whole = np.zeros(shape, np.uint8, order="F")
    whole[top : top + height, left : left + width] = silhouette.mask
    counts = coco_masks.encode(whole)["counts"]
    return {"size": shape, "counts": counts.decode() if isinstance(counts, bytes) else counts}


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
