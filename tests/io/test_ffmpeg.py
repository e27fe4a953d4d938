import runpy
import subprocess
import sys

import pytest

from vidbw.io import ffmpeg


@pytest.mark.parametrize(("platform", "flags"), [("win32", 0x200), ("linux", 0)])
def test_ffmpeg_is_out_of_reach_of_ctrl_c(monkeypatch, platform, flags):
    class Started(Exception):
        pass

    def start(command, **options):
        raise Started(options)

    ffmpeg._program()
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    module = runpy.run_path(ffmpeg.__file__)
    monkeypatch.undo()
    monkeypatch.setattr(subprocess, "Popen", start)
    with pytest.raises(Started) as started:
        module["FFmpeg"]([])
    (options,) = started.value.args
    assert options["start_new_session"] and options["creationflags"] == flags
