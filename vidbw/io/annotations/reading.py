"""Read outlines and regions of any kind, for given footage."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidbw.contouring.drawings import marker_lines, stray_share
from vidbw.errors import VidbwError
from vidbw.frames import Mask, Pixels
from vidbw.io.annotations.checking import (
    Misplaced,
    check_frames,
    common_shift,
    counts_from_one,
    missing_frame,
)
from vidbw.io.annotations.choosing import (
    Claims,
    check_size,
    claims_of,
    fitting_sheets,
    frames_named,
    not_a_frame,
    shows_other_frame,
)
from vidbw.io.annotations.coco import coco_sheets
from vidbw.io.annotations.cvat import cvat_sheets
from vidbw.io.annotations.documents import Fault, blaming, read_json, read_xml
from vidbw.io.annotations.labelme import labelme_sheets
from vidbw.io.annotations.locating import frame_fitting, frames_showing
from vidbw.io.annotations.pictures import Picture
from vidbw.io.annotations.sheets import Shape, Sheet, limited
from vidbw.io.annotations.strokes import enclosed
from vidbw.io.source import Source
from vidbw.outlines import Outline
from vidbw.tracking.outline_fit import POOR, OutlineFit

_NO_OBJECTS = ("__ignore__", "_background_", "__background__")
"""Labels that LabelMe's converters reserve."""
_STRAY_ON_OWN_FRAME = 0.05

log = logging.getLogger("vidbw")


class _Reading(NamedTuple):
    path: Path
    outline: Outline
    is_numbered: bool
    """Its ids are the user's own."""
    is_repeat: bool = False


def read_examples(
    paths: Sequence[Path], source: Source, frames: Sequence[int] = (), *, trust: bool = False
) -> list[tuple[Pixels, Outline]]:
    """Read several files' outlines, each with its frame's pixels, in the order of the frames.

    `frames` has a number for each file, or chooses among the frames of the only one.
    Outlines that do not fit their frames are refused, unless they are taken on `trust`.
    """
    readings: dict[int, _Reading] = {}
    for place, path in enumerate(paths):
        chosen = frames if len(paths) == 1 else frames[place : place + 1]
        with blaming(path):
            for reading in _read(path, source, chosen, trust):
                earlier = readings.get(frame := reading.outline.frame)
                if earlier is None or earlier.is_repeat:
                    readings[frame] = reading
                elif not reading.is_repeat:
                    raise Fault(f"frame {frame} is outlined twice. Put both in one file.")
    examples = []
    has_names = False
    for path, outline, is_numbered, _ in readings.values():
        named = _unnamed(outline) if has_names and not is_numbered else outline
        has_names |= not named.binary
        with blaming(path):
            examples.append((_pixels(source, outline.frame), named))
    return sorted(examples, key=lambda example: example[1].frame)


def read_outlines(
    path: Path | str, source: Source, frames: Sequence[int] = (), *, trust_outlines: bool = False
) -> list[Outline]:
    """Read a mask, a drawing, or LabelMe, COCO or CVAT annotations made on frames of `source`."""
    return [
        outline for _, outline in read_examples([Path(path)], source, frames, trust=trust_outlines)
    ]


def read_area(path: Path, source: Source) -> Mask:
    """Everything that a file marks, in whichever frame. In a mask, that is what is not black."""
    with blaming(path):
        if (sheets := _sheets(path, source)) is None:
            picture = _picture(path, source)
            if picture.is_mask(_pixels(source, source.range[0])):
                area = picture.objects(light_marks=True)[0] > 0
            else:
                area = _drawn(picture, path, source, None).ids > 0
        else:
            keys = [sheet for sheet in fitting_sheets(sheets, source) if sheet.is_key]
            area = Sheet(shapes=[s for sheet in keys for s in sheet.shapes]).area(source.size)
        if not area.any():
            raise Fault("it marks nothing. Paint the regions to leave out white, on black.")
    return area


