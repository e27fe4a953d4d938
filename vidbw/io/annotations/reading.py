"""Read outlines and regions of any kind, for given footage."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidbw.contouring.drawings import marker_lines, stray_share
from vidbw.errors import VidbwError
from vidbw.frames import Mask, Pixels, Size
from vidbw.io.annotations import checking, frame_assignment
from vidbw.io.annotations.coco import parse_coco
from vidbw.io.annotations.cvat import parse_cvat
from vidbw.io.annotations.frame_assignment import FrameAssignment, ImagesByFrame
from vidbw.io.annotations.frame_search import find_image, find_mask
from vidbw.io.annotations.image_annotations import AnnotatedShape, ImageAnnotations
from vidbw.io.annotations.labelme import parse_labelme
from vidbw.io.annotations.mask_images import OutlineImage
from vidbw.io.annotations.parsing import BadFile, file_errors, read_json, read_xml
from vidbw.io.annotations.stroke_filling import fill_strokes
from vidbw.io.annotations.tuning import TUNING
from vidbw.io.file_source import FileSource
from vidbw.outlines import Outline
from vidbw.tracking.outline_check import OutlineFit
from vidbw.tracking.tuning import OUTLINE_CHECK

_NO_OBJECTS = ("__ignore__", "_background_", "__background__")
"""Labels that LabelMe's converters reserve."""

log = logging.getLogger("vidbw")


class _FileOutline(NamedTuple):
    outline: Outline
    has_own_ids: bool
    """Its ids are the user's, and so hold across frames."""
    is_repeat: bool = False


def read_outline_files(
    paths: Sequence[Path], source: FileSource, frames: Sequence[int] = (), *, trust: bool = False
) -> list[Outline]:
    """Read several files' outlines.

    Args:
        paths: Files of the kinds that `read_outlines` takes.
        source: The footage that they were made on.
        frames: A frame number for each file, or the frames to take from the only one.
        trust: Do not check that the outlines fit their frames.

    Returns:
        An outline for each frame, in order.

    Raises:
        VidbwError: As `read_outlines` does, and if two files outline one frame.
    """
    by_frame: dict[int, _FileOutline] = {}
    for index, path in enumerate(paths):
        chosen = frames if len(paths) == 1 else frames[index : index + 1]
        with file_errors(path):
            for found in _OutlineReader(path, source, trust).read(chosen):
                earlier = by_frame.get(frame := found.outline.frame)
                if earlier is None or earlier.is_repeat:
                    by_frame[frame] = found
                elif not found.is_repeat:
                    raise BadFile(f"frame {frame} is outlined twice. Put both in one file.")
    outlines = []
    has_ids = False
    for outline, has_own_ids, _ in by_frame.values():
        if has_ids and not has_own_ids:  # They do not say who is who, so must rename nobody.
            outline = Outline((outline.ids > 0).astype(np.int32), outline.frame, binary=True)
        has_ids |= not outline.binary
        outlines.append(outline)
    return sorted(outlines, key=lambda outline: outline.frame)


def read_outlines(
    path: Path | str,
    source: FileSource,
    frames: Sequence[int] = (),
    *,
    trust_outlines: bool = False,
) -> list[Outline]:
    """Read outlines that were made on frames of some footage.

    Args:
        path: A mask, a frame drawn on with a marker, or LabelMe, COCO or CVAT annotations.
        source: The footage, from `open_source`.
        frames: The number, from 0, of the frame that was outlined, or those to take from a file
            that has several. By default they are worked out from the file and the footage.
        trust_outlines: Do not check that the outlines fit their frames.

    Returns:
        An outline for each frame, in order, at the footage's size.

    Raises:
        VidbwError: The file cannot be read, holds no outlines, or does not fit the footage.
    """
    return read_outline_files([Path(path)], source, frames, trust=trust_outlines)


def read_area(path: Path, source: FileSource) -> Mask:
    """Read everything that a file marks, in whichever frame.

    Args:
        path: A file of a kind that `read_outlines` takes. In a mask, all but black is marked.
        source: The footage that it was made on.

    Returns:
        True where it is marked, at the footage's size.

    Raises:
        VidbwError: The file cannot be read, marks nothing, or does not fit the footage.
    """
    with file_errors(path):
        content = _parse(path, source)
        if not isinstance(content, OutlineImage):
            images = frame_assignment.matching_images(content, source)
            shapes = [shape for image in images if image.is_keyframe for shape in image.shapes]
            area = ImageAnnotations(shapes=shapes).union(source.size)
        elif content.is_mask(_frame_pixels(source, source.first)):
            area = content.objects(light_marks=True)[0] > 0
        else:
            area = _OutlineReader(path, source).from_drawing(content.rgb, None).ids > 0
        if not area.any():
            raise BadFile("it marks nothing. Paint the regions to leave out white, on black.")
    return area


