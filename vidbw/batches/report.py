"""The outcomes of a batch as a JSON or CSV file."""

import csv
import io
import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import get_args

from vidbw.batches.drafts import Drafts
from vidbw.batches.folder import shown
from vidbw.batches.journal import Journal
from vidbw.batches.resuming import Assessor, Claim
from vidbw.batches.tasks import Outcome, Status, Target
from vidbw.errors import UsageError, VidbwError
from vidbw.io.staging import write_error

VERSION = 1
_COLUMNS = [field.name for field in fields(Outcome)]


def checked_name(path: Path | str) -> str:
    if Path(path).suffix.lower() not in (".json", ".csv"):
        raise UsageError(f"{path}: a report's name ends in .json or .csv")
    return os.path.abspath(path)


class Report:
    """Claimed before the work. Like any output, it replaces only the batch's own earlier one."""

    def __init__(self, path: str, assessor: Assessor, journal: Journal, overwrite: bool) -> None:
        self._path, self._journal = path, journal
        self._recipe = os.urandom(16).hex()  # No two runs report the same.
        verdict = assessor.assess_targets([Target(path)], self._recipe, overwrite)
        if verdict.status == "failed":
            raise VidbwError(shown(verdict.message))
        self._claims: list[Claim] = verdict.claims
        Drafts(self._claims, journal).discard()  # If it cannot be written, say so now.

    def write(self, outcomes: Sequence[Outcome]) -> None:
        text = _as_csv(outcomes) if self._path.lower().endswith(".csv") else _as_json(outcomes)
        drafts = Drafts(self._claims, self._journal)
        draft = Path(drafts.paths("report")[0])
        try:
            draft.parent.mkdir()
            draft.write_bytes(text.encode(errors="backslashreplace"))
        except OSError as error:
            raise write_error(self._path, error) from error
        drafts.record("report", self._recipe)
        self._journal.sync()
        drafts.publish()


def _as_json(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    jobs = [{name: getattr(outcome, name) for name in _COLUMNS} for outcome in outcomes]
    totals = {status: counts[status] for status in get_args(Status)}
    return json.dumps({"version": VERSION, **totals, "jobs": jobs}, indent=1) + "\n"


def _as_csv(outcomes: Sequence[Outcome]) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(_COLUMNS)
    table.writerows([_cell(getattr(outcome, name)) for name in _COLUMNS] for outcome in outcomes)
    return text.getvalue()


def _cell(value: object) -> str:
    text = "\n".join(value) if isinstance(value, tuple) else str(value)
    # A spreadsheet would take such a file name for a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