def _read(path: Path, source: Source, frames: Sequence[int], trust: bool) -> list[_Reading]:
    if (sheets := _sheets(path, source)) is None:
        if len(frames) > 1:
            raise Fault("it holds one outlined picture, so give one --frame.")
        picture, frame = _picture(path, source), frames[0] if frames else None
        return [
            _Reading(
                path, _from_picture(picture, path, source, frame, trust), picture.holds_numbers
            )
        ]
    for sheet in sheets:
        sheet.shapes = [shape for shape in sheet.shapes if shape.label not in _NO_OBJECTS]
    sheets = fitting_sheets(sheets, source)
    claims = claims_of(sheets, path, source, frames)
    if claims.sheets:
        chosen = _settled(claims, frames, path, source, trust)
    else:
        chosen = {_guessed_frame(_outlines_of(sheets, source)[0], path, source, trust): sheets[0]}
    if any(shape.is_box for sheet in chosen.values() for shape in sheet.shapes):
        log.warning("%s: boxes take in ground as well as people; polygons teach far better", path)
    if len(chosen) < len(sheets) and not frames:
        listed = f"frame{'s' * (len(chosen) > 1)} {', '.join(map(str, chosen))}"
        log.info("%s: learning from %s; --frame chooses others", path, listed)
    kept = [_without_strays(sheet, number, source) for number, sheet in chosen.items()]
    uses = Counter(owner for sheet in kept for owner in {shape.owner for shape in sheet.shapes})
    lasting = {it for it in uses if isinstance(it, int) or (it is not None and uses[it] > 1)}
    return [
        _Reading(
            path,
            replace(outline, frame=number),
            any(shape.owner in lasting for shape in sheet.shapes),
            sheet.is_repeat,
        )
        for outline, number, sheet in zip(_outlines_of(kept, source), chosen, kept, strict=True)
    ]


def _settled(
    claims: Claims, frames: Sequence[int], path: Path, source: Source, trust: bool
) -> dict[int, Sheet]:
    """The sheets to learn from, by the frames that they show."""

    def checked(claims: Claims) -> dict[int, Sheet]:
        chosen = claims.chosen(frames)
        if not trust:
            painted = zip(_outlines_of(list(chosen.values()), source), chosen, strict=True)
            check_frames([replace(it, frame=n) for it, n in painted], claims.clue, path, source)
        return chosen

    if claims.clue == "name" and counts_from_one(claims.outlines(source.size), source):
        log.info("%s: by the fit of its outlines, its names count frames from 1", path)
        claims = replace(claims, sheets={n - 1: it for n, it in claims.sheets.items() if n})
    try:
        return checked(claims)
    except Misplaced:
        may_shift = len(claims.sheets) > 1 and claims.clue in ("name", "file") and not trust
        if not (shift := may_shift and common_shift(claims.outlines(source.size), source)):
            raise
    shifted = claims.shifted(shift, source)
    message = "%s: by the fit of its outlines, its frame %d is frame %d of %s"
    log.warning(message, path, min(shifted.sheets) - shift, min(shifted.sheets), source.path)
    return checked(shifted)


def _outlines_of(sheets: list[Sheet], source: Source) -> list[Outline]:
    ids = iter(_ids_of([shape for sheet in sheets for shape in sheet.shapes]))
    return [_painted(sheet.shapes, [next(ids) for _ in sheet.shapes], source) for sheet in sheets]


def _without_strays(sheet: Sheet, frame: int, source: Source) -> Sheet:
    """CVAT carries a track's last shape on to the end, whether or not its object stays."""
    if all(shape.is_key for shape in sheet.shapes):
        return sheet
    pixels = _pixels(source, frame)

    def stands_out(shape: Shape) -> bool:
        return OutlineFit(shape.draw(source.size)).of(pixels).score > POOR

    kept = [shape for shape in sheet.shapes if shape.is_key or stands_out(shape)]
    return replace(sheet, shapes=kept or sheet.shapes)


def _sheets(path: Path, source: Source) -> list[Sheet] | None:
    """None for a picture."""
    suffix = path.suffix.lower()
    if suffix == ".xml":
        return cvat_sheets(read_xml(path), source.path.stem)
    if suffix == ".zip":
        raise Fault("it is an archive. Unpack it, and name the annotations inside.")
    if suffix != ".json":
        return None
    document = read_json(path)
    if isinstance(document, dict) and "shapes" in document:
        return labelme_sheets(document)
    if isinstance(document, dict) and "annotations" in document:
        return coco_sheets(document)
    raise Fault('it is neither LabelMe JSON, which has "shapes", nor COCO, with "annotations".')


