import random

import numpy as np
import pytest
from media_files import H264, PETS, clip, convert, encode, ffmpeg
from PIL import Image

from vidbw.errors import UsageError, VidbwError
from vidbw.io import video_source
from vidbw.io.sources import open_source
from vidbw.settings.media import MediaOptions

OPEN_GOP = f"{H264} -x264-params open-gop=1:keyint=15:bframes=3:b-adapt=0:scenecut=0"
UNEVEN = "-vf select='not(between(n,20,60)*mod(n,3))' -fps_mode passthrough"
SEEKABLE = {
    "plain.mp4": f"{H264} -g 12",
    "open.mp4": OPEN_GOP,
    "open.mkv": OPEN_GOP,
    "open.ts": OPEN_GOP,
    "wrapping.ts": f"{H264} -g 12 -output_ts_offset 95440",
    "uneven.mp4": f"{H264} -g 12 {UNEVEN}",
    "refresh.mp4": f"{H264} -g 12 -intra-refresh 1",
    "hevc.mov": "-c:v libx265 -preset ultrafast -x265-params keyint=15:log-level=error:pools=none",
    "mpeg1.mpg": "-c:v mpeg1video -g 12",
    "mpeg2.vob": "-c:v mpeg2video -g 12 -bf 2",
    "interlaced.ts": "-vf setfield=tff -c:v mpeg2video -g 12 -bf 2 -flags +ildct+ilme",
    "mpeg4.avi": "-c:v mpeg4 -g 12 -bf 2",
    "h264.avi": f"{H264} -g 12",
    "dropped.avi": f"-c:v mjpeg {UNEVEN}",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -g 12",
    "bare.h264": OPEN_GOP,
    "bare.m2v": "-g 12 -bf 2",
    "windows.wmv": "-g 12",
}


def assert_same(frames, wanted):
    assert [frame.number for frame in frames] == [frame.number for frame in wanted]
    assert [frame.time for frame in frames] == pytest.approx([frame.time for frame in wanted])
    assert all(np.array_equal(a.pixels, b.pixels) for a, b in zip(frames, wanted, strict=True))


