"""Decide which of a file's sheets to learn from, and which frames of the footage they claim."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import numpy as np

from vidbw.errors import VidbwError
from vidbw.frames import Pixels
from vidbw.io.annotations.checking import Clue, Misplaced
from vidbw.io.annotations.corrections import Export, is_export
from vidbw.io.annotations.documents import Fault, some_of
from vidbw.io.annotations.images import ReadImage, images_of
from vidbw.io.annotations.locating import frames_showing, likest_pictures, other_frame_shown
from vidbw.io.annotations.sheets import Sheet, Size, frame_in_name
from vidbw.io.source import Source, spread
from vidbw.io.sources import pictures_in
from vidbw.outlines import Outline

MOST_FRAMES = 8
"""Taken from one file, unless they are corrections or `--frame` asks for more."""
MOST_CORRECTIONS = _MOST_SOUGHT = 32

Item = TypeVar("Item")

log = logging.getLogger("vidbw")


def fitting_sheets(sheets: Sequence[Sheet], source: Source) -> list[Sheet]:
    """The sheets that have shapes, and could be of this footage."""
    drawn = [sheet for sheet in sheets if sheet.shapes]
    if not drawn:
        raise Fault(
            f"it holds no outlines for {source.path}. Draw a polygon or a mask around each person."
        )
    # A data set names a photograph's sheet after it, and keeps a video's in a folder so named.
    stem = source.path.stem
    if source.is_still:
        drawn = [sheet for sheet in drawn if sheet.stem == stem] or drawn
    else:
        drawn = [s for s in drawn if stem in PureWindowsPath(s.name).parts[:-1]] or drawn
    fitting = [sheet for sheet in drawn if sheet.size in (None, source.size)]
    if not fitting:
        check_size(drawn[0].size, source)
    return fitting


def check_size(size: Size | None, source: Source) -> None:
    if size and size != source.size:
        raise Fault(
            f"it is for a picture of {size[0]}x{size[1]}, but {source.path} is "
            f"{source.size[0]}x{source.size[1]}. Outline a frame at the footage's own size."
        )


@dataclass(frozen=True)
class Claims:
    """The frames that a file's sheets are said to show."""

    sheets: dict[int, Sheet]
    clue: Clue
    most: int = MOST_FRAMES

    def chosen(self, frames: Sequence[int] = ()) -> dict[int, Sheet]:
        """The sheets of these frames, or else an even spread."""
        for frame in set(frames) - self.sheets.keys():
            nearest = min(self.sheets, key=lambda number: abs(number - frame))
            raise Misplaced(f"it has no outlines for frame {frame}; the nearest are in {nearest}.")
        return {n: self.sheets[n] for n in frames or _at_most(self.most, sorted(self.sheets))}

    def outlines(self, size: Size) -> list[Outline]:
        """Of a few sheets, by which to judge the numbering."""
        few = _at_most(MOST_FRAMES, sorted(self.sheets))
        return [Outline(self.sheets[n].area(size).astype(np.int32), n) for n in few]

    def shifted(self, shift: int, source: Source) -> "Claims":
        """Renumbered, and without the sheets that then lie outside the footage."""
        numbers = range(source.count())
        sheets = {n + shift: sheet for n, sheet in self.sheets.items() if n + shift in numbers}
        return replace(self, sheets=sheets)


def claims_of(sheets: list[Sheet], path: Path, source: Source, frames: Sequence[int]) -> Claims:
    """A lone sheet that tells no frame makes no claim."""
    if len(sheets) == 1:
        return _lone_claim(sheets[0], path, source, frames)
    corrections = []
    if is_export(sheets):
        export = Export(sheets)
        corrections = [] if frames else _corrections(export, path)
        sheets = corrections or export.sheets()
    if not frames:
        sheets = [sheet for sheet in sheets if sheet.is_key] or sheets
    numbers, clue = _frames_of(sheets, path, source, frames)
    placed = {n: sheet for n, sheet in zip(numbers, sheets, strict=True) if n is not None}
    if not placed or (clue != "picture" and len(placed) < len(numbers) - numbers.count(None)):
        raise Fault(
            f"it has outlines for several images ({some_of([sheet.name for sheet in sheets])}), "
            f"and does not tell which frames of {source.path} they are.\n"
            "Export only one, or name each after its frame, as in frame_000120.png."
        )
    return Claims(placed, clue, MOST_CORRECTIONS if corrections else MOST_FRAMES)


