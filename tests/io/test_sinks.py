from dataclasses import replace

import numpy as np
import pytest
from media_files import H264, PETS, clip, convert, encode, ffmpeg, sound_of
from PIL import Image

from vidbw.errors import UsageError
from vidbw.io.outputs import checked_target
from vidbw.io.sinks import open_file_sink, open_sink
from vidbw.io.sources import open_source
from vidbw.io.staging import Staging

VIDEOS = [".mp4", ".mov", ".mkv", ".webm", ".gif"]


def painted(colour):
    def change(frame):
        shape = frame.pixels.shape[:2] + np.shape(colour)
        return replace(frame, pixels=np.full(shape, colour, np.uint8))

    return change


def grey(frame):
    return replace(frame, pixels=frame.pixels[..., 1])


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return clip(tmp_path_factory.mktemp("media") / "short.mp4", seconds=0.4, beep=0.1)


@pytest.mark.parametrize("change", [grey, lambda frame: frame], ids=["grey", "rgb"])
@pytest.mark.parametrize("suffix", VIDEOS)
def test_video_keeps_pictures_and_uneven_times(tmp_path, suffix, change):
    uneven = f"{H264} -vf select='not(between(n,5,15)*mod(n,3))' -fps_mode passthrough"
    path = clip(tmp_path / "in.mp4", uneven, seconds=1)
    wanted = list(open_source(path).frames(2))
    output = convert(path, tmp_path / f"out{suffix}", change, start=2)
    for frame, source in zip(open_source(output).frames(), wanted, strict=True):
        assert frame.time == pytest.approx(source.time - wanted[0].time, abs=1e-3)
        assert abs(np.atleast_3d(change(source).pixels) - frame.pixels.astype(int)).mean() < 6
    assert set(tmp_path.iterdir()) == {path, output}


@pytest.mark.parametrize("colour", [0, 128, 255, (30, 200, 60)])
@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".gif"])
def test_levels_and_colours_survive(tmp_path, short, suffix, colour):
    output = convert(short, tmp_path / f"out{suffix}", painted(colour), end=1)
    (frame,) = open_source(output).frames()
    assert abs(frame.pixels - np.array(colour)).max() <= (3 if np.ndim(colour) else 1)


@pytest.mark.parametrize("suffix", VIDEOS)
def test_odd_sides_grow_by_one_pixel_at_most(tmp_path, suffix):
    path = encode(tmp_path / "in.mkv", np.full((2, 21, 35, 3), 255), "-c:v ffv1")
    written = open_source(convert(path, tmp_path / f"out{suffix}", grey))
    assert written.size == ((35, 21) if suffix in (".webm", ".gif") else (36, 22))
    assert [frame.pixels.min() for frame in written.frames()] == [255, 255]


@pytest.mark.parametrize(
    ("name", "options", "suffix"),
    [
        ("aac.mp4", H264, ".mp4"),
        ("aac.mp4", H264, ".mkv"),
        ("aac.mp4", H264, ".webm"),
        ("late.ts", f"{H264} -c:a aac -output_ts_offset 100", ".mp4"),
        ("mp2.mpg", "", ".mov"),
        ("pcm.avi", "-c:v mjpeg -c:a pcm_u8 -ar 11025", ".mp4"),
        ("mp3.mkv", f"{H264} -c:a libmp3lame", ".mov"),
        ("surround.mkv", f"{H264} -c:a ac3 -ac 6", ".webm"),
    ],
)
@pytest.mark.parametrize("start", [0, 3.2])
def test_sound_stays_in_step(tmp_path, name, options, suffix, start, caplog):
    path = clip(tmp_path / name, f"{options} -g 12", seconds=5, beep=start + 0.4)
    output = convert(path, tmp_path / f"out{suffix}", grey, start=f"{start}s", end=f"{start + 1}s")
    beep, end = sound_of(output)
    assert beep == pytest.approx(sound_of(path)[0] - start, abs=0.012)
    assert end == pytest.approx(1, abs=0.05)
    assert open_source(output).sound.origin == pytest.approx(0, abs=0.01)
    assert not caplog.records


def test_sound_goes_on_when_the_clock_is_set_back(tmp_path):
    parts = [clip(tmp_path / "a.ts", f"{H264} -c:a aac", 2, at).read_bytes() for at in (9, 1)]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    beep, _ = sound_of(convert(tmp_path / "a.ts", tmp_path / "out.mp4"))
    assert beep == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("start", [0, 5])
