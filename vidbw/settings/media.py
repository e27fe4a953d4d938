"""Settings of every job that reads media."""

import re
from typing import Annotated, TypeAlias

from pydantic import BeforeValidator, Field

from vidbw.settings.base import JobOptions
from vidbw.settings.effects import MOTION, Needs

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


class MediaOptions(JobOptions):
    start: Annotated[Position | None, MOTION] = None
    """Where to begin: a frame (30) or a time (30s, 0:30)."""

    end: Annotated[Position | None, MOTION] = None
    """Where to stop, excluded: a frame or a time."""

    fps: Annotated[float, Field(ge=0.001, le=1000), MOTION, _NO_RATE, _TIMES] = 25.0
    """The frame rate of a source that states none: a folder, a TIFF stack or a bare stream."""

    @property
    def has_timed_range(self) -> bool:
        return any(isinstance(parse_position(it), float) for it in (self.start, self.end) if it)
