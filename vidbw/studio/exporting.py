"""The job that some work amounts to, to run, to type or to save."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from vidbw.batches.jobfile import job_file_text
from vidbw.errors import UsageError
from vidbw.io.annotations.tuning import TUNING
from vidbw.io.staging import Staging
from vidbw.jobs import Job
from vidbw.jobs.globs import Match
from vidbw.jobs.plan import plan_jobs
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.track import TrackOptions
from vidbw.studio.folder import StudioFolder
from vidbw.studio.store import DrawingFiles
from vidbw.studio.work import Command, Work


@dataclass(frozen=True)
class ExportRequest:
    """A command to do with a clip and its work. `clip` is a name within `folder`."""

    folder: StudioFolder
    clip: str
    work: Work
    command: Command
    overwrite: bool

    def job(self, drawings: DrawingFiles) -> Job[MediaOptions]:
        """The job, with every file that it touches checked to be inside the folder."""
        folder, kind = self.folder, StylizeOptions if self.command == "stylize" else TrackOptions
        source, options = Match(str(folder.source(self.clip))), kind.of(**self._values(drawings))
        (planned,) = plan_jobs([source], self._outputs(), options, lambda it: str(folder.path(it)))
        for target in planned.targets:  # A sequence's folder may be a link.
            folder.path(target.path)
        return planned.job

    def command_line(self, drawings: DrawingFiles) -> str:
        """Return two lines for a shell: a `cd` to the folder, and the command that does the job."""
        self.job(drawings)
        words = ["vidbw", self.command, "./" * self.clip.startswith("-") + self.clip]
        for name, value in {"output": self._outputs(), **self._values(drawings)}.items():
            for one in value if isinstance(value, list) else [value]:
                words += _flag(name.replace("_", "-"), one)
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return f"{join(['cd', str(self.folder.root)])}\n{join(words)}"

    def save(self, name: str) -> list[Path]:
        """Write a job file with its own copies of the drawings, so later edits do not change it."""
        path = self.folder.path(name)
        if path.suffix.lower() not in (".yaml", ".yml"):
            raise UsageError(f"{name}: end a job file's name with .yaml")
        endings = ".outlines.json", ".scribbles.png"
        drawings = DrawingFiles(*(self.folder.path(path.with_suffix(end)) for end in endings))
        job = self.job(drawings)
        with Staging(overwrite=self.overwrite, inputs=[job.source]) as staging:
            staging.add_file(path).write_text(job_file_text(job, path), encoding="utf-8")
            drawings.stage(self.work, staging, *(file in job.inputs for file in drawings))
        return [path, *(file for file in drawings if file in job.inputs)]

    def _outputs(self) -> list[str]:
        names = [name.strip() for name in self.work.outputs.get(self.command, []) if name.strip()]
        if not names:
            raise UsageError("Name at least one output.")
        return names

    def _values(self, drawings: DrawingFiles) -> dict[str, object]:
        """Only what differs from the defaults, as a user would type it."""
        work = self.work
        values: dict[str, object] = {}
        if self.command == "track" or work.uses_outlines:
            if not work.outlines:
                raise UsageError("Outline the people in one frame first, under Track.")
            values["outlines"] = [self.folder.name(drawings.outlines)]
            frames = sorted(work.outlines)
            values["frame"] = frames if len(frames) > TUNING.max_frames else []
            values["trust_outlines"] = True  # They were drawn on these very frames.
            values["ignore"] = work.region_texts("ignore")
        if self.command == "track":
            values |= {kind: work.region_texts(kind) for kind in ("line", "zone")}
            values |= {name: text.strip() for name, text in work.reports.items()}
        else:
            values |= work.look
            if not work.scribbles.is_empty:
                values["scribbles"] = self.folder.name(drawings.scribbles)
        values |= work.media_options() | ({"overwrite": True} if self.overwrite else {})
        return {name: value for name, value in values.items() if value not in ([], "")}


def _flag(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [f"--{name}" if value else f"--no-{name}"]
    if str(value).startswith("-"):
        return [f"--{name}={value}"]
    return ["-o" if name == "output" else f"--{name}", str(value)]
