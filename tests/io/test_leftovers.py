"""What a killed run leaves. A copy of its folder is that: the same files, and no locks."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from track_fixtures import SAMPLES

import vidbw
from vidbw.errors import VidbwError
from vidbw.io import leftovers
from vidbw.io.leftovers import remove_leftovers
from vidbw.io.staging import Staging

OLD = dict.fromkeys(["a.txt", "f/000000.png", "f/000001.png", "f/000002.png"], "old")
NEW = dict.fromkeys(["a.txt", "f/000001.png", "f/000002.png", "f/000003.png"], "new")


def files(folder):
    paths = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def killed_copy(folder, copy):
    def copy_file(source, target):  # Windows lets nobody read a locked file.
        return Path(target).touch() if source.endswith(".lock") else shutil.copy2(source, target)

    return shutil.copytree(folder, copy, copy_function=copy_file)


def stage_all(staging, folder):
    staging.add_scratch(staging.add_file(folder / "a.mp4"), ".nut").touch()
    (staging.add_folder(folder / "new") / "000000.png").touch()
    (staging.add_folder(folder, "a{frame}.svg") / "a000000.svg").touch()


def write_new(folder):
    with Staging(overwrite=True) as staging:
        staging.add_file(folder / "a.txt").write_text("new")
        frames = staging.add_folder(folder / "f")
        for number in (1, 2, 3):
            (frames / f"00000{number}.png").write_text("new")


@pytest.fixture
def live(tmp_path):
    (tmp_path / "live/f").mkdir(parents=True)
    for name in OLD:
        (tmp_path / "live" / name).write_text("old")
    return tmp_path / "live"


@pytest.fixture
def killed_while_renaming(live, tmp_path):
    """The folder after each rename."""
    copies, replace = [], os.replace

    def replace_and_copy(*paths):
        replace(*paths)
        copies.append(killed_copy(live, tmp_path / str(len(copies))))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", replace_and_copy)
        write_new(live)
    assert files(live) == NEW
    return copies


def test_a_later_run_removes_what_killed_runs_left(live, tmp_path):
    with Staging(overwrite=True) as staging, Staging(overwrite=True) as second:
        stage_all(staging, live)
        stage_all(second, live)
        killed = killed_copy(live, tmp_path / "killed")
    (killed / "new").mkdir()
    with Staging() as staging:
        stage_all(staging, killed)
    assert files(killed) == files(live)
    assert not list(killed.rglob(".*"))


def test_the_files_of_a_living_run_are_left_alone(live):
    with Staging(overwrite=True) as first:
        first.add_file(live / "a.txt").write_text("first")
        write_new(live)
    assert files(live) == NEW | {"a.txt": "first"}


def test_other_outputs_and_inputs_are_left_alone(live, tmp_path):
    with Staging() as staging:
        name = staging.add_file(live / "a.mp4").name
        killed = killed_copy(live, tmp_path / "killed")
    with Staging(inputs=[killed / name]) as staging:
        staging.add_file(killed / "a.mp4")
    remove_leftovers(killed / "a.mp4.mp4")
    assert (killed / name).exists()


def test_a_batch_removes_what_a_killed_command_left(live, tmp_path):
    with Staging() as staging:
        staging.add_file(live / "a.png")
        killed = killed_copy(live, tmp_path / "killed")
    job = f"{{stylize: '{SAMPLES / 'astronaut.jpg'}', resolution: 100, output: killed/a.png}}"
    (tmp_path / "jobs.yaml").write_text(f"jobs: [{job}]", "utf-8")
    assert [outcome.status for outcome in vidbw.batch(tmp_path / "jobs.yaml")] == ["done"]
    assert not list(killed.glob(".*"))


def test_a_kill_at_each_rename_leaves_each_output_whole(killed_while_renaming):
    *unfinished, half_kept, kept = killed_while_renaming
    assert len(unfinished) == len(OLD) + len(NEW)
    for folder in killed_while_renaming:
        remove_leftovers(folder / "a.txt")
        remove_leftovers(f"{folder}/f/")
    assert [files(folder) for folder in unfinished] == [OLD] * len(unfinished)
    assert files(half_kept) == OLD | {"a.txt": "new"}
    assert files(kept) == NEW


def test_an_output_that_was_put_back_needs_overwrite(killed_while_renaming):
    folder = killed_while_renaming[0]
    assert not (folder / "a.txt").exists()
    with pytest.raises(VidbwError, match="--overwrite"), Staging() as staging:
        staging.add_file(folder / "a.txt")
    assert (folder / "a.txt").read_text() == "old"


def test_an_old_output_whose_place_is_taken_is_kept(killed_while_renaming, caplog):
    for folder in killed_while_renaming[:2]:
        (folder / "a.txt").write_text("edited")
        remove_leftovers(folder / "a.txt")
        assert (folder / "a.txt").read_text() == "edited"
        write_new(folder)
        (kept,) = folder.glob(".*/a.txt")
        assert kept.read_text() == "old"
        assert str(kept.parent) in caplog.text


def test_an_old_output_outlives_a_disk_that_fails_midway(live, monkeypatch, caplog):
    working = [os.replace]

    def replace_once(*paths):
        if not working:
            raise OSError(errno.EIO, "Input/output error")
        working.pop()(*paths)

    monkeypatch.setattr(os, "replace", replace_once)
    with pytest.raises(VidbwError, match=r"a\.txt: cannot be written"):
        write_new(live)
    assert list(files(live).values()) == list(OLD.values())
    assert "could not be put back" in caplog.text


def test_a_disk_without_locks_can_be_written_to(live, monkeypatch):
    def refuse(*arguments, **keywords):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(leftovers, "lock_descriptor", refuse)
    with Staging(overwrite=True) as first:
        first.add_file(live / "a.txt").write_text("first")
        write_new(live)
    assert files(live) == NEW | {"a.txt": "first"}


def test_writing_a_file_does_not_list_its_folder(live, monkeypatch):
    with monkeypatch.context() as patch, Staging() as staging:
        for name in ("listdir", "scandir"):
            patch.setattr(os, name, lambda *_: pytest.fail("thousands would take quadratic time"))
        staging.add_file(live / "b.txt").write_text("new")
    assert files(live) == OLD | {"b.txt": "new"}
