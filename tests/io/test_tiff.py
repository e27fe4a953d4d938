import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import tifffile
from media_files import convert
from PIL import Image, ImageOps

from vidbw.errors import UsageError, VidbwError
from vidbw.io.sources import open_source
from vidbw.io.stills import on_white, read_labels, read_still
from vidbw.settings.media import MediaOptions

NOISE = np.random.default_rng(0).integers(0, 256, (24, 40, 4), np.uint8)
LEVELS = [10, 20, 30, 40, 50, 60]
STACK = np.broadcast_to(np.uint8(LEVELS)[:, None, None], (6, 32, 48))
GREY = {"photometric": "minisblack"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def levels(source):
    return [int(frame.pixels[0, 0, 0]) for frame in source.frames()]


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *((mode, "tiff_lzw") for mode in ("L", "LA", "P", "RGB", "RGBA", "CMYK")),
        *(("RGB", name) for name in ("raw", "jpeg", "packbits", "tiff_adobe_deflate")),
        ("1", "group4"),
        ("YCbCr", "jpeg"),
    ],
)
def test_ordinary_pictures_read_as_pillow_shows_them(path, mode, compression):
    Image.fromarray(NOISE).convert(mode).save(path, compression=compression)
    with Image.open(path) as image:
        assert np.array_equal(read_still(path), on_white(np.array(image.convert("RGBA"))))
        if mode in ("L", "P", "RGB", "RGBA"):
            assert np.array_equal(read_labels(path), image)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_every_orientation_is_turned_upright(path, orientation, mode):
    Image.fromarray(NOISE[..., :3]).convert(mode).save(path, tiffinfo={274: orientation})
    stored = Image.fromarray(NOISE[..., :3])
    stored.getexif()[274] = orientation
    assert np.array_equal(read_still(path), ImageOps.exif_transpose(stored))


@pytest.mark.parametrize(
    ("values", "kind", "options", "wanted"),
    [
        ([0, 13107, 65535], "u2", {"photometric": "miniswhite"}, [255, 204, 0]),
        ([0, 13107, 65535], "u2", {"photometric": "miniswhite", "byteorder": ">"}, [255, 204, 0]),
        ([0, 51, 255], "u1", {"photometric": "miniswhite"}, [255, 204, 0]),
        ([0, 0.2, 1], "f4", {"photometric": "miniswhite"}, [255, 204, 0]),
        ([0, 13107, 65535], "u2", {"compression": "lzw", "predictor": True}, [0, 51, 255]),
        ([np.nan, 0.2, np.inf], "f8", {}, [0, 51, 255]),
        ([0, 200, 1000], "f2", {}, [0, 51, 255]),
        ([-1000, -600, 1000], "i2", {}, [0, 51, 255]),
        ([-100, -60, 100], "i1", {}, [0, 51, 255]),
        ([0, 800_000_000, 4_000_000_000], "u4", {}, [0, 51, 255]),
    ],
)
def test_samples_of_every_kind_are_scaled(path, values, kind, options, wanted):
    tifffile.imwrite(path, np.array([values], kind), **options)
    assert read_still(path)[0, :, 0].tolist() == wanted


def test_a_faulty_tag_that_does_not_matter_is_passed_over(path):
    Image.fromarray(NOISE[..., :3]).save(path, resolution_unit=0, resolution=72)
    assert np.array_equal(read_still(path), NOISE[..., :3])


def test_deep_labels_keep_their_values(path):
    tifffile.imwrite(path, np.uint16([[0, 1, 300]]), byteorder=">")
    assert read_labels(path).tolist() == [[0, 1, 300]]


@pytest.mark.parametrize(
    "options",
    [
        {"metadata": None},
        {"bigtiff": True, "compression": "lzw"},
        {"compression": "jpeg"},
        {"truncate": True},
        {"imagej": True},
        {"imagej": True, "truncate": True, "metadata": {"axes": "TYX"}},
        {"ome": True, "metadata": {"axes": "ZYX"}},
    ],
    ids=str,
)
def test_a_stack_is_footage(path, options, caplog):
    tifffile.imwrite(path, STACK, **GREY, **options)
    source = open_source(path, MediaOptions.of(fps=2, start="1s"))
    assert (source.is_still, source.states_rate, source.size) == (False, False, (48, 32))
    assert levels(source) == LEVELS[2:]
    assert [(f.number, f.time, f.pixels.max()) for f in source.sample(2)] == [
        (3, 1.5, 40),
        (5, 2.5, 60),
    ]
    assert read_still(path).max() == LEVELS[0]
    assert not caplog.records


def test_one_picture_cannot_hold_a_stack(path, tmp_path):
    tifffile.imwrite(path, STACK)
    with pytest.raises(UsageError, match="many frames"):
        convert(path, tmp_path / "a.png")
    assert read_still(convert(path, tmp_path / "a.png", start=2, end=3)).max() == 30