def assert_seeks_exactly(path):
    source = open_source(path)
    whole = list(source.frames())
    assert source.count() == len(whole)
    for start in (1, 14, 47, 60, len(whole) - 1):
        assert_same(list(source.frames(start, start + 3)), whole[start : start + 3])
    sample = source.sample(5)
    assert_same(sample, [whole[frame.number] for frame in sample])
    assert [frame.number * 5 // len(whole) for frame in sample] == [0, 1, 2, 3, 4]


@pytest.fixture
def entries(monkeypatch):
    """Where each pass of the decoder began: a timestamp, or None for the beginning."""
    seen, decode = [], video_source.decode

    def watched(*arguments, **options):
        seen.append(options.get("seek_point"))
        return decode(*arguments, **options)

    monkeypatch.setattr(video_source, "decode", watched)
    return seen


@pytest.mark.parametrize("name", SEEKABLE)
def test_a_seek_gives_the_frames_of_a_full_pass(tmp_path, name, entries, caplog):
    path = clip(tmp_path / name, SEEKABLE[name])
    assert_seeks_exactly(path)
    assert len(list(open_source(path).frames(70, 71))) == 1
    assert entries[-1] is not None
    assert not caplog.records


def test_frames_hidden_by_an_edit_list_do_not_count(tmp_path):
    trimmed = tmp_path / "trimmed.mp4"
    ffmpeg("-ss", "0.3", "-i", clip(tmp_path / "a.mp4", OPEN_GOP), "-c", "copy", trimmed)
    assert_seeks_exactly(trimmed)
    assert open_source(trimmed).count() == 92


@pytest.mark.parametrize("name", ["open.ts", "mpeg2.vob", "bare.h264"])
def test_a_recording_may_begin_between_key_frames(tmp_path, name):
    path = clip(tmp_path / name, SEEKABLE[name])
    path.write_bytes(path.read_bytes()[188 * 64 :])
    assert_seeks_exactly(path)


def test_a_bare_stream_is_counted_and_may_have_its_headers_only_once(tmp_path, entries):
    path = clip(tmp_path / "a.m1v", "-g 12 -bf 2")
    data = path.read_bytes()
    header = data[:12]
    path.write_bytes(header + data.replace(header, b""))
    assert open_source(path).expected == 100
    assert_seeks_exactly(path)
    assert len(list(open_source(path).frames(70, 71))) == 1
    assert entries[-1] is not None


@pytest.mark.parametrize("format_name", ["mjpeg", "mpjpeg"])
def test_a_webcam_stream_is_a_video(tmp_path, format_name):
    assert_seeks_exactly(clip(tmp_path / "a.mjpeg", f"-f {format_name}"))


def test_time_goes_on_when_the_clock_is_set_back(tmp_path):
    path = clip(tmp_path / "joined.ts", seconds=2)
    path.write_bytes(path.read_bytes() * 2)
    assert_seeks_exactly(path)
    assert [f.time for f in open_source(path).frames()] == pytest.approx(np.arange(100) / 25)


def test_long_footage_is_indexed_only_as_far_as_needed_and_sampled_by_seeking(tmp_path, entries):
    path = tmp_path / "long.mp4"
    short = clip(tmp_path / "a.mp4", f"{H264} -g 25")
    ffmpeg("-stream_loop", "199", "-i", short, "-c", "copy", path)
    source = open_source(path, MediaOptions.of(start="0:10"))
    assert source.range == (250, None)
    assert not source._seek_index.is_complete
    assert [frame.time for frame in source.frames(19_000, 19_001)] == [760]
    entries.clear()
    assert [frame.number // 5000 for frame in source.sample(4)] == [0, 1, 2, 3]
    assert len(entries) == 4 and None not in entries


def test_times_choose_frames_at_a_variable_rate(tmp_path):
    path = clip(tmp_path / "a.mp4", SEEKABLE["uneven.mp4"])
    wanted = [frame for frame in open_source(path).frames() if 1 <= frame.time < 3]
    source = open_source(path, MediaOptions.of(start="1s", end="0:03"))
    assert_same(list(source.frames()), wanted)
    assert source.expected == len(wanted)
    assert_same(source.sample(1000), wanted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 100}, "past its last frame, 99"),
        ({"start": 10**30}, "past its last frame"),
        ({"start": "9:00:00"}, "past its last frame"),
        ({"start": 20, "end": "2s"}, "no frame lies between"),
    ],
)
def test_an_empty_range_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        open_source(PETS, MediaOptions.of(**options))


def test_phone_video_is_upright_in_square_pixels(tmp_path):
    stored = np.full((32, 48, 3), 255, np.uint8)
    stored[:16, :24] = 0
    flat = encode(tmp_path / "flat.mp4", [stored], f"{H264} -vf setsar=2")
    assert open_source(flat).size == (96, 32)
    ffmpeg("-display_rotation", "-90", "-i", flat, "-c", "copy", tmp_path / "turned.mp4")
    (frame,) = open_source(tmp_path / "turned.mp4").frames()
    assert frame.pixels.shape == (96, 32, 3)
    assert frame.pixels[10, -5, 0] < 20 < frame.pixels[10, 5, 0]


