import csv
import errno
import itertools
import json
import os
import random
import shutil

import numpy as np
import pytest
from limits import capped
from PIL import Image

import vidbw
from vidbw.batches import attempt
from vidbw.batches.journal import Journal
from vidbw.cli import main
from vidbw.io.leftovers import Swap

pytestmark = pytest.mark.usefixtures("inline")

TWO = "jobs:\n- stylize: in/*.jpg\n  output: ['out/{stem}.png', 'out/{stem}.svg']\n"
FRAMES = "jobs:\n- stylize: clip\n  output: [out/frames/, out/clip.gif]\n"


@pytest.fixture
def finished(project):
    project.photos("in/a.jpg", "in/b.jpg")
    project.jobs(TWO)
    assert project.statuses() == ["done", "done"]
    return project


def test_a_batch_makes_what_the_command_makes(project):
    project.photos("a.jpg")
    project.jobs("jobs: [{stylize: a.jpg, output: one/a.png, preset: noir, layers: one/layers}]")
    project.run()
    two = ["-o", str(project / "two/a.png"), "--layers", str(project / "two/layers")]
    assert main(["stylize", str(project / "a.jpg"), "--preset", "noir", *two]) == 0
    assert project.files("one") == project.files("two")
    assert project.statuses() == ["skipped"]
    assert project.statuses(redo=True) == ["done"]


def test_only_what_changed_is_redone(finished):
    assert finished.statuses() == ["skipped", "skipped"]
    finished.photos("in/b.jpg", "in/c.jpg")
    assert finished.statuses() == ["skipped", "done", "done"]
    (finished / "out/a.svg").unlink()
    assert finished.statuses() == ["done", "skipped", "skipped"]
    finished.jobs(f"# Only reworded.\n{TWO}  invert: no\n  overwrite: yes")
    assert finished.statuses() == ["skipped"] * 3
    before = finished.files("out")
    finished.jobs(TWO + "  invert: yes")
    assert finished.statuses() == ["done"] * 3
    assert all(data != before[name] for name, data in finished.files("out").items())


def test_a_moved_project_stays_done(finished):
    moved = finished.root.rename(finished.root.with_name("moved"))
    assert {outcome.status for outcome in vidbw.batch(moved / "jobs.yaml")} == {"skipped"}


def test_a_changed_frame_or_side_file_counts_as_a_changed_input(project):
    project.photos("clip/1.png", "clip/2.png")
    strokes = Image.new("L", (96, 96), 128)
    strokes.paste(0, (10, 10, 30, 30))
    strokes.save(project / "strokes.png")
    project.jobs(FRAMES + "  scribbles: strokes.png")
    project.run()
    for name in ("clip/2.png", "strokes.png"):
        os.utime(project / name, (1e9, 1e9))
        assert project.statuses() + project.statuses() == ["done", "skipped"]


def test_a_shorter_sequence_replaces_its_own_frames_only(project):
    project.photos("clip/1.png", "clip/2.png", "clip/3.png", "out/frames/cover.png")
    project.jobs(FRAMES)
    project.run()
    project.jobs(FRAMES + "  end: 2")
    assert project.statuses() == ["done"]
    assert set(project.files("out/frames")) == {"000000.png", "000001.png", "cover.png"}


