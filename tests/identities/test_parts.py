"""The segmenter, the detector, the linker and the source can each be replaced."""

from dataclasses import replace

import numpy as np
import pytest
from staged_scenes import GREY, Actor, Scene, all_ids
from track_fixtures import PETS, pets_ids

import vidbw
from vidbw.camera import CameraMotion
from vidbw.sources import FrameSource, MemorySource, StreamSource
from vidbw.tracking.parts import Segmentation


@pytest.fixture(scope="module")
def frames():
    return list(vidbw.open_source(PETS).frames(0, 16))


@pytest.fixture(scope="module")
def model(frames):
    return vidbw.learn_tracker([(frames[0].pixels, vidbw.Outline(pets_ids()))], frames[::2])


def test_a_linker_of_ones_own_is_given_all_the_evidence(frames, model):
    told = []

    class Listener:
        def __init__(self, shapes, size, outlines, hints):
            assert size == (768, 576)

        def update(self, frame, evidence):
            told.append(evidence)
            yield vidbw.TrackedFrame(frame, evidence.foreground * np.int32(7), ())

        def finish(self):
            yield from ()

    def detector(frame):
        return [vidbw.Detection((frame.number, 0, 10, 20))]

    shaken = [*frames[:2], replace(frames[2], pixels=np.roll(frames[2].pixels, 6, axis=1))]
    parts = vidbw.TrackerParts(detector=detector, linker=Listener)
    results = list(vidbw.Tracker(model, parts=parts).run(shaken))
    assert [tracked.ids.max() for tracked in results] == [7, 7, 7]
    assert [evidence.detections[0].box[0] for evidence in told] == [0, 1, 2]
    assert [it.camera.affine[0, 2] for it in told] == pytest.approx([0, 0, 6], abs=0.5)


def test_a_segmenter_of_ones_own_decides_the_masks_and_the_camera(frames, model):
    camera = CameraMotion(np.array([[1.0, 0, 3], [0, 1, 0]]))

    class OnePerson:
        def __init__(self, model):
            pass

        def segment(self, frame):
            return Segmentation(pets_ids() == 2, camera)

    parts = vidbw.TrackerParts(segmenter=OnePerson)
    *_, last = vidbw.track(frames, model=model, parts=parts)
    assert np.array_equal(last.ids > 0, pets_ids() == 2)
    assert last.camera is camera


def test_detections_part_people_whom_the_mask_joins():
    walk = [Actor([(1, x, 150), (6, x + 150, 150)], GREY) for x in (60, 67)]
    scene = Scene([Actor([(0, 280, 90), (0.9, 300, 90)]), *walk], 6)

    def detect(number):
        places = [actor.place(number / scene.fps) for actor in walk]
        return [vidbw.Detection((x - 11, foot - 60, 22, 60)) for x, foot in filter(None, places)]

    assert len(all_ids(scene.identified())) == 2
    assert len(all_ids(scene.identified(detect=detect))) == 3


def test_a_doubtful_detection_of_nothing_makes_no_track():
    scene = Scene([Actor([(0, 40, 150), (4, 160, 150)])], 4)
    boxes = (250, 60, 22, 60), (900, 900, 22, 60)
    results = scene.identified(detect=lambda number: [vidbw.Detection(box, 0.7) for box in boxes])
    assert all_ids(results) == {1}


def test_repeated_and_unsound_boxes_change_nothing(frames, model):
    def objects(detector):
        parts = vidbw.TrackerParts(detector=detector)
        return [tracked.objects for tracked in vidbw.Tracker(model, parts=parts).run(frames[:8])]

    plain = objects(None)

    def sloppy(frame):
        boxes = [who.box for who in plain[frame.number]] * 2
        boxes += [(x, y, width, 0.7 * height) for x, y, width, height in boxes]
        return [vidbw.Detection(box) for box in (*boxes, (np.nan, 1, 9, 9), (10, 10, 0, 0))]

    assert [len(found) for found in objects(sloppy)] == [len(found) for found in plain]
    with pytest.raises(vidbw.UsageError, match="a detector returns Detections"):
        objects(lambda frame: [(1, 2, 3, 4)])


def test_several_recordings_in_a_row_are_one_source(frames, model):
    class Joined(FrameSource):
        first = 0

        def __init__(self, parts):
            self.parts, self.size = parts, parts[0].size

        def frames(self, start=None, end=None):
            for part in self.parts:
                yield from part.frames(start, end)

        def sample(self, count, shrink):
            return [frame for part in self.parts for frame in part.sample(count // 2, shrink)]

    joined = Joined([MemorySource(frames[:7], 10), MemorySource(frames[7:], 10)])
    whole, parted = (list(vidbw.track(it, pets_ids(), model=model)) for it in (frames, joined))
    assert [tracked.objects for tracked in parted] == [tracked.objects for tracked in whole]


def test_a_stream_holds_back_ten_seconds_and_is_read_once():
    pictures = (np.full((4, 6), number % 256, np.uint8) for number in range(400))
    source = StreamSource(pictures, fps=10)
    assert source.size == (6, 4)
    assert source.buffer(50, 8, lambda frame: frame) == 150
    assert source.frame(150).pixels[0, 0] == 150 and source.frame(151) is None
    assert [frame.number for frame in source.sample(8)] == [0, 32, 64, 96, 128]
    assert [frame.number for frame in source.frames()] == list(range(400))
    assert not list(source.frames())
