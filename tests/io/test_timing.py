"""Frame rates that a file does not state, and frames that are held."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from media_files import H264, clip, convert, ends_of, ffmpeg
from PIL import Image

import vidbw
from vidbw.cli import main
from vidbw.io.sources import open_source
from vidbw.settings.media import MediaOptions

HEVC = "-c:v libx265 -preset ultrafast -x265-params keyint=12:log-level=error:pools=none"
AV1 = "-c:v libaom-av1 -usage realtime -cpu-used 8 -g 12"
RATELESS = {
    "a.hevc": f"{HEVC}:vui-timing-info=0",
    "a.h264": "-c:v libopenh264 -g 12",
    "a.mjpeg": "-f mjpeg",
    "multipart.mjpeg": "-f mpjpeg",
    "a.obu": AV1,
    "a.h263": "-s 176x144",
}
STATED = {
    "a.h264": (H264, 25),
    "a.hevc": (HEVC, 25),
    "a.obu": (f"{AV1} -aom-params timing-info=constant", 25),
    "a.m4v": ("-f m4v", 25),
    "fine.m4v": ("-r 30000/1001 -f m4v", 30000 / 1001),
    "a.m2v": ("", 25),
    "a.y4m": ("", 25),
    "a.avi": ("-c:v mjpeg", 25),
}


def grey(frame):
    return replace(frame, pixels=frame.pixels[..., 1])


@pytest.mark.parametrize("name", RATELESS)
def test_a_stream_that_states_no_rate_takes_the_given_one(tmp_path, name, caplog):
    path = clip(tmp_path / name, RATELESS[name], seconds=2)
    path.write_bytes(path.read_bytes().removesuffix(b"--ffmpeg\r\n"))  # It opens an empty part.
    whole = list(open_source(path, MediaOptions.of(fps=10)).frames())
    assert [frame.time for frame in whole] == pytest.approx(np.arange(50) / 10)
    source = open_source(path, MediaOptions.of(fps=10, start="3s", end="4.5s"))
    assert (source.states_rate, source.fps, source.range) == (False, 10, (30, 45))
    for frame in [*source.frames(), *source.sample(3)]:
        assert frame.time == whole[frame.number].time
        assert np.array_equal(frame.pixels, whole[frame.number].pixels)
    assert ends_of(convert(path, tmp_path / "out.mp4", fps=10)) == pytest.approx([5])
    assert not caplog.records

    assumed = open_source(path)
    assert len(list(assumed.frames())) == 50
    (record,) = caplog.records
    assert record.levelname == "WARNING" and f"{assumed.fps:.4g} a second" in record.message


def test_a_rate_of_zero_is_no_rate(tmp_path):
    path = clip(tmp_path / "a.y4m", "", seconds=0.2)
    path.write_bytes(path.read_bytes().replace(b" F25:1", b" F0:0", 1))
    assert [f.time for f in open_source(path, MediaOptions.of(fps=1)).frames()] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("name", STATED)
def test_a_stream_that_states_its_rate_keeps_it(tmp_path, name, caplog):
    options, rate = STATED[name]
    path = clip(tmp_path / name, options, seconds=0.8)
    source = open_source(path, MediaOptions.of(fps=10, start="0.4s"))
    assert source.states_rate and open_source(path).states_rate and not caplog.records
    times = [frame.time for frame in source.frames()]
    assert times == pytest.approx(np.arange(round(0.4 * rate), round(0.8 * rate)) / rate)


def test_the_rate_of_a_folder_is_a_notice(tmp_path, caplog):
    caplog.set_level(logging.INFO, "vidbw")
    Image.new("L", (8, 6)).save(tmp_path / "a.png")
    assert open_source(tmp_path / "a.png").states_rate
    assert not open_source(tmp_path, MediaOptions.of(fps=25)).states_rate
    assert not caplog.records
    open_source(tmp_path)
    (record,) = caplog.records
    assert record.levelname == "INFO" and "25 a second" in record.message


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    """Ten frames in 0.4 s beside 3 s of sound. In `held` the last frame stays until then."""
    folder = tmp_path_factory.mktemp("media")
    pictures = clip(folder / "pictures.mp4", f"{H264} -bf 0", seconds=0.4)
    ffmpeg("-i", pictures, "-f", "lavfi", "-i", "sine=d=3", "-c:v", "copy", folder / "short.mp4")
    hold = "setts=duration='if(eq(N,9),2.64/TB,DURATION)'"
    for name in ("held.mp4", "held.mkv"):
        ffmpeg("-i", folder / "short.mp4", "-c", "copy", "-bsf:v", hold, folder / name)
    return folder


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".gif"])
@pytest.mark.parametrize(("name", "start"), [("held.mp4", 0), ("held.mkv", 5), ("held.mp4", 9)])
def test_the_last_frame_keeps_its_duration(tmp_path, media, name, start, suffix):
    output = convert(media / name, tmp_path / f"out{suffix}", start=start)
    wanted = [3 - start / 25] * (1 if suffix == ".gif" else 2)
    assert ends_of(output) == pytest.approx(wanted, abs=0.05)


@pytest.mark.parametrize("name", ["a.avi", "a.flv", "a.mp4"])
def test_a_hold_may_be_stated_only_as_the_length_of_the_file(tmp_path, media, name):
    ffmpeg("-i", media / "held.mp4", "-an", "-fps_mode", "passthrough", tmp_path / name)
    assert ends_of(convert(tmp_path / name, tmp_path / "out.mp4")) == pytest.approx([3], abs=0.1)


@pytest.mark.parametrize("name", ["a.avi", "a.flv", "a.mkv", "a.mp4"])
def test_a_file_cut_short_does_not_hold_its_last_frame(tmp_path, name):
    path = clip(tmp_path / name, f"{H264} -movflags +faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    *_, last = open_source(path).frames()
    assert last.duration < 0.2
    (sought,) = open_source(path).frames(last.number, last.number + 1)
    assert sought.duration < 0.2


@pytest.mark.parametrize("command", ["stylize", "contours"])
@pytest.mark.parametrize(("name", "seconds"), [("held.mp4", 3), ("short.mp4", 0.4)])
def test_commands_pass_durations_on(tmp_path, media, command, name, seconds):
    assert not main([command, str(media / name), "-o", str(tmp_path / "out.mp4")])
    assert ends_of(tmp_path / "out.mp4") == pytest.approx([seconds, 3], abs=0.05)


def test_tracking_passes_durations_on(media):
    frames = list(open_source(media / "held.mp4").frames())
    outline = np.zeros(frames[0].pixels.shape[:2], np.uint8)
    outline[20:70, 40:70] = 1
    *_, last = vidbw.track(frames, outline, trust_outlines=True)
    assert last.frame.duration == pytest.approx(2.64) and last.frame.is_last


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.parametrize(("end", "seconds"), [(None, 3), (10, 3), ("2s", 2), (9, 0.36)])
def test_sound_runs_on_past_the_last_picture(tmp_path, media, suffix, end, seconds):
    output = convert(media / "short.mp4", tmp_path / f"out{suffix}", end=end)
    assert ends_of(output) == pytest.approx([min(seconds, 0.4), seconds], abs=0.05)


def test_one_picture_keeps_all_its_sound(tmp_path, media):
    one = ["-i", media / "short.mp4", "-vf", "trim=end_frame=1", "-c:a", "copy"]
    ffmpeg(*one, tmp_path / "one.mp4")
    output = convert(tmp_path / "one.mp4", tmp_path / "out.mp4")
    assert ends_of(output)[1] == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize(("end", "seconds"), [(5, 1.6), ("1.6s", 1.6), ("1s", 1), (4, 0.16)])
def test_the_last_frame_of_a_range_lasts_until_the_next(tmp_path, name, end, seconds):
    gap = f"{H264} -c:a aac -vf select='not(between(n,5,39))' -fps_mode passthrough"
    path = clip(tmp_path / name, gap, seconds=2, beep=0)
    output = convert(path, tmp_path / "out.mp4", grey, start=1, end=end)
    assert ends_of(output) == pytest.approx([seconds - 0.04] * 2, abs=0.03)


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp", ".avif"])
def test_an_animation_keeps_its_closing_pause(tmp_path, suffix):
    first, *rest = (Image.new("RGB", (32, 16), (level,) * 3) for level in (0, 100, 200))
    path = tmp_path / f"a{suffix}"
    first.save(path, save_all=True, append_images=rest, duration=[100, 300, 2000], loop=0)
    for output in ("out.gif", "out.mkv"):
        assert ends_of(convert(path, tmp_path / output, grey)) == pytest.approx([2.4])


def test_a_gif_holds_the_right_picture_after_a_quick_one(tmp_path):
    first, *rest = (Image.new("RGB", (32, 16), (level,) * 3) for level in (0, 100, 200))
    first.save(tmp_path / "a.png", save_all=True, append_images=rest, duration=[100, 10, 2000])
    output = convert(tmp_path / "a.png", tmp_path / "out.gif", grey)
    assert list(open_source(output).frames())[-1].pixels.mean() == 200
    assert ends_of(output) == pytest.approx([2.11])
