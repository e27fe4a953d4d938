"""What the commands print on the terminal."""

import errno
import os
import sys
from typing import Annotated, TypeAlias

from cyclopts import Parameter

from vidbw.errors import VidbwError

Quiet: TypeAlias = Annotated[bool, Parameter(help="Show only warnings and errors.", negative=())]


def say(text: str) -> None:
    """Print a result on standard output. A reader that has gone away is no error."""
    try:
        print(text, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):  # `vidbw ... | head`, or a closed terminal.
            raise VidbwError(f"the results cannot be printed: {error.strerror}") from None
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
