"""A frame's ids as a palette PNG."""

import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from vidbw.frames import Frame, Pixels
from vidbw.outlines import Ids
from vidbw.tracking.colours import PALETTE

_PALETTE = np.array(PALETTE, np.uint8).tobytes()


def palette_indices(ids: Ids) -> Pixels:
    """Return ids as uint8: 0 stays the background, and the others wrap over 1 to 255."""
    indices = ids.astype(np.uint8)
    if ids.max() > 255:
        high = ids > 255
        indices[high] = (ids[high] - 1) % 255 + 1
    return indices


def write_mask(path: Path, indices: Frame) -> None:
    """Write a frame of `palette_indices` as a PNG in the ids' colours."""
    image = Image.fromarray(indices.pixels)
    image.putpalette(_PALETTE)
    # Masks are long runs, and looking for nothing else is the fastest way to shrink them.
    image.save(path, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
