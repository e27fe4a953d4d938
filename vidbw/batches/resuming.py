"""Decide from the journal and the disk whether a job must run, and what it may replace."""

import hashlib
import json
import os
import stat
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vidbw.batches.folder import ProjectFolder
from vidbw.batches.journal import Journal, OutputRecord, Stamps
from vidbw.batches.outcome import Status
from vidbw.errors import VidbwError, write_error
from vidbw.io.clashes import existing_files, frames_by_pattern
from vidbw.io.outputs import Target
from vidbw.io.publishing import stamp
from vidbw.jobs.plan import PlannedJob
from vidbw.settings.media import MediaOptions

_MOVE_OR_OVERWRITE = "Move it away, or use --overwrite."


@dataclass(slots=True)
class ExistingFiles:
    """What a job may do with the files that are at one of its targets."""

    target: Target
    overwrite: bool
    replaces: Stamps = field(default_factory=dict)
    """Files that may go, as long as they keep these stamps."""
    keeps: set[str] = field(default_factory=set)
    """Files that the user has edited, and that the same recipe made."""


@dataclass(slots=True)
class Decision:
    """Whether a job must run (`pending`), is up to date (`skipped`), or cannot run (`failed`)."""

    status: Status
    message: str = ""
    warnings: tuple[str, ...] = ()
    recipe: str = ""
    """A digest of the job's inputs and settings."""
    existing: list[ExistingFiles] = field(default_factory=list)
    """For each target of a pending job."""


class Resumer:
    """Compares jobs with the journal. `overwrite` and `redo` are the flags of `vidbw batch`."""

    def __init__(
        self, journal: Journal, folder: ProjectFolder, *, overwrite: bool, redo: bool
    ) -> None:
        self._journal, self._folder = journal, folder
        self._overwrite, self._redo = overwrite, redo
        self._frames_in = cache(frames_by_pattern)
        self._last_settings: tuple[MediaOptions | None, str] = None, ""

    def decide(self, job: PlannedJob) -> Decision:
        """Decide by the job's inputs and outputs as they are on disk now."""
        overwrite = self._overwrite or job.job.options.overwrite
        return self.decide_targets(job.targets, self._recipe(job), overwrite)

    def decide_targets(self, targets: list[Target], recipe: str, overwrite: bool) -> Decision:
        """Decide about targets that would be made from inputs and settings with this digest.

        Raises:
            VidbwError: A file is in the way that may not be replaced.
        """
        reasons, error = ["asked to redo"] * self._redo, ""
        at_targets = [ExistingFiles(target, overwrite) for target in targets]
        for existing in at_targets:
            record = self._journal.record_of(existing.target.name)
            if record is None:
                reasons.append("new")
                continue
            if record.recipe == recipe:
                error = record.error
            else:
                reasons.append("its input or settings changed")
            reasons += _sort_recorded(existing, record, recipe)
        kept = tuple(
            f"{existing.target.file(min(existing.keeps))}: was edited, and is kept as it is"
            for existing in at_targets
            if existing.keeps
        )
        if not reasons:
            return Decision("failed" if error else "skipped", error, kept, recipe)
        for existing in at_targets:
            self._sort_unrecorded(existing)
        return Decision("pending", reasons[0], kept, recipe, at_targets)

    def _sort_unrecorded(self, existing: ExistingFiles) -> None:
        """Mark the other files that are in the way to be replaced, or raise why they may not be."""
        target = existing.target
        try:  # Not `writing`, which is slow for very many jobs.
            names = existing_files(target, self._frames_in)
        except OSError as error:
            raise write_error(target.name, error) from error
        for name in names:
            if name not in existing.replaces and name not in existing.keeps:
                if not existing.overwrite:
                    raise VidbwError(not_ours(target.file(name)))
                existing.replaces[name] = stamp(target.file(name)) or []

    def _recipe(self, job: PlannedJob) -> str:
        relative = self._folder.relative
        inputs = [(relative(path), _contents(path)) for path in (job.source, *job.extras)]
        outputs = sorted(relative(target.name) for target in job.targets)
        return _digest([job.job.options.command, self._settings(job.job.options), inputs, outputs])

    def _settings(self, options: MediaOptions) -> str:
        """Defaults are left out, so that a release with a new setting redoes nothing."""
        if options is not self._last_settings[0]:  # The jobs of an entry mostly share them.
            movable = options.with_paths(lambda path: Path(self._folder.relative(str(path))))
            values = movable.model_dump(mode="json", exclude_defaults=True, exclude={"overwrite"})
            self._last_settings = options, _digest(sorted(values.items()))
        return self._last_settings[1]


def not_ours(path: str) -> str:
    """Return the message for a file that is in an output's way and is not in the journal."""
    return f"{path}: already exists, and this batch did not write it. {_MOVE_OR_OVERWRITE}"


def _sort_recorded(existing: ExistingFiles, record: OutputRecord, recipe: str) -> set[str]:
    """Sort the files that the batch wrote into `existing`, and return any reasons to run."""
    reasons = set()
    for name in record.files | record.replaces:
        path, written = existing.target.file(name), record.files.get(name)
        if (now := stamp(path)) is None:
            reasons |= {"an output is missing"} if written else set()
        elif now == written:
            existing.replaces[name] = now
        elif now == record.replaces.get(name) or now[0] == 0:  # Empty after a power cut.
            existing.replaces[name] = now
            reasons.add("it was interrupted")
        elif not written:
            continue
        elif existing.overwrite:
            reasons.add("an output was edited")
        elif record.recipe == recipe:
            existing.keeps.add(name)
        else:
            raise VidbwError(f"{path}: was edited, and is out of date. {_MOVE_OR_OVERWRITE}")
    return reasons


def _contents(path: str) -> object:
    """A file's stamp, or the names and stamps of a folder's visible files."""
    try:
        if not stat.S_ISDIR((status := os.stat(path)).st_mode):  # One system call for most jobs.
            return status.st_size, status.st_mtime_ns
        names = sorted(name for name in os.listdir(path) if not name.startswith("."))
    except OSError:  # The job will meet the same error, and report it.
        return None
    return [(name, stamp(os.path.join(path, name))) for name in names]


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:32]
