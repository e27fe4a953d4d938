"""Tracking without outlines: `--find` and `--detections`."""

import csv
import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from staged_scenes import BLUE, RED, Actor, Scene
from track_fixtures import PETS, overlap, pets_ids

import vidbw
from vidbw import Detection, Frame, networks
from vidbw.cli import main
from vidbw.settings.track import TrackOptions
from vidbw.sources import MemorySource
from vidbw.tracking.finding import NothingFound, find_examples
from vidbw.tracking.recorded import RecordedDetector
from vidbw.tracking.setup import learning_samples

SAM, DETR = "sam2.1-hiera-tiny", "detr-resnet-50"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDBW_NETWORKS", str(tmp_path / "networks"))
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", Mock(side_effect=ConnectionError))


def track(*words):
    return main(["track", str(PETS), "--end=20", *words])


def rows(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def boxes_in(scene):
    def detect(frame):
        truth = scene.truth(frame.number)
        places = [np.nonzero(truth == name) for name in np.unique(truth[truth > 0])]
        return [Detection((x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1)) for y, x in places]

    return detect


def frames_of(scene):
    texture = np.random.default_rng(0).integers(0, 30, (25, 40, 1), np.uint8)
    texture = texture.repeat(8, axis=0).repeat(8, axis=1)
    for number in scene.numbers:
        frame = scene.frame(number)
        yield Frame(
            frame.pixels + texture * (scene.truth(number) == 0)[..., None], number, frame.time
        )


@pytest.mark.parametrize(
    ("typed", "kinds"),
    [
        ("People", ("person",)),
        (" cars, Bikes ", ("bicycle", "car")),
        (["buses", "lorries and persons", "bus"], ("person", "bus", "truck")),
        ("sheep;horses", ("horse", "sheep")),
    ],
)
def test_kinds_are_read_as_people_type_them(typed, kinds):
    assert TrackOptions.of(find=typed).find == kinds


@pytest.mark.parametrize("kind", ["mouse", "persn", "", ","])
def test_an_unknown_kind_is_wrong_usage_and_lists_the_kinds(kind, caplog):
    assert track("--find", kind, "-o", "a.csv") == 2
    assert "person, bicycle, car" in caplog.text
    with pytest.raises(vidbw.UsageError, match="giraffe"):
        vidbw.track([np.zeros((9, 9), np.uint8)] * 2, find=kind)


def test_offline_find_says_how_to_get_the_networks(offline, caplog):
    assert track("--find=person", "-o", "a.csv") == 1
    assert "vidbw networks --fetch" in caplog.text
    assert not Path("a.csv").exists()


def test_people_are_found_and_labelled(weights):
    assert track("--find=people", "-o", "masks/", "-o", "a.csv") == 0
    first = vidbw.read_still("masks/000000.png").any(axis=2)
    assert overlap(first, pets_ids() > 0) > 0.7
    assert {row["label"] for row in rows("a.csv")} == {"person"}
    assert min(int(row["id"]) for row in rows("a.csv")) == 1


@pytest.mark.parametrize("turns", [1, -1])
def test_a_camera_on_its_side_gives_examples(weights, walkers, turns, monkeypatch):
    source = MemorySource([np.rot90(it, turns) for it in walkers[::4]], 10)
    detect = vidbw.tracking.finding.detect

    def upright_only(pixels, kinds):
        return detect(pixels, kinds) if np.array_equal(pixels, walkers[0]) else []

    monkeypatch.setattr("vidbw.tracking.finding.detect", upright_only)
    ((_, outline),) = find_examples(source, learning_samples(source), ["person"])
    assert overlap(outline.ids > 0, np.rot90(pets_ids(), turns) > 0) > 0.7


def test_detections_alone_need_no_network(offline, tracked_pets, caplog):
    Path("det.txt").write_text(
        "".join(
            f"{it.frame.number + 1},-1,{left + 1},{top + 1},{width},{height},0.9\n"
            for it in tracked_pets[::5]
            for left, top, width, height in (who.box for who in it.objects)
        )
    )
    outputs = ["-o", "masks/", "-o", "a.csv", "-o", "a.json", "--summary=s.csv", "--events=e.csv"]
    assert track("--detections=det.txt", "--find=person", "--zone=0,0,768,576", *outputs) == 0
    assert caplog.text.count("outlined by motion") == 1
    assert overlap(vidbw.read_still("masks/000000.png").any(axis=2), pets_ids() > 0) > 0.7
    assert rows("a.csv")[0]["label"] == "person"
    for name in "a.csv", "s.csv", "e.csv":
        *_, (column, value) = rows(name)[0].items()
        assert column == "confidence" and 0 < float(value) <= 1
    assert 0 < json.loads(Path("a.json").read_text())["annotations"][0]["score"] <= 1


def test_several_kinds_cannot_label_detections(caplog):
    assert track("--detections=missing.txt", "--find=car,bus", "-o", "a.csv") == 1
    assert "--find has no effect with --detections" in caplog.text
    assert "missing.txt: cannot be read" in caplog.text


def test_a_rare_passer_by_is_found_between_the_samples(offline):
    scene = Scene([Actor([(30.3, 60, 150), (30.9, 260, 150)], RED)], 62)
    source = MemorySource(list(frames_of(scene)), 10)
    samples = source.sample(12)
    assert not any(scene.truth(it.number).any() for it in samples)
    looked_at = Mock(side_effect=boxes_in(scene))
    ((_, outline),) = find_examples(source, samples, [], looked_at)
    assert overlap(outline.ids > 0, scene.truth(outline.frame) > 0) > 0.7
    assert looked_at.call_count < 20


def test_the_frame_with_whole_and_separate_examples_is_chosen(offline):
    paths = [(0, 0, 150), (4, 320, 150)], [(0, 320, 155), (4, 0, 155)]
    scene = Scene([Actor(paths[0], RED), Actor(paths[1], BLUE)], 4)
    source = MemorySource(list(frames_of(scene)), 10)
    ((_, outline),) = find_examples(source, learning_samples(source), [], boxes_in(scene))
    assert 2 <= outline.frame <= 38 and abs(outline.frame - 20) > 1
    assert outline.labels == {1: "object", 2: "object"}


@pytest.mark.parametrize("is_ignored", [False, True])
def test_what_stands_still_or_is_ignored_teaches_nothing(is_ignored):
    scene = Scene([Actor([(0, 40, 190), (4, 280, 190)], RED)], 4)
    source, ignore = MemorySource(list(frames_of(scene)), 10), np.zeros((200, 320), bool)
    ignore[100:] = is_ignored
    parked = RecordedDetector(np.arange(40), np.tile([9.0, 9, 60, 40], (40, 1)), np.ones(40))
    detector = boxes_in(scene) if is_ignored else parked
    with pytest.raises(NothingFound, match="that moves"):
        find_examples(source, learning_samples(source), [], detector, ignore)


def test_a_stream_is_read_on_until_someone_comes(offline, monkeypatch, caplog):
    monkeypatch.setattr("vidbw.sources._BUFFER_BYTES", 60 * 200 * 320 * 3)
    scene = Scene([Actor([(20, 20, 150), (25, 300, 150)], RED)], 26)
    parts = vidbw.TrackerParts(detector=boxes_in(scene))
    tracked = list(vidbw.track(frames_of(scene), parts=parts))
    assert 0 < tracked[0].frame.number <= 200
    assert caplog.text.count("cannot be rewound") == 1
    assert f"starts at frame {tracked[0].frame.number}" in caplog.text
    assert scene.ids_of(tracked, 1) == {1}
    with pytest.raises(NothingFound):
        list(vidbw.track(frames_of(Scene([], 20)), parts=parts))


@pytest.fixture
def plan(monkeypatch):
    """Start a batch of eight inputs but run nothing; return what it fetched, and its workers."""
    monkeypatch.setenv("VIDBW_CORES", "8")
    monkeypatch.setattr("psutil.virtual_memory", lambda: Mock(available=6 << 30))
    monkeypatch.setattr(networks, "is_present", lambda name: False)
    monkeypatch.setattr(networks, "fetch", fetch := Mock())
    monkeypatch.setattr("vidbw.batches.dispatch.Dispatcher.run", Mock())
    monkeypatch.setattr("vidbw.batches.pool._Worker", worker := Mock())
    for name in "abcdefgh":
        for suffix in "mp4", "txt", "json":
            Path(f"{name}.{suffix}").write_text("x")

    def plan(settings, output="out/{stem}.csv"):
        Path("jobs.yaml").write_text(f"jobs: [{{track: '*.mp4', output: '{output}', {settings}}}]")
        vidbw.batch("jobs.yaml")
        return [call.args[0] for call in fetch.call_args_list], worker.call_count

    return plan


@pytest.mark.parametrize(
    ("settings", "fetched", "workers"),
    [
        ("find: [people, car]", [[DETR, SAM]], 3),
        ("find: person, save_model: m.npz", [[DETR, SAM]], 3),
        ("find: person, outlines: a.json", [[DETR]], 3),
        ("outlines: a.json", [], 3),
        ("find: person, detections: '{stem}.txt'", [[SAM]], 3),
        ("outlines: a.json, detections: '{stem}.txt'", [], 6),
    ],
)
def test_a_batch_fetches_once_and_leaves_memory(plan, settings, fetched, workers):
    assert plan(settings) == (fetched, workers)


def test_each_input_has_its_own_detections_and_no_output_replaces_them(plan):
    with pytest.raises(vidbw.UsageError, match="of one input"):
        plan("detections: a.txt")
    with pytest.raises(vidbw.UsageError, match=r"a\.txt"):
        plan("detections: '{stem}.txt', overwrite: true", "{stem}.txt")
