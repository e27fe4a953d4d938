"""The one folder that the studio may read and write."""

import os
from pathlib import Path

from vidbw.errors import UsageError, VidbwError
from vidbw.io.publishing import real_path
from vidbw.io.sources import pictures_in

WORK_FOLDER = "vidbw-studio"
_VIDEO_SUFFIXES = (
    *(".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".h264", ".h265", ".hevc"),
    *(".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"),
    *(".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
)


class StudioFolder:
    """The page speaks of files by their names from here, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = real_path(root)

    def path(self, name: str | Path) -> Path:
        """Return where a name leads, unless that is outside, be it by `..` or by a link."""
        if "\0" in str(name):
            raise UsageError(f"{name!r} is not a file's name.")
        path = Path(os.path.normpath(self.root / name))
        if not self._holds(path):
            raise UsageError(
                f"{name}: leads outside the studio's folder. Use a place inside it, "
                "or start the studio in a folder that holds both."
            )
        return path

    def source(self, name: str) -> Path:
        """Like `path`, and in a folder of frames each picture must be inside too."""
        path = self.path(name)
        for picture in pictures_in(path) if path.is_dir() else []:
            if picture.is_symlink():
                self.path(picture)
        return path

    def name(self, path: Path) -> str:
        """Return the page's name for an absolute path inside the folder."""
        return path.relative_to(self.root).as_posix()

    def listing(self, name: str) -> list[dict[str, str]]:
        """The folders, clips and photographs in a folder."""
        folder = self.path(name)
        paths = sorted(folder.iterdir(), key=lambda path: path.name.casefold())
        kinds = {
            "folder": [path for path in paths if os.path.isdir(path)],  # noqa: PTH112 (never raises)
            "video": [path for path in paths if path.suffix.lower() in _VIDEO_SUFFIXES],
            "picture": pictures_in(folder),
        }
        return [
            {"name": path.name, "path": self.name(path), "kind": kind}
            for kind, group in kinds.items()
            for path in group
            if not path.name.startswith(".")
            and path.name != WORK_FOLDER
            and (not path.is_symlink() or self._holds(path))
        ]

    def explain(self, error: Exception | str) -> str:
        """The words that the command line would use, were it run in this folder."""
        if isinstance(error, OSError):
            error = f"{error.filename}: {error.strerror}"
        elif not isinstance(error, VidbwError | str):
            error = f"vidbw failed unexpectedly ({error!r}); the terminal has the details."
        is_top = self.root == self.root.parent
        return str(error) if is_top else str(error).replace(f"{self.root}{os.sep}", "")

    def _holds(self, path: Path) -> bool:
        # By name first: on Windows, merely resolving another computer's path contacts it.
        return path.is_relative_to(self.root) and real_path(path).is_relative_to(self.root)
