"""Decide which of a file's sheets belong to which frames of the footage."""

import logging
from collections.abc import Sequence
from pathlib import Path

from vidbw.io.annotations.documents import Fault
from vidbw.io.annotations.locating import frames_showing
from vidbw.io.annotations.sheets import Sheet, Size, frame_in_name
from vidbw.io.source import Source, spread
from vidbw.io.sources import pictures_in

MOST_FRAMES = 8
"""Taken from one file, unless `--frame` asks for more."""
_MOST_SOUGHT = 32

log = logging.getLogger("vidbw")


def fitting_sheets(sheets: Sequence[Sheet], source: Source) -> list[Sheet]:
    """The sheets that have shapes, and could be of this footage."""
    drawn = [sheet for sheet in sheets if sheet.shapes]
    if not drawn:
        raise Fault("it holds no outlines. Draw a polygon or a mask around each person.")
    if source.is_still:
        drawn = [sheet for sheet in drawn if sheet.stem == source.path.stem] or drawn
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


def place_sheets(
    sheets: list[Sheet], path: Path, source: Source, frames: Sequence[int]
) -> Sequence[tuple[int | None, Sheet]]:
    """Pair sheets with their frames. Only a lone sheet may have None for a frame."""
    if len(sheets) == 1 and len(frames) == 1:
        return [(frames[0], sheets[0])]
    numbers = _frames_of(sheets, path, source)
    if len(sheets) == 1 and not frames:
        return [(numbers[0], sheets[0])]
    placed = {n: sheet for n, sheet in zip(numbers, sheets, strict=True) if n is not None}
    if not placed or len(placed) < len(numbers) - numbers.count(None):
        raise _ambiguous(sheets, source)
    if frames:
        for frame in set(frames) - placed.keys():
            nearest = min(placed, key=lambda number: abs(number - frame))
            raise Fault(f"it has no outlines for frame {frame}; the nearest are in {nearest}.")
        return [(frame, placed[frame]) for frame in frames]
    keys = sorted(n for n in placed if placed[n].is_key) or sorted(placed)
    if len(keys) > MOST_FRAMES:
        keys = [keys[place] for place in spread(0, len(keys), MOST_FRAMES)]
        listed = ", ".join(map(str, keys))
        log.info("%s: learning from frames %s; --frame chooses others", path, listed)
    return [(number, placed[number]) for number in keys]


def frames_named(stems: Sequence[str], source: Source) -> list[int | None]:
    """The frames that pictures' names tell. In a folder of frames, they are its own names."""
    files = pictures_in(source.path) if source.path.is_dir() else []
    places = {file.stem: place for place, file in enumerate(files)}
    return [places.get(stem, frame_in_name(stem)) for stem in stems]


def _frames_of(sheets: list[Sheet], path: Path, source: Source) -> list[int | None]:
    """A picture outranks its name, because ffmpeg numbers the frames that it saves from 1."""
    if source.is_still:
        return [0] * len(sheets)
    if all(sheet.frame is not None for sheet in sheets):
        return [sheet.frame for sheet in sheets]
    numbers = frames_named([sheet.stem for sheet in sheets], source)
    if len(sheets) <= _MOST_SOUGHT:
        pictures = {
            place: picture
            for place, sheet in enumerate(sheets)
            if (picture := sheet.picture(path.parent)) is not None
        }
        for picture in pictures.values():
            check_size((picture.shape[1], picture.shape[0]), source)
        found = frames_showing(list(pictures.values()), source) if pictures else []
        for place, number in zip(pictures, found, strict=True):
            numbers[place] = number
        if len(sheets) == 1 and found == [None]:
            raise not_a_frame(source)
    if len(sheets) > 1:  # Among several, a number past the end is a photograph's name.
        count = source.count()
        numbers = [n if n is not None and n < count else None for n in numbers]
    return numbers


def not_a_frame(source: Source) -> Fault:
    return Fault(f"its picture is no frame of {source.path}. Outline a frame of this footage.")


def _ambiguous(sheets: list[Sheet], source: Source) -> Fault:
    names = ", ".join(repr(sheet.name[-60:]) for sheet in sheets[:3])
    if len(sheets) == 1:
        return Fault("it holds one outlined picture, so give one --frame.")
    return Fault(
        f"it has outlines for several images ({names}{', ...' * (len(sheets) > 3)}), and does not "
        f"tell which frames of {source.path} they are.\n"
        "Export only one, or name each after its frame, as in frame_000120.png."
    )
