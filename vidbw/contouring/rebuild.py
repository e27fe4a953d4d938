"""Make the model that serves when there is no example: `python -m vidbw.contouring.rebuild`."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from vidbw.contouring.learned import PATTERNS_FILE, LearnedModel
from vidbw.contouring.scenes import artificial_scene
from vidbw.contouring.training import fit_learned
from vidbw.settings.contours import DEFAULT_SIZE


def fit_artificial(scenes: int = 300) -> LearnedModel:
    """Return a model trained on this many generated scenes, the same on every run."""
    model = fit_learned(scenes, cache(artificial_scene), DEFAULT_SIZE, start=None)
    # The scenes' colours are random, and say nothing of what is worth outlining.
    return replace(model, palettes=model.palettes[:0])


if __name__ == "__main__":
    arrays = fit_artificial().to_arrays()
    np.savez_compressed(Path(__file__).with_name(PATTERNS_FILE), allow_pickle=False, **arrays)
