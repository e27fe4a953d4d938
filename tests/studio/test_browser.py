"""The studio as a user meets it, in Chromium."""

import shutil
import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from vidbw.cli import main
from vidbw.io.annotations import read_outlines
from vidbw.io.sources import open_source

PEOPLE = np.array(Image.open(Path(__file__).parents[2] / "samples/pets-outline.png"))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def enter(page, label, text):
    field = page.get_by_role("textbox", name=label, exact=True)
    field.fill(text)
    field.press("Enter")


def until(page, condition):
    """Wait until an expression is true of the page's state."""
    page.evaluate("import('./js/state.js').then(({ state }) => { window.state = state; })")
    deadline = time.monotonic() + 240
    while not page.evaluate(f"Boolean({condition})"):
        assert time.monotonic() < deadline, condition
        assert not page.locator(".notice.error").all_inner_texts()
        page.wait_for_timeout(30)


def settle(page):
    until(page, "state.shown?.frame === state.frame && !state.shown.isRough && !state.saving")


def on_screen(page, x, y):
    view = page.evaluate("import('./js/stage.js').then(({ view }) => view)")
    stage = page.get_by_role("img", name="The picture").bounding_box()
    return stage["x"] + view["x"] + x * view["scale"], stage["y"] + view["y"] + y * view["scale"]


def click(page, *points):
    settle(page)
    for point in points:
        page.mouse.click(*on_screen(page, *point))


def drag(page, start, end):
    settle(page)
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=4)
    page.mouse.up()


def saved_outlines(page, folder, clip="pets.mp4"):
    settle(page)
    path = folder / "vidbw-studio" / clip / "outlines.json"
    return read_outlines(path, open_source(folder / clip))


def run_here_and_as_a_batch(page, folder, job):
    button(page, "Save job").click()
    expect(page.get_by_text(f"vidbw batch {job}")).to_be_visible()
    button(page, "Run the job").click()
    until(page, "state.tasks.job && state.tasks.job.state !== 'running'")
    assert "Wrote out" in page.get_by_role("tabpanel").inner_text()
    shutil.move(folder / "out", folder / "studio")
    assert main(["batch", str(folder / job), "--workers", "1"]) == 0
    ours, theirs = (
        {path.name: path.read_bytes() for path in (folder / name).rglob("*.*")}
        for name in ("studio", "out")
    )
    assert ours == theirs
    return ours


def test_from_the_sample_to_a_job_that_batch_runs_to_the_same_tracks(page, folder):
    button(page, "pets.mp4").click()
    enter(page, "Frame number", "39")
    button(page, "End here").click()
    page.get_by_role("tab", name="Track").click()
    until(page, "state.proposals[state.frame]?.length >= 3 && !state.searches")

    enter(page, "Frame number", "0")
    button(page, "Propose here").click()
    until(page, "state.proposals[0]")
    first, second = (np.argwhere(id == PEOPLE)[:, ::-1] for id in (1, 2))
    click(page, np.median(first, axis=0))
    drag(page, second.min(axis=0) - 6, second.max(axis=0) + 6)
    button(page, "Accept all").click()
    enter(page, "Name of object 1", "<i>walker</i>")
    (outline,) = saved_outlines(page, folder)
    assert outline.labels[1] == "<i>walker</i>"
    for id in (1, 2, 3):
        assert (outline.ids[id == PEOPLE] == id).mean() > 0.7

    button(page, "Counting line").click()
    drag(page, (330, 150), (330, 420))
    enter(page, "Name of line 1", "path")
    button(page, "Ignore a region").click()
    drag(page, (0, 480), (200, 570))
    button(page, "Counting zone").click()
    click(page, (500, 200), (700, 200), (700, 400), (500, 200))

    button(page, "Try the next 5 seconds").click()
    expect(page.get_by_text("tracks in 40 frames")).to_contain_text("line path:")
    button(page, "Pause").click()
    enter(page, "Frame number", "8")
    button(page, "Correct this frame").click()
    assert [set(o.labels) >= {1, 2, 3} for o in saved_outlines(page, folder)] == [True, True]
    button(page, "Try again").click()
    button(page, "Pause").click()

    page.get_by_role("tab", name="Export").click()
    enter(page, "Name of output 1", "out/masks/")
    expect(page.locator(".command")).to_contain_text("--line path=330,150,330,420 --zone ")
    files = run_here_and_as_a_batch(page, folder, "pets-track.yaml")
    assert len(files) == 41
    assert b"<i>walker</i>" in files["pets-tracks.csv"]