def frames_named(stems: Sequence[str], source: Source) -> list[int | None]:
    """The frames that pictures' names tell. In a folder of frames, they are its own names."""
    files = pictures_in(source.path) if source.path.is_dir() else []
    places = {file.stem: place for place, file in enumerate(files)}
    return [places.get(stem, frame_in_name(stem)) for stem in stems]


def not_a_frame(source: Source) -> Fault:
    return Fault(f"its picture is no frame of {source.path}. Outline a frame of this footage.")


def shows_other_frame(shown: int, frame: int) -> Fault:
    return Fault(f"it shows frame {shown}, not {frame}. Leave --frame out; frames count from 0.")


def _lone_claim(sheet: Sheet, path: Path, source: Source, frames: Sequence[int]) -> Claims:
    if len(frames) > 1:
        raise Fault("it holds one outlined picture, so give one --frame.")
    if not frames:
        (number,), clue = _frames_of([sheet], path, source, frames)
        if number is None and clue == "picture":
            raise not_a_frame(source)
        return Claims({} if number is None else {number: sheet}, clue)
    if not source.is_still:
        for _, picture in _readable(images_of([sheet], path, source.path.stem), source):
            shown = other_frame_shown(picture, sheet.area(source.size), frames[0], source)
            if shown is not None:
                raise shows_other_frame(shown, frames[0])
    return Claims({frames[0]: sheet}, "flag")


def _corrections(export: Export, path: Path) -> list[Sheet]:
    corrected = export.corrections(path)
    if all(sheet.is_repeat for sheet in corrected):
        log.warning("%s: no corrections were found in it; --frame names the frames to use", path)
    if len(corrected) > MOST_CORRECTIONS:
        message = "%s: only %d of its %d corrected frames are used; --frame names the ones to use"
        log.warning(message, path, MOST_CORRECTIONS, len(corrected))
    return corrected


def _frames_of(
    sheets: list[Sheet], path: Path, source: Source, frames: Sequence[int]
) -> tuple[list[int | None], Clue]:
    """A picture outranks its name, because ffmpeg numbers the frames that it saves from 1."""
    if source.is_still:
        return [0] * len(sheets), "file"
    if all(sheet.frame is not None for sheet in sheets):
        return [sheet.frame for sheet in sheets], "file"
    named = frames_named([sheet.stem for sheet in sheets], source)
    if len(sheets) > 1:  # Among several, a number well past the end is a photograph's name.
        count = source.count()
        named = [n if n is not None and n <= count else None for n in named]
    shown = _frames_shown(sheets, images_of(sheets, path, source.path.stem), source, frames)
    if not shown:
        return named, "name"
    names_hold = all(number == named[place] for place, number in shown.items())
    return [shown.get(place, n if names_hold else None) for place, n in enumerate(named)], "picture"


def _frames_shown(
    sheets: list[Sheet], images: dict[int, ReadImage], source: Source, frames: Sequence[int]
) -> dict[int, int | None]:
    """Look for pictures in the footage: of many, those like `frames`, or else an even spread."""
    if frames and len(images) > _MOST_SOUGHT:
        sought = likest_pictures(_readable(images, source), frames, source)
    else:
        sought = _at_most(_MOST_SOUGHT, list(images))
    pictures = _readable({place: images[place] for place in sought}, source)
    return frames_showing(((n, it, sheets[n].area(source.size)) for n, it in pictures), source)


def _readable(images: dict[int, ReadImage], source: Source) -> Iterator[tuple[int, Pixels]]:
    for place, read in images.items():
        with suppress(VidbwError):
            picture = read()
            check_size((picture.shape[1], picture.shape[0]), source)
            yield place, picture


def _at_most(count: int, items: list[Item]) -> list[Item]:
    return [items[place] for place in spread(0, len(items), min(count, len(items)))]
