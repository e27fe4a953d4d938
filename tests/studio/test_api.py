"""What the studio shows and saves is what the commands read and write."""

import io
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from PIL import Image

from vidbw.cli import main
from vidbw.frames import Size
from vidbw.io.annotations import read_outlines
from vidbw.io.sources import open_source
from vidbw.studio.frame_cache import FrameCache
from vidbw.studio.shapes import mask_of, shape_of
from vidbw.studio.tasks import LatestOnly

SAMPLES = Path(__file__).parents[2] / "samples"
SIZE = Size(768, 576)


def post(client, route, clip="pets.mp4", work=None, **more):
    body = {"clip": clip, "work": {"size": SIZE} | (work or {}), **more}
    return client.post(f"api/{route}", json=body)


def pixels(picture):
    return np.array(
        Image.open(io.BytesIO(picture.content) if hasattr(picture, "content") else picture)
    )


def box(left, top, width, height, size=SIZE):
    return shape_of(np.ones((height, width), bool), (left, top), size)


def awaited(client, kind, is_ready=lambda task: task["state"] != "running"):
    while not is_ready(task := client.get("api/task", params={"kind": kind}).json()):
        time.sleep(0.02)
    return task


def type_in(command_line, monkeypatch):
    (_, folder), (_, *arguments) = map(shlex.split, command_line.splitlines())
    monkeypatch.chdir(folder)
    assert main(arguments) == 0


def test_frames_are_the_same_in_any_order(folder):
    source = open_source(folder / "pets.mp4")
    frames, cache = list(source.frames()), FrameCache(source)
    for number in (0, 1, 70, 69, 68, 99, 5, 30, 29, 71, 98):
        assert np.array_equal(cache.frame(number).pixels, frames[number].pixels)
    cache.close()


def test_previews_are_what_the_copied_command_writes(client, folder, monkeypatch):
    work = {
        "look": {"preset": "paper", "binary": False, "temporal": 1, "resolution": 300}
        | {"brightness": -0.5, "accent": "#d02020", "paper_colour": "transparent"},
        "scribbles": {"ink": box(400, 300, 40, 8), "paper": box(100, 500, 40, 8)},
        "start": 20,
        "end": 24,
        "outputs": {"stylize": ["my frames/"]},
    }
    assert post(client, "save", work=work, revision=0).is_success
    type_in(post(client, "command", work=work, command="stylize").json(), monkeypatch)
    written = [pixels(path) for path in sorted((folder / "my frames").iterdir())]

    assert np.array_equal(pixels(post(client, "preview", work=work, number=20)), written[0])
    assert written[0][304, 420, 3] == 255 and written[0][504, 120, 3] == 0
    post(client, "start_motion", work=work, first=20)
    assert awaited(client, "motion")["result"] == {"first": 20, "end": 24}
    moving = [pixels(client.get("api/motion_frame", params={"place": n})) for n in range(4)]
    assert np.array_equal(moving, written)


def test_a_stencil_and_its_layers_are_the_commands(client, folder):
    work = {"size": (512, 512), "look": {"preset": "stencil", "bridges": True}}
    flags = ["--preset", "stencil", "--bridges", "--layers", str(folder)]
    assert main(["stylize", str(folder / "astronaut.jpg"), "-o", f"{folder}/a.png", *flags]) == 0
    for layer, name in (None, "a.png"), ("base", "base.png"):
        preview = post(client, "preview", "astronaut.jpg", work, number=0, layer=layer)
        assert np.array_equal(pixels(preview), pixels(folder / name))


def test_requests_that_were_overtaken_are_dropped():
    newest, entered, release = LatestOnly(), Event(), Event()
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(newest.run, lambda: (entered.set(), release.wait(), "first")[-1])]
        entered.wait()
        for name in ("second", "third", "last"):
            calls.append(pool.submit(newest.run, name.__str__))
            while newest._newest < len(calls) - 1:
                time.sleep(0.001)
        release.set()
    assert [call.result() for call in calls] == ["first", None, None, "last"]


def test_outlines_are_saved_without_loss(client, folder):
    ids = np.random.default_rng(0).integers(0, 3, SIZE[::-1]) * 7
    ids[10:-10] = 0
    shapes = {id: shape_of(ids == id, (0, 0), SIZE) for id in (7, 14)}
    work = {"outlines": {42: shapes, 3: {7: box(5, 5, 1, 1)}}, "names": {7: '<b>"Zoë"'}}
    assert post(client, "save", work=work, revision=0).is_success
    saved = folder / "vidbw-studio/pets.mp4/outlines.json"
    early, late = read_outlines(saved, open_source(folder / "pets.mp4"))
    assert (early.frame, np.argwhere(early.ids == 7).tolist()) == (3, [[5, 5]])
    assert (late.frame, late.labels) == (42, {7: '<b>"Zoë"', 14: "object"})
    assert np.array_equal(late.ids, ids)


