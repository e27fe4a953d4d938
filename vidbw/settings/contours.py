"""Settings of `vidbw contours`."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from vidbw.settings.base import InputPath, OutputPath, Settings
from vidbw.settings.curves import CurveOptions
from vidbw.settings.media import MediaOptions

DEFAULT_SIZE = 960
MIN_SIZE, MAX_SIZE = 32, 4096


class ContoursSettings(Settings):
    method: Literal["learned", "patches"] = "learned"
    """`learned` compares contrast at many scales; `patches` is Larabi and Robertson's method."""

    threshold: Annotated[float, Field(gt=0, le=1)] = 0.3
    """The strength that a line needs. Lower it for more lines."""

    soft: bool = False
    """Give thinned strengths in grey, 255 the strongest, instead of lines."""

    overlay: bool = False
    """Draw the lines in red over the source."""

    line_width: Annotated[int, Field(ge=1, le=200)] | None = None
    """The width of lines in pixels. By default it grows with the picture."""

    size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)] | None = None
    """Larger pictures shrink to this long side for the search: 960, or what a model learned at."""

    levels: tuple[Annotated[int, Field(ge=1, le=14)], ...] = ()
    """For `patches` with no example: use only these of the 14 patterns, from dark to light."""

    patch_size: Literal[3, 5, 7] = 5
    """For `patches`: the side of a patch, the paper's m."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.soft and self.overlay:
            raise ValueError("choose soft or overlay, not both")
        if self.levels and self.method != "patches":
            raise ValueError("levels belong to the paper's patterns; add --method patches")
        return self


class ContoursOptions(MediaOptions, CurveOptions, ContoursSettings):
    command: ClassVar[str] = "contours"

    example: tuple[tuple[InputPath, InputPath], ...] = ()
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
