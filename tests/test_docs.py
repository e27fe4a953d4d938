"""The manual's examples run as written, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
INSTALLS_OR_TESTS = re.compile(
    r"^(uv (sync|tool install|run pytest)|pipx? install|git clone|pytest|(\./)?\.ci/run)\b",
    re.MULTILINE,
)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path):
    """A page's blocks share a folder, so that a later one may use what an earlier one wrote."""
    for name in ("samples", "configs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for indent, language, block in FENCED.findall(page.read_text("utf-8")):
        code = re.sub(f"(?m)^{indent}", "", block)
        if language == "python":
            # From a file, as a reader would run it: worker processes import it again.
            (tmp_path / "example.py").write_text(code, "utf-8")
            command = [sys.executable, "example.py"]
        elif language == "sh" and not INSTALLS_OR_TESTS.search(code):
            if not shutil.which("sh"):
                pytest.skip("needs sh")
            command = ["sh", "-ec", code.replace("uv run ", "")]
        else:
            assert language in ("sh", "text", "yaml", "json"), f"no language is named for\n{code}"
            continue
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, timeout=600
        )
        assert done.returncode == 0, f"{code}\n{done.stderr.decode(errors='replace')}"


@each_page
def test_links_resolve(page):
    for link in re.findall(r'(?:\]\(|src="|href=")([^\s)"]+)', prose(page)):
        if not re.match(r"[a-z]+:", link):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
