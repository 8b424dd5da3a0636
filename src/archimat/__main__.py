"""`python -m archimat`."""

import sys

from archimat.cli import main

if __name__ == "__main__":
    sys.exit(main())
