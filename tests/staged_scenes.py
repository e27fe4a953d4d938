"""Drawn scenes with exact masks, for testing identities apart from segmentation."""

from dataclasses import dataclass

import cv2
import numpy as np

from vidbw.frames import Frame, Size
from vidbw.outlines import Outline
from vidbw.tracking.identities import TemplateLinker, learn_shapes
from vidbw.tracking.parts import Evidence

SIZE = (200, 320)
RED, BLUE, GREEN, GREY = (200, 40, 40), (40, 60, 200), (40, 160, 60), (70, 70, 70)


@dataclass
class Actor:
    """`path` holds (seconds, x, foot row); the actor is on stage from first to last."""

    path: list
    colour: tuple = GREY
    shape: str = "person"
    height: float = 60

    def place(self, time):
        times, xs, feet = np.array(self.path, float).T
        if times[0] <= time <= times[-1]:
            return np.interp(time, times, xs), np.interp(time, times, feet)
        return None

    def silhouette(self, time):
        x, foot = self.place(time)
        canvas = np.zeros(SIZE, np.uint8)

        def at(across, up):
            return round(x + across * self.height), round(foot - up * self.height)

        if self.shape == "person":
            stride = 0.1 + 0.06 * np.sin(x / 5)
            cv2.circle(canvas, at(0, 0.92), round(0.08 * self.height), 1, -1)
            cv2.rectangle(canvas, at(-0.14, 0.84), at(0.14, 0.42), 1, -1)
            for side in (-1, 1):
                thickness = round(0.1 * self.height)
                cv2.line(canvas, at(side * 0.07, 0.45), at(side * stride, 0.05), 1, thickness)
        elif self.shape == "car":
            cv2.rectangle(canvas, at(-0.6, 1), at(0.6, 0.5), 1, -1)
            cv2.rectangle(canvas, at(-1.1, 0.55), at(1.1, 0), 1, -1)
        else:
            cv2.rectangle(canvas, at(-0.5, 1), at(0.5, 0), 1, -1)
        return canvas > 0


@dataclass
class Scene:
    actors: list
    seconds: float
    fps: float = 10
    post: tuple = (0, 0)
    """The columns that a post in front of everyone hides."""

    @property
    def numbers(self):
        return range(round(self.seconds * self.fps))

    def truth(self, number):
        """Actors are numbered from 1, in the order given."""
        time, ids = number / self.fps, np.zeros(SIZE, np.int32)
        present = [
            (a.place(time)[1], name) for name, a in enumerate(self.actors, 1) if a.place(time)
        ]
        for _, name in sorted(present):
            ids[self.actors[name - 1].silhouette(time)] = name
        ids[:, slice(*self.post)] = 0
        return ids

    def frame(self, number):
        palette = np.array([(150, 150, 140), *(actor.colour for actor in self.actors)], np.uint8)
        return Frame(palette[self.truth(number)], number, number / self.fps)

    def identified(self, outline=None, detect=lambda number: ()):
        outline = outline or Outline(self.truth(0))
        masks = [self.truth(number) > 0 for number in self.numbers[:: len(self.numbers) // 20 or 1]]
        linker = TemplateLinker(learn_shapes([outline], masks), Size.of(outline.ids), [outline])
        results = []
        for number in self.numbers:
            results += linker.update(
                self.frame(number), Evidence(self.truth(number) > 0, detect(number))
            )
        return results + list(linker.finish())

    def ids_of(self, results, actor):
        """Every id that held most of the actor in a frame that shows him well."""
        ids = set()
        for tracked in results:
            found = tracked.ids[self.truth(tracked.frame.number) == actor]
            if len(found) > 0.12 * self.actors[actor - 1].height ** 2:
                ids.add(int(np.bincount(found).argmax()))
        return ids


def all_ids(results):
    return {sighting.id for tracked in results for sighting in tracked.objects}


def assert_consistent(tracked):
    """The picture of ids and the list of objects say the same."""
    names = [sighting.id for sighting in tracked.objects]
    assert len(names) == len(set(names)) and all(name > 0 for name in names)
    shown = {sighting.id for sighting in tracked.objects if not sighting.hidden}
    assert set(np.unique(tracked.ids[tracked.ids > 0]).tolist()) == shown
    rows, columns = tracked.ids.shape
    for left, top, width, height in (sighting.box for sighting in tracked.objects):
        assert -1e-6 <= left < left + width <= columns + 1e-6
        assert -1e-6 <= top < top + height <= rows + 1e-6
