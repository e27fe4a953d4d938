"""Serve the studio on this computer's loopback address."""

import secrets
import socket
from pathlib import Path
from types import FrameType

import uvicorn

from vidbw import interrupts
from vidbw.errors import VidbwError
from vidbw.studio.api import Studio
from vidbw.studio.folder import StudioFolder
from vidbw.studio.guard import Guard
from vidbw.studio.routes import application

_LOOPBACK = "127.0.0.1"


class Server:
    """Listens from the moment that it is made, so its address can be opened at once."""

    def __init__(self, path: Path, port: int = 0) -> None:
        if not path.exists():
            raise VidbwError(f"{path}: no such file or folder.")
        folder, first = (path, None) if path.is_dir() else (path.parent, path.name)
        self._studio = Studio(StudioFolder(folder), first)
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError:
            raise VidbwError(
                f"port {port} is taken or not allowed. Give another --port, or none."
            ) from None
        # Without this, each small answer waits 40 ms for the browser's acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token = secrets.token_urlsafe(18)
        self.address = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/{token}/"
        config = uvicorn.Config(
            Guard(application(self._studio, f"/{token}"), token),
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_config=None,
        )
        self._server = _Uvicorn(config)

    def serve(self) -> None:
        """Answer until Ctrl-C or `stop`. A job that is cut short leaves nothing behind."""
        try:
            self._server.run([self._socket])
        finally:
            self._studio.close()

    def stop(self) -> None:
        """Make `serve` return soon. Any thread or signal handler may call it."""
        self._server.should_exit = True


class _Uvicorn(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second Ctrl-C would cancel the requests in flight, each with a traceback."""
        self.should_exit = True
        interrupts.allow_quitting()
