"""Footage kept as separate pictures: a folder's files, or the pages of a TIFF stack."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from PIL import Image

from vidbw.errors import VidbwError
from vidbw.frames import Frame, Pixels
from vidbw.io.depth import Levels, Picture, Samples, common_levels
from vidbw.io.source import Source, spread
from vidbw.io.stills import MAX_PIXELS, read_picture, reading, shown
from vidbw.pipeline import map_ahead
from vidbw.settings.media import MediaOptions

if TYPE_CHECKING:
    from vidbw.io.tiff_layout import Layout

_Read: TypeAlias = Callable[[int], Picture]

_MOST_NAMED = 20
_SURVEYED_PIXELS = 50_000_000
_SURVEYED_FRAMES = (8, 256)
"""The least and the most that are read to find the levels of deep footage."""


class PictureSource(Source):
    states_rate = False
    _advice: str
    """For pictures of unlike shapes."""

    def __init__(self, path: Path, options: MediaOptions) -> None:
        self._levels: Levels | None = None
        self._reported: set[int] = set()
        with self._opened() as read:
            first = self._first_picture(read)
            height, width = shown(first).shape[:2]
            super().__init__(path, (width, height), options.fps, options)
            if isinstance(first, Samples):
                self._levels = common_levels(self._survey(read, first))

    @abstractmethod
    def _opened(self) -> AbstractContextManager[_Read]:
        """Give a function that reads a frame's picture, or raises VidbwError."""

    @abstractmethod
    def _name(self, number: int) -> str: ...

    def _first_picture(self, read: _Read) -> Picture:
        faults: list[VidbwError] = []
        for number in range(self.count()):
            try:
                return read(number)
            except VidbwError as error:
                faults = faults or [error]
        raise faults[0]

    def _survey(self, read: _Read, first: Samples) -> Iterator[Samples]:
        """The same pictures whatever the range, so that a frame always looks the same."""
        yield first
        least, most = _SURVEYED_FRAMES
        count = min(max(_SURVEYED_PIXELS // first.values.size, least), most, self.count())
        for number in np.linspace(0, self.count() - 1, count)[1:].round().astype(int).tolist():
            with suppress(VidbwError):
                if isinstance(picture := read(number), Samples):
                    yield picture

    def _read(self, start: int, end: int | None) -> Generator[Frame, None, None]:
        return self._pass(range(self.count())[start:end])

    def _sample(self, start: int, end: int, count: int) -> Iterator[Frame]:
        return self._pass(spread(start, end, count))

    def _pass(self, numbers: Sequence[int]) -> Generator[Frame, None, None]:
        def attempt(number: int) -> Pixels | VidbwError:
            try:
                return shown(read(number), self._levels)
            except VidbwError as error:
                return error

        faults: dict[int, str] = {}
        try:
            with self._opened() as read, closing(map_ahead(attempt, numbers)) as results:
                for number, result in zip(numbers, results, strict=True):
                    if not isinstance(result, VidbwError):
                        yield Frame(self._fitted(result, number), number, number / self.fps)
                    elif number not in self._reported:
                        faults[number] = str(result)
        finally:
            self._report(faults)

    def _fitted(self, pixels: Pixels, number: int) -> Pixels:
        (height, width), (wanted_width, wanted_height) = pixels.shape[:2], self.size
        if (width, height) == self.size:
            return pixels
        if abs(width * wanted_height / (height * wanted_width) - 1) > 0.02:
            raise VidbwError(
                f"{self.path}: {self._name(number)}: it is {width}x{height}, but the first frame "
                f"is {wanted_width}x{wanted_height}.\n{self._advice}"
            )
        return np.array(Image.fromarray(pixels).resize(self.size))

    def _report(self, faults: dict[int, str]) -> None:
        if not faults:
            return
        self._reported.update(faults)
        names = ", ".join(f"{self._name(n)} (frame {n})" for n in list(faults)[:_MOST_NAMED])
        if len(faults) > _MOST_NAMED:
            names += f" and {len(faults) - _MOST_NAMED} more"
        logging.getLogger("vidbw").warning(
            "%s: left out, as damaged or unfit: %s.\n%s", self.path, names, faults[min(faults)]
        )


class FolderSource(PictureSource):
    _advice = "A folder is one clip. For separate pictures, name the files."

    def __init__(self, path: Path, files: list[Path], options: MediaOptions) -> None:
        self._files = files
        super().__init__(path, options)

    def count(self) -> int:
        return len(self._files)

    def _opened(self) -> AbstractContextManager[_Read]:
        return nullcontext(self._picture)

    def _picture(self, number: int) -> Picture:
        file = self._files[number]
        picture, has_more = read_picture(file)
        if has_more:
            raise VidbwError(f"{file}: it is a clip of many frames. Name the file, not its folder.")
        return picture

    def _name(self, number: int) -> str:
        return self._files[number].name


class StackSource(PictureSource):
    _advice = "A TIFF's pages are one clip. Save unlike pages as separate files."

    def __init__(self, path: Path, layout: "Layout", options: MediaOptions) -> None:
        self.path = path
        self._layout = layout
        super().__init__(path, options)
        # Editors keep an interval that no longer holds, so the user's rate outranks it.
        if layout.rate and "fps" not in options.model_fields_set:
            self.fps, self.states_rate = layout.rate, True

    def count(self) -> int:
        return len(self._layout.pages)

    @contextmanager
    def _opened(self) -> Iterator[_Read]:
        from vidbw.io.tiff import open_pages

        def picture(number: int) -> Picture:
            with reading(self.path):
                return read(self._layout.pages[number])

        with ExitStack() as stack:
            with reading(self.path):
                read = stack.enter_context(open_pages(self.path, self._layout, MAX_PIXELS))
            yield picture

    def _name(self, number: int) -> str:
        return f"page {self._layout.pages[number] + 1}"
