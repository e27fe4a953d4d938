import logging
from typing import Annotated

from cyclopts import Parameter

from vidbw.commands.terminal import Quiet, say


def networks(
    *, fetch: Annotated[bool, Parameter(negative=())] = False, quiet: Quiet = False
) -> None:
    """List the pretrained networks, or download them to work offline.

    Each is also downloaded when a job first needs it. They are kept in the model hub's cache, or
    in the folder that the environment variable VIDBW_NETWORKS names.

    ```
    vidbw networks
    vidbw networks --fetch
    ```

    Args:
        fetch: Download those that are missing or damaged.
    """
    from vidbw.networks import NETWORKS, store

    if quiet:
        logging.getLogger("vidbw").setLevel(logging.WARNING)
    if fetch:
        store.fetch(NETWORKS)
    if fetch and quiet:
        return
    for name, network in NETWORKS.items():
        state = "present" if store.is_present(name) else "missing"
        say(f"{name:19}{network.megabytes:4} MB  {network.licence}  {state}  {network.use}")
    say(f"They are kept in {store.folder()}")
    if not all(map(store.is_present, NETWORKS)):
        say("To download them now, run: vidbw networks --fetch")
