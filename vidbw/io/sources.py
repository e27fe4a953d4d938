"""Open a video, a still or a folder of frames."""

import re
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from PIL import Image

from vidbw.errors import VidbwError
from vidbw.frames import Frame, Pixels
from vidbw.io.source import Source as Source
from vidbw.io.stills import STILL_SUFFIXES, is_animation, read_still
from vidbw.io.video_source import VideoSource
from vidbw.pipeline import map_ahead
from vidbw.settings.media import MediaOptions


def open_source(path: Path | str, options: MediaOptions | None = None) -> Source:
    """Look at a source, and refuse it now if it cannot be read or the range is empty."""
    try:
        source = _source(Path(path), options or MediaOptions())
    except FileNotFoundError:
        raise VidbwError(f"{path}: no such file or folder.") from None
    except OSError as error:
        raise VidbwError(f"{path}: cannot be read: {error.strerror}") from error
    _ = source.range
    return source


def pictures_in(folder: Path) -> list[Path]:
    """Return a folder's pictures in natural order: 2.png comes before 10.png."""

    def order(path: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"([0-9]+)", path.stem.casefold())
        return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name

    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted((path for path in visible if path.suffix.lower() in STILL_SUFFIXES), key=order)


def _source(path: Path, options: MediaOptions) -> Source:
    if path.is_dir():
        return FolderSource(path, options)
    if path.exists() and not path.is_file():
        raise VidbwError(f"{path}: not an ordinary file. Save the stream to a file first.")
    with path.open("rb") as file:
        if not file.read(1):
            raise VidbwError(f"{path}: the file is empty.")
    if path.suffix.lower() in STILL_SUFFIXES:
        return VideoSource(path, options) if is_animation(path) else StillSource(path, options)
    try:
        return VideoSource(path, options)
    except VidbwError:
        with suppress(VidbwError):  # A picture under another name.
            return StillSource(path, options)
        raise


class StillSource(Source):
    is_still = True

    def __init__(self, path: Path, options: MediaOptions) -> None:
        self._unread = [read_still(path)]
        super().__init__(path, _size_of(self._unread[0]), options.fps, options)

    def count(self) -> int:
        return 1

    def _read(self, start: int, end: int | None) -> Generator[Frame, None, None]:
        if start == 0:
            yield Frame(self._unread.pop() if self._unread else read_still(self.path))


class FolderSource(Source):
    def __init__(self, path: Path, options: MediaOptions) -> None:
        self._files = pictures_in(path)
        if not self._files:
            raise VidbwError(f"{path}: the folder holds no pictures. For videos, name the files.")
        super().__init__(path, _size_of(read_still(self._files[0])), options.fps, options)

    def count(self) -> int:
        return len(self._files)

    def _read(self, start: int, end: int | None) -> Generator[Frame, None, None]:
        numbers = range(len(self._files))[start:end]
        with closing(map_ahead(self._frame, numbers)) as frames:
            yield from filter(None, frames)

    def _frame(self, number: int) -> Frame | None:
        file = self._files[number]
        try:
            pixels = read_still(file)
        except VidbwError as error:
            self._warn_once(f"frame {number} is damaged, and is left out. {error}")
            return None
        if _size_of(pixels) != self.size:
            (width, height), (wanted_width, wanted_height) = _size_of(pixels), self.size
            if abs(width * wanted_height / (height * wanted_width) - 1) > 0.02:
                raise VidbwError(
                    f"{file}: it is {width}x{height}, but the folder's first frame is "
                    f"{wanted_width}x{wanted_height}.\n"
                    "A folder is one clip. For separate pictures, name the files."
                )
            pixels = np.array(Image.fromarray(pixels).resize(self.size))
        return Frame(pixels, number, number / self.fps)


def _size_of(pixels: Pixels) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]
