import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from vidbw.studio.server import Server

SAMPLES = Path(__file__).parents[2] / "samples"
PATIENCE = 240  # Seconds, enough for a first run to compile.
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture
def folder(tmp_path):
    """The studio's folder. What lies beside it is out of bounds."""
    (folder := tmp_path / "footage").mkdir()
    for name in ("pets.mp4", "astronaut.jpg"):
        shutil.copy(SAMPLES / name, folder)
    return folder


@pytest.fixture
def launch():
    @contextmanager
    def serving(path):
        server = Server(path)
        thread = Thread(target=server.serve)
        thread.start()
        try:
            with httpx.Client(base_url=server.address, timeout=PATIENCE, trust_env=False) as client:
                yield client
        finally:
            server.stop()
            thread.join()

    return serving


@pytest.fixture
def client(launch, folder):
    with launch(folder) as client:
        yield client


# Playwright runs an event loop in the tests' own thread, so it must not outlive its module.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("the studio's browser tests need `chromium` on PATH (Debian: apt install chromium)")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser, client):
    """The studio at a laptop's size. It may ask only its own server, and no script may fail."""
    faults, address = [], str(client.base_url)
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
        page.goto(address)
        yield page
    assert not faults
