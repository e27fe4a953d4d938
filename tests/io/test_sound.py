import pytest
from media_files import H264, clip, convert, ffmpeg, sound_of

BEEP = "0.5*sin(2*PI*880*t)*between(t,{0},{0}+0.2)"
UNUSUAL = {
    "old.avi": "-c:a libmp3lame -ar 11025",
    "phone.3gp": "-c:a libopencore_amrnb -ar 8000",
    "fast.mkv": "-c:a flac -ar 192000",
    "quad.mov": "-c:a pcm_s24le -af pan=quad|FL=c0|FR=c0|BL=c0|BR=c0",
    "eleven.mkv": "-c:a pcm_s16le -af pan=11C|" + "|".join(f"c{n}=c0" for n in range(11)),
    "lone.mov": "-c:a pcm_s16le -af pan=LFE|c0=c0",
    "latm.ts": "-c:a aac -mpegts_flags latm",
}


@pytest.fixture(scope="module")
def unusual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sounds")
    for name, options in UNUSUAL.items():
        clip(folder / name, f"{H264} -bf 0 {options}", seconds=0.6, beep=0.2)
    return folder


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
@pytest.mark.parametrize("name", UNUSUAL)
def test_any_sound_goes_into_any_container(tmp_path, unusual, name, suffix, caplog):
    beep, _ = sound_of(convert(unusual / name, tmp_path / f"out{suffix}"))
    assert beep == pytest.approx(0.2, abs=0.11)  # MP3 at 11 kHz begins 0.1 s late.
    assert not caplog.records


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_the_default_track_is_kept(tmp_path, name):
    beeps = (f"aevalsrc='{BEEP.format(at)}':d=1" for at in (0.1, 0.6))
    tracks = [word for beep in beeps for word in ("-f", "lavfi", "-i", beep)]
    second = "-map 0 -map 1 -map 2 -c:a aac -disposition:a:0 0 -disposition:a:1 default"
    ffmpeg("-i", clip(tmp_path / "v.mp4", seconds=1), *tracks, *second.split(), tmp_path / name)
    beep, _ = sound_of(convert(tmp_path / name, tmp_path / "out.mp4"))
    assert beep == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_sound_may_change_its_layout_midway(tmp_path, suffix, caplog):
    parts = [
        clip(tmp_path / "a.ts", f"{H264} -c:a ac3 {options}", 1, at).read_bytes()
        for options, at in (("-ac 2 -output_ts_offset 10", 9), ("-ac 6 -output_ts_offset 11", 0.5))
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    beep, end = sound_of(convert(tmp_path / "a.ts", tmp_path / f"out{suffix}"))
    assert (beep, end) == pytest.approx((1.5, 2), abs=0.06)
    assert "silent" not in caplog.text