def test_drawing_is_exact_and_survives_undo_and_a_reload(page, folder):
    button(page, "astronaut.jpg").click()
    settle(page)
    page.keyboard.press("2")
    page.keyboard.press("p")
    click(page, (250, 250), (262, 250), (262, 280), (250, 280))
    page.keyboard.press("Enter")
    wanted = np.zeros((512, 512), int)
    wanted[250:280, 250:262] = 1
    assert np.array_equal(saved_outlines(page, folder, "astronaut.jpg")[0].ids, wanted)

    for key in "fe[[[[[[":
        page.keyboard.press(key)
    drag(page, (248.5, 260.5), (264.5, 260.5))
    wanted[260] = 0
    page.keyboard.press("b")
    page.keyboard.press("n")
    drag(page, (255.5, 270.5), (255.5, 282.5))
    wanted[270:283, 255] = 2
    button(page, "Delete object 1").click()
    for key in "ControlOrMeta+z", "ControlOrMeta+z", "ControlOrMeta+Shift+z":
        page.keyboard.press(key)
    assert np.array_equal(saved_outlines(page, folder, "astronaut.jpg")[0].ids, wanted)

    page.wait_for_url("**/#*tab=track*")
    page.reload()
    expect(page.get_by_role("list", name="Objects").get_by_role("listitem")).to_have_count(2)


def test_a_look_is_tuned_previewed_and_saved(page, folder):
    button(page, "pets.mp4").click()
    button(page, "Noir").click()
    asked = []
    page.on("request", lambda r: r.url.endswith("/preview") and asked.append(r.post_data_json))
    page.get_by_role("slider", name="Radius").evaluate("""async (slider) => {
        for (let stop = 60; stop <= 100; stop++) {
            slider.value = stop;
            slider.dispatchEvent(new Event("input"));
            await null;
        }
        slider.dispatchEvent(new Event("change"));
    }""")
    until(page, "state.still?.key.includes(state.work.look)")
    radius = int(page.get_by_label("Radius value").input_value())
    assert len(asked) <= 3
    assert asked[-1]["work"]["look"] == {"preset": "noir", "radius": radius}

    enter(page, "Threshold value", "9")
    expect(page.get_by_role("alert").filter(has_text="threshold: input should be")).to_be_visible()
    button(page, "Reset threshold").click()

    for key in ["ArrowRight"] * 4 + ["ArrowLeft", "o"]:
        page.keyboard.press(key)
    expect(page.get_by_text("A still is drawn alone")).to_be_visible()
    button(page, "Scribble paper").click()
    drag(page, (100, 450), (200, 450))
    button(page, "Preview 3 seconds in motion").click()
    until(page, "state.playing && state.shown.art && state.frame === 3")

    page.keyboard.press("3")
    enter(page, "Name of output 1", "out/")
    button(page, "Copy command").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert f"vidbw stylize pets.mp4 -o out/ --preset noir --radius {radius} --scribbles " in copied
    assert len(run_here_and_as_a_batch(page, folder, "pets-stylize.yaml")) == 4
    assert np.array(Image.open(folder / "out/000003.png").convert("L"))[450, 150] == 255


def test_every_setting_has_a_control_and_every_control_a_name(page, client, folder):
    name = "<img src=x> & 'é'.jpg" if Path.cwd().anchor == "/" else "& 'é'.jpg"
    shutil.copy(folder / "astronaut.jpg", folder / name)
    page.reload()
    button(page, name).click()
    settle(page)
    expect(button(page, name)).to_be_visible()
    about = client.get("api/about").json()
    for setting in {*about["look"], *about["curves"]} - {"preset"}:
        assert page.locator(f"#setting-{setting}").count() == 1
    nameless = page.locator("button, input, select").evaluate_all("""(nodes) => nodes
        .filter((node) => !(node.ariaLabel || node.labels.length || node.textContent))
        .map((node) => node.outerHTML)""")
    assert nameless == []


def test_a_photograph_gets_a_subject(page, folder, monkeypatch):
    monkeypatch.setattr("vidbw.subjects.find_subject", lambda *_: None)
    mask = np.triu(np.ones((512, 512), bool))
    Image.fromarray(mask).save(folder / "mask.png")
    button(page, "astronaut.jpg").click()
    button(page, "Portrait").click()
    expect(page.get_by_text("No subject was found")).to_be_visible()
    page.locator("summary", has_text="Subject").click()
    expect(page.locator("#setting-subject")).to_have_value("auto")
    expect(page.locator("#setting-background")).to_have_value("paper")
    enter(page, "Subject", "mask.png")
    page.locator("#setting-background").select_option("transparent")
    expect(page.get_by_text("No subject was found")).to_be_hidden()

    page.get_by_role("tab", name="Export").click()
    enter(page, "Name of output 1", "out/a.png")
    run_here_and_as_a_batch(page, folder, "astronaut-stylize.yaml")
    assert ((np.array(Image.open(folder / "out/a.png"))[..., 3] > 127) == mask).all()
