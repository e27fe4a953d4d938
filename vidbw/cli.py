"""The `vidbw` command: its subcommands, messages and exit codes."""

import io
import logging
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError
from pydantic import ValidationError

from vidbw.commands.batch import batch
from vidbw.commands.contours import contours
from vidbw.commands.evaluate import evaluate
from vidbw.commands.studio import studio
from vidbw.commands.stylize import stylize
from vidbw.commands.track import track
from vidbw.errors import UsageError, VidbwError
from vidbw.settings.base import Settings

app = App(
    name="vidbw",
    help="Bold black-and-white video, contours by analogy, and tracking from one outlined frame.",
    result_action="return_int_as_exit_code_else_zero",
    suppress_keyboard_interrupt=False,
)
app.command(stylize)
app.command(contours)
app.command(track)
app.command(evaluate)
app.command(batch)
app.command(studio)
app.register_install_completion_command()


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Users' labels may not fit its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("vidbw")
    logging.basicConfig(format="vidbw: %(message)s")
    log.setLevel(logging.INFO)
    # Unwinding, as after Ctrl-C, removes unfinished outputs and stops ffmpeg.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(app(arguments, exit_on_error=False, print_error=False))
    except CycloptsError as error:
        cause = error.__cause__
        log.error(
            "%s",
            Settings.explain(cause.errors()[0]) if isinstance(cause, ValidationError) else error,
        )
        return 2
    except UsageError as error:
        log.error("%s", error)
        return 2
    except VidbwError as error:
        log.error("%s", error)
        return 1
    except KeyboardInterrupt:
        log.error("interrupted")
        return 130


if __name__ == "__main__":
    sys.exit(main())
