"""Paths, as seen from the job file's folder.

Here and in the modules that plan and resume, a path is absolute, normalised text: with tens of
thousands of files, making Path objects would take most of the time.
"""

import os
import re
import sys
from functools import cache

from vidbw.errors import UsageError

_LONGEST, _DEEPEST = 4096, 100


class ProjectFolder:
    """The folder that holds the job file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.realpath(path)
        self._prefix = cache(self._relative_prefix)

    def spelled(self, typed: str) -> str:
        """Bring a typed path to this system's spelling, with / between its parts."""
        if os.sep == "/" and re.match(r"[A-Za-z]:[\\/]|\\\\[^\\]", typed):
            raise UsageError(
                f"{typed}: this is a Windows location. Give the path that it has here."
            )
        if len(typed) > _LONGEST or typed.count("/") + typed.count("\\") > _DEEPEST:
            raise UsageError(f"{typed[:60]}...: the path is too long.")
        if sys.getfilesystemencoding() == "ascii":  # The C locale; names on disk are still UTF-8.
            typed = os.fsdecode(typed.encode(errors="surrogateescape"))
        if os.sep == "\\" or ("\\" in typed and not os.path.lexists(self.absolute(typed))):
            typed = typed.replace("\\", "/")
        return os.path.expanduser("~") + typed[1:] if typed.startswith("~/") else typed

    def absolute(self, name: str) -> str:
        """Return the normalised path of a name that is relative to the folder, or absolute."""
        return os.path.normpath(os.path.join(self.path, name))

    def relative(self, path: str) -> str:
        """The name that stays true when the folder moves, along with what is around it."""
        parent, name = os.path.split(path)
        return self._prefix(parent) + name

    def _relative_prefix(self, parent: str) -> str:
        try:
            parent = os.path.relpath(parent, self.path)
        except ValueError:  # On another drive.
            return os.path.join(parent, "").replace(os.sep, "/")
        return "" if parent == "." else parent.replace(os.sep, "/") + "/"


def shown(text: str) -> str:
    """Shorten the paths in a message that lie in the current folder."""
    here = os.path.join(os.getcwd(), "")
    if here not in text or os.path.dirname(here) == here:
        return text
    return re.sub(rf"(?<![^\s'\"]){re.escape(here)}", "", text)
