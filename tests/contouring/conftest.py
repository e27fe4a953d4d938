from pathlib import Path

import cv2
import numpy as np
import pytest

from vidbw.io.stills import read_still

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(scope="session")
def portrait():
    return cv2.resize(
        read_still(SAMPLES / "astronaut.jpg"), (256, 256), interpolation=cv2.INTER_AREA
    )


@pytest.fixture(scope="session")
def head():
    """A line around the portrait's head."""
    return cv2.ellipse(np.zeros((256, 256), np.uint8), (112, 52), (36, 44), 0, 0, 360, 255) > 0


@pytest.fixture(scope="session")
def footage():
    return SAMPLES / "pets.mp4"


@pytest.fixture(scope="session")
def share_near():
    def share(lines, others, reach=2):
        near = cv2.dilate(others.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0
        return (lines & near).sum() / max(lines.sum(), 1)

    return share
