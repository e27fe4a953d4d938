"""vidbw's XML goes through CVAT, is corrected there, and comes back."""

import copy
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from PIL import Image
from track_fixtures import PETS, PETS_OUTLINE, overlap

from vidbw import Outline, open_source, read_outlines
from vidbw.cli import main
from vidbw.frames import Size
from vidbw.io.annotations import read_outline_files
from vidbw.io.annotations.rasterizing import polygon_mask
from vidbw.io.exports.cvat import CvatWriter
from vidbw.io.watermarks import Watermark, read_watermark, watermarked
from vidbw.tracking.identities import learn_shapes


@pytest.fixture(scope="module")
def source():
    return open_source(PETS)


@pytest.fixture(scope="module")
def exported(tmp_path_factory, source, tracked_pets):
    path = tmp_path_factory.mktemp("cvat") / "a.xml"
    with CvatWriter(path, source) as writer:
        writer.outlined = {0}
        for tracked in tracked_pets:
            writer.write(tracked)
    return path


class Cvat:
    """What CVAT does to a file: it renumbers tracks, rounds, and marks tracks that are edited."""

    def __init__(self, path, *, watermarked=True):
        self.root = ElementTree.parse(path).getroot()
        self.tracks = {int(track.get("id")): track for track in self.root.findall("track")}
        for track in self.tracks.values():
            track.set("source", "file")
            for shape in [] if watermarked else track:
                set_points(shape, points_of(shape).round())

    def shape(self, id, frame):
        self.tracks[id].set("source", "manual")
        return self.tracks[id].find(f"*[@frame='{frame}']")

    def change(self, id, frame, how):
        shape = self.shape(id, frame)
        set_points(shape, how(points_of(shape)))

    def new_track(self, shapes):
        track = ElementTree.SubElement(self.root, "track", label="object", source="manual")
        track.extend(shapes)

    def export(self, path, first=0):
        for place, track in enumerate(self.root.findall("track"), first):
            track.set("id", str(place))
            for shape in track:
                set_points(shape, points_of(shape))
        ElementTree.ElementTree(self.root).write(path)
        return path


def points_of(shape):
    return np.array([pair.split(",") for pair in shape.get("points").split(";")], float)


def set_points(shape, points):
    shape.set("points", ";".join(f"{x:.2f},{y:.2f}" for x, y in points))


def drag_a_corner(cvat):
    cvat.change(2, 17, lambda points: points + (np.arange(len(points)) == 9)[:, None] * 3.37)
    return [17]


def move_by_whole_pixels(cvat):
    cvat.change(2, 17, lambda points: points + np.array([6, 0]))
    return [17]


def delete_a_corner(cvat):
    cvat.change(1, 23, lambda points: points[:-1])
    return [23]


def hide_in_one_frame(cvat):
    cvat.shape(3, 11).set("outside", "1")
    return [11]


