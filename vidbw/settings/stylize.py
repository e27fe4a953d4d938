"""Settings of `vidbw stylize`. Lengths and areas are in pixels of the working picture."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, model_serializer, model_validator

from vidbw.errors import UsageError
from vidbw.settings.base import Settings
from vidbw.settings.curves import StencilOptions
from vidbw.settings.effects import MOTION, PIXELS, Needs
from vidbw.settings.media import InputPath, OutputPath
from vidbw.settings.subject import AUTO, NONE, Subjects
from vidbw.settings.track import PEOPLE, OutlineOptions

INTERMEDIATES = ("data", "base", "detail", "band")
"""The method's intermediate pictures, which `--layers` writes. They are not an artwork's layers."""

PRESETS: dict[str, dict[str, Any]] = {
    "ink": {},
    "noir": {"brightness": -0.6, "colour": 0.3, "radius": 7, "threshold": 0.45, "focus": 2.0},
    "sketch": {"brightness": 3.0, "threshold": 0.3, "radius": 4, "resolution": 800},
    "stencil": {
        "resolution": 480,
        "threshold": 0.55,
        "radius": 8,
        "speckle": 70,
        "strokes": 1.2,
        "fine": False,
    },
    "portrait": {"subject": AUTO, "background": "paper", "threshold": 0.35},
    "paper": {
        "method": "published",
        "resolution": 0,
        "temporal": 0.0,
        "radius": 10,
        "edges": 4.0,
        "band": 5,
        "cohesion": 1.0,
        "speckle": 25,
        "binary": True,
        **dict.fromkeys(("tone", "colour", "texture", "focus", "shadows", "strokes"), 0.0),
    },
}

_FIRST_STENCIL = {"resolution": 480, "brightness": -0.15, "threshold": 0.38, "radius": 9}
_FIRST_STENCIL |= {"speckle": 25, "texture": 0.6, "strokes": 0.5, "band": 2, "cohesion": 0.25}
"""The values by which batch journals know the stencil preset."""


def rgb(colour: str | tuple[int, int, int]) -> tuple[int, int, int]:
    """Return red, green and blue, 0 to 255, of a name, #rrggbb or three such numbers.

    Anything else raises a UsageError.
    """
    from PIL import ImageColor

    try:
        if isinstance(colour, str):
            red, green, blue = (min(value, 255) for value in ImageColor.getrgb(colour))
        else:
            red, green, blue = bytes(list(colour))
    except (TypeError, ValueError):
        raise UsageError(f"{colour!r} is not a colour such as navy or '#203040'") from None
    return red, green, blue


def _checked_colour(colour: str) -> str:
    rgb(colour)
    return colour


def _checked_paper(colour: str) -> str:
    return colour.lower() if colour.lower() == "transparent" else _checked_colour(colour)


def _checked_accent(colour: str) -> str:
    if max(rgb(colour)) - min(rgb(colour)) < 20:
        raise ValueError(f"{colour!r} has no hue to keep; give a colour such as red")
    return colour


Amount: TypeAlias = Annotated[float, Field(ge=0, le=3)]
Background: TypeAlias = Literal["keep", "calm", "paper", "ink", "transparent"]
_COLOUR = Field(json_schema_extra={"format": "color"})


def _has_layers(settings: "StylizeSettings") -> bool:
    return isinstance(settings, StylizeOptions) and settings.layers is not None


_LABELS = Needs("on silhouettes", lambda it, _: it.people != "silhouette")
_ANY_LABELS = Needs("on silhouettes", lambda it, run: _LABELS.holds(it, run) or it.accent)
_MEASURES = Needs("on silhouettes", lambda it, run: _ANY_LABELS.holds(it, run) or _has_layers(it))
_BASE_DETAIL = Needs("unless the style is base-detail", lambda it, _: it.style == "base-detail")
_EXTENDED = Needs("on the published method", lambda it, _: it.method == "extended")
_SCRIBBLES = Needs("without scribbles", lambda it, _: getattr(it, "scribbles", True))
_UNIFIED = Needs("unless the style is unified", lambda it, _: it.style == "unified")
_CUTS = Needs("on the unified style", lambda it, _: it.style != "unified")
_DETAILS = Needs("on the unified style", lambda it, run: _CUTS.holds(it, run) or it.accent)
_LEVEL = Needs("while tone is 0", lambda it, _: it.has_level)
_BRIGHT = Needs("unless brightness is above 0", lambda it, _: it.brightness > 0)
_BLENDING = Needs("while cohesion is 0", lambda it, _: it.cohesion or _has_layers(it))
_COLOURS = Needs("on DXF, whose colours are fixed", lambda _, run: run.suffixes != {".dxf"})
_SHEET = Needs(
    _COLOURS.otherwise, lambda it, run: _COLOURS.holds(it, run) or it.paper_colour == "transparent"
)
_SUBJECT = Needs(
    "without a subject",
    lambda it, run: run.has_people or it.asks_for_subject or (run.has_mask and it.subject != NONE),
)
_SMOOTH = Needs(
    "on a stencil, which has two levels anyway", lambda it, _: not getattr(it, "is_stencil", False)
)


class StylizeSettings(Settings):
    preset: Literal["ink", "noir", "sketch", "stencil", "portrait", "paper"] = "ink"
    """A look to start from; the defaults shown are ink's. portrait draws a photograph's subject
    alone. paper is the method as published."""

    style: Annotated[Literal["base-detail", "detail", "unified"], _LABELS] = "base-detail"
    """Which of Mould and Grant's three methods labels the pixels."""

    temporal: Annotated[Amount, MOTION, _ANY_LABELS] = 1.0
    """How firmly a frame keeps to the one before; 0 treats every frame alone."""

    brightness: Annotated[float, Field(ge=-3, le=3), _LABELS, _LEVEL] = 0.0
    """More paper (above 0) or more ink (below 0) in the large areas."""

    threshold: Annotated[float, Field(ge=0.05, le=3), _ANY_LABELS, _DETAILS] = 0.4
    """The contrast that a detail needs (the paper's q); lower draws more."""

    radius: Annotated[int, Field(ge=1, le=50), _MEASURES] = 5
    """The radius of the neighbourhood that a detail stands out from; wider draws bolder lines."""

    speckle: Annotated[int, Field(ge=0, le=2000), _ANY_LABELS] = 40
    """The area below which a spot is removed."""

    resolution: Annotated[int, Field(ge=0, le=4000)] = 600
    """Work on as many pixels as a square this wide; more is finer. 0 is the picture's own size."""

    tone: Annotated[Amount, _LABELS, _CUTS] = 1.0
    """How strongly large areas keep to their true lightness."""

    colour: Annotated[Amount, _MEASURES] = 1.0
    """How much a difference of colour counts as contrast."""

    texture: Annotated[Amount, _MEASURES] = 1.0
    """How strongly grass, hair and grain are calmed."""

    focus: Annotated[Amount, _MEASURES] = 1.0
    """How strongly out-of-focus areas lose their detail."""

    shadows: Annotated[float, Field(ge=0, le=2), _MEASURES] = 1.0
    """How far shadows are opened, so that dark scenes and shaded faces keep their shapes."""

    strokes: Annotated[float, Field(ge=0, le=2), _MEASURES] = 1.0
    """How far lines are smoothed along their own direction."""

    fine: Annotated[bool, _LABELS, _BASE_DETAIL, _EXTENDED] = True
    """Draw small lettering and small faces in finer detail."""

    hair: Annotated[bool, _LABELS, _LEVEL, _EXTENDED, _BRIGHT] = True
    """Keep the dark hair round a large face ink, however bright the look is."""

    contrast: Annotated[float, Field(ge=0, le=1), _LABELS, _BASE_DETAIL] = 0.02
    """The weight of local contrast in the base layer (the paper's z)."""

    edges: Annotated[float, Field(ge=0, le=20), _LABELS, _BASE_DETAIL] = 2.0
    """How readily the base layer breaks along edges (the paper's k)."""

    band: Annotated[int, Field(ge=0, le=20), _LABELS, _BASE_DETAIL, _BLENDING] = 1
    """The width of the band around details in which base and detail are blended."""

    cohesion: Annotated[float, Field(ge=0, le=2), _LABELS, _BASE_DETAIL] = 0.0
    """How strongly neighbours hold together in the band, by a second cut; 0 lays detail straight
    over base."""

    alpha: Annotated[float, Field(ge=0, le=1), _LABELS, _UNIFIED] = 0.8
    """Unified style: the share of local against global contrast."""

    gamma_data: Annotated[float, Field(ge=0.05, le=2), _LABELS, _UNIFIED] = 0.3333
    """Unified style: the exponent of contrast."""

    gamma_smooth: Annotated[float, Field(ge=0.5, le=50), _LABELS, _UNIFIED] = 8.0
    """Unified style: the exponent of smoothness."""

    iterations: Annotated[int, Field(ge=0, le=1000), _LABELS, _UNIFIED] = 100
    """Unified style: rounds of belief propagation."""

    method: Annotated[Literal["extended", "published"], _MEASURES] = "extended"
    """published leaves out the refinements that have no setting of their own, such as the noise
    floor and the handling of letterbox bars."""

    subject: Subjects = ()
    """What to pick out of a photograph, such as auto, a point X,Y on it, a box X0,Y0,X1,Y1 round
    it, or a mask or outline file. May be repeated. By default it is the picture's own alpha; none
    ignores that. Auto, points and boxes download networks once."""

    background: Annotated[Background | None, _LABELS, _SUBJECT] = None
    """What becomes of all but the subject; by default, calm. Without a subject, any but keep looks
    for one."""

    exact_scribbles: Annotated[bool, _SCRIBBLES] = False
    """Make all that a white scribble covers paper. Otherwise, on a dark area, it lightens the area
    and keeps its features."""

    people: Annotated[Literal["detail", "silhouette"], PEOPLE] = "detail"
    """Draw tracked people in full detail over a calmer background, or alone as silhouettes."""

    ink_colour: Annotated[str, AfterValidator(_checked_colour), _COLOUR, _COLOURS] = "black"
    """A colour's name, or #rrggbb."""

    paper_colour: Annotated[str, AfterValidator(_checked_paper), _COLOUR, _SHEET] = "white"
    """A colour, or transparent (PNG, TIFF, WebP, MOV, WebM and curves)."""

    accent: Annotated[str, AfterValidator(_checked_accent), _COLOUR] | None = None
    """One colour to keep: whatever has its hue is drawn in it."""

    invert: bool = False
    """Put ink where paper would be, and paper where ink would be."""

    binary: Annotated[bool, PIXELS, _SMOOTH] = False
    """Pure two-level pixels, without anti-aliasing."""

    @property
    def has_level(self) -> bool:
        """Whether a level of lightness parts ink from paper, which brightness can then move."""
        return self.tone > 0 or self.style == "unified"

    @property
    def spares_hair(self) -> bool:
        """Whether dark hair must be found, because the brightness would turn it to paper."""
        return self.hair and self.brightness > 0 and self.has_level

    @property
    def draws_fine(self) -> bool:
        """Whether `fine` is on, in the one style that has details to draw again."""
        return self.fine and self.style == "base-detail"

    @property
    def scribbles_lighten(self) -> bool:
        """Whether a paper stroke on a dark area lowers the level, in place of forcing pixels."""
        has_level = self.style == "base-detail" and self.tone > 0 and self.people != "silhouette"
        return has_level and self.method == "extended" and not (self.invert or self.exact_scribbles)

    @property
    def asks_for_subject(self) -> bool:
        """Whether a subject is to be drawn even in a picture that has no alpha."""
        return self.subject != NONE if self.subject else self.background not in (None, "keep")

    @property
    def takes_alpha(self) -> bool:
        """Whether a picture's alpha is its subject. The published method must be asked."""
        is_wanted = self.method != "published" or self.subject or self.background
        return bool(is_wanted) and self.subject in ((), AUTO)

    def check_for_video(self, *, is_tracked: bool) -> None:
        """Raise a UsageError if the subject is one that only a photograph can have."""
        if is_tracked and self.subject not in ((), AUTO):
            raise UsageError("tracked people are the subject, so leave --subject out")
        if self.asks_for_subject and not is_tracked:
            cause = "--subject" if self.subject else f"--background {self.background}"
            cause = cause if "subject" in self.given() or not self.subject else "--preset portrait"
            raise UsageError(
                f"{cause} is for photographs. In video, pick people out with --outlines."
            )

    def given(self) -> list[str]:
        """The names of the settings that the user chose, but for those that equal the preset's."""
        preset = PRESETS[self.preset]
        return [name for name in super().given() if getattr(self, name) != preset.get(name)]

    @model_serializer(mode="wrap")
    def _as_journals_record_it(self, serialize: Any, info: Any) -> Any:
        """A batch knows finished jobs by this dump, so a preset must always dump the same."""
        values = serialize(self)
        if info.exclude_defaults:
            values["method"] = self.method
            if self.method == PRESETS[self.preset].get("method", "extended"):
                del values["method"]
            if "cohesion" in self.model_fields_set:  # 0 was not always the default.
                values["cohesion"] = self.cohesion
            if self.preset == "stencil":
                self._record_as_first_stencil(values)
        return values

    def _record_as_first_stencil(self, values: dict[str, Any]) -> None:
        for name in PRESETS["stencil"] | _FIRST_STENCIL:
            value, default = getattr(self, name), type(self).model_fields[name].default
            first = _FIRST_STENCIL.get(name, default)
            is_chosen = name in self.model_fields_set and name not in PRESETS["stencil"]
            if value == PRESETS["stencil"].get(name, default) and not is_chosen:
                value = first
            elif value == first:  # Chosen by hand, so it must differ from the preset's.
                value = [value]
            values.pop(name, None)
            if value != default:
                values[name] = value

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return PRESETS.get(str(values.get("preset")), {}) | values

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if 0 < self.resolution < 32:
            raise ValueError("resolution must be at least 32, or 0 for the picture's own size")
        if self.paper_colour != "transparent" and rgb(self.ink_colour) == rgb(self.paper_colour):
            raise ValueError("ink and paper are the same colour; set both, or use invert")
        return self


class StylizeOptions(OutlineOptions, StencilOptions, StylizeSettings):
    command: ClassVar[str] = "stylize"

    scribbles: InputPath | None = None
    """A PNG of the first frame's size, whose black and white strokes are obeyed. Leave the rest
    transparent or grey. On video they follow the motion until the next cut."""

    layers: OutputPath | None = None
    """A folder for the intermediate pictures: data term, base, detail and band."""

    def layer_outputs(self, is_still: bool) -> dict[str, str]:
        """Return the output that `layers` asks for, as `-o` would name it, by intermediate."""
        names = INTERMEDIATES if self.style == "base-detail" else INTERMEDIATES[:1]
        ending = ".png" if is_still else "-{frame}.png"
        return {it: str(self.layers / f"{it}{ending}") for it in names} if self.layers else {}

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if self.people == "silhouette" and not (self.outlines or self.model):
            raise ValueError("silhouettes are of tracked people, so they need --outlines")
        if self.background == "transparent" and self.is_stencil:
            raise ValueError("a stencil is cut from a whole sheet, so use --background paper")
        return self
