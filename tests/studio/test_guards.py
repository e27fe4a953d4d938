"""Who may talk to the studio, and which files it will touch."""

import re
import shutil
import signal
import subprocess
import sys

import httpx
import pytest

from vidbw.errors import VidbwError
from vidbw.studio.server import Server

STILL = {"size": [512, 512]}


@pytest.fixture
def outside(folder):
    if sys.platform == "win32":
        pytest.skip("links need a privilege")
    (outside := folder.parent / "footage-private").mkdir()
    shutil.copy(folder / "astronaut.jpg", outside / "secret.jpg")
    (folder / "door").symlink_to(outside)
    (folder / "linked.jpg").symlink_to(outside / "secret.jpg")
    (folder / "dangling.png").symlink_to(outside / "new.png")
    (folder / "frames").mkdir()
    (folder / "frames/1.jpg").symlink_to(outside / "secret.jpg")
    yield outside
    assert [path.name for path in outside.iterdir()] == ["secret.jpg"]


def is_refused(response):
    return response.status_code == 400 and "outside the studio's folder" in response.text


def test_command_prints_a_loopback_address_and_stops_quietly(folder):
    command = [sys.executable, "-m", "vidbw.cli", "studio", folder / "pets.mp4", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as studio:
        try:
            (address,) = re.findall(r"http://127\.0\.0\.1:\d+/[\w-]{24}/", studio.stdout.readline())
            about = httpx.get(f"{address}api/about", timeout=60, trust_env=False).json()
        finally:
            studio.send_signal(signal.SIGTERM)
        assert about["first"] == "pets.mp4"
        assert studio.stderr.read() == ""
    assert studio.returncode == 0 or sys.platform == "win32"


def test_each_launch_has_its_own_token(client, launch, folder):
    with launch(folder) as other:
        paths = ["/", "/api/about", "/js/main.js", f"{other.base_url.path}api/about", "/%C3%A9/"]
    assert {client.get(client.base_url.join(path)).status_code for path in paths} == {403}
    assert client.get("").status_code == 200


def test_other_hosts_and_origins_are_refused(client):
    port = client.base_url.port
    for headers in (
        {"Host": f"studio.example:{port}"},
        {"Host": "localhost.example"},
        {"Origin": "http://studio.example"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        assert client.get("api/about", headers=headers).status_code == 403
        assert client.post("api/cancel", json={"kind": "job"}, headers=headers).status_code == 403
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert client.get("api/about", headers=own).status_code == 200


def test_only_the_page_is_served_as_files(client):
    assert "javascript" in client.get("js/main.js").headers["content-type"]
    for name in ("%2e%2e/api.py", "..%2fapi.py", "pets.mp4"):
        assert client.get(name).status_code == 404


def test_nothing_outside_is_read(client, outside):
    names = ["../footage-private/secret.jpg", str(outside / "secret.jpg")]
    for clip in [*names, "linked.jpg", "door/secret.jpg", "door", "frames"]:
        assert is_refused(client.get("api/open", params={"clip": clip}))
        assert is_refused(client.get("api/frame", params={"clip": clip, "number": 0}))
    for name in ("..", "door", str(outside)):
        assert is_refused(client.get("api/files", params={"folder": name}))
    listed = [entry["name"] for entry in client.get("api/files").json()]
    assert listed == ["frames", "pets.mp4", "astronaut.jpg"]


@pytest.mark.usefixtures("outside")
def test_a_link_that_stays_inside_is_followed(client, folder):
    (folder / "alias.jpg").symlink_to("astronaut.jpg")
    assert client.get("api/open", params={"clip": "alias.jpg"}).json()["clip"]["count"] == 1


def test_nothing_outside_is_written(client, outside):
    def ask(route, command="stylize", output="a.png", work=STILL, **more):
        work = work | {"outputs": {command: [output]}}
        order = {"clip": "astronaut.jpg", "work": work, "command": command, "overwrite": True}
        return client.post(f"api/{route}", json=order | more)

    for output in ("../a.png", f"{outside}/a.png", "door/", "door/{frame}.svg", "dangling.png"):
        assert is_refused(ask("start_job", output=output))
    assert is_refused(ask("save_job", name="door/job.yaml"))
    reporting = STILL | {"outlines": {0: {1: [0, 9]}}, "reports": {"summary": "door/all.csv"}}
    assert is_refused(ask("start_job", "track", work=reporting))
    layered = STILL | {"look": {"layers": str(outside), "scribbles": "linked.jpg"}}
    assert ask("command", work=layered).json().endswith("astronaut.jpg -o a.png --overwrite")


def test_work_is_not_saved_through_a_link(client, folder, outside):
    (folder / "vidbw-studio").symlink_to(outside)
    saving = {"clip": "astronaut.jpg", "work": STILL, "revision": 0}
    assert is_refused(client.post("api/save", json=saving))


def test_launch_faults_are_plain(client, folder, outside):
    with pytest.raises(VidbwError, match="no such file"):
        Server(folder / "missing.mp4")
    with pytest.raises(VidbwError, match="outside the studio's folder"):
        Server(folder / "linked.jpg")
    with pytest.raises(VidbwError, match="is taken"):
        Server(folder, client.base_url.port)


@pytest.mark.parametrize(
    "body",
    [b"", b"[1]", b"\xff", b"[" * 100_000, b'{"clip": "a\\u0000", "number": 0}'],
    ids=["empty", "list", "binary", "deep", "incomplete"],
)
def test_malformed_requests_get_an_error(client, body):
    response = client.post("api/preview", content=body)
    assert response.status_code == 400
    assert response.json()["error"]
