"""Shake is undone; a pan, a zoom or a cut ends in an error that says so."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from vidbw.errors import VidbwError
from vidbw.frames import Size
from vidbw.tracking.segmentation import Segmenter, ViewChanged
from vidbw.tracking.segmentation.registration import rescale_motion
from vidbw.tracking.segmentation.tuning import RegistrationTuning


def filmed(stage, take, motion):
    return [
        (
            replace(
                frame, pixels=stage.moved(frame.pixels, motion(frame.number), cv2.BORDER_REFLECT)
            ),
            stage.moved(truth.astype(np.float32), motion(frame.number)) > 0.5,
        )
        for frame, truth in take
    ]


def elsewhere(take, pets_clip, frames):
    other = np.ascontiguousarray(pets_clip[0, :192, 500:756])
    return [(replace(f, pixels=other) if f.number in frames else f, t) for f, t in take]


def test_shake_is_undone(stage, walk):
    def shake(n):
        x, y, angle = np.random.default_rng(n).normal(0, (2.5, 2.5, 0.3))
        return cv2.getRotationMatrix2D((128, 96), angle, 1) + np.array([[0, 0, x], [0, 0, y]])

    take = filmed(stage, walk, shake)
    assert stage.score(stage.learn(take), take) > 0.92


@pytest.mark.parametrize("zoom", [1, 4])
def test_camera_motion_is_in_full_size_pixels(stage, walk, zoom):
    def enlarged(frame, truth):
        pixels, mask = (
            cv2.resize(image, None, fx=zoom, fy=zoom) for image in (frame.pixels, truth.astype("f"))
        )
        return replace(frame, pixels=pixels), mask > 0.5

    take = [enlarged(*shot) for shot in walk[::8]]
    segmenter, frame = Segmenter(stage.learn(take)), take[3][0]
    camera = segmenter.segment(frame).camera
    assert camera.is_registered and np.array_equal(camera.affine, np.eye(2, 3))

    shifted = np.roll(frame.pixels, (-2 * zoom, 3 * zoom), (0, 1))
    camera = segmenter.segment(replace(frame, pixels=shifted)).camera
    assert camera.is_registered
    np.testing.assert_allclose(camera.affine, [[1, 0, 3 * zoom], [0, 1, -2 * zoom]], atol=0.3)


def test_rescaled_motion_turns_about_the_same_point():
    small = cv2.getRotationMatrix2D((49.5, 24.5), 5, 1.1)
    large = cv2.getRotationMatrix2D((149.5, 74.5), 5, 1.1)
    np.testing.assert_allclose(rescale_motion(small, Size(100, 50), Size(300, 150)), large)


def test_the_tuning_says_how_long_a_glitch_may_last(walk, pets_clip, trained, monkeypatch):
    tuning = RegistrationTuning(max_glitch_frames=1)
    monkeypatch.setattr("vidbw.tracking.segmentation.view_changes.REGISTRATION", tuning)
    segmenter = Segmenter(trained)
    with pytest.raises(ViewChanged, match="frame 2"):
        for frame, _ in elsewhere(walk, pets_clip, [2, 3])[:4]:
            segmenter.update(frame)


def test_unrecognised_frames_are_not_registered(walk, pets_clip, trained):
    frames = [frame for frame, _ in elsewhere(walk, pets_clip, [1])[:5]]
    frames[3] = replace(frames[3], pixels=frames[3].pixels // 100)
    cameras = [result.camera for result in map(Segmenter(trained).segment, frames)]
    assert [camera.is_registered for camera in cameras] == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("word", "motion"),
    [
        ("pans", lambda n: np.array([[1, 0, max(n - 20, 0)], [0, 1, 0.0]])),
        ("zooms", lambda n: cv2.getRotationMatrix2D((128, 96), 0, 1 + max(n - 20, 0) / 150)),
    ],
)
def test_a_move_is_named(stage, walk, trained, word, motion):
    with pytest.raises(ViewChanged, match=word) as caught:
        stage.score(trained, filmed(stage, walk, motion))
    assert 20 < caught.value.frame < 40


def test_a_cut_is_named_at_its_first_frame(stage, walk, pets_clip):
    take = elsewhere(walk, pets_clip, range(25, 60))
    with pytest.raises(ViewChanged, match=r"another scene.* frame 25"):
        stage.score(stage.learn(take), take)


def test_a_damaged_frame_is_no_cut(stage, walk, pets_clip, trained):
    assert stage.score(trained, elsewhere(walk, pets_clip, [25, 26]), first=27) > 0.93


def test_a_jump_in_time_is_no_cut(stage, walk, trained):
    assert stage.score(trained, walk[:10] + walk[45:]) > 0.93


def test_darkness_is_no_cut_and_hides_everyone(walk, trained):
    segmenter = Segmenter(trained)
    for frame, _ in walk[:20]:
        assert not segmenter.update(replace(frame, pixels=frame.pixels // 100)).any()
    assert segmenter.update(walk[20][0]).any()


def test_outlined_frames_of_two_views_are_refused(stage, walk, pets_clip):
    with pytest.raises(VidbwError, match="frames 0 and 30 show different views"):
        stage.learn(elsewhere(walk, pets_clip, [30]), 0, 30)


def test_a_model_refuses_another_view(walk, pets_clip, trained):
    with pytest.raises(ViewChanged):
        trained.fitted_to([frame for frame, _ in elsewhere(walk, pets_clip, range(60))[:8]])


def test_a_burnt_in_clock_does_not_hide_a_cut(stage, walk, pets_clip):
    def stamped(frame):
        pixels = frame.pixels.copy()
        pixels[:26] = 0
        cv2.putText(
            pixels, "2009-01-20 10:35 CAM", (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3
        )
        return replace(frame, pixels=pixels)

    take = [(stamped(f), truth) for f, truth in elsewhere(walk, pets_clip, range(25, 60))]
    with pytest.raises(ViewChanged, match="frame 25"):
        stage.score(stage.learn(take), take)