@pytest.mark.parametrize(
    "conversion",
    [
        "scale=out_range=full:out_color_matrix=bt601",
        "scale=out_range=tv:out_color_matrix=bt709",
        "scale=out_color_matrix=bt709,setparams=colorspace=unknown",
        "scale=out_color_matrix=bt709,format=yuv420p10le",
    ],
)
@pytest.mark.parametrize("colour", [(0, 0, 0), (250, 250, 250), (30, 200, 60)])
def test_range_and_matrix_are_honoured(tmp_path, conversion, colour):
    options = f"-c:v libx264 -qp 0 -vf {conversion},format=yuv420p|yuv420p10le"
    path = encode(tmp_path / "a.mp4", [np.full((16, 1280, 3), colour)], options)
    (frame,) = open_source(path).frames()
    assert frame.pixels[8, 8].tolist() == pytest.approx(colour, abs=4)


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_keeps_mid_tones_and_rolls_off_highlights(tmp_path, transfer):
    light = np.array([[0.02] * 3, [0.18] * 3, [0.3, 0.2, 0.15], [1] * 3, [2] * 3, [4] * 3])
    planes = np.tile(light.T[[1, 2, 0]].repeat(16, axis=1)[:, None], (1, 16, 1)).astype("<f4")
    hdr = f"zscale=tin=linear:pin=bt709:min=gbr:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    raw = f"-f rawvideo -pix_fmt gbrpf32le -s 96x16 -i - -vf {hdr},format=yuv420p10le -qp 0"
    ffmpeg(*raw.split(), tmp_path / "a.mp4", feed=planes.tobytes())
    (frame,) = open_source(tmp_path / "a.mp4").frames()
    patches = frame.pixels[8, 8::16].astype(int)
    assert abs(patches[:3] - 255 * light[:3] ** (1 / 2.4)).max() < 8
    assert 220 < patches[3, 1] < patches[4, 1] - 3 < patches[5, 1] - 6


def test_interlaced_motion_has_no_combing(tmp_path):
    frames = np.full((6, 64, 160, 3), 255, np.uint8)
    for number, frame in enumerate(frames):
        frame[0::2, 20 * number : 20 * number + 30] = 0
        frame[1::2, 20 * number + 10 : 20 * number + 40] = 0
    path = encode(tmp_path / "a.ts", frames, SEEKABLE["interlaced.ts"] + " -q:v 2")
    read = np.array([frame.pixels for frame in open_source(path).frames()], int)
    assert len(read) == 6
    assert (abs(np.diff(read, axis=1)) > 100).mean() < 0.005


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp", ".avif"])
def test_an_animation_is_a_video(tmp_path, suffix):
    first, *rest = (Image.new("RGB", (20, 10), (grey,) * 3) for grey in (0, 100, 200))
    path = tmp_path / f"a{suffix}"
    first.save(path, save_all=True, append_images=rest, duration=[100, 300, 100], loop=0)
    frames = list(open_source(path).frames())
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.4])
    assert [frame.pixels.mean() for frame in frames] == pytest.approx([0, 100, 200], abs=3)
    assert_same(list(open_source(path).frames(2)), frames[2:])


def test_damage_is_reported_once_with_its_place(tmp_path, caplog):
    path = tmp_path / "cut.mp4"
    path.write_bytes(PETS.read_bytes()[:700_000])
    source = open_source(path)
    counts = [sum(1 for _ in source.frames()) for _ in range(2)]
    assert 30 < counts[0] == counts[1] < 60
    (message,) = caplog.messages
    assert "cut.mp4" in message
    assert abs(int(message.split("near frame ")[1].split()[0]) - counts[0]) < 25


@pytest.mark.parametrize("name", ["plain.mp4", "open.ts", "open.mkv", "mpeg4.avi"])
def test_scrambled_files_give_frames_or_a_clear_error(tmp_path, name):
    path = clip(tmp_path / name, SEEKABLE[name], seconds=2)
    clean, chance = path.read_bytes(), random.Random(0)
    for changes in (3, 30, 300):
        data = bytearray(clean)
        for _ in range(changes):
            data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
        try:
            source = open_source(path)
            frames = [*source.frames(), *source.frames(20, 30), *source.sample(3)]
        except VidbwError as error:
            assert name in str(error)
        else:
            assert {frame.pixels.shape[1::-1] for frame in frames} == {source.size}


