"""The user's own boxes, from MOTChallenge text."""

import numpy as np
import pytest
from track_fixtures import PETS

import vidbw
from vidbw import Detection, Frame


@pytest.fixture
def read(tmp_path):
    def read(rows, source=None):
        (tmp_path / "det.txt").write_text("\n".join(rows))
        return vidbw.read_detections(tmp_path / "det.txt", source)

    return read


def at(number):
    return Frame(np.zeros((1, 1), np.uint8), number)


def test_frames_and_pixels_count_from_1_in_any_order(read):
    detector = read(["3,-1,11,21,30,40,0.9,-1,-1,-1", "1,7,1,1,5,6,0.6", "3,-1,2,2,0,9,1"])
    assert detector(at(0)) == [Detection((0, 0, 5, 6), 0.6)]
    assert detector(at(1)) == detector(at(3)) == []
    assert detector(at(2)) == [Detection((10, 20, 30, 40), 0.9)]


@pytest.mark.parametrize(
    ("written", "scores"),
    [
        (["", ""], [1, 1]),
        ([-1, -1], [1, 1]),
        ([0, 0], [1, 1]),
        ([0.3, -1, 1], [0.3, 1, 1]),
        ([1, 0, 1], [1, 1]),
        ([12, 50, 99.5], [0.12, 0.5, 0.995]),
        ([-0.4, 0, 1, 3], [0.31, 0.5, 0.88, 1]),
        ([10, 20, 20, 40, 160], [0.29, 0.5, 0.5, 0.75, 1]),
    ],
)
def test_scores_are_brought_to_one_scale(read, written, scores):
    detector = read([f"1,-1,5,5,20,40,{score}" for score in written])
    assert [it.score for it in detector(at(0))] == pytest.approx(scores, abs=0.005)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "holds no boxes"),
        (["frame,id,x,y,w,h"], "line 1 is not MOTChallenge"),
        (["0,-1,5,5,20,40,1"], "count from 1"),
        (["1,-1,0.5,0.5,0.1,0.2,1"], "in pixels"),
        (["1,-1,5,5,20,40,1", "1,-1,1500,800,60,200,1"], "outside the 768x576 picture"),
        (["5000,-1,5,5,20,40,1"], "no box in the frames to track"),
        (["1e300,-1,5,5,20,40,1"], "no box in the frames to track"),
    ],
)
def test_a_wrong_file_is_refused_by_name(read, rows, cause):
    with pytest.raises(vidbw.VidbwError, match=f"det.txt: .*{cause}"):
        read(rows, vidbw.open_source(PETS))


def test_frames_past_the_end_get_a_warning(read, caplog):
    read(["1,-1,5,5,20,40,1", "5000,-1,5,5,20,40,1"], vidbw.open_source(PETS))
    assert "from 1 to 5000" in caplog.text
