"""Which names are one file. Many disks ignore case, and some how an accent is encoded."""

import os
import shutil
import unicodedata
from collections import Counter
from functools import cache


class Spellings:
    """Spells each path as it was first met, so that paths to one file are equal, new or not.

    Only the disk knows its rule, and it is asked only about names that might be the same.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], list[str]] = {}
        self._folder = cache(lambda path: self.of(os.path.realpath(path)))
        self._listed = cache(_count_entries)

    def of(self, path: str | os.PathLike[str]) -> str:
        """Return an absolute path, in which links to folders above the last name are followed."""
        parent, name = os.path.split(path)
        if not name and parent == os.path.dirname(parent):
            return parent
        folder = self._folder(parent)
        known = self._known.setdefault((folder, folded(name)), [])
        if name not in known:
            if same := next((each for each in known if self._are_one(folder, each, name)), None):
                return os.path.join(folder, same)
            known.append(name)
        return os.path.join(folder, name)

    def _are_one(self, folder: str, one: str, other: str) -> bool:
        found = [os.path.lexists(os.path.join(folder, name)) for name in (one, other)]
        try:
            if any(found):  # Inode numbers cannot tell: some drivers give one to each spelling.
                return all(found) and self._listed(folder)[folded(one)] < 2
            return _would_be_one(folder, one, other)
        except OSError:  # Nothing can be written there, which is reported in its turn.
            return False


def folded(name: str) -> str:
    """Equal for all names that any disk takes for one. Windows drops final dots and spaces."""
    if name.isascii():
        return name.lower().rstrip(". ")
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())


def _count_entries(folder: str) -> Counter[str]:
    return Counter(map(folded, os.listdir(folder)))


def _would_be_one(folder: str, one: str, other: str) -> bool:
    """Try the names in a new folder, which takes its rule from the nearest one that exists."""
    while not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    trial = os.path.join(folder, f".vidbw-trial-{os.urandom(4).hex()}")
    try:
        os.makedirs(os.path.join(trial, one))
        return os.path.exists(os.path.join(trial, other))
    finally:
        shutil.rmtree(trial, ignore_errors=True)
