"""Workers write drafts in hidden folders, and the batch alone publishes them.

So each file is in the journal before it bears its real name, and a worker that outlives its batch,
or is given a job twice, can harm no output.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from vidbw.batches.journal import DRAFT_PREFIX, Journal, OutputRecord, Stamps
from vidbw.batches.resuming import Decision, ExistingFiles, not_ours
from vidbw.errors import VidbwError, write_error, writing
from vidbw.io.leftovers import remove_hidden_folder, remove_leftovers
from vidbw.io.outputs import Target
from vidbw.io.publishing import Move, publish, real_path, remove, stamp


class Drafts:
    """A hidden folder for each target of one job, noted in the journal before it is made."""

    def __init__(self, decision: Decision, journal: Journal) -> None:
        self._targets, self._recipe, self._journal = decision.existing, decision.recipe, journal
        self.folders = [_hidden_folder_near(existing.target.path) for existing in self._targets]
        journal.note_drafts(self.folders)
        for existing, folder in zip(self._targets, self.folders, strict=True):
            remove_leftovers(existing.target.name)  # Of a single command.
            try:
                os.mkdir(folder)
            except OSError as error:
                self.discard()
                raise write_error(existing.target.name, error) from error

    def record(self, drafts: Sequence[str], error: str = "") -> None:
        """Note finished `drafts`, one for each target, in the journal, if they may be published.

        `error` says why the job stopped early, if it did.
        """
        self._records: dict[str, OutputRecord] = {}
        self._moves = []
        for existing, draft in zip(self._targets, drafts, strict=True):
            target = existing.target
            with writing(target.name):
                names = os.listdir(draft) if os.path.isdir(draft) else [""]
            files = {name: stamp(Target(draft).file(name)) or [] for name in names}
            replaces = _files_to_replace(existing, files)
            self._records[target.name] = OutputRecord(self._recipe, files, replaces, error)
            for name in existing.keeps:
                remove(Path(draft, name))
            if "" not in existing.keeps:
                self._moves.append(Move(Path(draft), target, list(replaces)))
        self._journal.note_outputs(self._records)

    def publish(self) -> None:
        """Move the recorded drafts into place. The journal must have been synced."""
        for move in self._moves:
            with writing(move.target.name):
                os.makedirs(real_path(move.target.path).parent, exist_ok=True)
        publish(self._moves)
        # From now on, a former file that comes back is one that the user has restored.
        for name, record in self._records.items():
            if record.replaces:
                self._journal.note_outputs({name: record._replace(replaces={})})

    def discard(self) -> None:
        """Remove the hidden folders, which also tells a worker that still runs to stop."""
        for folder in self.folders:
            remove_hidden_folder(folder)


def _hidden_folder_near(target: str) -> str:
    """In the nearest folder that exists: the same disk, and a failed job leaves no empty one."""
    real = real_path(target)
    place = next(filter(os.path.isdir, (real, *real.parents)), real.parent)
    return str(place / f"{DRAFT_PREFIX}{os.urandom(6).hex()}")


def _files_to_replace(existing: ExistingFiles, new: Stamps) -> Stamps:
    """Look at the target again, as the job may have taken hours."""
    replaces: Stamps = {}
    for name in new | existing.replaces:
        path = existing.target.file(name)
        if name in existing.keeps or (now := stamp(path)) is None:
            continue
        if not os.path.isfile(path):
            raise VidbwError(f"{path}: exists and is not an ordinary file. Choose another name.")
        if now != existing.replaces.get(name) and not existing.overwrite:
            raise VidbwError(not_ours(path))
        replaces[name] = now
    return replaces
