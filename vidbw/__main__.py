"""The `vidbw` script and `python -m vidbw`, which heed Ctrl-C before they load the command."""

import sys

from vidbw import interrupts


def main() -> int:
    return interrupts.run(_load_and_execute, is_last=True)


def _load_and_execute() -> int:
    with interrupts.held():
        from vidbw.cli import execute
    return execute()


if __name__ == "__main__":
    sys.exit(main())
