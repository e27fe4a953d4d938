import shutil
import textwrap
from pathlib import Path

import pytest
from PIL import Image

import vidbw
from vidbw.batches import running
from vidbw.batches.attempt import attempt

SAMPLES = Path(__file__).parents[2] / "samples"


class Project:
    """A folder with a job file."""

    def __init__(self, root):
        self.root = root
        self.file = root / "jobs.yaml"

    def __truediv__(self, name):
        return self.root / name

    def jobs(self, text):
        self.file.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")

    def photos(self, *names, side=96):
        with Image.open(SAMPLES / "astronaut.jpg") as photo:
            for turn, name in enumerate(names):
                self._place(name)
                photo.resize((side, side)).rotate(17 * turn).save(self / name)

    def sample(self, sample, name=None):
        shutil.copy(SAMPLES / sample, self._place(name or sample))

    def run(self, **flags):
        return vidbw.batch(self.file, **flags)

    def statuses(self, **flags):
        return [outcome.status for outcome in self.run(**flags)]

    def plan(self):
        """Each source with its outputs."""
        return {
            self._short(outcome.source): [self._short(name) for name in outcome.outputs]
            for outcome in self.run(dry_run=True)
        }

    def error(self, **flags):
        before = self.files()
        with pytest.raises(vidbw.UsageError) as caught:
            self.run(**flags)
        assert self.files() == before
        assert str(caught.value).count("\n") <= 1
        return str(caught.value)

    def files(self, folder="."):
        top = self / folder
        return {
            path.relative_to(top).as_posix(): path.read_bytes()
            for path in top.rglob("*")
            if path.is_file() and not path.parent.name.endswith(".vidbw")
        }

    def drafts(self):
        return list(self.root.rglob(".vidbw-draft-*"))

    def _place(self, name):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        return self / name

    def _short(self, name):
        return Path(name).relative_to(self.root).as_posix() + "/" * name.endswith("/")


class InlineWorkers:
    """Runs real jobs in the tests' process, to save starting workers."""

    def __init__(self, *_):
        pass

    def close(self):
        pass

    def capacity(self):
        return 1

    def submit(self, assignment, notify):
        notify(attempt(assignment))


@pytest.fixture
def project(tmp_path):
    # Nothing in the folder's own name may be read as a glob or a template.
    root = tmp_path.resolve() / "shoot [2] é"
    root.mkdir()
    return Project(root)


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr(running, "Pool", InlineWorkers)
