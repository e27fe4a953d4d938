"""The method as published, and the extended one, which replaces three of its steps.

The cues, the temporal bias and scribbles have settings of their own, and serve both.
"""

from dataclasses import dataclass, replace

import numpy as np

from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import dilate, gaussian
from vidbw.settings.stylize import StylizeSettings
from vidbw.solvers import min_cut, propagate_beliefs
from vidbw.stylizing import cues, energies
from vidbw.stylizing.bars import without_bars
from vidbw.stylizing.composition import Labeling, compose
from vidbw.stylizing.despeckle import despeckle
from vidbw.stylizing.pyramid import quartered, resized_like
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
        return measure(picture, self.settings, lambda smoothed, *_: smoothed.mean(keepdims=True))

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
        energy = energies.base_energy(stats, stats.tone_margin, self.settings, bias)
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
        filled, bars = without_bars(picture)
        stats = measure(
            filled,
            self.settings,
            lambda _, small, sigma: level_at_edges(small, sigma, self.settings.shadows),
            noise_floor=TUNING.noise_floor,
            plain_gain=TUNING.plain_gain,
        )
        return replace(stats, bars=bars)

    def _base(self, stats: Statistics, bias: Bias) -> tuple[Floats, Floats]:
        # The base has no small shapes, and at quarter size it is small enough to cut exactly.
        margin = quartered(stats.tone_margin)
        margin = margin + stats.texture * (gaussian(margin, TUNING.base_texture_blur) - margin)
        margin = cues.diffused(margin, stats.defocus)
        base = _signs(min_cut(energies.base_energy(stats, margin, self.settings, bias)))
        # Enlarged, its borders are rounded (2.7 restores the blurred step's slope) and follow the
        # tone. The clip keeps tone from overruling the base away from them.
        soft: Floats = np.clip(2.7 * gaussian(base, 1.2) + np.clip(6 * margin, -1.95, 1.95), -1, 1)
        return base, resized_like(soft, stats.tone_margin)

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
