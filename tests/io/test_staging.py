import errno
import sys
from pathlib import Path

import pytest

from vidbw.errors import UsageError, VidbwError
from vidbw.io.staging import Staging

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text() if path.is_file() else None
        for path in folder.rglob("*")
    }


def test_outputs_appear_together_at_the_end(tmp_path):
    with Staging() as staging:
        (staging.add_folder(tmp_path / "out") / "000000.png").write_text("frame")
        staging.add_file(tmp_path / "out" / "a.txt").write_text("text")
        assert not list(tmp_path.glob("out/[!.]*"))
    assert contents(tmp_path) == {"out": None, "out/000000.png": "frame", "out/a.txt": "text"}


def test_an_interrupt_leaves_everything_as_it_was(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), Staging(overwrite=True) as staging:
        staging.add_file(tmp_path / "a.txt").write_text("new")
        (staging.add_folder(tmp_path / "deep" / "er" / "out") / "000000.png").touch()
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a.txt": "old"}


def test_a_failed_rename_undoes_the_earlier_ones(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(VidbwError, match=r"b\.txt"), Staging(overwrite=True) as staging:
        staging.add_file(tmp_path / "a.txt").write_text("new")
        staging.add_file(tmp_path / "b.txt").unlink()
    assert contents(tmp_path) == {"a.txt": "old"}


def test_a_file_that_exists_or_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(VidbwError, match="--overwrite"), Staging() as staging:
        staging.add_file(tmp_path / "a.txt")
        (tmp_path / "a.txt").write_text("theirs")
    with pytest.raises(VidbwError, match="--overwrite"):
        Staging().add_file(tmp_path / "a.txt")
    assert contents(tmp_path) == {"a.txt": "theirs"}


def test_overwriting_a_sequence_removes_its_stale_frames_and_nothing_else(tmp_path):
    others = dict.fromkeys(["notes.txt", "000001.svg", "1.png", "20240131.png"], "old")
    for name in [*others, "000000.png", "000001.png"]:
        (tmp_path / name).write_text("old")
    with pytest.raises(VidbwError, match="already holds frames"):
        Staging().add_folder(tmp_path)
    with Staging(overwrite=True) as staging:
        (staging.add_folder(tmp_path) / "000000.png").write_text("new")
    assert contents(tmp_path) == others | {"000000.png": "new"}


@needs_links
@pytest.mark.parametrize("name", ["in/a.png", "soft.png", "hard.png", "linked/a.png", "in/", "./"])
def test_an_input_file_is_never_written_to(tmp_path, name):
    source = tmp_path / "in" / "a.png"
    source.parent.mkdir()
    source.touch()
    (tmp_path / "soft.png").symlink_to(source)
    (tmp_path / "hard.png").hardlink_to(source)
    (tmp_path / "linked").symlink_to(source.parent)
    staging = Staging(overwrite=True, inputs=[source])
    with pytest.raises(UsageError, match="input"):
        (staging.add_folder if name.endswith("/") else staging.add_file)(tmp_path / name)


@needs_links
def test_an_input_folder_and_what_it_links_to_are_never_written_to(tmp_path):
    for name in ("in", "real"):
        (tmp_path / name).mkdir()
    (tmp_path / "real" / "000000.png").touch()
    (tmp_path / "in" / "1.png").symlink_to(tmp_path / "real" / "000000.png")
    staging = Staging(overwrite=True, inputs=[tmp_path / "in"])
    for name in ("in", "in/new/deep", "real"):
        with pytest.raises(UsageError, match="input"):
            staging.add_folder(tmp_path / name)


def test_two_outputs_cannot_share_a_name(tmp_path):
    with Staging() as staging:
        staging.add_file(tmp_path / "a.txt")
        staging.add_folder(tmp_path)
        for name in ("x/../a.txt", "000007.png"):
            with pytest.raises(UsageError, match="two outputs"):
                staging.add_file(tmp_path / name)


@pytest.mark.skipif(sys.platform == "win32", reason="the whole path may be too long")
def test_the_longest_name_can_be_written(tmp_path):
    with Staging() as staging:
        staging.add_file(tmp_path / ("映" * 80 + ".txt"))
    assert list(contents(tmp_path)) == ["映" * 80 + ".txt"]


def test_a_read_only_folder_gives_a_clear_error(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(Path, "touch", refuse)
    with pytest.raises(VidbwError, match=r"a\.txt: .* permission denied"), Staging() as staging:
        staging.add_file(tmp_path / "new" / "a.txt")
    assert not contents(tmp_path)
