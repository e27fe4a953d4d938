import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from vidbw.errors import VidbwError
from vidbw.io.sources import open_source
from vidbw.io.stills import read_labels, read_still


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"])
def test_photographs_are_turned_upright(tmp_path, suffix):
    pillow_heif.register_heif_opener()
    upright = np.full((64, 96, 3), 240, np.uint8)
    upright[:32, :32] = 10
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / f"a{suffix}", exif=exif.tobytes())
    source = open_source(tmp_path / f"a{suffix}")
    assert source.is_still and source.size == (96, 64)
    for _ in range(2):
        (frame,) = source.frames()
        assert abs(frame.pixels.astype(int) - upright).mean() < 3


def test_a_picture_opens_under_any_name(tmp_path):
    Image.new("RGB", (5, 4)).save(tmp_path / "download", "JPEG")
    assert open_source(tmp_path / "download").is_still


def test_deep_grey_is_scaled_as_a_picture_and_kept_as_labels(tmp_path):
    Image.fromarray(np.array([[0, 300, 65535]], np.uint16)).save(tmp_path / "a.png")
    assert read_still(tmp_path / "a.png")[0, :, 0].tolist() == [0, 1, 255]
    assert read_labels(tmp_path / "a.png").tolist() == [[0, 300, 65535]]


def test_a_palette_gives_colours_on_white_or_indices(tmp_path):
    image = Image.fromarray(np.array([[0, 1]], np.uint8))
    image.putpalette([0, 0, 0, 200, 10, 10])
    image.save(tmp_path / "a.png", transparency=0)
    assert read_still(tmp_path / "a.png").tolist() == [[[255, 255, 255], [200, 10, 10]]]
    assert read_labels(tmp_path / "a.png").tolist() == [[0, 1]]


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    from PIL import ImageCms

    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    for profile, wanted in ((swapped, [0, 0, 255]), (b"broken", [255, 0, 0])):
        Image.new("RGB", (1, 1), "red").save(tmp_path / "a.png", icc_profile=profile)
        assert read_still(tmp_path / "a.png")[0, 0].tolist() == pytest.approx(wanted, abs=2)


@pytest.mark.parametrize("side", [16_000, 100_000])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, side):
    path = tmp_path / "a.png"
    Image.new("L", (1, 1)).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(VidbwError, match="250 megapixels"):
        open_source(path)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".bmp", ".gif"])
def test_a_picture_cut_short_gives_a_clear_error(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (40, 40), np.uint8)).save(path)
    whole = path.read_bytes()
    for length in (0, 10, 40, len(whole) // 2):
        path.write_bytes(whole[:length])
        with pytest.raises(VidbwError, match=path.name):
            open_source(path)
