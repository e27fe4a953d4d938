"""Settings of curves and stencils, for the commands that draw to inherit."""

import re
from typing import Annotated, NamedTuple, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from vidbw.errors import UsageError
from vidbw.settings.base import Settings
from vidbw.settings.effects import Needs, RunContext

# A pixel is CSS's: 1/96 inch.
_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "pt": 25.4 / 72, "px": 25.4 / 96}
_SMALLEST, _LARGEST = 0.001, 100_000
_WITH_RESOLUTION = (".png", ".tif", ".tiff", ".jpg", ".jpeg")


class Length(NamedTuple):
    amount: float
    unit: str

    @classmethod
    def parse(cls, value: str | float) -> Self:
        """Read `120mm` or `4.5 in`. A bare number is pixels."""
        text = str(value).strip()
        match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", text.lower())
        if not match or (match[2] or "px") not in _MILLIMETRES:
            raise UsageError(
                f"{text!r} is not a length such as 120mm or 4.5in "
                f"(units: {', '.join(_MILLIMETRES)})"
            )
        if not _SMALLEST <= float(match[1]) <= _LARGEST:
            raise UsageError(f"{text!r} must be between {_SMALLEST} and {_LARGEST}")
        return cls(float(match[1]), match[2] or "px")

    @property
    def millimetres(self) -> float:
        return self.amount * _MILLIMETRES[self.unit]


def checked_width(value: str | float) -> str:
    """Return a real width as stripped text, or raise a UsageError if it lacks a known unit."""
    text = str(value).strip()
    Length.parse(text)
    if not text[-1].isalpha():
        raise UsageError(f"{text!r} needs a unit, as in {text}mm, {text}in or {text}px")
    return text


def _checked_length(value: str | float) -> str:
    Length.parse(value)
    return str(value).strip()


Width: TypeAlias = Annotated[str, BeforeValidator(checked_width)]
Thickness: TypeAlias = Annotated[
    str, BeforeValidator(_checked_length, json_schema_input_type=float | str)
]


def _has_curves(options: "CurveOptions", run: RunContext) -> bool:
    """A stencil is made for curves, even where it is shown in pixels."""
    return run.makes_curves or (isinstance(options, StencilOptions) and options.is_stencil)


def _has_real_size(options: "CurveOptions", run: RunContext) -> bool:
    thinnest = options.min_feature if isinstance(options, StencilOptions) else None
    if run.makes_curves or (thinnest and Length.parse(thinnest).unit != "px"):
        return True
    return options.dots_per_inch(1) is not None and not run.suffixes.isdisjoint(_WITH_RESOLUTION)


_CURVES = Needs("without curves (SVG, PDF, DXF) or a stencil", _has_curves)
_REAL_SIZE = Needs(
    "here: it is the real size of curves, or the printed size of a PNG, TIFF or JPEG, and "
    "resizes no pixels",
    _has_real_size,
)


class CurveOptions(Settings):
    smoothing: Annotated[float, Field(ge=0, le=20), _CURVES] = 1.0
    """How freely curves (SVG, PDF, DXF) may leave the pixels; 0 follows every pixel's edge."""

    width: Annotated[Width | None, _REAL_SIZE] = None
    """The real width, such as 120mm or 8in, of curves and of a printed PNG, TIFF or JPEG."""

    def dots_per_inch(self, picture_width: int) -> float | None:
        """The resolution at which a picture prints at the real width, if one is given."""
        if self.width is None or (length := Length.parse(self.width)).unit == "px":
            return None
        return picture_width * _MILLIMETRES["in"] / length.millimetres


class StencilOptions(CurveOptions):
    bridges: bool = False
    """Make a stencil: tie every island of paper to the sheet, which stays in one piece."""

    min_feature: Thickness | None = None
    """The thinnest paper to leave: pixels (6) or, if the width is given, a length (1.5mm)."""

    @property
    def is_stencil(self) -> bool:
        return self.bridges or self.min_feature is not None

    def min_feature_pixels(self, picture_width: int) -> float | None:
        """Return the thinnest paper in pixels of a picture this many wide, if it is given."""
        if self.min_feature is None:
            return None
        thinnest = Length.parse(self.min_feature)
        if thinnest.unit == "px" or self.width is None:
            return thinnest.amount
        return picture_width * thinnest.millimetres / Length.parse(self.width).millimetres

    @model_validator(mode="after")
    def _units_are_clear(self) -> Self:
        thinnest = self.min_feature
        if thinnest is None:
            return self
        if self.width is None and Length.parse(thinnest).unit != "px":
            raise ValueError(
                f"a min_feature of {thinnest} needs the real width too, such as --width 120mm"
            )
        if self.width is not None and not thinnest[-1].isalpha():
            raise ValueError(
                f"beside a width, min_feature needs a unit: {thinnest}mm or {thinnest}px"
            )
        return self
