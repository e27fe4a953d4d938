"""Read and write still images."""

import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from vidbw.frames import Pixels
from vidbw.io.bit_depth import DeepImage, Levels, StoredImage
from vidbw.io.image_opening import decoder_errors, file_head, open_image

if TYPE_CHECKING:
    from vidbw.io.tiff_layout import TiffLayout

STILL_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".pnm", ".ppm", ".psd", ".tga", ".tif", ".tiff", ".webp"),
)
# TIFF and BigTIFF in both byte orders.
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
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


def read_still(path: Path | str) -> Pixels:
    """Read an image as a viewer shows it: upright, in sRGB, and laid on white.

    Args:
        path: A still of up to 250 megapixels. Of an animation or a stack, the first frame is read.

    Returns:
        A (height, width, 3) uint8 RGB array.

    Raises:
        VidbwError: The file is missing, damaged, too large, or in no format that is read.
    """
    return to_srgb(read_stored(Path(path))[0])


def read_still_and_alpha(path: Path) -> tuple[Pixels, Pixels | None]:
    """Return what `read_still` does, and the image's alpha if it has any."""
    stored, _ = read_stored(path)
    if isinstance(stored, np.ndarray):
        return stored, None
    if not (image := _to_pillow(stored)).has_transparency_data:
        return to_srgb(image), None
    return to_srgb(image), np.array(image.convert("RGBA").getchannel("A"))


def read_labels(path: Path) -> NDArray[Any]:
    """Return a label image's stored values, upright.

    Palette indices and grey of any depth come as (height, width); the rest as RGB or RGBA.
    """
    stored, _ = read_stored(path)
    if isinstance(stored, DeepImage) and stored.mode == "L":
        return np.array(stored.values[..., 0])
    image = _to_pillow(stored)
    plain = {"1": "L", "LA": "RGBA", "PA": "RGBA", "CMYK": "RGB"}.get(image.mode)
    return np.array(image.convert(plain) if plain else image)


def read_with_alpha(path: Path) -> Pixels:
    """Return an image upright, as 8-bit RGBA."""
    return np.array(_to_pillow(read_stored(path)[0]).convert("RGBA"))


def read_stored(path: Path) -> tuple[StoredImage, bool]:
    """Return a file's first image as stored, but upright, and whether more frames follow."""
    if layout := tiff_layout(path):
        from vidbw.io.tiff import open_frames

        with open_frames(path, layout) as read:
            return read(0), len(layout.pages) > 1
    with decoder_errors(path), open_image(path) as image:
        has_more = _is_animated(image) or is_heif_sequence(path)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            return DeepImage(np.asarray(image)[..., None], 16), has_more
        return image, has_more


def to_srgb(stored: StoredImage, levels: Levels | None = None) -> Pixels:
    """Return a stored image as 8-bit sRGB, on white. `levels` scale one of more than 8 bits."""
    if isinstance(stored, np.ndarray):
        return stored
    image = _to_pillow(stored, levels)
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        image = image.convert("RGBA")
    if profile and image.mode in ("RGB", "RGBA", "CMYK"):
        image = _apply_profile(image, profile)
    if image.mode == "RGBA":
        return on_white(np.asarray(image))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def tiff_layout(path: Path) -> "TiffLayout | None":
    """Return which pages are frames, or None if the file is no TIFF."""
    with decoder_errors(path):
        if file_head(path)[:4] not in _TIFF_MARKS:
            return None
        from vidbw.io.tiff_layout import read_layout  # Slow to import, so only for a TIFF.

        return read_layout(path)


def is_animation(path: Path) -> bool:
    """Return whether an image file holds timed frames, and so is read as video."""
    with decoder_errors(path):
        if is_heif_sequence(path):
            return True
        with open_image(path) as image:
            return _is_animated(image)


def is_heif_sequence(path: Path) -> bool:
    """Return whether an AVIF or HEIF file holds a timed track, by its first box's brands."""
    head = file_head(path)
    brands = {head[at : at + 4] for at in range(8, min(int.from_bytes(head[:4]), len(head)), 4)}
    return head[4:8] == b"ftyp" and not brands.isdisjoint((b"avis", b"msf1"))


def write_still(path: Path, pixels: Pixels, dpi: float | None = None) -> None:
    """Write grey, RGB or RGBA pixels in the format that the suffix names, to print at `dpi`."""
    suffix = path.suffix.lower()
    if suffix == ".png" and dpi is None:
        path.write_bytes(encode_png(pixels))
        return
    # Encoded in memory, because the C libraries print their own complaints about a full disk.
    encoded = io.BytesIO()
    options: dict[str, Any] = _SAVE_OPTIONS[suffix] | ({} if dpi is None else {"dpi": (dpi, dpi)})
    Image.fromarray(pixels).save(encoded, **options)
    path.write_bytes(encoded.getbuffer())


def on_white(rgba: Pixels) -> Pixels:
    """Return RGBA pixels, not premultiplied, composited over white as RGB."""
    image = Image.fromarray(rgba)
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image)
    return np.array(paper)


def _is_animated(image: Image.Image) -> bool:
    return image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)


def _to_pillow(stored: StoredImage, levels: Levels | None = None) -> Image.Image:
    if isinstance(stored, np.ndarray):
        return Image.fromarray(stored)
    return stored.to_8_bit(levels) if isinstance(stored, DeepImage) else stored


def _apply_profile(image: Image.Image, profile: bytes) -> Image.Image:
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
    """Return grey, RGB or RGBA pixels as the bytes of a PNG file."""
    # OpenCV's encoder is set for speed, and takes a fraction of Pillow's time.
    import cv2

    if pixels.ndim == 3:
        order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = np.asarray(cv2.cvtColor(pixels, order), np.uint8)
    return cv2.imencode(".png", pixels)[1].tobytes()