@pytest.mark.parametrize(("kind", "axes"), [("imagej", "TZCYX"), ("ome", "CTZYX"), ("", "ZTCYX")])
def test_a_hyperstack_runs_along_time(path, kind, axes, caplog):
    planes = np.full((6, 2, 3, 32, 48), 255, np.uint8)
    planes[:, 0, 0] = STACK
    stored = planes.transpose(["TZCYX".index(axis) for axis in axes])
    tifffile.imwrite(
        path, stored, **GREY, metadata={"axes": axes}, **({kind: True} if kind else {})
    )
    assert levels(open_source(path, MediaOptions.of(fps=1))) == LEVELS
    assert "first of its 6 channels" in caplog.text


@pytest.mark.parametrize(("flag", "below"), [(1, 0), (0, 0), (1, 2)])
def test_thumbnails_and_pyramids_are_not_frames(path, flag, below):
    for count in (1, 3):
        with tifffile.TiffWriter(path) as tiff:
            for page in STACK[:count]:
                tiff.write(page, subifds=below, metadata=None)
                for step in (2, 4):
                    tiff.write(page[::step, ::step] + 1, subfiletype=flag, metadata=None)
        source = open_source(path)
        assert levels(source) == LEVELS[:count] and source.is_still == (count == 1)


@pytest.mark.parametrize(
    ("kind", "white"), [("u2", 1023), ("u2", 4095), ("u2", 65535), ("f4", 700)]
)
@pytest.mark.parametrize("is_folder", [False, True])
def test_deep_footage_has_one_scale(path, tmp_path, kind, white, is_folder):
    frames = np.full((5, 8, 8), white / 5).astype(kind)
    frames[:, -1, -1] = [0, white / 3, white, white / 2, 0]
    if is_folder:
        for number, frame in enumerate(frames):
            tifffile.imwrite(tmp_path / f"{number}.tif", frame)
    else:
        tifffile.imwrite(path, frames)
    source = tmp_path if is_folder else path
    assert levels(open_source(source)) == [51] * 5
    assert levels(open_source(source, MediaOptions.of(start=4))) == [51]
    tifffile.imwrite(path, frames[2])
    assert levels(open_source(path)) == [51]


@pytest.mark.parametrize("imagej", [False, True])
def test_a_stack_cut_short_gives_what_is_left(path, imagej, caplog):
    if imagej:
        tifffile.imwrite(path, STACK, imagej=True)
    else:
        for page in STACK:
            tifffile.imwrite(path, page, append=True, metadata=None)
    path.write_bytes(path.read_bytes()[: int(3.6 * STACK[0].size) + 300])
    assert levels(open_source(path)) == LEVELS[:3]
    assert "cut short" in caplog.text


def test_a_stack_is_streamed(path):
    tifffile.imwrite(path, np.zeros((200, 256, 256), np.uint16))
    tracemalloc.start()
    count = sum(1 for _ in open_source(path).frames())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 200 and peak < path.stat().st_size / 5


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scrambled_files_give_frames_or_a_clear_error(path):
    tifffile.imwrite(path, STACK[:, :4, :8], compression="lzw", metadata=None)
    clean, chance = path.read_bytes(), np.random.default_rng(0)
    for _ in range(200):
        data = np.frombuffer(clean, np.uint8).copy()
        data[chance.integers(4, len(data), 6)] = chance.integers(0, 256, 6)
        path.write_bytes(data)
        try:
            source = open_source(path)
            assert all(f.pixels.shape[1::-1] == source.size for f in source.frames())
        except VidbwError as error:
            assert path.name in str(error)


@pytest.mark.parametrize("name", ["a.dng", "a.NEF", "a.cr3", "a.raf", "renamed.tif"])
def test_camera_raw_is_refused(tmp_path, name):
    version = [(50706, "B", 4, (1, 4, 0, 0))] if name == "renamed.tif" else []
    tifffile.imwrite(tmp_path / name, NOISE[..., :3], extratags=version)
    for read, path in ((open_source, name), (read_still, name), (open_source, ".")):
        with pytest.raises(VidbwError, match=r"camera raw.*Develop it"):
            read(tmp_path / path)


def test_other_formats_do_not_wait_for_the_tiff_libraries(tmp_path):
    Image.new("L", (8, 6)).save(tmp_path / "a.png")
    script = (
        "import sys; from vidbw.io.sources import open_source; open_source(sys.argv[1])\n"
        "print(sorted({'imageio', 'tifffile', 'imagecodecs'} & set(sys.modules)))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.png"], text=True)
    assert output.strip() == "[]"


@pytest.mark.parametrize(
    ("kind", "stated"),
    [
        ("imagej", {"finterval": 2}),
        ("imagej", {"fps": 0.5}),
        ("ome", {"TimeIncrement": 2000, "TimeIncrementUnit": "ms"}),
    ],
)
def test_a_stack_keeps_its_recorded_interval(tmp_path, kind, stated):
    pages, path = np.zeros((5, 8, 8), np.uint8), tmp_path / "a.tif"
    tifffile.imwrite(path, pages, metadata={"axes": "TYX"} | stated, **{kind: True})
    assert [frame.time for frame in open_source(path).frames()] == [0, 2, 4, 6, 8]
    assert open_source(path, MediaOptions(fps=10)).fps == 10