def test_work_outlives_the_launch_and_a_stale_tab_cannot_overwrite_it(client, launch, folder):
    assert post(client, "save", work={"look": {"radius": 9}}, revision=0).is_success
    assert "another tab" in post(client, "save", revision=0).json()["error"]
    with launch(folder) as later:
        opened = later.get("api/open", params={"clip": "pets.mp4"}).json()
        assert opened["work"]["look"] == {"radius": 9}
        assert post(later, "save", revision=opened["revision"]).is_success


@pytest.mark.parametrize("text", ["{", '{"version": 2, "size": [768, 576]}', '{"size": [9, 9]}'])
def test_work_that_cannot_be_used_is_left_alone(client, folder, text):
    (path := folder / "vidbw-studio/pets.mp4/work.json").parent.mkdir(parents=True)
    path.write_text(text)
    error = client.get("api/open", params={"clip": "pets.mp4"}).json()["error"]
    assert error.startswith("vidbw-studio") and "afresh" in error
    assert not post(client, "save", revision=0).is_success
    assert path.read_text() == text


def test_errors_have_the_command_lines_words(client, folder, monkeypatch, caplog):
    monkeypatch.chdir(folder)
    (folder / "broken.mp4").write_text("no video")
    shown = [
        client.get("api/open", params={"clip": "broken.mp4"}).json()["error"],
        post(client, "preview", work={"look": {"min_feature": "2mm"}}, number=0).json()["error"],
    ]
    main(["stylize", "broken.mp4", "-o", "a.mp4"])
    main(["stylize", "pets.mp4", "-o", "a.mp4", "--min-feature", "2mm"])
    assert shown == caplog.messages


def test_a_cancelled_job_leaves_nothing(client, folder):
    order = {"work": {"outputs": {"stylize": ["out/a.mp4"]}}, "command": "stylize"}
    post(client, "start_job", **order)
    assert "A job is running" in post(client, "start_job", **order).json()["error"]
    awaited(client, "job", lambda task: task["done"] or task["error"])
    client.post("api/cancel", json={"kind": "job"})
    assert awaited(client, "job")["state"] == "cancelled"
    assert sorted(path.name for path in folder.iterdir()) == ["astronaut.jpg", "pets.mp4"]


def test_a_saved_job_is_not_replaced_unasked(client, folder):
    order = {"work": {"outputs": {"stylize": ["a.mp4"]}}, "command": "stylize", "name": "a.yaml"}
    (folder / "a.yaml").write_text("mine")
    assert "already exists" in post(client, "save_job", **order).json()["error"]
    assert (folder / "a.yaml").read_text() == "mine"


def test_a_box_cuts_out_someone_without_any_motion(client):
    asked = {"clip": "pets.mp4", "number": 0, "box": [244, 212, 292, 316]}
    found = mask_of(client.post("api/cut_out", json=asked).json(), SIZE)
    ids = pixels(SAMPLES / "pets-outline.png")
    person = ids == ids[250, 268]
    assert (found & person).sum() > 0.7 * (found | person).sum()


def test_a_look_with_people_begins_as_the_job_does(client, folder):
    ids = pixels(SAMPLES / "pets-outline.png")
    work = {
        "outlines": {0: {id: shape_of(ids == id, (0, 0), SIZE) for id in (1, 2, 3)}},
        "picks_people": True,
        "end": 12,
        "outputs": {"stylize": ["out/"]},
    }
    post(client, "start_job", work=work, command="stylize")
    assert awaited(client, "job")["result"]["frames"] == 12
    preview = pixels(post(client, "preview", work=work, number=0))
    assert np.array_equal(preview, pixels(folder / "out/000000.png"))
    assert not np.array_equal(preview, pixels(post(client, "preview", number=0)))


def test_a_subject_is_found_once_and_previewed_as_it_is_written(client, folder, monkeypatch):
    cover, calls = np.triu(np.full((512, 512), 255, np.uint8)), []
    monkeypatch.setattr("vidbw.subjects.find_subject", lambda *hints: calls.append(hints) or cover)
    Image.fromarray(cover.T).save(folder / "astronaut-mask.png")
    Image.fromarray(cover.T).save(folder.parent / "outside.png")

    def work(**look):
        return {"size": (512, 512), "look": look, "outputs": {"stylize": ["a.png"]}}

    def preview(**look):
        return post(client, "preview", "astronaut.jpg", work(**look), number=0)

    asked = {"clip": "astronaut.jpg", "number": 0, "preset": "portrait"}
    assert client.get("api/thumbnail", params=asked).is_success
    assert not calls
    assert preview(preset="portrait").content != preview(preset="portrait", radius=9).content
    assert len(calls) == 1
    assert not preview(subject="../outside.png").is_success
    assert (
        "for photographs"
        in post(client, "preview", work={"look": {"subject": "auto"}}, number=0).text
    )

    look = {"subject": "{stem}-mask.png", "background": "transparent"}
    type_in(
        post(client, "command", "astronaut.jpg", work(**look), command="stylize").json(),
        monkeypatch,
    )
    assert np.array_equal(pixels(preview(**look)), pixels(folder / "a.png"))
