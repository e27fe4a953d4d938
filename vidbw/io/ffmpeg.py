"""A running ffmpeg: its pipes, its log, and its end.

Every ffmpeg reads its work from a pipe of ours or writes to one, so none outlives this process.
"""

import errno
import io
import os
import re
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self, cast

from vidbw.cores import cores
from vidbw.errors import VidbwError

THREADS = min(max(1, cores() // 2), 8)
"""For a codec. Half the cores keep ahead of the caller, and each thread costs time and memory."""

ELEMENTARY_STREAMS = "av1,dirac,dnxhd,h261,h263,h264,hevc,m4v,mjpeg,mpegvideo,obu,vc1,vvc"
"""The demuxers of video that has no container."""
# Formats that hold their own pictures. Playlists and scripts would open other files or hosts.
_FORMATS = (
    f"{ELEMENTARY_STREAMS},apng,asf,avi,dhav,dv,flv,gif,gxf,ifv,ivf,matroska,mov,mpeg,mpegts,mpjpeg,"
    "mxf,nsv,nut,ogg,rm,swf,webp_anim,wtv,yuv4mpegpipe"
)
_ERROR = re.compile(r"\[(?:error|fatal|panic)\] (.+)")
_NO_ROOM = {os.strerror(code): code for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)}
_PIPE_BYTES = 1 << 20


class FFmpeg:
    """Runs ffmpeg, and stops it when the `with` block ends."""

    def __init__(
        self,
        arguments: Iterable[str],
        *,
        level: str = "error",
        listen: Callable[[str | None], None] = lambda line: None,
    ) -> None:
        """`listen` is told each line of the log, and None at its end, on another thread."""
        from imageio_ffmpeg import get_ffmpeg_exe  # Work on stills never needs it.

        common = f"-hide_banner -nostdin -nostats -y -loglevel repeat+level+{level}".split()
        (its_input, self.stdin), (output, its_output) = _pipe(), _pipe()
        self.stdout = io.BufferedReader(output)
        try:
            self._process = subprocess.Popen(
                [get_ffmpeg_exe(), *common, *arguments],
                stdin=its_input,
                stdout=its_output,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,  # Ctrl-C is ours to handle. On Windows the flag does it.
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                restore_signals=False,  # A file over the size limit is an error, not a death.
            )
        except (OSError, RuntimeError) as error:
            self.stdin.close()
            self.stdout.close()
            raise VidbwError(f"cannot run ffmpeg: {error}. Reinstall imageio-ffmpeg.") from error
        finally:
            its_input.close()
            its_output.close()
        self.errors: deque[str] = deque(maxlen=20)
        self.no_room: int | None = None
        """The error number, if a write has met a full disk, a quota or a limit on file size."""
        self._log = threading.Thread(target=self._read_log, args=(listen,), daemon=True)
        self._log.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._process.kill()
        self.wait()
        self.stdout.close()

    def wait(self) -> int:
        """End ffmpeg's input, and return its exit code."""
        self.stdin.close()
        code = self._process.wait()
        self._log.join()
        return code

    @property
    def was_killed(self) -> bool:
        """Whether a signal ended ffmpeg. It exits with 255 after those that it can catch."""
        return self.wait() < 0 or self.wait() == 255

    def failure(self) -> str:
        """Return why ffmpeg ended badly, for a message."""
        if self.was_killed:
            return "ffmpeg was killed, perhaps for lack of memory. Try again."
        return self.errors[0] if self.errors else f"ffmpeg exited with {self.wait()}"

    def _read_log(self, listen: Callable[[str | None], None]) -> None:
        try:
            with io.BufferedReader(cast(io.FileIO, self._process.stderr)) as log:
                for raw in log:
                    line = raw.decode(errors="replace").rstrip()
                    if error := _ERROR.search(line):
                        self.errors.append(error[1])
                        reason = error[1].rpartition(": ")[2]
                        self.no_room = self.no_room or _NO_ROOM.get(reason)
                    listen(line)
        finally:
            listen(None)


def file_url(path: Path) -> str:
    """Return a name for a file that cannot be taken for an option or a protocol."""
    return f"file:{path.absolute()}"


def input_arguments(path: Path, seek: float | None = None) -> list[str]:
    """Return the arguments that open a user's file, with its own timestamps.

    Reading begins at or before the timestamp `seek`, in seconds.
    """
    # JPEGs end to end are a video only if the name says so: photographs hold extra ones too.
    formats = _FORMATS + ",jpeg_pipe" * (path.suffix.lower() in (".mjpeg", ".mjpg"))
    options = ["-protocol_whitelist", "file", "-format_whitelist", formats]
    if seek is not None:
        options += ["-seek_timestamp", "1", "-noaccurate_seek", "-ss", f"{seek:.6f}"]
    return ["-copyts", *options, "-i", file_url(path)]


def byte_range_arguments(path: Path, container: str, start: int, end: int | None) -> list[str]:
    """Return the arguments that open a range of an elementary stream's bytes as a file."""
    url = f"subfile,,start,{start},end,{end or 0},,:{file_url(path)}"
    if container == "mpegvideo" and "|" not in url:
        # The sequence header may stand only once, before the first group of pictures.
        with path.open("rb") as file:
            header = file.read(min(start, 1024)).find(b"\x00\x00\x01\xb8")
        if header > 0:
            url = f"concat:subfile,,start,0,end,{header},,:{file_url(path)}|{url}"
    return ["-copyts", "-protocol_whitelist", "file,subfile,concat", "-f", container, "-i", url]


def _pipe() -> tuple[io.FileIO, io.FileIO]:
    """Return the ends to read and to write.

    Linux locks a true pipe during each copy, so that the other end spins. Sockets cost far less.
    """
    if sys.platform == "linux":
        reader, writer = socket.socketpair()
        writer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _PIPE_BYTES)
        for end in reader, writer:
            end.setblocking(True)  # Whatever default timeout the program has set.
        ends = reader.detach(), writer.detach()
    else:
        ends = os.pipe()
    return io.FileIO(ends[0], "r"), io.FileIO(ends[1], "w")
