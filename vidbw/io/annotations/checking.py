"""Hold a file's outlines against the frames that they claim."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Literal, TypeAlias

from vidbw.io.annotations.documents import Fault
from vidbw.io.source import Source
from vidbw.outlines import Outline
from vidbw.tracking.outline_fit import (
    FURTHEST,
    IF_RIGHT,
    NEAR,
    WEAK,
    Fits,
    better_frame,
    doubt,
    fits_around,
    fits_within,
)

Clue: TypeAlias = Literal["flag", "file", "picture", "name"]
"""What told the frames: `--frame`, numbers in the file, its pictures, or their names."""

_CLAIMS: dict[Clue, str] = {
    "flag": "--frame says {frame}",
    "file": "it says frame {frame}",
    "picture": "its picture shows frame {frame}",
    "name": "its name says frame {frame}",
}

log = logging.getLogger("vidbw")


def checked(
    outlines: list[Outline], clue: Clue, path: Path, source: Source, *, trust: bool
) -> list[Outline]:
    """Return the outlines, on the frames that they show, or refuse them.

    They are renumbered only where a file's own numbering plainly begins elsewhere. With `trust`,
    that is at most by the one that ffmpeg adds to names.
    """
    if source.is_still or (trust and clue != "name"):
        return outlines
    near = [NEAR] * len(outlines)
    fits = (
        fits_within(outlines, source.frames, near)
        if trust
        else fits_around(outlines, source.frames)
    )
    shift = -1 if clue == "name" and _counts_from_one(outlines, fits) else 0
    if trust:
        return [replace(outline, frame=outline.frame + shift) for outline in outlines]
    if len(outlines) > 1 and clue in ("name", "file") and _any_misplaced(outlines, fits, shift):
        wide = fits_within(outlines, source.frames, [FURTHEST] * len(outlines))
        if (common := _common_shift(outlines, wide)) is not None:
            fits, shift = wide, common
    for outline, found in zip(outlines, fits, strict=True):
        if (better := better_frame(found, outline.frame + shift)) is not None:
            advice = "Say which with --frame N; frames count from 0."
            if len(outlines) > 1 or clue in ("flag", "picture"):
                advice = f"Frames count from 0. Check that it was made on {source.path}."
            claim = _CLAIMS[clue].format(frame=outline.frame)
            raise Fault(f"{claim}, but its outlines fit frame {better}.\n{advice} {IF_RIGHT}")
        if words := doubt(found, outline.frame + shift):
            log.warning("%s: %s", path, words)
    if shift:
        log.log(
            logging.INFO if shift == -1 else logging.WARNING,
            "%s: by the fit of its outlines, its frame %d is frame %d of %s",
            *(path, outlines[0].frame, outlines[0].frame + shift, source.path),
        )
    return [replace(outline, frame=outline.frame + shift) for outline in outlines]


def _counts_from_one(outlines: Sequence[Outline], fits: Sequence[Fits]) -> bool:
    """ffmpeg does, in the names of the frames that it saves. More outlines need less proof."""
    named, before = (_mean_fit(outlines, fits, shift) for shift in (0, -1))
    if named is None or before is None:
        return before is not None
    return before > max(WEAK, named * (1 + 0.1 / len(outlines) ** 0.5))


def _common_shift(outlines: Sequence[Outline], fits: Sequence[Fits]) -> int | None:
    """The one shift that puts every outline in its place, as in a clip that was cut since."""
    shifts = (frame - outlines[0].frame for frame in fits[0])
    best = max(shifts, key=lambda shift: _mean_fit(outlines, fits, shift) or 0, default=0)
    if _any_misplaced(outlines, fits, best):
        return None
    worst = min(found[it.frame + best].score for it, found in zip(outlines, fits, strict=True))
    return best if worst > 0.8 * WEAK and (_mean_fit(outlines, fits, best) or 0) > WEAK else None


def _any_misplaced(outlines: Sequence[Outline], fits: Sequence[Fits], shift: int) -> bool:
    return any(
        outline.frame + shift not in found or better_frame(found, outline.frame + shift) is not None
        for outline, found in zip(outlines, fits, strict=True)
    )


def _mean_fit(outlines: Sequence[Outline], fits: Sequence[Fits], shift: int) -> float | None:
    """None if the shift takes an outline out of the footage."""
    shifted = [found.get(it.frame + shift) for it, found in zip(outlines, fits, strict=True)]
    return None if None in shifted else fmean(fit.score for fit in shifted if fit)
