"""Where the weights are kept, how they are downloaded, and how they are checked."""

import hashlib
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidbw.errors import UsageError, VidbwError
from vidbw.networks.catalogue import NETWORKS, Network
from vidbw.progress import progress_bar

if TYPE_CHECKING:
    from tqdm import tqdm

VARIABLE = "VIDBW_NETWORKS"
"""Names a folder for the weights, in place of the hub's cache."""

_FILE = "model.safetensors"
_NO_RUNTIME = (
    "this needs the package onnxruntime, which is not installed. "
    "It comes with vidbw on Python 3.11 to 3.14, and on a Mac from macOS 14."
)
_OFFLINE = (
    f"To work offline, set {VARIABLE} to a folder on another machine, run "
    f"`vidbw networks --fetch` there, copy the folder here, and set {VARIABLE} to the copy."
)
_log = logging.getLogger(__name__)


class NetworkUnavailable(VidbwError):
    """A network cannot be used here: its weights or onnxruntime are not to be had."""


def fetch(names: Iterable[str]) -> None:
    """Make networks ready to run: download those that are missing or damaged.

    A download shows a bar on a terminal, unless the logger `vidbw` is set to WARNING or above.

    Args:
        names: Keys of `NETWORKS`. The hub is not asked about those that are present.

    Raises:
        NetworkUnavailable: The message says what to do, such as how to work offline.
    """
    for network in [_named(name) for name in names]:
        weights_file(network)


def is_present(name: str) -> bool:
    """Return whether the weights of the network `name` are on this machine, and intact."""
    network = _named(name)
    return _is_intact(location(network), network)


def folder() -> Path:
    """Return the folder that the user has named for the weights, or else the hub's cache."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(os.environ.get(VARIABLE) or HF_HUB_CACHE).expanduser()


def location(network: Network) -> Path:
    """Return the place of a network's file, whether or not it is there."""
    if os.environ.get(VARIABLE):
        return folder() / network.name / _FILE
    # The cache's documented layout. The client's own look-up takes 0.15 s to import.
    repository = "--".join(["models", *network.repository.split("/")])
    return folder() / repository / "snapshots" / network.revision / _FILE


def weights_file(network: Network) -> Path:
    """Return a network's checked file, after downloading it if need be."""
    if find_spec("onnxruntime") is None:
        raise NetworkUnavailable(_NO_RUNTIME)
    path = location(network)
    if _is_intact(path, network):
        return path
    is_damaged = os.path.exists(path)  # noqa: PTH110 - Path.exists raises in a closed folder.
    if is_damaged:
        _log.warning("%s is damaged, and will be downloaded again", path)
    path = _download(network, is_damaged)
    if not _is_intact(path, network):
        raise NetworkUnavailable(
            f"the download of {network.name} does not have the published digest, so it is not "
            f"used. Try again.\n{_OFFLINE}"
        )
    return path


def _named(name: str) -> Network:
    if name not in NETWORKS:
        raise UsageError(f"there is no network {name!r}. There are: {', '.join(NETWORKS)}.")
    return NETWORKS[name]


def _download(network: Network, replace: bool) -> Path:
    """The client locks against other processes, and renames only a whole file into place."""
    import huggingface_hub as hub

    title = f"{network.name} ({network.megabytes} MB)"
    try:
        # Offline, this fails at once. The download would first retry for half a minute.
        address = hub.hf_hub_url(network.repository, _FILE, revision=network.revision)
        hub.get_hf_file_metadata(address, token=False)
        _log.info("downloading the network %s. This happens once.", title)
        path = hub.hf_hub_download(  # type: ignore[call-overload]
            network.repository,
            _FILE,
            revision=network.revision,
            local_dir=location(network).parent if os.environ.get(VARIABLE) else None,
            force_download=replace,
            token=False,
            tqdm_class=partial(_download_bar, network.name),
        )
    except Exception as error:  # Its transports' errors have no other base in common.
        if isinstance(error, OSError) and error.errno:
            raise NetworkUnavailable(
                f"the network {title} cannot be saved in {folder()}: {error.strerror}. "
                f"Set {VARIABLE} to a folder that you may write to, and that has room."
            ) from error
        raise NetworkUnavailable(
            f"the network {title} is not on this machine, and the model hub did not supply it "
            f"({type(error).__name__}).\n{_OFFLINE}"
        ) from error
    return Path(path)


def _download_bar(title: str, /, **looks: Any) -> "tqdm[Any]":
    """The hub's Xet transport asks for a second bar, for writing, on the line below."""
    is_hidden = logging.getLogger("vidbw").level > logging.INFO or bool(looks.get("position"))
    counts = {"total": looks.get("total"), "initial": looks.get("initial", 0)}
    return progress_bar(quiet=is_hidden, desc=title, unit="B", unit_scale=True, **counts)


def _is_intact(path: Path, network: Network) -> bool:
    """A file is hashed once. An empty receipt, named after its state, vouches for it afterwards."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    try:
        status = path.stat()
        if status.st_size != network.size:
            return False
        state = ascii((str(path.resolve()), status.st_mtime_ns, status.st_ctime_ns, network.sha256))
        receipt = Path(HF_ASSETS_CACHE, "vidbw", hashlib.sha256(state.encode()).hexdigest())
        if os.path.exists(receipt):  # noqa: PTH110
            return True
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != network.sha256:
                return False
    except OSError:
        return False
    with suppress(OSError):  # Without a receipt, the next run only hashes again.
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()
    return True
