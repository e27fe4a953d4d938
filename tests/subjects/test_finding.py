"""The subject of real photographs, and of composites whose masks are known."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from vidbw.cores import VARIABLE
from vidbw.errors import UsageError
from vidbw.frames import Size
from vidbw.imaging import as_grey, resize
from vidbw.networks import NETWORKS
from vidbw.subjects import find_subject, finding, networks_for
from vidbw.subjects.things import overlap

SAMPLE = Path(__file__).parents[2] / "samples/astronaut.jpg"
HAIR, FACE, SLEEVE, CHEST = (225, 40), (225, 125), (60, 330), (200, 300)
FLAG, WALL, SHUTTLE = (40, 80), (320, 60), (410, 130)
needs_weights = pytest.mark.usefixtures("weights")


def at(mask, *points):
    return [bool(mask[y, x] > 127) for x, y in points]


@pytest.fixture(scope="module")
def her(weights, astronaut):
    return find_subject(astronaut)


def test_auto_takes_the_person_and_leaves_the_room(her, astronaut):
    assert (her.shape, her.dtype) == (astronaut.shape[:2], np.uint8)
    assert all(at(her, HAIR, FACE, SLEEVE, CHEST)) and not any(at(her, FLAG, WALL, SHUTTLE))


def test_a_click_on_a_face_takes_the_whole_person(her, astronaut):
    assert overlap(find_subject(astronaut, [FACE]) > 127, her > 127) > 0.95


@needs_weights
def test_hints_add_up_and_a_box_may_take_a_part(astronaut):
    found = find_subject(astronaut, [SHUTTLE], [(150, 15, 300, 185)])
    assert all(at(found, SHUTTLE, FACE)) and not any(at(found, CHEST, FLAG, WALL))


def test_a_small_grey_picture(her, astronaut):
    size = Size(96, 96)
    found = find_subject(resize(as_grey(astronaut), size, "area"))
    assert overlap(found > 127, resize(her, size, "area") > 127) > 0.75


@needs_weights
def test_a_group_is_one_subject_and_a_click_picks_a_member(astronaut):
    group = np.hstack([astronaut[:, :370], astronaut[:, 369::-1], astronaut[:, :370]])
    faces = [FACE, (739 - FACE[0], FACE[1]), (740 + FACE[0], FACE[1])]
    assert at(find_subject(group), *faces) == [True] * 3
    assert at(find_subject(group, faces[2:]), *faces) == [False, False, True]


@needs_weights
def test_a_thing_that_the_detector_does_not_know():
    data = pytest.importorskip("skimage.data")
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    corners = np.array([np.cos(angles), np.sin(angles)]) * np.tile([130, 60], 5)
    star = cv2.fillPoly(np.zeros((512, 512), np.uint8), [(corners.T + 240).astype(np.int32)], 1) > 0
    picture = np.where(star[..., None], (230, 60, 30), data.gravel()[..., None]).astype(np.uint8)
    assert overlap(find_subject(picture) > 127, star) > 0.95


@needs_weights
@pytest.mark.parametrize("name", ["grass", "brick", "blank", "dot"])
def test_a_texture_has_no_subject(name):
    made = {"blank": np.full((300, 400, 3), 255, np.uint8), "dot": np.zeros((1, 1), np.uint8)}
    picture = made[name] if name in made else getattr(pytest.importorskip("skimage.data"), name)()
    assert find_subject(picture) is None


@needs_weights
def test_the_border_is_true_and_crisp_at_twelve_megapixels(astronaut):
    truth = np.zeros((3000, 4000), np.uint8)
    cv2.ellipse(truth, (2100, 1400), (1200, 800), 20, 0, 360, 255, -1)
    picture = resize(astronaut[:40, 290:350], Size(4000, 3000), "cubic")
    picture[truth > 0] = 40, 70, 150
    found = find_subject(picture, boxes=[(930, 540, 3270, 2260)])
    perimeter = 6350
    assert ((found > 127) != (truth > 0)).sum() < 1.0 * perimeter
    assert 0.3 * perimeter < ((found > 0) & (found < 255)).sum() < 2 * perimeter


@needs_weights
@pytest.mark.parametrize("shape", [(1, 1), (3, 2000)])
def test_hints_on_a_picture_with_hardly_any_pixels(shape):
    picture = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert find_subject(picture, [(0, 0)], [(0, 0, 1, 1)]).shape == shape


def test_the_number_of_threads_does_not_matter(her, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, "1" if finding.cores() > 1 else "3")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    program = (
        "import sys, numpy, vidbw, vidbw.subjects as it;"
        "numpy.save(sys.argv[2], it.find_subject(vidbw.read_still(sys.argv[1])))"
    )
    subprocess.run([sys.executable, "-c", program, SAMPLE, tmp_path / "her.npy"], check=True)
    assert np.array_equal(np.load(tmp_path / "her.npy"), her)


@pytest.mark.parametrize(
    "hints",
    [
        {"points": [(600, 10)]},
        {"points": [(np.nan, 10)]},
        {"boxes": [(10, 10, 10, 50)]},
        {"boxes": [(600, 10, 700, 50)]},
    ],
)
def test_a_hint_that_misses_is_refused_before_any_download(astronaut, hints, monkeypatch):
    monkeypatch.delattr(finding, "fetch")
    with pytest.raises(UsageError, match="512x512"):
        find_subject(astronaut, **hints)


@needs_weights
def test_a_box_needs_one_network(astronaut, monkeypatch):
    assert set(networks_for(only_boxes=False)) == set(NETWORKS)
    assert len(networks_for(only_boxes=True)) == 1
    monkeypatch.delattr(finding, "_dino")
    monkeypatch.delattr(finding, "_detr")
    found = find_subject(astronaut, boxes=[(-50, 10, 370, 600)])
    assert at(found, FACE, CHEST, SHUTTLE) == [True, True, False]