def test_a_range_before_a_join_takes_no_sound_from_after_it(tmp_path, start):
    parts = [clip(tmp_path / "a.ts", f"{H264} -c:a aac", 2, at).read_bytes() for at in (1, 0.3)]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    output = convert(tmp_path / "a.ts", tmp_path / "out.mp4", start=start, end=40)
    assert sound_of(output) == pytest.approx((1 - start / 25, 1.6 - start / 25), abs=0.06)
    packets = ffmpeg("-i", output, "-map", "0:a", "-c", "copy", "-f", "framecrc", "-")
    assert packets.count(b"\n0,") < 80  # Each holds 21 ms.


def test_what_is_said_of_the_sound_does_not_depend_on_earlier_reading(tmp_path):
    path = clip(tmp_path / "a.ts", f"{H264} -c:a aac", 1, 0)
    path.write_bytes(path.read_bytes() * 2)
    used, fresh = open_source(path), open_source(path)
    first, *_, last = used.frames()
    assert used.sound == fresh.sound
    for frame in first, last:
        assert not used.has_steady_clock(frame) and not fresh.has_steady_clock(frame)
        assert used.sound_after(frame) == fresh.sound_after(frame)
    assert fresh.sound_after(first) == 0 < fresh.sound_after(last)


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_a_range_may_lie_after_the_end_of_the_sound(tmp_path, short, suffix, caplog):
    ffmpeg(
        "-i",
        clip(tmp_path / "a.mp4"),
        "-i",
        short,
        *["-map", "0", "-map", "1:a"],
        tmp_path / "b.mp4",
    )
    output = convert(tmp_path / "b.mp4", tmp_path / f"out{suffix}", start=90)
    assert open_source(output).count() == 10
    assert not caplog.records


def test_unreadable_sound_does_not_cost_the_pictures(tmp_path, caplog):
    path = clip(tmp_path / "a.mkv", f"{H264} -c:a flac", seconds=1, beep=0)
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_WHAT"))
    assert open_source(convert(path, tmp_path / "out.mp4")).count() == 25
    assert "is silent" in caplog.text


@pytest.mark.parametrize("suffix", [".mov", ".webm", ".gif", ".png", ".tif", ".webp"])
def test_transparency_survives(tmp_path, short, suffix):
    def half_clear(frame):
        frame = painted((0, 0, 0, 255))(frame)
        frame.pixels[:, 80:, 3] = 0
        return frame

    output = convert(short, tmp_path / f"out{suffix}", half_clear, end=1)
    (frame,) = open_source(output).frames()
    assert frame.pixels[:, :70].max() < 3 and frame.pixels[:, 90:].min() > 252


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.jpg"])
def test_transparency_is_not_dropped_silently(tmp_path, short, name):
    with pytest.raises(UsageError, match="no transparency"):
        convert(short, tmp_path / name, painted((0, 0, 0, 0)), end=1)
    assert not list(tmp_path.iterdir())


def test_a_fast_gif_keeps_its_pace(tmp_path):
    path = clip(tmp_path / "in.mp4", f"{H264} -vf setpts=PTS/4.8 -r 120", seconds=4.8)
    times = [frame.time for frame in open_source(convert(path, tmp_path / "a.gif", grey)).frames()]
    assert np.diff(times).min() > 0.0199 and times[-1] == pytest.approx(1, abs=0.04)


def test_one_picture_cannot_hold_many_frames(tmp_path):
    with pytest.raises(UsageError, match="--start 0 --end 1"):
        convert(PETS, tmp_path / "a.png")
    with Image.open(convert(PETS, tmp_path / "a.png", start=99)) as image:
        assert np.array_equal(image, next(open_source(PETS).frames(99)).pixels)


def test_sequences_share_a_folder_and_are_named_by_source_frame(tmp_path):
    def write_time(path, frame):
        path.write_text(str(frame.time))

    source = open_source(PETS)
    with (
        Staging() as staging,
        open_sink(f"{tmp_path}/out/", source, staging) as pictures,
        open_file_sink(f"{tmp_path}/out/t{{frame}}.svg", source, staging, write_time) as text,
    ):
        for frame in source.frames(10, 12):
            pictures.write(frame)
            text.write(frame)
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["000010.png", "000011.png", "t000010.svg", "t000011.svg"]
    assert (tmp_path / "out" / "t000011.svg").read_text() == "1.1"


@pytest.mark.parametrize("name", ["out", "a.avi", "{frame}.mp4", "{frame}/a.png", "{frame}/"])
def test_a_name_that_says_nothing_is_refused(name):
    with pytest.raises(UsageError):
        checked_target(name)
