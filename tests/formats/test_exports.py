"""Each format is read back by its own ecosystem's reader."""

import csv
import tracemalloc
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools.coco import COCO
from track_fixtures import PETS, overlap, pets_ids, walk
from trackeval.datasets import MotChallenge2DBox

from vidbw import Frame, Sighting, TrackedFrame, read_outlines
from vidbw.frames import Size
from vidbw.io.annotations.rasterizing import polygon_mask
from vidbw.io.exports.coco import CocoWriter
from vidbw.io.exports.cvat import CvatWriter
from vidbw.io.exports.masks import palette_indices, write_mask
from vidbw.io.exports.polygons import borders
from vidbw.io.exports.tables import MotWriter, SightingsWriter
from vidbw.io.sources import open_source
from vidbw.tracking.silhouettes import silhouettes

AWKWARD = '=cyclist <é>, "fast" & 門'


@pytest.fixture(scope="module")
def source():
    return open_source(PETS)


@pytest.fixture(scope="module")
def frames():
    """1 has a hole, 2 is cut in two and hidden in frame 6, and 300 leaves after frame 6."""
    ids = pets_ids()
    ids[ids == 3] = 300
    ids[250:254, 260:264] = 0
    ids[180:183][ids[180:183] == 2] = 0
    made = []
    for number, time, absent in (5, 0.5, 0), (6, 0.6333, 2), (7, 0.9, 300):
        moved = np.roll(np.where(ids == absent, 0, ids), number, axis=1)
        objects = [Sighting(1, (259.5, 220, 27, 88), "person")]
        objects += [Sighting(2, (505, 158, 29, 75), "person", hidden=absent == 2)]
        objects += [Sighting(300, (645, 241, 44, 82), AWKWARD)] * (absent != 300)
        made.append(TrackedFrame(Frame(moved.astype("u1"), number, time), moved, tuple(objects)))
    return made


def written(writer, path, source, frames):
    path.parent.mkdir(parents=True, exist_ok=True)
    with writer(path, source) as file:
        for frame in frames:
            file.write(frame)
    return path


