"""Decide which of a file's annotated images to learn from, and which frames they are."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os.path import isdir, isfile
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from vidbw.errors import VidbwError
from vidbw.frames import Pixels, Size
from vidbw.io.annotations.checking import Clue, Misplaced
from vidbw.io.annotations.corrections import CorrectedExport, is_export
from vidbw.io.annotations.frame_search import find_images, nearest_images, other_frame_shown
from vidbw.io.annotations.image_annotations import ImageAnnotations, frame_in_name
from vidbw.io.annotations.parsing import BadFile, some_of
from vidbw.io.annotations.tuning import TUNING
from vidbw.io.file_source import FileSource, spread
from vidbw.io.sources import pictures_in
from vidbw.io.stills import read_still

ImagesByFrame: TypeAlias = dict[int, ImageAnnotations]
_Loaders: TypeAlias = dict[int, Callable[[], Pixels]]
"""By an image's index in the file, how to read its pixels."""

log = logging.getLogger("vidbw")


@dataclass(frozen=True)
class FrameAssignment:
    """The frames that a file's annotated images are said to show."""

    images: ImagesByFrame
    clue: Clue
    max_frames: int = TUNING.max_frames

    def select(self, frames: Sequence[int] = ()) -> ImagesByFrame:
        """Return the images of these frames, or else an even spread."""
        for frame in set(frames) - self.images.keys():
            nearest = min(self.images, key=lambda number: abs(number - frame))
            raise Misplaced(f"it has no outlines for frame {frame}; the nearest are in {nearest}.")
        return {n: self.images[n] for n in frames or at_most(self.max_frames, sorted(self.images))}


def assign_frames(
    images: list[ImageAnnotations], path: Path, source: FileSource, frames: Sequence[int]
) -> FrameAssignment:
    """Return the frame of each image in the file at `path`. A lone image may be left without one.

    `frames` are those that the user asked for: for a lone image, at most one.
    """
    if len(images) == 1 and (frame := only_frame(frames)) is not None:
        loaders = {} if source.is_still else _loaders(images, path, source)
        for _, pixels in _loaded(loaders, source):
            shown = other_frame_shown(pixels, images[0].union(source.size), frame, source)
            if shown is not None:
                raise shows_other_frame(shown, frame)
        return FrameAssignment({frame: images[0]}, "flag")
    if len(images) == 1:
        (number,), clue = _frame_numbers(images, path, source, frames)
        if number is None and clue == "picture":
            raise not_a_frame(source)
        return FrameAssignment({} if number is None else {number: images[0]}, clue)
    corrected = []
    if is_export(images):
        export = CorrectedExport(images)
        corrected = [] if frames else export.corrections(path)
        images = corrected or export.images
    if not frames:
        images = [image for image in images if image.is_keyframe] or images
    numbers, clue = _frame_numbers(images, path, source, frames)
    placed = {n: image for n, image in zip(numbers, images, strict=True) if n is not None}
    if not placed or (clue != "picture" and len(placed) < len(numbers) - numbers.count(None)):
        raise BadFile(
            f"it has outlines for several images ({some_of([it.file_name for it in images])}), "
            f"and does not tell which frames of {source.path} they are.\n"
            "Export only one, or name each after its frame, as in frame_000120.png."
        )
    return FrameAssignment(placed, clue, TUNING.max_corrections if corrected else TUNING.max_frames)


def matching_images(
    images: Sequence[ImageAnnotations], source: FileSource
) -> list[ImageAnnotations]:
    """Return the images that have shapes, and could be of this footage by name and size."""
    drawn = [image for image in images if image.shapes]
    if not drawn:
        raise BadFile(
            f"it holds no outlines for {source.path}. Draw a polygon or a mask around each person."
        )
    # In a data set, a photograph goes by its name, and a video's frames by their folder's.
    stem = source.path.stem
    if source.is_still:
        drawn = [image for image in drawn if image.stem == stem] or drawn
    else:
        drawn = [it for it in drawn if stem in PureWindowsPath(it.file_name).parts[:-1]] or drawn
    matching = [image for image in drawn if image.size in (None, source.size)]
    if not matching:
        check_size(drawn[0].size, source)
    return matching


