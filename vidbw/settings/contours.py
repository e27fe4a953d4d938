"""Settings of `vidbw contours`."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from vidbw.settings.base import Settings
from vidbw.settings.curves import CurveOptions
from vidbw.settings.effects import PIXELS, Needs
from vidbw.settings.media import InputPath, MediaOptions, OutputPath

DEFAULT_SIZE = 960
MIN_SIZE, MAX_SIZE = 32, 4096


def _in_pairs(value: object) -> object:
    """Pair up a flat list of names, which is how the command line gives them."""
    if not isinstance(value, list | tuple | str | Path):
        return value
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str | Path) for name in names):
        return value
    if len(names) % 2:
        raise ValueError("each example is two files: a photograph, then its drawing")
    return list(zip(names[::2], names[1::2], strict=True))


def _odd(side: int) -> int:
    if side % 2 == 0:
        raise ValueError("a patch needs a middle pixel: use 3, 5 or 7")
    return side


_NO_MODEL = Needs("beside a model, which brings its own", lambda _, run: not run.has_model)
_PATCHES = Needs("unless the method is patches", lambda it, _: it.method == "patches")
_DRAWING = Needs("on learning", lambda _, run: run.makes_pixels or run.makes_curves)
_LINES = Needs("on soft strengths", lambda it, run: run.makes_curves or not it.soft)


class ContoursSettings(Settings):
    method: Annotated[Literal["learned", "patches"], _NO_MODEL] = "learned"
    """`learned` compares contrast at many scales; `patches` is Larabi and Robertson's method."""

    threshold: Annotated[float, Field(gt=0, le=1), _DRAWING, _LINES] = 0.3
    """The strength that a line needs. Lower it for more lines."""

    soft: Annotated[bool, _DRAWING, PIXELS] = False
    """Give thinned strengths in grey, 255 the strongest, instead of lines."""

    overlay: Annotated[bool, _DRAWING, PIXELS] = False
    """Draw the lines in red over the source."""

    line_width: Annotated[Annotated[int, Field(ge=1, le=200)] | None, _DRAWING, _LINES] = None
    """The width of lines in pixels. By default it grows with the picture, and is 1 in curves."""

    size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)] | None = None
    """Larger pictures shrink to this long side for the search: 960, or what a model learned at."""

    levels: tuple[Annotated[int, Field(ge=1, le=14)], ...] = ()
    """For `patches` with no example: use only these of the 14 patterns, from dark to light."""

    patch_size: Annotated[int, Field(ge=3, le=7), AfterValidator(_odd), _NO_MODEL, _PATCHES] = 5
    """For `patches`: the side of a patch, the paper's m: 3, 5 or 7."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.soft and self.overlay:
            raise ValueError("choose soft or overlay, not both")
        if self.levels and self.method != "patches":
            raise ValueError("levels belong to the paper's patterns; add --method patches")
        return self


class ContoursOptions(MediaOptions, CurveOptions, ContoursSettings):
    command: ClassVar[str] = "contours"

    example: Annotated[tuple[tuple[InputPath, InputPath], ...], BeforeValidator(_in_pairs)] = ()
    """A photograph and its drawing: red lines over it, or lines on a plain ground. Repeatable."""

    model: InputPath | None = None
    """Use a saved model instead of examples."""

    save_model: OutputPath | None = None
    """Save what was learned, for `--model`."""

    @model_validator(mode="after")
    def _one_teacher(self) -> Self:
        if self.model and self.example:
            raise ValueError("give examples or a model, not both")
        return self
