"""Fetching, through the real client, from a stand-in for the hub that has one small file."""

import hashlib
import logging
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from unittest.mock import Mock

import pytest

from vidbw import networks
from vidbw.errors import UsageError
from vidbw.networks import store

DATA = bytes(range(256)) * 8000
DIGEST, REVISION = hashlib.sha256(DATA).hexdigest(), "a" * 40
TOY = networks.Network("toy", "maker/toy", REVISION, DIGEST, len(DATA), "MIT", "is for tests")
COMMAND = f"""
import sys
from vidbw.networks import NETWORKS, Network
NETWORKS.clear()
NETWORKS["toy"] = {TOY!r}
from vidbw.cli import main
sys.exit(main(["networks", *sys.argv[1:]]))
"""
needs_runtime = pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs onnxruntime")


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        is_known = self.path == f"/maker/toy/resolve/{REVISION}/model.safetensors"
        self.server.requests += is_known
        self.send_response(self.server.status if is_known else 404)
        self.send_header("Content-Length", str(len(DATA) if is_known else 0))
        self.send_header("ETag", f'"{DIGEST}"')
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()
        return is_known

    def do_GET(self):
        if self.do_HEAD():
            self.server.downloads += 1
            self.wfile.write(self.server.data)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.data, server.status, server.requests, server.downloads = DATA, 200, 0, 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(hub, tmp_path):
    def run(*flags, **variables):
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "VIDBW_"))}
        ours = {
            "HF_HOME": tmp_path / "home",
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "no_proxy": "127.0.0.1",
        }
        environment = kept | {name: str(value) for name, value in (ours | variables).items()}
        command = [sys.executable, "-c", COMMAND, *flags]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


@pytest.fixture(params=["cache", "folder"])
def place(request, tmp_path):
    return {store.VARIABLE: tmp_path / "nets"} if request.param == "folder" else {}


@needs_runtime
def test_a_network_is_downloaded_once(run, hub, place):
    listed = run(**place)
    assert listed.stdout.split()[:5] == ["toy", "2", "MB", "MIT", "missing"]
    assert hub.requests == 0
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: run("--fetch", **place), range(2)))
    assert [(done.returncode, "present" in done.stdout) for done in both] == [(0, True)] * 2
    assert "toy (2 MB)" in both[0].stderr + both[1].stderr
    assert hub.downloads == 1
    requests, again = hub.requests, run("--fetch", **place)
    assert (again.returncode, again.stderr, hub.requests) == (0, "", requests)


@needs_runtime
@pytest.mark.parametrize("damaged", [DATA[:1000], DATA[::-1]], ids=["short", "changed"])
def test_a_damaged_file_is_replaced(run, place, tmp_path, damaged):
    first = run("--fetch", "--quiet", **place)
    assert (first.returncode, first.stdout, first.stderr) == (0, "", "")
    (path,) = tmp_path.rglob("model.safetensors")
    path.write_bytes(damaged)
    done = run("--fetch", **place)
    assert done.returncode == 0 and "is damaged" in done.stderr
    assert path.read_bytes() == DATA


@needs_runtime
def test_a_download_with_another_digest_is_refused(run, hub):
    hub.data = DATA[::-1]
    done = run("--fetch")
    assert done.returncode == 1 and "published digest" in done.stderr
    hub.data = DATA
    assert run("--fetch").returncode == 0


@needs_runtime
def test_the_advice_for_working_offline_works(run, hub, tmp_path):
    assert run("--fetch", VIDBW_NETWORKS=tmp_path / "there").returncode == 0
    hub.status = 403
    refused = run("--fetch", "--quiet")
    assert refused.returncode == 1 and len(refused.stderr.splitlines()) == 2
    assert "VIDBW_NETWORKS" in refused.stderr and "vidbw networks --fetch" in refused.stderr
    copy = (tmp_path / "there").rename(tmp_path / "here")
    done = run("--fetch", VIDBW_NETWORKS=copy, HF_HUB_OFFLINE=1)
    assert done.returncode == 0 and "present" in done.stdout


@needs_runtime
def test_a_folder_that_cannot_be_made_is_named(run, tmp_path):
    (tmp_path / "file").touch()
    done = run("--fetch", "--quiet", VIDBW_NETWORKS=tmp_path / "file/nets")
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
    assert f"cannot be saved in {tmp_path / 'file/nets'}" in done.stderr


@pytest.mark.parametrize(("receipts", "hashings"), [("receipts", 1), ("file/receipts", 2)])
def test_a_file_is_hashed_once_if_that_can_be_noted(tmp_path, monkeypatch, receipts, hashings):
    (tmp_path / "file").touch()
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/model.safetensors").write_bytes(DATA)
    monkeypatch.setenv(store.VARIABLE, str(tmp_path))
    monkeypatch.setitem(networks.NETWORKS, "toy", TOY)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / receipts))
    calls, digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *it: calls.append(it) or digest(*it))
    assert networks.is_present("toy") and networks.is_present("toy")
    assert len(calls) == hashings
    assert os.listdir(tmp_path / "toy") == ["model.safetensors"]  # noqa: PTH208


def test_without_the_runtime_nothing_is_downloaded(monkeypatch):
    monkeypatch.setattr(store, "find_spec", lambda name: None)
    monkeypatch.delattr(store, "_download")
    with pytest.raises(networks.NetworkUnavailable, match="onnxruntime"):
        networks.fetch(networks.NETWORKS)


@pytest.mark.parametrize("quiet", [False, True])
def test_the_bar_suits_the_transport_that_the_real_hub_uses(quiet, monkeypatch, caplog):
    from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    caplog.set_level(logging.WARNING if quiet else logging.NOTSET, "vidbw")
    bar = partial(store._download_bar, "toy")
    report = Mock(total_bytes=100, total_bytes_completed=30, total_transfer_bytes_completed=40)
    report.total_bytes_completion_rate = report.total_transfer_bytes_completion_rate = 1.0
    looks = {"reconstruction_desc": "", "total": 100, "log_level": 0, "tqdm_class": bar}
    with XetDownloadProgressReporter(**looks) as reporter:
        reporter.update_progress(report)
        assert (reporter.transfer_bar.n, reporter.reconstruction_bar.n) == (0 if quiet else 40, 0)


def test_an_unknown_name_lists_the_known():
    with pytest.raises(UsageError, match="dinov2-small"):
        networks.fetch(["yolo"])


def test_the_plain_look_loads_none_of_this():
    program = (
        "import sys, numpy, vidbw, vidbw.cli; vidbw.stylize(numpy.zeros((32, 32), 'uint8'));"
        "print({'huggingface_hub', 'onnxruntime', 'safetensors'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
