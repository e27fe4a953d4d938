"""What becomes of a batch's jobs."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Status: TypeAlias = Literal["done", "skipped", "failed", "pending"]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one job."""

    status: Status
    """`skipped` was done by an earlier run. `pending` is still to do, as in a dry run."""
    command: str
    source: str
    """An absolute path, as are the outputs."""
    outputs: tuple[str, ...]
    line: int
    """Where the job begins in the job file, from 1."""
    message: str = ""
    """Why it failed or is pending; otherwise its findings, if any."""
    warnings: tuple[str, ...] = ()
    frames: int = 0
    """The frames written in this run."""
    seconds: float = 0.0
    """The wall-clock time that the job took in this run."""
