"""The pictures in a TIFF's pages, through imageio."""

import mmap
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import imagecodecs
import imageio.v3 as imageio
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from vidbw.io.depth import Picture, Samples, image_of
from vidbw.io.tiff_layout import ONE_FILE, Layout

_MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "P",
}


@contextmanager
def open_pages(path: Path, layout: Layout, most_pixels: int) -> Iterator[Callable[[int], Picture]]:
    """Give a function that reads a page, upright."""
    with ExitStack() as stack:
        # Opened here, because imageio takes some names for addresses or archives.
        file = stack.enter_context(path.open("rb"))
        pixels: Any = stack.enter_context(imageio.imopen(file, "r", plugin="tifffile", **ONE_FILE))
        # imageio's own view of the tags fails on harmless faults, such as an unknown unit.
        tags = stack.enter_context(TiffFile(path, **ONE_FILE))

        @cache
        def through_pillow() -> Image.Image:
            # Given a name, Pillow maps the file, and scrambles a picture that lies on its side.
            return Image.open(stack.enter_context(path.open("rb")), formats=["TIFF"])

        def read(number: int) -> Picture:
            page = tags.pages.get(0 if layout.planes_at else number).aspage()
            if page.imagewidth * page.imagelength > most_pixels or page.size > 8 * most_pixels:
                raise Image.DecompressionBombError
            if not page.size:
                raise ValueError("a page has no pixels")
            if layout.planes_at:
                stored = np.dtype(page.dtype).newbyteorder(tags.byteorder)
                start = layout.planes_at + number * page.nbytes
                values = np.fromfile(path, stored, page.size, offset=start)
                return _picture(values.astype(page.dtype, copy=False), page)
            if not _is_plain(page):
                through_pillow().seek(number)
                return ImageOps.exif_transpose(through_pillow())
            if page.compression == COMPRESSION.LZW:
                # By libtiff: damaged data can crash the LZW decoder that tifffile would call.
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                    return _picture(imagecodecs.tiff_decode(data, number), page)
            return _picture(pixels.read(index=..., page=number), page)

        yield read


def _is_plain(page: TiffPage) -> bool:
    """Whether the samples are grey, RGB or palette entries as they stand.

    tifffile leaves inks, Lab, YCbCr and sub-byte levels to its caller. Pillow converts them.
    """
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    return page.photometric in _MODES and np.min(page.bitspersample) >= (9 if is_jpeg else 8)


def _picture(values: NDArray[Any], page: TiffPage) -> Picture:
    planes, _, height, width, channels = page.shaped
    values = values.reshape(planes, height, width, channels).transpose(1, 2, 0, 3)
    values = _upright(values.reshape(height, width, -1), page.tags.valueof("Orientation", 1))
    mode = _MODES[page.photometric]
    # Some writers add alpha to RGB without saying so.
    extra = (*page.extrasamples, EXTRASAMPLE.UNASSALPHA)[0]
    if values.shape[2] > len(mode) and extra != EXTRASAMPLE.UNSPECIFIED:
        mode += "a" if extra == EXTRASAMPLE.ASSOCALPHA else "A"
    values = values[..., : len(mode)]
    is_inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    if values.dtype != np.uint8:
        mode = mode.replace("P", "L")
        return Samples(values, page.bitspersample, mode, is_inverted, page.iccprofile)
    if mode == "RGB" and not page.iccprofile:
        return np.ascontiguousarray(values)
    if is_inverted:
        values[..., 0] = 255 - values[..., 0]
    image = image_of(values, mode, page.iccprofile)
    if page.photometric == PHOTOMETRIC.PALETTE:
        image.putpalette(
            (np.transpose(page.tags["ColorMap"].value) >> 8).astype(np.uint8).tobytes()
        )
    return image


def _upright(values: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return values[::down, ::across]