@dataclass(frozen=True)
class _OutlineReader:
    """Reads one file's outlines, and puts each on its frame of the footage."""

    path: Path
    source: FileSource
    trust: bool = False

    def read(self, frames: Sequence[int]) -> list[_FileOutline]:
        content = _parse(self.path, self.source)
        if isinstance(content, OutlineImage):
            return [_FileOutline(self._from_image(content, frames), content.has_own_ids)]
        for image in content:
            image.shapes = [shape for shape in image.shapes if shape.label not in _NO_OBJECTS]
        images = frame_assignment.matching_images(content, self.source)
        return self._from_annotations(images, frames)

    def from_drawing(self, drawing: Pixels, frame: int | None) -> Outline:
        source, is_stated = self.source, frame is not None
        if frame is None:
            if (frame := find_image(drawing, source)) is None:
                raise frame_assignment.not_a_frame(source)
            if not source.is_still:
                log.info("%s: drawn on frame %d", self.path, frame)
        pixels = _frame_pixels(source, frame)
        # Over the wrong frame, whatever has moved would be taken for lines.
        if is_stated and (stray := stray_share(pixels, drawing)) > TUNING.max_stray_share:
            shown = find_image(drawing, source)
            if shown is not None and stray_share(_frame_pixels(source, shown), drawing) < stray / 2:
                raise frame_assignment.shows_other_frame(shown, frame)
        try:
            inside, unclosed = fill_strokes(marker_lines(pixels, drawing))
        except VidbwError as error:
            raise BadFile(f"no outlines were found over frame {frame}: {error}") from None
        if not inside.any():
            raise BadFile(
                "it holds no outlines that are closed. Draw all the way round each person."
            )
        if unclosed.sum() > max(source.size) / 10:
            y, x = np.argwhere(unclosed)[0]
            log.warning("%s: the line at %d,%d is not closed, and is left out", self.path, x, y)
        return Outline(inside.astype(np.int32), frame, binary=True)

    def _from_image(self, image: OutlineImage, frames: Sequence[int]) -> Outline:
        frame = frame_assignment.only_frame(frames)
        example = self.source.first if frame is None else frame
        if not image.is_mask(_frame_pixels(self.source, example)):
            return self.from_drawing(image.rgb, frame)
        ids, binary = image.objects()
        if not ids.any():
            raise BadFile(
                "it holds no outlines: it is all one colour. Paint each subject white, on black."
            )
        outline = Outline(ids, binary=binary)
        return self._located(outline) if frame is None else self._checked(outline, frame, "flag")

    def _from_annotations(
        self, images: list[ImageAnnotations], frames: Sequence[int]
    ) -> list[_FileOutline]:
        path, size = self.path, self.source.size
        assignment = frame_assignment.assign_frames(images, path, self.source, frames)
        if assignment.images:
            chosen = self._select_checked(assignment, frames)
        else:
            chosen = {self._located(*_rasterize({0: images[0]}, size)).frame: images[0]}
        if any(shape.is_box for image in chosen.values() for shape in image.shapes):
            message = "%s: boxes take in ground as well as people; polygons teach far better"
            log.warning(message, path)
        if len(chosen) < len(images) and not frames:
            listed = f"frame{'s' * (len(chosen) > 1)} {', '.join(map(str, chosen))}"
            log.info("%s: learning from %s; --frame chooses others", path, listed)
        kept = {frame: self._without_strays(image, frame) for frame, image in chosen.items()}
        uses = Counter(id for image in kept.values() for id in {s.instance for s in image.shapes})
        lasting = {id for id in uses if isinstance(id, int) or (id is not None and uses[id] > 1)}
        return [
            _FileOutline(outline, any(s.instance in lasting for s in it.shapes), it.is_repeat)
            for outline, it in zip(_rasterize(kept, size), kept.values(), strict=True)
        ]

    def _select_checked(self, assignment: FrameAssignment, frames: Sequence[int]) -> ImagesByFrame:
        """The images to learn from, renumbered if their outlines plainly fit other frames."""
        images, clue, source = assignment.images, assignment.clue, self.source

        def checked(images: ImagesByFrame) -> ImagesByFrame:
            chosen = replace(assignment, images=images).select(frames)
            if not self.trust:
                checking.check_frames(_rasterize(chosen, source.size), clue, self.path, source)
            return chosen

        def sample() -> list[Outline]:
            few = frame_assignment.at_most(TUNING.max_frames, sorted(images))
            return [Outline(images[n].union(source.size).astype(np.int32), n) for n in few]

        if clue == "name" and self._names_count_from_one(sample()):
            images = {n - 1: image for n, image in images.items() if n}
        try:
            return checked(images)
        except checking.Misplaced:
            may_shift = len(images) > 1 and clue in ("name", "file") and not self.trust
            if not (shift := may_shift and checking.common_shift(sample(), source)):
                raise
        numbers = range(source.count())
        images = {n + shift: image for n, image in images.items() if n + shift in numbers}
        message = "%s: by the fit of its outlines, its frame %d is frame %d of %s"
        log.warning(message, self.path, min(images) - shift, min(images), source.path)
        return checked(images)

    def _located(self, outline: Outline) -> Outline:
        """For outlines that come without their image: by the file's name, or by where they fit."""
        if self.source.is_still:
            return outline
        if (named := frame_assignment.frames_named([self.path.stem], self.source)[0]) is not None:
            named -= self._names_count_from_one([replace(outline, frame=named)])
            return self._checked(outline, named, "name")
        if (frame := find_mask(outline.ids > 0, self.source)) is None:
            raise BadFile("it does not tell which frame is outlined. Say so with --frame N.")
        message = "%s: the outlines fit frame %d best; if that is wrong, give --frame"
        log.info(message, self.path, frame)
        return replace(outline, frame=frame)

    def _names_count_from_one(self, named: list[Outline]) -> bool:
        """As ffmpeg's do. The user is told, since the frames are then not the ones named."""
        if is_from_one := checking.counts_from_one(named, self.source):
            message = "%s: the outlines named %d fit frame %d best, so names count frames from 1"
            log.info(message, self.path, named[0].frame, named[0].frame - 1)
        return is_from_one

    def _checked(self, outline: Outline, frame: int, clue: checking.Clue) -> Outline:
        outline = replace(outline, frame=frame)
        if not self.trust:
            checking.check_frames([outline], clue, self.path, self.source)
        return outline

    def _without_strays(self, image: ImageAnnotations, frame: int) -> ImageAnnotations:
        """CVAT carries a track's last shape on to the end, whether or not its object stays."""
        if all(shape.is_keyframe for shape in image.shapes):
            return image
        pixels = _frame_pixels(self.source, frame)

        def fits(shape: AnnotatedShape) -> bool:
            mask = shape.rasterize(self.source.size)
            return OutlineFit(mask).of(pixels).score > OUTLINE_CHECK.poor

        kept = [shape for shape in image.shapes if shape.is_keyframe or fits(shape)]
        return replace(image, shapes=kept or image.shapes)


