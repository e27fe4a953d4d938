"""What a batch is made of, and what becomes of each part."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from vidbw.io.outputs import FRAME_MARK
from vidbw.settings.media import MediaOptions

Status: TypeAlias = Literal["done", "skipped", "failed", "pending"]


class Target(NamedTuple):
    """Something that a task writes."""

    path: str
    """The file, or the folder of a sequence."""
    pattern: str | None = None
    """The name of a sequence's files, with `{frame}` in it."""
    is_option: bool = False
    """Whether a setting names it. Only the job knows if that is a file or a folder."""

    @property
    def name(self) -> str:
        return f"{self.path}/{self.pattern}" if self.pattern else self.path


@dataclass(eq=False, slots=True)
class Task:
    line: int
    source: str
    targets: list[Target]
    options: MediaOptions
    extras: list[str]
    """The files that its options name as inputs."""
    needs: list["Task"] = field(default_factory=list)
    """The earlier tasks that write some of `extras`."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one job."""

    status: Status
    """`skipped` was done by an earlier run. `pending` is still to do, as in a dry run."""
    command: str
    source: str
    outputs: tuple[str, ...]
    line: int
    message: str = ""
    """Why it failed or is pending; otherwise its findings, if any."""
    warnings: tuple[str, ...] = ()
    frames: int = 0
    seconds: float = 0.0


def patterns_of(file_name: str) -> Iterator[str]:
    """Yield the patterns of the sequences that could write a file of this name."""
    for digits in re.finditer("(?=[0-9]{6})", file_name):
        yield file_name[: digits.start()] + FRAME_MARK + file_name[digits.start() + 6 :]