def test_an_edited_output_is_kept(finished):
    (finished / "out/a.png").write_bytes(b"retouched")
    first = finished.run()[0]
    assert (first.status, "is kept" in first.warnings[0]) == ("skipped", True)
    (finished / "out/a.svg").unlink()
    assert finished.statuses() == ["done", "skipped"]
    assert (finished / "out/a.svg").exists()
    finished.jobs(TWO + "  invert: yes")
    assert finished.statuses() == ["failed", "done"]
    assert (finished / "out/a.png").read_bytes() == b"retouched"
    assert finished.statuses(overwrite=True) == ["done", "skipped"]
    assert (finished / "out/a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["out/clip.gif", "out/frames/000007.png"])
def test_a_file_that_is_not_ours_is_kept(project, name):
    project.photos("clip/1.png", name)
    project.jobs(FRAMES)
    before = project.files()
    assert "did not write it" in project.run()[0].message
    assert project.files() == before
    assert project.statuses(overwrite=True) == ["done"]
    assert set(project.files("out")) == {"clip.gif", "frames/000000.png"}


def test_a_file_restored_from_a_backup_is_kept(project):
    project.photos("in/a.jpg", "out/a.png")
    project.jobs(TWO)
    shutil.copy2(project / "out/a.png", project / "backup")
    project.run(overwrite=True)
    shutil.copy2(project / "backup", project / "out/a.png")
    assert project.statuses() == ["skipped"]


def test_a_file_that_appears_during_the_job_is_kept(project, monkeypatch):
    project.photos("in/a.jpg")
    project.jobs(TWO)
    run = attempt.run
    monkeypatch.setattr(attempt, "run", lambda *job: project.photos("out/a.png") or run(*job))
    assert project.statuses() == ["failed"]
    assert set(project.files("out")) == {"a.png"}


class Killed(BaseException):
    pass


def is_killed_at(step, project):
    """Stop a run dead after that many changes to the journal and the real outputs."""
    steps_left = itertools.count(step, -1)

    def deadly(action):
        def act(*arguments, **keywords):
            action(*arguments, **keywords)
            is_in_draft = all(".vidbw-" in str(it) for it in arguments) or keywords.get("dir_fd")
            if not is_in_draft and next(steps_left) == 0:
                raise Killed

        return act

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Journal, "_tidy", lambda self: None)
        patch.setattr(Swap, "undo", lambda self: None)
        patch.setattr("vidbw.io.staging.remove", lambda path: None)
        for owner, name in ((os, "replace"), (os, "unlink"), (Journal, "note_outputs")):
            patch.setattr(owner, name, deadly(getattr(owner, name)))
        try:
            project.run()
        except Killed:
            return True
    return False


@pytest.mark.parametrize(("has_earlier_run", "steps"), [(False, 3), (True, 7)])
def test_a_kill_at_each_step_of_publishing(project, has_earlier_run, steps):
    project.photos("clip/1.png", "clip/2.png", "clip/3.png")
    project.jobs(FRAMES + "  end: 2")
    project.run()
    wanted = project.files("out")
    for step in itertools.count():
        shutil.rmtree(project / "out")
        if has_earlier_run:
            project.jobs(FRAMES + "  invert: yes")
            project.run()
            project.jobs(FRAMES + "  end: 2")
        if not is_killed_at(step, project):
            break
        assert project.drafts()
        assert project.statuses() in (["done"], ["skipped"])
        assert project.files("out") == wanted
        assert not project.drafts()
    assert step >= steps


def test_a_kill_in_publishing_loses_no_earlier_output(project):
    project.photos("clip/1.png", "clip/2.png")
    project.jobs(FRAMES)
    project.run()
    wanted = project.files("out")
    for step in range(7):  # From the first record to the last rename.
        project.jobs(FRAMES + "  invert: yes")
        assert is_killed_at(step, project)
        project.jobs("jobs: [{stylize: clip/1.png, output: other.png}]")
        project.run()
        assert project.files("out") == wanted


def test_a_failed_rename_puts_the_earlier_outputs_back(finished, monkeypatch):
    def refuse_curves(source, target, replace=os.replace):
        if str(source).endswith(".svg") and "-old" not in f"{source}{target}":
            raise PermissionError(errno.EACCES, "Permission denied")
        replace(source, target)

    before = finished.files("out")
    finished.jobs(TWO + "  invert: yes")
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", refuse_curves)
        assert finished.statuses() == ["failed", "failed"]
    assert finished.files("out") == before
    assert finished.statuses() == ["done", "done"]


@pytest.mark.skipif(os.name != "posix", reason="links need a privilege")
def test_a_link_with_a_drafts_name_is_not_followed(finished):
    (finished / ".vidbw-draft-0a").symlink_to("in")
    with (finished / ".jobs.yaml.vidbw/journal.jsonl").open("a") as journal:
        journal.write('{"draft": ".vidbw-draft-0a"}\n')
    finished.run()
    assert set(finished.files("in")) == {"a.jpg", "b.jpg"}