def _ids_of(shapes: list[Shape]) -> list[int]:
    """The user's numbers where they are positive, and the lowest free ones for the rest."""
    owners = [
        (place,) if shape.owner is None else shape.owner for place, shape in enumerate(shapes)
    ]
    ids: dict[object, int] = {n: n for n in owners if isinstance(n, int) and 0 < n <= 2**30}
    free = (number for number in count(1) if number not in ids)
    for owner in owners:
        ids[owner] = ids.get(owner) or next(free)
    return [ids[owner] for owner in owners]


def _painted(shapes: list[Shape], ids: list[int], source: Source) -> Outline:
    painted = np.zeros(source.size[::-1], np.int32)
    labels: dict[int, str] = {}
    for shape, id in zip(limited(shapes), ids, strict=True):
        painted[shape.draw(source.size)] = id
        labels.setdefault(id, shape.label)
    if not painted.any():
        raise Fault("it holds no outlines that enclose any of the picture.")
    return Outline(painted, labels=labels)


def _unnamed(outline: Outline) -> Outline:
    """Shapes without ids do not say who is who in another frame, so they must rename nobody."""
    return Outline((outline.ids > 0).astype(np.int32), outline.frame, binary=True)


def _picture(path: Path, source: Source) -> Picture:
    picture = Picture(path)
    check_size(picture.size, source)
    return picture


def _from_picture(
    picture: Picture, path: Path, source: Source, frame: int | None, trust: bool
) -> Outline:
    if not picture.is_mask(_pixels(source, source.range[0] if frame is None else frame)):
        return _drawn(picture, path, source, frame)
    ids, binary = picture.objects()
    if not ids.any():
        raise Fault("it holds no outlines: it is all one colour. Paint the people white, on black.")
    outline = Outline(ids, binary=binary)
    if frame is None:
        return replace(outline, frame=_guessed_frame(outline, path, source, trust))
    outline = replace(outline, frame=frame)
    if not trust:
        check_frames([outline], "flag", path, source)
    return outline


def _drawn(picture: Picture, path: Path, source: Source, frame: int | None) -> Outline:
    if frame is None:
        frame = frames_showing([(0, picture.shown, None)], source)[0]
        if frame is None:
            raise not_a_frame(source)
        log.info("%s: drawn on frame %d", path, frame)
        pixels = _pixels(source, frame)
    else:
        pixels = _pixels(source, frame)
        _check_shown(picture, pixels, frame, source)
    try:
        inside, loose = enclosed(marker_lines(pixels, picture.shown))
    except VidbwError as error:
        raise Fault(f"no outlines were found over frame {frame}: {error}") from None
    if not inside.any():
        raise Fault("it holds no outlines that are closed. Draw all the way round each person.")
    if loose.sum() > max(source.size) / 10:
        y, x = np.argwhere(loose)[0]
        log.warning("%s: the line at %d,%d is not closed, and is left out", path, x, y)
    return Outline(inside.astype(np.int32), frame, binary=True)


def _check_shown(picture: Picture, pixels: Pixels, frame: int, source: Source) -> None:
    """Over the wrong frame, whatever has moved would be taken for lines."""
    if (stray := stray_share(pixels, picture.shown)) > _STRAY_ON_OWN_FRAME:
        shown = frames_showing([(0, picture.shown, None)], source)[0]
        if shown is not None and stray_share(_pixels(source, shown), picture.shown) < stray / 2:
            raise shows_other_frame(shown, frame)


def _guessed_frame(outline: Outline, path: Path, source: Source, trust: bool) -> int:
    """For outlines that come without their picture: by the file's name, or by where they fit."""
    if source.is_still:
        return 0
    if (named := frames_named([path.stem], source)[0]) is not None:
        named -= counts_from_one([replace(outline, frame=named)], source)
        if not trust:
            check_frames([replace(outline, frame=named)], "name", path, source)
        return named
    if (frame := frame_fitting(outline.ids > 0, source)) is None:
        raise Fault("it does not tell which frame is outlined. Say so with --frame N.")
    log.info("%s: the outlines fit frame %d best; if that is wrong, give --frame", path, frame)
    return frame


def _pixels(source: Source, number: int) -> Pixels:
    frames = list(source.frames(number, number + 1))
    if frames:
        return frames[0].pixels
    raise missing_frame(number, source)
