"""Single pictures, in and out."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from vidbw.errors import VidbwError
from vidbw.frames import Pixels

MAX_PIXELS = 250_000_000
STILL_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".pnm", ".ppm", ".psd", ".tga", ".tif", ".tiff", ".webp"),
)
# Named one by one, because Pillow would also hand PostScript to Ghostscript.
_COMMON_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM")
_RARE_FORMATS = ("TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000", "PSD", "TGA")
_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_lzw"}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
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
    with _opened(Path(path)) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            image = _eight_bit(image)
        profile = image.info.get("icc_profile")
        if image.has_transparency_data:
            image = image.convert("RGBA")
        if profile and image.mode in ("RGB", "RGBA", "CMYK"):
            image = _in_srgb(image, profile)
        if image.mode == "RGBA":
            return on_white(np.asarray(image))
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def read_labels(path: Path) -> NDArray[Any]:
    """Return a label picture's stored values, upright.

    Palette indices and grey of any depth come as (height, width); the rest as RGB or RGBA.
    """
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        plain = {"1": "L", "LA": "RGBA", "PA": "RGBA", "CMYK": "RGB"}.get(image.mode)
        return np.array(image.convert(plain) if plain else image)


def read_with_alpha(path: Path) -> Pixels:
    """Return a picture upright, as 8-bit RGBA."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        shallow = _eight_bit(image) if image.mode.startswith(("I", "F")) else image
        return np.array(shallow.convert("RGBA"))


def is_animation(path: Path) -> bool:
    with _opened(path) as image:
        return image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)


def write_still(path: Path, pixels: Pixels) -> None:
    """Write grey, RGB or RGBA pixels in the format that the suffix names."""
    if path.suffix.lower() == ".png":
        path.write_bytes(encode_png(pixels))
        return
    # Encoded in memory, because the C libraries print their own complaints about a full disk.
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, **_SAVE_OPTIONS[path.suffix.lower()])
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


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with _identified(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large(path)
            yield image
    except Image.DecompressionBombError:
        raise too_large(path) from None
    except UnidentifiedImageError:
        raise VidbwError(f"{path}: not a picture in any format that can be read.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        # Pillow's decoders raise all of these for damaged files.
        reason = getattr(error, "strerror", None) or f"the picture is damaged ({error})"
        raise VidbwError(f"{path}: cannot be read: {reason}".strip()) from error


def _identified(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_COMMON_FORMATS)
    except UnidentifiedImageError:
        import pillow_heif

        pillow_heif.register_heif_opener()
        return Image.open(path, formats=_RARE_FORMATS)


def _eight_bit(image: Image.Image) -> Image.Image:
    values = np.nan_to_num(np.asarray(image, np.float32))
    white = 1 if image.mode == "F" else 65535
    values *= 255 / max(white, values.max())
    return Image.fromarray(values.clip(0, 255).round().astype(np.uint8))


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
