"""Write frames to a video, a still or a sequence of files."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from vidbw.errors import UsageError, VidbwError, write_error
from vidbw.frames import Frame, Size
from vidbw.io.encoding import VideoWriter
from vidbw.io.file_source import FileSource
from vidbw.io.outputs import FRAME_MARK, Target, checked_target, frame_name
from vidbw.io.staging import Staging
from vidbw.io.stills import write_still


class _Numbered(Protocol):
    @property
    def number(self) -> int: ...


Item = TypeVar("Item", bound=_Numbered)

_WITH_TRANSPARENCY = (".mov", ".webm", ".gif", ".png", ".tif", ".tiff", ".webp")
_LONGEST_SIDE = {".webp": 16383, ".jpg": 65500, ".jpeg": 65500}
_HIGHEST_DPI = 65535
_FRAMES_WAITING = 2


def open_sink(
    output: str, source: FileSource, staging: Staging, *, dpi: float | None = None
) -> "Sink[Frame]":
    """Claim a video or stills for frames of `source`. Close the sink before the staging ends.

    The sink takes grey, RGB or RGBA pixels of the source's size. `dpi` is the resolution at which
    stills are to be printed.
    """
    target = checked_target(output)
    if target.content == "video":
        video = VideoWriter(Path(output), source, staging)
        return _ImageSink(output, source.size, video.write, video.finish, video.stop)
    if target.content != "still":
        raise UsageError(f"{output}: this command cannot write {target.suffix} files.")
    if max(source.size) > _LONGEST_SIDE.get(target.suffix, max(source.size)):
        raise UsageError(
            f"{output}: {target.suffix} holds at most {_LONGEST_SIDE[target.suffix]} pixels a "
            "side. Use .png or .tif."
        )
    if dpi is not None and not 1 <= dpi <= _HIGHEST_DPI:
        raise UsageError(
            f"{output}: at that width it would have {dpi:.3g} dots an inch, and a picture may have "
            f"1 to {_HIGHEST_DPI}. Check the unit of --width."
        )

    def write(path: Path, frame: Frame) -> None:
        write_still(path, frame.pixels, dpi)

    return _ImageSink(output, source.size, _file_writer(target, source, staging, write))


def open_file_sink(
    output: str, source: FileSource, staging: Staging, write_file: Callable[[Path, Item], None]
) -> "Sink[Item]":
    """Claim a file for each frame of `source`. Close the sink before the staging ends.

    The sink takes anything with a frame's `number`, and passes it to `write_file` with the path
    to write, on another thread and in order.
    """
    return Sink(output, _file_writer(checked_target(output), source, staging, write_file))


def check_transparency(output: str) -> None:
    """Raise a UsageError unless a video or still of this name can hold alpha."""
    if (suffix := Target.of(output).suffix) not in _WITH_TRANSPARENCY:
        raise UsageError(
            f"{output}: {suffix} has no transparency. Use one of {' '.join(_WITH_TRANSPARENCY)}"
        )


class Sink(Generic[Item]):
    """Takes frames in order, and writes them while the caller works on the next.

    `write` is called on another thread. `finish` completes the output after the last frame, and
    `stop` ends any child process, whether or not the output is complete.
    """

    def __init__(
        self,
        output: str,
        write: Callable[[Item], None],
        finish: Callable[[], None] = lambda: None,
        stop: Callable[[], None] = lambda: None,
    ) -> None:
        self._output, self._write, self._finish, self._stop = output, write, finish, stop
        self._is_empty = True
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[Future[None]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *error: object) -> None:
        try:
            if kind is None:
                if self._is_empty:
                    raise VidbwError(f"{self._output}: there are no frames to write.")
                self._drain(0)
                self._finish()
        finally:
            self._thread.shutdown(wait=False, cancel_futures=True)
            self._stop()  # Frees the thread, if it is stuck on ffmpeg's pipe.
            self._thread.shutdown()
            self._stop()  # The thread may have started ffmpeg meanwhile.

    def write(self, item: Item, /) -> None:
        """Queue the next frame, which the caller must not change afterwards."""
        self._is_empty = False
        self._waiting.append(self._thread.submit(self._write, item))
        self._drain(_FRAMES_WAITING)

    def _drain(self, leaving: int) -> None:
        try:
            while len(self._waiting) > leaving:
                self._waiting.popleft().result()
        except OSError as error:
            raise write_error(self._output, error) from error


class _ImageSink(Sink[Frame]):
    """Refuses pixels that the output cannot hold. `steps` are `Sink`'s write, finish and stop."""

    def __init__(self, output: str, size: Size, *steps: Callable[..., None]) -> None:
        super().__init__(output, *steps)
        self._size = size
        self._shape: tuple[int, ...] | None = None

    def write(self, frame: Frame, /) -> None:
        shape, dtype = frame.pixels.shape, frame.pixels.dtype
        is_sized = shape[:2] == self._size.shape and shape[2:] in ((), (3,), (4,))
        if dtype != np.uint8 or not is_sized or self._shape not in (None, shape):
            raise UsageError(
                f"{self._output}: frames must be uint8, {self._size} and all alike, "
                f"not {dtype} of shape {shape}"
            )
        if shape[2:] == (4,):
            check_transparency(self._output)
        self._shape = shape
        super().write(frame)


def _file_writer(
    target: Target, source: FileSource, staging: Staging, write: Callable[[Path, Item], None]
) -> Callable[[Item], None]:
    """Stage a file for each frame, or one for the only frame, and return what writes to them."""
    if pattern := target.pattern:
        folder = staging.add_folder(target.path, pattern)
        return lambda item: write(folder / frame_name(pattern, item.number), item)
    start, end = source.range
    if not source.is_still and end != start + 1 and _has_two_frames(source):
        sequence = Path(target.path).with_suffix("") / f"{FRAME_MARK}{target.suffix}"
        raise UsageError(
            f"{target.path}: it holds one picture, but {source.path} has many frames.\n"
            f"Pick one with --start {start} --end {start + 1}, or write all with -o {sequence}"
        )
    return partial(write, staging.add_file(target.path))


def _has_two_frames(source: FileSource) -> bool:
    with closing(source.frames()) as frames:
        return sum(1 for _ in islice(frames, 2)) == 2
