"""Which of a TIFF's pages are frames, and which are thumbnails, channels or slices."""

import logging
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tifffile

from vidbw.io.image_opening import camera_raw

ONE_FILE: dict[str, Any] = {"_multifile": False, "is_mmstack": False, "is_ndtiff": False}
"""A source is one file. These options keep tifffile from opening others that it names."""

_NOT_A_FRAME = tifffile.FILETYPE.REDUCEDIMAGE | tifffile.FILETYPE.MASK
_THUMBNAIL = 0.6
"""A page with no more than this share of the largest one's sides is a reduced copy."""
_MOST_CHANNELS = 4
_SECONDS = {"ms": 0.001, "msec": 0.001, "s": 1, "sec": 1, "min": 60, "h": 3600, "hr": 3600}

# We report damage ourselves, and without a handler Python would print these too.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class TiffLayout:
    pages: Sequence[int]
    """The page of each frame."""
    data_offset: int | None = None
    """Where the pixels begin, if pages follow each other as bare planes. ImageJ needs no more."""
    planes_per_frame: int = 1
    """How many channels, slices and positions there are, of which a frame is the first."""
    is_truncated: bool = False
    rate: float | None = None
    """Frames a second, if the interval between them is recorded."""


def read_layout(path: Path) -> TiffLayout:
    """Return which pages are frames, from the tags alone. Camera raw is refused."""
    with tifffile.TiffFile(path, **ONE_FILE) as tiff:
        if _is_camera_raw(tiff):
            raise camera_raw(path)
        layout = _by_imagej(tiff) or _by_axes(tiff) or _page_by_page(tiff)
        return replace(layout, rate=_rate(tiff)) if len(layout.pages) > 1 else layout


def _rate(tiff: tifffile.TiffFile) -> float | None:
    stated = tiff.imagej_metadata or {}
    interval, unit = stated.get("finterval"), stated.get("tunit", "s")
    if tiff.is_ome:
        found = dict(re.findall(r' (TimeIncrement(?:Unit)?)="([^"]*)"', tiff.ome_metadata or ""))
        interval, unit = found.get("TimeIncrement"), found.get("TimeIncrementUnit", "s")
    with suppress(TypeError, ValueError, KeyError, ZeroDivisionError):
        rate = 1 / (float(str(interval)) * _SECONDS[unit]) if interval else float(stated["fps"])
        return rate if 0 < rate < math.inf else None
    return None


def _is_camera_raw(tiff: tifffile.TiffFile) -> bool:
    first = tiff.pages.first
    tiff.filehandle.seek(8)
    is_canon = tiff.filehandle.read(4) == b"CR\x02\x00"
    # The others begin with a thumbnail, and keep the sensor's data below it.
    is_preview = first.is_reduced and bool(first.subifds)
    return is_canon or is_preview or first.is_dng or first.photometric == tifffile.PHOTOMETRIC.CFA


def _by_imagej(tiff: tifffile.TiffFile) -> TiffLayout | None:
    stated = tiff.imagej_metadata or {}
    count, first = int(stated.get("images", 1)), tiff.pages.first
    if count < 2 or first.shaped[0] > 1:
        return None
    names = {"T": "frames", "Z": "slices", "C": "channels"}
    sizes = {axis: int(stated.get(name, 1)) for axis, name in names.items()}
    if math.prod(sizes.values()) != count:
        sizes = {"T": count}
    start, present = None, len(tiff.pages)
    if present < count and first.is_final:  # Over 4 GB, or cut off before the later pages' tags.
        start = first.dataoffsets[0]
        present = max(1, (tiff.filehandle.size - start) // first.nbytes)
    pages = _along_time(sizes)
    kept = range(0, min(pages.stop, present), pages.step)
    return TiffLayout(kept, start, count // len(pages), is_truncated=present < count)


def _by_axes(tiff: tifffile.TiffFile) -> TiffLayout | None:
    """Follow the axes that OME, Zeiss, MetaMorph or tifffile itself has recorded."""
    first = tiff.pages.first
    has_axes = tiff.is_ome or tiff.is_lsm or '"axes"' in (first.shaped_description or "")
    if not (
        tiff.is_stk or '"truncated"' in first.description or (has_axes and len(tiff.pages) > 1)
    ):
        return None
    series = tiff.series[0]
    sizes = dict(zip(series.axes, series.shape, strict=True))
    sizes = {axis: size for axis, size in sizes.items() if axis not in first.axes}
    count = math.prod(sizes.values())
    if count == 1 or count * first.size != series.size:
        return None
    planes = _along_time(sizes)
    per_frame = count // len(planes)
    if series.is_truncated:
        return TiffLayout(planes, series.dataoffset, per_frame)
    if not tiff.is_ome and not tiff.is_lsm and len(tiff.series) > 1:
        return None  # Written piece by piece.
    pages = [page.treeindex[0] for plane in planes if (page := series[plane]) is not None]
    positions = sum(other.shape == series.shape for other in tiff.series)
    return TiffLayout(pages, None, per_frame * positions, _is_truncated(tiff)) if pages else None


def _along_time(sizes: dict[str, int]) -> range:
    """Return the planes that step through time, or else depth, with every other axis at 0."""
    axes = [axis for axis, size in sizes.items() if size > 1]
    # A plain stack is often saved with its pages called channels.
    steps = [
        axis for axis in axes if axis != "C" or (axes == ["C"] and sizes["C"] > _MOST_CHANNELS)
    ]
    if not steps:
        return range(1)
    axis = "T" if "T" in steps else steps[0]
    stride = math.prod(sizes[inner] for inner in axes[axes.index(axis) + 1 :])
    return range(0, sizes[axis] * stride, stride)


def _page_by_page(tiff: tifffile.TiffFile) -> TiffLayout:
    sizes: dict[int, tuple[int, int]] = {}
    is_truncated = False
    for number in range(len(tiff.pages)):
        try:
            page = tiff.pages.get(number).aspage()
        except tifffile.TiffFileError:
            is_truncated = True
            break
        if not page.subfiletype & _NOT_A_FRAME:
            sizes[number] = page.imagewidth, page.imagelength
    width, height = max(sizes.values(), key=math.prod, default=(0, 0))
    pages = [n for n, (w, h) in sizes.items() if w > _THUMBNAIL * width or h > _THUMBNAIL * height]
    return TiffLayout(pages or [0], is_truncated=is_truncated or _is_truncated(tiff))


def _is_truncated(tiff: tifffile.TiffFile) -> bool:
    """Whether the last page that can be found points to a further one."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))
