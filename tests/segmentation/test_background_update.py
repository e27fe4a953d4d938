"""The running mean and variance, apart from the classifier."""

import numpy as np
import pytest

from vidbw.tracking.segmentation.background_model import BackgroundModel
from vidbw.tracking.segmentation.background_update import BackgroundUpdater
from vidbw.tracking.segmentation.tuning import UpdateTuning


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_the_background_follows_the_frame_except_at_and_near_the_foreground(rate, monkeypatch):
    image, nothing = np.full((60, 60, 3), 100, np.uint8), np.zeros((60, 60), bool)
    initial = BackgroundModel(image, np.full((2, 60, 60), 2, np.float32), nothing, image)
    tuning = UpdateTuning(learning_rate=rate, interval=2)
    monkeypatch.setattr("vidbw.tracking.segmentation.background_update.UPDATE", tuning)
    updater = BackgroundUpdater(initial)
    foreground = nothing.copy()
    foreground[:10, :10] = True

    assert updater.update(image + 20, foreground)
    assert not updater.update(image + 20, foreground)

    under, near, far = (np.s_[at, at] for at in (5, 20, 50))
    mean, noise = updater.model.image[..., 0], updater.model.noise[0]
    assert (mean[under], mean[near], mean[far]) == (100, 100, 100 + 20 * rate)
    assert noise[under] == noise[near] == 2 < noise[far]
