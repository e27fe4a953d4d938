"""Decide from the journal and the disk whether a task must run, and what it may replace."""

import hashlib
import json
import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vidbw.batches.folder import Folder
from vidbw.batches.journal import Journal, Record, Stamps, file_in, stamp
from vidbw.batches.tasks import Status, Target, Task, patterns_of
from vidbw.settings.media import MediaOptions

MOVE_OR_OVERWRITE = "Move it away, or use --overwrite."


@dataclass(slots=True)
class Claim:
    """What a task may do with the files that are at one of its targets."""

    target: Target
    overwrite: bool
    replaces: Stamps = field(default_factory=dict)
    keeps: set[str] = field(default_factory=set)
    """Files that the user has edited, and that the same recipe made."""


@dataclass(slots=True)
class Verdict:
    status: Status
    message: str = ""
    warnings: tuple[str, ...] = ()
    recipe: str = ""
    """Empty if the outputs neither exist nor can be made."""
    claims: list[Claim] = field(default_factory=list)


class Assessor:
    def __init__(self, journal: Journal, folder: Folder, *, overwrite: bool, redo: bool) -> None:
        self._journal, self._folder = journal, folder
        self._overwrite, self._redo = overwrite, redo
        self._frames_in = cache(_frames_by_pattern)
        self._last_settings: tuple[MediaOptions | None, str] = None, ""

    def assess(self, task: Task) -> Verdict:
        overwrite = self._overwrite or task.options.overwrite
        return self.assess_targets(task.targets, self._recipe(task), overwrite)

    def assess_targets(self, targets: list[Target], recipe: str, overwrite: bool) -> Verdict:
        reasons, error = ["asked to redo"] * self._redo, ""
        obstacles: list[str] = []
        claims = [Claim(target, overwrite) for target in targets]
        for claim in claims:
            record = self._journal.record_of(claim.target.name)
            if record is None:
                reasons.append("new")
            elif record.recipe != recipe:
                reasons.append("its input or settings changed")
            else:
                error = record.error
            reasons += self._sort_recorded(claim, record, recipe, obstacles) if record else []
        kept = tuple(
            f"{file_in(claim.target.path, min(claim.keeps))}: was edited, and is kept as it is"
            for claim in claims
            if claim.keeps
        )
        if not reasons:
            return Verdict("failed" if error else "skipped", error, kept, recipe)
        for claim in claims:
            obstacles += self._sort_strangers(claim)
        if obstacles:
            return Verdict("failed", obstacles[0])
        return Verdict("pending", reasons[0], kept, recipe, claims)

    def _sort_recorded(
        self, claim: Claim, record: Record, recipe: str, obstacles: list[str]
    ) -> set[str]:
        """Sort the files that were ours into the claim, and return any reasons to run."""
        reasons = set()
        for name in record.files | record.replaces:
            path, written = file_in(claim.target.path, name), record.files.get(name)
            if (now := stamp(path)) is None:
                reasons |= {"an output is missing"} if written else set()
            elif now == written:
                claim.replaces[name] = now
            elif now == record.replaces.get(name) or now[0] == 0:  # Empty after a power cut.
                claim.replaces[name] = now
                reasons.add("it was interrupted")
            elif not written:
                continue
            elif claim.overwrite:
                reasons.add("an output was edited")
            elif record.recipe == recipe:
                claim.keeps.add(name)
            else:
                obstacles.append(f"{path}: was edited, and is out of date. {MOVE_OR_OVERWRITE}")
        return reasons

    def _sort_strangers(self, claim: Claim) -> list[str]:
        """Claim the other files that are in the way, or say why not."""
        path, pattern, is_option = claim.target
        if not os.path.exists(path):
            return []
        if os.path.isdir(path) and (pattern or is_option):
            names = self._frames_in(path).get(pattern, []) if pattern else []
        elif os.path.isfile(path) and not pattern:
            names = [""]
        else:
            wanted = "a folder" if pattern else "an ordinary file"
            return [f"{path}: exists and is not {wanted}. Choose another name."]
        for name in names:
            if name not in claim.replaces and name not in claim.keeps:
                if not claim.overwrite:
                    return [not_ours(file_in(path, name))]
                claim.replaces[name] = stamp(file_in(path, name)) or []
        return []

    def _recipe(self, task: Task) -> str:
        relative = self._folder.relative
        inputs = [(relative(path), _contents(path)) for path in (task.source, *task.extras)]
        outputs = sorted(relative(target.name) for target in task.targets)
        return _digest([task.options.command, self._settings(task.options), inputs, outputs])

    def _settings(self, options: MediaOptions) -> str:
        """Defaults are left out, so that a release with a new setting redoes nothing."""
        if options is not self._last_settings[0]:  # The tasks of an entry mostly share them.
            movable = options.with_paths(lambda path: Path(self._folder.relative(str(path))))
            values = movable.model_dump(mode="json", exclude_defaults=True, exclude={"overwrite"})
            self._last_settings = options, _digest(sorted(values.items()))
        return self._last_settings[1]


def not_ours(path: str) -> str:
    return f"{path}: already exists, and this batch did not write it. {MOVE_OR_OVERWRITE}"


def _contents(path: str) -> object:
    if not os.path.isdir(path):
        return stamp(path)
    return [(name, stamp(os.path.join(path, name))) for name in _visible_names(path)]


def _frames_by_pattern(folder: str) -> dict[str, list[str]]:
    frames = defaultdict(list)
    for name in _visible_names(folder):
        for pattern in patterns_of(name):
            frames[pattern].append(name)
    return frames


def _visible_names(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:  # The job will meet the same error, and report it.
        return []


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:32]
