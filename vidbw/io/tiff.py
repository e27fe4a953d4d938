"""The images in a TIFF's pages, through imageio."""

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
from PIL import ImageOps
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from vidbw.io.bit_depth import DeepImage, StoredImage, pillow_image
from vidbw.io.image_opening import MAX_PIXELS, allowing_pixels, decoder_errors, too_large
from vidbw.io.tiff_layout import ONE_FILE, TiffLayout

_MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "P",
}


@contextmanager
def open_frames(path: Path, layout: TiffLayout) -> Iterator[Callable[[int], StoredImage]]:
    """Yield a function that reads a frame by its number, upright, or raises VidbwError."""
    with ExitStack() as stack:
        with decoder_errors(path):
            # Opened here, because imageio takes some names for addresses or archives.
            file = stack.enter_context(path.open("rb"))
            pixels: Any = imageio.imopen(file, "r", plugin="tifffile", **ONE_FILE)
            stack.enter_context(pixels)
            # imageio's own view of the tags fails on harmless faults, such as an unknown unit.
            tags = stack.enter_context(TiffFile(path, **ONE_FILE))

        @cache
        def through_pillow() -> TiffImageFile:
            # Given a name, Pillow maps the file, and scrambles an image that lies on its side.
            return TiffImageFile(stack.enter_context(path.open("rb")))

        @decoder_errors(path)
        def read(frame: int) -> StoredImage:
            number = layout.pages[frame]
            page = tags.pages.get(0 if layout.data_offset else number).aspage()
            area = page.imagewidth * page.imagelength
            if area > MAX_PIXELS or page.size > 8 * MAX_PIXELS:
                raise too_large(path)
            if not page.size:
                raise ValueError("a page has no pixels")
            if layout.data_offset:
                stored = np.dtype(page.dtype).newbyteorder(tags.byteorder)
                start = layout.data_offset + number * page.nbytes
                values = np.fromfile(path, stored, page.size, offset=start)
                return _image(values.astype(page.dtype, copy=False), page)
            if not _is_plain(page):
                with allowing_pixels(area):
                    through_pillow().seek(number)
                    return ImageOps.exif_transpose(through_pillow())
            if page.compression == COMPRESSION.LZW:
                # By libtiff: damaged data can crash the LZW decoder that tifffile would call.
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                    return _image(imagecodecs.tiff_decode(data, number), page)
            return _image(pixels.read(index=..., page=number), page)

        yield read


def _is_plain(page: TiffPage) -> bool:
    """Whether the samples are grey, RGB or palette entries as they stand.

    tifffile leaves inks, Lab, YCbCr and sub-byte levels to its caller. Pillow converts them.
    """
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    return page.photometric in _MODES and np.min(page.bitspersample) >= (9 if is_jpeg else 8)


def _image(values: NDArray[Any], page: TiffPage) -> StoredImage:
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
        return DeepImage(values, page.bitspersample, mode, is_inverted, page.iccprofile)
    if mode == "RGB" and not page.iccprofile:
        return np.ascontiguousarray(values)
    if is_inverted:
        values[..., 0] = 255 - values[..., 0]
    image = pillow_image(values, mode, page.iccprofile)
    if page.photometric == PHOTOMETRIC.PALETTE:
        palette = np.transpose(page.tags["ColorMap"].value) >> 8
        image.putpalette(palette.astype(np.uint8).tobytes())
    return image


def _upright(values: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return values[::down, ::across]
