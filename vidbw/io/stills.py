"""Single pictures, in and out."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from vidbw.errors import VidbwError
from vidbw.frames import Pixels
from vidbw.io.depth import Levels, Picture, Samples

if TYPE_CHECKING:
    from vidbw.io.tiff_layout import Layout

MAX_PIXELS = 250_000_000
STILL_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".pnm", ".ppm", ".psd", ".tga", ".tif", ".tiff", ".webp"),
)
# Most are TIFFs inside, whose first page is only a thumbnail.
RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq"),
    *(".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl"),
    *(".sr2", ".srf", ".srw", ".x3f"),
)
# TIFF and BigTIFF in both byte orders.
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Pillow and tifffile raise all of these for damaged files.
_DECODER_ERRORS = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, LookupError),
    *(ArithmeticError, AttributeError, struct.error),
)
# Named one by one, because Pillow would also hand PostScript to Ghostscript.
_COMMON_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM")
_RARE_FORMATS = ("TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000", "PSD", "TGA")
_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_lzw"}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": {"format": "WEBP", "lossless": True, "method": 1, "quality": 25},
}

# Pillow's own limit is process-wide, and below what phones take.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # About cameras' faulty EXIF data.


def read_still(path: Path | str) -> Pixels:
    """Return a picture as a viewer shows it: upright, 8-bit sRGB, on white."""
    return shown(read_picture(Path(path))[0])


def read_labels(path: Path) -> NDArray[Any]:
    """Return a label picture's stored values, upright.

    Palette indices and grey of any depth come as (height, width); the rest as RGB or RGBA.
    """
    picture, _ = read_picture(path)
    if isinstance(picture, Samples) and picture.mode == "L":
        return np.array(picture.values[..., 0])
    image = _eight_bit(picture)
    plain = {"1": "L", "LA": "RGBA", "PA": "RGBA", "CMYK": "RGB"}.get(image.mode)
    return np.array(image.convert(plain) if plain else image)


def read_with_alpha(path: Path) -> Pixels:
    """Return a picture upright, as 8-bit RGBA."""
    return np.array(_eight_bit(read_picture(path)[0]).convert("RGBA"))


def read_picture(path: Path) -> tuple[Picture, bool]:
    """Return a file's first picture as stored, but upright, and whether more frames follow."""
    with reading(path):
        if layout := tiff_layout(path):
            from vidbw.io.tiff import open_pages

            with open_pages(path, layout, MAX_PIXELS) as read:
                return read(layout.pages[0]), len(layout.pages) > 1
        with _identified(path) as image:
            has_more = _is_animated(image) or is_picture_sequence(path)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith(("I", "F")):
                return Samples(np.asarray(image)[..., None], 16), has_more
            return image, has_more


def shown(picture: Picture, levels: Levels | None = None) -> Pixels:
    """Return a stored picture as 8-bit sRGB, on white."""
    if isinstance(picture, np.ndarray):
        return picture
    image = _eight_bit(picture, levels)
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        image = image.convert("RGBA")
    if profile and image.mode in ("RGB", "RGBA", "CMYK"):
        image = _in_srgb(image, profile)
    if image.mode == "RGBA":
        return on_white(np.asarray(image))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def tiff_layout(path: Path) -> "Layout | None":
    """Return which pages are frames, or None if the file is no TIFF."""
    with reading(path):
        if _head(path)[:4] not in _TIFF_MARKS:
            return None
        from vidbw.io.tiff_layout import read_layout  # Slow to import, so only for a TIFF.

        layout = read_layout(path)
    if layout.is_camera_raw:
        raise camera_raw(path)
    return layout


def is_animation(path: Path) -> bool:
    with reading(path):
        if is_picture_sequence(path):
            return True
        with _identified(path) as image:
            return _is_animated(image)


def is_picture_sequence(path: Path) -> bool:
    """Whether an AVIF or HEIF file holds a timed track, by the brands in its first box."""
    head = _head(path)
    brands = {head[at : at + 4] for at in range(8, min(int.from_bytes(head[:4]), len(head)), 4)}
    return head[4:8] == b"ftyp" and not brands.isdisjoint((b"avis", b"msf1"))


def write_still(path: Path, pixels: Pixels, dpi: float | None = None) -> None:
    """Write grey, RGB or RGBA pixels in the format that the suffix names."""
    suffix = path.suffix.lower()
    if suffix == ".png" and dpi is None:
        path.write_bytes(encode_png(pixels))
        return
    # Encoded in memory, because the C libraries print their own complaints about a full disk.
    encoded = io.BytesIO()
    options = _SAVE_OPTIONS[suffix]
    if dpi is not None:
        options = options | {"dpi": (dpi, dpi)}
    Image.fromarray(pixels).save(encoded, **options)
    path.write_bytes(encoded.getbuffer())


def on_white(rgba: Pixels) -> Pixels:
    image = Image.fromarray(rgba)
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image)
    return np.array(paper)


def too_large(path: Path) -> VidbwError:
    return VidbwError(
        f"{path}: the picture has over {MAX_PIXELS // 10**6} megapixels. Scale it down first."
    )


def camera_raw(path: Path) -> VidbwError:
    return VidbwError(f"{path}: camera raw cannot be read. Develop it to TIFF, PNG or JPEG first.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuse camera raw, and turn whatever a decoder raises into a message about the file."""
    if path.suffix.lower() in RAW_SUFFIXES:
        raise camera_raw(path)
    try:
        yield
    except Image.DecompressionBombError:
        raise too_large(path) from None
    except UnidentifiedImageError:
        raise VidbwError(f"{path}: not a picture in any format that can be read.") from None
    except _DECODER_ERRORS as error:
        reason = getattr(error, "strerror", None) or f"the picture is damaged ({error})"
        raise VidbwError(f"{path}: cannot be read: {reason}".strip()) from error


def _identified(path: Path) -> Image.Image:
    try:
        image = Image.open(path, formats=_COMMON_FORMATS)
    except UnidentifiedImageError:
        import pillow_heif

        pillow_heif.register_heif_opener()
        image = Image.open(path, formats=_RARE_FORMATS)
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise too_large(path)
    return image


def _is_animated(image: Image.Image) -> bool:
    return image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(128)


def _eight_bit(picture: Picture, levels: Levels | None = None) -> Image.Image:
    if isinstance(picture, np.ndarray):
        return Image.fromarray(picture)
    return picture.eight_bit(levels) if isinstance(picture, Samples) else picture


def _in_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    from PIL import ImageCms

    # Viewers ignore a profile that is broken or does not fit the picture.
    with suppress(ImageCms.PyCMSError, OSError):
        stored = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if not (stored.profile.profile_description or "").startswith("sRGB"):
            mode = "RGBA" if image.mode == "RGBA" else "RGB"
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, stored, srgb, outputMode=mode) or image
    return image


def encode_png(pixels: Pixels) -> bytes:
    # OpenCV's encoder is set for speed, and takes a fraction of Pillow's time.
    import cv2

    if pixels.ndim == 3:
        order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = np.asarray(cv2.cvtColor(pixels, order), np.uint8)
    return cv2.imencode(".png", pixels)[1].tobytes()
