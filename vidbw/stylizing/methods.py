"""The method as published, and the extended one, which replaces three of its steps.

The cues, the temporal bias and scribbles have settings of their own, and serve both.
"""

from dataclasses import dataclass, replace

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import box_blur, dilate, erode, gaussian
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import HARD, min_cut, propagate_beliefs
from vidbw.stylizing import energies
from vidbw.stylizing.areas import Areas, find_areas
from vidbw.stylizing.bars import without_bars
from vidbw.stylizing.base_tone import cell_margin
from vidbw.stylizing.composition import Labeling, compose
from vidbw.stylizing.despeckle import despeckle
from vidbw.stylizing.pyramid import resized_like
from vidbw.stylizing.statistics import Statistics, level_at_edges, measure
from vidbw.stylizing.temporal import Bias
from vidbw.stylizing.tuning import TUNING


@dataclass(frozen=True)
class StylizingMethod:
    """From a working picture to labels, as Mould and Grant published it: `measure`, `label`."""

    settings: StylizeSettings
    detail_style_scale = 0.4
    """The `detail` style multiplies contrast by this over the threshold. As published it has no
    threshold, so this is the usual q, which leaves contrast as it is."""

    def measure(self, picture: Pixels) -> Statistics:
        """Return the statistics of a grey or RGB picture, whose mean parts ink from paper."""
        return measure(picture, self.settings)

    def find_areas(self, stats: Statistics, before: Areas | None = None) -> Areas | None:
        """Return None: as published, one rule serves the whole picture."""
        return None

    def label(self, stats: Statistics, bias: Bias) -> Labeling:
        """Minimize the style's energy, and remove small spots from the result."""
        if self.settings.style == "unified":
            energy = energies.unified_energy(stats, self.settings, bias)
            labeling = Labeling(propagate_beliefs(energy, self.settings.iterations))
        elif self.settings.style == "detail":
            energy = energies.detail_energy(stats, self.settings, bias, self.detail_style_scale)
            labeling = Labeling(min_cut(energy, TUNING.detail_merging))
        else:
            labeling = compose(stats, self.settings, bias, *self._base(stats, bias))
        return self._cleaned(labeling, stats, bias)

    def _base(self, stats: Statistics, bias: Bias) -> tuple[Floats, Floats]:
        """The base, from -1 (ink) to 1 (paper): as it was cut, and at the working size."""
        is_weak = not self.settings.tone and self.settings.contrast <= TUNING.weak_contrast
        energy = energies.base_energy(
            stats, stats.tone_margin, stats.weighted_contrast, self.settings, bias
        )
        base = _signs(min_cut(energy, TUNING.base_merging if is_weak else TUNING.detail_merging))
        return base, base

    def _cleaned(self, labeling: Labeling, stats: Statistics, bias: Bias) -> Labeling:
        return replace(labeling, paper=despeckle(labeling.paper, self.settings.speckle, None, bias))


class ExtendedMethod(StylizingMethod):
    """The default. It sees past bars and noise, cuts the base coarsely, and weighs spots."""

    detail_style_scale = 0.8
    """Twice the published scale: at the default threshold, contrast is doubled."""

    def measure(self, picture: Pixels) -> Statistics:
        """Return the statistics within any letterbox bars, with the ink level found at edges."""
        settings, (filled, bars) = self.settings, without_bars(picture)
        stats = measure(
            filled, settings, noise_floor=TUNING.noise_floor, plain_gain=TUNING.plain_gain
        )
        level = level_at_edges(stats.cells, stats.sigma, settings.shadows) - settings.brightness
        if bars is None:
            return replace(stats, level=level)
        within = erode(resized_like(~bars * np.float32(1), level), 1)
        return replace(stats, level=level, bars=bars, may_be_fine=np.floor(within))

    def find_areas(self, stats: Statistics, before: Areas | None = None) -> Areas | None:
        """Return the faces, lettering and the like, unless nothing would be done with them."""
        settings = self.settings
        is_wanted = settings.shadows or settings.draws_fine or settings.spares_hair
        return find_areas(stats, settings, before) if is_wanted and not stats.is_flat else None

    def _base(self, stats: Statistics, bias: Bias) -> tuple[Floats, Floats]:
        # The base has no small shapes, and on cells it is small enough to cut exactly.
        cells, margin = stats.cells, cell_margin(stats, self.settings.brightness)
        held = margin if bias.base is None else margin + TUNING.level_hysteresis * bias.base
        contrast = (box_blur(cells, 1) - cells) * stats.gain * (1 - stats.texture)
        energy = energies.base_energy(stats, held, contrast, self.settings, bias, TUNING.base_area)
        if bias.base is not None:
            # Inside areas where the tone agrees with a sure past, the cut has nothing to decide.
            settled = erode(np.minimum(bias.base, 4 * margin) > TUNING.settled_bias, 1)
            settled |= erode(np.maximum(bias.base, 4 * margin) < -TUNING.settled_bias, 1)
            energy.unary[settled] += np.copysign(HARD / 2, margin[settled])
        base = _signs(min_cut(energy))
        # Enlarged, its borders are rounded and follow the tone. The clip keeps tone from overruling
        # the base away from them.
        soft: Floats = np.clip(2 * gaussian(base, 1.2) + np.clip(4.4 * margin, -1.44, 1.44), -1, 1)
        return base, resized_like(soft - stats.emphasis, stats.smoothed)

    def _cleaned(self, labeling: Labeling, stats: Statistics, bias: Bias) -> Labeling:
        paper, margin = labeling.paper, labeling.margin
        if stats.bars is not None:
            paper = bias.constrain(_signs(paper & ~stats.bars)) > 0
            if margin is not None:  # With an even margin, the bar's edge is straight.
                margin = np.where(dilate(stats.bars, 1), np.float32(1), margin)
        paper = despeckle(paper, self.settings.speckle, margin, bias)
        return replace(labeling, paper=paper, margin=margin)


def method_for(settings: StylizeSettings) -> StylizingMethod:
    """Return the method that the `method` setting names. No other step reads that setting."""
    return (StylizingMethod if settings.method == "published" else ExtendedMethod)(settings)


def _signs(paper: Mask) -> Floats:
    return np.where(paper, np.float32(1), np.float32(-1))
