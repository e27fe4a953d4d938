"""What the commands show on the terminal: results and progress."""

import errno
import os
import sys
from threading import RLock
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from cyclopts import Parameter

from vidbw.errors import VidbwError

if TYPE_CHECKING:
    from tqdm import tqdm

Quiet: TypeAlias = Annotated[bool, Parameter(help="Show only warnings and errors.", negative=())]

_BAR_LOCK = RLock()


def say(text: str) -> None:
    """Print a result on standard output. A reader that has gone away is no error."""
    try:
        print(text, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):  # `vidbw ... | head`, or a closed terminal.
            raise VidbwError(f"the results cannot be printed: {error.strerror}") from None
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def progress_bar(*, quiet: bool = False, **looks: Any) -> "tqdm[Any]":
    """Return a bar on standard error that shows only on a terminal. `looks` go to tqdm."""
    from tqdm import tqdm

    # Its own lock is for several processes, and may start one more, that complains at a hang-up.
    tqdm.set_lock(_BAR_LOCK)
    # disable=None hides the bar unless stderr is a terminal.
    return tqdm(disable=quiet or None, leave=False, delay=0.5, **looks)
