import itertools
import tracemalloc

import cv2
import numpy as np
import pytest

import vidbw
from vidbw.settings.stylize import StylizeSettings
from vidbw.stylizing.labeler import Labeler
from vidbw.stylizing.methods import method_for
from vidbw.stylizing.stylizer import measure_frame


def papers(frames, **settings):
    return np.array([art > 127 for art in vidbw.stylize(frames, **settings)])


def test_without_the_bias_frames_are_stills(walkers):
    assert (papers(walkers[:3], temporal=0)[2] == (vidbw.stylize(walkers[2]) > 127)).all()


@pytest.mark.parametrize(("style", "times"), [("base-detail", 10), ("detail", 3), ("unified", 3)])
def test_still_ground_stops_flickering(walkers, style, times):
    frames = walkers[:10]
    change = cv2.blur(np.ptp(np.array(frames)[..., 1], axis=0), (9, 9))
    still = cv2.dilate(change, np.ones((31, 31))) < 14
    steady, alone = (papers(frames, style=style, temporal=t) for t in (1, 0))
    flips = [np.diff(labels, axis=0)[:, still].sum() for labels in (steady, alone)]
    assert flips[0] * times < flips[1]
    assert (steady == alone).mean() > 0.93


def test_the_bias_follows_a_pan(walkers):
    frames = [frame[:400, 6 * n : 6 * n + 560] for n, frame in enumerate(walkers[:8])]
    steady, alone = papers(frames), papers(frames, temporal=0)
    flips = [(p[1:, :, :-6] != p[:-1, :, 6:]).mean() for p in (steady, alone)]
    assert flips[0] < 0.8 * flips[1]


def test_a_cut_is_a_fresh_start(walkers, astronaut):
    other = cv2.resize(astronaut, walkers[0].shape[1::-1])
    assert (papers([*walkers[:3], other])[-1] == (vidbw.stylize(other) > 127)).all()


@pytest.mark.parametrize("ground", [150, 200])
def test_a_mover_leaves_no_trail(ground):
    frames = np.full((16, 300, 400), ground, np.uint8)
    frames[:, :60] = 240
    for n, frame in enumerate(frames):
        frame[140:220, 20 + 15 * n : 60 + 15 * n] = 20
    behind = np.s_[-1, 100:260, :225]
    assert (papers(list(frames))[behind] == papers(list(frames), temporal=0)[behind]).all()


def test_a_bad_first_frame_is_not_locked_in(astronaut):
    shaded = astronaut.astype(float)
    shade = np.zeros(astronaut.shape[:2])
    shade[40:200, 150:300] = 0.85
    shade = cv2.GaussianBlur(shade, None, 15)[..., None]
    frames = [np.uint8(shaded * (1 - shade * share)) for share in np.linspace(1, 0, 20)]
    face = papers(frames, shadows=0)[:, 85:150, 195:255].mean(axis=(1, 2))
    assert face[0] < 0.4
    assert face[-1] > 0.6


def test_a_fade_goes_to_black_and_comes_back(walkers):
    gains = np.abs(np.linspace(-1, 1, 21))
    labels = papers(np.uint8(frame * gain) for frame, gain in zip(walkers, gains, strict=False))
    assert not labels[10].any()
    assert (labels[-1] == (vidbw.stylize(walkers[20]) > 127)).mean() > 0.93


def test_scribbles_follow_the_motion_until_a_cut(astronaut):
    frames = [astronaut[:400, 3 * n : 3 * n + 400] for n in range(12)]
    marks = np.full((400, 400), 128, np.uint8)
    marks[300:316, 100:116] = 0
    marks[235:245, 230:246] = 255
    other = np.ascontiguousarray(astronaut[:-401:-1, :400])
    labels = papers([*frames, other], scribbles=marks, exact_scribbles=True)
    assert not labels[11, 303:313, 70:80].any()
    assert labels[11, 238:242, 200:210].all()
    assert (labels[12] == (vidbw.stylize(other) > 127)).all()


def test_labels_do_not_depend_on_threads(walkers):
    before = cv2.getNumThreads()
    try:
        results = []
        for threads in (1, 5):
            cv2.setNumThreads(threads)
            # To the last bit, because the temporal bias would let any difference grow.
            method = method_for(StylizeSettings())
            measured = [measure_frame(vidbw.Frame(each), None, method) for each in walkers[:5]]
            labeled = map(Labeler(method, None).update, measured)
            results.append([each.labeling.margin.tobytes() for each in labeled])
            results[-1] += [art.tobytes() for art in vidbw.stylize(walkers[:5])]
    finally:
        cv2.setNumThreads(before)
    assert results[0] == results[1]


def test_a_camera_may_reuse_its_buffer(walkers):
    def camera():
        buffer = np.empty_like(walkers[0])
        for frame in walkers[:5]:
            buffer[:] = frame
            yield buffer

    assert (papers(camera()) == papers(walkers[:5])).all()


def test_an_endless_stream_takes_flat_memory(walkers):
    stream = vidbw.stylize(itertools.cycle(frame[::4, ::4] for frame in walkers), resolution=120)
    tracemalloc.start()
    try:
        peaks = []
        for count in (30, 200):
            assert sum(1 for _ in itertools.islice(stream, count)) == count
            peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        stream.close()  # Python crashes if tracing stops while a worker allocates.
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_frames_of_another_size_are_refused(walkers):
    with pytest.raises(vidbw.UsageError, match="shape changes"):
        papers([walkers[0], walkers[1][:100]])


def test_tracked_people_are_picked_out(walkers):
    ids = np.zeros(walkers[0].shape[:2], np.int32)
    ids[400:480, 100:140] = 1
    tracked = [vidbw.TrackedFrame(vidbw.Frame(walkers[0]), ids, ())]
    assert (papers(tracked, people="silhouette")[0] == (ids == 0)).mean() > 0.9995
    picked, plain = papers(tracked)[0], papers(walkers[:1])[0]
    assert np.diff(picked[:300]).sum() < 0.6 * np.diff(plain[:300]).sum()
    assert np.diff(picked[410:470, 90:150]).sum(axis=1).min() >= 2


def test_what_the_frames_alone_keep_denying_is_given_up(walkers):
    clean = cv2.pyrDown(walkers[0])
    dim = np.uint8(clean * np.linspace(0.75, 1.1, clean.shape[1])[:, None].clip(0, 1))
    frames = [np.uint8(dim + (clean - dim) * min(n / 8, 1)) for n in range(110)]
    differs = papers(frames, resolution=300) != papers([clean], resolution=300)
    # A border that is off by a pixel or two stays where it is.
    early, late = (cv2.erode(np.uint8(differs[n]), np.ones((4, 4))).sum() for n in (40, -1))
    assert late < 0.5 * early


def test_a_scribble_outlasts_those_who_walk_over_it(walkers):
    marks = np.full(walkers[0].shape[:2], 128, np.uint8)
    marks[280:296, 480:620] = 0
    there_and_back = [*walkers, *walkers[::-1]]
    ink = ~papers(there_and_back, scribbles=marks)
    assert ink[-1][marks == 0].mean() > 0.9
    assert (ink[-1] != ink[0])[200:330, 480:740].mean() < 0.05
