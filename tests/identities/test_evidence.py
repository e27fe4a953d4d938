"""Detections, foreground and colours together: at eye level, and when frames are missing."""

import numpy as np
import pytest
from staged_scenes import BLUE, GREEN, GREY, RED, Actor, Scene, all_ids, assert_consistent

from vidbw import Counter, Detection, Outline
from vidbw.camera import CameraMotion
from vidbw.frames import Frame, Size
from vidbw.tracking.identities import TemplateLinker, learn_shapes
from vidbw.tracking.parts import Evidence

NEAR = Actor([(0, 50, 190), (8, 270, 190)], RED, height=150)
FAR = Actor([(0, 250, 150), (8, 70, 150)], BLUE, height=70)


def visible_boxes(scene, number, every=2):
    """A detector that sees what shows of those who show well."""
    truth, found = scene.truth(number), []
    for name, actor in enumerate(scene.actors, 1):
        rows, columns = np.nonzero(truth == name)
        if number % every == 0 and len(rows) > 0.12 * actor.height**2:
            box = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
            found.append(Detection(tuple(map(float, box)), 0.95))
    return found


def linked(scene, evidence_of, shown=lambda number: number):
    """Frame `number` shows the scene's frame `shown(number)`."""
    outline = Outline(scene.truth(0))
    linker = TemplateLinker(learn_shapes([outline], []), Size.of(outline.ids), [outline])
    results = []
    for number in scene.numbers:
        frame = Frame(scene.frame(shown(number)).pixels, number, number / scene.fps)
        results += linker.update(frame, evidence_of(shown(number)))
    return results + list(linker.finish())


def test_someone_far_off_keeps_their_id_behind_someone_near():
    scene = Scene([NEAR, FAR], 8)
    results = scene.identified(detect=lambda number: visible_boxes(scene, number))
    assert (scene.ids_of(results, 1), scene.ids_of(results, 2)) == ({1}, {2})
    for tracked in results:
        assert_consistent(tracked)
        left, _, width, height = tracked.objects[1].box
        assert left + width / 2 == pytest.approx(FAR.place(tracked.frame.time)[0], abs=6)
        assert height == pytest.approx(70, abs=6)


def test_confidence_falls_while_someone_is_hidden():
    scene = Scene([Actor([(0, 40, 150), (8, 280, 150)], RED)], 8, post=(120, 200))
    results = scene.identified()
    assert results[15].objects[0].confidence > 0.9
    assert results[40].objects[0].hidden and results[40].objects[0].confidence < 0.6


def test_someone_in_the_background_is_found_and_outlined():
    scene = Scene([Actor([(0, 40, 150), (5, 120, 150)]), Actor([(0, 250, 150), (5, 250, 150)])], 5)
    outline = Outline((scene.truth(0) == 1).astype(np.int32))
    linker, results = TemplateLinker(learn_shapes([outline], []), Size.of(outline.ids), []), []
    for number in scene.numbers:
        evidence = Evidence(scene.truth(number) == 1, visible_boxes(scene, number))
        results += linker.update(scene.frame(number), evidence)
    results += linker.finish()
    assert all_ids(results) == {1, 2}
    for tracked in results:
        own, true = tracked.ids == tracked.ids[120, 250], scene.truth(tracked.frame.number) == 2
        assert (own & true).sum() / (own | true).sum() > 0.85


def test_foreground_that_is_never_detected_must_be_small_and_travel():
    walker, ghost = [(0, 30, 195), (6, 150, 195)], [(1, 290, 190), (6, 290, 190)]
    far, large = ([(2.5, 30, foot), (6, 290, foot)] for foot in (48, 122))
    actors = [
        Actor(walker, RED),
        Actor(ghost),
        Actor(far, GREEN, height=40),
        Actor(large, height=66),
    ]
    scene = Scene(actors, 6)
    results = scene.identified(detect=lambda number: visible_boxes(scene, number, every=1)[:1])
    assert all_ids(results) == {1, 2}
    assert scene.ids_of(results, 3) == {2}


def test_what_is_of_another_kind_makes_no_track():
    car = Actor([(1, -60, 100), (5, 380, 100)], BLUE, "car", 60)
    scene = Scene([Actor([(0, 30, 195), (6, 150, 195)], RED), car], 6)

    def evidence_of(number):
        others = visible_boxes(scene, number, every=1)[1:]
        return Evidence(scene.truth(number) > 0, searched=True, others=others)

    assert all_ids(linked(scene, evidence_of)) == {1}


def test_an_unsteady_detector_makes_no_twins():
    scene, random = Scene([NEAR, FAR], 8), np.random.default_rng(0)

    def detect(number):
        boxes = (np.array(it.box) for it in visible_boxes(scene, number, every=1))
        return [Detection(tuple(box + random.normal(0, 0.04 * box[3], 4))) for box in boxes]

    assert all_ids(scene.identified(detect=detect)) == {1, 2}


def opposed(fps):
    paths = [(0, 20, 150), (6, 300, 150)], [(0, 300, 144), (6, 20, 144)]
    return Scene([Actor(*pair) for pair in zip(paths, (RED, BLUE), strict=True)], 6, fps)