def test_layers_may_share_the_folder_of_the_frames(project):
    project.photos("clip/1.png", "clip/2.png")
    project.jobs("jobs: [{stylize: clip, output: out/, layers: out}]")
    assert project.statuses() + project.statuses() == ["done", "skipped"]
    assert {"000001.png", "base-000001.png"} < set(project.files("out"))


def test_an_output_emptied_by_a_power_cut_is_redone(finished):
    (finished / "out/a.png").write_bytes(b"")
    assert finished.statuses() == ["done", "skipped"]


def test_globs_pass_over_the_batchs_own_outputs(project):
    project.photos("a.jpg")
    project.jobs("jobs: [{stylize: '*', output: ['{stem}-bw.jpg', 'cut/{stem}/']}]")
    assert project.statuses(report=project / "report.json") == ["done"]
    assert project.statuses() == ["skipped"]
    project.jobs("jobs: [{stylize: '**/*.???', output: '{stem}-ink.jpg'}]")
    assert project.plan() == {"a.jpg": ["a-ink.jpg"]}
    project.jobs("jobs: [{stylize: '*-bw.jpg', output: '{stem}.svg'}]")
    assert "only what this batch wrote" in project.error()


def test_a_users_file_is_never_taken_for_an_own_output(project):
    project.photos("a.jpg", "a-bw.jpg")
    project.jobs("jobs: [{stylize: '*.jpg', output: '{stem}-bw.jpg', overwrite: true}]")
    assert "also an input" in project.error()


def test_bad_files_fail_alone_and_are_tried_again(project, capsys, caplog):
    project.photos("in/a.jpg", "in/c.jpg")
    (project / "in/=b.jpg").write_bytes(b"not a picture")
    project.jobs("jobs: [{stylize: in/*.jpg, output: 'out/{stem}/art.png'}]")
    assert main(["batch", str(project.file), "--report", str(project / "r.csv")]) == 1
    assert capsys.readouterr().out == "2 done, 0 up to date, 1 failed\n"
    assert "=b.jpg" in caplog.text
    assert sorted(path.name for path in (project / "out").iterdir()) == ["a", "c"]
    with (project / "r.csv").open(encoding="utf-8", newline="") as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["failed", "done", "done"]
    project.photos("in/=b.jpg")
    assert main(["batch", str(project.file), "--report", str(project / "r.csv")]) == 0


def test_errors_name_the_real_output(project):
    project.photos("clip/1.png", "clip/2.png")
    project.jobs("jobs: [{stylize: clip, output: out/one.png}]")
    message = project.run()[0].message
    assert message.startswith(f"{project / 'out/one.png'}: it holds one picture")
    assert "draft" not in message


def test_a_bug_in_one_job_fails_it_alone(finished, monkeypatch):
    run = attempt.run
    monkeypatch.setattr(
        attempt, "run", lambda job, *more: run(job, *more) if job.source.stem == "b" else 1 / 0
    )
    assert finished.statuses(redo=True) == ["failed", "done"]


def test_a_job_that_was_given_up_leaves_nothing(project, monkeypatch):
    def abandoned(*arguments, run=attempt.run):
        for draft in project.drafts():
            shutil.rmtree(draft)
        return run(*arguments)

    project.photos("in/a.jpg")
    project.jobs(TWO)
    monkeypatch.setattr(attempt, "run", abandoned)
    monkeypatch.setattr("vidbw.batches.drafts.Drafts.discard", lambda self: None)
    monkeypatch.setattr(Journal, "_tidy", lambda self: None)
    assert project.statuses() == ["failed"]
    assert not project.drafts()


def test_the_report_replaces_only_an_earlier_report(finished):
    for _ in range(2):
        finished.run(report=finished / "r.json")
    report = json.loads((finished / "r.json").read_text())
    assert (report["skipped"], report["failed"]) == (2, 0)
    assert report["jobs"][1]["outputs"] == [str(finished / f"out/b.{x}") for x in ("png", "svg")]
    (finished / "mine.json").write_text("mine")
    with pytest.raises(vidbw.VidbwError, match="did not write it"):
        finished.run(report=finished / "mine.json")