def delete_a_track(cvat):
    frames = [int(it.get("frame")) for it in cvat.tracks[4] if it.get("outside") == "0"]
    cvat.root.remove(cvat.tracks[4])
    return [frames[len(frames) // 2]]


def split_a_track(cvat):
    later = list(cvat.tracks[1])[20:]
    del cvat.tracks[1][20:]
    cvat.new_track(later)
    return [19, 20]


def swap_two_ids(cvat):
    one, other = cvat.tracks[1], cvat.tracks[2]
    one[5:], other[5:] = other[5:], one[5:]
    return [4, 5]


def relabel_a_track(cvat):
    cvat.tracks[4].set("label", "cyclist")
    frames = [int(it.get("frame")) for it in cvat.tracks[4] if it.get("outside") == "0"]
    return [frames[len(frames) // 2]]


def rename_the_label(cvat):
    for track in cvat.tracks.values():
        track.set("label", "person")
    return drag_a_corner(cvat)


def redraw_twelve_frames(cvat):
    for frame in range(10, 22):
        cvat.change(1, frame, lambda points: points + 0.41)
    return list(range(10, 22))


@pytest.mark.parametrize(
    "edit",
    [
        *(drag_a_corner, move_by_whole_pixels, delete_a_corner, hide_in_one_frame),
        *(delete_a_track, split_a_track, swap_two_ids, redraw_twelve_frames),
        *(relabel_a_track, rename_the_label),
    ],
)
def test_edited_frames_are_used_with_the_one_outlined_before(exported, source, tmp_path, edit):
    frames = edit(cvat := Cvat(exported))
    outlines = read_outlines(cvat.export(tmp_path / "b.xml"), source)
    assert [outline.frame for outline in outlines] == [0, *frames]
    before = np.array(Image.open(PETS_OUTLINE))
    assert all(overlap(outlines[0].ids == id, before == id) > 0.85 for id in (1, 2, 3))


@pytest.mark.parametrize("edit", [drag_a_corner, redraw_twelve_frames])
def test_edits_are_found_in_an_export_without_watermarks(exported, source, tmp_path, edit):
    frames = edit(cvat := Cvat(exported, watermarked=False))
    assert [it.frame for it in read_outlines(cvat.export(tmp_path / "b.xml"), source)] == frames


def test_without_watermarks_a_move_by_whole_pixels_is_guessed(exported, source, tmp_path, caplog):
    (cvat := Cvat(exported, watermarked=False)).change(1, 7, lambda points: points + 30)
    assert [it.frame for it in read_outlines(cvat.export(tmp_path / "b.xml"), source)] == [7]
    assert "only a guess" in caplog.text


def test_a_script_that_rounds_to_tenths_hides_no_edit(exported, source, tmp_path):
    drag_a_corner(cvat := Cvat(exported))
    for shape in cvat.root.iter("polygon"):
        set_points(shape, points_of(shape).round(1))
    assert [it.frame for it in read_outlines(cvat.export(tmp_path / "b.xml"), source)] == [17]


def test_ids_come_back_from_the_later_task_of_a_project(exported, source, tmp_path):
    ids = read_outlines(Cvat(exported).export(tmp_path / "b.xml", first=7), source)[0].ids
    assert np.unique(ids).tolist() == [0, 1, 2, 3]


def test_a_half_hidden_person_is_no_new_kind(tracked_pets):
    whole = tracked_pets[0].ids
    head = np.where((whole == 1) & (np.arange(576)[:, None] > 240), 0, whole)
    masks = [each.ids > 0 for each in tracked_pets]
    assert len(learn_shapes([Outline(whole, 0), Outline(head, 9)], masks).kinds) == 1
    assert len(learn_shapes([Outline(head, 9)], masks).kinds) == 2


def test_a_track_left_open_outlines_no_empty_ground(exported, source, tmp_path):
    cvat = Cvat(exported)
    first = cvat.shape(3, 2)
    cvat.tracks[3].remove(first)
    set_points(first, points_of(first) + 0.3)
    carried = [copy.copy(first) for _ in range(3, 50)]
    for frame, shape in enumerate(carried, 3):
        shape.attrib = first.attrib | {"frame": str(frame), "keyframe": "0"}
    cvat.new_track([first, *carried])
    drag_a_corner(cvat)
    _, second, last = read_outlines(cvat.export(tmp_path / "b.xml"), source)
    drawn = polygon_mask(points_of(first), source.size)
    assert (second.frame, last.frame) == (2, 17)
    assert second.ids[drawn].all() and not last.ids[drawn].any()


def test_an_unedited_export_says_so_and_gives_way_to_the_first_outlines(exported, source, caplog):
    for paths in [PETS_OUTLINE, exported], [exported, PETS_OUTLINE]:
        (outline,) = read_outline_files(paths, source)
        assert (outline.ids == np.array(Image.open(PETS_OUTLINE))).all()
    assert "no corrections were found" in caplog.text


def test_a_correction_holds_in_the_result_and_in_the_next_round(exported, source, tmp_path):
    move_by_whole_pixels(cvat := Cvat(exported))
    drawn = polygon_mask(points_of(cvat.shape(2, 17)), source.size)
    flags = ["--outlines", cvat.export(tmp_path / "b.xml"), "--end", 20]
    outputs = ["-o", tmp_path / "c.xml", "-o", f"{tmp_path}/masks/"]
    assert main(["track", *map(str, [PETS, *flags, *outputs])]) == 0
    assert overlap(np.array(Image.open(tmp_path / "masks/000017.png")) == 2, drawn) > 0.95
    assert [outline.frame for outline in read_outlines(tmp_path / "c.xml", source)] == [0, 17]


CORNERS = some.lists(some.tuples(*[some.integers(0, 40)] * 2), min_size=4, max_size=12)


@given(CORNERS, some.integers(1, 99_999), some.text(), some.booleans())
def test_a_watermark_is_read_back_and_moves_no_pixel(corners, id, label, is_outlined):
    mark = Watermark.of(id, label, len(corners), is_outlined=is_outlined)
    numbers = [float(text) for text in watermarked(corners, mark)]
    assert read_watermark(numbers) == mark
    assert read_watermark(np.ravel(corners).tolist()) is None
    assert (polygon_mask(numbers, Size(40, 40)) == polygon_mask(corners, Size(40, 40))).all()
