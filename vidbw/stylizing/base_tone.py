"""The evidence from which the extended method cuts its base: each cell's tone against the level."""

import numpy as np

from vidbw.frames import Floats
from vidbw.imaging import gaussian
from vidbw.stylizing.domain_transform import DomainTransform
from vidbw.stylizing.gradients import gradient_magnitude
from vidbw.stylizing.statistics import Statistics, at_least_darkest
from vidbw.stylizing.tuning import TUNING


def cell_margin(stats: Statistics, brightness: float) -> Floats:
    """Return lightness less the level, so evened out that a blank area takes one side as a whole.

    Such areas, a sky or a backdrop, lean to paper, against which other things show.
    """
    cells, defocus = stats.cells, stats.defocus
    blurred = gaussian(cells, TUNING.base_blur) - cells
    margin = cells + stats.texture * blurred - stats.level
    if stats.is_flat:
        return np.asarray(margin, np.float32)
    guide: Floats = cells + np.maximum(np.minimum(defocus, 1), stats.texture) * blurred
    regions = DomainTransform(guide * np.float32(TUNING.flat_barrier), TUNING.flat_floor)
    blank = np.clip(2 - gradient_magnitude(guide) / TUNING.blank_gradient, 0, 1)
    blank = np.maximum(blank, np.minimum(defocus / 3, 1))
    # Clipped, a few cells that are far from the level cannot outvote the rest.
    votes = np.clip(margin, -TUNING.flat_vote, TUNING.flat_vote)
    total, blank = regions.smooth([votes * blank, blank], TUNING.flat_reach)
    change = total / (blank + np.float32(1e-6)) - votes
    most = TUNING.flat_max_change * (1 + defocus) * blank
    change = np.minimum(np.maximum(change, most * (stats.dodged - 1)), most)
    light = (
        at_least_darkest(stats.to_lightness[TUNING.blank_paper], cells) - brightness + stats.spared
    )
    lift = np.maximum(stats.level - light, TUNING.blank_lift) * np.minimum(2 * blank * blank, 1)
    return np.asarray(margin + change + lift, np.float32)
