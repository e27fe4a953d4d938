"""Open a video, a still, a TIFF stack or a folder of frames."""

import logging
import re
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from vidbw.errors import VidbwError
from vidbw.frames import Frame, Size
from vidbw.io.file_source import FileSource
from vidbw.io.image_opening import RAW_SUFFIXES, file_head
from vidbw.io.image_sequences import FolderSource, StackSource
from vidbw.io.stills import (
    STILL_SUFFIXES,
    is_animation,
    read_still,
    read_still_and_alpha,
    tiff_layout,
)
from vidbw.io.video_source import VideoSource
from vidbw.settings.media import MediaOptions

log = logging.getLogger("vidbw")


def open_source(
    path: Path | str, options: MediaOptions | None = None, *, is_timed: bool = True
) -> FileSource:
    """Look at a source, and refuse it now if it cannot be read or the range is empty.

    Args:
        path: A video, a still, a TIFF stack or a folder of pictures.
        options: The range to work on, and the rate of footage that states none.
        is_timed: Whether times matter to the work. If so, a rate that is assumed is logged.

    Returns:
        The source, whose frames are RGB and upright.
    """
    options = options or MediaOptions()
    try:
        source = _source(Path(path), options)
    except FileNotFoundError:
        raise VidbwError(f"{path}: no such file or folder.") from None
    except OSError as error:
        raise VidbwError(f"{path}: cannot be read: {error.strerror}") from error
    if is_timed and not source.states_rate and "fps" not in options.model_fields_set:
        # Pictures have no rate to get wrong, but a camera's stream had one.
        level = logging.WARNING if isinstance(source, VideoSource) else logging.INFO
        message = "%s: it states no frame rate, so %.4g a second is assumed. Set it with --fps."
        log.log(level, message, path, source.fps)
    source.first = source.range[0]  # This also refuses a range that is empty.
    return source


def pictures_in(folder: Path) -> list[Path]:
    """Return a folder's pictures in natural order: 2.png comes before 10.png."""

    def order(path: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"([0-9]+)", path.stem.casefold())
        return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name

    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted((path for path in visible if path.suffix.lower() in STILL_SUFFIXES), key=order)


def _source(path: Path, options: MediaOptions) -> FileSource:
    if path.is_dir():
        return _folder(path, options)
    if path.exists() and not path.is_file():
        raise VidbwError(f"{path}: not an ordinary file. Save the stream to a file first.")
    if not file_head(path):
        raise VidbwError(f"{path}: the file is empty.")
    if layout := tiff_layout(path):
        if layout.is_truncated:
            log.warning("%s: damaged or cut short. The frames that can be read are used.", path)
        if layout.planes_per_frame > 1:
            message = "%s: only the first of its %d channels, slices or positions is read. %s"
            log.warning(message, path, layout.planes_per_frame, "For another, save it by itself.")
        is_stack = len(layout.pages) > 1
        return StackSource(path, layout, options) if is_stack else StillSource(path, options)
    if path.suffix.lower() in STILL_SUFFIXES:
        return VideoSource(path, options) if is_animation(path) else StillSource(path, options)
    try:
        return VideoSource(path, options)
    except VidbwError:
        with suppress(VidbwError):  # A picture under another name.
            return StillSource(path, options)
        raise


def _folder(path: Path, options: MediaOptions) -> FileSource:
    if files := pictures_in(path):
        return FolderSource(path, files, options)
    if any(file.suffix.lower() in RAW_SUFFIXES for file in path.iterdir()):
        raise VidbwError(
            f"{path}: the folder holds camera raw, which cannot be read. "
            "Develop it to TIFF, PNG or JPEG first."
        )
    raise VidbwError(f"{path}: the folder holds no pictures. For videos, name the files.")


class StillSource(FileSource):
    is_still = True

    def __init__(self, path: Path, options: MediaOptions) -> None:
        pixels, self.alpha = read_still_and_alpha(path)
        self._unread = [pixels]
        super().__init__(path, Size.of(self._unread[0]), options.fps, options)

    def count(self) -> int:
        return 1

    def _read(self, start: int, end: int | None) -> Generator[Frame, None, None]:
        if start == 0:
            yield Frame(self._unread.pop() if self._unread else read_still(self.path))
