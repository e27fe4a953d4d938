"""How many cores this process may keep busy."""

import os

VARIABLE = "VIDBW_CORES"
"""Set for each worker of a batch, to its share."""


def cores() -> int:
    """Return a batch worker's share, or else the cores on which this process may run."""
    if (share := os.environ.get(VARIABLE, "")).isdecimal():
        return max(1, int(share))
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
