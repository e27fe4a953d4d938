"""A mask for each of a detector's boxes."""

import numpy as np

from vidbw.frames import Doubles, Pixels, Size
from vidbw.imaging import resize
from vidbw.networks.sam import Sam
from vidbw.outlines import Ids
from vidbw.subjects import borders
from vidbw.subjects.closeup import crop_round, group_for_crops
from vidbw.subjects.things import Outliner
from vidbw.subjects.tuning import TUNING


def outline_instances(sam: Sam, pixels: Pixels, boxes: Doubles) -> Ids:
    """Return a picture of ids, in which the thing in the first box has 1.

    `boxes` are rows of left, top, right and bottom, in pixels. Where two things claim a pixel, the
    one that stands lower in the picture is in front.
    """
    size = Size.of(pixels)
    shares = (boxes / (size * 2)).clip(0, 1)
    ids, depth = np.zeros(size.shape, np.int32), np.append(0, boxes[:, 3])
    for group in group_for_crops(shares, size, TUNING.most_instance_crops):
        rows, columns = crop = crop_round(shares[group], size)
        outliner, extent = Outliner(sam, pixels[crop], TUNING.coarse_side), Size.of(ids[crop])
        for index in group:
            box = (shares[index] * (size * 2) - [columns.start, rows.start] * 2) / (extent * 2)
            logits = borders.tidied(outliner.in_box(box).logits - TUNING.border_logit)
            is_inside = resize(logits, extent, "bilinear") > 0
            ids[crop][is_inside & (depth[ids[crop]] < depth[index + 1])] = index + 1
    return ids
