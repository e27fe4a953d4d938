import os
import subprocess
import sys

import pytest

from vidbw import UsageError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and POSIX paths")


def test_globs_ignore_case_and_hidden_files(project):
    project.photos("in/a.jpg", "in/B.JPG", "in/._a.jpg", "in/c.png")
    project.jobs("jobs: [{stylize: [in/*.jpg, in/a.jpg], output: 'out/{stem}.png'}]")
    assert project.plan() == {"in/B.JPG": ["out/B.png"], "in/a.jpg": ["out/a.png"]}


@pytest.mark.parametrize("reader", ["L/base.png, layers: L", "L/band.png"])
def test_layers_never_replace_an_input(project, reader):
    project.photos("a.png", "L/base.png", "L/band.png")
    other = "" if "layers" in reader else ", {stylize: a.png, output: p.png, layers: L}"
    project.jobs(f"jobs: [{{stylize: {reader}, output: o.png}}{other}]")
    with pytest.raises(UsageError, match="is also an input"):
        project.plan()


def test_subfolders_are_mirrored(project):
    project.photos("in/a.jpg", "in/x/a.jpg", "in/x/y/a.jpg")
    project.jobs("jobs: [{stylize: in/**, output: 'out/{folder}/{stem}.png'}]")
    assert project.plan() == {
        "in/a.jpg": ["out/a.png"],
        "in/x/a.jpg": ["out/x/a.png"],
        "in/x/y/a.jpg": ["out/x/y/a.png"],
    }


def test_a_final_slash_matches_folders_of_frames(project):
    project.photos("in/take.1/0.png", "in/a.jpg")
    project.jobs("jobs: [{stylize: in/*/, output: 'out/{stem}.mp4'}]")
    assert project.plan() == {"in/take.1": ["out/take.1.mp4"]}


def test_names_that_hold_glob_characters_or_braces(project, inline):
    project.photos("set [1]/{folder} {x}.jpg", "set 1/no.jpg", "b[12].jpg", "b1.jpg")
    project.jobs("jobs: [{stylize: ['set [1]/*.jpg', 'b[12].jpg'], output: 'out/{stem}.png'}]")
    assert project.statuses() == ["done", "done"]
    assert set(project.files("out")) == {"{folder} {x}.png", "b[12].png"}


@pytest.mark.parametrize(
    ("jobs", "words"),
    [
        ("{stylize: in/*.mp4, output: o.png}", "in/*.mp4: matches no file"),
        ("{stylize: in/*.jpg, output: o.png}", "would write it"),
        ("{stylize: in/a.jpg, output: o.png}, {contours: in/b.jpg, output: x/../o.png}", "both"),
        ("{stylize: in/a.jpg, output: [o.png, o.png]}", "two outputs have this name"),
        ("{stylize: in/a.jpg, output: o/}, {stylize: in/b.jpg, output: o/000000.png}", "both"),
        ("{stylize: in/*.jpg, output: '{stem}.png', layers: l}", "would write it"),
        ("{stylize: in/a.jpg, output: in/a.jpg, overwrite: true}", "also an input"),
        ("{stylize: in/a.jpg, output: in/b.jpg}, {stylize: in/b.jpg, output: o.png}", "an input"),
        ("{stylize: in/a.jpg, output: in/b.jpg, scribbles: in/b.jpg}", "also an input"),
        ("{stylize: in, output: in/new/o.mp4}", "lies in a folder that is an input"),
        ("{stylize: f/000000.png, output: f/}", "also an input"),
        ("{track: in/a.jpg, output: o.csv, outlines: in/b.jpg, summary: jobs.yaml}", "an input"),
        ("{stylize: in/a.jpg, output: o.png, scribbles: '{stem}.png'}", "a.png: no such file"),
        (
            "{contours: in/a.jpg, output: a.png, model: m.npz},"
            "{contours: in/b.jpg, output: b.png, save_model: m.npz}",
            "Move that job up",
        ),
        (
            "{track: in/*.jpg, output: '{stem}.csv', model: f/000000.png, save_model: m.npz}",
            "would write it",
        ),
    ],
)
def test_clashes_stop_everything(project, jobs, words):
    project.photos("in/a.jpg", "in/b.jpg", "f/000000.png")
    project.jobs(f"jobs: [{jobs}]")
    assert words in project.error()


@posix_only
def test_clashes_are_seen_through_links(project):
    project.photos("in/a.jpg")
    (project / "alias").symlink_to("in")
    project.jobs("jobs: [{stylize: in/a.jpg, output: alias/a.jpg}]")
    assert "also an input" in project.error(overwrite=True)
    project.jobs("jobs: [{stylize: in/a.jpg, output: [alias/new/o.png, in/new/o.png]}]")
    assert "two outputs" in project.error()


@posix_only
def test_an_output_that_an_input_folder_links_to_is_refused(project):
    project.photos("o/000000.png")
    (project / "in").mkdir()
    (project / "in/1.png").symlink_to("../o/000000.png")
    project.jobs("jobs: [{stylize: in, output: o/}]")
    assert "also an input" in project.error(overwrite=True)


@posix_only
def test_a_drive_letter_is_refused_elsewhere(project):
    project.photos("a.jpg")
    project.jobs("jobs:\n- stylize: a.jpg\n  output: D:\\out\\a.png")
    assert "Windows location" in project.error()


def test_a_report_may_not_replace_an_input(project):
    project.photos("a.jpg")
    (project / "a.json").write_text("{}")
    project.jobs("jobs: [{track: a.jpg, output: o.csv, outlines: a.json}]")
    for name in ("a.json", "o.csv"):
        assert "another name" in project.error(report=project / name, overwrite=True)


def test_a_dry_run_writes_nothing_and_loads_no_heavy_library(project):
    project.photos("a.jpg")
    project.jobs("jobs: [{stylize: a.jpg, output: out/a.png, ink_colour: navy}]")
    program = (
        "import sys, vidbw.cli; code = vidbw.cli.main(['batch', 'jobs.yaml', '--dry-run']); "
        "print(code, {'numpy', 'numba', 'cv2', 'distributed'} & set(sys.modules))"
    )
    said = subprocess.check_output([sys.executable, "-c", program], cwd=project.root, text=True)
    assert said.replace(os.sep, "/").splitlines() == [
        "stylize a.jpg -> out/a.png (new)",
        "1 to run, 0 up to date, 0 failed",
        "0 set()",
    ]
    assert sorted(path.name for path in project.root.iterdir()) == ["a.jpg", "jobs.yaml"]


def test_tracked_sources_wait_for_the_model_of_the_first(project):
    for name in "a.mp4", "b.mp4":
        project.sample("pets.mp4", name)
    project.sample("pets-outline.png", "a.png")
    project.jobs(
        "jobs: [{track: '*.mp4', outlines: a.png, save_model: m.npz, output: '{stem}.csv'}]"
    )
    assert project.plan() == {"a.mp4": ["a.csv", "m.npz"], "b.mp4": ["b.csv"]}
    assert project.run(dry_run=True)[1].message == "after the job on line 1"
