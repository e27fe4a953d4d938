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
