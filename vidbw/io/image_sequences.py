"""Footage kept as separate images: a folder's files, or the pages of a TIFF stack."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from PIL import Image

from vidbw.errors import VidbwError
from vidbw.frames import Frame, Pixels, Size
from vidbw.io.bit_depth import DeepImage, Levels, StoredImage, common_levels
from vidbw.io.file_source import FileSource, spread
from vidbw.io.stills import read_stored, to_srgb
from vidbw.pipeline import map_ahead
from vidbw.settings.media import MediaOptions

if TYPE_CHECKING:
    from vidbw.io.tiff_layout import TiffLayout

_Read: TypeAlias = Callable[[int], StoredImage]
_Open: TypeAlias = Callable[[], AbstractContextManager[_Read]]

_MOST_NAMED = 20
_LEVEL_PIXELS = 50_000_000
_LEVEL_FRAMES = (8, 256)
"""The least and the most that are read to find the levels of deep footage."""


class _ImageSequence(FileSource):
    """`opener` gives a function that reads a frame's image, or raises VidbwError."""

    states_rate = False
    _advice: str
    """For images of unlike aspect ratios."""
    _name: Callable[[int], str]
    """What messages call a frame's image."""

    def __init__(self, path: Path, count: int, opener: _Open, options: MediaOptions) -> None:
        self._count, self._open = count, opener
        self._levels: Levels | None = None
        self._reported: set[int] = set()
        with opener() as read:
            first = self._first_image(read)
            super().__init__(path, Size.of(to_srgb(first)), options.fps, options)
            if isinstance(first, DeepImage):
                self._levels = common_levels(self._level_samples(read, first))

    def count(self) -> int:
        return self._count

    def _first_image(self, read: _Read) -> StoredImage:
        errors: list[VidbwError] = []
        for number in range(self.count()):
            try:
                return read(number)
            except VidbwError as error:
                errors = errors or [error]
        raise errors[0]

    def _level_samples(self, read: _Read, first: DeepImage) -> Iterator[DeepImage]:
        """The same images whatever the range, so that a frame always looks the same."""
        yield first
        least, most = _LEVEL_FRAMES
        count = min(max(_LEVEL_PIXELS // first.values.size, least), most, self.count())
        for number in np.linspace(0, self.count() - 1, count)[1:].round().astype(int).tolist():
            with suppress(VidbwError):
                if isinstance(stored := read(number), DeepImage):
                    yield stored

    def _read(self, start: int, end: int | None) -> Generator[Frame, None, None]:
        return self._frames_at(range(self.count())[start:end])

    def _sample(self, start: int, end: int, count: int) -> Iterator[Frame]:
        return self._frames_at(spread(start, end, count))

    def _frames_at(self, numbers: Sequence[int]) -> Generator[Frame, None, None]:
        def attempt(number: int) -> Pixels | VidbwError:
            try:
                return to_srgb(read(number), self._levels)
            except VidbwError as error:
                return error

        errors: dict[int, str] = {}
        try:
            with self._open() as read, closing(map_ahead(attempt, numbers)) as results:
                for number, result in zip(numbers, results, strict=True):
                    if not isinstance(result, VidbwError):
                        yield Frame(self._resized(result, number), number, number / self.fps)
                    elif number not in self._reported:
                        errors[number] = str(result)
        finally:
            self._report(errors)

    def _resized(self, pixels: Pixels, number: int) -> Pixels:
        if (size := Size.of(pixels)) == self.size:
            return pixels
        if abs(size.width * self.size.height / (size.height * self.size.width) - 1) > 0.02:
            raise VidbwError(
                f"{self.path}: {self._name(number)}: it is {size}, but the first frame "
                f"is {self.size}.\n{self._advice}"
            )
        return np.array(Image.fromarray(pixels).resize(self.size))

    def _report(self, errors: dict[int, str]) -> None:
        if not errors:
            return
        self._reported.update(errors)
        names = ", ".join(f"{self._name(n)} (frame {n})" for n in list(errors)[:_MOST_NAMED])
        if len(errors) > _MOST_NAMED:
            names += f" and {len(errors) - _MOST_NAMED} more"
        logging.getLogger("vidbw").warning(
            "%s: left out, as damaged or unfit: %s.\n%s", self.path, names, errors[min(errors)]
        )


class FolderSource(_ImageSequence):
    """A frame for each file. Those that cannot be read are left out, with a warning."""

    _advice = "A folder is one clip. For separate pictures, name the files."

    def __init__(self, path: Path, files: list[Path], options: MediaOptions) -> None:
        def read(number: int) -> StoredImage:
            stored, has_more = read_stored(files[number])
            if has_more:
                advice = "Name the file, not its folder."
                raise VidbwError(f"{files[number]}: it is a clip of many frames. {advice}")
            return stored

        self._name = lambda number: files[number].name
        super().__init__(path, len(files), lambda: nullcontext(read), options)


class StackSource(_ImageSequence):
    """The pages of a TIFF that `layout` names as frames."""

    _advice = "A TIFF's pages are one clip. Save unlike pages as separate files."

    def __init__(self, path: Path, layout: "TiffLayout", options: MediaOptions) -> None:
        from vidbw.io.tiff import open_frames

        self._name = lambda number: f"page {layout.pages[number] + 1}"
        super().__init__(path, len(layout.pages), lambda: open_frames(path, layout), options)
        # Editors keep an interval that no longer holds, so the user's rate outranks it.
        if layout.rate and "fps" not in options.model_fields_set:
            self.fps, self.states_rate = layout.rate, True
