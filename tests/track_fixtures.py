"""Made-up tracks, and the sample clip's outline, for the tests of formats and counts."""

from pathlib import Path

import numpy as np
from PIL import Image

from vidbw.frames import Frame
from vidbw.outlines import Sighting, TrackedFrame

SAMPLES = Path(__file__).parents[1] / "samples"
PETS, PETS_OUTLINE = SAMPLES / "pets.mp4", SAMPLES / "pets-outline.png"


def pets_ids():
    return np.array(Image.open(PETS_OUTLINE), np.int32)


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


def walk(feet, *, id=1, size=(300, 400), fps=10):
    """A person of 20 by 60 pixels whose feet pass through the points."""
    for number, (x, y) in enumerate(feet):
        ids = np.zeros(size, np.int32)
        ids[max(int(y) - 60, 0) : int(y), max(int(x) - 10, 0) : int(x) + 10] = id
        frame = Frame(np.full((*size, 3), 90, np.uint8), number, number / fps)
        yield TrackedFrame(frame, ids, (Sighting(id, (x - 10, y - 60, 20, 60)),))
