"""Learn a scene and its objects from outlined frames."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from vidbw.frames import Frame, Mask, Pixels
from vidbw.outlines import Outline
from vidbw.tracking.segmentation.classifier import Lesson, fit_stages
from vidbw.tracking.segmentation.emptying import Survey, survey
from vidbw.tracking.segmentation.footage import matched
from vidbw.tracking.segmentation.imaging import (
    as_rgb,
    grown,
    pieces,
    resized,
    resized_mask,
)
from vidbw.tracking.segmentation.model import SceneModel
from vidbw.tracking.segmentation.sizing import working_size
from vidbw.tracking.segmentation.synthesis import cut_out, made_up_lessons
from vidbw.tracking.segmentation.view import steadied

_REAL = 3.0


def learn_scene(
    examples: Sequence[tuple[Pixels, Outline]],
    samples: Sequence[Frame],
    ignore: Mask | None = None,
) -> SceneModel:
    """Learn what is object and what is ground from outlined frames.

    `samples` are frames spread through the footage; a stream may give few or none.
    """
    size = examples[0][0].shape[:2]
    masks = [outline.ids > 0 for _, outline in examples]
    ignore = np.zeros(size, np.bool_) if ignore is None else ignore
    working = working_size(size, masks)
    masks = [resized_mask(mask, working) for mask in masks]
    left_out = resized_mask(ignore, working)
    reference = as_rgb(resized(examples[0][0], working))
    avoid = masks[0] | left_out

    pictures, outlined = [reference], [masks[0]]
    for index, pixels, motion in matched([pixels for pixels, _ in examples[1:]], reference, avoid):
        pictures.append(pixels)
        mask = masks[index + 1].view(np.uint8) * np.uint8(255)
        outlined.append(steadied(mask, motion, np.zeros_like(mask)) > 127)
    pictures += [pixels for _, pixels, _ in matched([s.pixels for s in samples], reference, avoid)]
    found = survey(pictures, outlined)
    scene = found.scene

    real, cutouts = [], []
    for pixels, objects, busy in zip(pictures, outlined, found.busy, strict=False):
        shaded = np.zeros_like(busy)
        for box, piece in pieces(busy):
            shaded[box] |= piece & (piece & objects[box]).any()
        unsure = (busy & ~shaded) | (grown(objects, 2) & ~objects) | scene.unseen
        real.append(Lesson(pixels, objects, ~unsure * np.float32(_REAL)))
        cutouts += cut_out(pixels, objects, shaded, scene)
    traffic = np.array(found.busy).mean(axis=0).astype(np.float32)
    lessons = chain(real, made_up_lessons(cutouts, _plates(pictures, found), traffic))
    return SceneModel(scene, fit_stages(lessons, scene, left_out), ignore)


def propose(samples: Sequence[Frame], frame: Frame) -> Mask:
    raise NotImplementedError


def _plates(pictures: Sequence[Pixels], found: Survey) -> list[Pixels]:
    """The pictures with everything that moves painted out."""
    return [
        np.where(busy[..., None], found.scene.pixels, picture)
        for picture, busy in zip(pictures, found.busy, strict=True)
    ]
