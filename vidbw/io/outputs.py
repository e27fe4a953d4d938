"""What an output's name says: the kind of thing to write, and the files that it will take."""

import os
import re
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
_CONTENTS = {suffix: content for content in SUFFIXES for suffix in SUFFIXES[content]}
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

    @property
    def suffix(self) -> str:
        """Of the file or files, in lower case, with its dot."""
        return Path(self.pattern or self.path).suffix.lower()

    @property
    def content(self) -> Content:
        """What the suffix of a `checked_target` asks for."""
        return _CONTENTS[self.suffix]

    def file(self, name: str) -> str:
        """Return the path of a file in the target's folder. The empty name is the target itself."""
        return os.path.join(self.path, name) if name else self.path


def checked_target(output: str) -> Target:
    """Return the target of a name as `-o` takes it, or say why it names nothing to write."""
    target = Target.of(output)
    if FRAME_MARK in target.path:
        raise UsageError(f"{output}: {FRAME_MARK} belongs in the file's name, not the folder's")
    if target.suffix not in _CONTENTS:
        raise UsageError(
            f"{output}: the name does not say what to write.\n"
            f"End it with / for a folder of frames, or with one of {' '.join(_CONTENTS)}"
        )
    if target.pattern and target.content not in ("still", "curves"):
        raise UsageError(
            f"{output}: one {target.suffix} file holds all the frames. "
            f"Take {FRAME_MARK} out of the name."
        )
    return target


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