def check_size(size: Size | None, source: FileSource) -> None:
    """Raise BadFile if a size is stated, and is not the footage's."""
    if size and size != source.size:
        raise BadFile(
            f"it is for a picture of {size}, but {source.path} is {source.size}. "
            "Draw the outlines at that size."
        )


def frames_named(stems: Sequence[str], source: FileSource) -> list[int | None]:
    """Return the frames that images' names tell. In a folder of frames, they are its own names."""
    files = pictures_in(source.path) if source.path.is_dir() else []
    numbers = {file.stem: number for number, file in enumerate(files)}
    return [numbers.get(stem, frame_in_name(stem)) for stem in stems]


def only_frame(frames: Sequence[int]) -> int | None:
    """Return the frame that the user gave for a file of one image, if any."""
    if len(frames) > 1:
        raise BadFile("it holds one outlined picture, so give one --frame.")
    return frames[0] if frames else None


def at_most(count: int, numbers: list[int]) -> list[int]:
    """Return up to `count` of the numbers, spread evenly over the list."""
    return [numbers[index] for index in spread(0, len(numbers), min(count, len(numbers)))]


def not_a_frame(source: FileSource) -> BadFile:
    """Return the error for an image that was looked for in the footage in vain."""
    return BadFile(f"its picture is no frame of {source.path}. Outline a frame of this footage.")


def shows_other_frame(shown: int, frame: int) -> BadFile:
    """Return the error for an image that contradicts `--frame`."""
    return BadFile(f"it shows frame {shown}, not {frame}. Leave --frame out; frames count from 0.")


def _frame_numbers(
    images: list[ImageAnnotations], path: Path, source: FileSource, frames: Sequence[int]
) -> tuple[list[int | None], Clue]:
    """Pixels outrank names, because ffmpeg numbers the frames that it saves from 1."""
    if source.is_still:
        return [0] * len(images), "file"
    if all(image.frame is not None for image in images):
        return [image.frame for image in images], "file"
    named = frames_named([image.stem for image in images], source)
    if len(images) > 1:  # Among several, a number well past the end is a photograph's name.
        count = source.count()
        named = [n if n is not None and n <= count else None for n in named]
    # Of many images, only those like `frames` are looked for, or else an even spread.
    loaders = _loaders(images, path, source)
    if frames and len(loaders) > TUNING.max_searched_images:
        sought = nearest_images(_loaded(loaders, source), frames, source)
    else:
        sought = at_most(TUNING.max_searched_images, list(loaders))
    loaded = _loaded({index: loaders[index] for index in sought}, source)
    shown = find_images(((i, it, images[i].union(source.size)) for i, it in loaded), source)
    if not shown:
        return named, "name"
    names_hold = all(number == named[index] for index, number in shown.items())
    return [shown.get(index, n if names_hold else None) for index, n in enumerate(named)], "picture"


def _loaders(images: Sequence[ImageAnnotations], path: Path, source: FileSource) -> _Loaders:
    """For the images that are in the annotation file at `path`, or near it."""
    # CVAT and Datumaro put COCO in annotations/, and its images in images/SUBSET/ beside that.
    tops = [path.parent / "images", path.absolute().parent.parent / "images"]
    subsets = [entry for top in filter(isdir, tops) for entry in top.glob("*/")]
    named = [it for it in subsets if it.name in (source.path.stem, path.stem.rpartition("_")[2])]
    found: _Loaders = {}
    for index, image in enumerate(images):
        if image.embedded:
            found[index] = image.embedded
            continue
        files = _files(image, [path.parent, *tops, *named])[:1] or _files(image, subsets)
        if len(files) == 1:  # Recordings' frames have the same names.
            found[index] = partial(read_still, files[0])
    return found


def _files(image: ImageAnnotations, folders: Sequence[Path]) -> list[Path]:
    written = PureWindowsPath(image.file_name)  # It takes both kinds of slash.
    names = dict.fromkeys((written.as_posix(), written.name))
    return list(filter(isfile, (folder / name for name in names for folder in folders)))


def _loaded(loaders: _Loaders, source: FileSource) -> Iterator[tuple[int, Pixels]]:
    for index, load in loaders.items():
        with suppress(VidbwError):
            pixels = load()
            check_size(Size.of(pixels), source)
            yield index, pixels