def test_ids_survive_a_recorder_that_freezes_while_people_pass():
    scene = opposed(10)
    results = linked(
        scene, lambda n: Evidence(scene.truth(n) > 0), lambda n: 24 if 25 <= n < 42 else n
    )
    assert all_ids(results) == {1, 2}
    assert np.array_equal(results[30].ids, scene.truth(24))
    assert np.array_equal(results[45].ids, scene.truth(45))


def test_tracks_are_carried_across_damaged_frames():
    scene = opposed(10)

    def evidence_of(number):
        is_whole = not 15 <= number < 27
        return Evidence(
            (scene.truth(number) > 0) & is_whole, (), CameraMotion(is_registered=is_whole)
        )

    results = linked(scene, evidence_of)
    assert all([it.id for it in tracked.objects] == [1, 2] for tracked in results)
    assert np.array_equal(results[45].ids, scene.truth(45))


def test_ids_survive_one_frame_a_second():
    scene = opposed(1)
    results = scene.identified()
    assert (scene.ids_of(results[4:], 1), scene.ids_of(results[4:], 2)) == ({1}, {2})


def test_a_foot_that_passes_along_the_edge_is_nobody():
    foot = Actor([(1, 0, 40), (5, 0, 190)], GREY, "bag", 14)
    scene = Scene([Actor([(0, 150, 150), (6, 280, 150)], RED), foot], 6)
    assert all_ids(scene.identified()) == {1}


@pytest.mark.parametrize("binary", [False, True])
def test_in_an_outlined_frame_the_result_is_the_drawing(binary):
    scene = opposed(10)
    drawn = scene.truth(10)
    drawn[135:] = 0
    outline = Outline(drawn.clip(0, 1) if binary else drawn, 10, binary=binary)
    tracked = scene.identified(outline)[10]
    assert np.array_equal(tracked.ids > 0, drawn > 0)
    for sighting in tracked.objects:
        rows, columns = np.nonzero(tracked.ids == sighting.id)
        assert sighting.box == (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)


def test_too_many_objects_are_reported_once(caplog):
    ids = np.zeros((260, 420), np.int32)
    for name, (row, column) in enumerate(np.ndindex(10, 16), 1):
        ids[8 + 25 * row : 22 + 25 * row, 8 + 25 * column : 22 + 25 * column] = name
    linker = TemplateLinker(learn_shapes([Outline(ids)], []), Size.of(ids), [])
    for number in range(10):
        list(linker.update(Frame(np.uint8(ids), number, number / 10), Evidence(ids > 0)))
    (record,) = caplog.records
    assert "150 objects" in record.getMessage()


def test_ids_survive_a_switch_to_night_mode_while_someone_is_hidden():
    scene = Scene([Actor([(0, 40, 150), (8, 280, 150)], RED)], 8, post=(135, 185))
    outline = Outline(scene.truth(0))
    linker, results = TemplateLinker(learn_shapes([outline], []), Size.of(outline.ids), []), []
    for number in scene.numbers:
        pixels = scene.frame(number).pixels[..., [2, 2, 2] if number >= 40 else [0, 1, 2]]
        frame = Frame(np.ascontiguousarray(pixels), number, number / 10)
        results += linker.update(frame, Evidence(scene.truth(number) > 0))
    assert all_ids([*results, *linker.finish()]) == {1}


def test_a_slow_walk_before_missing_frames_is_no_freeze():
    scene = Scene([Actor([(0, 40, 150), (5, 200, 150)], RED)], 5, fps=60)
    outline = Outline(scene.truth(0))
    linker, results = TemplateLinker(learn_shapes([outline], []), Size.of(outline.ids), []), []
    for number in (*range(200), *range(230, 300)):
        results += linker.update(scene.frame(number), Evidence(scene.truth(number) > 0))
    for tracked in (*results, *linker.finish()):
        assert np.array_equal(tracked.ids, scene.truth(tracked.frame.number))


def test_someone_drawn_in_part_crosses_no_line():
    scene = opposed(10)
    drawn = scene.truth(10)
    drawn[115:] = 0
    counter = Counter(lines={"floor": [(0, 130), (320, 130)]})
    assert not any(map(counter.update, scene.identified(Outline(drawn, 10))))


def test_someone_who_leaves_and_returns_elsewhere_does_not_glide_across():
    away, back = Actor([(0, 60, 150), (1.5, -30, 150)]), Actor([(3.5, 340, 150), (6, 200, 150)])
    scene = Scene([away, back], 6)
    outlines = [Outline(np.int32(scene.truth(number) > 0) * 7, number) for number in (0, 45)]
    linker = TemplateLinker(learn_shapes(outlines, []), Size.of(outlines[0].ids), outlines)
    results = []
    for number in scene.numbers:
        results += linker.update(scene.frame(number), Evidence(scene.truth(number) > 0))
    results += linker.finish()
    assert all_ids(results) == {7}
    assert not any(tracked.objects for tracked in results[16:34])


def test_an_insect_and_a_reflection_in_the_floor_are_nobody():
    walker, mirrored = ([(1, 40, foot), (6, 280, foot)] for foot in (130, 190))
    insect = Actor([(3, 60, 50), (3.5, 200, 40)], GREY, "bag", 30)
    first = Actor([(0, 280, 70), (1, 330, 70)])
    scene = Scene([first, Actor(walker, RED), Actor(mirrored), insect], 6)
    results = scene.identified()
    assert all_ids(results) == {1, 2}
    assert results[30].objects[0].box[3] == pytest.approx(60, abs=10)
