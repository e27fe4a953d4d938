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
from vidbw.batches.outcome import Outcome, Status
from vidbw.batches.resuming import Resumer
from vidbw.errors import UsageError, VidbwError, writing
from vidbw.io.outputs import Target

VERSION = 1
_COLUMNS = [field.name for field in fields(Outcome)]


def checked_name(path: Path | str) -> str:
    """Return a report's absolute path, if its suffix names one of the formats."""
    if Path(path).suffix.lower() not in (".json", ".csv"):
        raise UsageError(f"{path}: a report's name ends in .json or .csv")
    return os.path.abspath(path)


class BatchReport:
    """Checked before the work. Like any output, it replaces only the batch's own earlier one."""

    def __init__(self, path: str, resumer: Resumer, journal: Journal, overwrite: bool) -> None:
        self._path, self._journal = path, journal
        recipe = os.urandom(16).hex()  # No two runs report the same.
        try:
            self._decision = resumer.decide_targets([Target(path)], recipe, overwrite)
        except VidbwError as error:
            raise VidbwError(shown(str(error))) from None
        Drafts(self._decision, journal).discard()  # If it cannot be written, say so now.

    def write(self, outcomes: Sequence[Outcome]) -> None:
        """Publish the report, with a row for each outcome."""
        text = _as_csv(outcomes) if self._path.lower().endswith(".csv") else _as_json(outcomes)
        drafts = Drafts(self._decision, self._journal)
        draft = os.path.join(drafts.folders[0], "report")
        with writing(self._path):
            Path(draft).write_bytes(text.encode(errors="backslashreplace"))
        drafts.record([draft])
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