def test_trackeval_reads_the_boxes_of_all_including_the_hidden(tmp_path, source, frames):
    written(MotWriter, tmp_path / "truth/clip/gt/gt.txt", source, frames)
    written(MotWriter, tmp_path / "found/vidbw/data/clip.txt", source, frames)
    folders = {"GT_FOLDER": str(tmp_path / "truth"), "TRACKERS_FOLDER": str(tmp_path / "found")}
    dataset = MotChallenge2DBox(
        folders | {"BENCHMARK": "MOT15", "SKIP_SPLIT_FOL": True, "SEQ_INFO": {"clip": 8}}
    )
    data = dataset.get_raw_seq_data("vidbw", "clip")
    for frame in frames:
        number = frame.frame.number
        assert data["tracker_ids"][number].tolist() == [who.id for who in frame.objects]
        from_one = np.add([who.box for who in frame.objects], (1, 1, 0, 0))
        assert data["tracker_dets"][number].tolist() == from_one.tolist()
    assert data["tracker_confidences"][6].tolist() == [1, 0.5, 1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_reads_every_pixel_back(tmp_path, source, frames):
    coco = COCO(written(CocoWriter, tmp_path / "a.json", source, frames))
    for frame in frames:
        ids = np.zeros_like(frame.ids)
        for note in coco.imgToAnns[frame.frame.number]:
            mask = coco.annToMask(note) > 0
            ids[mask] = note["track_id"]
            assert note["attributes"] == {"track_id": note["track_id"]}
            ys, xs = np.nonzero(mask)
            assert note["bbox"] == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
            assert note["area"] == mask.sum()
            assert isinstance(note["segmentation"], dict) == (note["track_id"] == 1)
        assert (ids == frame.ids).all()
        assert coco.imgs[frame.frame.number]["time"] == frame.frame.time
    assert [kind["name"] for kind in coco.cats.values()] == ["person", AWKWARD]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(arrays(bool, (6, 7)))
def test_polygons_cover_exactly_the_pixels_of_any_shape_without_holes(mask):
    frame = TrackedFrame(Frame(mask), mask.astype(np.int32), (Sighting(1, (0, 0, 7, 6)),))
    for silhouette in silhouettes(frame):
        polygons, has_holes = borders(silhouette)
        covered = np.any([polygon_mask(polygon, Size(7, 6)) for polygon in polygons], axis=0)
        assert (covered >= mask).all()
        assert (covered == mask).all() != has_holes


def test_cvat_tracks_follow_the_documented_schema(tmp_path, source, frames):
    root = ElementTree.parse(written(CvatWriter, tmp_path / "a.xml", source, frames)).getroot()
    task = root.find("meta/task")
    assert (root.tag, root.findtext("version")) == ("annotations", "1.1")
    assert (task.findtext("mode"), task.findtext("size")) == ("interpolation", "9")
    assert task.findtext("original_size/width") == "768"
    assert [name.text for name in task.findall("labels/label/name")] == ["person", AWKWARD]
    shown = {
        track.get("id"): [(shape.get("frame"), shape.get("outside")) for shape in track]
        for track in root.findall("track")
    }
    assert shown == {
        "1": [("5", "0"), ("6", "0"), ("7", "0"), ("8", "1")],
        "2": [("5", "0"), ("6", "1"), ("7", "0"), ("8", "1")],
        "300": [("5", "0"), ("6", "0"), ("7", "1")],
    }
    for shape in root.iter("polygon"):
        assert set(shape.attrib) == {
            "frame",
            "points",
            "outside",
            "occluded",
            "keyframe",
            "z_order",
        }


def test_no_cvat_track_is_closed_past_the_last_frame(tmp_path, source, frames):
    last = replace(frames[0], frame=Frame(frames[0].frame.pixels, 99))
    root = ElementTree.parse(written(CvatWriter, tmp_path / "a.xml", source, [last])).getroot()
    assert {shape.get("frame") for shape in root.iter("polygon")} == {"99"}


@pytest.mark.parametrize(("writer", "name"), [(CocoWriter, "a.json"), (CvatWriter, "a.xml")])
def test_an_export_serves_as_outlines(tmp_path, frames, writer, name):
    (tmp_path / "clip").mkdir()
    for number, shown in enumerate([frames[0]] * 5 + frames):
        Image.fromarray(shown.ids > 0).save(tmp_path / f"clip/{number}.png")
    source = open_source(tmp_path / "clip")
    outlines = read_outlines(written(writer, tmp_path / name, source, frames), source)
    assert [outline.frame for outline in outlines] == [5, 6, 7]
    assert outlines[0].labels == {1: "person", 2: "person", 300: AWKWARD}
    for id in 1, 2, 300:
        assert overlap(outlines[0].ids == id, frames[0].ids == id) > 0.93


def test_the_table_has_a_row_for_each_object_and_frame(tmp_path, source, frames):
    with written(SightingsWriter, tmp_path / "a.csv", source, frames).open(
        encoding="utf-8"
    ) as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 8
    assert rows[0]["area"] == str((frames[0].ids == 1).sum())
    assert (rows[0]["left"], rows[0]["centre_x"], rows[0]["centre_y"]) == ("259.5", "273", "264")
    assert rows[2]["label"] == f"'{AWKWARD}"
    assert [rows[4][key] for key in ("time", "id", "area", "hidden")] == ["0.6333", "2", "0", "1"]


@pytest.mark.parametrize("highest", [1, 1000])
def test_ids_wrap_over_a_palette_in_which_only_the_ground_is_black(tmp_path, highest):
    ids = np.arange(highest + 1, dtype=np.int32)[None]
    write_mask(tmp_path / "a.png", Frame(palette_indices(ids)))
    with Image.open(tmp_path / "a.png") as image:
        assert image.mode == "P"
        assert np.array(image)[0].tolist() == [0, *(list(range(1, 256)) * 4)[:highest]]
        assert (np.array(image.convert("RGB")).any(axis=2) == (ids > 0)).all()


@pytest.mark.parametrize("writer", [MotWriter, CocoWriter, CvatWriter, SightingsWriter])
def test_memory_does_not_grow_with_length(tmp_path, source, writer):
    (frame,) = walk([(20, 62)], size=(64, 40))

    def peak(length):
        frames = (replace(frame, frame=Frame(frame.frame.pixels, n)) for n in range(length))
        tracemalloc.start()
        written(writer, tmp_path / "out", source, frames)
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(300) + 60_000 > peak(1200)