def test_a_playlist_is_not_followed(tmp_path):
    clip(tmp_path / "other.mp4", seconds=1)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(VidbwError, match=r"list\.mp4: not a video"):
        open_source(tmp_path / "list.mp4")


def test_huge_video_is_refused_by_its_header(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 Cmono\nFRAME\n")
    with pytest.raises(VidbwError, match="250 megapixels"):
        open_source(tmp_path / "a.y4m")


def test_a_folder_is_read_in_natural_order_around_damage(tmp_path, caplog):
    for number in (1, 2, 10, 11):
        Image.new("L", (8, 6), number).save(tmp_path / f"{number}.png")
    (tmp_path / "3.png").write_bytes(b"broken")
    (tmp_path / "._1.png").write_bytes(b"stray")
    source = open_source(tmp_path, MediaOptions.of(fps=2, start="0.5s", end=4))
    seen = [(frame.number, frame.time, frame.pixels[0, 0, 0]) for frame in source.frames()]
    assert seen == [(1, 0.5, 2), (3, 1.5, 10)]
    assert "3.png" in caplog.text


def test_a_folder_of_unlike_pictures_is_not_squeezed_into_one_size(tmp_path):
    Image.new("L", (8, 6)).save(tmp_path / "a.png")
    Image.new("L", (6, 8)).save(tmp_path / "b.png")
    with pytest.raises(VidbwError, match=r"b\.png: it is 6x8"):
        list(open_source(tmp_path).frames())


def test_every_picture_that_is_left_out_is_named_once(tmp_path, caplog):
    for number in range(8):
        Image.new("L", (8, 6), number).save(tmp_path / f"{number}.png")
    for number in (0, 1, 5):
        (tmp_path / f"{number}.png").write_bytes(b"broken")
    source = open_source(tmp_path, MediaOptions.of(fps=1))
    source.sample(2)
    for _ in range(2):
        assert [frame.number for frame in source.frames()] == [2, 3, 4, 6, 7]
    assert [caplog.text.count(f"{n}.png (frame {n})") for n in (0, 1, 5)] == [1, 1, 1]
    with pytest.raises(UsageError, match="many frames"):
        convert(tmp_path, tmp_path.parent / "one.png")


def test_the_list_of_what_is_left_out_is_bounded(tmp_path, caplog):
    for number in range(300):
        (tmp_path / f"{number}.png").write_bytes(b"broken")
    with pytest.raises(VidbwError, match=r"0\.png: not a picture"):
        open_source(tmp_path)
    Image.new("L", (8, 6)).save(tmp_path / "300.png")
    assert len(list(open_source(tmp_path, MediaOptions.of(fps=1)).frames())) == 1
    (message,) = caplog.messages
    assert "and 280 more" in message and len(message) < 1000


def test_a_clip_in_a_folder_is_not_taken_for_one_frame(tmp_path):
    pages = [Image.new("L", (8, 6), level) for level in (0, 99)]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    with pytest.raises(VidbwError, match=r"a\.tif: it is a clip"):
        open_source(tmp_path)


def test_an_animated_avif_keeps_its_transparency(tmp_path):
    first, *rest = (Image.new("RGBA", (32, 16), (0, 0, 0, alpha)) for alpha in (255, 155, 0))
    first.save(tmp_path / "a.avif", save_all=True, append_images=rest, duration=100)
    source = open_source(tmp_path / "a.avif")
    frames = list(source.frames())
    assert [frame.pixels.mean() for frame in frames] == pytest.approx([0, 100, 255], abs=3)
    assert_same(list(source.frames(1)), frames[1:])


def test_a_heif_sequence_is_a_video(tmp_path):
    path = clip(tmp_path / "a.heic", f"{SEEKABLE['hevc.mov']} -tag:v hvc1 -brand msf1 -f mp4")
    path.write_bytes(path.read_bytes().replace(b"\0vide\0", b"\0pict\0"))
    assert_seeks_exactly(path)
    assert open_source(path).count() == 100
