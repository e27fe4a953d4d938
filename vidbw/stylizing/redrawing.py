"""Drawing labeled frames at their own size."""

from vidbw.frames import Pixels, Size
from vidbw.settings.stylize import INTERMEDIATES, StylizeSettings, rgb
from vidbw.stylizing.artwork import Artwork, Layer
from vidbw.stylizing.borders import antialiased, coverage, enlarged
from vidbw.stylizing.labeler import LabeledFrame


class Redrawer:
    """Draws frames in order, because fine details keep to the frame before."""

    def __init__(self, settings: StylizeSettings) -> None:
        self._settings = settings
        self._before: Pixels | None = None

    def draw(self, item: LabeledFrame) -> Artwork:
        """Return the next frame's artwork, of the size of the part that was measured."""
        settings, frame, labeling = self._settings, item.measured.frame, item.labeling
        pixels, distance = frame.pixels[item.measured.roi], item.distances["paper"]
        levels = enlarged(distance, Size.of(pixels))
        if item.fine:
            item.fine.draw(levels, pixels, self._before)
        self._before = levels
        ink = antialiased(levels, distance, binary=settings.binary, outside=not settings.invert)
        layers = [Layer("ink", rgb(settings.ink_colour), ink)]
        if settings.accent:
            accent = coverage(item.distances["accent"], Size.of(pixels), binary=settings.binary)
            layers.append(Layer("accent", rgb(settings.accent), accent))
        paper = None if settings.paper_colour == "transparent" else rgb(settings.paper_colour)
        planes = item.stats.weighted_contrast, labeling.base, labeling.detail, labeling.band
        return Artwork(frame, tuple(layers), paper, dict(zip(INTERMEDIATES, planes, strict=True)))
