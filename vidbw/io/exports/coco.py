"""COCO instances, with a `track_id` on each."""

import json
from collections.abc import Sequence

import cv2
import numpy as np
from pycocotools import mask as coco_masks

from vidbw.frames import Pixels, Size
from vidbw.io.exports.polygons import borders
from vidbw.io.exports.writer import TextFile, TrackWriter
from vidbw.io.outputs import FOLDER_PATTERN, frame_name
from vidbw.outlines import TrackedFrame
from vidbw.text import printable
from vidbw.tracking.silhouettes import Silhouette, silhouettes


class CocoFile(TextFile):
    """Call `begin`, and then add images and their objects. An image's id is its frame's number."""

    def begin(self, description: str) -> None:
        """Write the file's `info`."""
        self._categories: dict[str, int] = {}
        self._annotations = 0
        info = {"description": description, "version": "1"}
        self._file.write(f'{{"info":{_json(info)},"licenses":[],"annotations":[')

    def add_image(self, number: int, size: Size, **more: object) -> None:
        """Add a frame, with any `more` fields."""
        name = frame_name(FOLDER_PATTERN, number)
        image = {"id": number, "file_name": name, **size._asdict(), "frame_number": number}
        self._defer(number, _json(image | more))

    def add_object(
        self,
        number: int,
        id: int,
        label: str,
        box: Sequence[int],
        area: int,
        segmentation: object,
        **more: object,
    ) -> None:
        """Add an object to a frame, with any `more` fields. `box` and `area` are in pixels."""
        self._annotations += 1
        annotation = {
            "id": self._annotations,
            "image_id": number,
            "category_id": self._categories.setdefault(label, len(self._categories) + 1),
            "track_id": id,
            "attributes": {"track_id": id},  # Where Datumaro and CVAT look for it.
            "bbox": box,
            "area": area,
            "iscrowd": 0,
            "segmentation": segmentation,
        }
        self._file.write("," * (self._annotations > 1) + "\n" + _json(annotation | more))

    def _finish(self) -> None:
        self._file.write('\n],"images":[')
        for place, (_, image) in enumerate(self._deferred()):
            self._file.write("," * (place > 0) + "\n" + image)
        categories = [{"id": id, "name": name} for name, id in self._categories.items()]
        self._file.write(f'\n],"categories":{_json(categories)}}}\n')


class CocoWriter(CocoFile, TrackWriter):
    """Hidden people are left out: COCO's readers expect pixels of every annotation."""

    def _begin(self) -> None:
        self.begin(f"Tracks in {printable(self._source.path.name)}, by vidbw")

    def write(self, tracked: TrackedFrame) -> None:
        """Add the frame as an image, and an annotation for each visible object."""
        number, size = tracked.frame.number, Size.of(tracked.ids)
        self.add_image(number, size, time=round(tracked.frame.time, 6))
        for silhouette in silhouettes(tracked):
            who, corner, mask = silhouette
            box, area = (*corner, *Size.of(mask)), cv2.countNonZero(mask)
            segmentation = _segmentation(silhouette, size)
            score = round(float(who.confidence), 2)
            self.add_object(number, int(who.id), who.label, box, area, segmentation, score=score)


def encode_rle(mask: Pixels) -> object:
    """Return COCO's compressed run lengths of a whole picture's mask of 0 and 1."""
    counts = coco_masks.encode(np.asfortranarray(mask))["counts"]
    return {"size": mask.shape, "counts": counts.decode() if isinstance(counts, bytes) else counts}


def _segmentation(silhouette: Silhouette, size: Size) -> object:
    polygons, has_holes = borders(silhouette)
    if not has_holes:
        return [polygon.ravel().tolist() for polygon in polygons]
    (left, top), (height, width) = silhouette.corner, silhouette.mask.shape
    whole = np.zeros(size.shape, np.uint8, order="F")
    whole[top : top + height, left : left + width] = silhouette.mask
    return encode_rle(whole)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
