"""From a job's options and files to what marks its subject."""

from pathlib import Path

import numpy as np

from vidbw.errors import UsageError, VidbwError
from vidbw.frames import Pixels
from vidbw.io.file_source import FileSource
from vidbw.settings.stylize import StylizeOptions
from vidbw.settings.subject import FORMS
from vidbw.stylizing.subject_choice import SubjectRequest, subject_request


def check_subject(source: FileSource, options: StylizeOptions, *, is_tracked: bool) -> None:
    """Raise a UsageError if this kind of source cannot have the subject that is asked for."""
    if is_tracked or not source.is_still:
        try:
            options.check_for_video(is_tracked=is_tracked)
        except UsageError as error:
            raise UsageError(f"{source.path}: {error}") from None


def read_subject(source: FileSource, options: StylizeOptions) -> SubjectRequest:
    """Read a photograph's mask files, and check them, its points and its boxes against it."""
    masks = [_read_mask(it, source) for it in options.subject if isinstance(it, Path)]
    try:
        return subject_request(options, source.size, source.alpha, masks)
    except UsageError as error:
        raise UsageError(f"{source.path}: {error}") from None


def _read_mask(path: Path, source: FileSource) -> Pixels:
    from vidbw.io.annotations import read_outlines
    from vidbw.io.annotations.mattes import read_matte

    if not path.is_file():
        raise UsageError(f"{path}: no such file. The subject is {FORMS}.")
    try:
        if (matte := read_matte(path, source.size)) is not None:
            return matte
        (outline,) = read_outlines(path, source, trust_outlines=True)
    except VidbwError as error:
        raise UsageError(str(error)) from None
    return (outline.ids > 0) * np.uint8(255)
