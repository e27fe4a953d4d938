"""A program that uses vidbw finds Pillow's settings as it left them."""

import subprocess
import sys
import warnings

import numpy as np
import pillow_heif
import pytest
from PIL import Image

import vidbw
from vidbw.io import image_opening, tiff

pytestmark = pytest.mark.filterwarnings("error")

HOST = """
import sys, warnings
from PIL import Image

def settings():
    Image.init()
    ours = [it for it in warnings.filters if "PIL" in repr(it)]
    return Image.MAX_IMAGE_PIXELS, ours, sorted(Image.OPEN), dict(Image.EXTENSION)

before = settings()
import vidbw
for name in vidbw.__all__:
    getattr(vidbw, name)
for path in sys.argv[1:]:
    assert vidbw.read_still(path).shape == (48, 64, 3)
assert settings() == before
"""
SUFFIXES = ("png", "jpg", "bmp", "gif", "ppm", "tif", "webp", "avif", "jp2", "tga")


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    image = Image.fromarray(np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8))
    for suffix in SUFFIXES:
        image.save(folder / f"a.{suffix}", disposal=2)
    pillow_heif.from_pillow(image).save(folder / "a.heic")
    image.convert("CMYK").save(folder / "inks.tif", compression="tiff_lzw")  # Pillow decodes it.
    return sorted(folder.iterdir())


def test_importing_and_reading_change_nothing(images):
    subprocess.run([sys.executable, "-c", HOST, *images], check=True)


@pytest.mark.parametrize("limit", [100, 2000, None])
def test_images_over_pillows_limit_open(images, limit, monkeypatch):
    """Pillow warns above its limit, and refuses above twice that."""
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    for path in images:
        assert vidbw.read_still(path).shape == (48, 64, 3)
        assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("limit", [100, None])
def test_images_over_our_limit_are_refused(images, limit, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    for module in image_opening, tiff:
        monkeypatch.setattr(module, "MAX_PIXELS", 3000)
    for path in images:
        with pytest.raises(vidbw.VidbwError, match="megapixels"):
            vidbw.read_still(path)
        assert limit == Image.MAX_IMAGE_PIXELS


def test_a_photograph_of_a_hundred_megapixels_opens(tmp_path):
    Image.new("L", (12_000, 8000)).save(tmp_path / "a.jpg")
    assert Image.MAX_IMAGE_PIXELS < 12_000 * 8000
    assert vidbw.open_source(tmp_path / "a.jpg").size == (12_000, 8000)


def test_faulty_exif_data_is_passed_over_quietly(tmp_path):
    Image.new("L", (4, 3)).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0")
    filters = list(warnings.filters)
    assert vidbw.read_still(tmp_path / "a.jpg").shape == (3, 4, 3)
    assert warnings.filters == filters
    with pytest.warns(UserWarning, match="EXIF"), Image.open(tmp_path / "a.jpg") as image:
        image.getexif()
