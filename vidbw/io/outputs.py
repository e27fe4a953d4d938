"""An output's name says what kind of thing to write."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from vidbw.errors import UsageError

Content: TypeAlias = Literal["video", "still", "curves", "tracks"]

SUFFIXES: dict[Content, tuple[str, ...]] = {
    "video": (".mp4", ".mov", ".mkv", ".webm", ".gif"),
    "still": (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".webp"),
    "curves": (".svg", ".pdf", ".dxf"),
    "tracks": (".txt", ".json", ".xml", ".csv"),
}
FRAME_MARK = "{frame}"
FOLDER_PATTERN = f"{FRAME_MARK}.png"


@dataclass(frozen=True)
class Kind:
    content: Content
    suffix: str
    """In lower case, with its dot."""
    path: Path
    """The file, or the folder of a sequence."""
    pattern: str | None = None
    """For a sequence, the name of its files, with `{frame}` in it."""

    @property
    def is_sequence(self) -> bool:
        return self.pattern is not None


def kind_of(output: str) -> Kind:
    """Read an output's name, or say why it names nothing that can be written."""
    path = Path(output)
    is_folder = output.endswith(("/", os.sep))
    if FRAME_MARK in str(path if is_folder else path.parent):
        raise UsageError(f"{output}: {FRAME_MARK} belongs in the file's name, not the folder's")
    if is_folder:
        return Kind("still", ".png", path, FOLDER_PATTERN)
    suffix = path.suffix.lower()
    content = next((content for content in SUFFIXES if suffix in SUFFIXES[content]), None)
    if content is None:
        known = " ".join(suffix for group in SUFFIXES.values() for suffix in group)
        raise UsageError(
            f"{output}: the name does not say what to write.\n"
            f"End it with / for a folder of frames, or with one of {known}"
        )
    if FRAME_MARK not in path.name:
        return Kind(content, suffix, path)
    if content not in ("still", "curves"):
        raise UsageError(
            f"{output}: one {suffix} file holds all the frames. Take {FRAME_MARK} out of the name."
        )
    return Kind(content, suffix, path.parent, path.name)


def frame_name(pattern: str, number: int) -> str:
    return pattern.replace(FRAME_MARK, f"{number:06d}")
