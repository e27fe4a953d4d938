"""A process of the pool: orders come in on stdin, and news goes out on stdout."""

import os
import pickle
import threading
from queue import SimpleQueue
from typing import BinaryIO

from vidbw.batches.attempt import Order, Receipt, attempt


def serve() -> None:
    # The pipes are moved aside, so that a library that prints or reads cannot garble them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    orders: SimpleQueue[Order] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, orders), daemon=True).start()

    def send(news: Receipt | float) -> None:
        try:
            pickle.dump(news, outgoing)
            outgoing.flush()
        except OSError:
            os._exit(1)

    while True:
        send(attempt(orders.get(), send))


def _listen(incoming: BinaryIO, orders: SimpleQueue[Order]) -> None:
    """The pipe ends when the batch does, however it dies, and this process ends with it."""
    try:
        while True:
            orders.put(pickle.load(incoming))
    finally:
        os._exit(1)
