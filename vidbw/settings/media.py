"""Settings of every job that reads media, and the files that its options name."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self, TypeAlias, get_args

from pydantic import BeforeValidator, Field

from vidbw.settings.base import Settings
from vidbw.settings.effects import MOTION, Needs

Role: TypeAlias = Literal["input", "output"]

InputPath: TypeAlias = Annotated[Path, "input"]
"""A file that a job reads besides its source."""

OutputPath: TypeAlias = Annotated[Path, "output"]
"""A file or folder that a job writes besides its outputs."""

_SECONDS = r"(?:\d+\.?\d*|\.\d+)"


def parse_position(text: str) -> int | float:
    """Return a frame number (`30`) as an int, and a time (`30s`, `0:30`) as float seconds."""
    if re.fullmatch(r"\d+", text):
        return int(text)
    if re.fullmatch(rf"{_SECONDS} ?s|(?:\d+:){{1,2}}{_SECONDS}", text):
        parts = text.rstrip("s").split(":")
        return float(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))))
    raise ValueError(f"{text!r} is neither a frame (30) nor a time (30s, 0:30)")


def _checked_position(value: object) -> str:
    text = str(value).strip()
    parse_position(text)
    return text


Position: TypeAlias = Annotated[
    str, BeforeValidator(_checked_position, json_schema_input_type=int | str)
]


_NO_RATE = Needs("on footage that states its own rate", lambda _, run: not run.has_own_rate)
_TIMES = Needs("where no output has times", lambda _, run: run.is_timed)


class MediaOptions(Settings):
    command: ClassVar[str]
    """The command that these options belong to, and its module in `vidbw.jobs`."""

    overwrite: bool = False
    """Replace outputs that already exist."""

    start: Annotated[Position | None, MOTION] = None
    """Where to begin: a frame (30) or a time (30s, 0:30)."""

    end: Annotated[Position | None, MOTION] = None
    """Where to stop, excluded: a frame or a time."""

    fps: Annotated[float, Field(ge=0.001, le=1000), MOTION, _NO_RATE, _TIMES] = 25.0
    """The frame rate of a source that states none: a folder, a TIFF stack or a bare stream."""

    @property
    def has_timed_range(self) -> bool:
        return any(isinstance(parse_position(it), float) for it in (self.start, self.end) if it)

    def paths(self, *roles: Role) -> list[Path]:
        """The files named by the InputPath options, the OutputPath options, or both."""
        values = (getattr(self, name) for name in _path_fields(type(self), roles))
        return [path for value in values if value for path in _paths(value)]

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        """A copy with every InputPath and OutputPath changed."""
        names = _path_fields(type(self), ("input", "output"))
        given = (name for name in names if name in self.model_fields_set)
        changed = {name: _changed(getattr(self, name), change) for name in given}
        return self.model_copy(update=changed)


@cache
def _path_fields(options: type[MediaOptions], roles: tuple[Role, ...]) -> tuple[str, ...]:
    def is_marked(hint: object) -> bool:
        parts = get_args(hint)
        is_path = parts[:1] == (Path,) and any(role in parts for role in roles)
        return is_path or any(map(is_marked, parts))

    fields = options.model_fields.items()
    return tuple(name for name, field in fields if is_marked(field.rebuild_annotation()))


def _paths(value: object) -> list[Path]:
    if isinstance(value, tuple):
        return [path for part in value for path in _paths(part)]
    return [value] if isinstance(value, Path) else []


def _changed(value: object, change: Callable[[Path], Path]) -> object:
    if isinstance(value, tuple):
        return tuple(_changed(part, change) for part in value)
    return change(value) if isinstance(value, Path) else value
