"""What is installed, declared and shown to a newcomer."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import vidbw
from vidbw.cli import app, main

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]


def names(requirements):
    return {re.match(r"[\w.-]+", each)[0].lower().replace("_", "-") for each in requirements}


FOR_USERS = names([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["cluster"]])


def imported_by(folder):
    modules = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.split(".")[0])
    providers = packages_distributions()
    return names(providers[module][0] for module in modules if module in providers) - {"vidbw"}


def test_the_dependencies_are_what_the_code_imports():
    assert imported_by("vidbw") - {"rich"} == FOR_USERS  # rich only names cyclopts' types.
    development = FOR_USERS | names(PYPROJECT["dependency-groups"]["dev"])
    assert imported_by("benchmarks") | imported_by("tests") <= development


def test_the_manual_lists_every_dependency_and_public_name():
    licences, api = ((ROOT / "docs" / n).read_text("utf-8") for n in ("licences.md", "python.md"))
    assert not [name for name in FOR_USERS if f"\n| {name} |" not in licences]
    assert not [name for name in vidbw.__all__ if f"`{name}" not in api]


@pytest.mark.parametrize(
    "command",
    [
        "",
        "stylize",
        "contours",
        "track",
        "studio",
        "batch",
        "networks",
        "eval",
        "eval masks",
        "eval tracks",
    ],
)
def test_help_shows_examples_and_no_empty_defaults(command, capsys):
    assert main([*command.split(), "--help"]) == 0
    shown = capsys.readouterr().out
    assert re.search(rf"(?m)^ +vidbw {command}", shown)
    assert "()" not in shown and "False" not in shown


def test_help_begins_with_what_matters(capsys):
    main(["stylize", "--help"])
    order = [
        "Start here",
        "--output",
        "--preset",
        "The look",
        "--outlines",
        "Fine tuning",
        "--tone",
    ]
    assert re.search(".*".join(order), capsys.readouterr().out, re.DOTALL)


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out.strip() == PROJECT["version"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_completion_script_is_made(shell):
    assert "vidbw" in app.generate_completion(shell=shell)


def test_patterns_that_the_shell_left_alone_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.jpg", "b.JPG"):
        shutil.copy(ROOT / "samples/astronaut.jpg", name)
    assert main(["contours", "*.jpg", "--size=64", "-o", "out/{stem}.png"]) == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.png", "b.png"]
    assert main(["contours", "*.tif", "-o", "out/{stem}.png"]) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="the locale is not set by LC_ALL")
def test_names_beyond_ascii_in_an_ascii_locale(tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shutil.copy(ROOT / "samples/pets.mp4", tmp_path / "café.mp4")
    outputs = [f"--output=été/{{stem}}.{suffix}" for suffix in ("mp4", "json", "xml", "csv")]
    track = ["track", "café.mp4", f"--outlines={ROOT / 'samples/pets-outline.png'}", "--end=8"]
    track += ["--zone=côté=600,200,768,400", "--events=events.csv", *outputs]
    job = "jobs: [{contours: café.mp4, end: 1, size: 64, output: été/à.png}]"
    (tmp_path / "jobs.yaml").write_text(job, "utf-8")
    for words in (["stylize", "--help"], track, ["batch", "jobs.yaml"]):
        command = [sys.executable, "-m", "vidbw", *words]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | ascii_only, capture_output=True
        )
        assert done.returncode == 0, done.stderr
    assert len(list((tmp_path / "été").iterdir())) == 5
    assert "côté" in (tmp_path / "events.csv").read_text("utf-8")
    assert "café" in (tmp_path / "été/café.xml").read_text("utf-8")
