"""What a release stored opens, whole, in every later one.

Each folder here was written by the release that it is named after, and is never changed: a batch
that ran `jobs.yaml`, and the studio's work on the clip. Its pictures are made from
`samples/astronaut.jpg`.
"""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import vidbw
from vidbw.cli import main
from vidbw.studio.api import Studio
from vidbw.studio.folder import StudioFolder
from vidbw.studio.work import Work

INPUTS_CHANGED = 10**18


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy, with the files' times as they were: git does not keep them."""
    root = shutil.copytree(Path(__file__).with_name("0.1.0"), tmp_path / "project")
    monkeypatch.chdir(root)
    for path in root.iterdir():
        os.utime(path, ns=(INPUTS_CHANGED, INPUTS_CHANGED))
    for line in Path(".jobs.yaml.vidbw/journal.jsonl").read_text().splitlines()[1:]:
        record = json.loads(line)
        for name, (_, changed) in record["files"].items():
            path = Path(record["output"])
            os.utime(path.with_name(name) if name else path, ns=(changed, changed))
    return root


def crossings(path):
    rows = csv.DictReader(Path(path).read_text("utf-8").splitlines())
    return sorted(row["event"] for row in rows if row["region"] == "gate")


def test_the_journal_knows_its_finished_jobs(project):
    outcomes = vidbw.batch("jobs.yaml")
    assert [(each.status, each.warnings) for each in outcomes] == [("skipped", ())] * 6


def test_the_job_file_runs_and_replaces_its_own_outputs(project):
    outcomes = vidbw.batch("jobs.yaml", redo=True, workers=1)
    assert [(each.status, each.warnings) for each in outcomes] == [("done", ())] * 6
    assert sorted(path.name for path in Path("out/frames").iterdir()) == [
        "000001.png",
        "000002.png",
    ]
    assert 'width="40mm"' in Path("out/photo.svg").read_text()
    assert "#203040" in Path("out/photo.svg").read_text()
    assert crossings("out/events.csv") == ["left", "right"]


@pytest.mark.parametrize("method", ["learned", "reference", "patterns"])
def test_a_contour_model_finds_what_it_found(project, method):
    model = vidbw.load_contour_model(f"out/{method}.npz")
    now = vidbw.contours(vidbw.read_still("photo.png"), model, soft=True).astype(int)
    then = vidbw.read_still(f"out/{method}.png")[..., 0]
    assert then.any()
    assert (abs(now - then) <= 2).mean() > 0.99


def test_the_track_model_finds_what_it_found(project):
    assert main(["track", "clip.mp4", "--model=out/track.npz", "-o", "now.csv"]) == 0
    now, then = (
        np.loadtxt(name, delimiter=",", skiprows=1, usecols=(0, 8, 9))
        for name in ("now.csv", "out/tracks.csv")
    )
    assert len(now) == len(then) == 60
    assert abs(now[np.lexsort(now.T[::-2])] - then[np.lexsort(then.T[::-2])]).max() <= 2


def test_the_studio_opens_all_of_its_work(project):
    stored = json.loads(Path("vidbw-studio/clip.mp4/work.json").read_bytes())
    studio = Studio(StudioFolder(project))
    work = studio.open("clip.mp4")["work"]
    assert {name: work[name] for name in stored} == stored
    studio.save_job("clip.mp4", Work.model_validate(work), "track", "saved.yaml")
    studio.close()
    assert [each.status for each in vidbw.batch("saved.yaml")] == ["done"]
    assert crossings("out/studio-events.csv") == ["left", "right"]
    assert "piéton" in Path("out/studio.csv").read_text("utf-8")
