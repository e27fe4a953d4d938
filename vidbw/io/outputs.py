"""What an output's name says: the kind of thing to write, and the files that it will take."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self, TypeAlias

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

# Six digits, or a number that needs seven. 20240131.png may be a date, and is no frame.
_FRAME_NUMBER = re.compile("(?=([0-9]{6}))(?=([1-9][0-9]{6})?)")


class Target(NamedTuple):
    """A file, sequence or folder that a job writes."""

    path: str
    """The file, or the folder of a sequence."""
    pattern: str | None = None
    """The name of a sequence's files, with `{frame}` in it."""
    is_option: bool = False
    """Whether a setting names it. Only the job knows if that is a file or a folder."""

    @classmethod
    def of(cls, output: str) -> Self:
        """Return the target of a name as `-o` takes it, without checking the name."""
        folder, name = os.path.split(output)
        if name and FRAME_MARK not in name:
            return cls(output)
        return cls(folder or os.curdir, name or FOLDER_PATTERN)

    @property
    def name(self) -> str:
        return f"{self.path}/{self.pattern}" if self.pattern else self.path

    def file(self, name: str) -> str:
        """Return the path of a file in the target's folder. The empty name is the target itself."""
        return os.path.join(self.path, name) if name else self.path


@dataclass(frozen=True)
class OutputKind:
    """What to write under an output's name."""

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


def kind_of(output: str) -> OutputKind:
    """Read an output's name, or say why it names nothing that can be written."""
    path = Path(output)
    is_folder = output.endswith(("/", os.sep))
    if FRAME_MARK in str(path if is_folder else path.parent):
        raise UsageError(f"{output}: {FRAME_MARK} belongs in the file's name, not the folder's")
    if is_folder:
        return OutputKind("still", ".png", path, FOLDER_PATTERN)
    suffix = path.suffix.lower()
    content = next((content for content in SUFFIXES if suffix in SUFFIXES[content]), None)
    if content is None:
        known = " ".join(suffix for group in SUFFIXES.values() for suffix in group)
        raise UsageError(
            f"{output}: the name does not say what to write.\n"
            f"End it with / for a folder of frames, or with one of {known}"
        )
    if FRAME_MARK not in path.name:
        return OutputKind(content, suffix, path)
    if content not in ("still", "curves"):
        raise UsageError(
            f"{output}: one {suffix} file holds all the frames. Take {FRAME_MARK} out of the name."
        )
    return OutputKind(content, suffix, path.parent, path.name)


def frame_name(pattern: str, number: int) -> str:
    """Return the name of a sequence's file. Frames count from 0, in at least six digits."""
    return pattern.replace(FRAME_MARK, f"{number:06d}")


def patterns_of(file_name: str) -> set[str]:
    """Return the patterns of all the sequences that could write a file of this name."""
    patterns = set()
    for match in _FRAME_NUMBER.finditer(file_name):
        for digits in filter(None, match.groups()):
            head, tail = file_name[: match.start()], file_name[match.start() + len(digits) :]
            # A pattern may hold the number more than once.
            patterns |= {head + FRAME_MARK + it for it in (tail, tail.replace(digits, FRAME_MARK))}
    return patterns
