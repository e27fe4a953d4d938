"""One source, its outputs, and the options that turn the one into the others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar

from vidbw.errors import UsageError
from vidbw.io.outputs import Target, checked_target
from vidbw.settings.media import MediaOptions

if TYPE_CHECKING:
    from vidbw.io.staging import Staging

Options = TypeVar("Options", bound=MediaOptions, covariant=True)

Progress: TypeAlias = Callable[[int, int | None], None]
"""Told the frames done and the frames expected. What it raises cancels the job."""


@dataclass(frozen=True)
class Job(Generic[Options]):
    """What one run of a command does with one source.

    Args:
        source: A video, a still or a folder of frames.
        outputs: Names as `-o` takes them, with `{stem}` and `{folder}` already filled in. They
            are text, not paths, because a final slash means a folder.
        options: The command's options. Their class says which command it is.
    """

    source: Path
    outputs: tuple[str, ...]
    options: Options

    @property
    def inputs(self) -> list[Path]:
        """Every file that the job reads."""
        return [self.source, *self.options.paths("input")]

    @property
    def targets(self) -> list[Target]:
        """Everything that the job writes: its outputs, and then what its options name."""
        named = [Target(str(path), is_option=True) for path in self.options.paths("output")]
        return [*map(Target.of, self.outputs), *named]


@dataclass(frozen=True)
class Result:
    """What a finished job reports."""

    frames: int
    """How many frames were written."""
    summary: str = ""
    """Findings to show on the terminal."""


def run(
    job: Job[MediaOptions],
    progress: Progress = lambda done, total: None,
    staging: "Staging | None" = None,
) -> Result:
    """Do a job. Its outputs appear whole or not at all.

    Args:
        job: The source, outputs and options.
        progress: Called with the frames done and the frames expected, or None if that is not
            known. What it raises cancels the job.
        staging: Where the outputs are written until they are whole. By default, beside their
            places, into which they are renamed at the end.

    Returns:
        The number of frames, and the command's findings.

    Raises:
        UsageError: The request is wrong.
        StoppedEarly: The view changed, and the outputs hold the frames before that.
        VidbwError: The job cannot be done. No output was written.
    """
    from vidbw.jobs.processing import process  # Loads NumPy, which `--help` must not.

    return process(job, progress, staging)


@lru_cache(maxsize=64)
def output_target(output: str, command: str) -> Target:
    """Return the target of an output's name or template, if `command` can write that."""
    target = checked_target(output)
    if command == "track":
        is_possible = target.suffix == ".png" if target.pattern else target.content != "curves"
        choices = "a video, a .png of the paths, a folder/ of masks, or .txt, .json, .xml or .csv"
    else:
        is_possible = target.content != "tracks"
        choices = "a video, a still, curves or a folder/ of frames"
    if not is_possible:
        raise UsageError(f"{output}: {command} cannot write this. Use {choices}.")
    return target
