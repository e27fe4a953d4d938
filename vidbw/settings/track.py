"""Settings of `vidbw track`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import BeforeValidator, Field, field_validator, model_validator

from vidbw.settings.effects import Needs
from vidbw.settings.kinds import parse_kinds
from vidbw.settings.media import InputPath, MediaOptions, OutputPath

Point: TypeAlias = tuple[float, float]

NUMBER = r"[-+]?(?:\d{1,6}(?:\.\d*)?|\.\d+)"
_SEPARATORS = r"[\s,;()\[\]']"
NUMBERS = rf"^{_SEPARATORS}*{NUMBER}(?:{_SEPARATORS}+{NUMBER})+{_SEPARATORS}*$"


def parse_points(text: str) -> tuple[Point, ...]:
    """Read `X,Y,X,Y,...`, in pixels from the top left corner."""
    numbers = [float(number) for number in re.findall(NUMBER, text)]
    if not re.fullmatch(NUMBERS, text) or len(numbers) % 2 or len(numbers) < 4:
        raise ValueError(f"{text!r} is not two or more points: write X,Y,X,Y in pixels")
    points = tuple(zip(numbers[::2], numbers[1::2], strict=True))
    if len(set(points)) < 2:
        raise ValueError(f"the points of {text!r} are all the same")
    return points


def parse_named_points(texts: tuple[str, ...], kind: str) -> dict[str, tuple[Point, ...]]:
    """Read several `NAME=X,Y,X,Y,...`. One without a name is called after its kind and place."""
    named: dict[str, tuple[Point, ...]] = {}
    for place, text in enumerate(texts, 1):
        name, _, points = text.rpartition("=")
        name = name.strip() or f"{kind} {place}"
        if name in named:
            raise ValueError(f"two {kind}s are called {name!r}; give each its own name")
        named[name] = parse_points(points)
    return named


def _is_coordinates(value: Any) -> bool:
    """Whether YAML gave `[x, y, x, y]` or `[[x, y], [x, y]]`."""
    return isinstance(value, list | tuple) and bool(value) and all(map(_is_point_part, value))


def _is_point_part(part: Any) -> bool:
    is_pair = isinstance(part, list | tuple) and len(part) == 2
    return all(isinstance(number, int | float) for number in (part if is_pair else [part]))


def _several(value: Any) -> Any:
    """A job file may give one value where a flag can be repeated."""
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else [value]


def _regions(value: Any) -> Any:
    """Bring the ways in which YAML can spell regions to the spelling of the flags."""
    regions = []
    for region in [value] if _is_coordinates(value) else _several(value):
        if isinstance(region, Mapping) and region.keys() == {"name", "points"}:
            regions.append(f"{region['name']}={region['points']}")
        elif isinstance(region, Mapping):
            regions += [f"{name}={points}" for name, points in region.items()]
        elif isinstance(region, int | float):
            raise ValueError("in a list, commas part the items: write {door: [X, Y, X, Y]}")
        else:
            regions.append(str(region) if _is_coordinates(region) else region)
    return regions


def _areas(value: Any) -> Any:
    """Regions to leave out need no names, but may have them."""
    if isinstance(value, Mapping):
        return [area for points in value.values() for area in _regions(points)]
    return _regions(value)


PEOPLE = Needs("without tracked people, who need outlines", lambda _, run: run.has_people)
_OUTLINES = Needs("without outlines", lambda options, _: options.outlines)
_ONE_KIND = Needs(
    "with --detections, unless it is one kind, which then labels the boxes",
    lambda options, _: not options.detections or len(options.find) == 1,
)
_Kinds: TypeAlias = Annotated[
    tuple[str, ...], BeforeValidator(parse_kinds, json_schema_input_type=str | list[str])
]
_Coordinates: TypeAlias = Annotated[str, Field(pattern=NUMBERS)]
_Area: TypeAlias = Annotated[_Coordinates | InputPath, Field(union_mode="left_to_right")]


class OutlineOptions(MediaOptions):
    """What every job that follows people needs."""

    outlines: Annotated[tuple[InputPath, ...], BeforeValidator(_several)] = ()
    """A frame with the people outlined: a mask PNG, the frame drawn on in a marker colour, or
    LabelMe, COCO or CVAT annotations. Repeat it to correct mistakes in other frames."""

    frame: Annotated[tuple[Annotated[int, Field(ge=0)], ...], BeforeValidator(_several)] = ()
    """The number of the outlined frame, from 0, where the file does not tell. Give one for each
    outlines file, or several to choose among the frames of one file."""

    trust_outlines: Annotated[bool, _OUTLINES] = False
    """Do not check that the outlines fit their frames."""

    ignore: Annotated[tuple[_Area, ...], BeforeValidator(_areas), PEOPLE] = ()
    """A region to leave out: two corners (X,Y,X,Y), a polygon's points, or a file of the kinds
    that hold outlines."""

    model: InputPath | None = None
    """What was learned from another recording by the same camera, in place of outlines."""

    @property
    def is_taught(self) -> bool:
        """Whether there are outlines or a model."""
        return bool(self.outlines or self.model)

    @field_validator("ignore")
    @classmethod
    def _check_areas(cls, areas: tuple[_Area, ...]) -> tuple[_Area, ...]:
        for area in areas:
            if isinstance(area, str):
                parse_points(area)
        return areas

    @model_validator(mode="after")
    def _check_frames(self) -> Self:
        if self.frame and not self.outlines:
            raise ValueError("--frame says which frame is outlined, so it needs --outlines")
        if len(self.outlines) > 1 and len(self.frame) not in (0, len(self.outlines)):
            raise ValueError("give one --frame for each --outlines, in the same order, or none")
        if self.outlines and self.model:
            raise ValueError("give --outlines to learn or --model to reuse, not both")
        return self


class TrackOptions(OutlineOptions):
    command: ClassVar[str] = "track"

    find: Annotated[_Kinds, _ONE_KIND] = ()
    """What to track, with no need of outlines: person, car, bicycle, dog and so on, or several with
    commas between. It downloads two networks once (323 MB)."""

    detections: InputPath | None = None
    """Boxes from your own detector, as MOTChallenge text, in place of the built-in one's. They
    need no outlines either."""

    line: Annotated[tuple[str, ...], BeforeValidator(_regions)] = ()
    """Count who crosses a line, by direction: NAME=X,Y,X,Y. More points bend it."""

    zone: Annotated[tuple[str, ...], BeforeValidator(_regions)] = ()
    """Count who enters a zone, and how long they stay: NAME=X,Y,X,Y for two corners, or a
    polygon's points."""

    summary: OutputPath | None = None
    """A CSV file with a row for each track: when, where and how far."""

    events: OutputPath | None = None
    """A CSV file with a row for each crossing of a line, and each entry to and exit from a zone."""

    save_model: OutputPath | None = None
    """Keep what was learned, for other recordings by the same camera. With several inputs, it is
    learned from the first and serves the others."""

    @field_validator("line", "zone")
    @classmethod
    def _check_regions(cls, texts: tuple[str, ...], info: Any) -> tuple[str, ...]:
        parse_named_points(texts, info.field_name)
        return texts

    @model_validator(mode="after")
    def _check_what_to_track(self) -> Self:
        if not (self.is_taught or self.find or self.detections):
            raise ValueError(
                "say what to track: --find person, --outlines FILE (a frame with the people "
                "outlined), --model or --detections"
            )
        if self.events and not self.line and not self.zone:
            raise ValueError("--events needs a --line or a --zone to count at")
        return self
