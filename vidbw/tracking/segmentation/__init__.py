"""From one outlined frame of fixed-camera footage, a mask of what moves in every frame."""

from vidbw.tracking.segmentation.learning import learn_scene, propose
from vidbw.tracking.segmentation.model import SegmentationModel
from vidbw.tracking.segmentation.segmenter import Segmenter, segment_still
from vidbw.tracking.segmentation.sizing import sample_count, shrink_sample
from vidbw.tracking.segmentation.view import ViewChanged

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
