"""Names that are one on some disks. `--basetemp` on another kind of disk tries that one."""

import shutil
from contextlib import nullcontext

import pytest
from track_fixtures import SAMPLES

import vidbw
from vidbw.errors import UsageError, VidbwError
from vidbw.io.spellings import Spellings
from vidbw.io.staging import Staging
from vidbw.jobs.globs import Match
from vidbw.jobs.plan import check_and_link, plan_jobs
from vidbw.settings.stylize import StylizeOptions

COMPOSED, DECOMPOSED = "\u00e9", "e\u0301"


@pytest.fixture(params=["this disk", "a disk like a Mac's"])
def are_one(request, tmp_path_factory, monkeypatch):
    """Tells whether the disk takes two names for one."""
    if request.param != "this disk":
        monkeypatch.setattr(Spellings, "_are_one", lambda *_: True)
        return lambda one, other: True

    def are_one(one, other):
        folder = tmp_path_factory.mktemp("trial")
        (folder / one).touch()
        return (folder / other).exists()

    return are_one


def refused(condition, message, kind=UsageError):
    return pytest.raises(kind, match=message) if condition else nullcontext()


@pytest.mark.parametrize("existing", [0, 1, 2])
@pytest.mark.parametrize("names", [("A", "a"), (COMPOSED, DECOMPOSED), ("\u00c9", COMPOSED)])
def test_paths_are_equal_if_they_are_one_file(tmp_path, are_one, names, existing):
    for name in names[:existing]:
        (tmp_path / name).mkdir(exist_ok=True)
    before = set(tmp_path.iterdir())
    for form in ("{}", "{}/a.png", "new/er/{}.png"):
        spellings = Spellings()
        one, other, third = (spellings.of(tmp_path / form.format(n)) for n in (*names, "b"))
        assert (one == other) == are_one(*names)
        assert third not in (one, other)
    assert set(tmp_path.iterdir()) == before


def test_relative_paths_are_resolved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "a.png", "./a.png", "x/../a.png", tmp_path / "a.png"
    assert set(map(Spellings().of, names)) == {str(tmp_path / "a.png")}


CLASHES = [
    ("A.png", "a.png"),
    ("Out/a.png", "out/a.png"),
    ("A{frame}.png", "a{frame}.png"),
    ("A{frame}.png", "a000003.png"),
    ("000000.PNG", "{frame}.png"),
]


@pytest.mark.parametrize("names", CLASHES)
def test_two_outputs_of_a_job(tmp_path, are_one, names):
    with refused(are_one("A", "a"), "two outputs"), Staging() as staging:
        for name in names:
            staging.add_folder(tmp_path, name) if "{" in name else staging.add_file(tmp_path / name)
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("names", CLASHES)
def test_two_jobs_of_a_batch(tmp_path, are_one, names):
    jobs = [f"{{stylize: '{SAMPLES / 'astronaut.jpg'}', output: 'o/{name}'}}" for name in names]
    (tmp_path / "jobs.yaml").write_text(f"jobs: [{', '.join(jobs)}]", "utf-8")
    with refused(are_one("A", "a"), "would write it"):
        assert len(vidbw.batch(tmp_path / "jobs.yaml", dry_run=True)) == 2


def test_earlier_frames_in_another_case_are_not_replaced_unasked(tmp_path, are_one):
    (tmp_path / "A000000.png").write_text("old")
    with refused(are_one("A", "a"), "already holds", VidbwError), Staging() as staging:
        (staging.add_folder(tmp_path, "a{frame}.png") / "a000000.png").write_text("new")
    assert (tmp_path / "A000000.png").read_text() == "old"


def test_an_input_in_another_case_is_not_written_to(tmp_path, are_one):
    source = shutil.copyfile(SAMPLES / "astronaut.jpg", tmp_path / "A.JPG")
    staging = Staging(overwrite=True, inputs=[source])
    with refused(are_one("A", "a"), "also an input"), staging:
        staging.add_file(tmp_path / "a.jpg")
    assert source.read_bytes() == (SAMPLES / "astronaut.jpg").read_bytes()


def test_two_inputs_whose_stems_differ_in_case(tmp_path, are_one):
    with refused(are_one("A", "a"), "would write it"):
        inputs = [Match(str(tmp_path / name)) for name in ("A.jpg", "a.png")]
        check_and_link(plan_jobs(inputs, [f"{tmp_path}/o/{{stem}}.png"], StylizeOptions()))
