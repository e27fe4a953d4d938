"""Staged footage with a known answer: the sample clip's people, moved over its own background."""

import cv2
import numpy as np
import pytest
from track_fixtures import PETS, pets_ids

from vidbw.frames import Frame, Size
from vidbw.outlines import Outline
from vidbw.tracking.segmentation import Segmenter, learn_scene


class Stage:
    """A take is a list of (frame, true mask)."""

    shape = (192, 256)

    def __init__(self, clip):
        self.background = np.median(clip[::5, 150:342, 300:556], axis=0).astype(np.uint8)
        ids = pets_ids()
        self.people = []
        for id in (1, 2, 3):
            left, top, width, height = cv2.boundingRect((ids == id).view(np.uint8))
            box = np.s_[top : top + height, left : left + width]
            self.people.append((clip[0][box], ids[box] == id))

    def shot(self, number, *places, shadows=False):
        """Each place is (person, x, y) of a top left corner, and maybe a scale."""
        picture, truth = self.background.astype(np.float32), np.zeros(self.shape, bool)
        for person, x, y, *scale in places:
            colours, mask = self.people[person]
            zoom = scale[0] if scale else 1
            move = np.array([[zoom, 0, x], [0, zoom, y]], float)
            alpha = self.moved(mask.astype(np.float32), move)
            if shadows:
                foot = y + zoom * len(mask)
                flat = np.array([[1, -0.8, 0.8 * foot], [0, 0.25, 0.75 * foot]])
                picture *= 1 - 0.45 * cv2.blur(self.moved(alpha, flat), (3, 3))[..., None]
            figure = self.moved(colours, move, cv2.BORDER_REPLICATE)
            picture += alpha[..., None] * (figure - picture)
            truth |= alpha > 0.5
        picture += np.random.default_rng(number).normal(0, 1.5, (*self.shape, 1))
        return Frame(picture.clip(0, 255).astype(np.uint8), number, number / 25), truth

    def walk(self, count=60, **options):
        """One person crosses, and another comes the other way."""
        return [
            self.shot(n, (0, 10 + 3 * n, 100), (1, 270 - 4 * n, 20), **options)
            for n in range(count)
        ]

    def moved(self, picture, motion, border=cv2.BORDER_CONSTANT):
        return cv2.warpAffine(picture, motion, Size.of(self.background), borderMode=border)

    @staticmethod
    def learn(take, *outlined, samples=None, ignore=None):
        examples = [
            (take[n][0].pixels, Outline(take[n][1].astype(np.int32), n)) for n in outlined or [0]
        ]
        if samples is None:
            samples = [frame for frame, _ in take[:: max(len(take) // 20, 1)]]
        return learn_scene(examples, samples, ignore)

    @staticmethod
    def score(model, take, first=0):
        """Region F from frame `first` on."""
        segmenter = Segmenter(model)
        masks = np.array([segmenter.update(frame) for frame, _ in take])[first:]
        truths = np.array([truth for _, truth in take])[first:]
        return 2 * (masks & truths).sum() / (masks.sum() + truths.sum())


@pytest.fixture(scope="session")
def pets_clip():
    capture = cv2.VideoCapture(str(PETS))
    return np.array([capture.read()[1][..., ::-1] for _ in range(100)])


@pytest.fixture(scope="session")
def stage(pets_clip):
    return Stage(pets_clip)


@pytest.fixture(scope="session")
def walk(stage):
    return stage.walk()


@pytest.fixture(scope="session")
def trained(stage, walk):
    return stage.learn(walk)
