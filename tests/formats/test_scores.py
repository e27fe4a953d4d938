import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.mask import iou
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import CLEAR, HOTA, Identity

from vidbw import VidbwError, evaluate_masks, evaluate_tracks, score_masks, score_tracks
from vidbw.cli import main


def noisy_tracks(seed):
    """Wandering boxes, and a copy with jitter, misses, swapped ids and strays."""
    random = np.random.default_rng(seed)
    truth = []
    for id in range(8):
        first = random.integers(40)
        places = random.uniform(0, 80, 2) + random.normal(0, 3, (30, 2)).cumsum(axis=0)
        truth += [[first + step, id, *place, 20, 50] for step, place in enumerate(places)]
    truth = np.array(truth)
    found = truth[random.random(len(truth)) > 0.15]
    found[:, 2:] += random.normal(0, 2.5, (len(found), 4))
    found[:, 1] = (found[:, 1] + found[:, 0] // 25) % 8
    strays = [[frame, 99, 30, 30, 20, 50] for frame in range(0, 75, 3)]
    return np.vstack([found[found[:, 0] != 33], strays]), truth


def by_trackeval(found, truth):
    def split(rows):
        ids = np.unique(rows[:, 1], return_inverse=True)[1]
        frames = [rows[:, 0] == frame for frame in range(80)]
        return ids.max() + 1, [ids[at] for at in frames], [rows[at, 2:] for at in frames]

    data = {"num_timesteps": 80, "num_gt_dets": len(truth), "num_tracker_dets": len(found)}
    data["num_gt_ids"], data["gt_ids"], true_boxes = split(truth)
    data["num_tracker_ids"], data["tracker_ids"], found_boxes = split(found)
    data["similarity_scores"] = [
        np.reshape(iou(these, those, [0] * len(those)), (len(these), len(those)))
        for these, those in zip(true_boxes, found_boxes, strict=True)
    ]
    return {k: v for kind in (HOTA, CLEAR, Identity) for k, v in kind().eval_sequence(data).items()}


@pytest.mark.parametrize("seed", range(6))
def test_track_scores_are_trackevals(seed):
    found, truth = noisy_tracks(seed)
    ours, theirs = score_tracks(found, truth), by_trackeval(found, truth)
    assert ours.hota == pytest.approx(100 * theirs["HOTA"].mean())
    assert ours.mota == pytest.approx(100 * theirs["MOTA"])
    assert ours.idf1 == pytest.approx(100 * theirs["IDF1"])
    assert ours.switches == theirs["IDSW"] > 0


def test_finding_nobody_scores_nothing():
    scores = score_tracks([], [[0, 1, 0, 0, 5, 5]])
    assert (scores.hota, scores.mota, scores.idf1, scores.misses) == (0, 0, 0, 1)


def test_cvml_counts_from_0_and_its_groups_are_not_objects(tmp_path, capsys):
    box = '<box h="20" w="10" xc="50" yc="60"/>'
    (tmp_path / "truth.xml").write_text(
        f'<dataset><frame number="3"><objectlist><object id="0">{box}</object></objectlist>'
        f'<grouplist><group id="1">{box}</group></grouplist></frame></dataset>'
    )
    (tmp_path / "found.txt").write_text("4,7,46,51,10,20,1,-1,-1,-1\n")
    files = [str(tmp_path / "found.txt"), str(tmp_path / "truth.xml")]
    assert main(["eval", "tracks", *files, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["hota"] == 100


@pytest.mark.parametrize(
    "truth",
    [
        "1,1,5.5,5,10,20,1\n1,2,50,5,10,20,0\n",
        "\ufeff1 1 5.5 5 10 20\r\n\r\n",
        "1;1;5,5;5;10;20\n;;;;;\n",
    ],
)
def test_truths_as_people_save_them(tmp_path, truth):
    (tmp_path / "truth.txt").write_bytes(truth.encode())
    (tmp_path / "found.txt").write_text("1,3,5.5,5,10,20\n")
    assert evaluate_tracks(tmp_path / "found.txt", tmp_path / "truth.txt").hota == 100


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,id\n", "line 1 is not MOTChallenge"),
        ("0,1,5,5,10,20\n", "count from 1"),
        ("1,1,5,5,10,20\n1,1,9,9,10,20\n", "more than once"),
        ("", "no boxes"),
    ],
)
def test_unsound_boxes_are_refused(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(VidbwError, match=cause):
        evaluate_tracks(tmp_path / "a.txt", tmp_path / "a.txt")


def mot16(tmp_path, seed):
    """A truth with classes, where TrackEval looks for it, and tracks of everyone in it."""
    found, truth = noisy_tracks(seed)
    classes = np.array([1, 1, 1, 1, 7, 12, 3, 2])[truth[:, 1].astype(int)]
    flags = (classes == 1) & (truth[:, 1] != 3)
    files = tmp_path / "found/vidbw/data/clip.txt", tmp_path / "truth/clip/gt/gt.txt"
    tables = np.c_[found, np.ones(len(found))], np.c_[truth, flags, classes, np.ones(len(truth))]
    for path, table in zip(files, tables, strict=True):
        path.parent.mkdir(parents=True)
        table[:, :2] += 1
        np.savetxt(path, table[table[:, 0] <= truth[:, 0].max()], "%g", ",")
    return files


@pytest.mark.parametrize("seed", range(3))
def test_distractors_excuse_boxes_as_in_trackeval(tmp_path, seed):
    ours = evaluate_tracks(*mot16(tmp_path, seed))
    folders = {"GT_FOLDER": str(tmp_path / "truth"), "TRACKERS_FOLDER": str(tmp_path / "found")}
    dataset = MotChallenge2DBox(
        folders | {"BENCHMARK": "MOT16", "SKIP_SPLIT_FOL": True, "SEQ_INFO": {"clip": 80}}
    )
    raw = dataset.get_raw_seq_data("vidbw", "clip")
    data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
    assert data["num_tracker_dets"] < sum(map(len, raw["tracker_ids"]))
    assert ours.hota == pytest.approx(100 * HOTA().eval_sequence(data)["HOTA"].mean())
    assert ours.false_positives == CLEAR().eval_sequence(data)["CLR_FP"]


@pytest.mark.parametrize(
    ("ending", "has_labels"), [("7,5,0", False), ("7,1", True), ("person", False)]
)
def test_places_on_the_ground_and_cvats_labels_are_no_classes(tmp_path, ending, has_labels):
    (tmp_path / "gt.txt").write_text(f"1,1,5,5,10,20,1,{ending}\n1,2,50,5,10,20,1,1,1\n")
    if has_labels:
        (tmp_path / "labels.txt").write_text("mouse")
    assert evaluate_tracks(tmp_path / "gt.txt", tmp_path / "gt.txt").hota == 100


def square(left, value=255):
    mask = np.zeros((60, 60), np.uint8)
    mask[20:40, left : left + 20] = value
    return mask


def test_outlines_may_be_two_pixels_off_but_regions_may_not():
    near, far = score_masks([square(22)], [square(20)]), score_masks([square(25)], [square(20, 3)])
    assert (near.region_f, near.outline_f) == (pytest.approx(0.9), 1)
    assert far.region_f == 0.75
    assert 0.4 < far.outline_f < 0.6


@pytest.mark.parametrize(("label", "precision"), [(50, 0.5), (85, 1), (170, 1)])
def test_cdnets_labels_and_numbering(tmp_path, label, precision):
    for name, mask in {
        "found/000000.png": square(5, 1) + square(35, 2),
        "found/000001.png": square(0, 0),
        "truth/gt000001.png": square(5) + square(35, label),
        "truth/gt000002.png": square(0, 0),
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(mask).save(tmp_path / name)
    scores = evaluate_masks(tmp_path / "found", tmp_path / "truth")
    assert (scores.frames, scores.region_precision, scores.region_recall) == (2, precision, 1)


def test_the_noise_of_a_jpeg_truth_is_no_object(tmp_path):
    for name in "found/0.png", "truth/0.jpg":
        (tmp_path / name).parent.mkdir()
        Image.fromarray(square(21)).save(tmp_path / name)
    assert evaluate_masks(tmp_path / "found", tmp_path / "truth").region_f == 1
