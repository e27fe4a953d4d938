"""Find the sources that a pattern names.

Unlike the shell's, these globs ignore case, as cameras write .MP4 and .mp4 alike, and a name that
exists is taken as it stands, so `clips [2024]/*.mp4` needs no escapes.
"""

import fnmatch
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from vidbw.errors import UsageError

_WILDCARD = re.compile(r"[*?[]")
_MOST_DESCENTS = 3


class Match(NamedTuple):
    """A source that a name or a glob found."""

    path: str
    subfolder: str = "."
    """The folders that hold it, from the first wildcard on."""
    is_named: bool = True
    """Whether the pattern named it without a wildcard."""


def find(pattern: str, start: str) -> Iterator[Match]:
    """Yield what exists, in order of name. A final slash asks for folders only."""
    drive, rest = os.path.splitdrive(pattern)
    root = os.path.abspath(drive + os.sep) if rest.startswith("/") else start
    parts = [part for part in rest.split("/") if part]
    if parts.count("**") > _MOST_DESCENTS:
        raise UsageError(f"{pattern}: ** may stand {_MOST_DESCENTS} times at most.")
    folders_only = pattern.endswith("/")
    if parts[-1:] == ["**"]:
        parts.append("*")
    for match in _walk(Match(root), parts):
        # Under **, a folder is a place to look in, unless folders were asked for.
        if not (folders_only or "**" in parts) or os.path.isdir(match.path) == folders_only:
            yield match


def _walk(at: Match, parts: list[str]) -> Iterator[Match]:
    if not parts:
        yield at
        return
    part, rest = parts[0], parts[1:]

    def step(name: str, *, is_named: bool, is_last: bool = not rest) -> Match:
        is_named &= at.is_named
        subfolder = at.subfolder if is_last or is_named else f"{at.subfolder}/{name}"
        return Match(os.path.normpath(os.path.join(at.path, name)), subfolder, is_named)

    if os.path.exists(os.path.join(at.path, part)):
        yield from _walk(step(part, is_named=True), rest)
    elif part == "**":
        yield from _walk(at._replace(is_named=False), rest)
        for entry in _visible(at.path):
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(step(entry.name, is_named=False, is_last=False), parts)
    elif _WILDCARD.search(part):
        fits = re.compile(fnmatch.translate(part), re.IGNORECASE).match
        for entry in _visible(at.path):
            if fits(entry.name):
                yield from _walk(step(entry.name, is_named=False), rest)


def _visible(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            visible = [entry for entry in entries if not entry.name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UsageError(f"{folder}: cannot be searched: {error.strerror}") from None
    return sorted(visible, key=lambda entry: entry.name)
