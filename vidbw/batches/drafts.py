"""Workers write into hidden folders, and the batch alone moves their files into place.

So each file is in the journal before it bears its real name, and a worker that outlives its batch,
or is given a job twice, can harm no output.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from vidbw.batches.attempt import draft_path
from vidbw.batches.journal import DRAFT_PREFIX, Journal, Record, Stamps, file_in, stamp
from vidbw.batches.resuming import Claim, not_ours
from vidbw.errors import VidbwError
from vidbw.io.leftovers import remove_leftovers
from vidbw.io.staging import write_error


class Drafts:
    """A folder for each target of one task. Each attempt at the task uses a subfolder."""

    def __init__(self, claims: Sequence[Claim], journal: Journal) -> None:
        self._claims, self._journal = claims, journal
        self.folders = [_hidden_folder_near(claim.target.path) for claim in claims]
        self._moves: list[tuple[Claim, str, Record]] = []
        journal.note_drafts(self.folders)
        for claim, folder in zip(claims, self.folders, strict=True):
            remove_leftovers(claim.target.name)  # Of a single command.
            try:
                os.mkdir(folder)
            except OSError as error:
                self.discard()
                raise write_error(claim.target.name, error) from error

    def paths(self, attempt: str) -> list[str]:
        pairs = zip(self.folders, self._claims, strict=True)
        return [draft_path(folder, attempt, claim.target.path) for folder, claim in pairs]

    def record(self, attempt: str, recipe: str, error: str = "") -> None:
        """Note an attempt's files in the journal, if they may take their places."""
        with self._writing():
            for claim, draft in zip(self._claims, self.paths(attempt), strict=True):
                self._moves.append((claim, draft, _record(claim, draft, recipe, error)))
        self._journal.note_outputs({claim.target.name: record for claim, _, record in self._moves})

    def publish(self) -> None:
        with self._writing():
            try:
                self._move_all()
            except KeyboardInterrupt:  # Half a sequence must not stay.
                self._move_all()
                raise
        # From now on, a former file that comes back is one that the user has restored.
        for claim, _, record in self._moves:
            if record.replaces:
                self._journal.note_outputs({claim.target.name: record._replace(replaces={})})

    def discard(self) -> None:
        for folder in self.folders:
            shutil.rmtree(folder, ignore_errors=True)

    def _move_all(self) -> None:
        for move in self._moves:
            _move(*move)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            names = ", ".join(claim.target.name for claim in self._claims)
            raise write_error(names, error) from error


def _hidden_folder_near(target: str) -> str:
    """In the nearest folder that exists: the same disk, and a failed job leaves no empty one."""
    real = Path(os.path.realpath(target))
    place = next(filter(os.path.isdir, (real, *real.parents)), real.parent)
    return str(place / f"{DRAFT_PREFIX}{os.urandom(6).hex()}")


def _record(claim: Claim, draft: str, recipe: str, error: str) -> Record:
    names = os.listdir(draft) if os.path.isdir(draft) else [""]
    files = {name: stamp(file_in(draft, name)) or [] for name in names}
    replaces: Stamps = {}
    # Looked at again, as the claim may be hours old.
    for name in files | claim.replaces:
        path = file_in(claim.target.path, name)
        if name in claim.keeps or (now := stamp(path)) is None:
            continue
        if not os.path.isfile(path):
            raise VidbwError(f"{path}: exists and is not an ordinary file. Choose another name.")
        if now != claim.replaces.get(name) and not claim.overwrite:
            raise VidbwError(not_ours(path))
        replaces[name] = now
    return Record(recipe, files, replaces, error)


def _move(claim: Claim, draft: str, record: Record) -> None:
    """Doing this twice does no harm."""
    target = os.path.realpath(claim.target.path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if not os.path.exists(target):
        os.replace(draft, target)
        return
    for name in record.replaces.keys() - record.files.keys():
        with suppress(FileNotFoundError):
            os.unlink(file_in(target, name))
    for name in record.files.keys() - claim.keeps:
        if os.path.exists(file_in(draft, name)):
            os.replace(file_in(draft, name), file_in(target, name))
