"""Hold a file's outlines against the frames that they claim."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal, TypeAlias

from vidbw.io.annotations.parsing import BadFile
from vidbw.io.file_source import FileSource
from vidbw.outlines import Outline
from vidbw.tracking import outline_check
from vidbw.tracking.outline_check import Fits, WrongFrame, better_frame, fits_within
from vidbw.tracking.tuning import OUTLINE_CHECK

Clue: TypeAlias = Literal["flag", "file", "picture", "name"]
"""What told the frames: `--frame`, numbers in the file, its pictures, or their names."""

_CLAIMS: dict[Clue, str] = {
    "flag": "--frame says",
    "file": "it says frame",
    "picture": "its picture shows frame",
    "name": "its name says frame",
}


class Misplaced(BadFile):
    """Outlines are not in the frame that they claim. The file may number frames its own way."""


def check_frames(outlines: Sequence[Outline], clue: Clue, path: Path, source: FileSource) -> None:
    """Refuse outlines that plainly belong to other frames, and warn of those that may."""
    if source.is_still:
        return
    found = outline_check.fits_around(outlines, source)
    for outline, fits in zip(outlines, found, strict=True):
        if outline.frame not in fits:
            raise missing_frame(outline.frame, source)
    try:
        doubts = outline_check.check_outlines(outlines, found)
    except WrongFrame as wrong:
        advice = "Say which with --frame N; frames count from 0."
        if len(outlines) > 1 or clue in ("flag", "picture"):
            advice = f"Frames count from 0. Check that it was made on {source.path}."
        raise Misplaced(
            f"{_CLAIMS[clue]} {wrong.frame}, but its outlines fit frame {wrong.better}.\n"
            f"{advice} {outline_check.IF_RIGHT}"
        ) from None
    for doubt in doubts:
        logging.getLogger("vidbw").warning("%s: %s", path, doubt)


def missing_frame(number: int, source: FileSource) -> BadFile:
    """Return the error for an outlined frame that the source does not have."""
    if number < source.count():
        return BadFile(f"frame {number} of {source.path} is damaged. Outline another.")
    return Misplaced(
        f"frame {number} is past the end of {source.path}, whose last is {source.count() - 1}. "
        "Give the right --frame; they count from 0."
    )


def counts_from_one(outlines: Sequence[Outline], source: FileSource) -> bool:
    """ffmpeg does, in the names of the frames that it saves. More outlines need less proof."""
    fits = fits_within(outlines, source, [1] * len(outlines))
    named, before = (_shifted(outlines, fits, shift) for shift in (0, -1))
    if len(before) < len(outlines) or len(named) < len(outlines):
        return len(before) == len(outlines)
    named_score, score = (fmean(f[n].score for n, f in pairs) for pairs in (named, before))
    return score > max(OUTLINE_CHECK.weak, named_score * (1 + 0.1 / len(outlines) ** 0.5))


def common_shift(outlines: Sequence[Outline], source: FileSource) -> int:
    """The one shift that puts the outlines in their places, as in a clip trimmed since; or 0."""
    fits = fits_within(outlines, source, [OUTLINE_CHECK.furthest] * len(outlines))
    shifts = {n - it.frame for it, found in zip(outlines, fits, strict=True) for n in found}

    def merit(shift: int) -> float:
        """Outlines that the shift takes out of the footage count for nothing."""
        return sum(
            found[n].total - OUTLINE_CHECK.weak for n, found in _shifted(outlines, fits, shift)
        )

    best = max(sorted(shifts), key=merit, default=0)
    placed = _shifted(outlines, fits, best)
    is_sound = all(
        better_frame(f, n) is None and f[n].total > OUTLINE_CHECK.weak for n, f in placed
    )
    return best if is_sound and len(placed) >= max(2, len(outlines) / 3) else 0


def _shifted(
    outlines: Sequence[Outline], fits: Sequence[Fits], shift: int
) -> list[tuple[int, Fits]]:
    pairs = ((it.frame + shift, found) for it, found in zip(outlines, fits, strict=True))
    return [(number, found) for number, found in pairs if number in found]