MODEL = """
jobs:
- {contours: in/*.jpg, output: 'a/{stem}.png', method: patches, example: [p.png, d.png], save_model: m.npz}
- {contours: in/b.jpg, output: b.png, method: patches, model: m.npz}
"""  # noqa: E501


def test_a_shared_model_is_saved_once_and_then_used(project):
    project.photos("in/a.jpg", "in/b.jpg", "p.png")
    (project / "in/a.jpg").write_bytes(b"damaged")
    project.jobs(MODEL)
    (project / "d.png").write_bytes(b"damaged")
    assert "failed to save" in project.run()[-1].message
    Image.fromarray(vidbw.contours(np.asarray(Image.open(project / "p.png")))).save(
        project / "d.png"
    )
    assert project.statuses() == ["done", "failed", "done", "done"]
    assert (project / "b.png").read_bytes() == (project / "a/b.png").read_bytes()
    assert project.statuses() == ["skipped", "failed", "skipped", "skipped"]
    (project / "m.npz").unlink()
    assert project.statuses() == ["done", "failed", "skipped", "done"]


def test_a_job_that_stops_at_a_camera_move_keeps_its_outputs(project, monkeypatch):
    def stop(*arguments, run=attempt.run):
        run(*arguments)
        raise vidbw.VidbwError("the camera moved at frame 9")

    project.photos("in/a.jpg")
    project.jobs(TWO)
    with monkeypatch.context() as patch:
        patch.setattr(attempt, "run", stop)
        first = project.run()[0]
    assert set(project.files("out")) == {"a.png", "a.svg"}
    second = project.run()[0]
    assert (second.status, second.message, second.frames) == ("failed", first.message, 0)
    project.jobs(TWO + "  end: 1")
    assert project.statuses() == ["done"]


def test_a_journal_of_version_1_opens(project):
    project.photos("a.png", "b.png")
    for name in ("a.png", "b.png"):
        (project / name).write_bytes(b"12345")
        os.utime(project / name, ns=(10**18, 10**18))
    project.jobs("jobs: [{stylize: a.png, output: b.png, radius: 9}]")
    (project / ".vidbw-draft-0a").mkdir()
    (project / ".jobs.yaml.vidbw").mkdir()
    journal = project / ".jobs.yaml.vidbw/journal.jsonl"
    text = (
        '{"format": "vidbw batch journal", "version": 1}\n'
        '{"draft": ".vidbw-draft-0a"}\n{"draft": "."}\n'
        '{"output": "b.png", "recipe": "17e6d329d1b909f85afbb1f83bb07b3e", '
        '"files": {"": [5, 1000000000000000000]}, "replaces": {}, "error": ""}\n{"outp'
    )
    journal.write_text(text)
    assert project.statuses() == ["skipped"]
    assert not project.drafts()
    journal.write_text(text.replace('"version": 1', '"version": 2'))
    with pytest.raises(vidbw.VidbwError, match="newer vidbw"):
        project.run()


@capped()
def test_a_damaged_journal_loses_no_file(finished):
    journal = finished / ".jobs.yaml.vidbw/journal.jsonl"
    sound, files, chance = journal.read_bytes(), finished.files(), random.Random(7)
    for _ in range(40):
        at = chance.randrange(50, len(sound))
        junk = chance.choice([b"", b"\n", b"\xff", b"\0", b'"', b"7", b"[]", b"\\u0000"])
        journal.write_bytes(sound[:at] + junk + sound[at + chance.randint(0, 9) :])
        assert len(finished.run(dry_run=True)) == 2
    journal.write_bytes(b"")
    assert finished.statuses() == ["failed", "failed"]
    assert finished.files() == files


def test_a_tracking_job_writes_exactly_the_targets_that_it_declares(project):
    project.sample("pets.mp4")
    project.sample("pets-outline.png")
    project.jobs("""
        jobs:
        - {track: pets.mp4, outlines: pets-outline.png, line: "0,300,700,300", end: 12,
           output: out/a.csv, summary: out/s.csv, events: out/e.csv, save_model: out/m.npz}
    """)
    (outcome,) = project.run()
    assert outcome.status == "done", outcome.message
    assert set(outcome.outputs) == {str(project / "out" / name) for name in project.files("out")}
