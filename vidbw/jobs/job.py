"""One source, its outputs, and the options that turn the one into the others."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Generic, TypeAlias, TypeVar

from vidbw.settings.media import MediaOptions

Options = TypeVar("Options", bound=MediaOptions, covariant=True)

Progress: TypeAlias = Callable[[int, int | None], None]
"""Told the frames done and the frames expected. What it raises cancels the job."""


@dataclass(frozen=True)
class Job(Generic[Options]):
    source: Path
    outputs: tuple[str, ...]
    """Text, not paths, because a final slash means a folder. `{stem}` is already filled in."""
    options: Options

    @property
    def inputs(self) -> list[Path]:
        """Every file that the job reads."""
        return [self.source, *self.options.paths("input")]


@dataclass(frozen=True)
class Result:
    frames: int
    summary: str = ""
    """Findings to show on the terminal."""


def run(job: Job[MediaOptions], progress: Progress = lambda done, total: None) -> Result:
    """Do a job. Its outputs appear whole or not at all."""
    # Imported by name, so that a job loads only the libraries of its own kind.
    result: Result = import_module(f"vidbw.jobs.{job.options.command}").run(job, progress)
    return result
