"""Settings of `vidbw stylize`. Lengths and areas are in pixels of the working picture."""

from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from pydantic import Field

from vidbw.settings.base import Settings
from vidbw.settings.media import MediaOptions

Amount: TypeAlias = Annotated[float, Field(ge=0, le=3)]
Preset: TypeAlias = Literal["ink", "noir", "stencil", "paper"]

PRESETS: dict[str, dict[str, Any]] = {
    "ink": {},
    "paper": {},
}


class StylizeSettings(Settings):
    preset: Preset = "ink"
    """A look to start from. `paper` is Mould and Grant's method as published."""


class StylizeOptions(MediaOptions, StylizeSettings):
    command: ClassVar[str] = "stylize"
