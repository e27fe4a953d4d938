"""The `vidbw` command: its subcommands, messages and exit codes."""

import io
import logging
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError
from pydantic import ValidationError

from vidbw import interrupts
from vidbw.commands.batch import batch
from vidbw.commands.evaluate import evaluate
from vidbw.commands.help import SectionedHelp
from vidbw.commands.media import contours, stylize, track
from vidbw.commands.networks import networks
from vidbw.commands.studio import studio
from vidbw.errors import UsageError, VidbwError
from vidbw.runtime import tune_process
from vidbw.settings.base import Settings

_HELP = """Bold black-and-white video, contours by analogy, and tracking from one outlined frame.

```
vidbw stylize clip.mov -o clip-bw.mp4
vidbw track lobby.mp4 --outlines lobby.json -o tracked.mp4 -o tracks.csv
vidbw studio clip.mov
vidbw stylize --help
```
"""

app = App(
    name="vidbw",
    help=_HELP,
    help_formatter=SectionedHelp(),
    result_action="return_int_as_exit_code_else_zero",
    suppress_keyboard_interrupt=False,
)
_COMMANDS: list[Callable[..., object]] = [stylize, contours, track, studio, batch, networks]
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)
app.command(evaluate)
app.register_install_completion_command()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with `arguments`, or the process's own, and return its exit code."""
    return interrupts.run(lambda: execute(arguments))


def execute(arguments: Sequence[str] | None = None) -> int:
    """Return the exit code. Signals are the caller's to handle."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Users' labels may not fit its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("vidbw")
    logging.basicConfig(format="vidbw: %(message)s")
    log.setLevel(logging.INFO)
    tune_process()
    try:
        return int(app(arguments, exit_on_error=False, print_error=False))
    except CycloptsError as error:
        cause = error.__cause__
        log.error(
            "%s",
            Settings.explain(cause.errors()[0]) if isinstance(cause, ValidationError) else error,
        )
        return 2
    except VidbwError as error:
        log.error("%s", error)
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        log.error("out of memory. Close other programs, or use a smaller picture or --resolution.")
        return 1


if __name__ == "__main__":
    sys.exit(main())
