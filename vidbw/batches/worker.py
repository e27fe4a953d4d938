"""A process of the pool: assignments come in on stdin, and updates go out on stdout."""

import os
import pickle
import threading
from queue import SimpleQueue
from typing import BinaryIO

from vidbw.batches.attempt import Assignment, WorkerUpdate, attempt
from vidbw.runtime import tune_process


def serve() -> None:
    """Attempt each assignment that arrives, until the pipe closes."""
    tune_process()
    # The pipes are moved aside, so that a library that prints or reads cannot garble them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    assignments: SimpleQueue[Assignment] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, assignments), daemon=True).start()

    def send(update: WorkerUpdate) -> None:
        try:
            pickle.dump(update, outgoing)
            outgoing.flush()
        except OSError:
            os._exit(1)

    while True:
        send(attempt(assignments.get(), send))


def _listen(incoming: BinaryIO, assignments: SimpleQueue[Assignment]) -> None:
    """The pipe ends when the batch does, however it dies, and this process ends with it."""
    try:
        while True:
            assignments.put(pickle.load(incoming))
    finally:
        os._exit(1)
