"""Outlines land on the frame that they show, or are refused."""

import base64
import json

import cv2
import numpy as np
import pytest
from media_files import ffmpeg
from PIL import Image
from track_fixtures import PETS, PETS_OUTLINE, pets_ids

import vidbw
from vidbw import UsageError, VidbwError, read_outlines
from vidbw.cli import main


@pytest.fixture(scope="module")
def source():
    return vidbw.open_source(PETS)


@pytest.fixture(scope="module")
def rings(tracked_pets):
    """For each frame, a polygon round each person."""

    def ring(mask):
        borders = cv2.findContours(np.uint8(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        return cv2.approxPolyDP(max(borders, key=len), 1, True)[:, 0] + 0.5

    return [
        {who.id: ring(each.ids == who.id) for who in each.objects if (each.ids == who.id).any()}
        for each in tracked_pets
    ]


def coco(path, rings, names):
    """`names` has the true frame of each image."""
    images = [{"id": frame, "file_name": name} for name, frame in names.items()]
    notes = [
        {"image_id": frame, "track_id": id, "segmentation": [ring.ravel().tolist()]}
        for frame in names.values()
        for id, ring in rings[frame].items()
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"images": images, "annotations": notes}))
    return path


def save_frames(folder, tracked, names):
    for name, frame in names.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(tracked[frame].frame.pixels).save(folder / name)


def frames_of(outlines, tracked):
    """The outlines' frames, once it is sure that they show those."""
    for outline in outlines:
        true = tracked[outline.frame].ids
        assert (outline.ids == true)[true > 0].mean() > 0.8
    return [outline.frame for outline in outlines]


LATE = {f"{frame - 11:06d}.jpg": frame for frame in range(12, 48)}


@pytest.mark.parametrize(
    ("file", "images"),
    [
        ("a.json", "images"),
        ("annotations/instances_default.json", "images/default"),
        ("a.json", None),
    ],
)
def test_many_stills_that_are_numbered_from_one(
    tmp_path, source, tracked_pets, rings, file, images
):
    if images:
        save_frames(tmp_path / images, tracked_pets, LATE)
    path = coco(tmp_path / file, rings, LATE)
    assert len(frames_of(read_outlines(path, source), tracked_pets)) == 8
    assert frames_of(read_outlines(path, source, [13, 46]), tracked_pets) == [13, 46]


def test_names_as_ffmpeg_numbers_them(tmp_path, source, tracked_pets, rings, caplog):
    caplog.set_level("INFO", "vidbw")
    path = coco(tmp_path / "a.json", rings, {f"{n + 1:04d}.png": n for n in (0, 20, 40)})
    assert frames_of(read_outlines(path, source), tracked_pets) == [0, 20, 40]
    assert caplog.text.count("named 1 fit frame 0 best") == 1
    assert frames_of(read_outlines(path, source, [20]), tracked_pets) == [20]


@pytest.mark.parametrize("named", [0, 1])
def test_a_mask_named_from_one_is_moved_with_a_notice(tmp_path, source, named, caplog):
    caplog.set_level("INFO", "vidbw")
    (path := tmp_path / f"{named:04d}.png").write_bytes(PETS_OUTLINE.read_bytes())
    assert read_outlines(path, source)[0].frame == 0
    notice = f"{path}: the outlines named 1 fit frame 0 best, so names count frames from 1"
    assert caplog.messages == [notice] * named


def test_a_clip_that_was_trimmed_since(tmp_path, rings, caplog):
    ffmpeg("-i", PETS, "-ss", 1.5, "-frames:v", 60, clip := tmp_path / "a.mp4")
    path = coco(tmp_path / "a.json", rings, {f"{n:04d}.png": n for n in range(0, 50, 10)})
    assert [it.frame for it in read_outlines(path, vidbw.open_source(clip))] == [5, 15, 25]
    assert "its frame 20 is frame 5" in caplog.text


def test_another_recordings_picture_of_the_same_name(tmp_path, source, tracked_pets, rings):
    save_frames(tmp_path / "images", tracked_pets, {"day1/20.jpg": 0, "day2/20.jpg": 20})
    path = coco(tmp_path / "annotations/a.json", rings, {"20.jpg": 20})
    assert frames_of(read_outlines(path, source), tracked_pets) == [20]


def test_every_tenth_frame_numbered_in_a_row_is_refused(tmp_path, source, rings):
    path = coco(tmp_path / "a.json", rings, {f"{n:04d}.png": 10 * n for n in range(5)})
    with pytest.raises(VidbwError, match="says frame 1, but its outlines fit frame 10"):
        read_outlines(path, source)


def test_a_data_set_of_several_recordings(tmp_path, tracked_pets, rings):
    ffmpeg("-i", PETS, "-frames:v", 15, clip := tmp_path / "early.mp4")
    names = {"early/2.jpg": 2, "early/9.jpg": 9, "late/2.jpg": 32, "late/9.jpg": 39}
    path = coco(tmp_path / "a.json", rings, names)
    assert frames_of(read_outlines(path, vidbw.open_source(clip)), tracked_pets) == [2, 9]
    save_frames(tmp_path, tracked_pets, names)  # Under another name, the pictures tell.
    renamed = vidbw.open_source(clip.rename(tmp_path / "other.mp4"))
    assert frames_of(read_outlines(path, renamed), tracked_pets) == [2, 9]


