import cv2
import numpy as np
import pytest

from vidbw.contouring.drawings import is_drawn_over, line_strengths
from vidbw.contouring.examples import prepare_example
from vidbw.errors import VidbwError


def as_jpeg(picture, quality):
    data = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.ascontiguousarray(cv2.imdecode(data, cv2.IMREAD_COLOR)[..., ::-1])


@pytest.mark.parametrize("quality", [None, 90, 70])
@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("marker", [(255, 0, 0), (0, 255, 0), (20, 60, 255), (255, 255, 0)])
def test_marker_lines_are_found_and_the_orange_suit_is_not(
    portrait, head, share_near, marker, width, quality
):
    drawn = cv2.dilate(head.view(np.uint8), np.ones((width, width), np.uint8)) > 0
    drawing = np.where(drawn[..., None], np.uint8(marker), portrait)
    found = line_strengths(portrait, as_jpeg(drawing, quality) if quality else drawing) > 0
    least = 0.92 if (width, quality) == (1, 70) else 0.97
    assert min(share_near(found, drawn, 1), share_near(drawn, found, 1)) > least


@pytest.mark.parametrize("quality", [None, 75])
@pytest.mark.parametrize(("ground", "ink"), [(0, 255), (255, 0), (230, 110)])
def test_lines_on_a_plain_ground_count_by_their_strength(portrait, head, ground, ink, quality):
    drawing = np.full_like(portrait, ground)
    drawing[head] = ink
    drawing[200, 20:220] = (ground + ink) // 2
    strengths = line_strengths(portrait, as_jpeg(drawing, quality) if quality else drawing)
    assert strengths[head].mean() > 0.85
    assert strengths[200, 20:220].mean() == pytest.approx(0.5, abs=0.1)
    assert (strengths > 0).sum() < 1.1 * (head.sum() + 200)


def test_a_filled_shape_counts_as_its_outline(portrait, head, share_near):
    mask = cv2.ellipse(np.zeros((256, 256), np.uint8), (112, 52), (36, 44), 0, 0, 360, 255, -1)
    lines = prepare_example(portrait, mask, 960).lines > 0
    assert share_near(lines, head, 1) == share_near(head, lines, 1) == 1


def test_a_photograph_that_is_mostly_white_is_told_from_white_paper(portrait, head):
    photo = np.full_like(portrait, 255)
    photo[20:90, 80:140] = portrait[20:90, 80:140]
    assert is_drawn_over(photo, np.where(head[..., None], np.uint8([255, 0, 0]), photo))
    assert not is_drawn_over(photo, np.where(head, 0, 255).astype(np.uint8))


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        (lambda photo: photo[:200], "is 256x200 but its picture is 256x256"),
        (lambda photo: photo, "no lines"),
        (lambda photo: as_jpeg(photo, 80), "no lines"),
        (lambda photo: as_jpeg(photo, 40), "no lines"),
        (lambda photo: np.full_like(photo, 255), "no lines"),
        (lambda photo: photo[::-1].copy(), "neither"),
    ],
)
def test_an_unusable_drawing_is_explained(portrait, drawing, message):
    with pytest.raises(VidbwError, match=message):
        line_strengths(portrait, drawing(portrait))


def test_a_pair_in_the_wrong_order_is_refused(portrait, head):
    drawing = np.where(head[..., None], np.uint8([0, 255, 0]), portrait)
    with pytest.raises(VidbwError, match="give it first"):
        line_strengths(drawing, portrait)


def test_lines_in_two_colours_are_not_half_read(portrait, head):
    drawing = np.where(head[..., None], np.uint8([0, 255, 0]), portrait)
    drawing[200, 20:220] = (0, 0, 255)
    with pytest.raises(VidbwError, match="one colour"):
        line_strengths(portrait, drawing)
