"""`python -m vidbw`, for where the `vidbw` script is not on the PATH."""

import sys

from vidbw.cli import main

if __name__ == "__main__":
    sys.exit(main())