def _parse(path: Path, source: FileSource) -> list[ImageAnnotations] | OutlineImage:
    suffix = path.suffix.lower()
    if suffix == ".xml":
        return parse_cvat(read_xml(path), source.path.stem)
    if suffix == ".zip":
        raise BadFile("it is an archive. Unpack it, and name the annotations inside.")
    if suffix != ".json":
        image = OutlineImage(path)
        frame_assignment.check_size(Size.of(image.rgb), source)
        return image
    document = read_json(path)
    if isinstance(document, dict) and "shapes" in document:
        return [parse_labelme(document)]
    if isinstance(document, dict) and "annotations" in document:
        return parse_coco(document)
    raise BadFile('it is neither LabelMe JSON, which has "shapes", nor COCO, with "annotations".')


def _rasterize(images: ImagesByFrame, size: Size) -> list[Outline]:
    """An outline for each image, with one id for each instance across them all."""
    ids = iter(_instance_ids([shape for image in images.values() for shape in image.shapes]))
    outlines = []
    for frame, image in images.items():
        painted, labels = np.zeros(size.shape, np.int32), dict[int, str]()
        for mask, shape in zip(image.masks(size), image.shapes, strict=True):
            painted[mask] = id = next(ids)
            labels.setdefault(id, shape.label)
        if not painted.any():
            raise BadFile("it holds no outlines that enclose any of the picture.")
        outlines.append(Outline(painted, frame, labels))
    return outlines


def _instance_ids(shapes: list[AnnotatedShape]) -> list[int]:
    """The user's numbers where they are positive, and the lowest free ones for the rest."""
    instances = [(index,) if s.instance is None else s.instance for index, s in enumerate(shapes)]
    ids: dict[object, int] = {n: n for n in instances if isinstance(n, int) and 0 < n <= 2**30}
    free = (number for number in count(1) if number not in ids)
    for instance in instances:
        ids[instance] = ids.get(instance) or next(free)
    return [ids[instance] for instance in instances]


def _frame_pixels(source: FileSource, number: int) -> Pixels:
    if frame := source.frame(number):
        return frame.pixels
    raise checking.missing_frame(number, source)
