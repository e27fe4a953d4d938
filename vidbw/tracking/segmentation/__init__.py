"""Background subtraction for a fixed camera, with a pixel classifier learned from outlined frames.

Training, once (`training.learn_scene`):

1. `sizing` picks the working size, and `alignment` brings sample frames into one view and light.
2. `background_initialisation` builds the `background_model` from them, by `photomontage`.
3. `cutouts` lifts the outlined objects, and `augmentation` pastes them into synthetic samples.
4. `classifier` fits boosted trees to the `features`, and `boundary` fits the masks' threshold.

The result is a `model.SegmentationModel`. Then for each frame (`segmenter.Segmenter`):

1. `registration` measures camera motion, and `view_changes` tells shake from a pan, zoom or cut.
2. `illumination` compensates for changes of light, and `relighting` for those that are too great.
3. `classifier` predicts the foreground where the frame differs from the background model.
4. `glare`, `captions` and `damage` take out pools of light, clocks and spoilt blocks.
5. `background_update` updates the background model, and removes `ghosts` from it.

The values that one would tune are in `tuning`.
"""

from vidbw.tracking.segmentation.model import SegmentationModel
from vidbw.tracking.segmentation.segmenter import Segmenter, segment_still
from vidbw.tracking.segmentation.sizing import sample_count, shrink_sample
from vidbw.tracking.segmentation.training import learn_scene, propose
from vidbw.tracking.segmentation.view_changes import ViewChanged

__all__ = [
    "SegmentationModel",
    "Segmenter",
    "ViewChanged",
    "learn_scene",
    "propose",
    "sample_count",
    "segment_still",
    "shrink_sample",
]
