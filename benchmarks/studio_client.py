"""Ask the studio's server for what its page would."""

import json
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import cv2
import numpy as np


class StudioClient:
    def __init__(self, address: str, clip: str) -> None:
        self._address, self._clip = urlsplit(address), clip
        self._connection = HTTPConnection(self._address.netloc)
        self.work = json.loads(self._ask("GET", f"open?clip={quote(clip)}"))["work"]

    def preview(self, number: int, **look: object) -> None:
        data = np.frombuffer(self._post("preview", {"look": look}, number=number), np.uint8)
        assert cv2.imdecode(data, cv2.IMREAD_UNCHANGED).shape[1::-1] == tuple(self.work["size"])

    def start_job(self, command: str, **work: object) -> None:
        self._post("start_job", work, command=command, overwrite=True)

    def is_busy(self) -> bool:
        status = json.loads(self._ask("GET", "task?kind=job"))
        assert not status["error"], status["error"]
        return status["state"] == "running"

    def close(self) -> None:
        self._connection.close()

    def _post(self, name: str, work: dict[str, object], **more: object) -> bytes:
        asked = {"clip": self._clip, "work": self.work | work, **more}
        return self._ask("POST", name, json.dumps(asked))

    def _ask(self, method: str, name: str, body: str | None = None) -> bytes:
        self._connection.request(method, f"{self._address.path}api/{name}", body)
        response = self._connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return answer
