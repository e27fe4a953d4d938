"""Open image files within vidbw's limits, and leave Pillow's process-wide settings as they are.

`Image.open` obeys a global limit on pixels, which is below what phones take, and reads HEIF only
through a global registration. So Pillow's plugins are called directly.
"""

import re
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from PIL import Image, UnidentifiedImageError

from vidbw.errors import VidbwError

MAX_PIXELS = 250_000_000
# Most are TIFFs inside, whose first page is only a thumbnail.
RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq"),
    *(".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl"),
    *(".sr2", ".srf", ".srw", ".x3f"),
)
# Pillow and tifffile raise all of these for damaged files.
_DECODER_ERRORS = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, LookupError),
    *(ArithmeticError, AttributeError, struct.error),
)
_OVER_LIMIT = (Image.DecompressionBombError, Image.DecompressionBombWarning)
# Named one by one, because Pillow would also hand PostScript to Ghostscript.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000", "PSD", "TGA")
_IGNORE_FAULTY_EXIF = ("ignore", None, Warning, re.compile("PIL.TiffImagePlugin"), 0)
_LIMIT_LOCK = threading.RLock()


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Yield a file's image, not yet decoded. Use it within `decoder_errors`."""
    try:
        image = _identify(path)
    except _OVER_LIMIT:  # WebP and GIF check Pillow's limit as they open.
        with allowing_pixels(MAX_PIXELS):
            image = _identify(path)
    with image:
        if (pixels := image.width * image.height) > MAX_PIXELS:
            raise too_large(path)
        with allowing_pixels(pixels if image.format in ("GIF", "TIFF") else 0):
            yield image


@contextmanager
def allowing_pixels(count: int) -> Iterator[None]:
    """Lift Pillow's limit for the block if it is below `count`, for plugins that check it."""
    with _LIMIT_LOCK:
        limit = Image.MAX_IMAGE_PIXELS
        if limit is not None and count > limit:
            try:
                Image.MAX_IMAGE_PIXELS = MAX_PIXELS
                yield
            finally:
                Image.MAX_IMAGE_PIXELS = limit
            return
    yield


@contextmanager
def decoder_errors(path: Path) -> Iterator[None]:
    """Refuse camera raw, and turn whatever a decoder raises into a message about the file."""
    if path.suffix.lower() in RAW_SUFFIXES:
        raise camera_raw(path)
    # `catch_warnings` would put back the whole list, and so undo other threads' changes.
    filters: Any = warnings.filters
    filters.insert(0, _IGNORE_FAULTY_EXIF)
    try:
        yield
    except _OVER_LIMIT:
        raise too_large(path) from None
    except UnidentifiedImageError:
        raise VidbwError(f"{path}: not a picture in any format that can be read.") from None
    except _DECODER_ERRORS as error:
        reason = getattr(error, "strerror", None) or f"the picture is damaged ({error})"
        raise VidbwError(f"{path}: cannot be read: {reason}".strip()) from error
    finally:
        with suppress(ValueError):
            filters.remove(_IGNORE_FAULTY_EXIF)


def file_head(path: Path) -> bytes:
    """Return enough of a file's start to tell its format."""
    with path.open("rb") as file:
        return file.read(128)


def too_large(path: Path) -> VidbwError:
    """Return the error for an image or a video frame of over `MAX_PIXELS`."""
    return VidbwError(
        f"{path}: the picture has over {MAX_PIXELS // 10**6} megapixels. Scale it down first."
    )


def camera_raw(path: Path) -> VidbwError:
    """Return the error for a file of undeveloped sensor data."""
    return VidbwError(f"{path}: camera raw cannot be read. Develop it to TIFF, PNG or JPEG first.")


def _identify(path: Path) -> Image.Image:
    head = file_head(path)
    Image.preinit()
    for name in _FORMATS:
        if name not in Image.OPEN:
            Image.init()
        factory, accepts = Image.OPEN[name]
        with suppress(SyntaxError, IndexError, TypeError, struct.error):  # "Not my format."
            if accepts is None or accepts(head) is True:
                return factory(path, None)  # type: ignore[arg-type]
    import pillow_heif

    with suppress(SyntaxError):
        if pillow_heif.is_supported(head):
            return pillow_heif.HeifImageFile(path)  # type: ignore[no-untyped-call]
    raise UnidentifiedImageError
