import base64
import io
import json
import random
import re

import cv2
import numpy as np
import pytest
from limits import capped
from PIL import Image
from pycocotools import mask as coco_masks
from track_fixtures import PETS, overlap, pets_ids

from vidbw import VidbwError, read_outlines
from vidbw.io.annotations import read_area, read_outline_files
from vidbw.io.annotations.stroke_filling import fill_strokes
from vidbw.io.sources import open_source

IDS = pets_ids()
PEOPLE = IDS > 0
SQUARE = [[10, 20], [40, 20], [40, 60], [10, 60]]


@pytest.fixture(scope="module")
def source():
    return open_source(PETS)


@pytest.fixture(scope="module")
def frames(source):
    return [frame.pixels for frame in source.frames(0, 13)]


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        if isinstance(content, Image.Image):
            content.save(path)
        elif isinstance(content, np.ndarray):
            Image.fromarray(content).save(path, quality=85)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return save


def grey(mask):
    return mask.astype(np.uint8) * 255


def drawn(picture, colour, thickness, gap=0):
    picture = picture.copy()
    for border in cv2.findContours(grey(PEOPLE), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        line = np.roll(border, -30, axis=0)[gap:]
        cv2.polylines(picture, [line], not gap, colour, thickness, cv2.LINE_AA)
    return picture


def labelme(*shapes, **more):
    shapes = [{"label": "person", "points": SQUARE} | shape for shape in shapes]
    return {"shapes": shapes, "imageWidth": 768, "imageHeight": 576} | more


def coco(*names, segmentation=([10, 20, 40, 20, 40, 60, 10, 60],)):
    return {
        "images": [
            {"id": id, "file_name": name, "width": 768, "height": 576}
            for id, name in enumerate(names)
        ],
        "annotations": [
            {"image_id": id, "category_id": 1, "segmentation": segmentation}
            for id in range(len(names))
        ],
        "categories": [{"id": 1, "name": "person"}],
    }


CVAT_IMAGE = """<annotations><image id="0" name="frame_000004" width="768" height="576">
<mask label="bag" rle="1, 2, 3" left="12" top="22" width="3" height="2" z_order="1"/>
<polygon label="person" points="10,20;40,20;40,60;10,60" z_order="0"/>
<ellipse label="ball" cx="100" cy="100" rx="20" ry="10" rotation="90"/>
<points label="nose" points="5,5"/></image></annotations>"""


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("grey.png", grey(PEOPLE)),
        ("one-bit.png", PEOPLE),
        ("ones.png", PEOPLE.astype(np.uint8)),
        ("rgb.png", np.dstack([grey(PEOPLE)] * 3)),
        ("red.png", np.dstack([grey(PEOPLE), 0 * grey(PEOPLE), 0 * grey(PEOPLE)])),
        ("on-white.png", grey(~PEOPLE)),
        ("smooth.png", cv2.GaussianBlur(grey(PEOPLE), (0, 0), 0.8)),
        ("lossy.jpg", grey(PEOPLE)),
        ("dark-on-white.jpg", np.where(PEOPLE[..., None], [200, 0, 0], 255).astype(np.uint8)),
        ("on-grey.jpg", np.where(PEOPLE, 255, 100).astype(np.uint8)),
        ("faint-layer.png", np.dstack([grey(PEOPLE)] * 3 + [grey(PEOPLE) // 3])),
        ("optimised.png", Image.fromarray(grey(PEOPLE)).quantize(2)),
        ("few-greys.png", Image.fromarray(cv2.GaussianBlur(grey(PEOPLE), (0, 0), 0.7)).quantize(6)),
        ("broad-lines.png", drawn(np.full((576, 768), 255, np.uint8), 0, 2)),
        ("layer.png", np.dstack([0 * grey(PEOPLE)] * 3 + [grey(PEOPLE)])),
        ("cdnet.png", np.maximum(grey(PEOPLE), cv2.dilate(grey(PEOPLE), None) // 255 * 170)),
        ("lines.png", drawn(np.full((576, 768), 255, np.uint8), 0, 1)),
        ("line-layer.png", drawn(np.zeros((576, 768, 4), np.uint8), (255, 0, 0, 255), 1)),
    ],
)
def test_binary_masks_as_people_save_them(save, source, name, picture):
    (outline,) = read_outlines(save(name, picture), source, [0])
    assert outline.binary
    assert overlap(outline.ids == 1, PEOPLE) > (0.88 if "line" in name else 0.98)


@pytest.mark.parametrize(
    "ids", [(IDS * 85).astype("u1"), (IDS * 1000).astype("u2"), ((IDS == 2) * 7).astype("u1")]
)
def test_grey_ids_are_kept(save, source, ids):
    (outline,) = read_outlines(save("a.png", ids), source, [0])
    assert not outline.binary
    assert (outline.ids == ids).all()


def test_each_colour_is_an_object(save, source):
    colours = np.array([(0, 0, 0), (0, 0, 200), (0, 200, 0), (200, 0, 0)], np.uint8)
    assert (read_outlines(save("a.png", colours[IDS]), source, [0])[0].ids == IDS).all()
    for name in "a.gif", "optimised.png":  # Their ground is not at index 0.
        path = save(name, Image.fromarray(colours[IDS]).quantize(4))
        assert (read_outlines(path, source, [0])[0].ids == IDS).all()


def test_a_cut_out_on_black_keeps_its_dark_parts(save, source, frames):
    cut = np.maximum(frames[0], 3) * PEOPLE[..., None]
    assert ((read_outlines(save("a.png", cut), source, [0])[0].ids > 0) == PEOPLE).all()


@pytest.mark.parametrize("wrong", [1, 40])
def test_a_drawing_given_with_the_wrong_frame_names_its_own(save, source, frames, wrong):
    with pytest.raises(VidbwError, match=f"shows frame 0, not {wrong}"):
        read_outlines(save("a.png", drawn(frames[0], (255, 0, 0), 2)), source, [wrong])


@pytest.mark.parametrize(
    ("name", "colour", "thickness", "gap"),
    [("a.png", (255, 0, 0), 1, 0), ("a.png", (0, 255, 0), 2, 9), ("a.jpg", (255, 0, 255), 2, 6)],
)
def test_marker_outlines_are_filled(save, source, frames, name, colour, thickness, gap):
    (outline,) = read_outlines(save(name, drawn(frames[0], colour, thickness, gap)), source, [0])
    assert overlap(outline.ids > 0, PEOPLE) > 0.85


def test_the_edge_closes_an_outline_and_an_inner_one_is_a_hole():
    strokes = np.zeros((200, 300), np.uint8)
    for centre, radius in ((0, 100), 40), ((150, 100), 60), ((150, 100), 25):
        cv2.circle(strokes, centre, radius, 1, 2)
    cv2.circle(strokes, (260, 40), 15, 1, cv2.FILLED)
    cv2.line(strokes, (250, 120), (250, 170), 1, 2)
    inside, loose = fill_strokes(strokes > 0)
    assert inside[100, [10, 60, 110, 150]].tolist() == [True, False, True, False]
    assert inside[40, 260]
    assert np.unique(np.nonzero(loose)[1]).tolist() == [249, 250, 251]


def test_the_frame_is_told_by_a_drawing_a_name_or_the_fit(save, source, frames):
    def frame_of(name, content):
        return read_outlines(save(name, content), source)[0].frame

    assert frame_of("drawn.jpg", drawn(frames[12], (255, 0, 0), 2)) == 12
    paler = (255 * (frames[0] / 255) ** 0.85).astype(np.uint8)
    assert frame_of("snapshot.png", drawn(paler, (255, 0, 0), 2)) == 0
    on_the_lawn = np.pad(np.full((40, 20), 255, np.uint8), ((500, 36), (100, 648)))
    assert frame_of("000031.png", on_the_lawn) == 31
    assert frame_of("lobby_frame_7.png", on_the_lawn) == 7
    assert frame_of("cam2.png", grey(PEOPLE)) == 0
    assert frame_of("frame_0001.png", grey(PEOPLE)) == 0  # As ffmpeg numbers them.
    with pytest.raises(VidbwError, match="name says frame 31, but its outlines fit frame 0"):
        frame_of("000031.png", grey(PEOPLE))


def test_a_mask_finds_its_frame_in_reversed_footage(save, frames, tmp_path):
    (tmp_path / "clip").mkdir()
    for number, pixels in enumerate(frames[::-1]):
        save(f"clip/{number + 1}.bmp", pixels)
    folder = open_source(tmp_path / "clip")
    assert read_outlines(save("mask.png", grey(PEOPLE)), folder)[0].frame == 12
    assert read_outlines(save("13.png", grey(PEOPLE)), folder)[0].frame == 12


def test_labelmes_picture_outranks_its_name(save, source, frames):
    Image.fromarray(frames[9]).save(data := io.BytesIO(), "JPEG")
    inside = labelme({}, imagePath="10.jpg", imageData=base64.b64encode(data.getvalue()).decode())
    save("10.jpg", frames[9])
    for document in inside, labelme({}, imagePath="..\\elsewhere\\10.jpg"):
        assert read_outlines(save("a.json", document), source)[0].frame == 9


def test_labelme_groups_are_ids(save, source):
    document = labelme(
        {"label": "dog", "points": [[100, 100], [110, 100]], "shape_type": "circle"},
        {"group_id": 1},
        {"group_id": 1, "points": [[60, 60], [50, 50]], "shape_type": "rectangle"},
        {"label": "__ignore__", "points": [[200, 200], [300, 200], [300, 300]]},
        {"points": [[400, 400]], "shape_type": "point"},
    )
    (outline,) = read_outlines(save("a.json", document), source, [3])
    assert (outline.frame, outline.labels) == (3, {1: "person", 2: "dog"})
    assert np.bincount(outline.ids.ravel())[1:].tolist() == [1300, pytest.approx(314, abs=6)]


def test_coco_run_lengths_compressed_and_plain(save, source):
    packed = coco_masks.encode(np.asfortranarray(PEOPLE, np.uint8))["counts"].decode()
    changes = np.flatnonzero(np.diff(PEOPLE.T.ravel(), prepend=False, append=True))
    for counts in packed, np.diff(changes, prepend=0).tolist():
        document = coco("a.jpg", segmentation={"counts": counts, "size": [576, 768]})
        assert (read_outlines(save("a.json", document), source, [0])[0].ids == PEOPLE).all()


def test_cvat_images(save, source):
    (outline,) = read_outlines(save("a.xml", CVAT_IMAGE), source)
    assert (outline.frame, outline.labels) == (4, {1: "person", 2: "ball", 3: "bag"})
    assert np.argwhere(outline.ids == 3).tolist() == [[22, 13], [22, 14]]
    assert (outline.ids[115, 100], outline.ids[100, 115]) == (2, 0)


def test_several_frames_from_one_file_or_many(save, source, frames):
    path = save("a.json", coco("frame_000008.png", "frame_000002.png"))
    assert [outline.frame for outline in read_outlines(path, source)] == [2, 8]
    assert [outline.frame for outline in read_outlines(path, source, [8])] == [8]
    outlines = read_outline_files(
        [save("b.json", labelme({})), save("c.json", labelme({}))], source, [5, 1]
    )
    assert [(outline.frame, outline.binary) for outline in outlines] == [(1, True), (5, False)]


def test_white_marks_an_area_however_large(save, source):
    assert (read_area(save("a.png", grey(~PEOPLE)), source) == ~PEOPLE).all()
    assert read_area(save("a.json", labelme({"label": "__ignore__"})), source).sum() == 1200


@pytest.mark.parametrize(
    ("name", "content", "chosen", "cause"),
    [
        ("a.png", grey(PEOPLE)[::2, ::2].copy(), [0], "384x288, but .* is 768x576"),
        ("a.json", labelme({}, imageWidth=640), [0], "640x576, but"),
        ("a.png", 0 * grey(PEOPLE), [0], "no outlines"),
        ("a.json", labelme(), [0], "no outlines"),
        ("a.png", grey(PEOPLE), [100], "frame 100 is past the end.*last is 99"),
        ("a.json", labelme({}), [], "--frame"),
        ("a.json", coco("beach.jpg", "000000142238.jpg"), [], "several images .'beach.jpg'"),
        ("a.json", coco("1.jpg", "5.jpg"), [4], "no outlines for frame 4"),
        ("a.json", labelme({"points": [[1, "x"]]}), [0], r"shapes\.0\.points"),
        ("a.json", "[" * 100_000, [0], "nested"),
        ("a.json", [1], [0], "neither LabelMe"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', [0], "entities"),
        ("a.xml", "<annotation/>", [0], "not CVAT"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(save, source, name, content, chosen, cause):
    with pytest.raises(VidbwError, match=f"{name}: .*{cause}"):
        read_outlines(save(name, content), source, chosen)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(labelme({"group_id": 2, "shape_type": "circle"}, {}, imagePath="1"))),
        ("a.json", json.dumps(coco("1.png"))),
        ("a.json", json.dumps(coco("1", segmentation={"counts": "XPl=X?", "size": [576, 768]}))),
        ("a.xml", CVAT_IMAGE),
    ],
    ids=["labelme", "coco", "runs", "cvat"],
)
@capped()
def test_damaged_files_are_read_or_refused(save, name, text):
    still = open_source(save("still.bmp", np.zeros((576, 768, 3), np.uint8)))
    chance, tokens = random.Random(1), re.findall(r'"[^"]*"(?=[,}\]])|\w+|.', text, re.DOTALL)
    swaps = ["", "null", "-1", "1e999", "NaN", "9" * 30, "[]", "{}", '"\\u0000"', "0", '"mask"']
    refused = 0
    for _ in range(150):
        changed = tokens.copy()
        changed[chance.choice([n for n, token in enumerate(tokens) if token.strip(" ,:=")])] = (
            chance.choice(swaps)
        )
        try:
            assert read_outlines(save(name, "".join(changed)), still)[0].ids.any()
        except VidbwError as error:
            refused += 1
            assert name in str(error)
    assert refused
