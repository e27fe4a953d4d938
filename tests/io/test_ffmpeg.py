import socket
import subprocess

import imageio_ffmpeg
import pytest

from vidbw.io import ffmpeg


@pytest.mark.parametrize(("platform", "flags"), [("win32", 0x200), ("linux", 0)])
def test_ffmpeg_is_out_of_reach_of_ctrl_c(monkeypatch, platform, flags):
    class Started(Exception):
        pass

    def start(command, **options):
        raise Started(options)

    imageio_ffmpeg.get_ffmpeg_exe()  # Its first call runs the program.
    if platform == "win32":
        monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    else:
        monkeypatch.delattr(subprocess, "CREATE_NEW_PROCESS_GROUP", raising=False)
    monkeypatch.setattr(subprocess, "Popen", start)
    with pytest.raises(Started) as started:
        ffmpeg.FFmpeg([])
    (options,) = started.value.args
    assert options["start_new_session"] and options["creationflags"] == flags


def test_a_default_timeout_for_sockets_does_not_cut_the_output_short():
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(0)
    arguments = "-f lavfi -i color=size=1000x1000 -frames:v 5 -pix_fmt gray -f rawvideo -"
    try:
        with ffmpeg.FFmpeg(arguments.split()) as running:
            assert len(running.stdout.read()) == 5_000_000
    finally:
        socket.setdefaulttimeout(before)
