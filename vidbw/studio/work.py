"""All that the user has done to one clip, and the options that it amounts to."""

from typing import Annotated, Literal, TypeAlias

import numpy as np
import pydantic

from vidbw.frames import Pixels, Size
from vidbw.io.annotations.parsing import Coordinate, Count
from vidbw.outlines import Outline
from vidbw.settings.curves import StencilOptions
from vidbw.settings.stylize import StylizeSettings
from vidbw.studio.shapes import RunLengthShape, mask_of

LOOK = (*StylizeSettings.model_fields, *StencilOptions.model_fields)
"""The settings that make up a look. Only the subject may name a file."""
REPORTS = ("summary", "events", "save_model")

Command: TypeAlias = Literal["stylize", "track"]
Id: TypeAlias = Annotated[int, pydantic.Field(ge=1, le=2**30)]


class _Part(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)


class DrawnRegion(_Part):
    kind: Literal["ignore", "line", "zone"]
    name: str = ""
    points: list[tuple[Coordinate, Coordinate]]

    @property
    def text(self) -> str:
        """As the flag takes it."""
        points = ",".join(f"{round(number)}" for point in self.points for number in point)
        return points if self.kind == "ignore" else f"{self.name}={points}"


class ScribbleShapes(_Part):
    ink: RunLengthShape = []
    paper: RunLengthShape = []

    @property
    def is_empty(self) -> bool:
        return not (self.ink or self.paper)

    def picture(self, size: Size) -> Pixels:
        """Black and white strokes on a transparent ground."""
        ink, paper = mask_of(self.ink, size), mask_of(self.paper, size)
        return np.dstack([paper, paper, paper, ink | paper]) * np.uint8(255)


class Work(_Part):
    """The content of work.json. Its fields' names are the stored keys, and `end` is excluded."""

    version: Literal[1] = 1
    size: Annotated[
        Size, pydantic.BeforeValidator(pydantic.TypeAdapter(tuple[Count, Count]).validate_python)
    ]
    outlines: dict[Count, dict[Id, RunLengthShape]] = {}
    """For each outlined frame, the shape of each object."""
    names: dict[Id, str] = {}
    regions: list[DrawnRegion] = []
    look: dict[str, bool | int | float | str] = {}
    """The preset, and what was changed from it."""
    scribbles: ScribbleShapes = ScribbleShapes()
    picks_people: bool = False
    """Whether the look uses the outlines."""
    start: Count = 0
    end: Count | None = None
    fps: float | None = None
    outputs: dict[Command, list[str]] = {}
    reports: dict[str, str] = {}
    """The names of the track command's further files."""

    @pydantic.field_validator("look", "reports")
    @classmethod
    def _keep_known(
        cls, values: dict[str, object], info: pydantic.ValidationInfo
    ) -> dict[str, object]:
        known = LOOK if info.field_name == "look" else REPORTS
        return {name: values[name] for name in known if name in values}

    @property
    def uses_outlines(self) -> bool:
        return self.picks_people and bool(self.outlines)

    def media_options(self) -> dict[str, object]:
        """Return those of `start`, `end` and `fps` that are set, as the commands' options."""
        values = {"start": self.start or None, "end": self.end, "fps": self.fps}
        return {name: value for name, value in values.items() if value is not None}

    def region_texts(self, kind: str) -> list[str]:
        """Return the values of `--ignore`, `--line` or `--zone`, whichever `kind` names."""
        return [region.text for region in self.regions if region.kind == kind]

    def label(self, id: int) -> str:
        """Return an object's name, which is `object` if it has none."""
        return self.names.get(id, "").strip() or "object"

    def painted_outlines(self) -> list[Outline]:
        """Return an `Outline` for each outlined frame, in order. Later shapes cover earlier."""
        outlines = []
        for frame, shapes in sorted(self.outlines.items()):
            ids = np.zeros(self.size.shape, np.int32)
            for id, shape in shapes.items():
                ids[mask_of(shape, self.size)] = id
            outlines.append(Outline(ids, frame, {id: self.label(id) for id in shapes}))
        return outlines
