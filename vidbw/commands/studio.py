from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from vidbw import interrupts


def studio(
    path: Path = Path(),
    /,
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 0,
    no_browser: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Outline a frame and tune a look in the browser.

    ```
    vidbw studio clip.mov
    vidbw studio footage/ --port 8000 --no-browser
    ```

    Args:
        path: A folder to work in, or a clip or photograph to open in its own folder.
        port: The port to listen on, on this computer only. 0 takes a free one.
        no_browser: Only print the address.
    """
    import webbrowser
    from threading import Thread

    from vidbw.studio.server import Server

    server = Server(path, port)
    # An exception would land in some request, and the server would carry on.
    with interrupts.diverted(lambda signal: server.stop()):
        print(f"The studio is at {server.address}\nPress Ctrl-C to stop it.", flush=True)
        if not no_browser:
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve()
