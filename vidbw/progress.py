"""Progress bars."""

from threading import RLock
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

_BAR_LOCK = RLock()


def progress_bar(*, quiet: bool = False, **looks: Any) -> "tqdm[Any]":
    """Return a bar on standard error that shows only on a terminal. `looks` go to tqdm."""
    from tqdm import tqdm

    # Its own lock is for several processes, and may start one more, that complains at a hang-up.
    tqdm.set_lock(_BAR_LOCK)
    # disable=None hides the bar unless stderr is a terminal.
    return tqdm(disable=quiet or None, leave=False, delay=0.5, **looks)