def project(path, rings, *, as_images=False, frame=10):
    """As CVAT exports one: the frames of `pets.mp4` are numbered on from 5 + 4 * 10."""
    tasks = "".join(
        f"<task><id>{id}</id><name>task {id}</name><size>{size}</size><mode>interpolation</mode>"
        f"<subset>{subset}</subset><start_frame>{start}</start_frame><frame_filter>{step}"
        f"</frame_filter><original_size><width>{width}</width><height>576</height>"
        f"</original_size><source>{name}</source></task>"
        for id, name, subset, size, start, step, width in (
            (9, "hall.mp4", "Test", 300, 0, "", 1024),
            (3, "door.mp4", "Train", 10, 5, "step=4", 768),
            (4, "pets.mp4", "Train", 100, 0, "", 768),
        )
    )
    body = ""
    for task, number, shown in (3, 9, 30), (4, 45 + frame, frame):
        points = {id: ";".join(f"{x},{y}" for x, y in it) for id, it in rings[shown].items()}
        if as_images:
            body += f'<image name="frame_{number:06d}" task_id="{task}" width="768" height="576">'
            body += "".join(f'<polygon points="{it}"/>' for it in points.values()) + "</image>"
        else:
            for id, it in points.items():
                shape = f'<polygon frame="{number}" points="{it}"/>'
                body += f'<track id="{id}" task_id="{task}">{shape}</track>'
    meta = f"<meta><project><tasks>{tasks}</tasks></project></meta>"
    path.write_text(f"<annotations>{meta}{body}</annotations>")
    return path


@pytest.mark.parametrize("as_images", [False, True])
def test_a_cvat_project_gives_the_footages_own_task(tmp_path, source, rings, as_images):
    path = project(tmp_path / "a.xml", rings, as_images=as_images)
    assert [outline.frame for outline in read_outlines(path, source)] == [10]
    ffmpeg("-i", PETS, "-c", "copy", tmp_path / "renamed.mp4")
    with pytest.raises(VidbwError, match=r"several videos \('hall.mp4'.*'renamed'"):
        read_outlines(path, vidbw.open_source(tmp_path / "renamed.mp4"))


@pytest.mark.parametrize("wrong", [1, 5, 40, 99])
@pytest.mark.parametrize("look", ["null", "format=gray", "lutyuv=y=16+val/6:u=128:v=128"])
def test_a_mask_of_another_frame_is_refused(tmp_path, wrong, look):
    ffmpeg("-i", PETS, "-vf", look, "-preset", "ultrafast", clip := tmp_path / "a.mp4")
    assert read_outlines(PETS_OUTLINE, vidbw.open_source(clip), [0])[0].frame == 0
    with pytest.raises(VidbwError, match=f"--frame says {wrong}, but its outlines fit frame 0"):
        read_outlines(PETS_OUTLINE, vidbw.open_source(clip), [wrong])


def test_outlines_can_be_taken_on_trust(source, tmp_path, caplog):
    assert read_outlines(PETS_OUTLINE, source, [40], trust_outlines=True)[0].frame == 40
    flags = [f"--outlines={PETS_OUTLINE}", "--frame=9", "--end=10", "--trust-outlines"]
    assert main(["track", str(PETS), *flags, "-o", str(tmp_path / "a.csv")]) == 0
    assert "fit" not in caplog.text


def test_labelmes_picture_is_held_against_the_frame(tmp_path, source, tracked_pets):
    save_frames(tmp_path, tracked_pets, {"shot.jpg": 9})
    left, top, width, height = tracked_pets[9].objects[0].box
    corners = [[left, top], [left + width, top + height]]
    inside = base64.b64encode((tmp_path / "shot.jpg").read_bytes()).decode()
    document = {"shapes": [{"points": corners, "shape_type": "rectangle"}], "imageData": inside}
    (path := tmp_path / "a.json").write_text(json.dumps(document))
    assert read_outlines(path, source, [9])[0].frame == 9
    for wrong in 10, 60:
        with pytest.raises(VidbwError, match=f"shows frame 9, not {wrong}"):
            read_outlines(path, source, [wrong])


@pytest.mark.parametrize("kind", [list, iter])
def test_the_api_checks_its_outlines_too(walkers, kind):
    with pytest.raises(UsageError, match="frame 20 fit frame 0"):
        next(vidbw.track(kind(walkers), pets_ids(), frame=20))


def test_outlines_of_other_footage_teach_nothing(walkers):
    with pytest.raises(VidbwError, match="frame 0 shows only the ground"):
        next(vidbw.track(walkers, np.roll(pets_ids(), (230, -230), (0, 1))))
